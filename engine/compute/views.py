"""Ways to hand a kernel a matrix that is a slice, a transpose or a set of patches, without copying it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from engine.compute.arrays import Floats, Offsets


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
