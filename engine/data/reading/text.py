"""Splitting text into cells, block by block, so that memory follows the table and the job can be cancelled."""

import io
import re
from typing import TextIO

import numpy as np
import polars as pl

from engine.data.reading import limits
from engine.data.reading.body import Body
from engine.data.reading.dialect import Dialect, find_dialect
from engine.data.reading.layout import HEAD_LINES, find_layout
from engine.data.table import ReadOptions
from engine.errors import UserError
from engine.language import _
from engine.progress import Report

BLOCK = 4 << 20
_FEWEST_HEAD_LINES = 20
_HEAD_CHARACTERS = 100_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n?', re.IGNORECASE)


def split_text(stream: TextIO, lines: int, options: ReadOptions, report: Report) -> tuple[Body | None, str]:
    """The rows of text with about so many `lines`, or None if it has no cells; and the separator."""
    head, line = _read_head(stream, options.header or 0), 1
    separator = options.separator
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])):
        head, line, separator = head[1:], 2, separator or hint[1]
    dialect = find_dialect(head, separator)
    records, taken = dialect.records(head, line, stream)
    if not any(any(record.cells) for record in records):
        return None, dialect.separator
    layout = find_layout(records, options.header)
    limits.check_shape(lines, layout.width)
    body = Body(layout)
    line += taken
    while block := stream.read(BLOCK) + _read_line(stream):
        report(min(1.0, line / max(1, lines)))
        frame = _split_regular(block, dialect, body.schema)
        if frame is None:
            records, taken = dialect.records(io.StringIO(block).readlines(), line, stream)
            body.add_records(records)
        else:
            taken = frame.height
            body.add_frame(frame, np.arange(line, line + taken, dtype=np.int32))
        line += taken
    return body, dialect.separator


def _read_head(stream: TextIO, header_line: int) -> list[str]:
    head: list[str] = []
    filled = size = 0
    while filled < (HEAD_LINES if size < _HEAD_CHARACTERS else _FEWEST_HEAD_LINES) and (line := _read_line(stream)):
        head.append(line if head else line.lstrip("\ufeff"))
        if len(head) > header_line and line.strip(",;\t \n"):
            filled += 1
            size += len(line)
    return head


def _read_line(stream: TextIO) -> str:
    line = stream.readline(limits.MAX_LINE)
    if len(line) == limits.MAX_LINE:
        message = _("A line is longer than {limit} million characters. Check that the file is a table.")
        raise UserError(message.format(limit=limits.MAX_LINE >> 20))
    return line


def _split_regular(block: str, dialect: Dialect, schema: pl.Schema) -> pl.DataFrame | None:
    """The block's cells if each line is one full row, which polars splits fast. Otherwise None."""
    separator = dialect.separator
    quoted = '"' in block
    if separator == " " or not separator.isascii() or "\0" in block or (quoted and f'{separator} "' in block):
        return None
    data = block.encode()
    try:
        frame = pl.read_csv(data, has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    codes = np.frombuffer(data, np.uint8)
    if frame.height != np.count_nonzero(codes[:-1] == ord("\n")) + 1:
        return None
    if frame.to_series(-1).has_nulls():
        # polars fills up a short row without a word, so count the separators.
        splits = codes == ord(separator)
        if quoted:
            splits &= ~np.logical_xor.accumulate(codes == ord('"'))
        if np.count_nonzero(splits) != frame.height * (frame.width - 1):
            return None
    if quoted or " " in block or not block.isascii() or (separator != "\t" and "\t" in block):
        cells = pl.all().str.strip_chars()
        frame = frame.select(pl.when(cells != "").then(cells))
    return frame.rechunk()
