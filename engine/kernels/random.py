"""Random numbers as a hash of (seed, step, block, position), so that they do not depend on lanes or threads."""

from typing import NamedTuple

import numpy as np

from engine.jit.kernel import Flat, Integers, helper, kernel

# The clock is the state that a running program keeps between its steps.
SEED, STEP, NEXT_ROW, EPOCH = range(4)
CLOCK_SIZE = 4

LOW_32 = 0xFFFFFFFF
UNIT = np.float32(2.0**-24)


class Stream(NamedTuple):
    """The operands of a kernel that draws. `first_row` is the place in the batch where the lane's rows begin."""

    clock: Integers
    salt: int
    first_row: int


@helper
def scramble(number: int) -> int:
    """32 well-mixed bits. The constants come from Chris Wellons's hash prospector (public domain)."""
    return int(_mixed(_mixed(_mixed(np.uint32(number & LOW_32), 16, 0x21F0AAAD), 15, 0x735A2D97), 15, 1))


@helper
def _mixed(bits: np.uint32, shift: int, factor: int) -> np.uint32:
    # Each step is cut to 32 bits, or the compiler would work on vectors of 64-bit numbers.
    return np.uint32(int(np.uint32(bits ^ (bits >> shift))) * factor & LOW_32)


@helper
def key_of(clock: Integers, salt: int) -> int:
    return scramble(scramble(scramble(clock[SEED]) + clock[STEP]) + salt)


@helper
def uniform(key: int, position: int) -> np.float32:
    """From 0 up to, but not including, 1."""
    return np.float32(np.int32(scramble(key + position) >> 8)) * UNIT


@helper
def _dropout_factor(key: int, position: int, rate: float) -> np.float32:
    """Zero with the chance `rate`, and otherwise what keeps the mean at 1. It is `uniform` in 32-bit whole numbers."""
    draw = np.int32(scramble(int(np.uint32((key & LOW_32) + int(np.uint32(position)) & LOW_32))) >> 8)
    return np.float32(0) if draw < np.int32(np.ceil(rate / UNIT)) else np.float32(1 / (1 - rate))


@kernel
def drop_values(
    x: Flat, y: Flat, mask: Flat, width: int, rate: float, clock: Integers, salt: int, first_row: int
) -> None:
    """y = x · mask, for a mask that is drawn here."""
    key = key_of(clock, salt) + first_row * width
    for i in range(len(mask)):
        mask[i] = factor = _dropout_factor(key, i, rate)
        y[i] = x[i] * factor


@kernel
def drop_in_place(y: Flat, width: int, rate: float, clock: Integers, salt: int, first_row: int) -> None:
    """`drop_values` after relu, which needs no mask: a value that is zero has no gradient either way."""
    key = key_of(clock, salt) + first_row * width
    for i in range(len(y)):
        y[i] *= _dropout_factor(key, i, rate)


@kernel
def dropped_relu_gradient(dy: Flat, y: Flat, rate: float) -> None:
    kept = np.float32(1 / (1 - rate))
    for i in range(len(dy)):
        dy[i] *= kept if y[i] > 0 else np.float32(0)


@kernel
def shuffle(order: Integers, clock: Integers) -> None:
    key = key_of(clock, -1)
    for i in range(len(order) - 1, 0, -1):
        other = (scramble(key + i) * (i + 1)) >> 32
        order[i], order[other] = order[other], order[i]
