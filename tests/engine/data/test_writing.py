import csv
import datetime
import time
from itertools import count
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from engine.data import writing
from engine.data.writing import write_table
from engine.errors import UserError
from engine.readers.read import read_pasted
from tests.support.tables import read

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "-cmd|x"]
NUMBERS = ["-5", "-1,5", "+7", "-2.5e-3", "-$4", "-12%", "-"]


@pytest.mark.parametrize(
    ("content", "encoding", "expected"),
    [
        ("a,b\né,1.5\n", "utf-8", "a,b,p\né,1.5,-0.25\n"),
        ("a,b\né,1.5\n", "utf-8-sig", "a,b,p\né,1.5,-0.25\n"),
        ("a\tb\né\t1.5\n", "utf-16", "a\tb\tp\né\t1.5\t-0.25\n"),
        ("город;b\nМосква;1,5\n", "cp1251", "город;b;p\nМосква;1,5;-0,25\n"),
        ("a;b\nx;1\n", "ascii", "a;b;p\nx;1;-0,25\n"),
        ("a;b\nx;1.5\n", "ascii", "a;b;p\nx;1.5;-0.25\n"),
    ],
)
def test_text_is_written_as_its_input_was(tmp_path, content, encoding, expected):
    table = read(tmp_path, content.encode(encoding), encoding=encoding)
    write_table(table.cells.with_columns(p=-0.25), tmp_path / "out.csv", table)
    assert (tmp_path / "out.csv").read_bytes() == expected.encode(encoding)


def test_text_that_the_encoding_of_the_input_lacks_makes_it_utf8(tmp_path):
    table = read(tmp_path, b"a;b\nx;1\n")
    write_table(table.cells.with_columns(p=pl.lit("да")), tmp_path / "out.csv", table)
    assert (tmp_path / "out.csv").read_bytes() == "a;b;p\nx;1;да\n".encode("utf-8-sig")


def test_a_pasted_table_is_not_saved_with_tabs_as_csv(tmp_path):
    table = read_pasted("a\tb\nx\t1,5\n")
    write_table(table.cells, tmp_path / "out.csv", table)
    assert (tmp_path / "out.csv").read_text("utf-8-sig") == "a;b\nx;1,5\n"


def test_formulas_stay_text_and_negative_numbers_stay_numbers_in_csv(tmp_path):
    write_table(pl.DataFrame({"=name": FORMULAS + NUMBERS}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as stream:
        cells = [cell for (cell,) in csv.reader(stream)]
    assert cells == ["'=name", *(f"'{formula}" for formula in FORMULAS), *NUMBERS]


def test_a_workbook_has_true_numbers_and_dates_and_no_formulas(tmp_path):
    texts = ["=1+1", "{=A1}", "007", "12345678901234567890", "1.2.3", "2024-13-45"]
    cells = [*texts, "-1.5", "2024-01-31", None]
    frame = pl.DataFrame({"=a": cells, "p": pl.Series([0.1] * 8 + [float("nan")], dtype=pl.Float32), "q": 1})
    write_table(frame, tmp_path / "out.xlsx")
    first, second, _third = openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns
    assert [cell.value for cell in first] == ["=a", *texts, -1.5, datetime.datetime(2024, 1, 31), None]
    assert {cell.data_type for cell in first[:7]} == {"s"}
    assert [cell.value for cell in second] == ["p", *[0.1] * 8, None]


def test_the_source_is_never_overwritten(tmp_path):
    table = read(tmp_path, "a,b\n1,2\n")
    with pytest.raises(UserError, match="another name"):
        write_table(table.cells.head(0), table.path, table)
    assert table.path.read_text() == "a,b\n1,2\n"


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("out.pdf", ["a"], "End the name"),
        ("out.xlsx", ["a" * 40_000], "too long"),
        ("out.xlsx", range(2**20), "at most"),
    ],
)
def test_a_table_that_cannot_be_written_leaves_no_file(tmp_path, name, cells, message):
    with pytest.raises(UserError, match=message):
        write_table(pl.DataFrame({"a": cells}), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_wide_table_is_written_without_a_query_for_each_column(tmp_path, monkeypatch):
    queries, safe_cells = [], writing._safe_cells
    monkeypatch.setattr(writing, "_safe_cells", lambda *arguments: queries.append(1) or safe_cells(*arguments))
    texts = {f"t{n}": [f"a{n}", "=1", None] for n in range(200)}
    write_table(pl.DataFrame(texts | {f"p{n}": [n / 2, None, -1.0] for n in range(200)}), tmp_path / "out.csv")
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))[1:] == [
        [f"a{n}" for n in range(200)] + [str(n / 2) for n in range(200)],
        ["'=1"] * 200 + [""] * 200,
        [""] * 200 + ["-1.0"] * 200,
    ]
    assert len(queries) < 10


def deny_renaming(monkeypatch, code, times):
    rename, attempts = Path.replace, count()

    def deny(scratch, target):
        if next(attempts) >= times:
            return rename(scratch, target)
        error = PermissionError(13, "Access is denied")
        error.winerror = code
        raise error

    monkeypatch.setattr(Path, "replace", deny)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)


def test_a_new_file_that_a_virus_scanner_holds_for_a_moment_is_saved(tmp_path, monkeypatch):
    deny_renaming(monkeypatch, 32, times=3)
    write_table(pl.DataFrame({"a": [1]}), path := tmp_path / "out.csv")
    assert path.read_bytes() == b"a\n1\n"


@pytest.mark.parametrize(("code", "advice"), [(5, "Close it there"), (32, "Close it there"), (None, "another name")])
def test_a_file_that_is_open_on_windows_is_kept_with_advice_to_close_it(code, advice, tmp_path, monkeypatch):
    (path := tmp_path / "out.csv").write_text("earlier")
    deny_renaming(monkeypatch, code, times=100)
    with pytest.raises(UserError, match=advice):
        write_table(pl.DataFrame({"a": [1]}), path)
    assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]
