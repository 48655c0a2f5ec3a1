"""Kernels for sequences of differing lengths: the steps of a row from its length on are padding."""

import numpy as np

from engine.jit.kernel import Flat, Integers, Matrix, Offsets, kernel
from engine.jit.simd import WIDTH, load, store, zeros


@kernel
def drop_padding(indices: Matrix, tokens: Matrix, lengths: Integers) -> None:
    """Move each row's indices above zero to its front. An empty row keeps one 0, so that nothing divides by zero."""
    for row in range(len(lengths)):
        tokens[row, 0], count = 0, 0
        for index in indices[row]:
            if index >= 1:
                tokens[row, count] = index
                count += 1
        lengths[row] = max(count, 1)


@kernel
def fill_padding(values: Flat, lengths: Integers, steps: int, value: float) -> None:
    width = len(values) // (len(lengths) * steps)
    for row in range(len(lengths)):
        padding = values[(row * steps + lengths[row]) * width : (row + 1) * steps * width]
        for i in range(len(padding)):
            padding[i] = value


@kernel
def list_real_steps(lengths: Integers, steps: int, width: int, starts: Offsets, count: Integers) -> None:
    """Where each step that is not padding begins in [rows, steps, width], and how many there are."""
    found = 0
    for row in range(len(lengths)):
        for step in range(lengths[row]):
            starts[found + step] = (row * steps + step) * width
        found += lengths[row]
    count[0] = found


@kernel
def average_steps(x: Flat, lengths: Integers, y: Flat) -> None:
    size, width = len(x) // len(lengths), len(y) // len(lengths)
    for row in range(len(lengths)):
        for j in range(0, width, WIDTH):
            total = zeros(1)
            for step in range(lengths[row]):
                total = total + load(x, row * size + step * width + j, width - j)
            store(y, row * width + j, width - j, total / np.float32(lengths[row]))


@kernel
def share_among_steps(dy: Flat, lengths: Integers, dx: Flat) -> None:
    """The gradient of `average_steps`."""
    size, width = len(dx) // len(lengths), len(dy) // len(lengths)
    for row in range(len(lengths)):
        for j in range(0, width, WIDTH):
            share = load(dy, row * width + j, width - j) / np.float32(lengths[row])
            for step in range(lengths[row]):
                store(dx, row * size + step * width + j, width - j, share)


@kernel
def add_steps(x: Flat, other: Flat, lengths: Integers, width: int, y: Flat) -> None:
    """y = x + other in the real steps, or just x if `other` is empty."""
    size = len(y) // len(lengths)
    for row in range(len(lengths)):
        first, second, sums = x[row * size :], other[row * size :], y[row * size :][: lengths[row] * width]
        if len(other):
            for i in range(len(sums)):
                sums[i] = first[i] + second[i]
        else:
            for i in range(len(sums)):
                sums[i] = first[i]
