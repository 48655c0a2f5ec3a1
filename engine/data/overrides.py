"""What settings add to an opened table: column kinds, corrected labels and the rows of a control file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
import polars as pl

from engine.data.choices import DataSettings
from engine.data.matching import align_columns, find_columns, missing_message
from engine.data.profile import Column, profile_column, profile_columns
from engine.data.table import Side, Table
from engine.errors import UserError
from engine.language import _
from engine.progress import ProgressCallback, ignore
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.runtime import date_text
from engine.readers.cells.saved import Saved, adapt_formats, read_column
from engine.readers.cells.values import gaps, read_numbers
from engine.readers.folders import kind_of_files

_profiles: WeakKeyDictionary[Table, tuple[dict[str, Kind], tuple[Column, ...]]] = WeakKeyDictionary()


def profile_once(table: Table, kinds: Mapping[str, Kind], report: ProgressCallback = ignore) -> tuple[Column, ...]:
    """The table's profile, remembered so that choosing another target or split is quick."""
    chosen = {find_columns(table, [name])[0]: kind for name, kind in kinds.items()}
    if table.folder:
        chosen = dict.fromkeys(table.names, Kind.CATEGORY) | chosen
    if table.files:
        chosen[table.files.column] = table.files.kind
    known = _profiles.get(table)
    if known is None or known[0] != chosen:
        known = _profiles[table] = chosen, profile_columns(table, chosen, report)
    return known[1]


def with_times_as_durations(table: Table, columns: Sequence[Column], targets: Sequence[str]) -> tuple[Column, ...]:
    """A target such as 1:23:45, which could be a time of day, is an amount of time."""

    def as_duration(column: Column) -> Column:
        if column.name not in targets or column.kind is not Kind.DATE:
            return column
        again = profile_column(table.cells[column.name], table, Kind.NUMBER)
        return again if again.cell_format.duration else column

    return tuple(map(as_duration, columns))


def correct_labels(
    table: Table, columns: Sequence[Column], target: str, settings: DataSettings
) -> tuple[Table, tuple[Column, ...]]:
    """The table with the user's labels in its target column, and that column profiled anew."""
    edits = {row: text.strip() or None for row, text in table.by_row(settings.labels).items()}
    cells = table.cells[target].clone().scatter(list(edits), pl.Series(list(edits.values()), dtype=pl.String))
    table = replace(table, cells=table.cells.with_columns(cells))
    before = columns[table.names.index(target)]
    filled = cells.set(pl.Series(gaps(cells, Kind.CATEGORY, before.cell_format)), None)
    after = profile_column(filled, table, Kind.CATEGORY if table.folder else settings.kinds.get(target))
    after = replace(after, cell_format=msgspec.structs.replace(after.cell_format, missing=before.cell_format.missing))
    return table, tuple(after if column is before else column for column in columns)


def append_control_rows(table: Table, columns: Sequence[Column], targets: Sequence[str], control: Table) -> Table:
    """The table with a control file's rows after its own, in its own spelling."""
    if kind_of_files(table) is not kind_of_files(control):
        message = _("{control} holds another kind of data than {name}. Choose control data of the same kind.")
        raise UserError(message.format(control=control.name, name=table.name))
    known = align_columns(table.names, targets, control)
    files = table.files
    unused = (Kind.IDENTIFIER, Kind.CONSTANT, Kind.EMPTY)
    needed = [column.name for column in columns if column.kind not in unused or column.name in targets]
    if files and control.files:
        needed = [name for name in needed if name not in (files.column, *files.bookkeeping) or name in targets]
        sides: list[Side] = ["control" for _row in range(control.rows)]
        files = replace(files, paths=files.paths + control.files.paths, sides=(*files.sides, *sides))
    if missing := [name for name in needed if name not in known]:
        raise UserError(missing_message(control.name, missing, control.names))
    read = [column for column in columns if column.name in needed]
    saved = [Saved(own.reads_as, own.cell_format, max(abs(own.low or 0), abs(own.high or 0))) for own in read]
    formats = dict(zip(needed, adapt_formats(control, [known[name] for name in needed], saved), strict=True))
    added = [_in_own_format(own, control, known.get(own.name), formats.get(own.name)) for own in columns]
    if files and control.files:
        whole_paths = [path and str(path) for path in control.files.paths]
        added[table.names.index(files.column)] = pl.Series(files.column, whole_paths, dtype=pl.String)
    notice = _("The control rows come from {name}.").format(name=control.name)
    return replace(
        table,
        cells=pl.concat([table.cells, pl.DataFrame(added)]),
        lines=np.concatenate([table.lines, control.lines]),
        files=files,
        notices=(*table.notices, notice, *(f"{control.name}: {text}" for text in control.notices)),
    )


def _in_own_format(column: Column, control: Table, name: str | None, cell_format: CellFormat | None) -> pl.Series:
    if name is None:
        return pl.Series(column.name, [None] * control.rows, dtype=pl.String)
    cells = control.cells[name].alias(column.name)
    if cell_format is None or column.reads_as is Kind.CATEGORY:
        return cells
    values = pl.Series(read_column(cells, column.reads_as, cell_format).values, nan_to_null=True)
    as_written = read_numbers(cells, column.reads_as, column.cell_format).values
    if np.array_equal(values.to_numpy(), as_written, equal_nan=True):
        return cells
    if column.reads_as is Kind.DATE:
        texts = pl.Series([None if days is None else date_text(days) for days in values], dtype=pl.String)
    else:
        texts = values.cast(pl.String).str.strip_suffix(".0").str.replace(".", column.cell_format.decimal, literal=True)
    return texts.fill_null(cells).alias(column.name)
