"""Depthwise convolution: each channel has a filter of its own. Windows are cut at the edges, so nothing is padded."""

from typing import NamedTuple

import numpy as np

from engine.jit.kernel import Flat, IntegerTable, helper, kernel
from engine.jit.simd import WIDTH, Number, Vector, load, load_like, store, where_less, zeros


class Window(NamedTuple):
    """The part of one window that lies inside the picture. Places and strides count values."""

    x_start: int
    x_stride: int
    weights_start: int
    weights_stride: int
    height: int
    width: int
    channels: int


@helper
def _window(down: IntegerTable, across: IntegerTable, i: int, j: int, line: int, size: int, channels: int) -> Window:
    x_start, weights_start = down[i, 0] * line + across[j, 0] * channels, (down[i, 1] * size + across[j, 1]) * channels
    return Window(x_start, line, weights_start, size * channels, down[i, 2], across[j, 2], channels)


@helper
def _weigh(
    zero: Vector, count: int, first: int, x: Flat, weights: Flat, bias: Flat, floor: Number, window: Window, y: Flat
) -> int:
    """Make `count` channels of one output pixel from `first` on, and give the next channel."""
    total = load_like(zero, bias, first, count)
    for i in range(window.height):
        at, tap = window.x_start + i * window.x_stride + first, window.weights_start + i * window.weights_stride + first
        for _column in range(window.width):
            total = total + load_like(zero, x, at, count) * load_like(zero, weights, tap, count)
            at, tap = at + window.channels, tap + window.channels
    store(y, first, count, where_less(total, floor, floor, total))
    return first + count


@kernel
def depthwise_sums(
    x: Flat,
    rows: int,
    line: int,
    down: IntegerTable,
    across: IntegerTable,
    size: int,
    weights: Flat,
    bias: Flat,
    floor: float,
    y: Flat,
) -> None:
    """y = max(sums, floor). A line of a picture has `line` values. `down` and `across` are from `Slide.clipped`."""
    channels, place = len(bias), 0
    for row in range(rows):
        picture = x[row * (len(x) // rows) :]
        for i in range(len(down)):
            for j in range(len(across)):
                window, pixel, done = _window(down, across, i, j, line, size, channels), y[np.uint64(place) :], 0
                # A vector's length must be a constant, so each has its own call.
                while channels - done >= 8 * WIDTH:
                    done = _weigh(zeros(8), 8 * WIDTH, done, picture, weights, bias, floor, window, pixel)
                if channels - done >= 4 * WIDTH:
                    done = _weigh(zeros(4), 4 * WIDTH, done, picture, weights, bias, floor, window, pixel)
                if channels - done >= 2 * WIDTH:
                    done = _weigh(zeros(2), 2 * WIDTH, done, picture, weights, bias, floor, window, pixel)
                if channels - done >= WIDTH:
                    done = _weigh(zeros(1), WIDTH, done, picture, weights, bias, floor, window, pixel)
                if channels > done:
                    _weigh(zeros(1), channels - done, done, picture, weights, bias, floor, window, pixel)
                place += channels


@kernel
def depthwise_gradients(
    x: Flat,
    rows: int,
    line: int,
    down: IntegerTable,
    across: IntegerTable,
    size: int,
    weights: Flat,
    dy: Flat,
    weights_gradient: Flat,
    dx: Flat,
) -> None:
    """Add to each of the two gradients that is not empty."""
    channels, place = len(weights) // (size * size), 0
    for row in range(rows):
        for i in range(len(down)):
            for j in range(len(across)):
                window = _window(down, across, i, j, line, size, channels)
                for tap_row in range(window.height):
                    at = row * (len(x) // rows) + window.x_start + tap_row * line
                    tap = window.weights_start + tap_row * window.weights_stride
                    for step in range(0, window.width * channels, channels):
                        if len(weights_gradient):
                            _add_products(x, at + step, dy, place, channels, weights_gradient, tap + step)
                        if len(dx):
                            _add_products(weights, tap + step, dy, place, channels, dx, at + step)
                place += channels


@helper
def _add_products(a: Flat, a_start: int, b: Flat, b_start: int, count: int, target: Flat, start: int) -> None:
    for k in range(0, count, WIDTH):
        product = load(a, a_start + k, count - k) * load(b, b_start + k, count - k)
        store(target, start + k, count - k, load(target, start + k, count - k) + product)
