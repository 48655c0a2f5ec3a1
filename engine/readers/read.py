"""Reading a table from a file or the clipboard."""

import errno
import hashlib
import io
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import msgspec

from engine.data.table import ReadOptions, Table
from engine.errors import UserError
from engine.language import _
from engine.progress import ProgressCallback, ignore, part
from engine.readers import limits, parquet
from engine.readers.arff import is_arff, read_arff
from engine.readers.body import Body
from engine.readers.dialect import SEPARATOR_TITLES
from engine.readers.json_table import is_json, read_json
from engine.readers.source import DAMAGED, Source, choose_sheet, damaged, member_source, open_zip, tables_in, unpacked
from engine.readers.text import split_text, survey
from engine.readers.unsupported import refuse_document, refuse_unsupported

GUESS = ReadOptions()
_START = 10_000
_ZIP, _OLD_OFFICE = (b"PK\x03\x04", b"PK\x05\x06"), b"\xd0\xcf\x11\xe0"


def read_table(path: Path, options: ReadOptions = GUESS, report: ProgressCallback = ignore) -> Table:
    """Read a table of any supported format. The content decides which it is, not the file's extension."""
    try:
        if not path.is_file():
            message = _("There is no file {name}. Check its name and folder.")
            raise UserError(message.format(name=path))
        before = path.stat()
        limits.check_size(before.st_size)
        with path.open("rb") as stream, ThreadPoolExecutor(1) as pool:
            digest = pool.submit(hashlib.file_digest, stream, "sha256")
            try:
                table = _read(Source(path.name, lambda: path.open("rb"), before.st_size), options, report)
            finally:
                _check_unchanged(path, before)
            return replace(table, name=path.name, path=path, digest=digest.result().hexdigest())
    except DAMAGED as error:
        raise damaged(path.name) from error
    except OSError as error:
        if error.errno in (None, errno.EINVAL):  # What bzip2 and zip raise on damaged data.
            raise damaged(path.name) from error
        message = _("Cannot read {name}: {reason}. Close any program that has it open, and try again.")
        raise UserError(message.format(name=path, reason=error.strerror)) from error


def read_pasted(text: str, options: ReadOptions = GUESS) -> Table:
    """Read cells copied from a spreadsheet, or any other table in text."""
    data = text.encode(errors="replace")
    digest = hashlib.sha256(data).hexdigest()
    if is_json(text[:_START]):
        return replace(_finished(read_json(_("Pasted table"), text, ignore), options), digest=digest)
    body, separator = split_text(io.TextIOWrapper(io.BytesIO(data), "utf-8"), text.count("\n"), options, ignore)
    if body is None:
        raise UserError(_("The clipboard holds no cells. Copy a table with its header, then paste again."))
    taken = msgspec.structs.replace(options, separator=separator)
    return replace(_assemble(_("Pasted table"), body, options, taken), digest=digest)


