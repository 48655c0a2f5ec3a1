"""The one matrix product behind every dense and convolutional layer, forwards and backwards.

    c[c_rows[i] + j] = Σ a[a_rows[i] + a_steps[k]] · b[k, j]

Reading `a` through two tables of offsets makes a transposed matrix, or all the patches of a picture, without a copy.
Each sum runs over k in order, so a row's result never depends on the rows beside it.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.compute.arrays import Flat, Floats, Offsets
from engine.compute.kernels import Call, helper, kernel
from engine.compute.strips import (
    HAS_AVX512,
    WIDTH,
    Number,
    Strip,
    blank,
    load,
    load_like,
    store,
    transpose_square,
    where_less,
)

# A tile of sums stays in registers: AVX-512 has room for three a row, other processors for one.
TILE_ROWS = 8
TILE_COLUMNS = WIDTH * (3 if HAS_AVX512 else 1)
# The rows of b that are worked on at a time, so that they stay in the fastest cache.
DEPTH = 192
PANEL_SIZE = DEPTH * TILE_COLUMNS

NO_BIAS = np.zeros(0, np.float32)


class View(NamedTuple):
    """A matrix whose cell (i, k) is `values.flat[rows[i] + columns[k]]`."""

    values: Floats
    rows: Offsets
    columns: Offsets

    def transposed(self) -> "View":
        return View(self.values, self.columns, self.rows)


@lru_cache(maxsize=64)
def offsets(*axes: tuple[int, int]) -> Offsets:
    """The offsets of a grid given as (count, stride) for each axis, with the last axis running fastest."""
    return np.ravel(sum(np.ix_(*(np.arange(count) * stride for count, stride in axes)))).astype(np.uint32)


def as_rows(values: Floats, width: int) -> View:
    return View(values, offsets((values.size // width, width)), offsets((width, 1)))


def product(
    a: View,
    b: Floats,
    c: View,
    panel: Floats,
    *,
    transposed: bool = False,
    bias: Floats = NO_BIAS,
    floor: float = -np.inf,
    adds: bool = False,
) -> Call:
    """c = max(a·b + bias, floor), or c += a·b with `adds`, in which case the rows of c may overlap.

    `transposed` says that b is stored as [j, k]. The columns of c must be adjacent. `panel` is scratch of PANEL_SIZE.
    """
    width, depth = len(c.columns), len(a.columns)
    inside = all(int(view.rows[-1]) + int(view.columns[-1]) < view.values.size for view in (a, c))
    if not inside or len(a.rows) != len(c.rows) or b.size != width * depth or bias.size not in (0, width):
        raise ValueError("The matrices of a product do not fit each other.")
    return multiply(a.values, a.rows, a.columns, b, transposed, c.values, c.rows, bias, floor, adds, panel)


@kernel
def multiply(
    a: Flat,
    a_rows: Offsets,
    a_steps: Offsets,
    b: Flat,
    transposed: int,
    c: Flat,
    c_rows: Offsets,
    bias: Flat,
    floor: float,
    adds: int,
    panel: Flat,
) -> None:
    depth = len(a_steps)
    width = len(b) // depth
    share = -(-depth // -(-depth // DEPTH))
    for first in range(0, depth, share):
        steps = a_steps[first : first + share]
        lowest = floor if first + share >= depth else np.float32(-np.inf)
        column = 0
        while column < width:
            count = _tile_columns(width - column)
            stride = -(-count // WIDTH) * WIDTH
            lines = panel
            if transposed:
                _pack_transposed(b, column * depth + first, depth, len(steps), count, panel, stride)
            elif stride == width:
                lines = b[first * width :]
            else:
                _pack(b, first * width + column, width, len(steps), count, panel, stride)
            target = (c[column:], c_rows, count, bias[column:], adds != 0 or first > 0, lowest)
            if stride == WIDTH:
                _tiles(blank(1), a, a_rows, steps, lines, stride, target)
            elif stride == 2 * WIDTH:
                _tiles(blank(2), a, a_rows, steps, lines, stride, target)
            else:
                _tiles(blank(3), a, a_rows, steps, lines, stride, target)
            column += count


@helper
def _tile_columns(left: int) -> int:
    # Two tiles of two registers are faster than one of three and one of one.
    if TILE_COLUMNS < left <= TILE_COLUMNS + WIDTH and TILE_COLUMNS > WIDTH:
        return 2 * WIDTH
    return left if left < TILE_COLUMNS else TILE_COLUMNS


@helper
def _pack(b: Flat, start: int, width: int, depth: int, count: int, panel: Flat, stride: int) -> None:
    for k in range(depth):
        for j in range(0, count, WIDTH):
            store(panel, k * stride + j, WIDTH, load(b, start + k * width + j, count - j))


@helper
def _pack_transposed(b: Flat, start: int, width: int, depth: int, count: int, panel: Flat, stride: int) -> None:
    square_depth, square_count = depth - depth % WIDTH, count - count % WIDTH
    for j in range(0, square_count, WIDTH):
        for k in range(0, square_depth, WIDTH):
            transpose_square(b, start + j * width + k, width, panel, k * stride + j, stride)
    for j in range(count):
        for k in range(square_depth if j < square_count else 0, depth):
            panel[np.uint64(k * stride + j)] = b[np.uint64(start + j * width + k)]


@helper
def _tiles(
    zero: Strip,
    a: Flat,
    rows: Offsets,
    steps: Offsets,
    lines: Flat,
    stride: int,
    target: tuple[Flat, Offsets, int, Flat, bool, Number],
) -> None:
    c, c_rows, count, bias, adds, floor = target
    base = load_like(zero, bias, 0, count) if len(bias) else zero
    last = len(rows) - 1
    for i in range(0, len(rows), TILE_ROWS):
        # A short last tile repeats its last row and stores it once.
        r0, r1, r2, r3 = rows[i], rows[min(i + 1, last)], rows[min(i + 2, last)], rows[min(i + 3, last)]
        r4, r5 = rows[min(i + 4, last)], rows[min(i + 5, last)]
        r6, r7 = rows[min(i + 6, last)], rows[min(i + 7, last)]
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = zero
        for k in range(len(steps)):
            line, step = load_like(zero, lines, k * stride, 3 * WIDTH), steps[k]
            s0, s1 = s0 + a[r0 + step] * line, s1 + a[r1 + step] * line
            s2, s3 = s2 + a[r2 + step] * line, s3 + a[r3 + step] * line
            s4, s5 = s4 + a[r4 + step] * line, s5 + a[r5 + step] * line
            s6, s7 = s6 + a[r6 + step] * line, s7 + a[r7 + step] * line
        sums = (s0, s1, s2, s3, s4, s5, s6, s7)
        for row in range(TILE_ROWS):
            if i + row <= last:
                at = c_rows[np.uint64(i + row)]
                total = sums[row] + (load_like(zero, c, at, count) if adds else base)
                store(c, at, count, where_less(total, floor, floor, total))
