"""Copies of a part of a matrix, as it is or transposed. A stride is the distance from one row to the next."""

import numpy as np

from engine.compute.arrays import Flat, Floats
from engine.compute.kernels import Call, helper, kernel
from engine.compute.strips import WIDTH, load, store, transpose_square
from engine.compute.views import is_transposed, span_of


def copy_matrix(source: Floats, target: Floats) -> Call:
    """Either may be a slice of a matrix, and the target may be a transpose."""
    if source.shape != target.shape:
        raise ValueError("The target of a copy does not fit its source.")
    transposed = is_transposed(target)
    return copy_rows(*span_of(source), *source.shape, *span_of(target.T if transposed else target), transposed)


@kernel
def copy_rows(source: Flat, stride: int, rows: int, width: int, target: Flat, to_stride: int, transposed: int) -> None:
    if transposed:
        pack_transposed(source, stride, rows, width, target, to_stride)
    else:
        pack(source, stride, rows, width, target, to_stride)


@helper
def pack(source: Flat, stride: int, rows: int, width: int, target: Flat, target_stride: int) -> None:
    for i in range(rows):
        for j in range(0, width, WIDTH):
            store(target, i * target_stride + j, width - j, load(source, i * stride + j, width - j))


@helper
def pack_transposed(source: Flat, stride: int, rows: int, width: int, target: Flat, target_stride: int) -> None:
    if rows < WIDTH or width < WIDTH:
        for i in range(rows):
            for j in range(width):
                target[np.uint64(j * target_stride + i)] = source[np.uint64(i * stride + j)]
        return
    # A last square that would stick out overlaps the one before it instead.
    for row in range(0, rows, WIDTH):
        for column in range(0, width, WIDTH):
            i, j = min(row, rows - WIDTH), min(column, width - WIDTH)
            transpose_square(source, i * stride + j, stride, target, j * target_stride + i, target_stride)
