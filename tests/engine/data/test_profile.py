import numpy as np
import pytest

from engine.data.profile import profile_columns
from engine.data.table import table_from_columns, table_from_rows
from engine.readers.cells.cell_format import Kind
from tests.support.tables import profiled, read, values_of

PRICES = [round(100 + 7.3 * step, 1) for step in range(40)]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("price", PRICES, Kind.NUMBER),
        ("price", [100 + 7 * step for step in range(40)], Kind.NUMBER),
        ("year", range(1950, 2020), Kind.NUMBER),
        ("sparse", [*[None] * 50, 1.5, 2, 7], Kind.NUMBER),
        ("price", [*PRICES, *["Ask for price"] * 30], Kind.NUMBER),
        ("month", ["01", "02", "11"] * 5, Kind.NUMBER),
        ("plan_id", [1, 2, 3] * 10, Kind.NUMBER),
        ("paid", [5, 9, 12, 40], Kind.NUMBER),
        ("order", range(1, 41), Kind.IDENTIFIER),
        ("PassengerId", [5, 9, 12, 40], Kind.IDENTIFIER),
        ("phone", [79160000000 + 977 * step for step in range(30)], Kind.IDENTIFIER),
        ("customer", [f"{step}-VHV{step}" for step in range(30)], Kind.IDENTIFIER),
        ("remark", [f"the parcel came on day {step}" for step in range(30)], Kind.TEXT),
        ("children", ["0", "1", "2", "3+"] * 10, Kind.CATEGORY),
        ("class", ["1st", "2nd", "3rd"] * 10, Kind.CATEGORY),
        ("ages", ["18-25", "26-35", "36-45"] * 10, Kind.CATEGORY),
        ("postcode", ["01234", "10115", "80331"] * 10, Kind.CATEGORY),
        ("month", ["jan", "may"] * 10, Kind.CATEGORY),
        ("ticked", ["x", None] * 10, Kind.CATEGORY),
        ("answer", ["None", "NA"] * 10, Kind.CATEGORY),
        ("land", ["Peru", "peru "] * 10, Kind.CONSTANT),
        ("year", [2012] * 10, Kind.CONSTANT),
        ("notes", [None, "?"] * 10, Kind.EMPTY),
    ],
)
def test_kinds(name, cells, kind):
    assert profiled(*cells, name=name)[0].kind is kind


def test_a_stray_word_is_a_gap_with_a_notice_of_its_line(tmp_path):
    table = read(tmp_path, "size,kind\n1,a\n2,a\n?,b\nfive,b\n6,b\n")
    size = profile_columns(table)[0]
    assert (size.kind, size.mean, size.missing, size.distinct) == (Kind.NUMBER, 3, 2, 3)
    assert size.notices == ("1 cell in size cannot be read and counts as a gap: “five” (line 5).",)


def test_na_is_a_label_unless_the_file_writes_its_gaps_so(tmp_path):
    content = "size,sex,region,garage\n1,male,NA,None\n{gap},NA,EU,big\n3,female,AS,None\n"
    assert values_of(read(tmp_path, content.format(gap="")))["sex"] == ["male", "NA", "female"]
    values = values_of(read(tmp_path, content.format(gap="NA")))
    assert values["sex"] == ["male", None, "female"]
    assert values["region"] == ["NA", "EU", "AS"]
    assert values["garage"] == ["None", "big", "None"]


def test_numbers_made_categories_keep_their_spelling_and_their_mean():
    column, labels = profiled("1", "2", "2", "NA", kind=Kind.CATEGORY)
    assert labels == ["1", "2", "2", None]
    assert (column.labels, column.histogram, column.mean) == (("2", "1"), (2, 1), pytest.approx(5 / 3))


def test_text_made_a_number_reads_what_it_can():
    assert profiled("0", "3+", "3+", "3+", kind=Kind.NUMBER)[1] == [0, None, None, None]
    assert profiled("a", "b", kind=Kind.DATE)[1] == [None, None]


def test_a_label_that_occurs_once_in_a_long_column_is_counted():
    column, labels = profiled(*["a"] * 300, "rare", *["b"] * 9000)
    assert (column.labels, column.histogram, labels[300]) == (("b", "a", "rare"), (9000, 300, 1), "rare")


@pytest.mark.parametrize(("rows", "decimals"), [(500, 2), (30_000, 1), (30_000, 0)])
def test_the_summary_agrees_with_numpy(rows, decimals):
    values = np.random.default_rng(0).normal(0, 100, rows).round(decimals)
    (column,) = profile_columns(table_from_columns({"x": values}))
    assert (column.low, column.high, column.distinct) == (values.min(), values.max(), len(np.unique(values)))
    assert column.mean == pytest.approx(values.mean())
    assert column.histogram == pytest.approx(np.histogram(values, 16)[0], abs=rows / 100)


def test_rows_in_memory_become_text_cells():
    table = table_from_rows([{"a": 1.0, "b": " x "}, {"a": float("nan"), "c": np.float32(0.1)}])
    assert table.cells.rows() == [("1", "x", None), (None, None, "0.1")]
