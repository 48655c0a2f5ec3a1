"""How loud each feature is in a last fit. Louder ones are learned first, so columns of mere noise do less harm.

The gains end up in the weights of the first neurons, so the network that is kept is the plain one on the canvas.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from engine.compute.arrays import Floats
from engine.data.encoding import encode_inputs
from engine.data.features import Feature, Rule
from engine.data.schema import Schema, positional_schema
from engine.data.splitting import evenly
from engine.model import Model
from engine.training.plan import Plan

PROBED_ROWS = 256
MOST_PROBES = 4_000_000
"""Groups times features. Past it, measuring would take longer than training."""
# Both leave a chance to a column that mattered little.
POWER = 0.75
LEAST_EFFECT = 0.05


def measure_emphasis(plan: Plan, model: Model) -> Floats | None:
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
    on_features = replace(model, schema=positional_schema(values.shape[1:], 0))
    answers, others = on_features.answers(values), np.random.default_rng(0).permutation(values)
    moves = (on_features.answers(np.where(groups == group, others, values)) - answers for group in np.unique(groups))
    return np.sqrt([np.mean(np.square(move, dtype=np.float64)) for move in moves])
