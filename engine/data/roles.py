"""Decides which columns are inputs, and says why the others are left out. Values are judged on training rows only."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Rows, Shape
from engine.data import leaks
from engine.data.choices import FINDING_TASKS, DataSettings, SoundForm, Task
from engine.data.free_text import tells_of
from engine.data.leaks import Values
from engine.data.matching import find_columns
from engine.data.profile import Column
from engine.data.row_sample import column_values
from engine.data.table import Table, list_some
from engine.data.targets import propose_target, propose_task, read_target
from engine.errors import UserError
from engine.language import N_, _
from engine.readers.cells.cell_format import Kind
from engine.readers.folders import propose_media_shape

_ROWS_JUDGED = 5000
_CELLS_JUDGED = 1_000_000
_PIXEL_NAME = re.compile(r"pix|px|пикс|^\d+x\d+$", re.IGNORECASE)

IGNORED = N_("You left it out.")
IDENTIFIER = N_("It names or numbers the rows, so it says nothing about new ones.")
TEXT = N_("It is free text, which can be learned from only with a target.")
MUTE = N_("Its words go with the target no more than by chance, so they would only add noise.")
CONSTANT = N_("It has the same value in every training row.")
EMPTY = N_("It is empty.")
COPY = N_("It copies the target, so it would give the answer away.")
PART = N_("It is a part of the total that is the target, so it would give the answer away.")
GROUP = N_("It groups the rows for the split.")
SIBLING = N_("With its sibling columns it spells the target, so it would give the answer away.")
LABEL = N_("It is a label, and this task learns without labels.")
FILING = N_("It only tells where a file is kept.")
DECLARED = N_("The file marks it as no input.")
_REASONS = {Kind.IDENTIFIER: IDENTIFIER, Kind.EMPTY: EMPTY}
_LAST_RESORTS = (COPY, IDENTIFIER, GROUP)


@dataclass(frozen=True)
class Roles:
    inputs: tuple[str, ...]
    left_out: dict[str, str]
    constants: tuple[str, ...] = ()
    shape: Shape | None = None
    notices: tuple[str, ...] = ()


def choose_inputs(
    table: Table,
    columns: Sequence[Column],
    targets: Sequence[str],
    task: Task,
    settings: DataSettings,
    training: Rows,
    form: SoundForm,
    siblings: Sequence[str],
) -> Roles:
    included = set(find_columns(table, settings.included))
    others = [column for column in columns if column.name not in targets]
    reasons = {name: SIBLING for name in siblings if name not in included and name not in targets}
    reasons |= _reasons_by_name(table, others, task, settings, included)
    if files := table.files:
        others = [column for column in others if column.name != files.column]
        reasons.pop(files.column, None)
        reasons |= _reasons_beside_files(table, others, task)
    judged = np.random.default_rng(0).permutation(training)[: np.clip(_CELLS_JUDGED // len(columns), 200, _ROWS_JUDGED)]
    cells = table.cells[judged]
    values = {column.name: column_values(cells[column.name], column) for column in others if column.name not in reasons}
    candidates = [column for column in others if column.name in values]
    shape = None if files or settings.task in FINDING_TASKS else _pixel_shape(candidates, list(values.values()))
    notices = []
    if shape:
        message = _("The input columns look like pictures of {height}×{width} pixels, and share one scale.")
        notices.append(message.format(height=shape[0], width=shape[1]))
    else:
        for column in candidates:
            if column.name not in included and _is_constant(table, column, values[column.name], training):
                reasons[column.name] = CONSTANT
        mute = {one.name for one in candidates if one.kind is Kind.TEXT and one.name not in included and targets}
        for target in (column for column in columns if column.name in targets):
            answers = read_target(Table(table.name, cells, table.lines[judged]), target, task)
            if files or len(candidates) > 1:
                mute = {name for name in mute if not tells_of(cells[name], answers, task is Task.CLASSIFICATION)}
            suspects = [column for column in candidates if column.name not in reasons]
            copies, strong = _find_leaks(suspects, values, answers, task)
            reasons |= {name: COPY for name in copies if name not in included}
            if len(suspects) > 1:
                notices += _strong_notices([*strong, *included.intersection(copies)], target.name)
            if task is Task.REGRESSION:
                amounts = (one.name for one in suspects if one.reads_as is Kind.NUMBER and one.name not in copies)
                parts = leaks.summands({name: values[name] for name in amounts}, answers)
                # Among few other columns, the sum is likelier the very thing to learn.
                if 0 < len(parts) <= len(suspects) / 3 and leaks.adds_up([values[name] for name in parts], answers):
                    reasons |= {name: PART for name in parts if name not in included}
                notices += _sum_notices(parts if reasons.keys().isdisjoint(parts) else [], target.name)
        if files or any(one.name not in reasons and one.name not in mute for one in candidates):
            reasons = dict.fromkeys(mute, MUTE) | reasons
    if files:
        shape = propose_media_shape(table, training, form)
    else:
        notices += _keep_last_input(others, reasons)
    ordered = {column.name: reasons[column.name] for column in others if column.name in reasons}
    return Roles(
        (*([files.column] if files else []), *(column.name for column in others if column.name not in reasons)),
        {name: _(reason) for name, reason in ordered.items()},
        tuple(name for name, reason in ordered.items() if reason == CONSTANT),
        shape,
        (*_left_out_notices(ordered), *notices),
    )


def _reasons_by_name(
    table: Table, columns: Sequence[Column], task: Task, settings: DataSettings, included: set[str]
) -> dict[str, str]:
    """The columns that their kind or the settings leave out."""
    reasons = {column.name: _REASONS[column.kind] for column in columns if column.kind in _REASONS}
    roles = {column.name: table.declaration(column.name).role for column in columns}
    # While one declared target is learned, the others are answers too.
    learns_one = any(own.role == "target" and name not in roles for name, own in table.declared.items())
    reasons |= {name: DECLARED for name, role in roles.items() if role == "unused" or (role and learns_one)}
    if settings.split.group:
        reasons[find_columns(table, [settings.split.group])[0]] = GROUP
    if task is Task.AUTOENCODER and not table.files:
        reasons |= {column.name: TEXT for column in columns if column.kind is Kind.TEXT}
        # A label that does not go with its row is just what makes a row odd.
        proposed = () if settings.task is Task.ANOMALIES else _proposed_labels(table, columns)
        reasons |= dict.fromkeys(find_columns(table, settings.targets or proposed), LABEL)
    reasons = {name: reason for name, reason in reasons.items() if name not in included}
    return reasons | dict.fromkeys(find_columns(table, settings.ignored), IGNORED)


def _reasons_beside_files(table: Table, columns: Sequence[Column], task: Task) -> dict[str, str]:
    """An autoencoder takes the files alone, and so does a folder's model: new files will not come with a class."""
    if task is Task.AUTOENCODER:
        return dict.fromkeys((column.name for column in columns), LABEL)
    assert table.files
    return dict.fromkeys(table.names[1:] if table.folder else table.files.bookkeeping, FILING)


