"""Splits a table's rows as the settings ask, and says what was special about it."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray

from engine.arrays import Rows
from engine.data import split_order
from engine.data.auto_split import SplitProblem, automatic_split, in_time_order
from engine.data.choices import SplitSettings, Task
from engine.data.copies import are_chance_repeats, copies_across_files, row_hashes, without_row_numbers
from engine.data.held_out import HeldOut, latest_period
from engine.data.matching import find_columns
from engine.data.near_duplicates import near_duplicates
from engine.data.profile import Column
from engine.data.split_order import Split
from engine.data.table import Table, list_some
from engine.data.targets import label_format, read_target, sane_bounds
from engine.data.timeline import Clock, read_moments, tells_days
from engine.errors import UserError
from engine.language import _, ngettext
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.values import read_labels
from engine.readers.folders import file_copies, lacks_file, name_rows, no_file_notice

RARE_CLASS = 5
_LEAST_TRAINING_SHARE = 0.05


def resolve_split(
    table: Table, columns: Sequence[Column], targets: Sequence[str], task: Task, settings: SplitSettings
) -> tuple[SplitSettings, list[str]]:
    """The settings with whatever they leave open found from the data, so that they always give the same split."""
    resolved, notices = _resolve_method(table, columns, targets, task, settings)
    if resolved.shuffle and settings.keep_copies is None and not table.files:
        resolved = replace(resolved, keep_copies=not are_chance_repeats(table, columns, targets))
    return resolved, notices


def _resolve_method(
    table: Table, columns: Sequence[Column], targets: Sequence[str], task: Task, settings: SplitSettings
) -> tuple[SplitSettings, list[str]]:
    if settings.shuffle and (settings.ordered or settings.group or settings.alike):
        raise UserError(_("Rows cannot be both shuffled and split in order or in groups. Choose one of them."))
    if not settings.automatic and (settings.order or settings.file_order or not settings.in_order):
        return settings.taken_literally(), []
    answers = [read_target(table, column, task) for name in targets for column in columns if column.name == name]
    rows = np.flatnonzero(~np.isnan(sum(answers, np.zeros(table.rows))) & ~lacks_file(table))
    as_given = replace(settings, given_sides=True)
    if settings.automatic and len(pool := _given_sides(table, rows, as_given)[0]) < len(rows):
        settings, rows = as_given, pool
    if len(rows) < 2 or not any(_shares(settings, len(rows))):
        return settings.taken_literally(), []
    eval_data = SplitProblem(
        table, columns, targets, rows, answers[0] if answers else None, task is Task.CLASSIFICATION
    )
    found, notices = (
        (in_time_order(eval_data, settings), []) if settings.in_order else automatic_split(eval_data, settings)
    )
    return found.taken_literally(), notices


def split_rows(
    table: Table, columns: Sequence[Column], targets: Sequence[str], task: Task, settings: SplitSettings, own_rows: int
) -> tuple[Split, list[str]]:
    """`settings` are resolved. Rows from `own_rows` on came from a control file."""
    by_name = {column.name: column for column in columns}
    answers = [read_target(table, by_name[name], task) for name in targets]
    lost = lacks_file(table)
    blank = np.isnan(sum(answers, np.zeros(table.rows))) & ~lost
    usable = np.flatnonzero(~blank & ~lost)
    rows, given_validation, given_control = _given_sides(table, usable[usable < own_rows], settings)
    if len(rows) < 2:
        raise UserError(_("Training needs at least two rows with a target. Add rows, or fill in their targets."))
    notices = [no_file_notice(table, np.flatnonzero(lost))] if lost.any() else []
    notices += _unlabelled_notices(table, np.flatnonzero(blank))
    validation, control = _shares(settings, len(rows))
    validation, control = validation * (not len(given_validation)), control * (not len(given_control))
    strata = _strata(answers, task, rows)
    if not validation and not control:
        sides = rows, rows[:0], rows[:0]
    else:
        turns = _turns(table, by_name, rows, strata, settings, notices)
        sides = split_order.cut_in_order(rows, turns, validation, control)
    if len(brought := np.concatenate([given_control, usable[usable >= own_rows]])):
        both = np.concatenate([rows, given_validation, brought])
        if table.files:
            copies = _joined(file_copies(table, both), near_duplicates(table, both, _strata(answers, task, both)))
        else:
            copies = copies_across_files(table, columns, targets)[both]
        brought = _unseen(brought, np.isin(copies[-len(brought) :], copies[: -len(brought)]), notices)
    split = Split(
        sides[0], np.union1d(sides[1], given_validation), np.union1d(sides[2], brought), np.flatnonzero(blank)
    )
    if len(given_validation):
        notices.append(_("The validation rows are those that the data marks so."))
    if not len(split.control) and settings.control is None:
        message = _("{count} rows are too few to set control rows aside, so the score is not a control score.")
        notices.append(message.format(count=len(rows)))
    if task is Task.CLASSIFICATION:
        notices += _class_notices(table, by_name[targets[0]], answers[0], split)
    else:
        notices += filter(None, (_wild_notice(table, *target, split) for target in zip(targets, answers, strict=True)))
    return split, notices


def fold_order(
    table: Table, columns: Sequence[Column], targets: Sequence[str], task: Task, settings: SplitSettings, rows: Rows
) -> Rows:
    """The turns of some labelled rows, for cutting them into folds by the same resolved settings."""
    by_name = {column.name: column for column in columns}
    strata = _strata([read_target(table, by_name[name], task) for name in targets], task, rows)
    return _turns(table, by_name, rows, strata, settings, [])


def one_of_each_group(table: Table, columns: Sequence[Column], settings: SplitSettings, rows: Rows) -> Rows:
    """The places, among these rows, of the first of each group that the resolved settings keep together."""
    if not (group := settings.group or _stand_in_group(table, settings)):
        return np.arange(len(rows))
    return np.unique(_group_units(table, columns[table.names.index(find_columns(table, [group])[0])], rows))


def describe_split(table: Table, columns: Sequence[Column], settings: SplitSettings, split: Split) -> HeldOut | None:
    """What the rows that give the score are, if any are held out."""
    rows = split.control if len(split.control) else split.validation
    if not len(rows):
        return None
    if settings.control_file:
        return HeldOut("file", len(rows))
    if len(_given_sides(table, rows, settings)[2]):
        return HeldOut("test", len(rows))
    by_name = {column.name: column for column in columns}
    if group := settings.group or _stand_in_group(table, settings):
        name = find_columns(table, [group])[0]
        return HeldOut("groups", table.cells[name].gather(rows).drop_nulls().n_unique(), name, latest=settings.ordered)
    if clock := _clock(table, by_name, settings):
        period = latest_period(read_moments(table, clock, rows), clock[0].name) if tells_days(clock) else None
        return period or HeldOut("last_rows", len(rows), clock[0].name, latest=True)
    if settings.ordered:
        return HeldOut("last_rows", len(rows), latest=True)
    return HeldOut("originals" if settings.alike else "random", len(rows))


def _given_sides(table: Table, rows: Rows, settings: SplitSettings) -> tuple[Rows, Rows, Rows]:
    """Of these rows: those left to split, and those that came marked for validation and for the test."""
    if not (table.files and settings.given_sides):
        return rows, rows[:0], rows[:0]
    sides = np.array(table.files.sides)[rows]
    validation = (sides == "validation") & (settings.validation is None)
    control = (sides == "control") & (settings.control is None and not settings.control_file)
    return rows[~validation & ~control], rows[validation], rows[control]


def _shares(settings: SplitSettings, rows: int) -> tuple[float, float]:
    enough = rows >= split_order.FEWEST_TO_SPLIT
    control = split_order.DEFAULT_CONTROL * enough if settings.control is None else settings.control
    control = 0.0 if settings.control_file else control
    usual = min(split_order.DEFAULT_VALIDATION, (1 - control) / 4)
    validation = usual * enough if settings.validation is None else settings.validation
    if min(control, validation) < 0 or not round(1 - control - validation, 9) >= _LEAST_TRAINING_SHARE:
        message = _(
            "Control ({control}) and validation ({validation}) must each be 0 or more, and 0.95 at most in all."
        )
        raise UserError(message.format(control=control, validation=validation))
    return validation, control


def _strata(answers: Sequence[NDArray[np.float64]], task: Task, rows: Rows) -> Rows:
    if task is Task.AUTOENCODER:
        return np.zeros(len(rows), np.int64)
    values = answers[0][rows]
    return values.astype(np.int64) if task is Task.CLASSIFICATION else split_order.quantile_strata(values)


def _turns(
    table: Table, columns: dict[str, Column], rows: Rows, strata: Rows, settings: SplitSettings, notices: list[str]
) -> Rows:
    """Each row's turn in the queue that is cut into training, validation and control."""
    in_order = _turns_in_order(table, _clock(table, columns, settings), rows) if settings.ordered else None
    units = None
    if settings.group:
        group = columns[find_columns(table, [settings.group])[0]]
        units = _group_units(table, group, rows)
        _require_three(group, pl.Series(units).n_unique())
    if settings.alike or settings.shuffle:
        copies = _copy_units(table, columns, rows, strata, settings)
        notices += _copy_notices(copies) if not _stand_in_group(table, settings) else []
        units = copies if units is None else _joined(units, copies)
    if in_order is None:
        assert units is not None
        return split_order.shuffled_order(units, strata, settings.seed)
    if units is None:
        return in_order
    latest = np.zeros(len(rows), np.int64)
    np.maximum.at(latest, units, in_order)
    return np.unique(latest[units], return_inverse=True)[1]


