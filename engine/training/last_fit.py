"""The last fit: once the validation rows have shown how long to train, it starts afresh and learns from them too."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import msgspec
import numpy as np

from engine.arrays import evenly
from engine.jit.kernel import Floats
from engine.model import Model
from engine.training.batches import Examples
from engine.training.optimizers import cosine_share
from engine.training.plan import Plan
from engine.training.recipe import Recipe, TrainingSettings

# A few validation rows can put the best epoch by chance before the network has learned.
LEAST_STEPS = 300
# More rows, and less noise from idle columns, put off overfitting.
STRETCH = 1.6
SCHEDULE_POINTS = 1000
# Shares of the schedule at the best epoch.
EARLY, LATE = 0.75, 0.9
MOST_DECAY, MORE_EPOCHS = 10, 4
# A rise of the validation loss by this share is plain overfitting. The floor discounts the jitter of a loss near zero.
PLAIN_RISE, LOSS_FLOOR = 0.3, 0.01
CLOSING_EPOCHS = 3
MOST_ROWS_SHOWN = 1_500_000
LEAST_LATE_GAIN = 0.05
"""The share of the validation loss that the last two thirds of a run must take off, for a longer run to be worth it."""
CLEARLY_WORSE, COMPARED_ROWS = 0.1, 1000


def last_fit_plan(plan: Plan, validation_loss: Sequence[float], gains: Floats | None) -> Plan:
    """The plan that starts afresh on training and validation rows, after `plan` gave this curve."""
    split = plan.dataset.split
    rows = np.union1d(split.training, split.validation)
    settings = plan.settings
    if any(node.pretrained for node in plan.graph.nodes.values()):
        # A head's schedule is so short that its best epoch comes late even where a longer run would overfit.
        settings = msgspec.structs.replace(settings, epochs=plan.recipe.epochs)
    recipe = last_fit_recipe(plan.recipe, settings, validation_loss, len(rows))
    if plan.schema.history:
        # A forecast is scored with the earlier weights, and must be the same but for knowing the latest steps.
        rows, recipe = np.union1d(rows, split.control), msgspec.structs.replace(plan.recipe, last_fit=False)
    dataset = replace(plan.dataset, split=replace(split, training=rows, validation=rows[:0]))
    origin = msgspec.structs.replace(plan.origin, saw_validation=True)
    return replace(plan, dataset=dataset, recipe=recipe, origin=origin, feature_gains=gains)


def last_fit_recipe(recipe: Recipe, settings: TrainingSettings, validation_loss: Sequence[float], rows: int) -> Recipe:
    """Early overfitting is a sign of noise, and a late best epoch of more to learn. What the user has set stays."""
    if not recipe.last_fit:
        return recipe
    best_epoch = int(np.argmin(validation_loss)) + 1 if recipe.keep == "best" and validation_loss else recipe.epochs
    reached, epochs, decay = (
        _reached(recipe, best_epoch),
        last_fit_epochs(recipe, best_epoch, rows),
        recipe.weight_decay,
    )
    if reached < EARLY and settings.weight_decay is None:
        decay *= 1 + (MOST_DECAY - 1) * _overfitting(validation_loss)
    if reached > LATE and settings.epochs is None and _still_learning(validation_loss):
        epochs = max(epochs, min(MORE_EPOCHS * epochs, MOST_ROWS_SHOWN // rows))
    return msgspec.structs.replace(recipe, epochs=epochs, weight_decay=decay, last_fit=False)


def _still_learning(losses: Sequence[float]) -> bool:
    """On a flat curve the best epoch may come late by chance, and a longer run would only learn the noise."""
    early = losses[: len(losses) // 3]
    return not early or min(losses) < (1 - LEAST_LATE_GAIN) * min(early)


def is_clearly_worse(last: Model, first: Model, validation: Examples) -> bool:
    """Whether the last fit misses the validation rows by more than the first run does, although it has seen them."""
    if validation.targets is None:
        return False
    values, targets = (evenly(each, COMPARED_ROWS) for each in (validation.values, validation.targets))
    truth = targets == np.arange(len(first.schema.classes)) if first.schema.classes else targets
    after, before = (np.square(each.answers(values) - truth, dtype=np.float64).mean(axis=1) for each in (last, first))
    chance = 2 * np.std(after - before) / math.sqrt(len(truth))
    return bool(after.mean() - before.mean() > max(chance, CLEARLY_WORSE * before.mean()))


def _overfitting(losses: Sequence[float]) -> float:
    """From 0 to 1, by how far the validation loss ended above its lowest."""
    rise = (fmean(losses[-CLOSING_EPOCHS:]) + LOSS_FLOOR) / (min(losses) + LOSS_FLOOR) - 1
    return min(rise / PLAIN_RISE, 1)


def last_fit_epochs(recipe: Recipe, best_epoch: int, rows: int) -> int:
    """The length of a whole schedule that gets further than the run had got at its best epoch."""
    fewest = math.ceil(LEAST_STEPS / math.ceil(rows / recipe.batch_size))
    return min(max(round(STRETCH * _reached(recipe, best_epoch) * recipe.epochs), fewest), recipe.epochs)


def _reached(recipe: Recipe, epoch: int) -> float:
    """The share of the schedule's summed learning rates that is spent by the end of that epoch."""
    if recipe.schedule == "constant":
        return epoch / recipe.epochs
    shares = [cosine_share(point + 1, SCHEDULE_POINTS) for point in range(SCHEDULE_POINTS)]
    return sum(shares[: math.ceil(epoch / recipe.epochs * SCHEDULE_POINTS)]) / sum(shares)
