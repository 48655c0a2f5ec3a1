"""Expands compact encoded rows into the features that Input puts out, batch by batch: in full, or as a sparse bag."""

import math
from collections.abc import Sequence

import numpy as np

from engine.arrays import Array
from engine.encoders.features import SOFT_LIMIT, Feature, Rule, as_table
from engine.encoders.schema import Schema
from engine.jit.arena import Arena
from engine.jit.kernel import Call, Flat, Floats, Integers, IntegerTable, Offsets, helper, kernel
from engine.jit.loader import as_function
from engine.jit.simd import WIDTH, Vector, load, load_like, sqrt, store, where_equal, where_less, zeros
from engine.kernels.layer import Lane
from engine.kernels.lookup import Bag
from engine.kernels.random import CLOCK_SIZE, NEXT_ROW, key_of, uniform
from engine.kernels.sparse import SparseMatrix

VALUE, SOFT_CLIP, GAP, MATCH, BIN, BAG = (int(rule) for rule in Rule)
# The columns of a run. PAIRS is the most (index, weight) pairs that it gives one row.
RULE, SLOT, FIRST, COUNT, PAIRS = range(5)
# Looking a row of weights up costs about as much as multiplying this many.
LOOKUP_COST = 2.5
FEWEST_LOOKED_UP = 32
# Past this a square would overflow, and a softly clipped feature has long reached its limit.
LARGEST = np.float32(1e18)


class FeatureExpansion:
    """An Input's features, as runs that follow one rule.

    The features of a MATCH, BIN or BAG run share their slots; those of other runs take consecutive slots.
    """

    def __init__(self, runs: IntegerTable, bounds: Floats, slots: int, number: int, gains: Floats | None) -> None:
        self._runs, self._number, self._gains = runs, number, gains
        self._starts, self._spans, self._centres = bounds
        self.slots, self.width = slots, int(runs[:, COUNT].sum())
        self._bin_runs = np.ascontiguousarray(runs[runs[:, RULE] == BIN, FIRST : COUNT + 1])
        self._room = int(runs[:, PAIRS].sum())

    @classmethod
    def of(
        cls,
        features: Sequence[Feature] | Array,
        slots: int,
        first_slot: int = 0,
        number: int = 0,
        gains: Floats | None = None,
    ) -> "FeatureExpansion":
        """For Input `number`, whose features count their slots from `first_slot` of a row's `slots`."""
        slot, rule, start, end, centre = features if isinstance(features, np.ndarray) else as_table(features)
        shares_slot = np.isin(rule, (MATCH, BIN, BAG))
        follows = np.where(rule[1:] == BIN, start[1:] == end[:-1], ~shares_slot[1:] | (np.diff(start) == 1))
        goes_on = (np.diff(rule) == 0) & (np.diff(slot) == ~shares_slot[1:]) & follows
        first = np.flatnonzero(np.append(True, ~goes_on)[: len(rule)])
        rules, counts = rule[first], np.diff(first, append=len(rule))
        pairs = np.select([rules == MATCH, rules == BIN, rules == BAG], [1, 0, end[first]], counts)
        runs = np.column_stack([rules, first_slot + slot[first], first, counts, pairs]).astype(np.int64)
        return cls(runs, np.array([start, end - start, centre], np.float32), slots, number, gains)

    @property
    def is_sparse(self) -> bool:
        """Whether a layer does better to look its weights up than to multiply by all the features."""
        return self.cost < self.width >= FEWEST_LOOKED_UP

    @property
    def cost(self) -> int:
        """What one row costs each neuron that it feeds, in multiplications, by the cheaper way."""
        return int(min(LOOKUP_COST * (self._room + 2 * len(self._bin_runs)), self.width))

    def expand(self, lane: Lane, slots: Floats) -> Floats:
        features = lane.take(("features", self._number), (lane.rows, self.width))
        lane.add(*self._expanding(slots, features))
        return features

    def features_of(self, values: Floats) -> Floats:
        """The features of these encoded rows, at once and in full."""
        features = np.empty((len(values), self.width), np.float32)
        for call in self._expanding(np.ascontiguousarray(values, np.float32), features):
            as_function(call)()
        return features

    def sparse_features_of(self, values: Floats) -> SparseMatrix:
        lane = Lane(Arena(), np.zeros(CLOCK_SIZE, np.int64), len(values))
        bag = self.bag(lane, np.ascontiguousarray(values, np.float32), np.arange(len(values), dtype=np.int64))
        as_function(lane.phases[0][0])()
        return SparseMatrix(bag)

    def with_bins_apart(self) -> "FeatureExpansion":
        """For rows that hold their slots twice: the bins read the second copy, and the other features the first."""
        runs = self._runs.copy()
        runs[runs[:, RULE] == BIN, SLOT] += self.slots
        bounds = np.array([self._starts, self._spans, self._centres])
        return FeatureExpansion(runs, bounds, 2 * self.slots, self._number, self._gains)

    def bag(self, lane: Lane, values: Floats, order: Integers, word_dropout: float = 0.0) -> Bag:
        """The bag of the whole batch, which is the next rows of `values` in that `order`.

        Each lane makes its own, which is quicker than reading what another core has written.
        """
        rows, runs = lane.batch_rows or lane.rows, len(self._bin_runs)
        gains = np.ones(self.width, np.float32) if self._gains is None else self._gains

        def take(name: str, width: int, dtype: type) -> np.ndarray:
            return lane.take(("bag", self._number, name), (rows * width,), dtype)

        pairs = take("counts", 1, np.uint32), take("indices", self._room, np.uint32)
        weights = take("weights", self._room, np.float32)
        bins = take("bins", runs, np.uint32), take("shares", runs, np.float32)
        source, bounds = (values, self.slots, order, lane.clock), (self._starts, self._spans, gains)
        rate, column = word_dropout if lane.training else 0.0, take("column", 1, np.float32)
        lane.add(fill_bag(*source, self._runs, *bounds, rate, *pairs, weights, *bins, column))
        return Bag(*pairs, weights, self._bin_runs, *bins, self._centres, gains * np.float32(0.5))

    def _expanding(self, slots: Floats, features: Floats) -> list[Call]:
        bounds = (self._starts, self._spans, self._centres)
        calls = [expand_slots(slots, self.slots, self._runs, *bounds, features, self.width)]
        return calls if self._gains is None else [*calls, scale_columns(features, self._gains)]


