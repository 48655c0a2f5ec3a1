from collections.abc import Sequence

from engine.blocks import neurons
from engine.blocks.base import Block
from engine.blocks.neurons import ActivationSetting
from engine.blocks.operations import Operations, Value, Weights
from engine.kernels.activations import ACTIVATIONS
from engine.kernels.elementwise import copy
from engine.kernels.layer import Layer
from engine.language import N_


class Activation(Block, frozen=True):
    icon = "mdi6.chart-bell-curve-cumulative"
    help = N_("Applies an activation function to every value, with no weights. It suits a place after a merge.")

    activation: ActivationSetting = "relu"

    def summary(self) -> str:
        return self.activation

    def forward(self, layer: Layer) -> None:
        layer.add(copy(layer.x, layer.y))
        if self.activation == "relu":
            layer.add(ACTIVATIONS["relu"].activate(layer.y))
        neurons.activate(layer, self.activation, layer.y)

    def backward(self, layer: Layer) -> None:
        neurons.activation_backward(layer, self.activation, layer.y)
        layer.pass_backward()

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.activate(inputs[0], self.activation)
