"""Expands compact encoded rows into the features that Input puts out, batch by batch."""

import math

import numpy as np

from engine.encoders.features import SOFT_LIMIT, Rule
from engine.encoders.schema import Schema
from engine.jit.kernel import Flat, Floats, IntegerTable, helper, kernel
from engine.jit.simd import WIDTH, Vector, load, sqrt, store, where_equal, where_less, zeros
from engine.kernels.layer import Lane

VALUE, SOFT_CLIP, GAP, MATCH, BIN = (int(rule) for rule in Rule)


class FeatureExpansion:
    """An Input's features as runs of (rule, first slot, first feature, count), each worked out in strips.

    The features of a MATCH or BIN run share one slot; those of other runs take consecutive slots.
    """

    def __init__(self, schema: Schema, number: int, gains: Floats | None = None) -> None:
        """It serves the Input block of that `number`. `gains` are for the features of all the Inputs."""
        self._number, self._gains = number, None if gains is None else gains[schema.feature_spans[number]]
        features, first = schema.input_blocks[number].features(), schema.slot_spans[number].start
        self.slots, self.width = schema.slot_count, math.prod(schema.input_shapes[number])
        runs = [[VALUE, first, 0, self.width]] if features is None else []
        for index, feature in enumerate(features or ()):
            if runs and (feature.rule, first + feature.slot) == _next_in(runs[-1]):
                runs[-1][3] += 1
            else:
                runs.append([feature.rule, first + feature.slot, index, 1])
        self._runs = np.array(runs, np.int64)
        bounds = np.array([(each.start, each.end - each.start, each.centre) for each in features or ()], np.float32)
        self._bounds = [np.ascontiguousarray(column) for column in bounds.reshape(-1, 3).T]

    def expand(self, lane: Lane, slots: Floats) -> Floats:
        features = lane.take(("features", self._number), (lane.rows, self.width))
        lane.add(expand_slots(slots, self.slots, self._runs, *self._bounds, features, self.width))
        if self._gains is not None:
            lane.add(scale_columns(features, self._gains))
        return features


def expansions_of(schema: Schema, gains: Floats | None = None) -> list[FeatureExpansion]:
    return [FeatureExpansion(schema, number, gains) for number in range(len(schema.input_blocks))]


def _next_in(run: list[int]) -> tuple[int, int]:
    rule, slot, _, count = run
    return rule, slot if rule in (MATCH, BIN) else slot + count


@kernel
def expand_slots(
    slots: Flat, slot_count: int, runs: IntegerTable, starts: Flat, spans: Flat, centres: Flat, y: Flat, width: int
) -> None:
    rows = len(y) // width
    for run in range(len(runs)):
        rule, slot, first, count = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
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
    # Past 1e18 the square would overflow, and the feature has long reached its limit.
    values = where_less(values, -1e18, -1e18, where_less(values, 1e18, values, 1e18))
    return values / sqrt(1 + values * values * SOFT_LIMIT**-2)


@helper
def _bin(value: Vector, start: Vector, span: Vector, centre: Vector) -> Vector:
    share = (value - start) / span
    return (where_less(0, share, where_less(share, 1, share, 1), 0) - centre) * 0.5
