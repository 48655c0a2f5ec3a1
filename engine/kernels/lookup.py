"""An embedding bag: the product of sparse features and a matrix, as a weighted sum of the few rows that they name.

A number's piecewise-linear bins are 1 below its value and 0 above it. Their product with the weights therefore lies
between two neighbours among the running sums of those rows, and their gradient is a running sum in reverse.

Each sum runs in a fixed order, so a row's result depends neither on the rows beside it nor on the number of threads.
"""

from typing import NamedTuple

import numpy as np

from engine.jit.kernel import Flat, IntegerTable, Offsets, helper, kernel
from engine.jit.simd import WIDTH, Vector, load, load_like, store, where_less, zeros

WIDE, MEDIUM = 8 * WIDTH, 4 * WIDTH
"""How many of the matrix's columns are worked on at once, if so many are left."""


class Bag(NamedTuple):
    """The sparse features of a whole batch.

    Row r has `counts[r]` pairs, at the start of its equal part of `indices` and `weights`.
    Each of `bin_runs` is the (first feature, count) of one number's bins. For that run, `bins[run, r]` is the bin that
    the value falls in, and `shares[run, r]` how much of it the value fills. A bin's feature is (share - centre) * gain.
    """

    counts: Offsets
    indices: Offsets
    weights: Flat
    bin_runs: IntegerTable
    bins: Offsets
    shares: Flat
    centres: Flat
    gains: Flat

    @classmethod
    def of_pairs(cls, counts: Offsets, indices: Offsets, weights: Flat) -> "Bag":
        return cls(counts, indices, weights, np.zeros((0, 2), np.int64), indices[:0], *[weights[:0]] * 3)

    @property
    def scratch_size(self) -> int:
        """Room for the running sums of one run of bins."""
        return (int(self.bin_runs[:, 1].max(initial=0)) + 1) * WIDE


@kernel
def look_up(
    counts: Offsets,
    indices: Offsets,
    weights: Flat,
    bin_runs: IntegerTable,
    bins: Offsets,
    shares: Flat,
    centres: Flat,
    gains: Flat,
    table: Flat,
    width: int,
    scratch: Flat,
    sums: Flat,
) -> None:
    """sums = bag · table, which has `width` columns. The rows of `sums` are padded to whole vectors."""
    bag, stride = Bag(counts, indices, weights, bin_runs, bins, shares, centres, gains), len(sums) // len(counts)
    column = 0
    while column < width:
        # A vector's length must be a constant, so each has its own call.
        if width - column >= WIDE:
            _look_up(zeros(8), WIDE, bag, table[column:], width, scratch, sums[column:], stride)
            column += WIDE
        elif width - column >= MEDIUM:
            _look_up(zeros(4), MEDIUM, bag, table[column:], width, scratch, sums[column:], stride)
            column += MEDIUM
        else:
            _look_up(zeros(1), width - column, bag, table[column:], width, scratch, sums[column:], stride)
            column += WIDTH


@helper
def _look_up(
    zero: Vector, used: int, bag: Bag, table: Flat, width: int, running: Flat, sums: Flat, stride: int
) -> None:
    rows, length = len(bag.counts), len(zero)
    room = len(bag.indices) // rows
    for row in range(rows):
        total, indices, weights = zero, bag.indices[row * room :], bag.weights[row * room :]
        for pair in range(bag.counts[row]):
            total = total + weights[pair] * load_like(zero, table, indices[pair] * width, used)
        store(sums, row * stride, length, total)
    # One run at a time, so that its running sums stay in the fastest cache.
    for run in range(len(bag.bin_runs)):
        first, count = bag.bin_runs[run, 0], bag.bin_runs[run, 1]
        lines, centres, gains, total = table[first * width :], bag.centres[first:], bag.gains[first:], zero
        for j in range(count):
            total = total - centres[j] * gains[j] * load_like(zero, lines, j * width, used)
        store(running, 0, length, total)
        for j in range(count):
            total = total + gains[j] * load_like(zero, lines, j * width, used)
            store(running, (j + 1) * length, length, total)
        bins, shares = bag.bins[run * rows :], bag.shares[run * rows :]
        for row in range(rows):
            at, share = bins[row] * length, shares[row]
            total = _line(zero, sums, row * stride) + (np.float32(1) - share) * _line(zero, running, at)
            # A column of few distinct values has a bin that starts at each.
            if share != 0:
                total = total + share * _line(zero, running, at + length)
            store(sums, row * stride, length, total)


