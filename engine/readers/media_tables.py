"""Tables whose rows are pictures or sounds: a folder's listing, or a table of labels that names the files."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath

import msgspec
import numpy as np
import polars as pl

from engine.data.table import Files, ReadOptions, Side, Table, list_some, table_from_columns
from engine.errors import UserError
from engine.language import _, ngettext
from engine.progress import ProgressCallback, ignore, part
from engine.readers.cells.cell_format import Kind
from engine.readers.file_names import (
    FileColumn,
    FileFinder,
    columns_of_file_names,
    files_near,
    find_file_column,
    likely_file_columns,
)
from engine.readers.folder_layout import Layout, folder_sides, read_layout, side_of
from engine.readers.folders import check_files, list_files
from engine.readers.read import read_table
from engine.readers.suffixes import CLASS_COLUMN, FILE_COLUMN, media_kind

Labelled = tuple[Table, FileColumn]

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".jsonl", ".json", ".txt")
_TABLES_TRIED = 12
_FEWEST_NAMED = 20
_LARGEST_TRIED = 200 << 20
_ANSWER_COLUMN = re.compile(r"predicted_.*|reconstruction_error")


def read_folder(path: Path, options: ReadOptions, report: ProgressCallback = ignore) -> Table:
    """A row for each file. Labels come from class folders, else from a table inside, else from the files' names."""
    path = path.resolve()
    folder, found = (path, list_files(path)) if path.is_dir() else (path.parent, [path])
    kinds = Counter(filter(None, map(media_kind, found)))
    if not kinds:
        message = _("{name} holds no pictures or sounds. Open a folder with one subfolder of them for each class.")
        raise UserError(message.format(name=path))
    kind = kinds.most_common(1)[0][0]
    digests = check_files([file for file in found if media_kind(file) is kind], kind, report)
    if not digests:
        raise UserError(_("Nothing in {name} can be read as a picture or sound. It may be damaged.").format(name=path))
    layout = read_layout([file.relative_to(folder) for file in digests])
    labelled = _label_tables(found, digests, options)
    sources = [table.path for table, _column in labelled]
    names = list_some([source.relative_to(folder).as_posix() for source in filter(None, sources)])
    if labelled and not layout.has_class_folders:
        table = _join_label_tables(labelled, folder, digests)
        notices = [_("The labels come from {names}.").format(names=names), *table.notices]
        sources += filter(None, (file for _table, column in labelled for file in column.paths))
    else:
        table, notices = _listing(folder, list(digests), kind, layout), []
        if layout.by_name:
            notices.append(_("The classes come from the names of the files."))
        if labelled:
            message = _("The classes come from the subfolders. To learn from the columns of {names}, open that file.")
            notices.append(message.format(names=names))
    used = {*digests, *sources}
    notices += _stray_notices([file.relative_to(folder) for file in found if file not in used])
    return replace(table, name=path.name, path=path, digest=_joint_digest(table, digests), notices=tuple(notices))


def read_table_with_files(path: Path, options: ReadOptions, report: ProgressCallback = ignore) -> Table:
    """Read any table. If a column names pictures or sounds that lie near it, the rows get those files."""
    table = _read_labels(path, options, part(report, 0, 0.9))
    home = path.resolve().parent
    return link_files(table, FileFinder(home, files_near(home), side_of(path.stem)), part(report, 0.9, 1))


def link_files(table: Table, finder: FileFinder, report: ProgressCallback = ignore) -> Table:
    """The table with the files that it names. An ordinary table stays as it is."""
    column = find_file_column(table, likely_file_columns(table), finder)
    digests = check_files(list(dict.fromkeys(filter(None, column.paths))), column.kind, report) if column else {}
    if column and digests:
        return replace(table, files=_files_of(table, column, digests), digest=_joint_digest(table, digests))
    message = _("The files named in {name} cannot be found or read. To learn from them, put the table beside them.")
    return replace(table, notices=(*table.notices, *(message.format(name=one) for one in columns_of_file_names(table))))


def _listing(folder: Path, files: Sequence[Path], kind: Kind, layout: Layout) -> Table:
    names = [file.relative_to(folder).as_posix() for file in files]
    classes = {CLASS_COLUMN: layout.classes} if any(layout.classes) else {}
    table = table_from_columns({FILE_COLUMN: names} | classes | layout.name_parts)
    # As a cell, a name would lose the spaces around it.
    cells = table.cells.with_columns(pl.Series(FILE_COLUMN, names))
    listed = Files(FILE_COLUMN, kind, tuple(files), tuple(layout.sides), tuple(layout.name_parts))
    return replace(table, cells=cells, folder=folder, files=listed)


def _read_labels(path: Path, options: ReadOptions, report: ProgressCallback = ignore) -> Table:
    """A first line that names a file is a row, however much it looks like a header or a sentence."""
    table = read_table(path, options, report)
    first_word, _space, label = table.names[0].partition(" ")
    if options.header is None and any(media_kind(PurePath(name)) for name in columns_of_file_names(table)):
        taken = msgspec.structs.replace(options, header=0)
    elif not options.separator and len(table.names) == 1 and label and media_kind(PurePath(first_word)):
        taken = msgspec.structs.replace(options, header=options.header or 0, separator=" ")
    else:
        return table
    return replace(read_table(path, taken), given=options)


