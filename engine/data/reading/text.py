"""Splitting text into cells, block by block, so that memory follows the table and the job can be cancelled."""

import io
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TextIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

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
    with ThreadPoolExecutor(1) as pool:
        blocks = _Blocks(stream, pool)
        while block := blocks.take():
            report(min(1.0, line / max(1, lines)))
            frame = _split_regular(block, dialect, body.schema)
            if frame is None:
                records, taken = dialect.records(io.StringIO(block.decode()).readlines(), line, blocks.lines())
                body.add_records(records)
            else:
                taken = frame.height
                body.add_frame(frame, np.arange(line, line + taken, dtype=np.int32))
            line += taken
    return body, dialect.separator


class _Blocks:
    """Whole lines as UTF-8. The next block is decoded while the last one is split."""

    def __init__(self, stream: TextIO, pool: ThreadPoolExecutor) -> None:
        self._read_ahead = lambda: pool.submit(_read_block, stream)
        self._next = self._read_ahead()
        self._begun = io.BytesIO()

    def take(self) -> bytes:
        if rest := self._begun.read():
            return rest
        block = self._next.result()
        self._next = self._read_ahead()
        return block

    def lines(self) -> Iterator[str]:
        """Single lines, for a quoted cell that runs past its block."""
        while block := self.take():
            self._begun = io.BytesIO(block)
            while line := self._begun.readline():
                yield line.decode()


def _read_head(stream: TextIO, header_line: int) -> list[str]:
    head: list[str] = []
    filled = size = 0
    while filled < (HEAD_LINES if size < _HEAD_CHARACTERS else _FEWEST_HEAD_LINES) and (line := _read_line(stream)):
        head.append(line if head else line.lstrip("\ufeff"))
        if len(head) > header_line and line.strip(",;\t \n"):
            filled += 1
            size += len(line)
    return head


def _read_block(stream: TextIO) -> bytes:
    return (stream.read(BLOCK) + _read_line(stream)).encode()


def _read_line(stream: TextIO) -> str:
    line = stream.readline(limits.MAX_LINE)
    if len(line) == limits.MAX_LINE:
        message = _("A line is longer than {limit} million characters. Check that the file is a table.")
        raise UserError(message.format(limit=limits.MAX_LINE >> 20))
    return line


def _split_regular(block: bytes, dialect: Dialect, schema: pl.Schema) -> pl.DataFrame | None:
    """The block's cells if each line is one full row, which polars splits fast. Otherwise None."""
    separator = dialect.separator.encode()
    quoted = b'"' in block
    if separator == b" " or len(separator) > 1 or b"\0" in block:
        return None
    if quoted and (separator + b' "' in block or b'\n "' in block or block.startswith(b' "')):
        return None
    try:
        frame = pl.read_csv(block, has_header=False, separator=dialect.separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    codes = np.frombuffer(block, np.uint8)
    blanks = np.flatnonzero(codes[:-1] <= ord(" "))
    if frame.height != np.count_nonzero(codes[blanks] == ord("\n")) + 1:
        return None
    if frame.to_series(-1).has_nulls():
        # polars fills up a short row without a word, so count the separators.
        splits = codes == ord(separator)
        if quoted:
            splits &= ~np.logical_xor.accumulate(codes == ord('"'))
        if np.count_nonzero(splits) != frame.height * (frame.width - 1):
            return None
    if _has_padding(codes, blanks, separator) or (quoted and b'""' in block) or _has_wide_spaces(block):
        cells = pl.all().str.strip_chars()
        frame = frame.select(pl.when(cells != "").then(cells))
    return frame


def _has_padding(codes: NDArray[np.uint8], blanks: NDArray[np.intp], separator: bytes) -> bool:
    edge = np.zeros(256, dtype=bool)
    edge[list(separator + b'\n"')] = True
    inside = blanks[~edge[codes[blanks]]]
    return bool(edge[codes[inside - 1]].any() or edge[codes[inside + 1]].any() or codes[-1] in tuple(b" \t"))


def _has_wide_spaces(block: bytes) -> bool:
    return not block.isascii() and any(space.encode() in block for space in "\u00a0\u202f\u3000")
