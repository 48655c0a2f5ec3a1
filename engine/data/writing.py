"""Writing a table so that it opens correctly in the spreadsheet that its input came from."""

import codecs
import datetime
import io
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import polars as pl

from engine.data.table import ReadOptions, Table
from engine.errors import UserError
from engine.filesystem import atomic_write, refuse_overwriting
from engine.language import _
from engine.progress import ProgressCallback, ignore

SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL_LENGTH = 1_048_576, 16_384, 32_767
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_CELLS_AT_ONCE = 500_000
# Each piece has a cost for each column, so ever thinner pieces would take time as the square of the width.
_FEWEST_ROWS_AT_ONCE = 256
_FORMULA_START = r"^(?:[\t\r]|\s*[-=+@＝＋－＠])"
_HARMLESS = r"^\s*(?:[-+]?\p{Sc}? ?[.,]?[0-9][0-9.,'\s]*(?:[eE][-+]?[0-9]+)?\s*[\p{L}\p{Sc}%°]{0,8}|[-+]+|-inf)$"
_PLAIN_NUMBER = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+][0-9]{1,2})?$"
_PLAIN_DATE = r"^(?:19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}(?: [0-9]{2}:[0-9]{2}:[0-9]{2})?$"


def write_table(frame: pl.DataFrame, path: Path, like: Table | None = None, report: ProgressCallback = ignore) -> None:
    """Write .xlsx, or text with the separator, decimal mark and encoding of `like`, which is never overwritten.

    String columns are written as they are, except that no spreadsheet will take them for formulas.
    """
    suffix = path.suffix.lower()
    if suffix not in (*_TEXT_SUFFIXES, ".xlsx"):
        raise UserError(_("Cannot write a table as {name}. End the name with .csv or .xlsx.").format(name=path.name))
    refuse_overwriting(path, like.path if like else None, *(like.files.label_tables if like and like.files else ()))
    comma = like is not None and _uses_decimal_comma(like)
    with atomic_write(path) as scratch:
        if suffix == ".xlsx":
            _write_workbook(frame, scratch, comma, report)
            return
        separator = "\t" if suffix == ".tsv" else _separator_for(like, comma)
        try:
            _write_text(frame, scratch, separator, comma, _encoding_for(like), report)
        except UnicodeEncodeError:
            _write_text(frame, scratch, separator, comma, "utf-8-sig", report)


def _separator_for(table: Table | None, comma: bool) -> str:
    """A pasted table has tabs only because the clipboard does, and lined-up text has no separator."""
    if table and table.options.encoding and table.options.separator in (",", ";", "\t", "|"):
        return str(table.options.separator)
    return ";" if comma else ","


def _encoding_for(table: Table | None) -> str:
    """Spreadsheets need a byte-order mark to see UTF-8, while programs that read plain CSV may trip over one."""
    options = table.options if table else ReadOptions()
    if options.encoding in (None, "ascii") and options.separator in (None, ",") and not options.sheet:
        return "utf-8"
    return options.encoding or "utf-8-sig"


def _uses_decimal_comma(table: Table) -> bool:
    """A file of whole numbers shows no mark, but semicolons are what a spreadsheet with the comma writes."""
    unmarked = not table.marks and not table.given.decimal
    return not table.is_workbook and (table.options.decimal == "," or (unmarked and table.options.separator == ";"))