def _copy_units(table: Table, columns: dict[str, Column], rows: Rows, strata: Rows, settings: SplitSettings) -> Rows:
    if not settings.keep_copies:
        return np.arange(len(rows))
    if table.files:
        keys = [split_order.copies_as_units(file_copies(table, rows))]
        if table.files.column in settings.alike:
            keys.append(near_duplicates(table, rows, strata))
        if group := _stand_in_group(table, settings):
            keys.append(row_hashes([table.cells[find_columns(table, [group])[0]]], table.rows)[rows])
        return _joined(*keys) if settings.alike else keys[0]
    usual = [column.name for column in without_row_numbers(table, list(columns.values()))]
    names = find_columns(table, settings.alike) or usual
    hashes = row_hashes((table.cells[name] for name in names), table.rows)[rows]
    # One column stands in for a group's key, and groups may be large.
    if len(settings.alike) == 1:
        return _joined(hashes)
    share = split_order.MOST_OF_ONE_ROW if settings.alike else split_order.NATURAL_SHARE
    return split_order.copies_as_units(hashes, share)


def _stand_in_group(table: Table, settings: SplitSettings) -> str | None:
    """The one column, besides any of files, in which rows must agree to stay together."""
    names = [name for name in settings.alike if not table.files or name != table.files.column]
    return names[0] if len(names) == 1 else None


