"""The inner loops of the product: a few columns of c from a panel of b, with the sums held in registers.

While b is finite, a zero of `a` adds nothing, so the loop that skips zeros gives the same bits as the other.
`zero` is a strip as long as a line of the panel.
"""

from typing import NamedTuple

import numpy as np

from engine.compute.arrays import Bits, Flat, Offsets
from engine.compute.kernels import helper
from engine.compute.strips import HAS_AVX512, WIDTH, Number, Strip, load_like, lowest_bit, store, where_less

# A dense tile's sums fill most of the registers, of which AVX-512 has twice as many as other processors.
TILE_ROWS, TILE_COLUMNS = (8, 3 * WIDTH) if HAS_AVX512 else (6, 2 * WIDTH)
ONE = np.uint64(1)


class Target(NamedTuple):
    """Where sums go: `width` columns of c. They go on from what c holds if it `resumes`."""

    c: Flat
    rows: Offsets
    width: int
    resumes: bool
    adds: bool
    bias: Flat
    floor: Number


@helper
def dense_tiles(zero: Strip, a: Flat, rows: Offsets, steps: Offsets, lines: Flat, target: Target) -> None:
    """Several rows at a time share each line. The compiler drops the sums of those past TILE_ROWS."""
    last, base = len(rows) - 1, _bias(zero, target)
    for i in range(0, len(rows), TILE_ROWS):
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
def sparse_rows(zero: Strip, a: Flat, rows: Offsets, marks: Bits, lines: Flat, target: Target) -> None:
    """One row at a time visits only the lines that it needs, for which its mark has a bit."""
    base = _bias(zero, target)
    for i in range(len(rows)):
        start, left, total = rows[i], marks[i], _begin(zero, target, i)
        while left:
            k = lowest_bit(left)
            total, left = total + a[start + k] * _line(zero, lines, k), left & (left - ONE)
        _finish(total, base, target, i)


@helper
def _line(zero: Strip, lines: Flat, step: int | np.uint64) -> Strip:
    return load_like(zero, lines, int(step) * len(zero), len(zero))


@helper
def _bias(zero: Strip, target: Target) -> Strip:
    return load_like(zero, target.bias, 0, target.width if len(target.bias) else 0)


@helper
def _begin(zero: Strip, target: Target, row: int) -> Strip:
    return load_like(zero, target.c, target.rows[np.uint64(row)], target.width) if target.resumes else zero


@helper
def _finish(sums: Strip, bias: Strip, target: Target, row: int) -> None:
    at = target.rows[np.uint64(row)]
    total = sums + (load_like(sums, target.c, at, target.width) if target.adds else bias)
    store(target.c, at, target.width, where_less(total, target.floor, target.floor, total))
