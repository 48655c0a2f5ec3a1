"""Which cells of a sheet are formatted as percentages. calamine gives their values but not their formats."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from engine.readers import xlsx

_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def percent_cells(path: Path, sheet: str) -> dict[int, list[int]]:
    """The columns of such cells in each row, both counted from 0. The sheet is searched only if it may have any."""
    found = defaultdict(list)
    for row, column in _in_archive(path, sheet) if zipfile.is_zipfile(path) else _in_xls(path, sheet):
        found[row].append(column)
    return found


def _scales_by_100(number_format: str) -> bool:
    return "%" in _LITERALS.sub("", number_format)


def _in_archive(path: Path, sheet: str) -> Iterator[tuple[int, int]]:
    with zipfile.ZipFile(path) as archive:
        if "xl/styles.xml" in archive.namelist():
            yield from _in_xlsx(archive, sheet)
        elif "content.xml" in archive.namelist():
            yield from _in_ods(archive.read("content.xml"), sheet)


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


def _in_ods(content: bytes, sheet: str) -> Iterator[tuple[int, int]]:
    if b'value-type="percentage"' not in content:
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
                    if cell.get(_VALUE_TYPE) == "percentage":
                        yield from ((row, column) for row in rows for column in columns)
                    left = columns.stop
                top = rows.stop
            element.clear()


def _in_xls(path: Path, sheet: str) -> Iterator[tuple[int, int]]:
    import xlrd

    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True, "use_mmap": False}
    with xlrd.open_workbook(path, io.StringIO(), ignore_workbook_corruption=True, **options) as book:
        percents = {key for key, found in book.format_map.items() if _scales_by_100(found.format_str or "")}
        wanted = {style.xf_index for style in book.xf_list if style.format_key in percents and not style.is_style}
        if wanted:
            cells = book.sheet_by_name(sheet)
            for row in range(cells.nrows):
                yield from ((row, column) for column, cell in enumerate(cells.row(row)) if cell.xf_index in wanted)
