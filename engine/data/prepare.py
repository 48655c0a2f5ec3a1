"""From a table and its settings to a `Dataset`: finds the targets, splits the rows and chooses the inputs."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from engine.data import one_hot
from engine.data.choices import FINDING_TASKS, WITHOUT_TARGET, DataSettings, Task
from engine.data.dataset import Dataset, sound_form
from engine.data.matching import find_columns
from engine.data.one_hot import class_names, with_class_column
from engine.data.overrides import append_control_rows, correct_labels, profile_once, with_times_as_durations
from engine.data.profile import Column, profile_column
from engine.data.roles import choose_inputs
from engine.data.split import describe_split, resolve_split, split_rows
from engine.data.split_order import Split
from engine.data.table import ReadOptions, Table
from engine.data.targets import choose_task, name_targets
from engine.forecast.dataset import forecast_dataset
from engine.progress import ProgressCallback, ignore, part
from engine.readers.cells.cell_format import Kind
from engine.readers.media_tables import open_data


class Targets(NamedTuple):
    table: Table
    columns: tuple[Column, ...]
    names: tuple[str, ...]
    siblings: list[str]
    """The 0/1 columns that spell the target, or that spell one class together with it."""


def find_targets(table: Table, settings: DataSettings, report: ProgressCallback = ignore) -> Targets:
    """Siblings that spell one class become a new last column, unless the settings ask for just one or for numbers."""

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

    settings = settings or DataSettings()
    if settings.task is Task.FORECAST:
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
