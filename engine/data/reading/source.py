"""A text file on disk, gzipped or not: its size, hash and encoding."""

import codecs
import gzip
import hashlib
import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TextIO, cast

import chardet
import numpy as np

from engine.data.reading import limits
from engine.errors import UserError
from engine.language import _

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1250", "cp1251", "cp1252", "cp932", "cp949", "gb18030")
_GZIP = b"\x1f\x8b"
_TIGHTEST_PACKING = 1032  # deflate's highest ratio
_STRIDE = 1 << 20


@dataclass(frozen=True)
class Source:
    path: Path
    encoding: str
    lines: int
    digest: str

    def open(self) -> TextIO:
        """The text, with every kind of line end as a line feed."""
        return io.TextIOWrapper(_open_bytes(self.path), self.encoding)


def survey(path: Path, encoding: str | None) -> Source:
    """Look the whole file over. Its bytes are let go again, so that they and the table never share the memory."""
    limits.check_size(_unpacked_size(path))
    with _open_bytes(path) as stream:
        data = stream.read()
    lines = _count(data, "\n") or _count(data, "\r")
    limits.check_shape(lines, 1)
    with ThreadPoolExecutor(1) as pool:
        hashed = pool.submit(hashlib.sha256, data)
        encoding = encoding or chardet.detect(data, max_bytes=len(data), include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        message = _("{name} is not a table: it holds binary data. Open a CSV file or a workbook (.xlsx, .xls, .ods).")
        raise UserError(message.format(name=path.name))
    return Source(path, _codec_name(encoding), lines, hashed.result().hexdigest())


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


def _unpacked_size(path: Path) -> int:
    """Or less, for a gzipped file so small that it cannot pass the limit."""
    size = path.stat().st_size
    with _open_bytes(path) as stream:
        if not isinstance(stream, gzip.GzipFile) or size * _TIGHTEST_PACKING <= limits.MAX_BYTES // 8:
            return size
        size = 0
        while size <= limits.MAX_BYTES and (piece := stream.read(_STRIDE)):
            size += len(piece)
    return size


def _count(data: bytes, character: str) -> int:
    # Unlike bytes.count, NumPy lets the window run meanwhile.
    codes = np.frombuffer(data, np.uint8)
    return sum(int(np.count_nonzero(codes[at : at + _STRIDE] == ord(character))) for at in range(0, len(data), _STRIDE))
