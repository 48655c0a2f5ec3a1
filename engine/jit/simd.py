"""SIMD vectors: as many floats as one processor register holds, worked on at once.

The compiler vectorises long flat loops by itself, but not short ones, such as a loop over 16 channels, and it keeps no
sums in registers. Kernels of that kind use vectors, which take + - * /, mixed freely with numbers.
These are the NumPy definitions; `simd_intrinsics` gives Numba the same.
"""

import numpy as np

from engine.jit.kernel import Flat, Floats

Vector = Floats
Number = float | np.float32

_EXTENSIONS = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
HAS_AVX512 = any(name == "X86_V4" or name.startswith("AVX512") for name in _EXTENSIONS)
WIDTH = 16 if HAS_AVX512 else 8


def zeros(registers: int) -> Vector:
    """Zeros. `registers` must be a constant."""
    return np.zeros(registers * WIDTH, np.float32)


def load_like(model: Vector, array: Flat, start: int, count: int) -> Vector:
    """Up to `count` values from `start` on, filled up with zeros to the length of `model`."""
    vector = np.zeros_like(model)
    taken = np.arange(min(count, len(vector)))
    vector[taken] = array[int(start) + taken]
    return vector


def load(array: Flat, start: int, count: int) -> Vector:
    return load_like(zeros(1), array, start, count)


def store(array: Flat, start: int, count: int, vector: Vector) -> None:
    """Write the vector, or only its first `count` values."""
    taken = np.arange(min(count, len(vector)))
    array[int(start) + taken] = vector[taken]


def prefetch(array: Flat, at: int) -> None:
    """Start bringing a value's cache line near. It is only a hint, so `at` may lie outside the array."""


def prefetch_to_write(array: Flat, at: int) -> None:
    """The same, and take the line from other cores that hold it."""


def sqrt(vector: Vector) -> Vector:
    return np.sqrt(vector)


def power_of_two(exponents: Vector) -> Vector:
    """For whole exponents from -126 to 127."""
    return np.exp2(exponents)


def total(vector: Vector) -> np.float32:
    """The sum of its values."""
    return np.float32(vector.sum())


def where_less(
    left: Vector | Number, right: Vector | Number, then: Vector | Number, otherwise: Vector | Number
) -> Vector:
    return np.where(left < right, then, otherwise).astype(np.float32)


def where_equal(
    left: Vector | Number, right: Vector | Number, then: Vector | Number, otherwise: Vector | Number
) -> Vector:
    return np.where(left == right, then, otherwise).astype(np.float32)


def nonzero_bits(vector: Vector) -> np.uint64:
    """A bit for each of up to 64 values, which is set unless the value is zero."""
    return np.uint64(sum(1 << int(place) for place in np.flatnonzero(vector)))


def lowest_bit(bits: np.uint64) -> np.uint64:
    """The place of the lowest bit that is set. There must be one."""
    return np.uint64((int(bits) & -int(bits)).bit_length() - 1)


def bit_count(bits: np.uint64) -> int:
    return int(bits).bit_count()


def transpose_square(source: Flat, start: int, stride: int, target: Flat, to: int, target_stride: int) -> None:
    """Copy WIDTH rows of WIDTH values, turning rows into columns."""
    rows, columns = np.ogrid[:WIDTH, :WIDTH]
    target[to + columns * target_stride + rows] = source[start + rows * stride + columns]
