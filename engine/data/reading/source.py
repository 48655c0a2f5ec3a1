"""A text file on disk, gzipped or not: its size and encoding."""

import codecs
import gzip
import io
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TextIO, cast

import chardet
import numpy as np

from engine.data.reading import limits
from engine.errors import UserError
from engine.language import _
from engine.progress import Report

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1250", "cp1251", "cp1252", "cp932", "cp949", "gb18030")
_GZIP = b"\x1f\x8b"
_PIECE = 1 << 20
_TELLING_PIECES = 4


@dataclass(frozen=True)
class Source:
    path: Path
    encoding: str
    lines: int

    def open(self) -> TextIO:
        """The text, with every kind of line end as a line feed."""
        return io.TextIOWrapper(_open_bytes(self.path), self.encoding)


def survey(path: Path, encoding: str | None, report: Report) -> Source:
    """Look the whole file over piece by piece, so that one past the limits is refused before it takes any memory."""
    size, lines, on_disk = 0, 0, path.stat().st_size or 1
    first, telling = b"", list[bytes]()
    with _open_bytes(path) as stream:
        while piece := stream.read(_PIECE):
            line_end = stream.readline(_PIECE)
            size += len(piece) + len(line_end)
            codes = np.frombuffer(piece, np.uint8)
            lines += bool(line_end) + int(np.count_nonzero(codes == ord("\n")) or np.count_nonzero(codes == ord("\r")))
            limits.check_size(size)
            limits.check_shape(lines, 0)
            report(min(1.0, size / on_disk))
            first = first or piece
            # Plain ASCII says nothing about the encoding, and the first accent may come late.
            if len(telling) < _TELLING_PIECES and not (piece.isascii() and line_end.isascii()):
                telling.append(piece + line_end)
    data = b"".join(telling) or first
    encoding = encoding or chardet.detect(data, max_bytes=len(data) or 1, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        message = _("{name} is not a table: it holds binary data. Open a CSV file or a workbook (.xlsx, .xls, .ods).")
        raise UserError(message.format(name=path.name))
    return Source(path, _codec_name(encoding), lines)


def _codec_name(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except (LookupError, ValueError):
        message = _("There is no encoding called {name}. Try one of: {names}.")
        raise UserError(message.format(name=encoding, names=", ".join(ENCODINGS))) from None


def _open_bytes(path: Path) -> BinaryIO:
    with path.open("rb") as stream:
        packed = stream.read(2) == _GZIP
    return cast(BinaryIO, gzip.open(path)) if packed else path.open("rb")
