"""The last fit: once the validation rows have shown how long to train, they are learned from too."""

import math
from dataclasses import replace

import msgspec
import numpy as np

from engine.model import Model
from engine.training.emphasis import measure_emphasis
from engine.training.history import History
from engine.training.optimizers import cosine_share
from engine.training.plan import Plan
from engine.training.recipe import Recipe

LEAST_STEPS = 30
# More rows, and less noise from idle columns, put off overfitting a little.
STRETCH = 1.2
SCHEDULE_POINTS = 1000


def last_fit_plan(plan: Plan, model: Model, history: History) -> Plan:
    """The plan that starts afresh on training and validation rows, after `plan` came to `model`."""
    split = plan.dataset.split
    rows = np.union1d(split.training, split.validation)
    dataset = replace(plan.dataset, split=replace(split, training=rows, validation=rows[:0]))
    epochs = last_fit_epochs(plan.recipe, history.best_epoch, len(rows))
    recipe = msgspec.structs.replace(plan.recipe, epochs=epochs, last_fit=False)
    origin = msgspec.structs.replace(plan.origin, saw_validation=True)
    return replace(plan, dataset=dataset, recipe=recipe, origin=origin, emphasis=measure_emphasis(plan, model))


def last_fit_epochs(recipe: Recipe, best_epoch: int, rows: int) -> int:
    """The length of a whole schedule whose learning rates add up to a little more than those up to the best epoch."""
    reached = best_epoch / recipe.epochs
    if recipe.schedule == "cosine":
        shares = [cosine_share(point + 1, SCHEDULE_POINTS) for point in range(SCHEDULE_POINTS)]
        reached = sum(shares[: math.ceil(reached * SCHEDULE_POINTS)]) / sum(shares)
    fewest = math.ceil(LEAST_STEPS / math.ceil(rows / recipe.batch_size))
    return min(max(round(STRETCH * reached * recipe.epochs), fewest), recipe.epochs)
