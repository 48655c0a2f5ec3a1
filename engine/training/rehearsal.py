"""Rehearsals of the last fit: it is tried without the validation rows, which then choose among several versions.

Among many columns, each rehearsal tells the useful ones from the idle ones better than the fit before it did.
"""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from engine.arrays import Array
from engine.jit.kernel import Floats
from engine.model import LEAST_PROBABILITY, Model
from engine.training.batches import Examples
from engine.training.fit import Fit
from engine.training.gains import has_bins, learned_gains, smooth_gains
from engine.training.plan import Plan
from engine.training.recipe import Recipe

SMALL_TABLE = 3000
FEWEST_COLUMNS, FEWEST_COLUMNS_IF_LARGE = 12, 20
MOST_ROUNDS, PATIENCE = 7, 2
MOST_WORK = 4e10
"""In multiplications of forward passes, for all rehearsals together."""
SMOOTH_STRETCH = 4
"""Without bins, a network learns this much more slowly."""
MARGIN = 0.5
"""In standard errors. Another version must beat the first by more than this."""
TEMPERATURES, TEMPERATURE_DOUBT = np.geomspace(1, 4, 25), 0.3
"""The second is the deviation of a temperature's logarithm, before the validation rows are seen."""


@dataclass(frozen=True)
class Version:
    """A way to do the last fit. Its logits are divided by `temperature` afterwards, which undoes overconfidence."""

    plan: Plan
    temperature: float = 1.0

    def calibrated(self, model: Model, training: Examples) -> Model:
        if self.temperature == 1:
            return model
        [key], prior = model.graph.with_role("output"), _log_prior(model, training)
        own, prior = model.weights[key], prior[1:] - prior[0] if len(prior) == 2 else prior
        cooled = {
            "weights": own["weights"] / self.temperature,
            "bias": prior + (own["bias"] - prior) / self.temperature,
        }
        return replace(
            model, weights={**model.weights, key: {name: w.astype(np.float32) for name, w in cooled.items()}}
        )


def rehearsal_count(first: Fit, last: Plan) -> int:
    """At most so many. On a large table they must all together be no longer than the first run."""
    plan, rows, epochs = first.plan, len(first.training.order), min(last.recipe.epochs, first.plan.recipe.epochs)
    is_small, is_automatic = rows < SMALL_TABLE, plan.recipe.recipe == "auto" and plan.settings.epochs is None
    if len(plan.schema.inputs) < (FEWEST_COLUMNS if is_small else FEWEST_COLUMNS_IF_LARGE):
        return 0
    affordable = int(MOST_WORK / (rows * epochs * plan.network.work_per_row))
    count = min(MOST_ROUNDS + 1, affordable, affordable if is_small else first.epoch // epochs)
    return count if count > 1 and is_automatic and last.feature_gains is not None else 0


def rehearse(first: Fit, last: Plan, start: Callable[[Plan], Fit]) -> Generator[Fit, None, Version]:
    """Yields each fit for the caller to run to its end, and returns the best version of `last`."""
    plan, count = first.plan, rehearsal_count(first, last)
    tried: list[tuple[Version, Array]] = []

    def attempt(recipe: Recipe, gains: Floats | None) -> Generator[Fit, None, Fit]:
        short = msgspec.structs.replace(recipe, epochs=min(recipe.epochs, plan.recipe.epochs), keep="last", patience=0)
        yield (fit := start(replace(plan, recipe=short, feature_gains=gains)))
        temperature, losses = _validation_losses(fit)
        tried.append((Version(replace(last, recipe=recipe, feature_gains=gains), temperature), losses))
        return fit

    def best() -> int:
        doubts = [np.std(losses - tried[0][1]) / math.sqrt(len(losses)) for _version, losses in tried]
        return int(np.argmin([losses.mean() for _version, losses in tried] + MARGIN * np.array(doubts)))

    gains, tries_smooth = last.feature_gains, count > 2 and has_bins(plan.schema)
    for number in range(count - tries_smooth):
        fit = yield from attempt(msgspec.structs.replace(last.recipe, seed=(last.recipe.seed + number) % 2**31), gains)
        if number - best() >= PATIENCE or (gains := learned_gains(fit)) is None:
            break
    if tries_smooth:
        epochs = max(min(SMOOTH_STRETCH * last.recipe.epochs, plan.recipe.epochs), last.recipe.epochs)
        yield from attempt(msgspec.structs.replace(last.recipe, epochs=epochs), smooth_gains(first))
    return tried[best()][0] if tried else Version(last)


def _validation_losses(fit: Fit) -> tuple[float, Array]:
    """The best temperature, and each row's loss with it."""
    model, targets = fit.model(), fit.validation.targets
    assert targets is not None
    answers = model.answers(fit.validation.values).astype(np.float64)
    if not model.schema.classes:
        # The root evens an amount's misses out, as its loss does.
        misses = np.sqrt(answers) - np.sqrt(targets) if fit.plan.recipe.loss == "tweedie" else answers - targets
        return 1.0, np.square(misses).mean(axis=1)
    prior, own = _log_prior(model, fit.training), (np.arange(len(targets)), targets[:, 0].astype(int))
    evidence = np.log(np.maximum(answers, LEAST_PROBABILITY)) - prior
    has_logits = model.output.activation == ("sigmoid" if len(prior) == 2 else "softmax")
    temperatures = TEMPERATURES if has_logits else TEMPERATURES[:1]
    losses = [np.log(np.exp(z := prior + evidence / each).sum(axis=1)) - z[own] for each in temperatures]
    chosen = np.argmin(np.sum(losses, axis=1) + np.square(np.log(temperatures) / TEMPERATURE_DOUBT) / 2)
    return float(temperatures[chosen]), losses[chosen]


def _log_prior(model: Model, training: Examples) -> Array:
    assert training.targets is not None
    counts = np.bincount(training.targets[:, 0].astype(int), minlength=len(model.schema.classes)) + 1
    return np.log(counts / counts.sum())
