"""Reading a table from a file or the clipboard."""

import gzip
import hashlib
import io
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import msgspec
import polars as pl

from engine.data.table import ReadOptions, Table
from engine.errors import UserError
from engine.language import _
from engine.progress import ProgressCallback, ignore, part
from engine.readers import limits
from engine.readers.body import Body
from engine.readers.cells.numbers import decimal_marks, take_apart
from engine.readers.dialect import SEPARATOR_TITLES
from engine.readers.text import split_text, survey

GUESS = ReadOptions()
_WORKBOOK_SIGNS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CELLS_FOR_MARKS = 5000


def read_table(path: Path, options: ReadOptions = GUESS, report: ProgressCallback = ignore) -> Table:
    """Read text, gzipped text or a workbook. The content decides which, not the file's extension."""
    try:
        if not path.is_file():
            message = _("There is no file {name}. Check its name and folder.")
            raise UserError(message.format(name=path))
        limits.check_size(path.stat().st_size)
        with path.open("rb") as stream, ThreadPoolExecutor(1) as pool:
            read = _read_workbook if stream.read(4) in _WORKBOOK_SIGNS else _read_text
            stream.seek(0)
            digest = pool.submit(hashlib.file_digest, stream, "sha256")
            return replace(read(path, options, report), path=path, digest=digest.result().hexdigest())
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        message = _("{name} is damaged or cut short, and cannot be unpacked. Copy or download it again.")
        raise UserError(message.format(name=path.name)) from error
    except OSError as error:
        message = _("Cannot read {name}: {reason}. Close any program that has it open, and try again.")
        raise UserError(message.format(name=path, reason=error.strerror or error)) from error


def read_pasted(text: str, options: ReadOptions = GUESS) -> Table:
    """Read cells copied from a spreadsheet, or any other table in text."""
    data = text.encode(errors="replace")
    body, separator = split_text(io.TextIOWrapper(io.BytesIO(data), "utf-8"), text.count("\n"), options, ignore)
    if body is None:
        raise UserError(_("The clipboard holds no cells. Copy a table with its header, then paste again."))
    taken = msgspec.structs.replace(options, separator=separator)
    return replace(_assemble(_("Pasted table"), body, options, taken), digest=hashlib.sha256(data).hexdigest())


def _read_text(path: Path, options: ReadOptions, report: ProgressCallback) -> Table:
    source = survey(path, options.encoding, part(report, 0, 0.1))
    try:
        with source.open() as stream:
            body, separator = split_text(stream, source.lines, options, part(report, 0.1, 1))
    except UnicodeError as error:
        message = _("{name} is not text in the encoding {encoding}. Choose another encoding, or save it as UTF-8.")
        raise UserError(message.format(name=path.name, encoding=source.encoding)) from error
    taken = msgspec.structs.replace(options, encoding=source.encoding, separator=separator)
    return _assemble(path.name, body, options, taken)


def _read_workbook(path: Path, options: ReadOptions, report: ProgressCallback) -> Table:
    from engine.readers.workbook import split_workbook

    body, sheet, sheets = split_workbook(path, options, report)
    taken = msgspec.structs.replace(options, sheet=sheet, encoding=None, separator=None)
    table = _assemble(path.name, body, options, taken)
    notices = table.notices
    if len(sheets) > 1 and not options.sheet:
        message = _("The sheet {name} was read. The sheets are: {names}.")
        notices = (message.format(name=sheet, names=", ".join(sheets)), *notices)
    # Cells that hold true numbers are spelled with a point here, whatever the text cells use.
    return replace(table, sheets=sheets, notices=notices, marks="." + table.marks.replace(".", ""))


def _assemble(name: str, body: Body | None, given: ReadOptions, taken: ReadOptions) -> Table:
    if given.decimal not in (None, ".", ","):
        raise UserError(_("The decimal mark must be a point or a comma, not “{text}”.").format(text=given.decimal))
    if body is None:
        raise UserError(_("{name} is empty. Save or export the table again.").format(name=name))
    cells, lines, overlong, notices = body.finish()
    if not len(lines):
        message = _("{name} has column names but no rows. Export it again with its data.")
        raise UserError(" ".join([message.format(name=name), *notices]))
    header = body.layout.header
    marks = _decimal_marks(cells)
    taken = msgspec.structs.replace(
        taken, header=header.line if header else 0, decimal=given.decimal or marks[:1] or "."
    )
    notices = [*_guess_notices(given, taken), *notices]
    table = Table(name, cells, lines, taken, header is not None, (), tuple(notices), given=given, marks=marks)
    return replace(table, overlong=overlong)


def _decimal_marks(cells: pl.DataFrame) -> str:
    head = cells.head(max(3, _CELLS_FOR_MARKS // cells.width))
    marked = {cell for row in head.rows() for cell in row if cell and len(cell) < 30 and ("." in cell or "," in cell)}
    return decimal_marks(take_apart(pl.Series(list(marked), dtype=pl.String))) if marked else ""


def _guess_notices(given: ReadOptions, taken: ReadOptions) -> list[str]:
    """The guesses that differ from plain comma-separated UTF-8."""
    notices = []
    if not given.encoding and taken.encoding not in (None, "ascii", "utf-8", "utf-8-sig"):
        notices.append(_("The encoding was taken to be {encoding}.").format(encoding=taken.encoding))
    if not given.separator and taken.separator and taken.separator != ",":
        separator = _(SEPARATOR_TITLES.get(taken.separator, taken.separator))
        notices.append(_("The separator was taken to be: {separator}.").format(separator=separator))
    if not given.decimal and taken.decimal == ",":
        notices.append(_("Numbers were read with a decimal comma."))
    return notices
