"""Proposes whatever the user has not chosen for a forecast: the time, the target, the series, the step, the horizon."""

import re
from collections.abc import Sequence
from itertools import combinations

import msgspec
import numpy as np

from engine.arrays import Array
from engine.data.choices import MOST_HORIZON, DataSettings, ForecastSettings, Gaps
from engine.data.matching import find_columns
from engine.data.profile import Column
from engine.data.row_sample import column_values
from engine.data.table import Table
from engine.data.targets import label_format, propose_target
from engine.data.timeline import find_clocks
from engine.errors import UserError
from engine.forecast.grid import DAY_SECONDS, Places, Step, Values
from engine.forecast.history import HistoryColumn, HistoryFormat, read_times, series_codes
from engine.forecast.steps import NAMED_STEPS, find_step, period_starts, usual_horizon
from engine.language import _
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.values import read_labels

_MOST_KEYS, _MOST_KNOWN_LABELS = 6, 8
_LEVEL_NAME = re.compile(
    r"price|rate|temp|ratio|percent|share|level|index|speed|pressure|humid|average|mean|цена|курс|темпер|доля|средн",
    re.IGNORECASE,
)
"""Amounts that it makes no sense to add up."""


def propose_format(table: Table, columns: Sequence[Column], settings: DataSettings) -> HistoryFormat:
    """Raises `UserError`, saying what is needed, if the table is no history."""
    asked, by_name = settings.forecast, {column.name: column for column in columns}
    ignored = find_columns(table, settings.ignored)
    free = [column for column in columns if column.name not in ignored]
    chosen = {name: find_columns(table, getattr(asked, name) or ()) for name in ("time", "series", "known")}
    targets = find_columns(table, settings.targets or ())
    clock = [by_name[name] for name in chosen["time"]] or _clock(
        table, [one for one in free if one.name not in targets]
    )
    taken = [*(column.name for column in clock), *chosen["series"], *chosen["known"], *targets]
    if len(set(taken)) < len(taken):
        raise UserError(_("A column can be only one of the target, the time, the series and the known columns."))
    free = [column for column in free if column.name not in taken]
    target = _target([by_name[name] for name in targets], free)
    free = [column for column in free if column is not target]

    time = tuple(HistoryColumn(column.name, column.reads_as, column.cell_format) for column in clock)
    if time[0].kind is Kind.CATEGORY and not names_periods(table, clock[0]):
        raise UserError(_("{name} holds no dates. Choose another time column.").format(name=time[0].name))
    moments, are_days, cell_format = read_times(table, time)
    time = (msgspec.structs.replace(time[0], cell_format=cell_format), *time[1:])
    values = column_values(table.cells[target.name], target)
    past = ~np.isnan(moments) & ~np.isnan(values)
    keys = (
        [by_name[name] for name in chosen["series"]] if asked.series is not None else _keys(table, free, moments, past)
    )
    series = tuple(map(_labels_of, keys))
    codes = series_codes(table, series)
    step = _step(codes[past], moments[past], are_days, asked, time[0].name)

    numbers = step.numbers(np.nan_to_num(moments))
    lasts = np.full(codes.max() + 1, numbers.min())
    np.maximum.at(lasts, codes[past], numbers[past])
    ahead = np.where(np.isnan(moments) | ~np.isin(codes, codes[past]), 0, numbers - lasts[codes])
    longest = int((lasts[codes] - numbers)[past].max()) + 1
    horizon = asked.horizon or min(int(ahead.max()) or usual_horizon(step), max(longest // 4, 1), MOST_HORIZON)
    free = [column for column in free if column not in keys]
    supplied = [one for one in free if asked.known is None and _is_supplied(table, one, ahead, horizon)]
    known = tuple(_known(table, column) for column in [by_name[name] for name in chosen["known"]] or supplied)
    is_level = bool(_LEVEL_NAME.search(target.name)) or target.cell_format.unit == "%"
    return HistoryFormat(
        _numbers_of(target),
        time,
        series,
        known,
        step,
        horizon,
        asked.combine or ("mean" if is_level else "sum"),
        asked.gaps or ("skip" if is_level else _gaps(codes[past], numbers[past], values[past])),
    )


def names_periods(table: Table, column: Column) -> bool:
    """Whether it holds quarters or weeks by their numbers."""
    if column.reads_as is not Kind.CATEGORY or column.distinct < 2:
        return False
    return bool(np.isnan(period_starts(table.cells[column.name].drop_nulls().head(20).to_list())).mean() < 0.2)


def _clock(table: Table, columns: Sequence[Column]) -> list[Column]:
    dated = [(one,) for one in columns if one.reads_as is Kind.DATE or names_periods(table, one)]
    if clocks := find_clocks(table, columns) or dated:
        return list(clocks[0])
    message = _("A forecast needs a column of dates or times, and none was found in {name}. Add one, or choose it.")
    raise UserError(message.format(name=table.name))


def _target(chosen: Sequence[Column], free: Sequence[Column]) -> Column:
    amounts = [column for column in free if column.kind is Kind.NUMBER]
    # What future rows leave blank is what they ask for.
    asked_for = [column for column in amounts if column.missing]
    if not chosen and amounts:
        return asked_for[0] if len(asked_for) == 1 and asked_for[0].distinct > 2 else propose_target(amounts)
    if len(chosen) != 1 or chosen[0].reads_as is not Kind.NUMBER:
        raise UserError(_("A forecast needs one column of numbers as its target. Choose one."))
    return chosen[0]


def _numbers_of(column: Column) -> HistoryColumn:
    return HistoryColumn(column.name, Kind.NUMBER, column.cell_format, size=abs(column.mean or 0))


def _labels_of(column: Column) -> HistoryColumn:
    return HistoryColumn(column.name, Kind.CATEGORY, label_format(column))


def _keys(table: Table, free: Sequence[Column], moments: Values, past: Array) -> list[Column]:
    """The fewest columns that leave one row for each date, or else the labels that part the dates' rows most."""
    dates = np.unique(moments[past], return_inverse=True)[1]
    rows = len(dates)
    if not rows or dates.max() + 1 > 0.9 * rows:
        return []
    usable = [one for one in free if (one.reads_as is Kind.CATEGORY or one.whole) and 1 < one.distinct <= rows / 4]
    usable = sorted(usable, key=lambda column: column.kind is Kind.NUMBER)[:_MOST_KEYS]
    codes = {column.name: series_codes(table, [_labels_of(column)])[past] for column in usable}
    best: list[Column] = []
    most = 1.2 * (dates.max() + 1)
    for keys in (keys for count in (1, 2, 3) for keys in combinations(usable, count)):
        joint = np.zeros(rows, np.int64)
        for column in keys:
            joint = np.unique(joint * (column.distinct + 2) + codes[column.name], return_inverse=True)[1]
        cells = len(np.unique(joint * (dates.max() + 1) + dates))
        if cells > 0.98 * rows and rows >= 4 * (joint.max() + 1):
            return [column for column in free if column in keys]
        is_dense = cells > 0.5 * (joint.max() + 1) * (dates.max() + 1)
        if len(keys) == 1 and keys[0].kind is not Kind.NUMBER and is_dense and cells > most:
            best, most = list(keys), cells
    return best


def _step(series: Places, moments: Values, are_days: bool, asked: ForecastSettings, name: str) -> Step:
    step = find_step(series, moments, are_days, asked.step)
    if are_days and not asked.step and len(moments):
        # A log of events at any time of day has no step of its own, but it may have rows on most days.
        days, span = len(np.unique(np.floor(moments))), np.ptp(moments)
        is_log = step is None or (step.size < DAY_SECONDS and 50 * len(moments) * step.length < span)
        if is_log and days > max(0.6 * span, 20):
            step = find_step(series, moments, are_days, "day") or NAMED_STEPS["day"]
    if step is None:
        message = _(
            "The dates in {name} have no regular step. A forecast needs several values of each series at even "
            "intervals. Choose a step, such as a week or a month, to combine the rows by."
        )
        raise UserError(message.format(name=name))
    return step


def _gaps(series: Places, numbers: Places, values: Values) -> Gaps:
    """A list of sales has no row for a day without any. It shows in small counts, and in never saying zero."""
    if values.min() <= 0:
        return "skip"
    cells, counts = np.unique(series * (np.ptp(numbers) + 1) + numbers - numbers.min(), return_counts=True)
    is_log = len(cells) < 0.8 * counts.sum() and np.mean(counts == 1) > 0.05
    are_small_counts = np.mean(values == 1) > 0.05 and not (values % 1).any()
    return "zero" if is_log or are_small_counts else "skip"


def _is_supplied(table: Table, column: Column, ahead: Places, horizon: int) -> bool:
    """Whether the future rows reach the horizon, and fill the column about as often as the other rows do."""
    if ahead.max() < horizon or column.kind not in (Kind.NUMBER, Kind.CATEGORY, Kind.CONSTANT):
        return False
    filled = table.cells[column.name].is_not_null().to_numpy()
    future, past = filled[(ahead > 0) & (ahead <= horizon)], filled[ahead <= 0]
    return bool(future.any() and future.mean() >= (0.9 if past.mean() > 0.5 else 0) * past.mean())


def _known(table: Table, column: Column) -> HistoryColumn:
    cells = table.cells[column.name]
    if column.reads_as is Kind.NUMBER and column.kind is not Kind.CATEGORY and column.distinct > 1:
        return _numbers_of(column)
    labels = read_labels(cells, label_format(column))
    commonest = [labels.names[index] for index in np.argsort(labels.counts, kind="stable")[::-1]]
    if not commonest or column.reads_as is Kind.DATE:
        raise UserError(_("{name} cannot be a known column: it holds no numbers or labels.").format(name=column.name))
    # The usual label is what the others are measured against, unless a blank is.
    kept = commonest if column.missing > table.rows / 10 else commonest[1:] or commonest
    return HistoryColumn(column.name, Kind.CATEGORY, label_format(column), tuple(kept[:_MOST_KNOWN_LABELS]))
