"""Table layout: text, gzipped text, pasted text and workbooks, read and then prepared for training."""

import gzip
import io
import zipfile
from contextlib import suppress

import xlsxwriter

import engine
from engine.data.table import ReadOptions
from engine.errors import UserError
from engine.readers.read import read_pasted, read_table
from tests.engine.readers.test_resaving import NAMES, PIECES, make_rows, save
from tests.stress.fuzzers.mutation import few, mutate_bytes, mutate_sequence

CELLS = (*PIECES, "", "", "-0", "1e308", "-1e308", "1e-320", "9" * 40, "0001-01-01", "9999-12-31", "25:61", "*", "^a$")
SCRAPS = (*PIECES, "\n" * 5, "sep=;\n", "#", "\ufeff", "\x1a", '""', "\u2028", "\x85", "---|---\n", "    ")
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
    data = chance.choice((_saved, _saved, _grid, _grid, _grid, _scraps, _workbook))(chance)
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


def _workbook(chance):
    """The XML inside is changed and zipped anew, so the archive's checksums hold."""
    with xlsxwriter.Workbook(whole := io.BytesIO(), {"in_memory": True}) as book:
        sheet, day = book.add_worksheet(), book.add_format({"num_format": "yyyy-mm-dd"})
        for line, row in enumerate(_rows(chance), chance.randrange(3)):
            for place, cell in enumerate(row):
                sheet.write(line, place, cell, day if place == 1 else None)
    with zipfile.ZipFile(whole) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for _change in few(chance):
        name = chance.choice([*members, *["xl/worksheets/sheet1.xml"] * 8])
        members[name] = mutate_sequence(
            chance, members[name], (b"9", b"0", b"-", b"Z", b"999", b"ZZ", b"e", b"<", b'"')
        )
    with zipfile.ZipFile(changed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return changed.getvalue() if chance.random() < 0.9 else mutate_bytes(chance, changed.getvalue())
