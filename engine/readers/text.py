"""A text file, split into cells block by block, so that memory follows the table."""

import codecs
import io
import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TextIO

import chardet
import numpy as np
import polars as pl

from engine.data.table import ReadOptions
from engine.errors import UserError
from engine.language import _
from engine.progress import ProgressCallback
from engine.readers import limits
from engine.readers.body import Body
from engine.readers.dialect import ONE_COLUMN, Dialect, find_dialect
from engine.readers.layout import HEAD_LINES, find_layout
from engine.readers.source import Source

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1250", "cp1251", "cp1252", "cp932", "cp949", "gb18030")
_PIECE = 1 << 20
_TELLING_PIECES = 4
_PLAIN_BYTES = bytes(range(ord(" "), ord("~") + 1)) + b"\t\r\n"

BLOCK = 2 << 20
_SPLITTERS = 2
_FEWEST_HEAD_LINES = 20
_HEAD_CHARACTERS = 100_000
_MARKUP = re.compile(r"\s*<(?:!doctype|\?xml|html|table)[\s>]", re.IGNORECASE)
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n?', re.IGNORECASE)


@dataclass(frozen=True)
class Text:
    source: Source
    encoding: str
    lines: int

    def open(self) -> TextIO:
        """The text, with every kind of line end as a line feed."""
        return io.TextIOWrapper(self.source.open(), self.encoding)


def survey(source: Source, encoding: str | None, report: ProgressCallback) -> Text:
    """Look the whole file over piece by piece, so that one past the limits is refused before it takes any memory."""
    size, lines = 0, 0
    first, telling = b"", list[bytes]()
    with source.open() as stream:
        while piece := stream.read(_PIECE):
            line_end = stream.readline(_PIECE)
            size += len(piece) + len(line_end)
            codes = np.frombuffer(piece, np.uint8)
            lines += bool(line_end) + int(np.count_nonzero(codes == ord("\n")) or np.count_nonzero(codes == ord("\r")))
            limits.check_size(size)
            limits.check_shape(lines, 0)
            report(size / max(size, source.size))
            first = first or piece
            # Plain ASCII says nothing about the encoding, and the first accent may come late.
            if len(telling) < _TELLING_PIECES and not (piece.isascii() and line_end.isascii()):
                telling.append(piece + line_end)
    # Given plain text, chardet would load its models only to name the language. Control codes may mean UTF-16.
    data = b"".join(telling) or (first if first.translate(None, _PLAIN_BYTES) else b"")
    encoding = (
        encoding
        or chardet.detect(data, max_bytes=len(data) or 1, include_encodings=ENCODINGS, empty_input_encoding="ascii")[
            "encoding"
        ]
    )
    if encoding is None:
        message = _("{name} is not a table: it holds binary data. Open a CSV file or a workbook (.xlsx, .xls, .ods).")
        raise UserError(message.format(name=source.name))
    return Text(source, _codec_name(encoding), lines)


