"""A sparse matrix for code outside a compiled program, with the products of the embedding bag."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.jit.kernel import Floats
from engine.jit.loader import as_function
from engine.jit.simd import WIDTH
from engine.kernels.lookup import Bag, look_up, table_gradient


@dataclass(frozen=True)
class SparseMatrix:
    """The features of a bag as [rows, features]. It must have a row."""

    bag: Bag

    def __len__(self) -> int:
        return len(self.bag.counts)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.bag.gains)

    def __matmul__(self, matrix: Floats) -> Floats:
        table, sums = _padded(matrix), _padded(np.zeros((len(self), matrix.shape[1]), np.float32))
        as_function(look_up(*self.bag, table, table.shape[1], self._scratch(), sums))()
        return sums[:, : matrix.shape[1]]

    def transposed_times(self, matrix: Floats) -> Floats:
        dy, places = _padded(matrix), np.arange(self.shape[1], dtype=np.uint32)
        product = np.zeros((len(places), dy.shape[1]), np.float32)
        as_function(table_gradient(*self.bag, dy, places, self._scratch(), product))()
        return product[:, : matrix.shape[1]]

    def variances(self) -> NDArray[np.float64]:
        """Of each feature. An index that is repeated within a row counts as so many separate values."""
        bag, (rows, width) = self.bag, self.shape
        used = (np.arange(len(bag.indices) // rows) < bag.counts[:, np.newaxis]).ravel()
        indices, weights = bag.indices[used], bag.weights[used].astype(np.float64)
        means, squares = (np.bincount(indices, values, width) / rows for values in (weights, weights**2))
        variances = np.maximum(squares - means**2, 0)
        for (first, count), reached in zip(bag.bin_runs, (bag.bins + bag.shares).reshape(-1, rows), strict=True):
            filled = (reached[:, np.newaxis] - np.arange(count)).clip(0, 1)
            variances[first : first + count] = (filled * bag.gains[first : first + count]).var(axis=0)
        return variances

    def _scratch(self) -> Floats:
        return np.empty(self.bag.scratch_size, np.float32)


def _padded(matrix: Floats) -> Floats:
    """With rows of whole vectors."""
    padded = np.zeros((len(matrix), -(-matrix.shape[1] // WIDTH) * WIDTH), np.float32)
    padded[:, : matrix.shape[1]] = matrix
    return padded
