"""Finds when each row happened, however that is written, and whether rows close in time have alike targets."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from engine.arrays import Array, Rows
from engine.data.leaks import Values
from engine.data.profile import Column
from engine.data.row_sample import SIGNIFICANT, RowSample, column_values, distances
from engine.data.table import Table
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.dates import parse_dates

Clock = tuple[Column, ...]
"""The columns that tell the time: one, or a year and then ever finer parts."""

_FEWEST_MOMENTS = 5
_MOST_CLOCKS, _MOST_SERIES_KEYS, _MOST_LEVELS = 4, 6, 12
_UNIX_SECONDS = (6.3e8, 2.3e9)
"""From 1990 to 2042. Few amounts stay within so narrow a range."""
_YEARS = (1800, 2100)
_MONTH = 31
_NEAR = 4
# Lag-1 autocorrelations.
_SLIGHT, _STRONG, _SMOOTH = 0.1, 0.5, 0.8

_BIRTH = re.compile(r"birth|born|(?<![a-z])dob(?![a-z])|geburt|naissance|nacimiento|рожд", re.IGNORECASE)
_STEP = re.compile(
    r"t|(?:time|date|day|week|month|hour|minute|sec|second|period|step|tick|zeit|tag|jour|время|дата|день|неделя|месяц"
    r"|период|шаг)s?(?:[\W_]*(?:no|num|number|id|idx|index|step|stamp|s|ms))?\W*",
    re.IGNORECASE,
)


def find_clocks(table: Table, columns: Sequence[Column]) -> list[Clock]:
    """Every way in which the table may tell the time, dates first."""
    full = [one for one in columns if one.missing <= table.rows / 10 and not _BIRTH.search(one.name)]
    varied = [column for column in full if column.distinct >= _FEWEST_MOMENTS]
    clocks: list[Clock] = [(one,) for one in varied if one.reads_as is Kind.DATE or _unix_ticks(one) or _is_month(one)]
    clocks += [parts for year in full if _is_year(year) and len(parts := _calendar(year, full)) > 1]
    return (clocks or [(column,) for column in varied if _counts_steps(column, table)])[:_MOST_CLOCKS]


def read_moments(table: Table, clock: Clock, rows: Rows) -> Values:
    """Days since 1970 if `tells_days`, and otherwise the column's own numbers. NaN for a row without a time."""
    first, *parts = (_part_values(table.cells[column.name].gather(rows), column) for column in clock)
    if not parts:
        return first / (86_400 * ticks) if (ticks := _unix_ticks(clock[0])) else first
    months, days = (np.nan_to_num(first) - 1970) * 12, np.zeros(len(rows))
    for column, values in zip(clock[1:], parts, strict=True):
        if (length := _part_days(column)) == _MONTH:
            months += np.nan_to_num(values - 1)
        else:
            days += np.nan_to_num(values) * length
    starts = months.astype(np.int64).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
    return np.where(np.isnan(first), np.nan, starts + days)


def tells_days(clock: Clock) -> bool:
    return len(clock) > 1 or clock[0].reads_as is Kind.DATE or bool(_unix_ticks(clock[0]))


def _within(column: Column, low: float, high: float) -> bool:
    if column.reads_as is not Kind.NUMBER or column.low is None or column.high is None:
        return False
    return low <= column.low and column.high <= high


def _unix_ticks(column: Column) -> int:
    """How many of the column's units make a second, or 0 if it holds no Unix times."""
    low, high = _UNIX_SECONDS
    return next((ticks for ticks in (1, 10**3, 10**6, 10**9) if _within(column, low * ticks, high * ticks)), 0)


def _is_year(column: Column) -> bool:
    return column.whole and _within(column, *_YEARS)


def _is_month(column: Column) -> bool:
    """As 202403 is."""
    if not (column.whole and column.low and column.high and _within(column, 190_001, 210_012)):
        return False
    (first_year, first), (last_year, last) = divmod(column.low, 100), divmod(column.high, 100)
    months = 12 * (last_year - first_year) + last - first + 1
    return 1 <= min(first, last) <= max(first, last) <= 12 and months / 2 < column.distinct <= months


