"""Lazy updates of a table of weights that is looked up: a step moves only the rows that its batch touched.

Without a gradient, a row still decays, coasts on its momentum and feeds its running average. All of that is linear, so
any number of missed steps is one small matrix, which is applied just before the row is next read, and to every row at
the end of an epoch. The weights are those of a dense optimizer, except that Adam's epsilon fades with the second moment
while a row coasts.
"""

import math

import numpy as np

from engine.jit.arena import Arena
from engine.jit.kernel import Call, Flat, Integers, Offsets, SumTable, helper, kernel
from engine.jit.simd import WIDTH, Vector, load, sqrt, store
from engine.kernels.layer import Lookup
from engine.kernels.lookup import table_gradient
from engine.kernels.random import STEP
from engine.training.optimizers import (
    ADAM_RATE,
    AVERAGING_RATE,
    EPSILON,
    MOMENTUM,
    RATE,
    RMSPROP_MEMORY,
    ROW_UPDATES,
    ROWS_AHEAD,
    Optimizer,
    prefetch_row,
)

# Catching up costs as much as an update, so it pays only where a step leaves most rows alone.
LAZY_ROWS_PER_PAIR = 2
ALWAYS_LAZY_ROWS = 4096

Transition = tuple[float, float, float, float, float, float, float, float]
"""What steps without a gradient do, as factors. With u for the move that the moments call for, they are: first moment,
second moment, u from u, weight from weight, weight from u, average from average, average from weight, average from u.
"""


class PanelOptimizer:
    """Moves one panel of a table: some of its columns, which one core keeps to itself from the lookup to the update."""

    def __init__(self, optimizer: Optimizer, key: str, panel: int, lookup: Lookup, steps: int, arena: Arena) -> None:
        """`lookup` is that of a full batch, and `steps` those of an epoch."""

        def take(name: str, shape: tuple[int, ...], dtype: type = np.float32) -> np.ndarray:
            return arena.take((key, panel, name), shape, dtype)

        recipe, views, name = optimizer.recipe, optimizer.layout.views, optimizer.layout.tables[key]
        self._decay = recipe.weight_decay if optimizer.layout.decays(key, name) else 0.0
        weights, average = (views(span)[key][name][panel] for span in (optimizer.weights, optimizer.average))
        rows, self._width = weights.shape
        self._optimizer, self._panel = optimizer, panel
        self._state = (weights, average if recipe.averaging else average[:0], *take("moments", (2, *weights.shape)))

        # Every batch touches every bin. Those rows, or all of a small table, are moved in each step.
        bag, eager = lookup.bag, np.zeros(rows, np.bool_)
        for first, count in bag.bin_runs:
            eager[first : first + count] = True
        eager |= rows - eager.sum() <= min(LAZY_ROWS_PER_PAIR * bag.indices.size, ALWAYS_LAZY_ROWS)
        self._eager, self._lazy = int(eager.sum()), np.flatnonzero(~eager).astype(np.uint32)

        # The rows to move, the eager ones first, and each one's place in that list and in the gradient.
        self._touched, self._places = take("touched", (rows,), np.uint32), take("places", (rows,), np.uint32)
        self._count = take("count", (1,), np.int64)
        self._touched[: self._eager], self._count[0] = np.flatnonzero(eager), self._eager
        self._places[eager] = np.arange(self._eager)
        self._gradient = take("gradient", (min(self._eager + bag.indices.size, rows), self._width))
        self._scratch = take("scratch", (bag.scratch_size,))
        if len(self._lazy):
            self._due = take("due", (rows,), np.int64)
            self._log = take("transitions", (steps, 8), np.float64), take("ends", (steps,), np.int64)

    def before_lookup(self, lookup: Lookup, clock: Integers) -> list[Call]:
        """Bring the rows that the batch reads up to date."""
        if not len(self._lazy):
            return []
        bag = lookup.bag
        listing = list_touched(bag.counts, bag.indices, self._eager, self._touched, self._places, self._count)
        return [listing, self._catch_up(self._touched, self._eager, self._count, clock, moves_next=True)]

    def update(self, lookup: Lookup) -> list[Call]:
        recipe, rates = self._optimizer.recipe, self._optimizer.rates
        listed = (self._touched, self._count, self._width)
        return [
            table_gradient(*lookup.bag, lookup.dy[self._panel], self._places, self._scratch, self._gradient),
            ROW_UPDATES[recipe.optimizer](*self._state, rates, recipe.beta2, self._decay, self._gradient, *listed),
        ]

    def end_epoch(self, clock: Integers) -> list[Call]:
        """Bring every row up to date, for validation and for the copy of the best epoch."""
        every = np.array([len(self._lazy)], np.int64)
        return [self._catch_up(self._lazy, 0, every, clock, moves_next=False)] if len(self._lazy) else []

    def _catch_up(self, rows: Offsets, first: int, end: Integers, clock: Integers, moves_next: bool) -> Call:
        recipe = self._optimizer.recipe
        memory = RMSPROP_MEMORY if recipe.optimizer == "rmsprop" else recipe.beta2
        rule = (self._optimizer.rates, recipe.optimizer == "adam", memory, self._decay)
        return catch_up(*self._state, *rule, rows, first, end, self._width, self._due, *self._log, clock, moves_next)


