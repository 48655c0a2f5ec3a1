"""Adam, SGD with momentum and RMSprop, as Keras defines them, each one pass over the weights."""

import math
from collections.abc import Callable

import numpy as np

from engine.graph.weights import WeightLayout
from engine.jit.arena import LINE, Arena, whole_lines
from engine.jit.kernel import Call, Flat, Integers, Kernel, Offsets, helper, kernel
from engine.jit.simd import WIDTH, Vector, load, prefetch, prefetch_to_write, sqrt, store, zeros
from engine.kernels.random import STEP
from engine.kernels.views import span_of
from engine.training.recipe import Recipe

MOMENTUM = 0.9
RMSPROP_MEMORY = 0.9
EPSILON = 1e-7
WARM_UP_SHARE = 0.05
# The running average reaches back over this share of the whole run.
AVERAGED_SHARE = 0.05
# How many weights, or rows of a table, ahead to ask for memory.
AHEAD, ROWS_AHEAD = 256, 4

# The rates that change from step to step.
RATE, ADAM_RATE, AVERAGING_RATE = range(3)

Rule = Callable[[Vector, Flat, Flat, int, Flat, float], Vector]


class Optimizer:
    """Owns the weights, each lane's gradients, and their running `average`, which without averaging is the weights."""

    def __init__(self, recipe: Recipe, layout: WeightLayout, lanes: int, steps: int, arena: Arena) -> None:
        self.recipe, self.layout, self._steps = recipe, layout, steps
        self.weights = arena.take("weights", (layout.size,))
        self.average = arena.take("average", (layout.size,)) if recipe.averaging else self.weights
        self.gradients = arena.take("gradients", (lanes, layout.trained))
        self._moments = arena.take("moments", (2, layout.trained))
        self.rates = arena.take("rates", (3,))

    def set_rates(self, clock: Integers) -> Call:
        recipe = self.recipe
        return set_rates(
            self.rates, clock, recipe.learning_rate, recipe.beta2, recipe.schedule == "cosine", self._steps
        )

    def move(self, share: slice, lanes: slice) -> list[Call]:
        """Move a share of the weights, which either all decay or all do not, by the gradients of these lanes."""
        recipe, moved = self.recipe, slice(share.start, whole_lines(share.stop))
        if share.start == share.stop:
            return []
        average = self.average[moved] if recipe.averaging else self.average[:0]
        decay = recipe.weight_decay if share.start < self.layout.decayed else 0.0
        state = (self.weights[moved], average, *self._moments[:, moved], self.rates, recipe.beta2, decay)
        return [UPDATES[recipe.optimizer](*state, *span_of(self.gradients[lanes, moved]))]


@helper
def cosine_share(step: int, steps: int) -> float:
    """The share of the learning rate at a step, counted from 1: a short rise, then a long fall."""
    return min(step / (WARM_UP_SHARE * steps), 1.0) * (1 + math.cos(math.pi * (step - 1) / steps)) / 2


@kernel
def set_rates(rates: Flat, clock: Integers, rate: float, beta2: float, cosine: int, steps: int) -> None:
    step = clock[STEP] + 1
    share = cosine_share(step, steps) if cosine else 1.0
    rates[RATE] = rate * share
    rates[ADAM_RATE] = rate * share * math.sqrt(1 - np.float64(beta2) ** float(step)) / (1 - MOMENTUM ** float(step))
    # Early on the average is short, so that it does not cling to the random start.
    rates[AVERAGING_RATE] = min(max(1 / (AVERAGED_SHARE * steps), 10 / (step + 9)), 1.0)


@helper
def _blend(moments: Flat, at: int, kept: float, fresh: Vector) -> Vector:
    moment = load(moments, at, WIDTH) * kept + fresh
    store(moments, at, WIDTH, moment)
    return moment