def _part_days(column: Column) -> float:
    """The length of the part of a date that a column's range fits, or 0."""
    if column.reads_as is Kind.CATEGORY:
        are_months = 1 < column.distinct <= 12 and not np.isnan(_month_numbers(pl.Series(column.labels))).any()
        return _MONTH if are_months else 0
    if not column.whole or column.low is None or column.high is None or column.low < 0:
        return 0
    low, high = column.low, column.high
    fits = {
        _MONTH: low >= 1 and high <= 12,
        1 / 24: low <= 1 and high in (23, 24) and column.distinct > 3,
        1: low >= 1 and (12 < high <= 31 or high in (365, 366)),
        7: low <= 1 and high in (52, 53),
        1 / 1440: low == 0 and 30 <= high <= 59,
    }
    return next((days for days, fit in fits.items() if fit), 0)


def _calendar(year: Column, columns: Sequence[Column]) -> Clock:
    """The year with the month or week, the day, the hour and the minute that stand next to it."""
    at = columns.index(year)
    parts: dict[float, Column] = {}
    near = range(max(0, at - _NEAR), min(len(columns), at + _NEAR + 1))
    for place in sorted(near, key=lambda place: (abs(place - at), place < at)):
        column = columns[place]
        days = _part_days(column)
        # A grade from 1 to 5 beside the year in which a house was built is no month.
        if days and (days != _MONTH or year.distinct == 1 or (column.distinct > 1 and column.high in (None, 12))):
            parts.setdefault(days, column)
    by_day_of_year = 1 in parts and (parts[1].high or 0) > 31
    lengths = (1,) if by_day_of_year else (_MONTH, 1) if _MONTH in parts else (7,)
    clock = [year]
    for days in (*lengths, 1 / 24, 1 / 1440):
        if days not in parts:
            break
        clock.append(parts[days])
    return tuple(clock)


def _month_numbers(names: pl.Series) -> Values:
    return np.floor(parse_dates("15 " + names + " 1970", "dmy") / 30.4) + 1


def _part_values(cells: pl.Series, column: Column) -> Values:
    return _month_numbers(cells) if column.reads_as is Kind.CATEGORY else column_values(cells, column)


def _counts_steps(column: Column, table: Table) -> bool:
    """Years, or numbers named as time, of which each has as many rows. A year of building or a duration does not."""
    named = _STEP.fullmatch(column.name) and column.reads_as is Kind.NUMBER and column.distinct > 31
    if not (named or _within(column, *_YEARS)):
        return False
    sizes = table.cells[column.name].drop_nulls().unique_counts().to_numpy()
    if sizes.max() == 1:
        steps = np.diff(np.sort(column_values(table.cells[column.name].drop_nulls(), column)))
        return bool(np.mean(np.abs(steps / np.median(steps) - 1) < 0.2) > 0.75)
    return bool(sizes.var() < 0.25 * (sizes.mean() - 1))


def strongest_clock(sample: RowSample, clocks: Sequence[Clock]) -> Clock | None:
    """The clock by which neighbouring rows are most alike, beyond what their other columns explain. None if by none."""
    if not clocks:
        return None
    timing = {column.name for clock in clocks for column in clock}
    features = [column for column in sample.features if column.name not in timing]
    targets = _target_matrix(sample)
    residuals = _residuals(sample, features, targets)
    # Parts that add up to the target explain everything, and will be left out.
    explained = residuals.var(axis=0).sum() < 0.01 * targets.var(axis=0).sum()
    tests = [(targets, _SLIGHT)] if explained else [(residuals, _SLIGHT), (targets, _STRONG)]
    tests = [(np.clip(values, -4 * values.std(), 4 * values.std()), least) for values, least in tests]
    series = list(_series_keys(sample, features))

    def strength(clock: Clock) -> float:
        moments = read_moments(sample.table, clock, sample.rows)
        order = np.argsort(moments, kind="stable")[: np.count_nonzero(~np.isnan(moments))]
        if len(np.unique(moments[order])) < _FEWEST_MOMENTS:
            return 0
        orders = [(order[np.argsort(keys[order], kind="stable")], keys) for keys in series]
        return max(_autocorrelation(values[by], keys[by], least) for by, keys in orders for values, least in tests)

    strengths = [strength(clock) for clock in clocks]
    return clocks[int(np.argmax(strengths))] if max(strengths) else None


