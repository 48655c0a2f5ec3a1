"""The passes of Dense and Output, whose neurons each weigh every value that arrives."""

from engine.blocks import neurons, split_neurons
from engine.compute.activations import ActivationName
from engine.compute.arrays import Floats
from engine.compute.elementary import sum_rows
from engine.compute.layer import Layer
from engine.compute.views import as_rows


def fire(layer: Layer, activation: ActivationName, y: Floats) -> None:
    if split_neurons.pays(layer):
        split_neurons.weigh(layer, neurons.floor_of(activation), y)
        neurons.activate(layer, activation, y)
    else:
        neurons.fire(layer, as_rows(layer.x), activation, y)


def gradients(layer: Layer) -> None:
    """The backward pass, once `layer.dy` has gone through the activation."""
    weights = layer.weights["weights"]
    dy = layer.dy.reshape(-1, weights.shape[1])
    if layer.gradients:
        layer.add(sum_rows(dy, layer.gradients["bias"]))
        if split_neurons.pays(layer):
            split_neurons.gradients(layer)
            return
        layer.lane.multiply_columns(as_rows(layer.x), dy, layer.gradients["weights"])
    if layer.dx is not None:
        layer.lane.multiply(dy, weights.T, as_rows(layer.dx))
