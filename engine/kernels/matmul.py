"""The one matrix product behind every dense and convolutional layer, forwards and backwards.

    c[c_rows[i] + j] = Σ a[a_rows[i] + a_steps[k]] · b[k, j]

Reading `a` through two tables of offsets makes a transposed matrix, or all the patches of a picture, without a copy.
Where relu or dropout has left many zeros in `a`, they are skipped. Either way each sum runs over k in order, so a
row's result does not depend on the rows beside it. Only with `adds` may it, in the last bit.

The inner loops make a few columns of c from a panel of b, with the sums held in registers. Their `zero` is a vector as
long as a line of the panel. While b is finite, the loop that skips zeros gives the same bits as the other.
"""

from typing import NamedTuple

import numpy as np

from engine.jit.arena import CACHE_LINE, LINE
from engine.jit.kernel import Bits, Call, Flat, Floats, Integers, Offsets, helper, kernel, subroutine
from engine.jit.simd import (
    HAS_AVX512,
    WIDTH,
    Number,
    Vector,
    bit_count,
    load_like,
    lowest_bit,
    nonzero_bits,
    prefetch,
    store,
    where_less,
    zeros,
)
from engine.kernels.views import View, is_transposed, pack, pack_transposed, span_of

# A dense tile's sums fill most of the registers, of which AVX-512 has twice as many as other processors.
TILE_ROWS, TILE_COLUMNS = (8, 3 * WIDTH) if HAS_AVX512 else (6, 2 * WIDTH)
ONE = np.uint64(1)

# The rows of b that are worked on at a time, so that they stay in the fastest cache.
DEPTH = 192 if HAS_AVX512 else 384
# Skipping zeros reads b far more often, so then its panel must fit the smallest of those caches with room to spare.
SPARSE_PANEL = 6144
PANEL_SIZE = max(DEPTH * TILE_COLUMNS, SPARSE_PANEL)
# A b of more values than this is not in the cache, so the next panel is asked for while one is worked on.
LARGE, LINES_AHEAD = 2**16, 12
MARK_BITS = 64
MARK_VECTORS = MARK_BITS // WIDTH

# Skipping pays where c is wider than NARROW + WIDTH, and at most this share of `a` is left in a sample of its rows.
NARROW = 2 * WIDTH
SPARSE_SHARE = 0.7
SAMPLED_ROWS = 16
FEW_ROWS = 4

# How b lies in memory. Only rows that are aligned to cache lines are fast to read where they are.
ALIGNED, UNALIGNED, TRANSPOSED = range(3)
NO_BIAS = np.zeros(0, np.float32)
ALL_ROWS = np.array([2**62], np.int64)


class TileOutput(NamedTuple):
    """Where sums go: `width` columns of c. They go on from what c holds if it `resumes`."""

    c: Flat
    rows: Offsets
    width: int
    resumes: bool
    adds: bool
    bias: Flat
    floor: Number


