"""One sheet of an .xlsx, .xls or .ods workbook, as rows of text."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from engine.data.table import ReadOptions
from engine.errors import UserError
from engine.language import _
from engine.progress import ProgressCallback
from engine.readers import limits
from engine.readers.body import Body
from engine.readers.cells.cell_format import cell_text, label_key
from engine.readers.dialect import Record
from engine.readers.layout import HEAD_LINES, find_layout
from engine.readers.percent_cells import percent_cells

_CELLS_AT_ONCE = 100_000
_ODS_DURATION = re.compile(r"(-?)PT(\d+)H(\d\d)M(\d\d(?:\.\d+)?)S")


def split_workbook(
    path: Path, options: ReadOptions, report: ProgressCallback
) -> tuple[Body | None, str, tuple[str, ...]]:
    """The rows of the chosen sheet, or None if it has no cells; its name; and the names of all sheets."""
    try:
        limits.check_size(_unpacked_size(path))
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            found = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            names = tuple(sheet.name for sheet in found)
            visible = [sheet.name for sheet in found if sheet.visible == SheetVisibleEnum.Visible]
            sheet = _first_table(book, [_chosen(options.sheet, names)] if options.sheet else visible)
        percents = percent_cells(path, sheet.name) if sheet else {}
    except (UserError, OSError):
        raise
    except Exception as error:  # The readers of zip, XML and .xls each raise many kinds on a damaged file.
        if "Cell limit" in str(error):
            message = _(
                "A sheet of {name} spans over 100 million cells. Delete stray cells far away, or save it as CSV."
            )
            raise UserError(message.format(name=path.name)) from error
        message = _(
            "{name} cannot be opened as a workbook: it is damaged, has a password, or is another kind of file. "
            "Save it again as .xlsx or CSV."
        )
        raise UserError(message.format(name=path.name)) from error
    if sheet is None:
        return None, "", names
    limits.check_shape(sheet.height, sheet.width)
    records = _records(sheet, percents)
    head = list(islice(records, HEAD_LINES + (options.header or 0)))
    if not any(any(record.cells) for record in head):
        return None, sheet.name, names
    body = Body(find_layout(head, options.header))
    while piece := list(islice(records, 1 + _CELLS_AT_ONCE // sheet.width)):
        report(min(1.0, piece[0].line / sheet.height))
        body.add_records(piece)
    return body, sheet.name, names


def _unpacked_size(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _chosen(wanted: str, names: tuple[str, ...]) -> str:
    by_position = {str(position): name for position, name in enumerate(names, 1)}
    found = (by_position | {label_key(name): name for name in names}).get(label_key(wanted))
    if found is None:
        message = _("There is no sheet {name}. The sheets are: {names}.")
        raise UserError(message.format(name=wanted, names=", ".join(names)))
    return found


def _first_table(book: CalamineWorkbook, names: list[str]) -> CalamineSheet | None:
    """The first sheet with rows and columns, which passes over a cover page; or else the first with any cell."""
    fallback = None
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        if fallback is None and sheet.height:
            fallback = sheet
    return fallback


def _records(sheet: CalamineSheet, percents: dict[int, list[int]]) -> Iterator[Record]:
    top, left = sheet.start or (0, 0)
    # The iterator gives the empty rows above the first cell, but not the empty columns left of it.
    for row, values in enumerate(islice(sheet.iter_rows(), top, None), top):
        cells = [_text(value) for value in values]
        for column in percents.get(row, ()):
            if 0 <= column - left < len(values) and type(value := values[column - left]) in (int, float):
                # Spreadsheets show 15 digits, which hides the noise that formulas leave.
                cells[column - left] = f"{Decimal(f'{value:.15g}').scaleb(2):f}%"
        yield Record(row + 1, cells)


def _text(value: object) -> str:
    if type(value) is float:
        return str(value).removesuffix(".0")
    if type(value) is datetime.timedelta:
        return _duration_text(value)
    text = cell_text(value)
    # calamine passes on a duration of a day or more as an .ods file spells it.
    return "{}{}:{}:{}".format(*span.groups()) if (span := _ODS_DURATION.fullmatch(text)) else text


def _duration_text(span: datetime.timedelta) -> str:
    minutes, milliseconds = divmod(round(abs(span.total_seconds()) * 1000), 60_000)
    seconds = f"{milliseconds / 1000:06.3f}".rstrip("0").removesuffix(".")
    return f"{'-' * (span.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds}"