@kernel
def list_touched(
    counts: Offsets, indices: Offsets, eager: int, touched: Offsets, places: Offsets, end: Integers
) -> None:
    """Add each row that the batch names once. A place left from an earlier batch does not point back to its row."""
    room, count = len(indices) // len(counts), eager
    for row in range(len(counts)):
        for index in indices[row * room : row * room + counts[row]]:
            if places[index] >= count or touched[places[index]] != index:
                touched[count], places[index] = index, count
                count += 1
    end[0] = count


@kernel
def catch_up(
    weights: Flat,
    average: Flat,
    first: Flat,
    second: Flat,
    rates: Flat,
    is_adam: int,
    memory: float,
    decay: float,
    rows: Offsets,
    start: int,
    end: Integers,
    width: int,
    due: Integers,
    transitions: SumTable,
    ends: Integers,
    clock: Integers,
    moves_next: int,
) -> None:
    """Make up for the steps from each row's `due` one to the present. `rates` are still those of the step before."""
    now = clock[STEP]
    if now:
        coasting = MOMENTUM / math.sqrt(memory) if is_adam else MOMENTUM
        shrink, share = 1.0 - rates[RATE] * decay, np.float64(rates[AVERAGING_RATE])
        push = -coasting * (rates[ADAM_RATE] if is_adam else 1.0)
        step = (MOMENTUM, np.float64(memory), coasting, shrink, push, 1 - share, share * shrink, share * push)
        _record(transitions, ends, now - 1, now, step)
    for place in range(start, end[0]):
        row = rows[place]
        since, due[row] = due[row], now + moves_next
        if since == now:
            continue
        prefetch_row(weights, average, first, second, rows[min(place + ROWS_AHEAD, end[0] - 1)], width)
        mm, vv, _uu, ww, wu, aa, aw, au = _transition(transitions, ends, since, now)
        for at in range(row * width, (row + 1) * width, WIDTH):
            weight, mean, square = load(weights, at, WIDTH), load(first, at, WIDTH), load(second, at, WIDTH)
            move: Vector = mean / (sqrt(square) + EPSILON) if is_adam else mean
            store(weights, at, WIDTH, weight * ww + move * wu)
            store(first, at, WIDTH, mean * mm)
            store(second, at, WIDTH, square * vv)
            if len(average):
                store(average, at, WIDTH, load(average, at, WIDTH) * aa + weight * aw + move * au)


@helper
def _transition(transitions: SumTable, ends: Integers, since: int, now: int) -> Transition:
    """Each step's entry leads to a later step. Following them joins them in pairs, as in union-find's path halving."""
    size = len(ends)
    whole, at = _entry(transitions, since % size), ends[since % size]
    while at < now:
        part, end = _entry(transitions, at % size), ends[at % size]
        if end < now:
            part, end = _then(part, _entry(transitions, end % size)), ends[end % size]
            _record(transitions, ends, at, end, part)
        whole, at = _then(whole, part), end
    _record(transitions, ends, since, now, whole)
    return whole


@helper
def _then(earlier: Transition, later: Transition) -> Transition:
    mm, vv, uu, ww, wu, aa, aw, au = earlier
    mm2, vv2, uu2, ww2, wu2, aa2, aw2, au2 = later
    weight_from_move, average_from_move = ww2 * wu + wu2 * uu, aa2 * au + aw2 * wu + au2 * uu
    return mm2 * mm, vv2 * vv, uu2 * uu, ww2 * ww, weight_from_move, aa2 * aa, aa2 * aw + aw2 * ww, average_from_move


@helper
def _entry(transitions: SumTable, place: int) -> Transition:
    entry = transitions[place]
    return entry[0], entry[1], entry[2], entry[3], entry[4], entry[5], entry[6], entry[7]


@helper
def _record(transitions: SumTable, ends: Integers, step: int, end: int, transition: Transition) -> None:
    """No row is more than an epoch behind, so the entries of the epoch before are written over."""
    place = step % len(ends)
    ends[place] = end
    for factor in range(8):
        transitions[place, factor] = transition[factor]
