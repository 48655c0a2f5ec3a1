"""One sheet of an .xlsx, .xls or .ods workbook, as rows of text."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from engine.data.table import ReadOptions, name_lines
from engine.errors import UserError
from engine.language import _
from engine.progress import ProgressCallback
from engine.readers import limits, strays, xlsx
from engine.readers.body import Body
from engine.readers.cells.runtime import cell_text
from engine.readers.dialect import Record
from engine.readers.layout import HEAD_LINES, find_layout
from engine.readers.sheet_formats import Merge, ods_merges, percent_cells
from engine.readers.source import choose_sheet
from engine.readers.typed_columns import duration_text

_CELLS_AT_ONCE = 100_000
_BLANK_ROWS_KEPT = 20
_ODS_DURATION = re.compile(r"(-?)PT(\d+)H(\d\d)M(\d\d(?:\.\d+)?)S")


class _Sheet(NamedTuple):
    cells: CalamineSheet
    percents: dict[int, list[int]]
    merges: list[Merge]
    stray_lines: list[int]


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.isdisjoint(archive.namelist())


def split_workbook(
    name: str, data: bytes, options: ReadOptions, report: ProgressCallback
) -> tuple[Body | None, str, tuple[str, ...]]:
    """The rows of the chosen sheet, or None if it has no cells; its name; and the names of all sheets."""
    sheet, names = _open_sheet(name, data, options.sheet)
    if sheet is None:
        return None, "", names
    height, width = sheet.cells.height, sheet.cells.width
    limits.check_shape(height, width)
    records = _records(sheet)
    head = list(islice(records, HEAD_LINES + (options.header or 0)))
    if not any(any(record.cells) for record in head):
        return None, sheet.cells.name, names
    layout = find_layout(head, options)
    merged = _MergedCells(sheet, layout.body[0].line if layout.body else 0)
    merged.fill(layout.body)
    body = Body(layout)
    while piece := list(islice(records, 1 + _CELLS_AT_ONCE // width)):
        report(min(1.0, piece[0].line / height))
        merged.fill(piece)
        body.add_records(piece)
    if sheet.stray_lines:
        message = _("Stray cells far from the table were set aside ({place}).")
        layout.notices.append(message.format(place=name_lines(sheet.stray_lines)))
    return body, sheet.cells.name, names


def _open_sheet(name: str, data: bytes, wanted: str | None) -> tuple[_Sheet | None, tuple[str, ...]]:
    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                limits.check_size(sum(member.file_size for member in archive.infolist()))
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            found = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            names = tuple(sheet.name for sheet in found)
            visible = [sheet.name for sheet in found if sheet.visible == SheetVisibleEnum.Visible]
            return _first_table(book, data, [choose_sheet(wanted, names)] if wanted else visible), names
    except (UserError, OSError):
        raise
    except Exception as error:  # The readers of zip, XML and .xls each raise many kinds on a damaged file.
        if "Cell limit" in str(error):
            message = _(
                "A sheet of {name} spans over 100 million cells. Delete stray cells far away, or save it as CSV."
            )
            raise UserError(message.format(name=name)) from error
        message = _(
            "{name} cannot be opened as a workbook: it is damaged, has a password, or is another kind of file. "
            "Save it again as .xlsx or CSV."
        )
        raise UserError(message.format(name=name)) from error


def _first_table(book: CalamineWorkbook, data: bytes, names: list[str]) -> _Sheet | None:
    """The first sheet with rows and columns, which passes over a cover page; or else the first with any cell."""
    fallback = None
    for name in names:
        sheet = _load(book, data, name)
        if sheet.cells.height > 1 and sheet.cells.width > 1:
            return sheet
        if fallback is None and sheet.cells.height:
            fallback = sheet
    return fallback


def _load(book: CalamineWorkbook, data: bytes, name: str) -> _Sheet:
    is_ods, stray_lines = False, list[int]()
    if data.startswith(b"PK"):
        is_ods = "content.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()
        if trimmed := xlsx.without_strays(data, name):
            data, stray_lines = trimmed
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    cells = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
    merges = ods_merges(data, name) if is_ods else cells.merged_cell_ranges
    return _Sheet(cells, percent_cells(data, name), merges, stray_lines)


class _MergedCells:
    """A cell that is merged down several rows holds its value in the first, and means it for each."""

    def __init__(self, sheet: _Sheet, first_line: int) -> None:
        left = (sheet.cells.start or (0, 0))[1]
        self._begun: dict[int, tuple[int, str]] = {}
        self._merges: dict[int, list[tuple[int, int]]] = {}
        for (top, column), (bottom, right) in sheet.merges:
            is_note = 2 * (right - column) >= sheet.cells.width
            if first_line <= top + 1 <= bottom and 0 <= column - left < sheet.cells.width and not is_note:
                self._merges.setdefault(top + 1, []).append((column - left, bottom + 1))

    def fill(self, records: list[Record]) -> None:
        """Give the records in order, piece by piece."""
        for line, cells in records if self._merges else ():
            for column, (last_line, text) in self._begun.items() if any(cells) else ():
                if line <= last_line:
                    cells[column] = text
            for column, last_line in self._merges.get(line, ()):
                self._begun[column] = last_line, cells[column]


def _records(sheet: _Sheet) -> Iterator[Record]:
    """The rows as text. Long runs of empty rows are passed over, and strays below one are added to the sheet's."""
    (top, left), blank = sheet.cells.start or (0, 0), [""] * sheet.cells.width
    last_filled, far = top, list[Record]()
    for row, values in enumerate(_rows(sheet.cells, top), top):
        if values == blank:
            if row - last_filled <= _BLANK_ROWS_KEPT and not far:
                yield Record(row + 1, blank.copy())
            continue
        cells = [_text(value) for value in values]
        for column in sheet.percents.get(row, ()):
            if 0 <= column - left < len(values) and type(value := values[column - left]) in (int, float):
                # Spreadsheets show 15 digits, which hides the noise that formulas leave.
                cells[column - left] = f"{Decimal(f'{value:.15g}').scaleb(2):f}%"
        is_far, last_filled = bool(far) or row - last_filled > strays.GAP, row
        far.append(Record(row + 1, cells))
        if not is_far or sum(bool(cell) for record in far for cell in record.cells) > strays.MOST_STRAYS:
            yield from far
            far.clear()
    sheet.stray_lines.extend(record.line for record in far)


def _rows(cells: CalamineSheet, top: int) -> Iterator[list[Any]]:
    try:
        # The iterator gives the empty rows above the first cell, but not the empty columns left of it.
        yield from islice(cells.iter_rows(), top, None)
    except OverflowError as error:
        message = _("The sheet {name} has a number that is too large for its format of time. Format it as a number.")
        raise UserError(message.format(name=cells.name)) from error


def _text(value: object) -> str:
    if type(value) is float:
        return str(value).removesuffix(".0")
    if type(value) is datetime.timedelta:
        return duration_text(value)
    text = cell_text(value)
    # calamine passes on a duration of a day or more as an .ods file spells it.
    return "{}{}:{}:{}".format(*span.groups()) if (span := _ODS_DURATION.fullmatch(text)) else text
