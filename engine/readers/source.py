"""Where a table's bytes come from: a plain file, a compressed one, or a member of a zip archive."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import IO, Any

from engine.errors import UserError
from engine.language import _
from engine.readers import limits
from engine.readers.cells.runtime import label_key
from engine.readers.suffixes import NOTE_SUFFIXES, TABLE_SUFFIXES, media_kind

DAMAGED = (gzip.BadGzipFile, zlib.error, lzma.LZMAError, zipfile.BadZipFile, EOFError)
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_PIECE = 4 << 20
_START = 4096
_NOT_DATA = re.compile(r"(?:^|/)(?:\.|~\$|__MACOSX/|(?:read ?me|licen[cs]e|datapackage|index$))|metadata", re.I)
_MOST_TEXTS = 20


@dataclass(frozen=True)
class Source:
    name: str
    open: Callable[[], IO[bytes]]
    size: int
    """Exact, unless the bytes are compressed."""

    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(_START)

    def read(self) -> bytes:
        """All the bytes, of which those that are compressed are counted before they are kept."""
        with self.open() as stream:
            if len(data := stream.read(self.size + 1)) <= self.size:
                return data
            size = len(data)
            while piece := stream.read(_PIECE):
                limits.check_size(size := size + len(piece))
            stream.seek(0)
            return stream.read(size)


@contextmanager
def unpacked(source: Source) -> Iterator[Source]:
    """What is inside gzip, bzip2 or xz; or else the source itself."""
    start = source.start()
    unpack = next((unpack for sign, unpack in _UNPACKERS.items() if re.match(sign, start)), None)
    # An unpacker does not close the stream that it is given.
    with ExitStack() as opened:
        yield replace(source, open=lambda: unpack(opened.enter_context(source.open()))) if unpack else source


def damaged(name: str) -> UserError:
    message = _("{name} is damaged or cut short, and cannot be unpacked. Copy or download it again.")
    return UserError(message.format(name=name))


def open_zip(name: str, stream: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(stream)
    except (NotImplementedError, ValueError) as error:
        raise damaged(name) from error


def tables_in(archive: zipfile.ZipFile, name: str) -> tuple[str, ...]:
    """The members that may be tables, the likeliest first: one for training, or else the largest."""
    members = [item for item in archive.infolist() if not item.filename.endswith("/")]
    members = [item for item in members if not _NOT_DATA.search(item.filename)]
    members.sort(key=lambda item: ("train" not in PurePosixPath(item.filename).name.lower(), -item.file_size))
    paths = {item.filename: PurePosixPath(item.filename.lower()) for item in members}
    tables = [member for member, path in paths.items() if path.suffix in TABLE_SUFFIXES]
    texts = [member for member in tables if paths[member].suffix in NOTE_SUFFIXES]
    if sum(bool(media_kind(path)) for path in paths.values()) > max(_MOST_TEXTS, len(tables)) or (
        len(texts) > _MOST_TEXTS
    ):
        message = _("{name} is an archive of many files. Unpack it, and open the folder.")
        raise UserError(message.format(name=name))
    if not tables and len(paths) != 1:
        message = _("{name} is an archive with no table in it. Unpack it, and open the file or folder that you need.")
        raise UserError(message.format(name=name))
    return tuple(sorted(tables, key=texts.__contains__) or paths)


def member_source(archive: zipfile.ZipFile, member: str, name: str) -> Source:
    item = archive.getinfo(member)
    limits.check_size(item.file_size)
    try:
        archive.open(item).close()
    except (RuntimeError, ValueError) as error:
        message = _("{name} has a password, or is packed in an unusual way. Unpack it, and open the table itself.")
        raise UserError(message.format(name=name)) from error
    return Source(PurePosixPath(member).name, lambda: archive.open(item), item.file_size)


def choose_sheet(wanted: str, names: tuple[str, ...]) -> str:
    """A sheet of a workbook or a table of an archive, by its name or position."""
    by_position = {str(position): name for position, name in enumerate(names, 1)}
    by_file = {label_key(PurePosixPath(name).name): name for name in reversed(names)}
    found = (by_position | by_file | {label_key(name): name for name in names}).get(label_key(wanted))
    if found is None:
        message = _("There is no sheet {name}. The sheets are: {names}.")
        raise UserError(message.format(name=wanted, names=", ".join(names)))
    return found
