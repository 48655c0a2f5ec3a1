"""The array types and helpers that every layer of the engine uses."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Shape = tuple[int, ...]
"""One sample's size, channels last: (values,), (length, channels) or (height, width, channels)."""
Rows = NDArray[np.int64]
Item = TypeVar("Item", bound=np.generic)
Array = NDArray[Any]
_CELLS_AT_ONCE = 1 << 20


def evenly(items: NDArray[Item], most: int) -> NDArray[Item]:
    """At most `most` of the items, from all over, with the first and the last among them."""
    return items if len(items) <= most else items[np.linspace(0, len(items) - 1, most, dtype=np.int64)]


def spans(rows: int, width: int) -> Iterator[slice]:
    """Runs of rows that are small enough to work on at once."""
    step = max(1, _CELLS_AT_ONCE // max(1, width))
    return (slice(start, min(rows, start + step)) for start in range(0, rows, step))


def spans_of(widths: Iterable[int]) -> list[slice]:
    """Where each of these lies when they are laid side by side."""
    return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]
