import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import engine
from engine.data.profile import profile_columns
from engine.data.table import table_from_columns
from tests.support.tables import values_of


@pytest.mark.parametrize("make", [list, np.array, pd.Series, pl.Series])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_numbers_come_back_exactly(make, dtype):
    chance = np.random.default_rng(0)
    numbers = np.r_[chance.normal(size=500) * 10.0 ** chance.integers(-30, 30, 500), 1.234, 2, 0].astype(dtype)
    found = values_of(table_from_columns({"x": make(numbers), "text": ["1,5"] * len(numbers)}))["x"]
    assert np.array_equal(np.array(found, dtype), numbers)


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        (np.array([1.0, np.nan, 2.5]), ["1", None, "2.5"]),
        (np.ma.masked_equal([1, 9], 9), ["1", None]),
        (np.array([3, 4], ">i2"), ["3", "4"]),
        (pd.Series([2**62 + 1, None], dtype="Int64"), [str(2**62 + 1), None]),
        ([10**30, 1, 2.5], [str(10**30), "1", "2.5"]),
        (pd.Series([True, None], dtype="boolean"), ["True", None]),
        (pl.Series([False, None]), ["False", None]),
        (pd.Series([" a ", "", None]), ["a", None, None]),
        (pl.Series([0.5, 2], dtype=pl.Float16), ["0.5", "2"]),
        (pl.Series([Decimal("1.50")]), ["1.50"]),
        (
            pd.to_datetime(pd.Series(["2024-02-01 00:00", "2024-02-01 10:30", None])),
            ["2024-02-01", "2024-02-01 10:30:00", None],
        ),
        (np.array(["2024-02-01"], "M8[D]"), ["2024-02-01"]),
        (pd.to_timedelta(pd.Series([26.5, None]), unit="h"), ["26:30:00", None]),
        (pl.Series([datetime.time(9, 5)]), ["09:05:00"]),
        (pd.Series([1.5, None, 2.0], dtype="category"), ["1.5", None, "2"]),
    ],
)
def test_cells(values, cells):
    assert table_from_columns({"x": values}).cells["x"].to_list() == cells


def test_a_frame_keeps_its_kinds():
    frame = pd.DataFrame({"grade": pd.Categorical([1, 2, 3] * 10), "rooms": [1, 2, 3] * 10})
    frame["at"] = pd.date_range("1970-01-02 03:00", periods=30, tz="Etc/GMT-3")
    table = engine.read(frame)
    assert [column.kind for column in profile_columns(table)] == ["category", "number", "date"]
    assert values_of(table)["at"] == list(range(1, 31))


def test_a_time_zone_in_polars():
    moments = pl.Series([datetime.datetime(1970, 1, 2, 3)]).dt.replace_time_zone("Etc/GMT-3")
    assert values_of(table_from_columns({"at": moments})) == {"at": [1]}


def test_an_array_reads_as_its_rows_do():
    array = np.random.default_rng(0).normal(size=(5, 3))
    whole, by_rows = engine.read(array), engine.read(array.tolist())
    assert (whole.digest, whole.names, whole.has_header) == (by_rows.digest, ["1", "2", "3"], False)


def test_the_digest_is_the_one_that_saved_models_hold():
    table = table_from_columns(
        {"a": [1.0, 2.5, None], "é": ['say "a"\n\\', "ж", ""], "c": np.array([True, False, True])}
    )
    assert table.digest == "90a5f90365dddf2525570f644d7e8708ca26d37344fc84dbe987df4046253100"
