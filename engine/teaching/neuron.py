"""One neuron's y = a(w0 + Σ wi·xi), worked out for a row, and the editing of its weights."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.jit.kernel import Floats
from engine.kernels.activations import ACTIVATIONS, LEAK
from engine.model import Model

Numbers = NDArray[np.float64]

DIGITS, MOST_DIGITS = 3, 7
SLACK = 0.005
"""How far the sum of the rounded products may be from the true one, or that share of a sum beyond 1."""
CURVE_POINTS, LEAST_REACH = 161, 4
_FORMULAS = {"softmax": "e^z / Σ e^zj", "sign": "−1 (z < 0), 1 (z > 0)"}
SLOPE_FORMULAS = {
    "relu": "0 (z < 0), 1 (z > 0)",
    "leaky_relu": f"{LEAK} (z < 0), 1 (z > 0)",
    "relu6": "1 (0 < z < 6)",
    "hard_swish": "z/3 + 1/2 (|z| < 3)",
    "hard_sigmoid": "1/6 (|z| < 3)",
    "silu": "y + (1 − y) / (1 + e^−z)",
    "gelu": "Φ(z) + z·φ(z)",
    "softplus": "1 / (1 + e^−z)",
    "tanh": "1 − y²",
    "sigmoid": "y·(1 − y)",
    "softmax": "y·(1 − y)",
    "sign": "0",
    "linear": "1",
}


class Neuron(NamedTuple):
    block: str
    unit: int


class Curve(NamedTuple):
    """An activation and its derivative over the weighted sum Σ wi·xi, which leaves the bias out."""

    sums: Numbers
    values: Numbers
    slopes: Numbers


@dataclass(frozen=True, eq=False)
class Working:
    """The bias is the first weight, and its input is 1. `output` is the engine's own.

    `inputs`, `weights` and `products` are rounded to `digits` decimals, and multiply and add up to `total` as shown.
    `switch` is the Σ wi·xi at which the neuron turns on, and `weighted_sum` is the row's.
    """

    activation: str
    inputs: Numbers
    weights: Numbers
    products: Numbers
    total: float
    digits: int
    output: float
    weighted_sum: float
    switch: float

    @property
    def formula(self) -> str:
        return _FORMULAS.get(self.activation) or ACTIVATIONS[self.activation].formula

    def curve(self) -> Curve:
        """Wide enough to show the row, the switching point and zero."""
        farthest = max(abs(self.weighted_sum - self.switch), abs(self.switch), LEAST_REACH / 1.1)
        # With its rivals held still, a softmax neuron is a sigmoid that switches where it draws level with them.
        name = "sigmoid" if self.activation == "softmax" else self.activation
        curve = _curve(name, 2 ** math.ceil(math.log2(farthest * 1.1)))
        return curve._replace(sums=curve.sums + self.switch)


def is_fully_connected(model: Model, block: str) -> bool:
    node = model.network.nodes[block]
    return node.block.has_neurons and len(node.inputs[0]) == len(node.shape or ()) == 1


def work_out(model: Model, outputs: Mapping[str, Floats], neuron: Neuron) -> Working | None:
    """`outputs` is what each block puts out for the row. None unless the neuron is fully connected and finite."""
    if not is_fully_connected(model, neuron.block):
        return None
    node, own = model.network.nodes[neuron.block], model.weights[neuron.block]
    arriving = outputs[node.sources[0]].astype(np.float64)
    inputs = np.concatenate([[1.0], arriving])
    weights = np.concatenate([[own["bias"][neuron.unit]], own["weights"][:, neuron.unit]]).astype(np.float64)
    exact, output = inputs * weights, float(outputs[neuron.block].flat[neuron.unit])
    if not (np.isfinite(exact).all() and math.isfinite(output)):
        return None
    activation: str = getattr(node.block, "activation", "linear")
    switch = -weights[0]
    if activation == "softmax":
        switch += np.logaddexp.reduce(np.delete(arriving @ own["weights"] + own["bias"], neuron.unit), initial=-1e9)
    true_total = float(exact.sum())
    for digits in range(DIGITS, MOST_DIGITS + 1):
        shown = shown_products(inputs, weights, digits)
        total = round(float(shown[2].sum()), digits)
        # A tiny sum needs enough digits to show its sign, which is all that some activations look at.
        if np.sign(total) == np.sign(true_total) and abs(total - true_total) <= SLACK * max(abs(true_total), 1):
            break
    return Working(activation, *shown, total, digits, output, float(exact[1:].sum()), float(switch))


def shown_products(inputs: Numbers, weights: Numbers, digits: int) -> tuple[Numbers, Numbers, Numbers]:
    """Both rounded, and the products of the rounded numbers as one would round them by hand: a half goes up."""
    scale = 10.0**digits
    whole_inputs, whole_weights = np.round(inputs * scale), np.round(weights * scale)
    products = whole_inputs * whole_weights
    rounded = np.sign(products) * np.floor(np.abs(products) / scale + 0.5)
    return whole_inputs / scale, whole_weights / scale, rounded / scale


def slope_at(model: Model, outputs: Mapping[str, Floats], neuron: Neuron) -> float:
    """The slope of a fully connected neuron's activation for the row, as training takes it."""
    node, own = model.network.nodes[neuron.block], model.weights[neuron.block]
    activation = ACTIVATIONS[getattr(node.block, "activation", "linear")]
    total = outputs[node.sources[0]] @ own["weights"][:, neuron.unit] + own["bias"][neuron.unit]
    return float(activation.slope(total if activation.slope_needs_sum else outputs[neuron.block][neuron.unit]))


def place_of(neuron: Neuron, term: int) -> tuple[str, tuple[int, ...]]:
    """The array that holds weight `term` of the neuron, where 0 is the bias, and its index there."""
    return ("weights", (term - 1, neuron.unit)) if term else ("bias", (neuron.unit,))


def with_weight(model: Model, neuron: Neuron, term: int, value: float) -> Model:
    """A copy in which weight `term` has this value, where 0 is the bias. The old scores no longer describe it."""
    name, place = place_of(neuron, term)
    array = model.weights[neuron.block][name].copy()
    array[place] = value
    weights = {**model.weights, neuron.block: {**model.weights[neuron.block], name: array}}
    return replace(model, weights=weights, scorecard=None, validated_weights=None)


@cache
def _curve(name: str, reach: int) -> Curve:
    activation = ACTIVATIONS[name]
    # Points crowd around zero, where every activation bends.
    even = np.linspace(-1, 1, CURVE_POINTS)
    sums = (reach * even * np.abs(even)).astype(np.float32)
    with np.errstate(over="ignore"):
        values = [activation.value(z) for z in sums]
        slopes = [activation.slope(kept) for kept in (sums if activation.slope_needs_sum else values)]
    # Training pretends that sign has a slope of 1. The plot shows the true one.
    return Curve(sums.astype(np.float64), np.array(values, np.float64), np.array(slopes, np.float64) * (name != "sign"))
