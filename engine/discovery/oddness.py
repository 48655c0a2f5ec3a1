"""How odd a row is. Each cell gets a surprisal, -ln of the chance of so large a miss, and the largest ones count most.

What counts as a large miss is calibrated for each column, so numbers, labels and gaps share one scale.
"""

import math
from collections.abc import Iterator
from typing import ClassVar, NamedTuple, Self

import msgspec
import numpy as np

from engine.arrays import Array, spans_of
from engine.data.choices import Task
from engine.encoders.category import CategoryEncoder
from engine.encoders.features import Rule
from engine.encoders.number import NumberEncoder, without_soft_clip
from engine.encoders.schema import Schema
from engine.encoders.transform import feature_spans
from engine.jit.kernel import Floats
from engine.readers.cells.runtime import UNKNOWN

ODDNESS = "oddness"
_NORM = 4
"""Surprisals add up as fourth powers, so that one odd cell is not drowned by many ordinary ones."""
_TAILS = np.array([0.5, 0.1, 0.02])
"""The shares of rows beyond three quantiles of the misses. Equal ratios give Pickands' estimate of the tail's shape."""
_KNEE = 4.0
_EDGE, _MISS_OUTSIDE = 0.03, 0.2
"""Past the outer 3% of a column the network has few rows to go by, and may miss by a fifth of the way from there."""
_ROWS_IN_A_BAND, _MOST_BANDS = 150, 10
_CHANCE_EDGES = np.array([0.03, 0.08, 0.2])
"""Squared error leaves small chances imprecise, so those in each of these bands are counted on the rows."""


class Numbers(NamedTuple):
    """One slot of each row, NaN for a gap, and what was expected there."""

    actual: Array
    expected: Array


class Labels(NamedTuple):
    """`chances` is [rows, labels]. The last label stands for any that training never saw."""

    codes: Array
    chances: Array