def _codec_name(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except (LookupError, ValueError):
        message = _("There is no encoding called {name}. Try one of: {names}.")
        raise UserError(message.format(name=encoding, names=", ".join(ENCODINGS))) from None


def split_text(stream: TextIO, lines: int, options: ReadOptions, report: ProgressCallback) -> tuple[Body | None, str]:
    """The rows of text with about so many `lines`, or None if it has no cells; and the separator."""
    head, line = _read_head(stream, options.header or 0), 1
    if _MARKUP.match("".join(head[:5])):
        raise UserError(_("This is a web page or XML rather than a table. Save its data as CSV or .xlsx."))
    separator = options.separator
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])):
        head, line, separator = head[1:], 2, separator or hint[1]
    dialect = find_dialect(head, separator)
    records, taken = dialect.records(head, line, stream)
    separator = "," if dialect.separator == ONE_COLUMN else dialect.separator
    if not any(any(record.cells) for record in records):
        return None, separator
    layout = find_layout(records, options)
    limits.check_shape(lines, layout.width)
    body = Body(layout)
    line += taken
    # Each block adds a piece to every column, so a wide table takes larger ones.
    size = BLOCK * (1 + layout.width // 1000)
    with ThreadPoolExecutor(_SPLITTERS) as pool:
        blocks = _Blocks(stream, size, lambda block: pool.submit(_split_regular, block, dialect, body.schema))
        for block, frame in blocks:
            report(min(1.0, line / max(1, lines)))
            if frame is None:
                records, taken = dialect.records(io.StringIO(block.decode()).readlines(), line, blocks.lines())
                body.add_records(records)
            else:
                taken = frame.height
                body.add_frame(frame, np.arange(line, line + taken, dtype=np.int32))
            line += taken
    return body, separator


class _Blocks:
    """Whole lines as UTF-8, each block with its cells if it is regular. A few are split ahead, to keep cores busy."""

    def __init__(self, stream: TextIO, size: int, split: Callable[[bytes], Future[pl.DataFrame | None]]) -> None:
        self._stream, self._size, self._split = stream, size, split
        self._ahead: deque[tuple[bytes, Future[pl.DataFrame | None]]] = deque()
        self._begun = io.BytesIO()

    def __iter__(self) -> Iterator[tuple[bytes, pl.DataFrame | None]]:
        while self._read_ahead():
            block, frame = self._ahead.popleft()
            yield block, frame.result()
            while rest := self._begun.read():
                yield rest, self._split(rest).result()

    def lines(self) -> Iterator[str]:
        """Single lines from the next blocks, for a quoted cell that runs past its own."""
        while self._read_ahead():
            self._begun = io.BytesIO(self._ahead.popleft()[0])
            while line := self._begun.readline():
                yield line.decode()

    def _read_ahead(self) -> bool:
        while len(self._ahead) <= _SPLITTERS and (text := self._stream.read(self._size) + read_line(self._stream)):
            block = text.encode()
            self._ahead.append((block, self._split(block)))
        return bool(self._ahead)


def _read_head(stream: TextIO, header_line: int) -> list[str]:
    head: list[str] = []
    filled = size = 0
    while filled < (HEAD_LINES if size < _HEAD_CHARACTERS else _FEWEST_HEAD_LINES) and (line := read_line(stream)):
        head.append(line if head else line.lstrip("\ufeff"))
        if len(head) > header_line and line.strip(",;\t \n"):
            filled += 1
            size += len(line)
    return head


def read_line(stream: TextIO) -> str:
    line = stream.readline(limits.MAX_LINE)
    if len(line) == limits.MAX_LINE:
        message = _("A line is longer than {limit} million characters. Check that the file is a table.")
        raise UserError(message.format(limit=limits.MAX_LINE >> 20))
    return line


def _split_regular(block: bytes, dialect: Dialect, schema: pl.Schema) -> pl.DataFrame | None:
    """The block's cells if each line is one full row, which polars splits fast. Otherwise None."""
    separator = dialect.separator.encode()
    quoted = b'"' in block
    if dialect.wrapped or separator == b" " or len(separator) > 1 or b"\0" in block:
        return None
    if quoted and (
        dialect.separator == ONE_COLUMN or separator + b' "' in block or b'\n "' in block or block.startswith(b' "')
    ):
        return None
    try:
        # Without a line in front, polars would take a block that begins with x^ for compressed data.
        frame = pl.read_csv(b"\n" + block, skip_lines=1, has_header=False, separator=dialect.separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    codes = np.frombuffer(block, np.uint8)
    if frame.height != np.count_nonzero(codes[:-1] == ord("\n")) + 1:
        return None
    if frame.to_series(-1).has_nulls():
        # polars fills up a short row without a word, so count the separators.
        splits = codes == ord(separator)
        if quoted:
            splits &= ~np.logical_xor.accumulate(codes == ord('"'))
        if np.count_nonzero(splits) != frame.height * (frame.width - 1):
            return None
    if _has_padding(block, separator) or (quoted and b'""' in block) or _has_wide_spaces(block):
        cells = pl.all().str.strip_chars()
        frame = frame.select(pl.when(cells != "").then(cells))
    return frame


def _has_padding(block: bytes, separator: bytes) -> bool:
    """Whether a space or a tab stands at the edge of a cell."""
    codes = np.frombuffer(block, np.uint8)
    edge = np.zeros(256, dtype=bool)
    edge[list(separator + b'\n"')] = True
    for blank in {b" ", b"\t"} - {separator}:
        if blank in block:
            inner = np.flatnonzero(codes[1:-1] == ord(blank))
            if blank in (block[:1], block[-1:]) or edge[codes[inner]].any() or edge[codes[inner + 2]].any():
                return True
    return False


def _has_wide_spaces(block: bytes) -> bool:
    return not block.isascii() and any(space.encode() in block for space in "\u00a0\u202f\u3000")