def _proposed_labels(table: Table, columns: Sequence[Column]) -> list[str]:
    """The class column of a labelled table, unless it is just one category among others."""
    varying = [column for column in columns if column.kind is not Kind.CONSTANT] or columns
    target = propose_target(varying)
    rest = [column for column in varying if column is not target]
    numbers_only = len(rest) > 1 and all(column.kind is not Kind.CATEGORY for column in rest)
    # In a table of pixels alone, the last pixel is no label.
    whole_picture = len(columns) >= 64 and math.isqrt(len(columns)) ** 2 == len(columns)
    is_label = numbers_only and not whole_picture and propose_task(target, table.rows) is Task.CLASSIFICATION
    return [target.name] if is_label else []


def _is_constant(table: Table, column: Column, some: Values, training: Rows) -> bool:
    """One value beside gaps is not constant: a tick or a blank tells rows apart."""

    def alike(values: Values) -> bool:
        return bool((values == values[0]).all() or np.isnan(values).all())

    if not alike(some):
        return False
    return len(some) == len(training) or alike(column_values(table.cells[column.name].gather(training), column))


def _find_leaks(
    columns: Sequence[Column], values: dict[str, Values], answers: Values, task: Task
) -> tuple[list[str], list[str]]:
    """The columns that copy the target, and those that nearly decide it."""
    copies, strong = [], []
    for column in columns:
        own = values[column.name]
        scalable = task is Task.REGRESSION and column.reads_as is Kind.NUMBER
        if leaks.renames(own, answers) or (scalable and leaks.rescales(own, answers)):
            copies.append(column.name)
        elif leaks.nearly_decides(own, answers, task is Task.CLASSIFICATION, _are_codes(column)):
            strong.append(column.name)
    return copies, strong


