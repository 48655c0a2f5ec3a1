"""The picture and sound files behind a table's rows: listing, checking and comparing them."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Rows, Shape, evenly
from engine.data.choices import SoundForm
from engine.data.table import Table, list_some
from engine.errors import UserError
from engine.language import _, ngettext
from engine.progress import ProgressCallback, ignore
from engine.readers.cells.cell_format import Kind

if TYPE_CHECKING:
    import polars as pl

Result = TypeVar("Result")

MAX_FILES = 500_000
_FILES_PER_TASK = 16
_FILES_FOR_SIZE = 5
_FILES_FOR_SHAPE = 40


def kind_of_files(table: Table) -> Kind | None:
    return table.files.kind if table.files else None


def file_paths(table: Table, rows: Rows | None = None) -> list[Path]:
    """The files of these rows, or of all. Rows without a readable file must have been set aside."""
    assert table.files
    rows = np.arange(table.rows) if rows is None else rows
    paths = [table.files.paths[row] for row in rows]
    if None in paths:
        raise UserError(no_file_notice(table, rows[[path is None for path in paths]]))
    return list(filter(None, paths))


def names_for_copies(table: Table, rows: Rows) -> list[PurePath]:
    """Paths for these rows' files that cannot lead out of a new folder."""
    source = table.folder or table.path
    home = source and (source if source.is_dir() else source.parent).resolve()
    return [
        path.relative_to(home) if home and path.is_relative_to(home) else PurePath(path.parent.name, path.name)
        for path in file_paths(table, rows)
    ]


def lacks_file(table: Table) -> NDArray[np.bool_]:
    """For each row, whether its file was unreadable or not found, or has gone since."""
    if table.files is None:
        return np.zeros(table.rows, bool)
    return np.array([path is None or _size(path) is None for path in table.files.paths], bool)


def no_file_notice(table: Table, rows: Rows) -> str:
    message = ngettext(
        "{count} row is set aside, because its file is missing or damaged: {names}.",
        "{count} rows are set aside, because their files are missing or damaged: {names}.",
        len(rows),
    )
    return message.format(count=len(rows), names=name_rows(table, rows))


def name_rows(table: Table, rows: Rows | Sequence[int]) -> str:
    """Rows by the names of their files if they have any, and else by their lines."""
    names = table.cells[table.files.column].gather(np.asarray(rows, int)).drop_nulls() if table.files else ()
    return list_some(list(names)) if len(names) == len(rows) else table.place(rows)


def with_blank_rows(frame: "pl.DataFrame", blank: NDArray[np.bool_]) -> "pl.DataFrame":
    """`frame` has a row for each place that is not `blank`. This adds an empty one for each that is."""
    import polars as pl

    return frame[pl.Series(np.cumsum(~blank) - 1).set(pl.Series(blank), None)] if blank.any() else frame


def file_copies(table: Table, rows: Rows) -> Rows:
    """One number for all files with the same content. Only files of equal size are read."""
    paths = file_paths(table, rows)
    sizes = [_size(path) for path in paths]
    tally = Counter(sizes)
    keys = [(_digest(path) or path) if tally[size] > 1 else size for path, size in zip(paths, sizes, strict=True)]
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def propose_media_shape(table: Table, rows: Rows, form: SoundForm) -> Shape:
    paths = file_paths(table, evenly(rows, _FILES_FOR_SHAPE))
    if kind_of_files(table) is Kind.PICTURE:
        from engine.readers.pictures import propose_picture_shape

        return propose_picture_shape(paths)
    from engine.readers.sounds import propose_sound_shape

    return propose_sound_shape(paths, form)


def has_large_pictures(table: Table, rows: Rows) -> bool:
    from engine.readers.pictures import is_large

    paths = file_paths(table, evenly(rows, _FILES_FOR_SIZE))
    return 2 * sum(map(is_large, paths)) > len(paths)


def for_each_file(
    job: Callable[[Path], Result], paths: Sequence[Path], report: ProgressCallback = ignore
) -> Iterator[Result]:
    """Results in order. Decoders release the GIL, so threads use every core."""
    chunks = [paths[start : start + _FILES_PER_TASK] for start in range(0, len(paths), _FILES_PER_TASK)]
    pool = ThreadPoolExecutor(min(8, os.cpu_count() or 1))
    try:
        for done, results in enumerate(pool.map(lambda chunk: [job(path) for path in chunk], chunks), 1):
            yield from results
            report(done / len(chunks))
    finally:
        pool.shutdown(cancel_futures=True)


def list_files(folder: Path) -> list[Path]:
    """Hidden files, and the folder that macOS adds to archives, are the system's and not the user's."""
    found: list[Path] = []
    tops = [folder]
    # Class folders may be links; deeper links are not followed, since they can form a loop.
    tops += [entry for entry in folder.glob("[!.]*") if entry.is_symlink() and entry.is_dir()]
    for top in tops:
        for parent, folders, names in os.walk(top):
            folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
            found.extend(Path(parent, name) for name in names if not name.startswith("."))
            if len(found) > MAX_FILES:
                message = _("{name} holds more than {limit:,} files, which is the limit. Open a smaller folder.")
                raise UserError(message.format(name=folder, limit=MAX_FILES))
    return sorted(found, key=lambda file: file.parts)


def check_files(paths: Sequence[Path], kind: Kind, report: ProgressCallback = ignore) -> dict[Path, bytes]:
    """The digest of each file that can be decoded."""
    decode: Callable[[Path], None]
    faults: tuple[type[Exception], ...]
    if kind is Kind.PICTURE:
        from engine.readers import pictures

        decode, faults = pictures.check_picture, pictures.FAULTS
    else:
        from engine.readers import sounds

        decode, faults = sounds.check_sound, sounds.FAULTS

    def check(path: Path) -> bytes:
        try:
            str(path).encode()  # A name that is not valid text cannot go in a table.
            if not path.is_file():
                return b""
            decode(path)
        except (UnicodeError, *faults):
            return b""
        return _digest(path)

    return {path: digest for path, digest in zip(paths, for_each_file(check, paths, report), strict=True) if digest}


def _size(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except OSError:
        return None


def _digest(path: Path) -> bytes:
    """Empty for a file that is gone."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return b""
