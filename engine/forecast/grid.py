"""Puts dated rows on a regular grid of steps. Exported scripts carry this file whole, so it needs only NumPy."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Places = NDArray[np.integer[Any]]

DAY_SECONDS, MONTH_DAYS = 86_400, 365.25 / 12
MOST_STEPS = 30_000_000
"""Of all series together."""


@dataclass(frozen=True)
class Step:
    """A tick falls every `size` units from `phase` on. Moments are days since 1970, or for "numbers" plain numbers.

    Of each `cycle` ticks only the `open` ones are steps, as five working days are of seven.
    `day` is the day of the month that names a step of months, and 31 is the last.
    A moment belongs to the nearest tick if the step `rounds`, and otherwise to the latest one.
    """

    unit: Literal["seconds", "months", "numbers"]
    size: float
    phase: float = 0.0
    day: int = 1
    cycle: int = 1
    open: tuple[int, ...] = (0,)
    rounds: bool = False

    @property
    def length(self) -> float:
        """Of a tick, in the terms of moments."""
        return self.size * {"seconds": 1 / DAY_SECONDS, "months": MONTH_DAYS, "numbers": 1}[self.unit]

    def numbers(self, moments: Values) -> Places:
        """The step that each moment belongs to. Neighbouring steps differ by one."""
        units = np.round(moments * DAY_SECONDS) if self.unit == "seconds" else moments
        if self.unit == "months":
            units = np.floor(moments).astype("datetime64[D]").astype("datetime64[M]").astype(np.float64)
        ticks = np.floor((units - self.phase) / self.size + (0.5 if self.rounds else 1e-9)).astype(np.int64)
        return ticks // self.cycle * len(self.open) + np.searchsorted(self.open, ticks % self.cycle)

    def moments(self, numbers: Places) -> Values:
        cycles, places = np.divmod(numbers, len(self.open))
        units: Values = (cycles * self.cycle + np.array(self.open)[places]) * float(self.size) + self.phase
        if self.unit != "months":
            return units / DAY_SECONDS if self.unit == "seconds" else units
        first, following = (
            (units + later).astype(np.int64).astype("datetime64[M]").astype("datetime64[D]").astype(np.float64)
            for later in (0, 1)
        )
        return np.minimum(first + self.day - 1, following - 1)


@dataclass(frozen=True, eq=False)
class Grid:
    """All series end to end, each followed by room for its forecast. A place is an index into `values`.

    Series i has its values from `starts[i]` up to `ends[i]`, and the first is at the step `firsts[i]`.
    `known` is [places, columns]. NaN marks what is not known.
    """

    step: Step
    values: Values
    known: Values
    starts: Places
    ends: Places
    firsts: Places

    def series_of(self, places: Places) -> Places:
        return np.searchsorted(self.starts, places, "right") - 1

    def numbers(self, places: Places) -> Places:
        series = self.series_of(places)
        return self.firsts[series] + places - self.starts[series]

    def moments(self, places: Places) -> Values:
        return self.step.moments(self.numbers(places))

    def around(self, array: Values, places: Places, before: int, after: int) -> Values:
        """For each place, so many entries before it and from it on, with NaN before the start of its series."""
        wanted = places[:, None] + np.arange(-before, after)
        found = array[np.maximum(wanted, 0)]
        found[wanted < self.starts[self.series_of(places)][:, None]] = np.nan
        return found


def lay_out(
    step: Step, series: Places, moments: Values, values: Values, known: Values, horizon: int, mean: bool, zeros: bool
) -> Grid:
    """Rows of one step are added up, or averaged if `mean`. With `zeros`, a step without a row counts as 0.

    `series` numbers the rows' series from 0, and each of them has a value somewhere.
    """
    numbers, count = step.numbers(moments), int(series.max()) + 1
    filled = ~np.isnan(values)
    if not mean:
        filled &= _in_whole_steps(step, series, moments, numbers, filled)
    firsts, lasts = np.full(count, numbers.max()), np.full(count, numbers.min())
    np.minimum.at(firsts, series[filled], numbers[filled])
    np.maximum.at(lasts, series[filled], numbers[filled])
    if zeros:
        # A silence far longer than a series' usual pause means that it has ended.
        pauses = (lasts - firsts + 1) / np.maximum(np.bincount(series[filled], minlength=count), 1)
        lasts = np.where(lasts.max() - lasts <= 10 * pauses, lasts.max(), lasts)
    lengths = lasts - firsts + 1
    stops = np.cumsum(lengths + horizon)
    if stops[-1] > MOST_STEPS:
        raise OverflowError(f"The series span more than {MOST_STEPS:,} steps in all.")
    starts, offsets = stops - lengths - horizon, numbers - firsts[series]
    inside = (offsets >= 0) & (offsets < lengths[series] + horizon)
    places = starts[series] + offsets

    def combined(column: Values, rows: NDArray[np.bool_], averaged: bool) -> Values:
        sums, counts = (np.bincount(places[rows], weights, stops[-1]) for weights in (column[rows], None))
        return np.where(counts > 0, sums / (np.maximum(counts, 1) if averaged else 1), np.nan)

    laid = combined(values, filled, mean)
    if zeros:
        is_past = np.arange(stops[-1]) < np.repeat(starts + lengths, lengths + horizon)
        laid[is_past & (np.bincount(places[inside], minlength=stops[-1]) == 0)] = 0
    columns = np.empty((stops[-1], known.shape[1]))
    for index, column in enumerate(known.T):
        columns[:, index] = combined(column, inside & ~np.isnan(column), True)
    return Grid(step, laid, columns, starts, starts + lengths, firsts)


def _in_whole_steps(
    step: Step, series: Places, moments: Values, numbers: Places, filled: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Days that are added up to months must not begin or end with half a month, which would look like a slump."""
    whole = np.ones(len(moments), bool)
    distinct = np.unique(moments[filled])
    if len(distinct) < 3 or step.rounds or np.median(pauses := np.diff(distinct)) > step.length / 2:
        return whole
    pause = 1.001 * np.quantile(pauses, 0.95, method="higher") + step.length / 50
    for edge, beyond in ((distinct[0], distinct[0] - pause), (distinct[-1], distinct[-1] + pause)):
        own, other = step.numbers(np.array([edge, beyond]))
        whole &= (numbers != own) | (own != other)
    # A series that has nothing else keeps what it has.
    return whole | (np.bincount(series[whole & filled], minlength=series.max() + 1) == 0)[series]
