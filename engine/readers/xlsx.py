"""The XML inside an .xlsx file, for what calamine does not tell."""

import zipfile
from collections.abc import Iterator
from functools import cache
from xml.etree import ElementTree

_PIECE = 4 << 20


def sheet_member(archive: zipfile.ZipFile, sheet: str) -> str:
    """The name of the file in the archive that holds this sheet's cells."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    links = {link for item in sheets if item.get("name") == sheet for key, link in item.items() if key.endswith("}id")}
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    [target] = (item.attrib["Target"] for item in relations if item.get("Id") in links)
    return "xl/" + target.removeprefix("/").removeprefix("xl/")


def sheet_xml(archive: zipfile.ZipFile, sheet: str) -> Iterator[bytes]:
    """The sheet's XML in pieces, none of which ends inside a tag."""
    rest = b""
    with archive.open(sheet_member(archive, sheet)) as stream:
        while piece := stream.read(_PIECE):
            whole, end, rest = (rest + piece).rpartition(b">")
            yield whole + end


@cache
def column_index(letters: bytes) -> int:
    """0 for A, 26 for AA."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1