def _are_codes(column: Column) -> bool:
    numbered = column.whole and (column.high or 0) - (column.low or 0) < 2 * column.distinct
    return column.reads_as is Kind.CATEGORY or numbered


def _pixel_shape(columns: Sequence[Column], values: list[Values]) -> Shape | None:
    """A square of levels from 0 to 255 that are named as pixels, or that resemble the ones below them."""
    if len(columns) < 64 or any(column.reads_as is not Kind.NUMBER for column in columns):
        return None
    for channels in (1, 3):
        side = math.isqrt(len(columns) // channels)
        if side < 8 or side * side * channels != len(columns):
            continue
        levels = np.nan_to_num(np.stack(values, axis=1))
        if levels.min() < 0 or levels.max() > 255:
            return None
        levels -= levels.mean(axis=0)
        below, aside = (np.vdot(levels[:, lag:], levels[:, :-lag]) for lag in (side * channels, side // 2 * channels))
        named = channels == 1 and all(_PIXEL_NAME.search(column.name) for column in columns)
        if named or below - np.maximum(aside, 0) > 0.15 * np.vdot(levels, levels):
            return (side, side, channels)
    return None


def _keep_last_input(columns: Sequence[Column], reasons: dict[str, str]) -> list[str]:
    """Take back the most useful column if none is left: Celsius to Fahrenheit is a fair task."""
    if any(column.name not in reasons for column in columns):
        return []
    if texts := [column.name for column in columns if reasons[column.name] == TEXT]:
        message = _("Only the free text in {names} is left, and text can be learned from only with a target.")
        raise UserError(message.format(names=list_some(texts)))
    for reason in _LAST_RESORTS:
        fallen = [column for column in columns if reasons[column.name] == reason]
        if fallen:
            # Copies tend to be added at the end of a table, and row numbers at its start.
            kept = min(
                fallen if reason == COPY else reversed(fallen), key=lambda column: column.reads_as is Kind.CATEGORY
            )
            del reasons[kept.name]
            return [_("{name} stays, because no other input is left.").format(name=kept.name)]
    raise UserError(_("No column is left to learn from. Add or include a column whose values vary."))


def _strong_notices(names: Sequence[str], target: str) -> list[str]:
    message = _("{name} almost decides {target} by itself. Leave it out if it will not be known when you predict.")
    return [message.format(name=name, target=target) for name in names[:5]]


def _sum_notices(names: Sequence[str], target: str) -> list[str]:
    message = _("{target} can be worked out from {names}. Leave them out if they will not be known when you predict.")
    return [message.format(target=target, names=list_some(names))] if names else []


def _left_out_notices(reasons: dict[str, str]) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        if reason != IGNORED:
            names.setdefault(reason, []).append(name)
    message = _("Left out: {names}. {reason}")
    return [message.format(names=list_some(group), reason=_(reason)) for reason, group in names.items()]
