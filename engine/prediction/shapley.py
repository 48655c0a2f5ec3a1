"""Shapley values of any score of a row, by walking from a background row to the row, one player at a time.

Each step's change of the score goes to the player that moved. The steps of a walk add up to its whole change, so the
values add up exactly however few walks are made. A few players are walked in every order, which gives exact values.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Rows
from engine.jit.kernel import Floats
from engine.jit.system import core_count
from engine.progress import ProgressCallback, ignore

MOST_EXACT_PLAYERS = 5
STEPS_FOR_A_ROW = 800
"""More players than are exact get as many walks as fit in this, but one from each background row at least."""
_CELLS_AT_ONCE = 400_000


class Attribution(NamedTuple):
    """For each row, `usual` + the sum of `values` [rows, players] = `scores`."""

    values: Array
    usual: Array
    scores: Array


class _Walks(NamedTuple):
    """The distinct stops: each one's background row, and which players have moved. `paths` lists each walk's stops."""

    starts: Rows
    moved: Array
    paths: Rows
    places: Rows
    """[walks, players]: at which step each player moves."""


def shapley_values(
    score: Callable[[Floats], Array],
    values: Floats,
    background: Floats,
    owners: Rows,
    outputs: Rows | None = None,
    report: ProgressCallback = ignore,
) -> Attribution:
    """`score` gives [rows, k] for encoded rows, and `outputs` says which to explain for each, or else the first.

    `background` is [1, count, slots], or [rows, count, slots] if each row has its own. `owners` has each slot's player.
    A row gets the same values alone as among others.
    """
    walks = _plan_walks(int(owners.max()) + 1, background.shape[1])
    moved, rows = walks.moved[:, owners], len(values)
    chosen = np.zeros(rows, np.int64) if outputs is None else outputs
    found = Attribution(np.empty((rows, walks.places.shape[1])), np.empty(rows), np.empty(rows))
    step, shared = max(1, _CELLS_AT_ONCE // moved.size), background[:1, walks.starts]

    def explain(first: int) -> None:
        span = slice(first, first + step)
        others = shared if len(background) == 1 else background[span][:, walks.starts]
        stops = np.where(moved, values[span, None], others)
        scores = score(stops.reshape(-1, stops.shape[2])).reshape(*stops.shape[:2], -1)
        along = scores[np.arange(len(stops)), :, chosen[span]].astype(np.float64)[:, walks.paths]
        found.values[span] = np.take_along_axis(np.diff(along), walks.places[None], axis=2).mean(axis=1)
        found.usual[span], found.scores[span] = along[:, :, 0].mean(axis=1), along[:, 0, -1]

    pool = ThreadPoolExecutor(core_count())
    try:
        for done, _nothing in enumerate((pool.map if rows > step else map)(explain, range(0, rows, step))):
            report(done * step / rows)
    finally:
        pool.shutdown(cancel_futures=True)
    return found


@lru_cache(maxsize=4)
def _plan_walks(players: int, backgrounds: int) -> _Walks:
    """Each random order is followed by its reverse, which cancels the luck of who comes first in any pair."""
    if players <= MOST_EXACT_PLAYERS:
        places = np.tile(list(permutations(range(players))), (backgrounds, 1))
    else:
        each = max(2 * (STEPS_FOR_A_ROW // (2 * players * backgrounds)), 1 + backgrounds % 2)
        forward = np.random.default_rng(0).random((each * backgrounds // 2, players)).argsort(axis=1)
        places = np.stack([forward, players - 1 - forward], axis=1).reshape(-1, players)
    moved = (places[:, None] < np.arange(players + 1)[:, None]).reshape(-1, players)
    starts = np.where(moved.all(axis=1), 0, np.arange(len(moved)) * backgrounds // len(moved))
    keys = np.column_stack([starts, np.packbits(moved, axis=1)])
    _keys, distinct, paths = np.unique(keys, return_index=True, return_inverse=True, axis=0)
    return _Walks(starts[distinct], moved[distinct], paths.reshape(len(places), -1), places)