def _pieces(frame: pl.DataFrame, report: ProgressCallback) -> Iterator[pl.DataFrame]:
    step = max(_FEWEST_ROWS_AT_ONCE, _CELLS_AT_ONCE // max(1, frame.width))
    for start in range(0, frame.height, step):
        report(start / frame.height)
        yield frame.slice(start, step)


def _write_text(
    frame: pl.DataFrame, path: Path, separator: str, comma: bool, encoding: str, report: ProgressCallback
) -> None:
    header = pl.DataFrame([pl.Series(name, [name]) for name in frame.columns])
    encoder = codecs.getincrementalencoder(encoding)()
    with path.open("wb") as stream:
        for piece in chain([header], _pieces(frame, report)):
            stream.write(encoder.encode(as_text(piece, separator, comma)))


def as_text(frame: pl.DataFrame, separator: str, comma: bool = False) -> str:
    """The rows, without a header, as a spreadsheet can safely open or paste them."""
    cells: list[pl.Series] = []
    # A query for each column would be most of the cost on a wide table, so neighbours of one type share it.
    for _dtype, neighbours in groupby(frame, lambda column: column.dtype):
        columns = list(neighbours)
        safe = _safe_cells(pl.concat(columns, rechunk=True), comma)
        cells += [safe.slice(n * frame.height, frame.height).alias(column.name) for n, column in enumerate(columns)]
    return pl.DataFrame(cells).write_csv(include_header=False, separator=separator)


def _safe_cells(column: pl.Series, comma: bool) -> pl.Series:
    if column.dtype.is_float():
        text = column.fill_nan(None).cast(pl.String)
        return text.str.replace(".", ",", literal=True) if comma else text
    text = column.cast(pl.String)
    if (empty := text == "").any():
        text = text.set(empty, None)
    risky = text.str.contains(_FORMULA_START)
    if column.dtype.is_numeric() or not risky.any():
        return text
    # A leading apostrophe is how spreadsheets mark text.
    return ("'" + text).zip_with(risky & ~text.str.contains(_HARMLESS), text).alias(column.name)


@contextmanager
def new_workbook(path: Path, settings: dict[str, bool]) -> Iterator[Any]:
    """A full disk raises a plain OSError, and leaves none of XlsxWriter's scratch files, which hold the cells."""
    import xlsxwriter

    content = io.BytesIO()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        try:
            with xlsxwriter.Workbook(content, {**settings, "tmpdir": scratch}) as book:
                yield book
        except xlsxwriter.exceptions.FileCreateError as error:
            traceback.clear_frames(error.args[0].__traceback__)  # They hold an archive that was never closed.
            raise error.args[0] from None
    path.write_bytes(content.getvalue())


def _write_workbook(frame: pl.DataFrame, path: Path, comma: bool, report: ProgressCallback) -> None:
    if frame.height >= SHEET_ROWS or frame.width > SHEET_COLUMNS:
        message = _("A sheet holds at most {rows:,} rows and {columns:,} columns. Save this table as .csv.")
        raise UserError(message.format(rows=SHEET_ROWS - 1, columns=SHEET_COLUMNS))
    settings = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False, "use_zip64": True}
    with new_workbook(path, settings) as book:
        sheet = book.add_worksheet()
        day, moment = (book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))
        bold = book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for index, name in enumerate(frame.columns):
            sheet.set_column(index, index, min(40, max(12, len(name) + 2)))
            sheet.write_string(0, index, name, bold)
        rows = (
            row
            for piece in _pieces(frame, report)
            for row in zip(*(_as_values(column, comma) for column in piece), strict=True)
        )
        for line, row in enumerate(rows, 1):
            for index, value in enumerate(row):
                if isinstance(value, str):
                    sheet.write_string(line, index, value)
                elif isinstance(value, datetime.datetime):
                    sheet.write_datetime(line, index, value, day if value.time() == datetime.time() else moment)
                elif value is not None:
                    sheet.write_number(line, index, value)


def _as_values(column: pl.Series, comma: bool) -> list[Any]:
    """Plain numbers and dates become true ones. Codes with leading zeros or over 15 digits stay text."""
    if column.dtype.is_numeric():
        # Through text, so that a float32 0.1 does not become 0.10000000149.
        numbers = column.cast(pl.String).cast(pl.Float64)
        return numbers.set(~numbers.is_finite().fill_null(True), None).to_list()
    text = column.cast(pl.String)
    if (text.str.len_chars() > SHEET_CELL_LENGTH).any():
        message = _("A cell in {name} is too long for a sheet. Save this table as .csv.")
        raise UserError(message.format(name=column.name))
    plain = text.str.replace_many([",", "."], [".", "?"]) if comma else text
    values: list[Any] = text.to_list()
    rows = plain.str.contains(_PLAIN_NUMBER).arg_true()
    for row, number in zip(rows, plain.gather(rows).cast(pl.Float64), strict=True):
        values[row] = number
    for row in text.str.contains(_PLAIN_DATE).arg_true():
        with suppress(ValueError):
            values[row] = datetime.datetime.fromisoformat(values[row])
    return values
