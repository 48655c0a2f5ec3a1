"""Feature gains, which scale each input column by its importance in an earlier fit.

Features with a larger scale are learned first, so columns of mere noise do less harm. The gains are folded into the
first layer's weights, so the network that is kept is the plain one on the canvas.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Array, evenly
from engine.encoders.expansion import expansions_of
from engine.encoders.features import Rule
from engine.encoders.schema import Schema
from engine.graph.lowering import Predictor
from engine.jit.kernel import Floats
from engine.model import Model
from engine.progress import ignore
from engine.training.fit import Fit

PROBED_ROWS = 320
MOST_PROBES = 200_000
"""Groups times the cost of the features. Past it, probing would take longer than training."""
# Both leave a chance to a column that mattered little.
POWER = 0.9
LEAST_EFFECT = 0.05
USUAL_SIGNAL, SIGNAL_VARIANCE, LEAST_SIGNAL = 0.4, 0.25, 0.05
"""The share of an effect that is signal: what is assumed of it before the validation rows speak, and its floor."""


class ColumnEffects(NamedTuple):
    """Two groups for each column: its bins, and its other features. A straight effect has no use for bins.

    `effects` say how much each group matters, with a mean of 1, and are NaN if it has no features.
    `bin_weights` say how much each bin matters within its group, with a mean square of 1.
    """

    effects: NDArray[np.float64]
    variances: NDArray[np.float64]
    bin_weights: NDArray[np.float64]


def mean_effects(folds: Sequence[ColumnEffects | None]) -> ColumnEffects | None:
    """Each fold has bins of its own, so theirs are the first fold's."""
    if folds[0] is None:
        return None
    effects, variances = np.mean([(each.effects, each.variances) for each in folds if each], axis=0)
    return ColumnEffects(effects, variances, folds[0].bin_weights)


def has_bins(schema: Schema) -> bool:
    return any(feature.rule is Rule.BIN for feature in schema.features() or ())


def measure_effects(fit: Fit) -> ColumnEffects | None:
    """None where gains cannot be folded into the first weights."""
    plan, schema = fit.plan, fit.plan.schema
    first_blocks = [plan.network.nodes[key].block for key in plan.fed_by_input]
    is_foldable = all(block.has_neurons for block in first_blocks) and not (plan.start or plan.split)
    if schema.features() is None or schema.media or not is_foldable:
        return None
    groups, expansions = _groups(schema), expansions_of(schema)
    present, values = np.unique(groups), evenly(fit.training.values, PROBED_ROWS)
    variances = np.concatenate([each.sparse_features_of(values).variances() for each in expansions]) + 1e-12
    effects = np.full(2 * len(schema.inputs), np.nan)
    if len(present) * sum(each.cost for each in expansions) <= MOST_PROBES:
        effects[present] = _permutation_effects(fit, present)
    else:
        moves = _weight_moves(fit, np.ones(len(groups), bool))
        effects[present] = np.sqrt(np.bincount(groups, moves**2 * variances))[present]
    if not 0 < (usual := effects[present].mean()) < np.inf:
        return None
    summed = np.bincount(groups, variances, len(effects)).astype(np.float64)
    return ColumnEffects(effects / usual, summed, _bin_weights(fit, groups))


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
    groups = _groups(schema)
    gains, is_bin = gains[groups], groups % 2 == 1
    if is_bin.sum() == len(measured.bin_weights):
        gains[is_bin] *= measured.bin_weights ** min(strength, 1)
    return gains.astype(np.float32)


def _permutation_effects(fit: Fit, groups: NDArray[np.intp]) -> list[float]:
    """How far the outputs move when a group is taken from another row, less the share of that which is noise."""
    model, schema = fit.model(), fit.plan.schema
    held_out = evenly(fit.validation.values, PROBED_ROWS)
    values = np.concatenate([held_out, evenly(fit.training.values, PROBED_ROWS - len(held_out))])
    predictor = Predictor(model.network, [each.with_bins_apart() for each in expansions_of(schema)], model.weights)
    output, columns, twice = model.graph.with_role("output"), _columns_of_slots(schema), np.tile(values, 2)
    slot_groups, others = np.concatenate([2 * columns, 2 * columns + 1]), np.random.default_rng(0).permutation(twice)
    [outputs] = predictor.outputs(twice, output, ignore)
    wanted = _wanted_outputs(model, fit.validation.targets)
    effects = []
    for group in groups:
        [permuted] = predictor.outputs(np.where(slot_groups == group, others, twice), output, ignore)
        moves = (permuted - outputs).astype(np.float64)
        signal = 1.0 if wanted is None else _signal_share(moves[: len(wanted)], outputs[: len(wanted)] - wanted)
        effects.append(signal * np.sqrt(np.mean(moves**2)))
    return effects


def _wanted_outputs(model: Model, targets: Floats | None) -> Array | None:
    if targets is None or not len(targets):
        return None
    targets, classes = evenly(targets, PROBED_ROWS), np.arange(len(model.schema.classes))
    return np.where(targets == classes[-model.output.shape[0] :], 1, model.output.no) if len(classes) else targets


def _signal_share(moves: Array, misses: Array) -> float:
    """The rise of the squared error on held-out rows, over the squared move: 1 for a true effect, and 0 for noise.

    It is shrunk towards the usual share by as much as so few rows leave it in doubt.
    """
    rises = 1 + (2 * moves * misses).mean(axis=1) / (np.mean(moves**2) + 1e-20)
    trust = SIGNAL_VARIANCE / (SIGNAL_VARIANCE + rises.var() / len(rises))
    return float(np.clip(trust * rises.mean() + (1 - trust) * USUAL_SIGNAL, LEAST_SIGNAL, 1))


def _bin_weights(fit: Fit, groups: NDArray[np.intp]) -> NDArray[np.float64]:
    """The weights move most at the bins where the target changes, such as at a threshold."""
    moves, groups = _weight_moves(fit, groups % 2 == 1) + 1e-12, groups[groups % 2 == 1]
    return moves / np.sqrt(np.bincount(groups, moves**2)[groups] / np.bincount(groups)[groups])


def _weight_moves(fit: Fit, chosen: NDArray[np.bool_]) -> NDArray[np.float64]:
    """How far the first weights of the chosen features have come from their start, apart from its decay."""
    plan, weights, squares = fit.plan, fit.model().weights, np.zeros(len(chosen))
    for key, span in plan.fed_by_input.items():
        rows = np.flatnonzero(chosen[span])
        start, end = (each[key]["weights"][rows] for each in (fit.starting_weights, weights))
        if plan.feature_gains is not None:
            start *= plan.feature_gains[span][rows, np.newaxis]
        left = np.sum(start * end) / (np.sum(start * start) + 1e-30)
        squares[span][rows] += np.square(end - left * start).sum(axis=1)
    return np.sqrt(squares[chosen])


def _columns_of_slots(schema: Schema) -> NDArray[np.intp]:
    return np.repeat(np.arange(len(schema.inputs)), [column.width for column in schema.inputs])


def _groups(schema: Schema) -> NDArray[np.intp]:
    features = schema.features() or ()
    slots, binned = [feature.slot for feature in features], [feature.rule is Rule.BIN for feature in features]
    return 2 * _columns_of_slots(schema)[slots] + np.array(binned, bool)
