"""The XML inside an .xlsx file, for what calamine does not tell."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from xml.etree import ElementTree

from engine.readers.strays import table_end

_PIECE = 4 << 20
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>.*?</c>', re.DOTALL)
_SMALL_SHEET = 1_000_000


def _sheet_member(archive: zipfile.ZipFile, sheet: str) -> str:
    """The name of the file in the archive that holds this sheet's cells."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    links = {link for item in sheets if item.get("name") == sheet for key, link in item.items() if key.endswith("}id")}
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    [target] = (item.attrib["Target"] for item in relations if item.get("Id") in links)
    return "xl/" + target.removeprefix("/").removeprefix("xl/")


def sheet_xml(archive: zipfile.ZipFile, sheet: str) -> Iterator[bytes]:
    """The sheet's XML in pieces, none of which ends inside a tag."""
    rest = b""
    with archive.open(_sheet_member(archive, sheet)) as stream:
        while piece := stream.read(_PIECE):
            whole, end, rest = (rest + piece).rpartition(b">")
            yield whole + end


def without_strays(data: bytes, sheet: str) -> tuple[bytes, list[int]] | None:
    """The workbook without the few cells that lie far from the sheet's table, and their lines; or None if it has none.

    calamine takes 32 bytes for each place up to the last cell, however empty the sheet is.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return None
        member = _sheet_member(archive, sheet)
        with archive.open(member) as stream:
            corner = _DIMENSION.search(stream.read(4096))
        places = (column_index(corner[1]) + 1) * int(corner[2]) if corner else 0
        if places < max(_SMALL_SHEET, archive.getinfo(member).file_size // 10):
            return None
        xml = archive.read(member)
        cells = [(int(line), column_index(letters)) for letters, line in _FILLED_CELL.findall(xml)]
        last_line, last_column = (table_end([cell[axis] for cell in cells]) for axis in (0, 1))
        lines = sorted({line for line, column in cells if line > last_line or column > last_column})
        if not lines:
            return None
        xml = _FILLED_CELL.sub(
            lambda cell: cell[0] if int(cell[2]) <= last_line and column_index(cell[1]) <= last_column else b"", xml
        )
        with zipfile.ZipFile(trimmed := io.BytesIO(), "w") as copy:
            for name in dict.fromkeys(archive.namelist()):
                copy.writestr(name, xml if name == member else archive.read(name))
    return trimmed.getvalue(), lines


@cache
def column_index(letters: bytes) -> int:
    """0 for A, 26 for AA."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1