def _check_unchanged(path: Path, before: os.stat_result) -> None:
    now = path.stat()
    if (now.st_size, now.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
        message = _("{name} changed while it was being read. Wait until it is saved, and open it again.")
        raise UserError(message.format(name=path.name))


def _read(packed: Source, options: ReadOptions, report: ProgressCallback, in_archive: bool = False) -> Table:
    with unpacked(packed) as source:
        start = source.start()
        refuse_unsupported(source.name, start)
        if start.startswith(_ZIP):
            return _read_zip(source, options, report, in_archive)
        if start.startswith(_OLD_OFFICE):
            return _read_workbook(source, options, report)
        if parquet.SIGN.match(start):
            return _finished(parquet.read_parquet(source.name, source.read()), options)
        return _read_text(source, options, report)


def _read_zip(source: Source, options: ReadOptions, report: ProgressCallback, in_archive: bool) -> Table:
    from engine.readers.workbook import is_workbook

    with source.open() as stream, open_zip(source.name, stream) as archive:
        refuse_document(source.name, archive.namelist())
        if is_workbook(archive):
            return _read_workbook(source, options, report)
        if in_archive:
            raise UserError(_("{name} is an archive within an archive. Unpack it first.").format(name=source.name))
        members = tables_in(archive, source.name)
        if len(members) == 1:
            return _read(member_source(archive, members[0], source.name), options, report, in_archive=True)
        # Several tables are offered as a workbook's sheets are.
        member = choose_sheet(options.sheet, members) if options.sheet else members[0]
        inner = msgspec.structs.replace(options, sheet=None)
        table = _read(member_source(archive, member, source.name), inner, report, in_archive=True)
    taken = msgspec.structs.replace(table.options, sheet=member)
    notices = (*_sheet_notices(options, member, members), *table.notices)
    return replace(table, sheets=members, options=taken, given=options, notices=notices)


def _read_text(source: Source, options: ReadOptions, report: ProgressCallback) -> Table:
    text = survey(source, options.encoding, part(report, 0, 0.1))
    report = part(report, 0.1, 1)
    try:
        with text.open() as stream:
            if is_arff(stream):
                stream.seek(0)
                return _finished(read_arff(source.name, stream, text.lines, report), options, text.encoding)
            stream.seek(0)
            if is_json(start := stream.read(_START)):
                return _finished(read_json(source.name, start + stream.read(), report), options, text.encoding)
            stream.seek(0)
            body, separator = split_text(stream, text.lines, options, report)
    except UnicodeError as error:
        message = _("{name} is not text in the encoding {encoding}. Choose another encoding, or save it as UTF-8.")
        raise UserError(message.format(name=source.name, encoding=text.encoding)) from error
    taken = msgspec.structs.replace(options, encoding=text.encoding, separator=separator)
    return _assemble(source.name, body, options, taken)


def _read_workbook(source: Source, options: ReadOptions, report: ProgressCallback) -> Table:
    from engine.readers.workbook import split_workbook

    body, sheet, sheets = split_workbook(source.name, source.read(), options, report)
    taken = msgspec.structs.replace(options, sheet=sheet, encoding=None, separator=None)
    table = _assemble(source.name, body, options, taken)
    notices = (*_sheet_notices(options, sheet, sheets), *table.notices)
    # Cells that hold true numbers are spelled with a point here, whatever the text cells use.
    return replace(table, sheets=sheets, notices=notices, marks="." + table.marks.replace(".", ""))


def _sheet_notices(given: ReadOptions, sheet: str, sheets: tuple[str, ...]) -> list[str]:
    message = _("The sheet {name} was read. The sheets are: {names}.")
    return [message.format(name=sheet, names=", ".join(sheets))] if len(sheets) > 1 and not given.sheet else []


def _assemble(name: str, body: Body | None, given: ReadOptions, taken: ReadOptions) -> Table:
    _check_decimal(given)
    if body is None:
        raise _empty(name)
    cells, lines, overlong, marks, declared, short_names, totals, notices = body.finish(given.decimal)
    header = body.layout.header
    taken = msgspec.structs.replace(
        taken, header=header.line if header else 0, decimal=given.decimal or marks[:1] or "."
    )
    notices = [*_guess_notices(given, taken), *notices]
    table = Table(name, cells, lines, taken, header is not None, (), tuple(notices), given=given, marks=marks)
    return _with_rows(replace(table, overlong=overlong, declared=declared, short_names=short_names, totals=totals))


def _finished(table: Table, given: ReadOptions, encoding: str | None = None) -> Table:
    """For the formats that name their own columns, and so have no separator or header line to choose."""
    _check_decimal(given)
    if not table.names:
        raise _empty(table.name)
    decimal = given.decimal or "."
    taken = ReadOptions(given.missing, encoding, decimal=decimal, dates=given.dates)
    return _with_rows(
        replace(table, options=taken, given=given, notices=(*_guess_notices(given, taken), *table.notices))
    )


def _check_decimal(given: ReadOptions) -> None:
    if given.decimal not in (None, ".", ","):
        raise UserError(_("The decimal mark must be a point or a comma, not “{text}”.").format(text=given.decimal))


def _empty(name: str) -> UserError:
    return UserError(_("{name} is empty. Save or export the table again.").format(name=name))


def _with_rows(table: Table) -> Table:
    if not table.rows:
        message = _("{name} has column names but no rows. Export it again with its data.")
        raise UserError(" ".join([message.format(name=table.name), *table.notices]))
    return table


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
