"""The encoder of a column of numbers: scaling, a soft clip for outliers, bins and a flag for gaps."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from engine.arrays import Array, Rows, evenly
from engine.data.choices import Encoding
from engine.data.dataset import Dataset
from engine.data.profile import Column
from engine.data.table import Table
from engine.encoders.base import (
    SLOT_LIMIT,
    Encoder,
    NamedFeature,
    Problems,
    Scaling,
    TrainingColumn,
    is_scaling,
    scale_numbers,
)
from engine.encoders.features import SOFT_LIMIT, Feature, Rule
from engine.encoders.flags import Problem
from engine.formatting import precise_text
from engine.language import _
from engine.progress import ProgressCallback
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.runtime import duration_text, read_value
from engine.readers.cells.saved import Saved, read_column
from engine.readers.cells.values import read_numbers

Values = NDArray[np.float64]
Cycle = Literal["year", "week", "day"]
CYCLE_DAYS: dict[Cycle | None, float] = {None: 0.0, "year": 365.2425, "week": 7.0, "day": 1.0}
FAR_MARGIN = 0.5
"""How far past the training range a value must lie to be flagged, as a share of that range."""
NEARLY_ALL = 0.9999
"""Of the soft clip's limit, at which it can no longer be undone."""
_VALUES_FOR_BINS = 20_000
_DIGITS = 7
"""What float32 arithmetic can vouch for."""


class ScaledColumn(msgspec.Struct, frozen=True, omit_defaults=True):
    """One slot: (x - centre) / scale, where x is the cell's number, or a date's place in a `cycle`.

    `limit` clips it, and `edges` bound its bins, both in the slot's own units. Each bin has one of the `bin_centres`.
    """

    centre: float = 0.0
    scale: float = 1.0
    cycle: Cycle | None = None
    soft_clip: bool = False
    edges: tuple[float, ...] = ()
    bin_centres: tuple[float, ...] = ()
    limit: float = SLOT_LIMIT
    slopes: tuple[float, ...] = ()
    """Of each scaled target, if they follow the slot in a straight line."""

    @classmethod
    def fit(cls, ordered: Values, encoding: Encoding) -> Self:
        if encoding.scaling == "robust":
            low, centre, high = (float(ordered[round(share * (len(ordered) - 1))]) for share in (0.25, 0.5, 0.75))
            scale = high - low or float(ordered[-1] / 2 - ordered[0] / 2) or 1.0
        else:
            centre, scale = mean_and_deviation(ordered) if encoding.scaling == "standard" else (0.0, 1.0)
        slot = cls(centre, min(scale, float(np.finfo(float).max)), soft_clip=encoding.scaling == "robust")
        if encoding.bins <= 1:
            return slot
        scaled = scale_numbers(evenly(ordered, _VALUES_FOR_BINS), slot.centre, slot.scale)
        # Rounded to what float32 tells apart, so that every bin has a width to divide by.
        return slot._with_bins(scaled.round(9).astype(np.float32), encoding.bins)

    def is_valid(self) -> bool:
        return (
            is_scaling(self.centre, self.scale)
            and 0 < self.limit <= SLOT_LIMIT
            and len(self.bin_centres) == max(0, len(self.edges) - 1)
            and all(abs(value) <= SLOT_LIMIT for value in (*self.edges, *self.bin_centres))
            and all(start < end for start, end in pairwise(self.edges))
        )

    def _with_bins(self, values: NDArray[np.float32], bins: int) -> Self:
        """Quantile bins. A value that fills many bins alone, such as 0, counts for one, and the others get more."""
        distinct, counts = np.unique(values, return_counts=True)
        if len(distinct) <= 2:
            return self
        reached = np.cumsum(np.minimum(counts, len(values) / bins))
        bins = min(bins, math.ceil(3 * bins * reached[-1] / len(values)))
        edges = distinct
        if len(distinct) > bins + 1:
            inner = np.searchsorted(reached, np.arange(1, bins) / bins * reached[-1])
            edges = np.unique([distinct[0], *distinct[inner], distinct[-1]])
        # A bin's mean counts 1 for each value above it, and a share for each one inside.
        place = np.searchsorted(edges[1:-1], distinct, "right")
        shares = (distinct - edges[place].astype(np.float64)) / np.diff(edges.astype(np.float64))[place]
        above = len(values) - np.cumsum(np.bincount(place, counts))
        centres = (above + np.bincount(place, counts * shares)) / len(values)
        return replace(self, edges=tuple(map(float, edges)), bin_centres=tuple(round(float(c), 4) for c in centres))