def runs_in_file_order(sample: RowSample) -> bool:
    """Whether the target and most measurements drift from line to line, as in a log without a time column."""
    order = np.argsort(sample.rows)

    def smoothness(scores: Values, are_labels: bool = False) -> float:
        steps, usual = (distances(scores, are_labels, by[1:], by[:-1]).mean() for by in (order, np.arange(len(order))))
        return float(1 - steps / usual) if usual else 0.0

    if smoothness(sample.answer_scores, sample.classifies) < _SMOOTH:
        return False
    measured = [sample.scores(one) for one in sample.features if one.kind is Kind.NUMBER and one.distinct > 30]
    # A table that is sorted by a measurement is smooth in whatever goes with that one.
    is_sorted = any(len(set(np.sign(np.diff(one[order]))) - {0}) == 1 for one in (*measured, sample.answer_scores))
    return len(measured) >= 3 and not is_sorted and bool(np.quantile(list(map(smoothness, measured)), 0.25) > _SMOOTH)


def _target_matrix(sample: RowSample) -> Array:
    return _standardised(_indicators(sample.answers) if sample.classifies else sample.answers[:, None], together=True)


def _indicators(codes: Values) -> Array:
    labels, counts = np.unique(codes, return_counts=True)
    return (codes[:, None] == labels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]).astype(np.float64)


def _standardised(values: Array, together: bool = False) -> Array:
    with np.errstate(all="ignore"):
        filled = ~np.isnan(values)
        centred = np.where(filled, values - np.nansum(values, axis=0) / filled.sum(axis=0), 0)
        return np.nan_to_num(centred / centred.std(axis=None if together else 0), posinf=0, neginf=0)


def _residuals(sample: RowSample, features: Sequence[Column], targets: Array) -> Array:
    """What a linear model of the other columns leaves of the targets."""
    blocks = [
        _indicators(sample.values(one)) if one.reads_as is Kind.CATEGORY else sample.values(one)[:, None]
        for one in features
    ]
    if not blocks:
        return targets
    design = _standardised(np.hstack(blocks)[:, : min(150, len(targets) // 5)])
    weights = np.linalg.solve(design.T @ design + 1e-3 * np.eye(design.shape[1]), design.T @ targets)
    return np.asarray(targets - design @ weights)


def _series_keys(sample: RowSample, features: Sequence[Column]) -> Iterator[Values]:
    """Ways to part the rows into series, such as by store or by store and product. The first is one series of all."""
    yield np.zeros(len(sample.rows))
    named = [column for column in sample.columns if column.kind is Kind.IDENTIFIER]
    keys = [one for one in (*named, *features) if (one.labels or one.whole) and one.distinct <= sample.table.rows / 4]
    keys = sorted(keys, key=lambda column: column.kind is Kind.NUMBER)[:_MOST_SERIES_KEYS]
    codes = [np.unique(sample.scores(column), return_inverse=True)[1].astype(np.float64) for column in keys]
    yield from codes
    yield from (one * len(one) + other for one, other in combinations(codes[:3], 2))


def _autocorrelation(values: Array, series: Values, least: float) -> float:
    """One less von Neumann's ratio within each series, or 0 if that is under `least` or could be chance."""
    starts = np.flatnonzero(np.diff(series, prepend=np.nan) != 0)
    sizes = np.diff(starts, append=len(series))
    centred = values - np.repeat(np.add.reduceat(values, starts) / sizes[:, None], sizes, axis=0)
    squares = np.square(centred).sum(axis=1)
    steps = np.square(np.diff(values, axis=0)).sum(axis=1)[series[1:] == series[:-1]]
    if squares.sum() < 1e-9 * len(series):
        return 0
    correlation = float(1 - steps.sum() / (2 * squares.sum()))
    # A rare class puts all the variance in a few rows, of which two may be neighbours by chance.
    telling = min(len(steps), 6 * squares.sum() ** 2 / np.square(squares).sum())
    return correlation if correlation > max(least, SIGNIFICANT / math.sqrt(telling)) else 0
