"""The one matrix product behind every dense and convolutional layer, forwards and backwards.

    c[c_rows[i] + j] = Σ a[a_rows[i] + a_steps[k]] · b[k, j]

Reading `a` through two tables of offsets makes a transposed matrix, or all the patches of a picture, without a copy.
Where relu or dropout has left many zeros in `a`, they are skipped. Either way each sum runs over k in order, so a
row's result does not depend on the rows beside it. Only with `adds` may it, in the last bit.
"""

import numpy as np

from engine.compute.arena import CACHE_LINE
from engine.compute.arrays import Bits, Flat, Floats, Offsets
from engine.compute.kernels import Call, helper, kernel
from engine.compute.packing import pack, pack_transposed
from engine.compute.strips import WIDTH, bit_count, blank, load_like, nonzero_bits
from engine.compute.tiles import TILE_COLUMNS, Target, dense_tiles, sparse_rows
from engine.compute.views import View, is_transposed, span_of

# The rows of b that are worked on at a time, so that they stay in the fastest cache.
DEPTH = 192
# Skipping zeros reads b far more often, so then its panel must fit the smallest of those caches with room to spare.
SPARSE_PANEL = 6144
PANEL_SIZE = max(DEPTH * TILE_COLUMNS, SPARSE_PANEL)
MARK_BITS = 64
MARK_STRIPS = MARK_BITS // WIDTH

# Skipping pays where c is wider than NARROW, and no more than this share of `a` is left in a sample of its rows.
NARROW = 2 * WIDTH
SPARSE_SHARE = 0.7
SAMPLED_ROWS = 16
FEW_ROWS = 4

# How b lies in memory. Only rows that are aligned to cache lines are fast to read where they are.
ALIGNED, UNALIGNED, TRANSPOSED = range(3)
NO_BIAS = np.zeros(0, np.float32)


def product(
    a: View,
    b: Floats,
    c: View,
    panel: Floats,
    marks: Bits,
    *,
    bias: Floats = NO_BIAS,
    floor: float = -np.inf,
    adds: bool = False,
) -> Call:
    """c = max(a·b + bias, floor), or c += a·b with `adds`, in which case the rows of c may overlap.

    b may be a slice or the transpose of a matrix. The columns of c must be adjacent. `panel` is scratch of PANEL_SIZE,
    and `marks` is scratch for each row.
    """
    width, depth = len(c.columns), len(a.columns)
    inside = all(int(view.rows[-1]) + int(view.columns[-1]) < view.values.size for view in (a, c))
    if not inside or len(a.rows) != len(c.rows) or b.shape != (depth, width) or bias.size not in (0, width):
        raise ValueError("The matrices of a product do not fit each other.")
    form = TRANSPOSED if is_transposed(b) else UNALIGNED if b.ctypes.data % CACHE_LINE else ALIGNED
    stored = span_of(b.T if form == TRANSPOSED else b)
    return multiply(*a, *stored, form, c.values, c.rows, width, bias, floor, adds, panel, marks)


@kernel
def multiply(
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
    panel: Flat,
    marks: Bits,
) -> None:
    depth = len(a_steps)
    sparse = width > NARROW and _goes_by_rows(a, a_rows, a_steps)
    deepest = min(SPARSE_PANEL // _line_length(width, sparse), MARK_BITS) if sparse else DEPTH
    blocks = -(-depth // deepest)
    share = _whole_strips(-(-depth // blocks))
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
            target = Target(c[column:], c_rows, count, first > 0 and not adds, adds != 0, offsets[column:], lowest)
            # A strip's length must be a constant, so each has its own call. Only sparse lines are over three strips.
            if length == WIDTH:
                dense_tiles(blank(1), a, a_rows, steps, lines, target)
            elif length == 2 * WIDTH:
                dense_tiles(blank(2), a, a_rows, steps, lines, target)
            elif length == 3 * WIDTH:
                dense_tiles(blank(3), a, a_rows, steps, lines, target)
            elif length == 4 * WIDTH:
                sparse_rows(blank(4), a[steps[0] :], a_rows, marks, lines, target)
            else:
                sparse_rows(blank(8), a[steps[0] :], a_rows, marks, lines, target)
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
    return nonzero_bits(load_like(blank(MARK_STRIPS), a, start, count))


@helper
def _line_length(columns: int, sparse: bool) -> int:
    """How many of the columns that are left to take at once, in whole strips."""
    if sparse and columns > NARROW:
        return 8 * WIDTH if columns > 6 * WIDTH else 4 * WIDTH
    # Two tiles of two registers are faster than one of three and one of one.
    if TILE_COLUMNS < columns <= TILE_COLUMNS + WIDTH:
        return 2 * WIDTH
    return min(_whole_strips(columns), TILE_COLUMNS)


@helper
def _whole_strips(count: int) -> int:
    return -(-count // WIDTH) * WIDTH