class NumberEncoder(Encoder, frozen=True, tag="number"):
    """`low` to `complete` describe the training rows."""

    kind = Kind.NUMBER
    binned_slots = 1

    cell_format: CellFormat
    slots: tuple[ScaledColumn, ...] = (ScaledColumn(),)
    gap_flag: bool = False
    low: float | None = None
    high: float | None = None
    whole: bool = False
    complete: bool = True

    @classmethod
    def fit(cls, training: TrainingColumn) -> Self:
        column, encoding = training.column, training.encoding
        values = np.sort(filled_numbers(training.dataset, column, training.rows, cls.kind))
        if not len(values):
            return cls(column.name, column.cell_format, complete=False)
        complete, whole = len(values) == len(training.rows), bool((values == np.rint(values)).all())
        slots, gap_flag = cls._fit_slots(values, encoding), encoding.gap_flags and not complete
        return cls(
            column.name, column.cell_format, slots, gap_flag, float(values[0]), float(values[-1]), whole, complete
        )

    @classmethod
    def _fit_slots(cls, ordered: Values, encoding: Encoding) -> tuple[ScaledColumn, ...]:
        return (ScaledColumn.fit(ordered, encoding),)

    def is_valid(self) -> bool:
        ends = [end for end in (self.low, self.high) if end is not None]
        has_range = len(ends) != 1 and all(map(math.isfinite, ends))
        return (
            has_range
            and self.cell_format.decimal in (".", ",")
            and min(map(ScaledColumn.is_valid, self.slots), default=False)
        )

    def summary(self) -> str:
        if self.low is None or self.high is None:
            return ""
        return _("{low} to {high}").format(low=self.text(self.low), high=self.text(self.high))

    def text(self, value: float) -> str:
        return duration_text(value, self.cell_format.duration) if self.cell_format.duration else precise_text(value)

    def slot_text(self, slot: float) -> str:
        """The value that an estimate of its first slot stands for, in about three digits."""
        value = float(np.clip(float(slot) * self.slots[0].scale + self.slots[0].centre, *self.trained_range))
        places = 2 - math.floor(math.log10(min(max(abs(value), self.slots[0].scale / 10), 10 * self.slots[0].scale)))
        return self.text(round(value, max(places, 0)))

    @property
    def width(self) -> int:
        return len(self.slots)

    @property
    def trained_range(self) -> tuple[float, float]:
        """Boundless if it is not known."""
        return (-math.inf, math.inf) if self.low is None or self.high is None else (self.low, self.high)

    @cached_property
    def usual_range(self) -> tuple[float, float]:
        """A value outside it is flagged."""
        low, high = self.trained_range
        return low - FAR_MARGIN * (high - low), high + FAR_MARGIN * (high - low)

    @property
    def saved(self) -> Saved:
        return Saved(self.kind, self.cell_format, max(map(abs, self.trained_range)))

    def read_column(
        self, table: Table, name: str, rows: Rows | None, cell_format: CellFormat, report: ProgressCallback
    ) -> tuple[Array, Problems]:
        numbers, unreadable, misfit = read_column(table.column(name, rows), self.kind, cell_format)
        far = (numbers < self.usual_range[0]) | (numbers > self.usual_range[1])
        problems = {Problem.UNREADABLE: unreadable, Problem.MISFIT: misfit, Problem.FAR: far}
        return numbers[:, None], problems | ({Problem.GAP: np.isnan(numbers) & ~unreadable} if self.complete else {})

    def read_cell(self, cell: object, cell_format: CellFormat) -> tuple[Sequence[float], Sequence[Problem]]:
        value, fault = read_value(cell, self.kind, cell_format)
        problems = [Problem[fault.upper()]] if fault and (fault != "gap" or self.complete) else []
        low, high = self.usual_range
        return [value], [*problems, Problem.FAR] if value < low or value > high else problems

    def problems(self) -> dict[str, Problem]:
        problems = {"unknown": Problem.UNREADABLE, "misfit": Problem.MISFIT, "far": Problem.FAR}
        return problems | ({"gap": Problem.GAP} if self.complete else {})

    @cached_property
    def scaling(self) -> Scaling:
        each = np.array([(CYCLE_DAYS[slot.cycle], slot.centre, slot.scale, slot.limit) for slot in self.slots])
        return Scaling(np.zeros(self.width, np.intp), *each.T)

    def features(self, first: int) -> Iterator[NamedFeature]:
        for index, slot in enumerate(self.slots, first):
            name, bin_name = self._slot_name(slot), _("{name}: bin {number}")
            yield name, Feature(index, Rule.SOFT_CLIP if slot.soft_clip else Rule.VALUE)
            for number, ((start, end), centre) in enumerate(zip(pairwise(slot.edges), slot.bin_centres, strict=True)):
                yield bin_name.format(name=name, number=number + 1), Feature(index, Rule.BIN, start, end, centre)
        if self.gap_flag:
            yield _("{name}: gap").format(name=self.name), Feature(first, Rule.GAP)

    def invert(self, features: Values) -> Array | list[str | None]:
        return as_written(self._unscaled(features[:, 0]), self.slots[0].scale, self.cell_format)

    def typical(self) -> Sequence[float]:
        return [float(np.clip(self.slots[0].centre, *self.trained_range))]

    def probes(self) -> Array:
        return np.linspace(self.low or 0, self.high or 0, 5)[:, None]

    def _slot_name(self, slot: ScaledColumn) -> str:
        return self.name

    def _unscaled(self, feature: Values) -> Values:
        slot = self.slots[0]
        if not slot.soft_clip:
            return feature * slot.scale + slot.centre
        # Undoing the clip magnifies small errors near its limit, so stay within what training saw.
        return np.clip(without_soft_clip(feature) * slot.scale + slot.centre, *self.trained_range)


