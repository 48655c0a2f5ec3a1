from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from engine.arrays import Shape
from engine.blocks import fully_connected, neurons
from engine.blocks.base import Block, Context, Fix, Parameter, ShapeFault
from engine.blocks.neurons import ActivationSetting
from engine.blocks.operations import Operations, Value, Weights
from engine.blocks.reshape import require_vector
from engine.kernels.activations import ActivationName
from engine.kernels.layer import Layer
from engine.language import N_, _


class Output(Block, frozen=True):
    icon = "mdi6.target"
    help = N_("The last fully connected layer. It has a neuron for each class or number, and one for yes or no.")
    role = "output"
    has_neurons = True

    activation: ActivationSetting | None = None

    def summary(self) -> str:
        return self.activation or _("auto")

    def fitted(self, context: Context | None) -> Block:
        if context is None:
            return self
        activation = self.activation or (
            "softmax" if context.classifies else "softplus" if context.amounts else "linear"
        )
        # Softmax over two classes is the sigmoid of one neuron.
        if activation == "softmax" and context.classifies and context.output_shape == (1,):
            activation = "sigmoid"
        return FittedOutput(activation, context.output_shape)

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        return ()


class FittedOutput(Output, frozen=True):
    """An Output that knows the shape of its targets. It is never saved.

    A picture or sequence of the targets' size is connected position by position, and a vector to every value.
    """

    activation: ActivationName = "linear"
    shape: Shape = ()

    @property
    def name(self) -> str:
        return Output.__name__

    @property
    def no(self) -> float:
        """The output that stands for "not this class"; 1 always stands for "this class"."""
        return -1.0 if self.activation in ("sign", "tanh") else 0.0

    def shape_alone(self) -> Shape:
        return self.shape

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        if inputs[0][:-1] != self.shape[:-1]:
            require_vector(inputs[0])
        if self.activation == "softmax" and self.shape[-1] == 1:
            raise ShapeFault(
                _("Softmax of one value is always 1."), Fix(_("Use the automatic activation"), Output(), "replace")
            )
        return self.shape

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        count = math.prod(self.shape) if len(inputs[0]) == 1 else self.shape[-1]
        return neurons.neuron_parameters(inputs[0][-1], count)

    def forward(self, layer: Layer) -> None:
        fully_connected.dense_forward(layer, self.activation, layer.y)

    def backward(self, layer: Layer) -> None:
        # The loss has taken the gradient through the activation, since cross-entropy does both in one.
        fully_connected.dense_backward(layer)

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        y = ops.activate(ops.linear(inputs[0], weights["weights"], weights["bias"]), self.activation)
        return y if ops.shape(y) == self.shape else ops.reshape(y, self.shape)