def _joined(*keys: Rows) -> Rows:
    """Units of the rows that share any of these keys."""
    firsts = []
    for key in keys:
        _keys, first_rows, which = np.unique(key, return_index=True, return_inverse=True)
        firsts.append(first_rows[which])
    count = len(keys[0])
    return split_order.connected_units(count, np.tile(np.arange(count), len(keys)), np.concatenate(firsts))


def _copy_notices(units: Rows) -> list[str]:
    copies = int(np.count_nonzero(units != np.arange(len(units))))
    message = ngettext(
        "{count} row repeats another. Copies stay on one side of the split.",
        "{count} rows repeat others. Copies stay on one side of the split.",
        copies,
    )
    return [message.format(count=copies)] if copies else []


def _unseen(rows: Rows, are_copies: NDArray[np.bool_], notices: list[str]) -> Rows:
    """The rows of a control file that copy none of the data's own."""
    if are_copies.all():
        raise UserError(_("Every control row is a copy of a row of the data itself. Choose control data that is new."))
    if copies := int(np.count_nonzero(are_copies)):
        message = ngettext(
            "{count} control row is a copy of a row of the data itself, so it is not scored.",
            "{count} control rows are copies of rows of the data itself, so they are not scored.",
            copies,
        )
        notices.append(message.format(count=copies))
    return rows[~are_copies]


