"""Splits a table's rows as the settings ask, and says what was special about it."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.arrays import Rows, evenly
from engine.data import split_order
from engine.data.choices import SplitSettings, Task
from engine.data.matching import find_columns
from engine.data.profile import Column, is_saved_index, names_people, names_rows
from engine.data.split_order import Split
from engine.data.table import Table, list_some
from engine.data.targets import label_spelling, read_target, sane_bounds
from engine.errors import UserError
from engine.language import _, ngettext
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.values import read_labels, read_numbers
from engine.readers.folders import file_copies

RARE_CLASS = 5
_LEAST_TRAINING_SHARE = 0.05
_DATES_JUDGED = 500


def split_rows(
    table: Table, columns: Sequence[Column], targets: Sequence[str], task: Task, settings: SplitSettings, own_rows: int
) -> tuple[Split, list[str]]:
    """Rows from `own_rows` on came from a control file."""
    if settings.shuffle and (settings.in_order or settings.order or settings.group):
        raise UserError(_("Rows cannot be both shuffled and split in order or in groups. Choose one of them."))
    by_name = {column.name: column for column in columns}
    answers = [read_target(table, by_name[name], task) for name in targets]
    blank = np.isnan(sum(answers, np.zeros(table.rows)))
    rows = np.flatnonzero(~blank[:own_rows])
    if len(rows) < 2:
        raise UserError(_("Training needs at least two rows with a target. Add rows, or fill in their targets."))
    notices = _unlabelled_notices(table, np.flatnonzero(blank))
    validation, control = _shares(settings, len(rows))
    strata = _strata(answers, task, rows)
    if not validation and not control:
        sides = rows, rows[:0], rows[:0]
    else:
        turns = _turns(table, by_name, rows, strata, settings, notices)
        sides = split_order.cut_in_order(rows, turns, validation, control)
    from_file = own_rows + np.flatnonzero(~blank[own_rows:])
    split = Split(sides[0], sides[1], np.concatenate([sides[2], from_file]), np.flatnonzero(blank))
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
    """The turns of some labelled rows, for cutting them into folds by the same rules."""
    by_name = {column.name: column for column in columns}
    strata = _strata([read_target(table, by_name[name], task) for name in targets], task, rows)
    return _turns(table, by_name, rows, strata, settings, [])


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
    order = columns[find_columns(table, [settings.order])[0]] if settings.order else None
    in_order = _turns_in_order(table, order, rows) if order or settings.in_order else None
    if settings.group:
        group = columns[find_columns(table, [settings.group])[0]]
        units = _group_units(table, group, rows)
        if in_order is None:
            return split_order.shuffled_order(units, strata, settings.seed)
        latest = np.zeros(len(rows), np.int64)
        np.maximum.at(latest, units, in_order)
        return np.unique(latest[units], return_inverse=True)[1]
    if in_order is not None:
        return in_order
    if not settings.shuffle:
        notices += _shuffling_notices(table, columns.values())
    units = split_order.copies_as_units(file_copies(table, rows) if table.folder else _row_hashes(table, columns, rows))
    if copies := np.count_nonzero(units != np.arange(len(rows))):
        message = ngettext(
            "{count} row repeats another. Copies stay on one side of the split.",
            "{count} rows repeat others. Copies stay on one side of the split.",
            int(copies),
        )
        notices.append(message.format(count=copies))
    return split_order.shuffled_order(units, strata, settings.seed)


def _shuffling_notices(table: Table, columns: Iterable[Column]) -> list[str]:
    """Where shuffled rows give a better score than new people, or later days, will."""
    people, days = [], []
    for column in columns:
        cells, filled = table.cells[column.name], table.rows - column.missing
        if column.kind is Kind.IDENTIFIER and column.distinct < 0.9 * filled:
            people += [column.name] * names_people(cells, column.distinct, column.reads_as is Kind.NUMBER)
        elif column.kind is Kind.DATE and column.distinct >= split_order.FEWEST_TO_SPLIT:
            some = cells.gather(evenly(np.arange(table.rows), _DATES_JUDGED))
            moments = read_numbers(some, Kind.DATE, column.spelling).values
            steps = np.diff(moments[~np.isnan(moments)])
            days += [column.name] * bool((steps >= 0).all() or (steps <= 0).all())
    messages = (
        (people, _("Rows with the same {name} can be on both sides. To score on new ones, split in groups by it.")),
        (days, _("The rows are in order of {name}, and were shuffled. To score a forecast, split in order by it.")),
    )
    return [message.format(name=names[0]) for names, message in messages if names]


def _row_hashes(table: Table, columns: dict[str, Column], rows: Rows) -> Rows:
    """Hashed a column at a time, since hashing whole rows copies all their text.

    A copy under a new row number is still a copy. The name tells such a column, as kinds must not change the split.
    """
    hashes = np.zeros(table.rows, np.uint64)
    for cells in table.cells.iter_columns():
        numbers_rows = names_rows(cells.name) or is_saved_index(cells.name, table)
        if numbers_rows and columns[cells.name].distinct > table.rows / 2:
            continue
        hashes = hashes * np.uint64(1_000_003) + cells.hash().to_numpy()
    return hashes.view(np.int64)[rows]


def _turns_in_order(table: Table, column: Column | None, rows: Rows) -> Rows:
    """Rows of the same moment share a turn. Rows without one go first, into training."""
    if column is None:
        return np.arange(len(rows))
    if column.reads_as not in (Kind.NUMBER, Kind.DATE):
        message = _(
            "{name} holds neither dates nor numbers, so it cannot put the rows in order. Choose another column."
        )
        raise UserError(message.format(name=column.name))
    moments = read_numbers(table.cells[column.name], column.reads_as, column.spelling).values[rows]
    turns = np.unique(np.nan_to_num(moments, nan=-np.inf), return_inverse=True)[1]
    _require_three(column, int(turns.max()) + 1)
    return turns


def _group_units(table: Table, column: Column, rows: Rows) -> Rows:
    """Each row's unit is the first row of its group. A row without a group stands alone."""
    codes = read_labels(table.cells[column.name], label_spelling(column)).codes[rows]
    _codes, first_rows, which = np.unique(codes, return_index=True, return_inverse=True)
    units = np.where(codes < 0, np.arange(len(rows)), first_rows[which])
    _require_three(column, pl.Series(units).n_unique())
    return units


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
    place = list_some(table.cells[table.names[0]].gather(rows).to_list()) if table.folder else table.place(rows)
    return [message.format(count=len(rows), place=place)] if len(rows) else []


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
    names = np.array(read_labels(table.cells[target.name], label_spelling(target)).names)[: len(counts)]
    messages = (
        (rare, _("These classes have fewer than five rows, too few to learn or score well: {names}.")),
        (absent, _("These classes are not among the training rows, so they cannot be learned: {names}.")),
    )
    return [message.format(names=list_some(names[chosen])) for chosen, message in messages if chosen.any()]
