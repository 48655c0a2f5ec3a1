"""The memory of a program, all set aside before it runs."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from engine.errors import UserError
from engine.jit.system import free_memory
from engine.language import _

CACHE_LINE = 64
LINE = CACHE_LINE // 4
"""The float32 values in a cache line."""
# Products address an array through 32-bit offsets.
MAX_ARRAY_VALUES = 2**31
ALWAYS_AFFORDABLE = 2**26


def whole_lines(values: int) -> int:
    return -(-values // LINE) * LINE


class Arena:
    """Named arrays that start as zeros. A name gives the same memory again, so that a short batch needs no more."""

    def __init__(self) -> None:
        self._arrays: dict[Hashable, NDArray[Any]] = {}
        self._bytes = 0
        self._limit: int | None = None

    def take(self, name: Hashable, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
        size = math.prod(shape)
        if name not in self._arrays or len(self._arrays[name]) < size:
            self._arrays[name] = self._allocate(size, np.dtype(dtype))
        return self._arrays[name][:size].reshape(shape)

    def _allocate(self, size: int, dtype: np.dtype[Any]) -> NDArray[Any]:
        # Zeros take no real memory until they are written, so a refusal comes before any is used.
        self._bytes += size * dtype.itemsize
        if self._bytes > ALWAYS_AFFORDABLE:
            self._limit = self._limit or free_memory()
            if self._bytes > self._limit or size > MAX_ARRAY_VALUES:
                message = _(
                    "This network needs more than the {free:.1f} GB of free memory. Make it or its batch smaller."
                )
                raise UserError(message.format(free=self._limit / 1e9))
        # Whole cache lines keep the lanes from slowing each other, and vectors from straddling two lines.
        raw = np.zeros(size * dtype.itemsize + 2 * CACHE_LINE, np.uint8)
        start = -raw.ctypes.data % CACHE_LINE
        return raw[start : start + size * dtype.itemsize].view(dtype)
