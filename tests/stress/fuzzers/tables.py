"""Tables in each format, packed or not, read and then prepared for training."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from contextlib import suppress

import polars as pl
import xlsxwriter

import engine
from engine.data.table import ReadOptions
from engine.errors import UserError
from engine.readers.read import read_pasted, read_table
from tests.engine.readers.test_formats import ARFF, JSON_SHAPES, ORANGE, SPARSE_ARFF
from tests.engine.readers.test_layouts import HEADERS, ROWS
from tests.engine.readers.test_resaving import NAMES, PIECES, make_rows, save
from tests.engine.readers.test_totals import REPORTS, groups, text_of
from tests.engine.readers.test_workbook import FILES
from tests.stress.fuzzers.mutation import ODD_VALUES, few, mutate_bytes, mutate_sequence

CELLS = (*PIECES, "", "", "-0", "1e308", "-1e308", "1e-320", "9" * 40, "0001-01-01", "9999-12-31", "25:61", "*", "^a$")
SCRAPS = (*PIECES, "\n" * 5, "sep=;\n", "#", "\ufeff", "\x1a", '""', "\u2028", "\x85", "---|---\n", "    ")
SYNTAX = (*"{}[]'\"\\%?,:\t\n ", "@data", "@attribute a ", "date ", "null", "NaN", "\\ud800", "9" * 30, "class", "cD#")
OPTIONS = {
    "missing": [("",), ("1",), ("*", "(")],
    "encoding": ["utf-8", "utf-16", "cp1251", "ascii", "hex", "utf-7", "nothing"],
    "separator": [",", ";", "tab", " ", '"', "\n", "é", "ab", "1"],
    "decimal": [".", ",", ";"],
    "sheet": ["1", "2", "0", "-1", "x", "²"],
    "header": [0, 1, 2, 5, -1, 10**9],
    "dates": ["dmy", "mdy"],
}


def sow(folder):
    """Its originals are made anew for each case."""


def case(chance, originals, folder):
    options = ReadOptions(**{name: chance.choice(some) for name, some in OPTIONS.items() if chance.random() < 0.06})
    text_kinds = (_saved, _saved, _grid, _grid, _grid, _scraps, _report, _declared, _declared, _json, _json)
    data = chance.choice((*text_kinds, _workbook, _saved_workbook, _parquet, _parquet))(chance)
    if chance.random() < 0.15:
        data = _packed(chance, data)
    (path := folder / "case.csv").write_bytes(data)
    table = read_pasted(data.decode(errors="replace"), options) if chance.random() < 0.1 else read_table(path, options)
    assert len(table.lines) == table.rows > 0
    assert len(engine.inspect(table).columns) == len(table.names) > 0
    if chance.random() < 0.4:
        with suppress(UserError):
            engine.plan(table)


def _saved(chance):
    data = save(chance, make_rows(chance, chance.choice((1, 6, 40))))
    if data.startswith(b"\x1f\x8b") and chance.random() < 0.7:
        return gzip.compress(mutate_bytes(chance, gzip.decompress(data)))
    return mutate_sequence(chance, data, [*(scrap.encode() for scrap in SCRAPS), b"\xff", b"\xc3"])


def _rows(chance):
    rows = [list(NAMES), *make_rows(chance, chance.choice((0, 3, 30)))]
    for _change in range(chance.randrange(8)):
        row, column, cells = chance.choice(rows), chance.randrange(5), chance.choices(CELLS, k=3)
        match chance.randrange(5):
            case 0:
                rows.insert(chance.randint(0, len(rows)), chance.choices(CELLS, k=chance.randrange(8)))
            case 1:
                del row[column:]
            case 2:
                for each in rows[1:]:
                    each[column : column + 1] = [chance.choice(cells)]
            case _:
                row[column : column + 1] = cells[:1]
    return rows


def _grid(chance):
    separator = chance.choice((",", ";", "\t", "|", "  "))
    return "\n".join(
        separator.join("" if cell is None else str(cell) for cell in row) for row in _rows(chance)
    ).encode()


def _scraps(chance):
    return "".join(chance.choices(SCRAPS, k=chance.randrange(80))).encode()


def _report(chance):
    style = chance.choice(list(REPORTS.values()))
    rows = [row for store, rows in groups(chance.random()).items() for row in style(store, rows)]
    text = chance.choice((chance.choice(list(HEADERS.values()))[0] + ROWS, text_of(rows)))
    return mutate_sequence(chance, text, (*CELLS, ",", "\n", "Total")).encode()


def _declared(chance):
    return mutate_sequence(chance, chance.choice((ARFF, SPARSE_ARFF, ORANGE)), (*SYNTAX, *CELLS)).encode()


def _json(chance):
    if chance.random() < 0.5:
        return mutate_sequence(chance, chance.choice(list(JSON_SHAPES.values())), SYNTAX).encode()
    return json.dumps(_json_value(chance, 4)).encode()


def _json_value(chance, depth):
    if not depth or chance.random() < 0.2:
        return chance.choice(ODD_VALUES)
    parts = [_json_value(chance, depth - 1) for _part in range(chance.randrange(4))]
    parts *= chance.randint(1, 2)
    return parts if chance.random() < 0.5 else {chance.choice(("a", "b", "0", "", "data", "columns")): p for p in parts}


def _parquet(chance):
    frame = pl.DataFrame(make_rows(chance, 30), NAMES, orient="row", strict=False)
    frame = frame.with_columns(
        label=pl.first().cast(pl.String).cast(pl.Categorical), pair=pl.lit([1.5, 2]), both=pl.struct(pl.nth(1, 2))
    )
    frame.write_parquet(whole := io.BytesIO(), compression=chance.choice(("uncompressed", "snappy", "zstd")))
    return mutate_bytes(chance, whole.getvalue(), keep_length=chance.random() < 0.8)


def _packed(chance, data):
    with zipfile.ZipFile(
        whole := io.BytesIO(), "w", chance.choice((zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA))
    ) as archive:
        for name in chance.sample(("a.csv", "b/train.json", "README.txt", "c"), chance.randrange(3)):
            archive.writestr(name, data)
    packed = chance.choice((whole.getvalue(), whole.getvalue(), bz2.compress(data), lzma.compress(data, preset=0)))
    return mutate_bytes(chance, packed) if chance.random() < 0.6 else packed


def _saved_workbook(chance):
    """With percentages, durations and merged cells."""
    data = (FILES / f"formats.{chance.choice(('xlsx', 'xls', 'ods'))}").read_bytes()
    return _changed_inside(chance, data) if data.startswith(b"PK") else mutate_bytes(chance, data, keep_length=True)


def _workbook(chance):
    with xlsxwriter.Workbook(whole := io.BytesIO(), {"in_memory": True}) as book:
        sheet, day = book.add_worksheet(), book.add_format({"num_format": "yyyy-mm-dd"})
        for line, row in enumerate(_rows(chance), chance.randrange(3)):
            for place, cell in enumerate(row):
                sheet.write(line, place, cell, day if place == 1 else None)
        if chance.random() < 0.2:
            sheet.write(chance.choice(("Z1048576", "XFD900", "B2000")), 1)
    return _changed_inside(chance, whole.getvalue())


def _changed_inside(chance, data):
    """The XML inside is changed and zipped anew, so the archive's checksums hold."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for _change in few(chance):
        name = chance.choice([*members, *[name for name in members if "sheet" in name or "content" in name] * 8])
        members[name] = mutate_sequence(
            chance, members[name], (b"9", b"0", b"-", b"Z", b"999", b"ZZ", b"e", b"<", b'"')
        )
    with zipfile.ZipFile(changed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return changed.getvalue() if chance.random() < 0.9 else mutate_bytes(chance, changed.getvalue())
