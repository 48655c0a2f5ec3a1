"""Deals rows out to training, validation and control. Only arrays come in, so no input column can sway it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Rows

DEFAULT_CONTROL = 0.2
DEFAULT_VALIDATION = 0.15
FEWEST_TO_SPLIT = 30
NATURAL_SHARE, MOST_OF_ONE_ROW = 0.01, 0.05
"""A row that is this much of a table repeats by its nature: as a rule, and even if chance cannot explain it."""


@dataclass(frozen=True, eq=False)
class Split:
    """Indices of a table's rows, ascending. `unlabelled` rows have no target and are offered for prediction."""

    training: Rows
    validation: Rows
    control: Rows
    unlabelled: Rows


def shuffled_order(units: Rows, strata: Rows, seed: int) -> Rows:
    """Each row's turn in a shuffled queue, any stretch of which holds the strata in their true proportions.

    Rows of one unit share a turn. Every stratum has a unit at the very front, so that training sees each class.
    """
    _units, first_rows, unit_of_row = np.unique(units, return_index=True, return_inverse=True)
    random = np.random.default_rng(seed)
    shuffled = random.permutation(len(first_rows))
    # Strata are numbered as they are met, so that the spelling of the labels cannot change the split.
    _strata, first_met, stratum = np.unique(strata[first_rows], return_index=True, return_inverse=True)
    stratum = first_met.argsort().argsort()[stratum]
    queue = shuffled[np.argsort(stratum[shuffled], kind="stable")]
    stratum = stratum[queue]
    sizes = np.bincount(stratum)
    rank = np.arange(len(queue)) - (np.cumsum(sizes) - sizes)[stratum]
    place = np.where(rank == 0, 0, (rank + random.random(len(sizes))[stratum]) / sizes[stratum])
    turns = np.empty(len(queue), np.int64)
    turns[queue[np.argsort(place, kind="stable")]] = np.arange(len(queue))
    return turns[unit_of_row]


def cut_in_order(rows: Rows, turns: Rows, validation: float, control: float) -> tuple[Rows, Rows, Rows]:
    """Training takes the front of the queue and control its end. Rows that share a turn stay together."""
    ends = np.cumsum(np.bincount(turns))
    last_trained = _last_turn(ends, 1 - control - validation, len(ends) - 1 - bool(control) - bool(validation))
    last_validated = _last_turn(ends, 1 - control, len(ends) - 1 - bool(control))
    if validation and last_trained == last_validated:
        last_trained, last_validated = (last_trained - 1, last_validated) if last_trained else (0, 1)
    trained, validated = turns <= last_trained, turns <= last_validated
    return rows[trained], rows[validated & ~trained], rows[~validated]


def _last_turn(ends: Rows, share: float, latest: int) -> int:
    return max(0, min(int(np.abs(ends - share * ends[-1]).argmin()), latest))


def copies_as_units(copies: Rows, natural_share: float = NATURAL_SHARE) -> Rows:
    """`copies` gives equal rows one number. They form a unit, unless repeats are in the table's nature.

    That is so for a row that is a visible share of the table, and for a table with only a few different rows.
    """
    _values, first_rows, which, counts = np.unique(copies, return_index=True, return_inverse=True, return_counts=True)
    alone = np.arange(len(copies))
    natural = counts > max(10, natural_share * len(copies))
    if len(counts) < FEWEST_TO_SPLIT or counts[natural].sum() > len(copies) / 2:
        return alone
    return np.where(natural[which], alone, first_rows[which])


def connected_units(count: int, first: Rows, second: Rows) -> Rows:
    """For each of `count` rows, the first row that a chain of links from `first` to `second` joins it to."""
    units = np.arange(count)
    while (units[first] != units[second]).any():
        ends = units[first], units[second]
        np.minimum.at(units, np.maximum(*ends), np.minimum(*ends))
        while (units[units] != units).any():
            units = units[units]
    return units


def quantile_strata(values: NDArray[np.float64]) -> Rows:
    """Up to ten bands of a numeric target, so that each side gets low and high values alike."""
    bands = int(np.clip(len(values) // 20, 1, 10))
    return np.searchsorted(np.quantile(values, np.linspace(0, 1, bands + 1)[1:-1]), values).astype(np.int64)