def expansions_of(schema: Schema, gains: Floats | None = None) -> list[FeatureExpansion]:
    """One for each Input block. `gains` are for the features of all of them."""
    expansions = []
    for number, (block, span) in enumerate(zip(schema.input_blocks, schema.slot_spans, strict=True)):
        own = None if gains is None else gains[schema.feature_spans[number]]
        if block.shape:
            width = math.prod(schema.input_shapes[number])
            runs, bounds = np.array([[VALUE, span.start, 0, width, width]], np.int64), np.zeros((3, 0), np.float32)
            expansions.append(FeatureExpansion(runs, bounds, schema.slot_count, number, own))
        else:
            expansions.append(FeatureExpansion.of(block.feature_table, schema.slot_count, span.start, number, own))
    return expansions


@kernel
def expand_slots(
    slots: Flat, slot_count: int, runs: IntegerTable, starts: Flat, spans: Flat, centres: Flat, y: Flat, width: int
) -> None:
    rows = len(y) // width
    for run in range(len(runs)):
        rule, slot, first, count = runs[run, RULE], runs[run, SLOT], runs[run, FIRST], runs[run, COUNT]
        if rule == BAG:
            for row in range(rows):
                features = y[row * width + first : row * width + first + count]
                for j in range(count):
                    features[j] = 0
                for pair in range(runs[run, PAIRS]):
                    place, weight = _pair(rule, slots, row * slot_count + slot + 2 * pair, starts[first], count)
                    features[place] += weight
            continue
        if rule != MATCH and rule != BIN:
            for row in range(rows):
                for j in range(0, count, WIDTH):
                    values = load(slots, row * slot_count + slot + j, count - j)
                    store(y, row * width + first + j, count - j, _own_feature(rule, values))
            continue
        for j in range(first, first + count, WIDTH):
            left = first + count - j
            start, span, centre = load(starts, j, left), load(spans, j, left), load(centres, j, left)
            for row in range(rows):
                value = _without_gaps(zeros(1) + slots[row * slot_count + slot])
                feature = where_equal(value, start, 1, 0) if rule == MATCH else _bin(value, start, span, centre)
                store(y, row * width + j, left, feature)


@kernel
def scale_columns(rows: Flat, gains: Flat) -> None:
    width = len(gains)
    for start in range(0, len(rows), width):
        for j in range(0, width, WIDTH):
            store(rows, start + j, width - j, load(rows, start + j, width - j) * load(gains, j, width - j))


@helper
def _without_gaps(values: Vector) -> Vector:
    return where_equal(values, values, values, 0)


@helper
def _own_feature(rule: int, values: Vector) -> Vector:
    if rule == GAP:
        return where_equal(values, values, 0, 1)
    values = _without_gaps(values)
    if rule == VALUE:
        return values
    values = where_less(values, -LARGEST, -LARGEST, where_less(values, LARGEST, values, LARGEST))
    return values / sqrt(1 + values * values * SOFT_LIMIT**-2)