@helper
def _adam(gradient: Vector, first: Flat, second: Flat, at: int, rates: Flat, beta2: float) -> Vector:
    mean = _blend(first, at, MOMENTUM, gradient * (1 - MOMENTUM))
    square = _blend(second, at, beta2, gradient * gradient * (1 - beta2))
    return mean * rates[ADAM_RATE] / (sqrt(square) + EPSILON)


@helper
def _sgd(gradient: Vector, first: Flat, second: Flat, at: int, rates: Flat, beta2: float) -> Vector:
    return _blend(first, at, MOMENTUM, gradient * rates[RATE])


@helper
def _rmsprop(gradient: Vector, first: Flat, second: Flat, at: int, rates: Flat, beta2: float) -> Vector:
    square = _blend(second, at, RMSPROP_MEMORY, gradient * gradient * (1 - RMSPROP_MEMORY))
    return gradient * rates[RATE] / sqrt(square + EPSILON)


@helper
def _keep(moved: Vector, weights: Flat, average: Flat, at: int, averaging: np.float32) -> None:
    store(weights, at, WIDTH, moved)
    if len(average):
        earlier = load(average, at, WIDTH)
        store(average, at, WIDTH, earlier + (moved - earlier) * averaging)


@helper
def prefetch_row(weights: Flat, average: Flat, first: Flat, second: Flat, row: int, width: int) -> None:
    for at in range(row * width, (row + 1) * width, LINE):
        prefetch_to_write(weights, at)
        prefetch_to_write(average, at)
        prefetch_to_write(first, at)
        prefetch_to_write(second, at)


def _update_by(rule: Rule, name: str) -> Kernel:
    def update(
        weights: Flat,
        average: Flat,
        first: Flat,
        second: Flat,
        rates: Flat,
        beta2: float,
        decay: float,
        gradients: Flat,
        stride: int,
    ) -> None:
        shrink, averaging = 1 - rates[RATE] * decay, rates[AVERAGING_RATE]
        for at in range(0, len(weights), WIDTH):
            # The weights and gradients were last with other cores, and are slow to come.
            prefetch_to_write(weights, at + AHEAD)
            prefetch(first, at + AHEAD)
            prefetch(second, at + AHEAD)
            gradient, lane = zeros(1), at
            while lane < len(gradients):
                prefetch(gradients, lane + AHEAD)
                gradient = gradient + load(gradients, lane, WIDTH)
                lane += stride
            moved = load(weights, at, WIDTH) * shrink - rule(gradient, first, second, at, rates, beta2)
            _keep(moved, weights, average, at, averaging)

    return Kernel(update, name)


def _row_update_by(rule: Rule, name: str) -> Kernel:
    def update_rows(
        weights: Flat,
        average: Flat,
        first: Flat,
        second: Flat,
        rates: Flat,
        beta2: float,
        decay: float,
        gradients: Flat,
        rows: Offsets,
        count: Integers,
        width: int,
    ) -> None:
        """Move the first `count[0]` of `rows`, each by its row of `gradients`, which is left at zero."""
        shrink, averaging = 1 - rates[RATE] * decay, rates[AVERAGING_RATE]
        for place in range(count[0]):
            prefetch_row(weights, average, first, second, rows[min(place + ROWS_AHEAD, count[0] - 1)], width)
            start = rows[place] * width
            for j in range(0, width, WIDTH):
                move = rule(load(gradients, place * width + j, WIDTH), first, second, start + j, rates, beta2)
                _keep(load(weights, start + j, WIDTH) * shrink - move, weights, average, start + j, averaging)
                store(gradients, place * width + j, WIDTH, zeros(1))

    return Kernel(update_rows, name)


_RULES = {"adam": _adam, "sgd": _sgd, "rmsprop": _rmsprop}
UPDATES = {name: _update_by(rule, name) for name, rule in _RULES.items()}
ROW_UPDATES = {name: _row_update_by(rule, name) for name, rule in _RULES.items()}
