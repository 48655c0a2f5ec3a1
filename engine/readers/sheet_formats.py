"""What calamine does not tell of a sheet: which cells are percentages, and in .ods which are merged."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from xml.etree import ElementTree

from engine.readers import xlsx

_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


Merge = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of the first cell and of the last, counted from 0."""


def percent_cells(data: bytes, sheet: str) -> dict[int, list[int]]:
    """The columns of such cells in each row, both counted from 0. The sheet is searched only if it may have any."""
    found = defaultdict(list)
    for row, column in _in_archive(data, sheet) if data.startswith(b"PK") else _in_xls(data, sheet):
        found[row].append(column)
    return found


def ods_merges(data: bytes, sheet: str) -> list[Merge]:
    merges = []
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for row, column, cell in _ods_cells(archive.read("content.xml"), sheet, _TABLE, "number-rows-spanned"):
            height, width = (int(cell.get(f"{_TABLE}number-{axis}-spanned", 1)) for axis in ("rows", "columns"))
            merges.append(((row, column), (row + height - 1, column + width - 1)))
    return merges


def _scales_by_100(number_format: str) -> bool:
    return "%" in _LITERALS.sub("", number_format)


def _in_archive(data: bytes, sheet: str) -> Iterator[tuple[int, int]]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/styles.xml" in archive.namelist():
            yield from _in_xlsx(archive, sheet)
        elif "content.xml" in archive.namelist():
            cells = _ods_cells(archive.read("content.xml"), sheet, _OFFICE, "value-type", "percentage")
            yield from ((row, column) for row, column, _cell in cells)


def _in_xlsx(archive: zipfile.ZipFile, sheet: str) -> Iterator[tuple[int, int]]:
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    custom = {item.get("numFmtId"): item.get("formatCode", "") for item in styles.iterfind("{*}numFmts/*")}
    percents = {number for number, code in (_BUILT_IN_FORMATS | custom).items() if _scales_by_100(code)}
    wanted = [
        b"%d" % at for at, style in enumerate(styles.iterfind("{*}cellXfs/*")) if style.get("numFmtId") in percents
    ]
    if not wanted:
        return
    cell = re.compile(
        rb"""c(?=\s)(?=[^>]*\ss=["'](?:%s)["'])[^>/]*\sr=["']([A-Z]+)(\d+)[^>]*(?<!/)>""" % b"|".join(wanted)
    )
    for piece in xlsx.sheet_xml(archive, sheet):
        for letters, line in cell.findall(piece):
            yield int(line) - 1, xlsx.column_index(letters)


def _ods_cells(
    content: bytes, sheet: str, namespace: str, attribute: str, value: str = ""
) -> Iterator[tuple[int, int, ElementTree.Element]]:
    """The cells with an attribute whose value begins so, each with its row and column."""
    if f'{attribute}="{value}'.encode() not in content:
        return
    top, inside = 0, False
    for event, element in ElementTree.iterparse(io.BytesIO(content), ("start", "end")):
        if element.tag == _TABLE + "table":
            inside = event == "start" and element.get(_TABLE + "name") == sheet
        elif event == "end" and element.tag == _TABLE + "table-row":
            if inside:
                rows, left = range(top, top + int(element.get(_TABLE + "number-rows-repeated", 1))), 0
                for cell in element:
                    columns = range(left, left + int(cell.get(_TABLE + "number-columns-repeated", 1)))
                    if (found := cell.get(namespace + attribute)) and found.startswith(value):
                        yield from ((row, column, cell) for row in rows for column in columns)
                    left = columns.stop
                top = rows.stop
            element.clear()


def _in_xls(data: bytes, sheet: str) -> Iterator[tuple[int, int]]:
    import xlrd

    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True, "ignore_workbook_corruption": True}
    with xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), **options) as book:
        percents = {key for key, found in book.format_map.items() if _scales_by_100(found.format_str or "")}
        wanted = {style.xf_index for style in book.xf_list if style.format_key in percents and not style.is_style}
        if wanted:
            cells = book.sheet_by_name(sheet)
            for row in range(cells.nrows):
                yield from ((row, column) for column, cell in enumerate(cells.row(row)) if cell.xf_index in wanted)