@subroutine
def dense_tiles(
    zero: Vector, a: Flat, rows: Offsets, steps: Offsets, lines: Flat, target: TileOutput, coming: tuple[Flat, int]
) -> None:
    """Several rows at a time share each line. The compiler drops the sums of those past TILE_ROWS.

    `coming` is where b's next panel begins and its stride, or 0. Each tile asks the cache for a few of its lines.
    """
    last, base, asked = len(rows) - 1, _bias(zero, target), 0 if coming[1] else len(steps)
    for i in range(0, len(rows), TILE_ROWS):
        for k in range(asked, min(asked + LINES_AHEAD, len(steps))):
            for j in range(0, len(zero), LINE):
                prefetch(coming[0], k * coming[1] + len(zero) - 1 - j)
        asked += LINES_AHEAD
        # A short last tile repeats its last row and stores it once.
        i1, i2, i3, i4 = min(i + 1, last), min(i + 2, last), min(i + 3, last), min(i + 4, last)
        i5, i6, i7 = min(i + 5, last), min(i + 6, last), min(i + 7, last)
        r0, r1, r2, r3, r4, r5, r6, r7 = rows[i], rows[i1], rows[i2], rows[i3], rows[i4], rows[i5], rows[i6], rows[i7]
        s0, s1, s2 = _begin(zero, target, i), _begin(zero, target, i1), _begin(zero, target, i2)
        s3, s4, s5 = _begin(zero, target, i3), _begin(zero, target, i4), _begin(zero, target, i5)
        s6, s7 = _begin(zero, target, i6), _begin(zero, target, i7)
        for k in range(len(steps)):
            line, step = _line(zero, lines, k), steps[k]
            s0, s1 = s0 + a[r0 + step] * line, s1 + a[r1 + step] * line
            s2, s3 = s2 + a[r2 + step] * line, s3 + a[r3 + step] * line
            s4, s5 = s4 + a[r4 + step] * line, s5 + a[r5 + step] * line
            s6, s7 = s6 + a[r6 + step] * line, s7 + a[r7 + step] * line
        sums = (s0, s1, s2, s3, s4, s5, s6, s7)
        for row in range(TILE_ROWS):
            if i + row <= last:
                _finish(sums[row], base, target, i + row)


@helper
def sparse_rows(zero: Vector, a: Flat, rows: Offsets, marks: Bits, lines: Flat, target: TileOutput) -> None:
    """One row at a time visits only the lines that it needs, for which its mark has a bit."""
    base = _bias(zero, target)
    for i in range(len(rows)):
        start, left, total = rows[i], marks[i], _begin(zero, target, i)
        while left:
            k = lowest_bit(left)
            total, left = total + a[start + k] * _line(zero, lines, k), left & (left - ONE)
        _finish(total, base, target, i)


@helper
def _line(zero: Vector, lines: Flat, step: int | np.uint64) -> Vector:
    return load_like(zero, lines, int(step) * len(zero), len(zero))


@helper
def _bias(zero: Vector, target: TileOutput) -> Vector:
    return load_like(zero, target.bias, 0, target.width if len(target.bias) else 0)


@helper
def _begin(zero: Vector, target: TileOutput, row: int) -> Vector:
    return load_like(zero, target.c, target.rows[np.uint64(row)], target.width) if target.resumes else zero


@helper
def _finish(sums: Vector, bias: Vector, target: TileOutput, row: int) -> None:
    at = target.rows[np.uint64(row)]
    total = sums + (load_like(sums, target.c, at, target.width) if target.adds else bias)
    store(target.c, at, target.width, where_less(total, target.floor, target.floor, total))


def matmul(
    a: View,
    b: Floats,
    c: View,
    panel: Floats,
    marks: Bits,
    *,
    bias: Floats = NO_BIAS,
    floor: float = -np.inf,
    adds: bool = False,
    row_count: Integers = ALL_ROWS,
) -> Call:
    """c = max(a·b + bias, floor), or c += a·b with `adds`, in which case the rows of c may overlap.

    b may be a slice or the transpose of a matrix. The columns of c must be adjacent. `panel` is scratch of PANEL_SIZE,
    and `marks` is scratch for each row. Only so many rows are made as `row_count[0]` says when the kernel runs.
    """
    width, depth = len(c.columns), len(a.columns)
    inside = all(int(view.rows[-1]) + int(view.columns[-1]) < view.values.size for view in (a, c))
    if not inside or len(a.rows) != len(c.rows) or b.shape != (depth, width) or bias.size not in (0, width):
        raise ValueError("The matrices of a product do not fit each other.")
    form = TRANSPOSED if is_transposed(b) else UNALIGNED if b.ctypes.data % CACHE_LINE else ALIGNED
    stored = span_of(b.T if form == TRANSPOSED else b)
    return matmul_kernel(*a, *stored, form, c.values, c.rows, width, bias, floor, adds, row_count, panel, marks)


