import random

import numpy as np
import pytest

from engine.readers.cells.cell_format import Kind
from engine.readers.cells.runtime import duration_text
from tests.stress.fuzzers.cells import compare_readers, make_cells, make_format
from tests.support.tables import profiled


@pytest.mark.parametrize("seed", range(12))
def test_single_cells_read_as_they_do_in_a_column(seed):
    chance = random.Random(seed)
    cells = make_cells(chance, 300)
    for kind in (Kind.NUMBER, Kind.NUMBER, Kind.DATE, Kind.CATEGORY):
        compare_readers(cells, kind, make_format(chance, kind))


@pytest.mark.parametrize(
    ("name", "cells", "values", "written"),
    [
        ("x", ["2h 50m", "19h", "45m"], [170, 1140, 45], "2h 50m"),
        ("x", ["1 hour 5 mins", "2 hours", "1 Hour, 6 mins"], [65, 120, 66], "1 hour 5 mins"),
        ("x", ["1 ч 30 мин", "45 мин."], [90, 45], "1 ч 30 мин"),
        ("x", ["2 h", "45 min", "1,5 h"], [120, 45, 90], "120 min"),
        ("x", ["1h05", "2h"], [65, 120], "1h05"),
        ("x", ["5y 6m", "7m"], [66, 7], "5y 6m"),
        ("x", ["PT1H30M", "PT45M"], [90, 45], "PT1H30M"),
        ("x", ["1 day, 2:03:04", "0:00:05"], [93784, 5], "1 day, 2:03:04"),
        ("x", ["26:05", "0:45", "-1:30"], [1565, 45, -90], "26:05"),
        ("x", ["26:05:00", "00:45:00"], [1565, 45], "26:05"),
        ("x", ["1:23.45", "0:59.10"], [83.45, 59.1], "1:23.45"),
        ("x", ["59:30", "1:02:03"], [3570, 3723], "59:30"),
        ("Call duration", ["00:05:30", "01:00:01"], [330, 3601], "00:05:30"),
    ],
)
def test_durations_count_their_last_unit_and_are_written_back_alike(name, cells, values, written):
    column, found = profiled(*cells, name=name)
    assert (column.kind, column.notices) == (Kind.NUMBER, ())
    np.testing.assert_allclose(found, values)
    assert duration_text(found[0], column.cell_format.duration) == written


def test_rounding_a_duration_carries_over():
    assert duration_text(119.7, "%h:%M") == "2:00"
    assert duration_text(3599.6, "[%h:]%M:%S") == "1:00:00"


def test_times_of_day_are_durations_only_if_taken_as_numbers():
    assert profiled("08:30", "17:45")[0].kind is Kind.DATE
    assert profiled("08:30", "17:45", kind=Kind.NUMBER)[1] == [510, 1065]


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("x", ["850K", "1.2M", "3B", "900"], [850e3, 1.2e6, 3e9, 900]),
        ("x", ["$1.5m", "$2m"], [1.5e6, 2e6]),
        ("x", ["850 тыс. руб.", "1,2 млн руб.", "900 руб."], [850e3, 1.2e6, 900]),
        ("x", ["45000", "52000", "50k"], [45e3, 52e3, 50e3]),
        ("x", ["40 k€", "1,5 M€"], [40e3, 1.5e6]),
        ("x", ["5m", "12m"], [5, 12]),
        ("x", ["45 min", "50 min"], [45, 50]),
        ("temperature", ["300K", "310K"], [300, 310]),
    ],
)
def test_thousands_and_millions_are_told_from_units(name, cells, values):
    np.testing.assert_allclose(profiled(*cells, name=name)[1], values)


@pytest.mark.parametrize("cell", ["2024/05/06 12:00:00 PM GMT+3", "2024-05-06 14:30 (UTC+5:30)", "1714986000000"])
def test_zones_and_unix_time(cell):
    assert profiled(cell, cell, name="timestamp")[1][0] == pytest.approx(1_714_986_000 / 86_400, abs=1e-8)


@pytest.mark.parametrize(("labels", "count"), [("Y Yes N no", 2), ("M male F Female", 2), ("Y Yes N No Never", 5)])
def test_an_initial_is_its_word_where_nothing_else_begins_so(labels, count):
    assert profiled(*labels.split() * 3)[0].distinct == count
