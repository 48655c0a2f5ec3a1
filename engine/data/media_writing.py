"""Saves some rows of a table of pictures or sounds, so that they open again with the same files and labels."""

import shutil
from pathlib import Path, PurePath

import polars as pl

from engine.arrays import Rows
from engine.data.table import Table
from engine.data.writing import write_table
from engine.filesystem import atomic_write
from engine.readers.folders import file_paths, names_for_copies
from engine.readers.suffixes import CLASS_COLUMN

_LABELS = "labels.csv"


def write_rows_with_files(table: Table, rows: Rows, path: Path) -> None:
    """As a table that gives each file's whole path, or as a folder of copies if `path` has no suffix."""
    assert table.files
    cells, sources = table.cells[rows], file_paths(table, rows)
    if path.suffix:
        write_table(cells.with_columns(pl.Series(table.files.column, list(map(str, sources)))), path, table)
        return
    names = names_for_copies(table, rows)
    if table.folder and CLASS_COLUMN in table.names:
        names = list(map(_in_class_folder, names, cells[CLASS_COLUMN]))
    for source, name in zip(sources, names, strict=True):
        with atomic_write(path / name) as scratch:
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, scratch)
    if not table.folder:
        written = pl.Series(table.files.column, [name.as_posix() for name in names])
        write_table(cells.with_columns(written), path / _LABELS, table)


def _in_class_folder(name: PurePath, label: str | None) -> PurePath:
    """A few files are too few to show that their names hold the class."""
    return name if label is None or label in name.parts or not label.replace("_", "").isalnum() else label / name