@kernel
def matmul_kernel(
    a: Flat,
    a_rows: Offsets,
    a_steps: Offsets,
    b: Flat,
    b_stride: int,
    b_form: int,
    c: Flat,
    c_rows: Offsets,
    width: int,
    bias: Flat,
    floor: float,
    adds: int,
    row_count: Integers,
    panel: Flat,
    marks: Bits,
) -> None:
    depth, a_rows = len(a_steps), a_rows[: row_count[0]]
    sparse = width > NARROW + WIDTH and _goes_by_rows(a, a_rows, a_steps)
    deepest = min(SPARSE_PANEL // _line_length(width, sparse), MARK_BITS) if sparse else DEPTH
    blocks = -(-depth // deepest)
    share = _whole_vectors(-(-depth // blocks))
    for first in range(0, depth, share):
        steps, is_last = a_steps[first : first + share], first + share >= depth
        lowest, offsets = (floor, bias) if is_last else (np.float32(-np.inf), bias[:0])
        for i in range(len(a_rows) if sparse else 0):
            marks[i] = _mark(a, a_rows[i] + steps[0], len(steps))
        column = 0
        while column < width:
            length = _line_length(width - column, sparse)
            count, lines = min(length, width - column), panel
            if b_form == TRANSPOSED:
                pack_transposed(b[column * b_stride + first :], b_stride, count, len(steps), panel, length)
            elif b_form == ALIGNED and length == width == b_stride:
                lines = b[first * width :]
            else:
                pack(b[first * b_stride + column :], b_stride, len(steps), count, panel, length)
            target = TileOutput(c[column:], c_rows, count, first > 0 and not adds, adds != 0, offsets[column:], lowest)
            coming = b[first * b_stride + column + length :], b_stride if b_form != TRANSPOSED and len(b) > LARGE else 0
            # A vector's length must be a constant, so each has its own call. Only sparse lines are over three vectors.
            if length == WIDTH:
                dense_tiles(zeros(1), a, a_rows, steps, lines, target, coming)
            elif length == 2 * WIDTH:
                dense_tiles(zeros(2), a, a_rows, steps, lines, target, coming)
            elif length == 3 * WIDTH:
                dense_tiles(zeros(3), a, a_rows, steps, lines, target, coming)
            elif length == 4 * WIDTH:
                sparse_rows(zeros(4), a[steps[0] :], a_rows, marks, lines, target)
            else:
                sparse_rows(zeros(8), a[steps[0] :], a_rows, marks, lines, target)
            column += count


@helper
def _goes_by_rows(a: Flat, rows: Offsets, steps: Offsets) -> bool:
    """That suits many zeros, and also a few rows, which would leave most of a dense tile idle."""
    if steps[-1] - steps[0] >= len(steps):
        return False
    if len(rows) <= FEW_ROWS or len(steps) < WIDTH:
        return len(rows) <= FEW_ROWS
    count, found = min(len(steps), MARK_BITS), 0
    for sample in range(SAMPLED_ROWS):
        start = rows[sample * len(rows) // SAMPLED_ROWS] + steps[sample * (len(steps) - count) // SAMPLED_ROWS]
        found += bit_count(_mark(a, start, count))
    return found <= SPARSE_SHARE * SAMPLED_ROWS * count


@helper
def _mark(a: Flat, start: int, count: int) -> np.uint64:
    return nonzero_bits(load_like(zeros(MARK_VECTORS), a, start, count))


@helper
def _line_length(columns: int, sparse: bool) -> int:
    """How many of the columns that are left to take at once, in whole vectors."""
    if sparse and columns > NARROW:
        return 8 * WIDTH if columns > 6 * WIDTH else 4 * WIDTH
    # Two tiles of two registers are faster than one of three and one of one.
    if TILE_COLUMNS < columns <= TILE_COLUMNS + WIDTH:
        return 2 * WIDTH
    return min(_whole_vectors(columns), TILE_COLUMNS)


@helper
def _whole_vectors(count: int) -> int:
    return -(-count // WIDTH) * WIDTH