@kernel
def table_gradient(
    counts: Offsets,
    indices: Offsets,
    weights: Flat,
    bin_runs: IntegerTable,
    bins: Offsets,
    shares: Flat,
    centres: Flat,
    gains: Flat,
    dy: Flat,
    places: Offsets,
    scratch: Flat,
    gradient: Flat,
) -> None:
    """bagᵀ · dy, with feature i in row `places[i]` of `gradient`, which must be zero. Rows are whole vectors.

    The bins of a run must have adjacent places.
    """
    bag, width = Bag(counts, indices, weights, bin_runs, bins, shares, centres, gains), len(dy) // len(counts)
    column = 0
    while column < width:
        if width - column >= WIDE:
            _scatter(zeros(8), bag, dy[column:], places, scratch, gradient[column:], width)
            column += WIDE
        elif width - column >= MEDIUM:
            _scatter(zeros(4), bag, dy[column:], places, scratch, gradient[column:], width)
            column += MEDIUM
        else:
            _scatter(zeros(1), bag, dy[column:], places, scratch, gradient[column:], width)
            column += WIDTH


@helper
def _scatter(zero: Vector, bag: Bag, dy: Flat, places: Offsets, running: Flat, gradient: Flat, width: int) -> None:
    rows, length = len(bag.counts), len(zero)
    room, whole = len(bag.indices) // rows, zero
    for row in range(rows):
        whole = whole + _line(zero, dy, row * width)
    for row in range(rows):
        slope, indices, weights = _line(zero, dy, row * width), bag.indices[row * room :], bag.weights[row * room :]
        for pair in range(bag.counts[row]):
            _add(gradient, places[indices[pair]] * width, weights[pair], slope)
    for run in range(len(bag.bin_runs)):
        first, count = bag.bin_runs[run, 0], bag.bin_runs[run, 1]
        for j in range(count + 1):
            store(running, j * length, length, zero)
        bins, shares = bag.bins[run * rows :], bag.shares[run * rows :]
        for row in range(rows):
            at, share, slope = bins[row] * length, shares[row], _line(zero, dy, row * width)
            _add(running, at, np.float32(1) - share, slope)
            if share != 0:
                _add(running, at + length, share, slope)
        lines, centres, gains, above = gradient[places[first] * width :], bag.centres[first:], bag.gains[first:], zero
        for j in range(count - 1, -1, -1):
            above = above + _line(zero, running, (j + 1) * length)
            store(lines, j * width, length, (above - centres[j] * whole) * gains[j])


@helper
def _line(zero: Vector, array: Flat, at: int) -> Vector:
    return load_like(zero, array, at, len(zero))


@helper
def _add(array: Flat, at: int, weight: np.float32, values: Vector) -> None:
    store(array, at, len(values), _line(values, array, at) + weight * values)


@kernel
def add_bias(sums: Flat, stride: int, bias: Flat, floor: float, y: Flat, y_stride: int) -> None:
    """y = max(sums + bias, floor), for the columns that `bias` has."""
    width = len(bias)
    for row in range(len(sums) // stride):
        for j in range(0, width, WIDTH):
            total = load(sums, row * stride + j, WIDTH) + load(bias, j, width - j)
            store(y, row * y_stride + j, width - j, where_less(total, floor, floor, total))
