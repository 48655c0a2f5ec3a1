"""The last fit: once the validation rows have shown how long to train, they are learned from too.

It starts afresh, with a gain on each feature. Features with larger gains are learned first, so columns of mere noise do
less harm. The gains end up in the first layer's weights, so the network that is kept is the plain one on the canvas.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.arrays import evenly
from engine.encoders.expansion import expansions_of
from engine.encoders.features import Rule
from engine.encoders.schema import Schema
from engine.graph.lowering import Predictor
from engine.jit.kernel import Floats
from engine.model import Model
from engine.progress import ignore
from engine.training.batches import Examples
from engine.training.fit import Encode, encode_examples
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

PROBED_ROWS = 256
MOST_PROBES = 4_000_000
"""Groups times the cost of the features. Past it, measuring would take longer than training."""
# Both leave a chance to a column that mattered little.
POWER = 0.75
LEAST_EFFECT = 0.05


class ColumnEffects(NamedTuple):
    """Two groups for each column: its bins, and its other features. A straight effect has no use for bins.

    `effects` say how far the answers move when a group is taken from another row, and are NaN if it has no features.
    """

    effects: NDArray[np.float64]
    variances: NDArray[np.float64]


def last_fit_plan(plan: Plan, validation_loss: Sequence[float], gains: Floats | None) -> Plan:
    """The plan that starts afresh on training and validation rows, after `plan` gave this curve."""
    split = plan.dataset.split
    rows = np.union1d(split.training, split.validation)
    dataset = replace(plan.dataset, split=replace(split, training=rows, validation=rows[:0]))
    recipe = last_fit_recipe(plan.recipe, plan.settings, validation_loss, len(rows))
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


def measure_effects(plan: Plan, model: Model, encode: Encode = encode_examples) -> ColumnEffects | None:
    """None where gains cannot be folded into the first weights, or would take too long to find."""
    schema, first_blocks = plan.schema, [plan.network.nodes[key].block for key in plan.fed_by_input]
    if (
        schema.features() is None
        or schema.media
        or plan.start
        or plan.split
        or not all(block.has_neurons for block in first_blocks)
    ):
        return None
    groups = _groups(schema)
    expansions = expansions_of(schema)
    if len(present := np.unique(groups)) * sum(each.cost for each in expansions) > MOST_PROBES:
        return None
    values = encode(plan, evenly(plan.dataset.split.training, PROBED_ROWS)).values
    predictor = Predictor(model.network, [each.with_bins_apart() for each in expansions], model.weights)
    output, columns, twice = model.graph.with_role("output"), _columns_of_slots(schema), np.tile(values, 2)
    slot_groups, others = np.concatenate([2 * columns, 2 * columns + 1]), np.random.default_rng(0).permutation(twice)
    [answers] = predictor.outputs(twice, output, ignore)
    effects = np.full(2 * len(schema.inputs), np.nan)
    for group in present:
        [moved] = predictor.outputs(np.where(slot_groups == group, others, twice), output, ignore)
        effects[group] = np.sqrt(np.mean(np.square(moved - answers, dtype=np.float64)))
    if not 0 < (usual := effects[present].mean()) < np.inf:
        return None
    of_features = np.concatenate([each.sparse_features_of(values).variances() for each in expansions])
    variances = np.bincount(groups, of_features + 1e-12, len(effects))
    return ColumnEffects(effects / usual, variances.astype(np.float64))


def feature_gains(
    schema: Schema, measured: ColumnEffects | None, strength: float = 1.0, bin_gain: float = 1.0
) -> Floats | None:
    """A gain for each feature. The effects may come from another fold, or from a schema with other bins."""
    if measured is None or (strength, bin_gain) == (0, 1):
        return None
    gains = (np.nan_to_num(measured.effects, nan=1.0) + LEAST_EFFECT) ** (POWER * strength)
    # The features' summed variance stays as it was, so the same learning rate suits them.
    gains *= np.sqrt(measured.variances.sum() / (measured.variances * gains**2).sum())
    gains[1::2] *= bin_gain
    return gains[_groups(schema)].astype(np.float32)


def _columns_of_slots(schema: Schema) -> NDArray[np.intp]:
    return np.repeat(np.arange(len(schema.inputs)), [column.width for column in schema.inputs])


def _groups(schema: Schema) -> NDArray[np.intp]:
    features = schema.features() or ()
    slots, binned = [feature.slot for feature in features], [feature.rule is Rule.BIN for feature in features]
    return 2 * _columns_of_slots(schema)[slots] + binned
