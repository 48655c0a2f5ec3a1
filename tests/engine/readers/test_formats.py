"""Parquet, JSON, ARFF, Orange's tables, archives, and the formats that are refused."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import pandas as pd
import polars as pl
import pytest

import engine
from engine.data.choices import DataSettings, Task
from engine.data.prepare import prepare_dataset
from engine.data.profile import profile_columns
from engine.data.writing import write_table
from engine.errors import UserError
from engine.readers import limits
from engine.readers.read import read_pasted
from tests.support.tables import read, values_of

VALUES = {"city": ["Oslo", "New York", "Oslo", "Rome"], "size": [3, 4, None, 6], "price": [1.234, 2.25, 3, 0.1]}
FRAME = pd.DataFrame(VALUES)
CSV = FRAME.to_csv(index=False)
JSON_SHAPES = {
    **{orient: FRAME.to_json(orient=orient) for orient in ("records", "columns", "index", "split")},
    "table": FRAME.to_json(orient="table", index=False),
    "lines": FRAME.to_json(orient="records", lines=True),
    "lists of cells": json.dumps(VALUES),
    "NaN, indented": json.dumps(FRAME.to_dict("records"), indent=2),
    "rows under a header": json.dumps([list(VALUES), *zip(*VALUES.values(), strict=True)]),
    "an answer": '{"ok": true, "result": {"count": 4, "items": ' + FRAME.to_json(orient="records") + "}}",
    "rows by name": FRAME.set_axis(list("abcd")).to_json(orient="index"),
}
ARFF = """% A comment
@RELATION homes

