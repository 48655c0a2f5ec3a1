"""A matrix product for use inside kernels, such as for one head of attention or one step of a recurrent layer.

Its factors are small and already in the cache, so unlike `matmul` it copies nothing and looks for no zeros.
"""

import numpy as np

from engine.jit.kernel import Flat, helper, subroutine
from engine.jit.simd import WIDTH, Vector, load_like, store, zeros

Strided = tuple[Flat, int, int]
"""A matrix whose cell (i, k) is values[i * row_stride + k * column_stride]."""
Rows = tuple[Flat, int]
"""A matrix whose cell (i, j) is values[i * row_stride + j]."""


@subroutine
def small_matmul(a: Strided, b: Rows, c: Rows, rows: int, depth: int, width: int, adds: int) -> None:
    """c = a·b, or c += a·b. The rows of b are read in whole vectors, so up to WIDTH values must follow its last one."""
    column = 0
    while column < width:
        # A vector's length must be a constant, so each has its own call. Four vectors go faster as two and two.
        vectors = -(-(width - column) // WIDTH)
        if vectors == 1:
            column += _tiles(zeros(1), a, b, c, rows, depth, column, width - column, adds)
        elif vectors in (2, 4):
            column += _tiles(zeros(2), a, b, c, rows, depth, column, width - column, adds)
        else:
            column += _tiles(zeros(3), a, b, c, rows, depth, column, width - column, adds)


@helper
def _tiles(
    zero: Vector, a: Strided, b: Rows, c: Rows, rows: int, depth: int, column: int, count: int, adds: int
) -> int:
    """Make as many columns as `zero` has, and say how many. The compiler drops the sums past a tile's height."""
    (values, row_stride, column_stride), height = a, 8 if len(zero) == WIDTH else 4
    last = (rows - 1) * row_stride
    for i in range(0, rows, height):
        # A short last tile repeats its last row and stores it once.
        r0 = i * row_stride
        r1, r2, r3 = min(r0 + row_stride, last), min(r0 + 2 * row_stride, last), min(r0 + 3 * row_stride, last)
        r4, r5 = min(r0 + 4 * row_stride, last), min(r0 + 5 * row_stride, last)
        r6, r7 = min(r0 + 6 * row_stride, last), min(r0 + 7 * row_stride, last)
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = zero
        for k in range(depth):
            line, at = load_like(zero, b[0], k * b[1] + column, len(zero)), k * column_stride
            s0, s1 = s0 + values[np.uint64(r0 + at)] * line, s1 + values[np.uint64(r1 + at)] * line
            s2, s3 = s2 + values[np.uint64(r2 + at)] * line, s3 + values[np.uint64(r3 + at)] * line
            s4, s5 = s4 + values[np.uint64(r4 + at)] * line, s5 + values[np.uint64(r5 + at)] * line
            s6, s7 = s6 + values[np.uint64(r6 + at)] * line, s7 + values[np.uint64(r7 + at)] * line
        sums = (s0, s1, s2, s3, s4, s5, s6, s7)
        for row in range(height):
            if i + row < rows:
                at = (i + row) * c[1] + column
                store(c[0], at, count, sums[row] + load_like(zero, c[0], at, count) if adds else sums[row])
    return len(zero)
