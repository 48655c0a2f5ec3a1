"""Hands a kernel a matrix that is a slice, a transpose or a set of patches, and copies such matrices."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from engine.jit.kernel import Call, Flat, Floats, Offsets, helper, kernel
from engine.jit.simd import WIDTH, load, store, transpose_square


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


def as_rows(values: Floats) -> Floats:
    """A matrix with a row for each run of the last axis."""
    return values.reshape(-1, values.shape[-1])


def view_of(matrix: Floats) -> View:
    values, stride = span_of(matrix)
    return View(values, offsets((len(matrix), stride)), offsets((matrix.shape[1], 1)))


def span_of(matrix: Floats) -> tuple[Floats, int]:
    """The memory from a matrix's first value to its last, and its stride: the distance from one row to the next."""
    rows, width = matrix.shape
    if width > 1 and matrix.strides[1] != matrix.itemsize:
        raise ValueError("The values of a row are not adjacent.")
    if matrix.flags.c_contiguous:
        return matrix.reshape(-1), width
    stride = matrix.strides[0] // matrix.itemsize
    return as_strided(matrix, ((rows - 1) * stride + width,), (matrix.itemsize,)), stride


def is_transposed(matrix: Floats) -> bool:
    """Whether it lies in memory column by column."""
    return matrix.strides[0] == matrix.itemsize < matrix.strides[1]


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