def without_soft_clip(feature: Values) -> Values:
    share = np.clip(feature / SOFT_LIMIT, -NEARLY_ALL, NEARLY_ALL)
    return SOFT_LIMIT * share / np.sqrt(1 - share**2)


def fit_pixels(dataset: Dataset, columns: Sequence[Column], rows: Rows) -> tuple[NumberEncoder, ...]:
    """Columns that make up a picture or a signal share one scale, or its faint edges would swell to its middle's."""
    summaries = []
    for column in columns:
        values = filled_numbers(dataset, column, rows)
        values = values if len(values) else np.zeros(1)
        summaries.append((values.mean(), values.var(), values.min(), values.max(), len(values)))
    means, variances, lows, highs, counts = np.array(summaries).T
    slots = (ScaledColumn(float(means.mean()), math.sqrt(variances.mean() + means.var()) or 1.0),)
    low, high = float(lows.min()), float(highs.max())
    return tuple(
        NumberEncoder(column.name, column.cell_format, slots, False, low, high, complete=bool(count == len(rows)))
        for column, count in zip(columns, counts, strict=True)
    )


def filled_numbers(dataset: Dataset, column: Column, rows: Rows, kind: Kind = Kind.NUMBER) -> Values:
    """The column's values in these rows, without the gaps."""
    values = read_numbers(dataset.table.cells[column.name], kind, column.cell_format).values[rows]
    return values[~np.isnan(values)]


def mean_and_deviation(values: Values) -> tuple[float, float]:
    if values.min() == values.max():
        return float(values[0]), 1.0
    # Dividing by a power of two first is exact, and keeps the squares of huge numbers finite.
    unit = 2.0 ** (math.frexp(np.abs(values).max())[1] - 1)
    return float((values / unit).mean() * unit), float((values / unit).std() * unit)


def as_written(numbers: Array, scale: float, cell_format: CellFormat) -> Array | list[str | None]:
    """Answers for a table: durations as their column spells them, and other numbers without meaningless digits."""
    if cell_format.duration:
        return [duration_text(number, cell_format.duration) or None for number in numbers.tolist()]
    return without_noise(numbers, scale)


def without_noise(numbers: Values, scale: float) -> Values:
    """Rounded to the digits that a network's output of that scale can vouch for."""
    places = _DIGITS - math.floor(math.log10(scale))
    return numbers.round(places) if 0 <= places <= 20 else numbers
