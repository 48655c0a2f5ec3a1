"""A table made ready for training: its targets, its inputs and its split.

The window imports this module as it starts, so whatever needs polars is imported late.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from engine.arrays import Shape
from engine.data.choices import FINDING_TASKS, WITHOUT_TARGET, DataSettings, SoundForm, SplitSettings, Task
from engine.data.held_out import HeldOut
from engine.data.split_order import Split
from engine.data.table import ReadOptions, Table
from engine.progress import ProgressCallback, ignore, part
from engine.readers.cells.cell_format import Kind
from engine.readers.suffixes import media_kind

if TYPE_CHECKING:
    from engine.data.profile import Column
    from engine.forecast.dataset import Periods


@dataclass(frozen=True, eq=False)
class Dataset:
    """`table` is the opened table with its labels corrected and a control file's rows appended.

    `left_out` gives the reason for each column that is neither an input nor a target. `notices` include the table's.
    """

    table: Table
    columns: tuple[Column, ...]
    settings: DataSettings
    task: Task
    inputs: tuple[str, ...]
    targets: tuple[str, ...]
    left_out: dict[str, str]
    constants: tuple[str, ...]
    """The columns that are left out only for being constant. A shaped Input keeps them."""
    split: Split
    proposed_shape: Shape | None
    notices: tuple[str, ...]
    resolved_split: SplitSettings
    """`settings.split` with what an automatic split found. It gives the same split without looking again."""
    held_out: HeldOut | None
    periods: Periods | None = None
    """Of a forecast, whose `split` is of windows and not of rows."""

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def named_task(self) -> Task:
        """The task as users know it, which tells Find odd rows and Find segments from a plain autoencoder."""
        return self.settings.task if self.settings.task in FINDING_TASKS else self.task

    @cached_property
    def row_split(self) -> Split:
        """The side of each of the table's rows."""
        return self.periods.row_split() if self.periods else self.split

    def column(self, name: str) -> Column:
        return self._by_name[name]

    @property
    def media(self) -> Kind | None:
        """PICTURE or SOUND if files are among the inputs, of which they are then the first."""
        files = self.table.files
        return files.kind if files and self.inputs[0] == files.column else None

    @property
    def text_inputs(self) -> tuple[str, ...]:
        return tuple(name for name in self.inputs if self.column(name).kind is Kind.TEXT)

    @property
    def sound_form(self) -> SoundForm:
        return sound_form(self.settings, self.task)


def sound_form(settings: DataSettings, task: Task) -> SoundForm:
    """An autoencoder takes waveforms, since only those can be played back."""
    return settings.sound_form or ("waveform" if task is Task.AUTOENCODER else "spectrogram")


def open_data(path: Path, options: ReadOptions | None = None, report: ProgressCallback = ignore) -> Table:
    """Read a table, a folder of pictures or sounds, or one such file."""
    from engine.readers.media_tables import read_folder, read_table_with_files

    read = read_folder if path.is_dir() or (media_kind(path) and path.is_file()) else read_table_with_files
    return read(path, options or ReadOptions(), report)


class Targets(NamedTuple):
    table: Table
    columns: tuple[Column, ...]
    names: tuple[str, ...]
    siblings: list[str]
    """The 0/1 columns that spell the target, or that spell one class together with it."""


def find_targets(table: Table, settings: DataSettings, report: ProgressCallback = ignore) -> Targets:
    """Siblings that spell one class become a new last column, unless the settings ask for just one or for numbers."""
    from engine.data import one_hot
    from engine.data.overrides import profile_once
    from engine.data.profile import profile_column
    from engine.data.targets import name_targets

    columns, chosen = profile_once(table, settings.kinds, report), settings.targets or ()
    is_new = len(chosen) == 1 and chosen[0] not in table.names and settings.task not in WITHOUT_TARGET
    siblings = one_hot.siblings_called(table, columns, chosen[0]) if is_new else []
    if not siblings:
        targets = name_targets(table, columns, settings)
        siblings, whole = one_hot.find_siblings(table, columns, targets[0]) if targets else ([], False)
        meant = set(targets) == set(siblings) if chosen else len(siblings) > 2
        if not (whole and meant) or settings.task is Task.REGRESSION:
            return Targets(table, columns, targets, siblings)
    name, classes = one_hot.class_names(siblings)
    joined = one_hot.with_class_column(table, name, classes)
    if joined is table:
        return Targets(table, columns, name_targets(table, columns, settings), siblings)
    return Targets(joined, (*columns, profile_column(joined.cells[name], joined, Kind.CATEGORY)), (name,), siblings)


def prepare_dataset(
    table: Table, settings: DataSettings | None = None, report: ProgressCallback = ignore, split: Split | None = None
) -> Dataset:
    """Take the settings and propose the rest. Pass `split` to pin the rows of each side."""
    from engine.data.matching import find_columns
    from engine.data.one_hot import class_names, with_class_column
    from engine.data.overrides import append_control_rows, correct_labels, profile_once, with_times_as_durations
    from engine.data.roles import choose_inputs
    from engine.data.split import describe_split, resolve_split, split_rows
    from engine.data.targets import choose_task

    settings = settings or DataSettings()
    if settings.task is Task.FORECAST:
        from engine.forecast.dataset import forecast_dataset

        return forecast_dataset(table, profile_once(table, settings.kinds, report), settings)
    table, columns, targets, siblings = find_targets(table, settings, part(report, 0, 0.8))
    if settings.labels and targets:
        table, columns = correct_labels(table, columns, targets[0], settings)
    columns = with_times_as_durations(table, columns, targets)
    task, target_notices = choose_task(table, columns, targets, settings)
    without_files = table.files and not table.folder and table.files.column in find_columns(table, settings.ignored)
    table = replace(table, files=None) if without_files else table
    # These tasks are about the rows at hand, so no period or group is kept from the network.
    mixes = settings.task in FINDING_TASKS and settings.split.automatic
    method = msgspec.structs.replace(settings.split, shuffle=True) if mixes else settings.split
    resolved, split_notices = resolve_split(table, columns, targets, task, method)
    own_rows = table.rows
    if settings.split.control_file:
        control = open_data(Path(settings.split.control_file), ReadOptions(missing=table.given.missing))
        control = replace(control, files=None) if not table.files and not control.folder else control
        if siblings and targets[0] not in siblings:
            control = with_class_column(control, *class_names(siblings))
        table = append_control_rows(table, columns, targets, control)
    if split is None:
        split, row_notices = split_rows(table, columns, targets, task, resolved, own_rows)
        split_notices += row_notices
    report(0.9)
    taken = msgspec.structs.replace(settings, split=resolved)
    roles = choose_inputs(table, columns, targets, task, taken, split.training, sound_form(settings, task), siblings)
    used = {*roles.inputs, *targets}
    cell_notices = [notice for column in columns if column.name in used for notice in column.notices]
    notices = (*table.notices, *cell_notices, *target_notices, *roles.notices, *split_notices)
    report(1)
    return Dataset(
        table,
        columns,
        settings,
        task,
        roles.inputs,
        targets,
        roles.left_out,
        roles.constants,
        split,
        roles.shape,
        notices,
        resolved,
        describe_split(table, columns, resolved, split),
    )
