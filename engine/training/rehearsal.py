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
from engine.training.gains import ColumnEffects, feature_gains, has_bins, measure_effects
from engine.training.last_fit import last_fit_plan
from engine.training.plan import Plan

SMALL_TABLE = 3000
FEWEST_COLUMNS, FEWEST_COLUMNS_IF_LARGE = 12, 20
MOST_REHEARSALS, PATIENCE = 8, 2
MOST_WORK = 4e10
"""In multiplications of forward passes, for all rehearsals together."""
SMOOTH_STRETCH, SMOOTH_STRENGTH, SMOOTH_GAIN = 4, 0.5, 1.5
"""One version turns the bins off. It learns more slowly, so it gets more epochs and larger feature gains."""
MARGIN = 0.5
"""In standard errors. Another version must beat the first by more than this."""
TEMPERATURES, TEMPERATURE_DOUBT = np.geomspace(1, 4, 25), 0.3
"""The second is the deviation of a temperature's logarithm, before the validation rows are seen."""


@dataclass(frozen=True)
class Version:
    """A way to do the last fit. Its logits are divided by `temperature` afterwards, which undoes overconfidence.

    `effects` were measured on its rehearsal, or else on the first run.
    """

    plan: Plan
    effects: ColumnEffects | None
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


def choose_last_fit(first: Fit, start: Callable[[Plan], Fit]) -> Generator[Fit, None, Version]:
    """Yields each rehearsal, if any are called for, for the caller to run to its end. Returns the best version."""
    if set(first.plan.schema.text_names) == set(first.plan.schema.input_names):
        return _for_text(first)
    plan, effects = first.plan, measure_effects(first)
    last = last_fit_plan(plan, first.history().validation_loss, feature_gains(plan.schema, effects))
    usual, count = Version(last, effects), _most_rehearsals(first, last)
    tried: list[tuple[Version, Array]] = []

    def rehearse(gains: Floats | None, **changes: int) -> Generator[Fit, None, ColumnEffects | None]:
        recipe = msgspec.structs.replace(last.recipe, **changes)
        short = msgspec.structs.replace(recipe, epochs=min(recipe.epochs, plan.recipe.epochs), keep="last", patience=0)
        yield (fit := start(replace(plan, recipe=short, feature_gains=gains)))
        temperature, losses = _validation_losses(fit, fit.model())
        found = measure_effects(fit)
        tried.append((Version(replace(last, recipe=recipe, feature_gains=gains), found, temperature), losses))
        return found

    def best() -> int:
        doubts = [np.std(losses - tried[0][1]) / math.sqrt(len(losses)) for _version, losses in tried]
        return int(np.argmin([losses.mean() for _version, losses in tried] + MARGIN * np.array(doubts)))

    tries_smooth = count > 2 and has_bins(plan.schema)
    for number in range(count - tries_smooth):
        effects = yield from rehearse(feature_gains(plan.schema, effects), seed=(last.recipe.seed + number) % 2**31)
        if effects is None or number - best() >= PATIENCE:
            break
    if tries_smooth and (smooth := feature_gains(plan.schema, usual.effects, SMOOTH_STRENGTH, bin_gain=0)) is not None:
        epochs = max(min(SMOOTH_STRETCH * last.recipe.epochs, plan.recipe.epochs), last.recipe.epochs)
        yield from rehearse(SMOOTH_GAIN * smooth, epochs=epochs)
    return tried[best()][0] if tried else usual


def _for_text(first: Fit) -> Version:
    """Texts need no gains. The first run ended about as sure of itself as the last fit will, so it is the rehearsal."""
    last = last_fit_plan(first.plan, first.history().validation_loss, None)
    if not first.plan.recipe.word_dropout or first.plan.split or not first.plan.schema.classes:
        return Version(last, None)
    return Version(last, None, _validation_losses(first, first.current_model())[0])


def _most_rehearsals(first: Fit, last: Plan) -> int:
    """On a large table they must all together be no longer than the first run."""
    plan, rows, epochs = first.plan, len(first.training.order), min(last.recipe.epochs, first.plan.recipe.epochs)
    is_small, is_automatic = rows < SMALL_TABLE, plan.recipe.recipe == "auto" and plan.settings.epochs is None
    if len(plan.schema.inputs) < (FEWEST_COLUMNS if is_small else FEWEST_COLUMNS_IF_LARGE):
        return 0
    if not is_automatic or last.feature_gains is None or plan.schema.history or first.validation.targets is None:
        return 0
    affordable = int(MOST_WORK / (rows * epochs * plan.network.work_per_row))
    count = min(MOST_REHEARSALS, affordable, affordable if is_small else first.epoch // epochs)
    return count if count > 1 else 0


def _validation_losses(fit: Fit, model: Model) -> tuple[float, Array]:
    """The best temperature, and each row's loss with it."""
    targets = fit.validation.targets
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
