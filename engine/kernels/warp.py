"""Moves each picture of a batch at random: flipped, shifted, turned or zoomed about its middle."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from engine.jit.kernel import Flat, Integers, Matrix, helper, kernel
from engine.kernels.random import key_of, uniform

ZERO, HALF, ONE, TWO = float32(0), float32(0.5), float32(1), float32(2)
_DRAWS = 6


class Limits(NamedTuple):
    """The most that a picture is moved. Shifts are in pixels, the turn is in radians, and the zoom is a share."""

    flips_down: int = 0
    flips_across: int = 0
    shift_down: int = 0
    shift_across: int = 0
    turn: float = 0.0
    zoom: float = 0.0


@kernel
def draw_maps(
    flips_down: int,
    flips_across: int,
    shift_down: int,
    shift_across: int,
    turn: float,
    zoom: float,
    maps: Matrix,
    clock: Integers,
    salt: int,
    first_row: int,
) -> None:
    """Each row of `maps` is a 2 × 3 affine map from an output pixel to the place that it shows."""
    key = key_of(clock, salt)
    for row in range(len(maps)):
        at = (first_row + row) * _DRAWS
        down = -ONE if flips_down and uniform(key, at) < HALF else ONE
        across = -ONE if flips_across and uniform(key, at + 1) < HALF else ONE
        sine, cosine = _sine_and_cosine((uniform(key, at + 2) * TWO - ONE) * turn)
        size = ONE + (uniform(key, at + 3) * TWO - ONE) * zoom
        maps[row, 0], maps[row, 1] = down * cosine / size, down * sine / size
        maps[row, 3], maps[row, 4] = -across * sine / size, across * cosine / size
        maps[row, 2] = int(uniform(key, at + 4) * (2 * shift_down + 1)) - shift_down
        maps[row, 5] = int(uniform(key, at + 5) * (2 * shift_across + 1)) - shift_across


@helper
def _sine_and_cosine(angle: float32) -> tuple[float32, float32]:
    """By their series, since cached kernels are loaded without the C library."""
    sine, cosine, term = 0.0, 0.0, 1.0
    for power in range(0, 24, 2):
        cosine += term
        term *= float(angle) / (power + 1)
        sine += term
        term *= -float(angle) / (power + 2)
    return float32(sine), float32(cosine)


@kernel
def warp(x: Flat, height: int, width: int, maps: Matrix, is_gradient: int, y: Flat) -> None:
    """Sample x between its four nearest pixels, repeating its edges. With `is_gradient`, add y back to x instead."""
    channels = len(x) // (len(maps) * height * width)
    middle_down, middle_across = float32(height - 1) * HALF, float32(width - 1) * HALF
    line, to = np.uint64(width * channels), np.uint64(0)
    for row in range(len(maps)):
        for i in range(height):
            for j in range(width):
                down, across = float32(i) - middle_down, float32(j) - middle_across
                top, below = _between(maps[row, 0] * down + maps[row, 1] * across + maps[row, 2] + middle_down, height)
                left, right = _between(
                    maps[row, 3] * down + maps[row, 4] * across + maps[row, 5] + middle_across, width
                )
                at = np.uint64(((row * height + top) * width + left) * channels)
                lower, next_to = line if below else np.uint64(0), np.uint64(channels if right else 0)
                for _channel in range(channels):
                    if is_gradient:
                        x[at] += y[to] * (ONE - below) * (ONE - right)
                        x[at + next_to] += y[to] * (ONE - below) * right
                        x[at + lower] += y[to] * below * (ONE - right)
                        x[at + lower + next_to] += y[to] * below * right
                    else:
                        upper = x[at] + (x[at + next_to] - x[at]) * right
                        under = x[at + lower] + (x[at + lower + next_to] - x[at + lower]) * right
                        y[to] = upper + (under - upper) * below
                    at, to = at + np.uint64(1), to + np.uint64(1)


@helper
def _between(place: float32, length: int) -> tuple[int, float32]:
    """The pixel at or before a place, and the share of the way to the next one."""
    place = min(max(place, ZERO), float32(length - 1))
    return int(place), place - float32(int(place))
