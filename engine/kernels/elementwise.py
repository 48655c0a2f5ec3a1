"""Small kernels that many blocks share."""

from engine.jit.kernel import Flat, Offsets, kernel
from engine.jit.simd import WIDTH, load, store, zeros


@kernel
def fill(target: Flat, value: float) -> None:
    for i in range(len(target)):
        target[i] = value


@kernel
def rescale(source: Flat, gain: float, shift: float, target: Flat) -> None:
    for i in range(len(target)):
        target[i] = source[i] * gain + shift


@kernel
def copy(source: Flat, target: Flat) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@kernel
def add_to(target: Flat, source: Flat, gain: float) -> None:
    for i in range(len(target)):
        target[i] += source[i] * gain


@kernel
def multiply_by(target: Flat, source: Flat) -> None:
    for i in range(len(target)):
        target[i] *= source[i]


@kernel
def copy_runs(source: Flat, starts: Offsets, target: Flat, places: Offsets, length: int) -> None:
    """Copy `length` values from each of `starts` to the matching one of `places`."""
    for run in range(len(starts)):
        for j in range(0, length, WIDTH):
            store(target, places[run] + j, length - j, load(source, starts[run] + j, length - j))


@kernel
def sum_rows(rows: Flat, total: Flat) -> None:
    width = len(total)
    for j in range(0, width, WIDTH):
        vector = zeros(1)
        for start in range(j, len(rows), width):
            vector = vector + load(rows, start, width - j)
        store(total, j, width - j, vector)
