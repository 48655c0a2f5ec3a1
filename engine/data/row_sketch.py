"""A Bloom filter of the rows that a model trained on, so that `evaluate` can tell when it is given them again.

It holds no rows, and is weak on purpose. A row's inputs set one bit out of four for each row, so over a fifth of all
other rows pass too: a batch of rows gives itself away, and a single row cannot be shown to have been there. Someone
who knows all the inputs of a row can still rule it out. Targets and left-out columns play no part.
"""

import math
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.arrays import Array, evenly, spans

Hashes = NDArray[np.uint64]

MOST_BYTES = 8192
_BITS_PER_ROW = 4
_MOST_VALUES = 2048
_FALSE_ALARMS = 1e-4
_LEAST_SHARE = 0.05


class RowSketch(msgspec.Struct, frozen=True):
    """One row in `stride` is entered, picked by its hash. `chance` is how often a new row passes."""

    bits: Annotated[bytes, msgspec.Meta(min_length=1, max_length=MOST_BYTES)]
    stride: Annotated[int, msgspec.Meta(ge=1, le=2**31)]
    chance: Annotated[float, msgspec.Meta(gt=0, le=1)]

    def share_seen(self, values: Array) -> float:
        """About what share of these encoded rows were entered, or 0 if chance could explain those that pass."""
        bits = np.unpackbits(np.frombuffer(self.bits, np.uint8))
        passed = bits[_places(np.unique(_hashes(values)), self.stride, len(bits))]
        rate, chance = float(passed.mean()) if len(passed) else 0.0, self.chance
        if rate <= chance:
            return 0
        # Chernoff's bound on so many passing by chance.
        divergence = sum(p * math.log(p / q) for p, q in ((rate, chance), (1 - rate, 1 - chance)) if p)
        share = (rate - chance) / (1 - chance)
        return share if len(passed) * divergence > -math.log(_FALSE_ALARMS) and share >= _LEAST_SHARE else 0


def sketch_rows(*parts: Array) -> RowSketch:
    """Each part holds encoded rows, so that another spelling, key or file name changes nothing."""
    hashes, counts = np.unique(np.concatenate([_hashes(values) for values in parts]), return_counts=True)
    stride = math.ceil(len(hashes) * _BITS_PER_ROW / (8 * MOST_BYTES))
    bits = np.zeros(8 * math.ceil(len(hashes) * _BITS_PER_ROW / stride / 8), np.uint8)
    bits[_places(hashes, stride, len(bits))] = 1
    # Good and Turing's estimate of how often a new row equals an old one without being it.
    repeats = 1 - np.count_nonzero(counts == 1) / counts.sum()
    return RowSketch(np.packbits(bits).tobytes(), stride, float(repeats + (1 - repeats) * bits.mean()))


def _places(hashes: Hashes, stride: int, size: int) -> Hashes:
    return (hashes[hashes % np.uint64(stride) == 0] >> np.uint64(32)) % np.uint64(size)


def _hashes(values: Array) -> Hashes:
    """Saved models rely on these, so they must be the same in every version and on every machine."""
    rows = values.reshape(len(values), -1)
    taken = evenly(np.arange(rows.shape[1]), _MOST_VALUES)
    factors = _mixed(np.arange(1, len(taken) + 1, dtype=np.uint64)) | np.uint64(1)
    hashes = np.empty(len(rows), np.uint64)
    for span in spans(len(rows), len(taken)):
        some = rows[span][:, taken].astype(np.float32)
        # Gaps have many bit patterns, and zero has two.
        some[np.isnan(some)] = np.inf
        hashes[span] = np.ascontiguousarray(some + np.float32(0)).view(np.uint32) @ factors
    return _mixed(hashes)


def _mixed(numbers: Hashes) -> Hashes:
    """SplitMix64's finaliser."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers = (numbers ^ (numbers >> np.uint64(shift))) * np.uint64(factor)
    return numbers ^ (numbers >> np.uint64(31))
