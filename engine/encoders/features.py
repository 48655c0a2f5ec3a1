"""The features that the Input block makes, batch by batch, from the compact slots of an encoded row."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

import numpy as np

from engine.arrays import Array

SOFT_LIMIT = 3.0


class Rule(IntEnum):
    """How a slot's value v becomes a feature. Every rule but GAP reads a gap as v = 0."""

    VALUE = 0  # v
    SOFT_CLIP = 1  # v / sqrt(1 + (v / SOFT_LIMIT)²)
    GAP = 2  # 1 for a gap, else 0
    MATCH = 3  # 1 if v == start, else 0
    BIN = 4  # (clip((v - start) / (end - start), 0, 1) - centre) / 2
    # `end` pairs of (index, weight) fill the slots from `slot` on, and a weight of 0 pads them.
    BAG = 5  # the sum of the weights whose index == start


class Feature(NamedTuple):
    slot: int
    rule: Rule
    start: float = 0.0
    end: float = 1.0
    centre: float = 0.0


def as_table(features: Sequence[Feature]) -> Array:
    """[fields, features]"""
    return np.fromiter(chain.from_iterable(features), np.float64).reshape(-1, len(Feature._fields)).T
