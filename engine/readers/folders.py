"""A folder of pictures or sounds as a table of files and classes."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from engine.arrays import Rows, Shape, evenly
from engine.data.choices import SoundForm
from engine.data.table import Table, list_some, table_from_columns
from engine.errors import UserError
from engine.language import _, ngettext
from engine.progress import ProgressCallback, ignore
from engine.readers.cells.cell_format import Kind
from engine.readers.media_kinds import CLASS_COLUMN, FILE_COLUMN, media_kind

Result = TypeVar("Result")

MAX_FILES = 500_000
_FILES_PER_TASK = 16
_SIDES = {"train", "training", "val", "valid", "validation", "test", "testing", "control"}
_FILES_FOR_SHAPE = 40


def read_folder(path: Path, report: ProgressCallback = ignore) -> Table:
    """One row for each readable file. Its class is the subfolder that it is in; a loose file has none."""
    path = path.resolve()
    folder, found = (path, _list_files(path)) if path.is_dir() else (path.parent, [path])
    kinds = Counter(filter(None, map(media_kind, found)))
    if not kinds:
        message = _("{name} holds no pictures or WAV files. Open a folder with one subfolder of them for each class.")
        raise UserError(message.format(name=path))
    kind = kinds.most_common(1)[0][0]
    candidates = [file for file in found if media_kind(file) is kind]
    digests = dict(zip(candidates, for_each_file(_checker(kind), candidates, report), strict=True))
    files = [file for file in candidates if digests[file]]
    if not files:
        raise UserError(_("Nothing in {name} can be read as a picture or sound. It may be damaged.").format(name=path))
    parts = [file.relative_to(folder).parts for file in files]
    columns: dict[str, list[str | None]] = {FILE_COLUMN: ["/".join(names) for names in parts]}
    level, notices = _class_level([names[:-1] for names in parts])
    if any(len(names) > 1 for names in parts):
        columns[CLASS_COLUMN] = [names[level] if len(names) > level + 1 else None for names in parts]
    table = table_from_columns(columns, path.name)
    table = replace(table, cells=table.cells.with_columns(**{FILE_COLUMN: np.array(columns[FILE_COLUMN], str)}))
    digest = hashlib.sha256(table.digest.encode() + b"".join(digests[file] for file in files)).hexdigest()
    strays = [repr(file.relative_to(folder).as_posix())[1:-1] for file in found if not digests.get(file)]
    return replace(table, folder=folder, path=path, digest=digest, notices=(*notices, *_stray_notices(strays)))


def kind_of_folder(table: Table) -> Kind | None:
    return media_kind(Path(table.cells[FILE_COLUMN][0])) if table.folder else None


def file_paths(table: Table, rows: Rows | None = None) -> list[Path]:
    assert table.folder
    names = table.cells[FILE_COLUMN]
    return [table.folder / name for name in (names if rows is None else names.gather(rows))]


def file_copies(table: Table, rows: Rows) -> Rows:
    """One number for all files with the same content. Only files of equal size are read."""
    paths = file_paths(table, rows)
    sizes = [path.stat().st_size for path in paths]
    tally = Counter(sizes)
    keys = [_digest(path) if tally[size] > 1 else size for path, size in zip(paths, sizes, strict=True)]
    numbers: dict[bytes | int, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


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


def _list_files(folder: Path) -> list[Path]:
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


def _class_level(folders: Sequence[tuple[str, ...]]) -> tuple[int, list[str]]:
    """How deep the class folders lie: below any that only wraps them, or that is named train or test."""
    level, notices = 0, []
    while any(len(names) > level + 1 for names in folders):
        found = sorted({names[level] for names in folders if len(names) > level})
        if len(found) > 1:
            if not _SIDES.issuperset(map(str.casefold, found)):
                break
            message = _(
                "The folders {names} are pooled. To keep them apart, open one and make another the control data."
            )
            notices.append(message.format(names=list_some(found)))
        level += 1
    return level, notices


def _checker(kind: Kind) -> Callable[[Path], bytes]:
    """A function that gives a file's digest, or nothing if the file cannot be decoded."""
    decode: Callable[[Path], object]
    faults: tuple[type[Exception], ...]
    if kind is Kind.PICTURE:
        from engine.readers import pictures

        decode, faults = pictures.check_picture, pictures.FAULTS
    else:
        from engine.readers import sounds

        decode, faults = sounds.read_sound, sounds.FAULTS

    def check(path: Path) -> bytes:
        try:
            str(path).encode()  # A name that is not valid text cannot go in a table.
            if not path.is_file():
                return b""
            decode(path)
            return _digest(path)
        except faults:
            return b""

    return check


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _stray_notices(strays: list[str]) -> tuple[str, ...]:
    message = ngettext(
        "{count} file is damaged or of another kind, and was set aside: {names}.",
        "{count} files are damaged or of another kind, and were set aside: {names}.",
        len(strays),
    )
    return (message.format(count=len(strays), names=list_some(strays)),) if strays else ()


def propose_media_shape(table: Table, rows: Rows, form: SoundForm) -> Shape:
    paths = file_paths(table, evenly(rows, _FILES_FOR_SHAPE))
    if kind_of_folder(table) is Kind.PICTURE:
        from engine.readers.pictures import propose_picture_shape

        return propose_picture_shape(paths)
    from engine.readers.sounds import propose_sound_shape

    return propose_sound_shape(paths, form)
