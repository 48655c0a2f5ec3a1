"""How each layer is doing: its weights, its outputs, its gradients, and the neurons that no longer learn."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.jit.kernel import Floats
from engine.model import Model
from engine.teaching.backpropagation import gradients
from engine.teaching.probe_rows import TRAINING, ProbeRows
from engine.training.recipe import LossName

BARS = 31
MOST_ROWS, MOST_COUNTED = 256, 50_000
RANGES = {"sigmoid": (0.0, 1.0), "softmax": (0.0, 1.0), "tanh": (-1.0, 1.0), "sign": (-1.0, 1.0)}
# A neuron is saturated if it is this near an end of its range, as a share of the range, for nearly all rows.
NEAR_THE_END, NEARLY_ALL = 0.01, 0.95


class Histogram(NamedTuple):
    counts: NDArray[np.int64]
    low: float
    high: float


@dataclass(frozen=True)
class Health:
    """`gradient` is the root mean square over the weights, and None if they are frozen or the rows have no targets.

    `dead` and `saturated` count neurons, and are None where the activation cannot have that fault.
    """

    weights: Histogram
    outputs: Histogram
    gradient: float | None
    neurons: int
    dead: int | None
    saturated: int | None


def layer_health(model: Model, probe_rows: ProbeRows, loss: LossName | None) -> dict[str, Health]:
    """For each block with neurons, on training rows."""
    rows = np.flatnonzero(probe_rows.parts == TRAINING)
    rows = np.random.default_rng(0).permutation(rows)[:MOST_ROWS]
    values, targets = probe_rows.values[rows], None if probe_rows.targets is None else probe_rows.targets[rows]
    sizes = {}
    if not model.schema.by_position:
        own = gradients(model, values, targets, loss)
        sizes = {key: _root_mean_square(arrays["weights"]) for key, arrays in own.items() if "weights" in arrays}
    keys = [key for key, node in model.network.nodes.items() if node.block.has_neurons]
    health = {}
    for key, outputs in model.activations(values, keys).items():
        activation = getattr(model.network.nodes[key].block, "activation", "")
        weights = model.weights[key]["weights"]
        by_neuron = outputs.reshape(-1, weights.shape[-1])
        reach = float(np.abs(_some_of(weights)).max(initial=1e-6))
        health[key] = Health(
            _histogram(weights, (-reach, reach)),
            _histogram(outputs, RANGES.get(activation)),
            sizes.get(key),
            weights.shape[-1],
            int((by_neuron <= 0).all(axis=0).sum()) if activation in ("relu", "leaky_relu") else None,
            _saturated(by_neuron, *RANGES[activation]) if activation in ("sigmoid", "tanh") else None,
        )
    return health


def _some_of(array: Floats) -> Floats:
    flat = array.reshape(-1)
    if len(flat) > MOST_COUNTED:
        flat = flat[np.random.default_rng(0).integers(len(flat), size=MOST_COUNTED)]
    return flat[np.isfinite(flat)]


def _histogram(array: Floats, limits: tuple[float, float] | None) -> Histogram:
    counts, edges = np.histogram(_some_of(array).astype(np.float64), BARS, limits)
    return Histogram(counts, float(edges[0]), float(edges[-1]))


def _root_mean_square(array: Floats) -> float:
    return float(np.sqrt(np.square(array, dtype=np.float64).mean()))


def _saturated(outputs: Floats, low: float, high: float) -> int:
    at_an_end = np.minimum(outputs - low, high - outputs) < NEAR_THE_END * (high - low)
    return int((at_an_end.mean(axis=0) >= NEARLY_ALL).sum())
