"""The last fit: once the validation rows have shown how long to train, they are learned from too."""

import math
from dataclasses import replace

import msgspec
import numpy as np

from engine.compute.arrays import Floats
from engine.data.encoding import encode_inputs
from engine.data.splitting import evenly
from engine.model import Model
from engine.training.history import History
from engine.training.plan import Plan

# The best epoch is reached at a high learning rate. A whole schedule, which slows down, needs longer to get as far.
STRETCH = 2
LEAST_STEPS = 50
PROBED_ROWS = 256
MOST_PROBED_VALUES = 4_000_000
# Below 1, so that a column which mattered little keeps a chance.
EMPHASIS_POWER = 0.6
LEAST_EFFECT = 0.05


def last_fit_plan(plan: Plan, model: Model, history: History) -> Plan:
    """The plan that starts afresh on training and validation rows, after `plan` came to `model`."""
    split = plan.dataset.split
    rows = np.union1d(split.training, split.validation)
    dataset = replace(plan.dataset, split=replace(split, training=rows, validation=rows[:0]))
    fewest = math.ceil(LEAST_STEPS / math.ceil(len(rows) / plan.recipe.batch_size))
    epochs = min(max(STRETCH * history.best_epoch, fewest), plan.recipe.epochs)
    recipe = msgspec.structs.replace(plan.recipe, epochs=epochs, last_fit=False)
    origin = msgspec.structs.replace(plan.origin, saw_validation=True)
    return replace(plan, dataset=dataset, recipe=recipe, origin=origin, emphasis=_emphasis(plan, model))


def _emphasis(plan: Plan, model: Model) -> Floats | None:
    """A gain for each feature, by how far the answers move when its column is taken from another row.

    Louder features are learned first, so columns of mere noise do less harm. The gains end up in the weights of the
    first neurons, so the network that is kept is the plain one on the canvas.
    """
    features = plan.schema.features()
    first_blocks = [plan.network.nodes[key].block for key in plan.fed_by_input]
    if features is None or plan.start or not all(block.has_neurons for block in first_blocks):
        return None
    rows = evenly(plan.dataset.split.training, PROBED_ROWS)
    values = encode_inputs(plan.schema, plan.dataset.table, rows).values
    if values.shape[1] * len(rows) * len(features) > MOST_PROBED_VALUES * PROBED_ROWS:
        return None
    answers, others = model.answers(values), np.random.default_rng(0).permutation(values)
    effects, first = np.zeros(values.shape[1]), 0
    for column in plan.schema.inputs:
        slots = slice(first, first := first + column.width)
        mixed = values.copy()
        mixed[:, slots] = others[:, slots]
        effects[slots] = np.sqrt(np.mean(np.square(model.answers(mixed) - answers, dtype=np.float64)))
    if not 0 < effects.mean() < np.inf:
        return None
    gains = ((effects / effects.mean() + LEAST_EFFECT) ** EMPHASIS_POWER)[[feature.slot for feature in features]]
    # Together the features stay as loud as they were, so the same learning rate suits them.
    variances = model.features(values).var(axis=0, dtype=np.float64) + 1e-12
    return (gains * np.sqrt(variances.sum() / (variances * gains**2).sum())).astype(np.float32)