class Misses(msgspec.Struct, frozen=True, tag="misses"):
    """How far a number usually lies from the expected one: `usual` at each of the expected `levels`.

    Most values lie from `low` to `high`. `quantiles` are those of `_TAILS`, in usual misses.
    Past the last, the tail is a generalised Pareto.
    """

    low: float
    high: float
    levels: tuple[float, ...]
    usual: tuple[float, ...]
    quantiles: tuple[float, float, float]
    tail_shape: float
    tail_scale: float

    @classmethod
    def fit(cls, cells: Numbers) -> Self:
        known = ~np.isnan(cells.actual)
        actual, expected = (each[known] if known.any() else np.zeros(1) for each in cells)
        low, high = np.quantile(actual, [_EDGE, 1 - _EDGE])
        misses, least = np.abs(actual - expected), _least_miss(actual)
        bands = np.array_split(np.argsort(expected), np.clip(len(actual) // _ROWS_IN_A_BAND, 1, _MOST_BANDS))
        levels = [float(expected[band].mean()) for band in bands]
        usual = np.array([np.quantile(misses[band], 0.8) for band in bands])
        usual = np.maximum(usual, max(0.4 * np.quantile(misses, 0.8), least))
        # The misses of whole numbers bunch at 0, 1 and 2, which would pass for a long tail. Dithering undoes that.
        dithered = np.abs(
            actual - expected + _resolution(actual) * np.random.default_rng(0).uniform(-0.5, 0.5, len(actual))
        )
        median, ninth, last = np.quantile(dithered / np.interp(expected, levels, usual), 1 - _TAILS) + 1e-6 / _TAILS
        step = math.log(_TAILS[0] / _TAILS[1])
        shape = np.clip(math.log((last - ninth) / (ninth - median)) / step, 0, 1) + 0.05 + 1 / math.sqrt(len(actual))
        scale = max((last - ninth) / step * math.exp(shape * step / 2), 0.25)
        quantiles = float(median), float(ninth), float(last)
        return cls(float(low), float(high), tuple(levels), tuple(usual.tolist()), quantiles, float(shape), float(scale))

    def fits(self, cells: Numbers | Labels) -> bool:
        sizes = (*self.usual, *self.quantiles, self.tail_shape, self.tail_scale)
        return isinstance(cells, Numbers) and len(self.levels) == len(self.usual) > 0 and min(sizes) > 0

    def surprisal(self, cells: Numbers) -> Array:
        # A wild row that the network has learned by heart is still expected to be tame.
        reach = max(self.high - self.low, _KNEE)
        expected = cells.expected.clip(self.low - reach, self.high + reach)
        outside = np.abs(expected - expected.clip(self.low, self.high))
        usual = np.interp(expected, self.levels, self.usual) + _MISS_OUTSIDE * outside
        misses = np.nan_to_num(np.abs(cells.actual - expected)) / usual
        beyond = np.maximum(misses - self.quantiles[-1], 0) / self.tail_scale
        within = np.interp(misses, (0, *self.quantiles), (0, *-np.log(_TAILS)))
        return within + np.log1p(self.tail_shape * beyond) / self.tail_shape


class Chances(msgspec.Struct, frozen=True, tag="chances"):
    """Each label's share of the rows, and how often a label came true in each band of `_CHANCE_EDGES`."""

    shares: tuple[float, ...]
    came_true: tuple[float, float, float]

    @classmethod
    def fit(cls, cells: Labels) -> Self:
        rows, labels = cells.chances.shape
        shares = (np.bincount(cells.codes, minlength=labels) + 0.5) / (rows + 0.5 * labels)
        bands = np.searchsorted(_CHANCE_EDGES, cells.chances)
        # A rare label is seldom true wherever it is, and would make its band look surer than it is.
        bands[:, shares < _CHANCE_EDGES[0]] = len(_CHANCE_EDGES)
        tried, true = (
            np.bincount(each.ravel(), minlength=4)[:3] for each in (bands, bands[np.arange(rows), cells.codes])
        )
        first, second, third = ((true + 0.5) / (tried + 1 / _CHANCE_EDGES)).tolist()
        return cls(tuple(shares.tolist()), (first, second, third))

    def fits(self, cells: Numbers | Labels) -> bool:
        labels = cells.chances.shape[1] if isinstance(cells, Labels) else -1
        return len(self.shares) == labels and min((*self.shares, *self.came_true)) > 0

    def surprisal(self, cells: Labels) -> Array:
        """How much likelier the likeliest label is, and how much less likely this one is here than elsewhere."""
        given, share = cells.chances[np.arange(len(cells.codes)), cells.codes], np.array(self.shares)[cells.codes]
        counted = np.array([*self.came_true, 0])[np.searchsorted(_CHANCE_EDGES, given)]
        chance = np.select(
            [given > _CHANCE_EDGES[2], given > _CHANCE_EDGES[1]], [given, counted], np.minimum(counted, share)
        )
        return np.log(np.maximum(cells.chances.max(axis=1) / chance, 1)) + np.log(np.maximum(share / chance, 1))


class OddRowFinder(msgspec.Struct, frozen=True, tag="anomalies"):
    """`norms` go with the parts that `_parts` yields. Above the oddness `bar`, a row of its table is hardly chance."""

    task: ClassVar[Task] = Task.ANOMALIES
    norms: tuple[Misses | Chances, ...]
    bar: float

    @classmethod
    def fit(cls, schema: Schema, values: Floats, expected: Floats, rows: int) -> Self:
        """From a sample of a table of so many `rows`, and what the network expects of it."""
        parts = (cells for _column, cells in _parts(schema, values, expected))
        norms = tuple(Misses.fit(cells) if isinstance(cells, Numbers) else Chances.fit(cells) for cells in parts)
        # Ordinary surprisals are exponential. One table in twenty has one as large as this, beside the usual rest.
        largest, columns = math.log(20 * rows * len(schema.inputs)), len(schema.inputs)
        return cls(norms, (largest**_NORM + math.factorial(_NORM) * columns) ** (1 / _NORM))

    def fits(self, schema: Schema) -> bool:
        if not schema.mask_groups:
            return False
        nothing = np.zeros((0, schema.slot_count), np.float32), np.zeros((0, *schema.output_shape), np.float32)
        parts = [cells for _column, cells in _parts(schema, *nothing)]
        return len(parts) == len(self.norms) and all(map(lambda norm, cells: norm.fits(cells), self.norms, parts))

    def surprisals(self, schema: Schema, values: Floats, expected: Floats) -> Array:
        """[rows, columns]"""
        return self.oddest_parts(schema, values, expected)[0]

    def oddest_parts(self, schema: Schema, values: Floats, expected: Floats) -> tuple[Array, Array]:
        """The surprisals, and which of its column's parts gave each. A number's or date's slots come first."""
        found = np.zeros((len(schema.inputs), len(values)), np.float32)
        parts, seen = np.zeros(found.shape, np.int16), [0] * len(found)
        for norm, (column, cells) in zip(self.norms, _parts(schema, values, expected), strict=True):
            surprisal = norm.surprisal(cells)  # type: ignore[arg-type]
            parts[column, surprisal > found[column]] = seen[column]
            found[column] = np.maximum(found[column], surprisal)
            seen[column] += 1
        return found.T, parts.T

    def answer(self, schema: Schema, values: Floats, expected: Floats) -> tuple[str, Array]:
        return ODDNESS, oddness_of(self.surprisals(schema, values, expected)).round(3)


def oddness_of(surprisals: Array) -> Array:
    return (surprisals.astype(np.float64) ** _NORM).sum(axis=1) ** (1 / _NORM)


def shares_of(surprisals: Array) -> Array:
    """Each cell's part of its row's oddness."""
    return surprisals.astype(np.float64) ** _NORM / np.maximum(oddness_of(surprisals), 1e-9)[:, None] ** (_NORM - 1)


def expected_slots(schema: Schema, expected: Floats) -> Floats:
    """The encoded rows that the expected features stand for."""
    slots = []
    for encoder, span in zip(schema.inputs, feature_spans(schema.inputs), strict=True):
        outputs = expected[:, span]
        if isinstance(encoder, CategoryEncoder):
            slots.append(np.array([feature.start for _name, feature in encoder.features(0)])[outputs.argmax(axis=1)])
        elif isinstance(encoder, NumberEncoder):
            is_gap = outputs[:, -1] * encoder.gap_flag > 0.5
            slots += [np.where(is_gap, np.nan, slot) for slot in _number_slots(encoder, outputs)]
        else:
            slots += list(outputs.T > 0.5)
    return np.column_stack(slots).astype(np.float32)


def _number_slots(encoder: NumberEncoder, outputs: Floats) -> Iterator[Array]:
    for output, (_name, feature) in zip(outputs.T, encoder.features(0), strict=True):
        if feature.rule in (Rule.VALUE, Rule.SOFT_CLIP):
            yield without_soft_clip(output.astype(np.float64)) if feature.rule is Rule.SOFT_CLIP else output


def _parts(schema: Schema, values: Floats, expected: Floats) -> Iterator[tuple[int, Numbers | Labels]]:
    """What can be odd in each column: a label, each tick box, each slot of a number or date, and its being a gap."""
    slot_spans = spans_of(encoder.width for encoder in schema.inputs)
    for column, (encoder, own, span) in enumerate(
        zip(schema.inputs, slot_spans, feature_spans(schema.inputs), strict=True)
    ):
        slots, outputs = values[:, own], expected[:, span]
        if isinstance(encoder, CategoryEncoder):
            labels, unseen = len(encoder.categories), outputs.shape[1]
            codes = np.where(slots[:, 0] == labels, labels if encoder.gap_flag else unseen, slots[:, 0])
            codes = np.where(codes == UNKNOWN, unseen - encoder.pooled, codes)
            yield column, Labels(codes.astype(np.int64), np.pad(outputs.clip(0, 1), ((0, 0), (0, 1))))
        elif isinstance(encoder, NumberEncoder):
            for actual, slot in zip(slots.T, _number_slots(encoder, outputs), strict=True):
                yield column, Numbers(_tamed(actual), _tamed(slot))
            yield column, _yes_or_no(np.isnan(slots[:, 0]), outputs[:, -1] * encoder.gap_flag)
        else:
            yield from ((column, _yes_or_no(ticks > 0.5, each)) for ticks, each in zip(slots.T, outputs.T, strict=True))


def _yes_or_no(is_so: Array, chance: Array) -> Labels:
    return Labels(is_so.astype(np.int64), np.column_stack([1 - chance, chance]).clip(0, 1))


def _tamed(slots: Array) -> Array:
    """Far out it is a logarithm, since a long tail is missed by a share of the value."""
    return _KNEE * np.arcsinh(slots.astype(np.float64) / _KNEE)


def _resolution(actual: Array) -> float:
    """The usual step between neighbouring values."""
    steps = np.diff(np.unique(actual))
    return float(np.median(steps)) if len(steps) else 0.0


def _least_miss(actual: Array) -> float:
    """No miss is odd that rounding explains, nor an ordinary departure from a value that nearly all rows share."""
    distinct, counts = np.unique(actual, return_counts=True)
    if len(distinct) < 2:
        return 0.01
    departure = float(np.median(np.abs(actual - distinct[counts.argmax()])[actual != distinct[counts.argmax()]]))
    is_mostly_one = counts.max() > 0.8 * len(actual)
    return max(0.5 * _resolution(actual), departure * (0.5 if is_mostly_one else 0.01))
