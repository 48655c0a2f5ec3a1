"""Finds the column of a table that names pictures or sounds, and the file for each of its cells."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path, PurePosixPath

import numpy as np
import polars as pl

from engine.arrays import evenly
from engine.data.table import Side, Table
from engine.readers.cells.cell_format import Kind
from engine.readers.folder_layout import side_of
from engine.readers.folders import MAX_FILES
from engine.readers.suffixes import PICTURE_SUFFIXES, SOUND_SUFFIXES, media_kind

_SUFFIXES = (*PICTURE_SUFFIXES, *SOUND_SUFFIXES)
_FILE_TITLE = re.compile(
    r"(?:image|img|pic|picture|photo|file|f|audio|sound|clip|recording)[\W_]*(?:id|name|path)|"
    r"image|img|picture|photo|file|path|audio|sound|clip|recording|(?:имя )?файла?|фото|изображение|картинка|запись",
    re.IGNORECASE,
)
_CELLS_TRIED = 20
_COLUMNS_TRIED = 200
_FOLDERS_SEARCHED = 2000


@dataclass(frozen=True)
class FileColumn:
    name: str
    kind: Kind
    paths: list[Path | None]


class FileFinder:
    """Looks for the file that a cell names: by its path from `home`, and else by its name among `files`."""

    def __init__(self, home: Path, files: Iterable[Path] = (), side: Side | None = None) -> None:
        self._home, self._files, self._side = home, files, side

    def find(self, cell: str | None) -> Path | None:
        """None unless exactly one picture or sound fits best."""
        written = PurePosixPath((cell or "").strip().replace("\\", "/"))
        # Merely asking about a path on another computer would sign in to it.
        is_remote = written.root == "//" and Path(written).drive != self._home.drive
        if media_kind(written) and not is_remote and os.path.isfile(path := self._home / written):  # noqa: PTH113
            return Path(os.path.normpath(path))
        found = self._by_name.get(_key(written.name), [])
        if len(found) < 2:
            return found[0] if found else None
        (best, path), (second, _path) = sorted(((self._fit(one, written), one) for one in found), reverse=True)[:2]
        return path if best > second else None

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path in filter(media_kind, self._files):
            index[_key(path.name)].append(path)
            index[_key(path.stem)].append(path)
        return index

    def _fit(self, path: Path, written: PurePosixPath) -> tuple[int, bool, bool, bool]:
        """Among files of one name: the same folders at the end, then the table's own folder, side and letter case."""
        folders = zip(reversed(path.parts[:-1]), reversed(written.parts[:-1]), strict=False)
        shared = len(list(takewhile(lambda pair: _key(pair[0]) == _key(pair[1]), folders)))
        is_inside = path.is_relative_to(self._home)
        sides = map(side_of, path.parts[len(self._home.parts) : -1])
        return shared, is_inside, self._side == next(filter(None, sides), None), written.name in (path.name, path.stem)


def find_file_column(table: Table, names: Iterable[str], finder: FileFinder) -> FileColumn | None:
    """The first of these columns in which most cells name a file that is there."""
    for name in names:
        some = _some_cells(table.cells[name])
        found = set(filter(None, map(finder.find, some)))
        # Classes such as 0 and 1 may happen to match 0.png and 1.png.
        could_name_files = _are_file_names(some) or 2 * len(set(some)) > len(some)
        if could_name_files and 2 * len(found) > len(set(some)):
            kind = Counter(filter(None, map(media_kind, sorted(found)))).most_common(1)[0][0]
            paths = {cell: finder.find(cell) for cell in table.cells[name].drop_nulls().unique()}
            fitting = {cell: path for cell, path in paths.items() if path and media_kind(path) is kind}
            return FileColumn(name, kind, [fitting.get(cell) for cell in table.cells[name]])
    return None


def columns_of_file_names(table: Table) -> list[str]:
    """The columns in which most cells end as the names of pictures or sounds do."""
    head = table.cells.head(_CELLS_TRIED)
    columns = map(head.to_series, range(min(head.width, _COLUMNS_TRIED)))
    return [cells.name for cells in columns if _are_file_names(list(filter(None, cells.to_list())))]


def likely_file_columns(table: Table) -> list[str]:
    """Those, and the ones whose title suggests files named without their suffix, such as image_id."""
    titled = [name for name in table.names[:_COLUMNS_TRIED] if _FILE_TITLE.fullmatch(name)]
    only_labels = table.names[:1] if len(table.names) == 2 and table.names[0].casefold() == "id" else []
    return list(dict.fromkeys([*columns_of_file_names(table), *titled, *only_labels]))


def files_near(folder: Path) -> Iterator[Path]:
    """The pictures and sounds in and below a table's folder, nearest first. A table may lie in a vast one."""
    waiting = [folder]
    if folder.name.casefold() in ("meta", "metadata", "labels", "annotations", "csv", "lists"):
        waiting = [folder.parent]

    def entries() -> Iterator[Path]:
        for parent in islice(waiting, _FOLDERS_SEARCHED):
            with suppress(OSError), os.scandir(parent) as listing:
                for entry in listing:
                    if entry.name.startswith((".", "__MACOSX")):
                        continue
                    if entry.is_dir(follow_symlinks=parent == folder):
                        waiting.append(Path(entry))
                    elif entry.name.lower().endswith(_SUFFIXES):
                        yield Path(entry)

    return islice(entries(), MAX_FILES)


def _some_cells(cells: pl.Series) -> list[str]:
    filled = cells.drop_nulls()
    return filled.gather(evenly(np.arange(len(filled)), _CELLS_TRIED)).to_list()


def _are_file_names(cells: Sequence[str]) -> bool:
    return 2 * sum(cell.rstrip().lower().endswith(_SUFFIXES) and "://" not in cell for cell in cells) > len(cells)


def _key(name: str) -> str:
    """macOS stores й as two characters, and Excel drops the zeros in front of 007."""
    name = unicodedata.normalize("NFC", name).casefold()
    return (name.lstrip("0") or "0") if name.isdigit() else name