@helper
def _bin(value: Vector, start: Vector, span: Vector, centre: Vector) -> Vector:
    return (_clipped((value - start) / span) - centre) * 0.5


@helper
def _clipped(share: Vector) -> Vector:
    return where_less(0, share, where_less(share, 1, share, 1), 0)


@kernel
def fill_bag(
    slots: Flat,
    slot_count: int,
    order: Integers,
    clock: Integers,
    runs: IntegerTable,
    starts: Flat,
    spans: Flat,
    gains: Flat,
    word_dropout: float,
    counts: Offsets,
    indices: Offsets,
    weights: Flat,
    bins: Offsets,
    shares: Flat,
    column: Flat,
) -> None:
    rows, chosen, binned = len(counts), order[clock[NEXT_ROW] :], 0
    pairs = counts, indices, weights, len(indices) // rows
    for row in range(rows):
        counts[row] = 0
    for run in range(len(runs)):
        rule, slot, first, count = runs[run, RULE], runs[run, SLOT], runs[run, FIRST], runs[run, COUNT]
        if rule == BIN:
            own = slice(binned, binned + rows)
            _read_column(VALUE, slots[slot:], slot_count, chosen, shares[own])
            _find_bins(starts[first : first + count], spans[first:], bins[own], shares[own], column)
            binned += rows
        elif rule == BAG and word_dropout > 0:
            key, room, kept = key_of(clock, -2 - slot), runs[run, PAIRS], np.float32(1 / (1 - word_dropout))
            for row in range(rows):
                at, pair = chosen[row] * slot_count + slot, 0
                # The padding comes last.
                while pair < room and slots[at + 2 * pair + 1] != 0:
                    place, weight = _pair(rule, slots, at + 2 * pair, starts[first], count)
                    weight *= kept * np.float32(uniform(key, row * room + pair) >= word_dropout)
                    _append(pairs, row, first + place, weight * gains[np.uint64(first + place)])
                    pair += 1
        elif rule in (MATCH, BAG):
            for row in range(rows):
                for pair in range(runs[run, PAIRS]):
                    place, weight = _pair(rule, slots, chosen[row] * slot_count + slot + 2 * pair, starts[first], count)
                    _append(pairs, row, first + place, weight * gains[np.uint64(first + place)])
        else:
            for j in range(count):
                _read_column(rule, slots[slot + j :], slot_count, chosen, column)
                for row in range(rows):
                    _append(pairs, row, first + j, column[row] * gains[first + j])


@helper
def _read_column(rule: int, slots: Flat, stride: int, chosen: Integers, column: Flat) -> None:
    rows = len(column)
    for row in range(rows):
        column[row] = slots[np.uint64(chosen[row] * stride)]
    for row in range(0, rows, WIDTH):
        store(column, row, rows - row, _own_feature(rule, load(column, row, rows - row)))


@helper
def _append(pairs: tuple[Offsets, Offsets, Flat, int], row: int, index: int, weight: np.float32) -> None:
    """A weight of zero is written over by the next pair, which is quicker than a branch."""
    counts, indices, weights, room = pairs
    at = np.uint64(row * room + counts[row])
    indices[at], weights[at] = index, weight
    counts[row] += weight != 0


@helper
def _find_bins(starts: Flat, spans: Flat, bins: Offsets, shares: Flat, scratch: Flat) -> None:
    """`shares` come holding the values. Each one's bin is the last that starts at or below it, or else the first."""
    rows = len(bins)
    # Among so few, counting with vectors is quicker than searching.
    for row in range(0, rows, 4 * WIDTH):
        values, below = load_like(zeros(4), shares, row, rows - row), zeros(4)
        for j in range(1, len(starts)):
            below = below + where_less(values, starts[j], 0, 1)
        store(scratch, row, rows - row, below)
    for row in range(rows):
        bins[row] = place = np.uint32(np.int32(scratch[row]))
        shares[row], scratch[row] = shares[row] - starts[place], spans[place]
    for row in range(0, rows, WIDTH):
        store(shares, row, rows - row, _clipped(load(shares, row, rows - row) / load(scratch, row, rows - row)))


@helper
def _number(value: np.float32) -> np.float32:
    return value if value == value else np.float32(0)


@helper
def _pair(rule: int, slots: Flat, at: int, start: np.float32, count: int) -> tuple[int, np.float32]:
    """Which feature of a MATCH or BAG run the slot names, and that feature's value."""
    place = _number(slots[np.uint64(at)]) - start
    if not 0 <= place < count or place != int(place):
        return 0, np.float32(0)
    return int(place), np.float32(1) if rule == MATCH else _number(slots[np.uint64(at + 1)])