@attribute city {Oslo, 'New York', Rome}
@ATTRIBUTE "size"\tINTEGER % rooms
@attribute price real
@data
Oslo,3,1.234
% Another
'New York', 4, 2.25 % dear
Oslo\t?\t3
Rome,,6,0.1, {2}
"""
SPARSE_ARFF = (
    ARFF.partition("@data")[0] + "@data\n{1 3, 2 1.234}\n{0 'New York',1 4,2 2.25}\n{1 ?, 2 3}\n{0 Rome,1 6,2 .1}"
)
ORANGE = "city\tsize\tprice\nd\tcontinuous\tc\n\t\tclass\n" + FRAME.to_csv(sep="\t", index=False, header=False)


def parquet(frame, **options):
    frame.write_parquet(whole := io.BytesIO(), **options)
    return whole.getvalue()


def zipped(**members):
    with zipfile.ZipFile(whole := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return whole.getvalue()


def kinds_of(table):
    return {column.name: column.kind for column in profile_columns(table)}


FILES = {
    **{f"JSON {shape}": text for shape, text in JSON_SHAPES.items()},
    "JSON with a byte-order mark": JSON_SHAPES["records"].encode("utf-16"),
    "JSON in a fence": f"```json\n// saved today\n{JSON_SHAPES['lines']}```",
    "ARFF": ARFF,
    "sparse ARFF": SPARSE_ARFF,
    "Orange": ORANGE,
    "Orange without roles": ORANGE.replace("\t\tclass", "\t\t"),
    "Orange in one row": CSV.replace("city,size,price", "D#city,size,cC#price"),
    "Parquet": parquet(pl.DataFrame(VALUES, strict=False)),
    "zip": zipped(**{"d/a.csv": CSV, "README.txt": "a,b\n1,2\n" * 99, "__MACOSX/d/._a.csv": "?", "d/a.names": "?"}),
    "zipped Parquet": zipped(**{"a.parquet": parquet(pl.DataFrame(VALUES, strict=False))}),
    "gzipped JSON": gzip.compress(JSON_SHAPES["lines"].encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(ARFF.encode(), preset=0),
}


@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
def test_each_format_gives_the_same_values_whatever_the_extension(tmp_path, content):
    assert values_of(read(tmp_path, content)) == VALUES


def test_pasted_json():
    assert values_of(read_pasted(JSON_SHAPES["records"])) == VALUES


def test_nested_json_and_records_that_differ(tmp_path):
    lines = '{"at": {"x": 1, "y": "a"}, "by": ["Bus", "Car"], "v": [1, 2.5]}\n\n{"at": null, "v": [3, 4], "ok": true}\n'
    table = read(tmp_path, lines)
    assert table.names == ["at.x", "at.y", "by", "v.1", "v.2", "ok"]
    assert table.cells.rows() == [("1", "a", "Bus;Car", "1", "2.5", None), (None, None, None, "3", "4", "True")]
    assert table.lines.tolist() == [1, 3]


@pytest.mark.parametrize(
    "header", ["[m],[s]", "[1],[2]", "{a},b", "PAR1,PAR2", "@relation,b", "C# skill,S#1", "BZh1,b"]
)
def test_a_header_that_resembles_another_format(tmp_path, header):
    table = read(tmp_path, header + "\n1,2\n3,4\n5,7\n8,9\n", header=1)
    assert (table.names, table.rows) == (header.split(","), 4)


def test_letters_in_the_first_rows_are_no_orange_header(tmp_path):
    assert read(tmp_path, "cap,stem\nc,s\nm,w\nc,s\nd,w\nc,s\n").rows == 5


def test_parquet_keeps_its_types(tmp_path):
    frame = pl.DataFrame(
        {
            "grade": pl.Series(["1", "2", "10"] * 9, dtype=pl.Categorical),
            "day": [datetime.date(2024, 2, 1 + row) for row in range(27)],
            "exact": [row / 7 * 10.0 ** (row - 13) for row in range(27)],
            "picture": [{"bytes": b"\x89\xff", "width": row % 5} for row in range(27)],
        }
    )
    table = read(tmp_path, parquet(frame), decimal=",")
    assert kinds_of(table) == {"grade": "category", "day": "date", "exact": "number", "picture.width": "number"}
    assert values_of(table)["exact"] == frame["exact"].to_list()
    assert any("picture.bytes" in notice for notice in table.notices)


def test_parquet_from_pandas_has_its_categories_and_no_nameless_index(tmp_path):
    columns = [{"field_name": "store", "pandas_type": "categorical"}, {"field_name": "sold", "pandas_type": "int64"}]
    metadata = {"pandas": json.dumps({"index_columns": ["__index_level_0__"], "columns": columns})}
    frame = pl.DataFrame({"store": [1, 2, 1], "sold": [5, 9, 2], "__index_level_0__": [7, 3, 4]})
    assert kinds_of(read(tmp_path, parquet(frame, metadata=metadata))) == {"store": "category", "sold": "number"}


def test_arff_declares_kinds_and_the_order_of_dates(tmp_path):
    head = "@relation r\n@attribute day date 'dd/MM/yyyy'\n@attribute note string\n@attribute class {1,\n2}\n@data\n"
    table = read(tmp_path, head + "01/02/1970,'it\\'s, 5%',1\n03/02/1970,b c,2\n")
    assert values_of(table) == {"day": [31, 33], "note": ["it's, 5%", "b c"], "class": ["1", "2"]}
    assert table.lines.tolist() == [7, 8]


def test_orange_declares_the_target_and_what_is_no_input(tmp_path):
    rows = "".join(f"{row % 3}\t{row % 7}\t{row % 4}\t{row * row % 11}\n" for row in range(60))
    table = read(tmp_path, "kind\tnote\tzone\tprice\n0 1 2\tc\td\tc\nclass\tmeta\t\t\n" + rows)
    dataset = prepare_dataset(table)
    assert (dataset.targets, dataset.task, dataset.inputs) == (("kind",), Task.CLASSIFICATION, ("zone", "price"))
    assert dataset.column("zone").kind == "category"
    assert prepare_dataset(table, DataSettings(targets=("price",), included=("note",))).inputs[:2] == ("kind", "note")


def test_the_tables_of_an_archive_are_chosen_as_sheets(tmp_path):
    archive = zipped(**{"x/test.csv": "a;b\n1,5;2\n" + "3;4\n" * 50, "x/train.csv": CSV})
    table = read(tmp_path, archive)
    assert (values_of(table), table.sheets) == (VALUES, ("x/train.csv", "x/test.csv"))
    assert "x/test.csv" in table.notices[0]
    other = read(tmp_path, archive, sheet="test.csv")
    write_table(pl.DataFrame({"a": [0.5], "b": [1]}), tmp_path / "out.csv", other)
    assert (tmp_path / "out.csv").read_text().split() == ["a;b", "0,5;1"]


def test_a_model_gives_the_same_answers_for_each_format(tmp_path):
    model = engine.train(read(tmp_path, CSV), epochs=1).model
    answers = [
        engine.predict(model, read(tmp_path, FILES[name])).answers for name in ("zip", "Parquet", "ARFF", "JSON lines")
    ]
    assert all((each == answers[0]).all() for each in answers)


def tar():
    with tarfile.open(fileobj=(whole := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return whole.getvalue()


REFUSED = [
    (b"$FL2@(#) IBM SPSS STATISTICS", "SPSS"),
    (b"<stata_dta><header><release>118", "Stata"),
    (b"r\x02\x01\0\x03\0", "Stata"),
    (b"\0" * 12 + b"\xc2\xea\x81\x60", "SAS"),
    (b"HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!", "SAS"),
    (gzip.compress(b"RDX3\nX\n"), "the R format"),
    (b"SQLite format 3\0", "SQLite"),
    (b"%PDF-1.7\n1 0 obj\n", "PDF"),
    (zipped(**{"word/document.xml": ""}), "Word"),
    (zipped(**{"a.sav": b"$FL2@(#)"}), "a.sav is in the SPSS"),
    (tar(), "the tar format"),
    (zipped(**{f"cats/{number}.png": "" for number in range(30)}, **{"labels.csv": CSV}), "open the folder"),
    (zipped(), "no table"),
    (zipped(**{"a.zip": FILES["zip"]}), "within an archive"),
    (FILES["zip"][:-30], "cut short"),
    (FILES["Parquet"][:-30], "Parquet file, but"),
    (JSON_SHAPES["lines"][:-9], "JSON at line 4"),
    ('{"name": "app", "scripts": {"a": "b"}}', "holds no table"),
    ("Homes\n" + JSON_SHAPES["lines"], "JSON at line 1"),
    ("[[1, 2], [3]]", "holds no table"),
    ("[" * 5000, "holds no table"),
    ("[]", "is empty"),
    (ARFF + "Rome,1\n", "Line 13 does not fit"),
    (SPARSE_ARFF + "\n{3 1}", "Line 12 does not fit"),
    (ARFF.replace("real", "relational"), "Line 6"),
    (ARFF.partition("@data")[0], "no @data"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[message for _content, message in REFUSED])
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(("limit", "message"), [("MAX_BYTES", "unpacked"), ("MAX_ROWS", "rows, which is the limit")])
def test_parquet_is_judged_by_its_footer(tmp_path, monkeypatch, limit, message):
    content = parquet(pl.DataFrame({"a": [f"{row}{'x' * 100}" for row in range(30_000)]}), row_group_size=1000)
    monkeypatch.setattr(limits, limit, 1_000_000 if limit == "MAX_BYTES" else 20_000)
    monkeypatch.setattr(pl, "read_parquet", None)
    with pytest.raises(UserError, match=message):
        read(tmp_path, content)


def test_a_zip_is_judged_by_its_directory(tmp_path, monkeypatch):
    content = zipped(**{"a.csv": CSV * 1000})
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    monkeypatch.setattr(zipfile.ZipFile, "open", None)
    with pytest.raises(UserError, match="unpacked"):
        read(tmp_path, content)
