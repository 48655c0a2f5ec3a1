"""Kernels over windows. A window is the runs of values at `origins[i] + taps[k]`, and gives run i of the output."""

from typing import NamedTuple

from engine.jit.kernel import Flat, Offsets, kernel
from engine.jit.simd import WIDTH, load, store, where_equal, where_less, zeros


class Windows(NamedTuple):
    origins: Offsets
    taps: Offsets
    length: int


@kernel
def pick_extreme(x: Flat, origins: Offsets, taps: Offsets, length: int, sign: float, y: Flat) -> None:
    """The largest value of each window, or with a sign of -1 the smallest."""
    for i in range(len(origins)):
        for j in range(0, length, WIDTH):
            best = load(x, origins[i] + taps[0] + j, length - j) * sign
            for tap in taps[1:]:
                values = load(x, origins[i] + tap + j, length - j) * sign
                best = where_less(best, values, values, best)
            store(y, i * length + j, length - j, best * sign)


@kernel
def pick_median(x: Flat, origins: Offsets, taps: Offsets, length: int, y: Flat) -> None:
    """The median is the largest value that no more than half of the window lies below."""
    for i in range(len(origins)):
        for j in range(0, length, WIDTH):
            median = zeros(1) - 3e38
            for tap in taps:
                values, below = load(x, origins[i] + tap + j, length - j), zeros(1)
                for other in taps:
                    below = below + where_less(load(x, origins[i] + other + j, length - j), values, 1, 0)
                median = where_less(len(taps) // 2, below, median, where_less(median, values, values, median))
            store(y, i * length + j, length - j, median)


@kernel
def return_to_picked(
    x: Flat, origins: Offsets, taps: Offsets, length: int, y: Flat, dy: Flat, adds: int, dx: Flat
) -> None:
    """Give each window's gradient to the first of its values that equals the output."""
    for i in range(len(origins)):
        for j in range(0, length, WIDTH):
            picked, left = load(y, i * length + j, length - j), load(dy, i * length + j, length - j)
            for tap in taps:
                at = origins[i] + tap + j
                share = where_equal(load(x, at, length - j), picked, left, 0)
                left = left - share
                store(dx, at, length - j, share + load(dx, at, length - j) if adds else share)


@kernel
def weighted_window_sum(x: Flat, origins: Offsets, taps: Offsets, length: int, shares: Flat, y: Flat) -> None:
    """The sum of each window's values, weighted by `shares`."""
    for i in range(len(origins)):
        for j in range(0, length, WIDTH):
            total = zeros(1)
            for k in range(len(taps)):
                total = total + load(x, origins[i] + taps[k] + j, length - j) * shares[k]
            store(y, i * length + j, length - j, total)


@kernel
def scatter_to_windows(y: Flat, origins: Offsets, taps: Offsets, length: int, shares: Flat, x: Flat) -> None:
    """The reverse of `weighted_window_sum`: add each run of y to all of its window."""
    for i in range(len(origins)):
        for j in range(0, length, WIDTH):
            values = load(y, i * length + j, length - j)
            for k in range(len(taps)):
                at = origins[i] + taps[k] + j
                store(x, at, length - j, load(x, at, length - j) + values * shares[k])