def _clock(table: Table, columns: dict[str, Column], settings: SplitSettings) -> Clock:
    names = find_columns(table, [settings.order, *settings.order_parts]) if settings.order else ()
    return tuple(columns[name] for name in names)


def _turns_in_order(table: Table, clock: Clock, rows: Rows) -> Rows:
    """Rows of the same moment share a turn. Rows without one go first, into training."""
    if not clock:
        return np.arange(len(rows))
    if clock[0].reads_as not in (Kind.NUMBER, Kind.DATE):
        message = _(
            "{name} holds neither dates nor numbers, so it cannot put the rows in order. Choose another column."
        )
        raise UserError(message.format(name=clock[0].name))
    turns = np.unique(np.nan_to_num(read_moments(table, clock, rows), nan=-np.inf), return_inverse=True)[1]
    _require_three(clock[0], int(turns.max()) + 1)
    return turns


def _group_units(table: Table, column: Column, rows: Rows) -> Rows:
    """Each row's unit is the first row of its group. A row without a group stands alone."""
    codes = read_labels(table.cells[column.name].gather(rows), label_format(column)).codes
    _codes, first_rows, which = np.unique(codes, return_index=True, return_inverse=True)
    return np.where(codes < 0, np.arange(len(rows)), first_rows[which])


def _require_three(column: Column, distinct: int) -> None:
    if distinct < 3:
        message = _("{name} has fewer than three different values, so it cannot split the rows. Choose another column.")
        raise UserError(message.format(name=column.name))


def _unlabelled_notices(table: Table, rows: Rows) -> list[str]:
    message = ngettext(
        "{count} row has no target, so it is left out of training and can be predicted ({place}).",
        "{count} rows have no target, so they are left out of training and can be predicted ({place}).",
        len(rows),
    )
    return [message.format(count=len(rows), place=name_rows(table, rows))] if len(rows) else []


def _wild_notice(table: Table, name: str, values: NDArray[np.float64], split: Split) -> str | None:
    low, high = sane_bounds(values[split.training]) or (-np.inf, np.inf)
    rows = np.flatnonzero((values < low) | (values > high))
    message = _(
        "Check {name} on {place}: it lies very far from all other rows. "
        "The automatic recipe trains on the nearest ordinary value instead, and scores use the value as it is."
    )
    return message.format(name=name, place=table.place(rows)) if len(rows) else None


def _class_notices(table: Table, target: Column, codes: NDArray[np.float64], split: Split) -> list[str]:
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64))
    trained = np.bincount(codes[split.training].astype(np.int64), minlength=len(counts))
    if np.count_nonzero(trained) < 2:
        message = _("The training rows hold only one class of {name}. Add rows of another, or choose a shuffled split.")
        raise UserError(message.format(name=target.name))
    rare = (trained > 0) & (counts < RARE_CLASS) & (len(split.training) >= split_order.FEWEST_TO_SPLIT)
    absent = (counts > 0) & (trained == 0)
    if not (rare | absent).any():
        return []
    names = np.array(read_labels(table.cells[target.name], label_format(target)).names)[: len(counts)]
    messages = (
        (rare, _("These classes have fewer than five rows, too few to learn or score well: {names}.")),
        (absent, _("These classes are not among the training rows, so they cannot be learned: {names}.")),
    )
    return [message.format(names=list_some(names[chosen])) for chosen, message in messages if chosen.any()]