def _label_tables(found: Sequence[Path], readable: Mapping[Path, bytes], options: ReadOptions) -> list[Labelled]:
    """The table that labels the most files, then any with its columns that name others, as test.csv does."""
    tables = [file for file in found if file.suffix.lower() in _TABLE_SUFFIXES and "submission" not in file.stem]
    # Many sets have a text or JSON file for each picture.
    tables.sort(key=lambda file: (file.suffix.lower() in (".txt", ".json"), len(file.parts)))
    candidates = [one for path in tables[:_TABLES_TRIED] if (one := _try_label_table(path, readable, found, options))]
    candidates.sort(key=lambda one: (len(one[0].names) == 1, _own_side(one[0]) != "training", -one[0].rows))
    if not candidates or len(candidates[0][0].names) == 1:
        return []
    chosen, named = candidates[:1], set(candidates[0][1].paths) - {None}
    for table, column in candidates[1:]:
        fits = column.name == chosen[0][1].name and set(table.names) <= set(chosen[0][0].names)
        if fits and named.isdisjoint(column.paths):
            chosen.append((table, column))
            named |= set(column.paths) - {None}
    return chosen


def _try_label_table(
    path: Path, readable: Mapping[Path, bytes], found: Sequence[Path], options: ReadOptions
) -> Labelled | None:
    with suppress(UserError, OSError):
        if path.stat().st_size > _LARGEST_TRIED:
            return None
        table = _read_labels(path, options)
        # Predictions that were saved in the folder are no labels.
        if any(map(_ANSWER_COLUMN.fullmatch, table.names)):
            return None
        names = dict.fromkeys([*likely_file_columns(table), *table.names[:3]])
        column = find_file_column(table, names, FileFinder(path.parent, found, side_of(path.stem)))
        if column and len(readable.keys() & column.paths) >= min(_FEWEST_NAMED, len(readable) / 10):
            return table, column
    return None


def _own_side(table: Table) -> Side | None:
    assert table.path
    return side_of(table.path.stem) or side_of(table.path.parent.name)


def _join_label_tables(labelled: Sequence[Labelled], folder: Path, digests: Mapping[Path, bytes]) -> Table:
    """Their rows in turn, then an unlabelled row for each file that none of them names."""
    tables = [table for table, _column in labelled]
    first, column = labelled[0]
    paths = [path for _table, one in labelled for path in one.paths]
    named = set(paths)
    rest = [path for path in digests if path not in named]
    unnamed = pl.DataFrame({column.name: [path.relative_to(folder).as_posix() for path in rest]}, {column.name: str})
    joined = replace(
        first,
        cells=pl.concat([*(table.cells for table in tables), unnamed], how="diagonal"),
        lines=np.concatenate([*(table.lines for table in tables), np.zeros(len(rest), np.int32)]),
        notices=tuple(f"{table.name}: {notice}" for table in tables for notice in table.notices),
        digest="".join(table.digest for table in tables),
        overlong=None,
    )
    sides: list[Side] = [_own_side(table) or "training" for table in tables for _row in range(table.rows)]
    loose: list[Side] = ["training" for _path in rest]
    given = sides + loose if "training" in sides and len(set(sides)) > 1 else None
    files = _files_of(joined, replace(column, paths=[*paths, *rest]), digests, given)
    return replace(joined, files=replace(files, label_tables=tuple(table.path for table in tables if table.path)))


def _files_of(
    table: Table, column: FileColumn, readable: Mapping[Path, bytes], sides: Sequence[Side] | None = None
) -> Files:
    """Unless they are given, the sides come from a column of words such as train and test, or from the folders."""
    paths = tuple(path if path in readable else None for path in column.paths)
    by_column = {cells.name: named for cells in table.cells if (named := _sides_in(cells))}
    folders = [path.parts[:-1] if path else () for path in paths]
    sides = sides or next(iter(by_column.values()), None) or folder_sides(folders)
    return Files(column.name, column.kind, paths, tuple(sides), tuple(by_column))


def _sides_in(cells: pl.Series) -> list[Side] | None:
    if cells.head(1000).n_unique() > 4:
        return None
    sides = {cell: side_of(cell) for cell in cells.drop_nulls().unique()}
    found = set(sides.values())
    # "Control" alone beside "training" names the groups of a study.
    if None in found or "training" not in found or not {cell.lower() for cell in sides} - {"training", "control"}:
        return None
    return [sides.get(cell) or "training" for cell in cells] if len(found) > 1 else None


def _joint_digest(table: Table, digests: Mapping[Path, bytes]) -> str:
    return hashlib.sha256(table.digest.encode() + b"".join(digests.values())).hexdigest()


def _stray_notices(strays: Iterable[Path]) -> list[str]:
    names = [repr(path.as_posix())[1:-1] for path in strays]
    message = ngettext(
        "{count} file is damaged or of another kind, and was set aside: {names}.",
        "{count} files are damaged or of another kind, and were set aside: {names}.",
        len(names),
    )
    return [message.format(count=len(names), names=list_some(names))] if names else []


def open_data(path: Path, options: ReadOptions | None = None, report: ProgressCallback = ignore) -> Table:
    """Read a table, a folder of pictures or sounds, or one such file."""
    read = read_folder if path.is_dir() or (media_kind(path) and path.is_file()) else read_table_with_files
    return read(path, options or ReadOptions(), report)
