"""The last fit: once the validation rows have shown how long to train, they are learned from too."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.arrays import evenly
from engine.encoders.features import Feature, Rule
from engine.encoders.schema import Schema, positional_schema
from engine.encoders.transform import encode_inputs
from engine.jit.kernel import Floats
from engine.model import Model
from engine.training.history import History
from engine.training.optimizers import cosine_share
from engine.training.plan import Plan
from engine.training.recipe import Recipe

PROBED_ROWS = 256
MOST_PROBES = 4_000_000
"""Groups times features. Past it, measuring would take longer than training."""
# Both leave a chance to a column that mattered little.
POWER = 0.75
LEAST_EFFECT = 0.05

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


def measure_feature_gains(plan: Plan, model: Model) -> Floats | None:
    """A gain for each feature, by how far the answers move when its group is taken from another row."""
    features = plan.schema.features()
    first_blocks = [plan.network.nodes[key].block for key in plan.fed_by_input]
    if features is None or plan.start or not all(block.has_neurons for block in first_blocks):
        return None
    groups = _groups(plan.schema, features)
    if groups.max() * len(features) > MOST_PROBES:
        return None
    rows = evenly(plan.dataset.split.training, PROBED_ROWS)
    values = model.features(encode_inputs(plan.schema, plan.dataset.table, rows).values)
    effects = _effects(model, values, groups)
    if not 0 < effects.mean() < np.inf:
        return None
    gains = ((effects / effects.mean() + LEAST_EFFECT) ** POWER)[groups]
    # Together the features stay as loud as they were, so the same learning rate suits them.
    variances = values.var(axis=0, dtype=np.float64) + 1e-12
    return (gains * np.sqrt(variances.sum() / (variances * gains**2).sum())).astype(np.float32)


def _groups(schema: Schema, features: tuple[Feature, ...]) -> NDArray[np.intp]:
    """A column's bins are a group, and its other features are another: a straight effect has no use for bins."""
    columns = np.repeat(np.arange(len(schema.inputs)), [column.width for column in schema.inputs])
    keys = [2 * columns[feature.slot] + (feature.rule is Rule.BIN) for feature in features]
    return np.unique(keys, return_inverse=True)[1]


def _effects(model: Model, values: Floats, groups: NDArray[np.intp]) -> NDArray[np.float64]:
    on_features = replace(model, schema=positional_schema(model.schema.input_shapes, 0))
    answers, others = on_features.answers(values), np.random.default_rng(0).permutation(values)
    moves = (on_features.answers(np.where(groups == group, others, values)) - answers for group in np.unique(groups))
    return np.sqrt([np.mean(np.square(move, dtype=np.float64)) for move in moves])


def last_fit_plan(plan: Plan, model: Model, history: History) -> Plan:
    """The plan that starts afresh on training and validation rows, after `plan` came to `model`."""
    split = plan.dataset.split
    rows = np.union1d(split.training, split.validation)
    dataset = replace(plan.dataset, split=replace(split, training=rows, validation=rows[:0]))
    recipe = _adjusted(plan, history, len(rows))
    origin = msgspec.structs.replace(plan.origin, saw_validation=True)
    return replace(plan, dataset=dataset, recipe=recipe, origin=origin, emphasis=measure_feature_gains(plan, model))


def _adjusted(plan: Plan, history: History, rows: int) -> Recipe:
    """Early overfitting is a sign of noise, and a late best epoch of more to learn. What the user has set stays."""
    recipe, reached = plan.recipe, _reached(plan.recipe, history.best_epoch)
    epochs, decay = last_fit_epochs(recipe, history.best_epoch, rows), recipe.weight_decay
    if reached < EARLY and plan.settings.weight_decay is None:
        decay *= 1 + (MOST_DECAY - 1) * _overfitting(history.validation_loss)
    if reached > LATE and plan.settings.epochs is None:
        epochs = max(epochs, min(MORE_EPOCHS * epochs, MOST_ROWS_SHOWN // rows))
    return msgspec.structs.replace(recipe, epochs=epochs, weight_decay=decay, last_fit=False)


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
