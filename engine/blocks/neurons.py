"""What Dense, Output and the convolutions share: weighted sums, an activation, and their gradients."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from engine.blocks.base import Parameter
from engine.jit.kernel import Floats
from engine.kernels.activations import ACTIVATIONS, ActivationName, apply_softmax_slope, softmax
from engine.kernels.elementwise import copy
from engine.kernels.layer import Layer
from engine.kernels.views import View, as_rows
from engine.language import N_

ActivationSetting = Annotated[
    ActivationName,
    Meta(
        title=N_("Activation"),
        description=N_(
            "The function that each neuron applies to its weighted sum. "
            "Sign has no slope, so it trains with a straight-through estimate."
        ),
    ),
]


def neuron_parameters(*shape: int) -> dict[str, Parameter]:
    """The last axis counts the neurons."""
    return {"weights": Parameter(shape, "matrix"), "bias": Parameter(shape[-1:])}


def weighted_sums(layer: Layer, inputs: View | Floats, activation: ActivationName, y: Floats) -> None:
    """y = activation(inputs · weights + bias), with one row of `inputs` for each row of neurons."""
    weights, bias = as_rows(layer.weights["weights"]), layer.weights["bias"]
    layer.lane.multiply(inputs, weights, y.reshape(-1, len(bias)), bias=bias, floor=floor_of(activation))
    activate(layer, activation, y)


def floor_of(activation: ActivationName) -> float:
    """The product applies relu itself, as a floor under its sums."""
    return 0.0 if activation == "relu" else -np.inf


def activate(layer: Layer, activation: ActivationName, y: Floats) -> None:
    """Turn the floored sums in `y` into outputs."""
    if activation == "softmax":
        layer.add(softmax(y, _neuron_count(layer)))
    elif activation not in ("relu", "linear"):
        if layer.training and ACTIVATIONS[activation].slope_needs_sum:
            layer.add(copy(y, layer.scratch("sums", y.shape)))
        if (lengths := layer.output_lengths) is None:
            layer.add(ACTIVATIONS[activation].activate(y))
        else:
            layer.add(ACTIVATIONS[activation].activate_real_steps(y.reshape(len(y), -1), lengths, y.shape[-1]))


def activation_backward(layer: Layer, activation: ActivationName, y: Floats) -> None:
    """Turn `layer.dy` into the gradient of the weighted sums."""
    width = _neuron_count(layer)
    if activation == "softmax":
        layer.add(apply_softmax_slope(layer.dy.reshape(-1, width), y.reshape(-1, width)))
    elif activation != "linear":
        kept = layer.scratch("sums", y.shape) if ACTIVATIONS[activation].slope_needs_sum else y
        layer.add(ACTIVATIONS[activation].apply_slope(layer.dy, kept))


def _neuron_count(layer: Layer) -> int:
    return len(layer.weights["bias"]) if layer.weights else layer.y.shape[-1]
