from collections.abc import Mapping, Sequence

import msgspec

from engine.arrays import Shape
from engine.blocks import neurons
from engine.blocks.base import Block, Fix, Parameter
from engine.blocks.convolution import describe_convolution, window_summary
from engine.blocks.neurons import ActivationSetting
from engine.blocks.operations import Operations, Value, Weights
from engine.blocks.sliding import Margin, Padding, Slide, Stride, WindowSize, require_picture
from engine.jit.kernel import Operand
from engine.kernels.depthwise import depthwise_gradients, depthwise_sums
from engine.kernels.elementwise import fill, sum_rows
from engine.kernels.layer import Layer
from engine.language import N_, _


class DepthwiseConv2D(Block, frozen=True):
    icon = "mdi6.layers-triple-outline"
    help = N_("Slides one small filter over each channel of a picture, which takes far fewer weights than Conv2D.")
    family = N_("Pictures and sound")
    has_neurons = True

    size: WindowSize = 3
    activation: ActivationSetting = "relu"
    stride: Stride = 1
    padding: Padding = "valid"
    margin: Margin = 0

    def summary(self) -> str:
        return window_summary([self.size] * 2, self.activation, self.stride)

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        require_picture(inputs[0])
        padded = Fix(_("Pad with zeros"), msgspec.structs.replace(self, padding="same"), "replace")
        return self._slide(inputs[0]).output_shape(inputs[0][-1], padded)

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        """Those of a Conv2D with a group for each channel."""
        return neurons.neuron_parameters(self.size, self.size, 1, inputs[0][-1])

    def forward(self, layer: Layer) -> None:
        floor = neurons.floor_of(self.activation)
        layer.add(depthwise_sums(*self._operands(layer), layer.weights["bias"], floor, layer.y))
        neurons.activate(layer, self.activation, layer.y)

    def backward(self, layer: Layer) -> None:
        neurons.activation_backward(layer, self.activation, layer.y)
        if layer.gradients:
            layer.add(sum_rows(layer.dy, layer.gradients["bias"]))
        none = layer.dy[:0]
        gradients = layer.gradients.get("weights", none), none if layer.dx is None else layer.dx
        layer.add(*(fill(gradient, 0) for gradient in gradients if gradient.size))
        layer.add(depthwise_gradients(*self._operands(layer), layer.dy, *gradients))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return describe_convolution(ops, inputs[0], self._slide(ops.shape(inputs[0])), weights, self.activation)

    def _slide(self, shape: Shape) -> Slide:
        return Slide(shape, self.size, self.stride, self.padding == "same", self.margin)

    def _operands(self, layer: Layer) -> tuple[Operand, ...]:
        """What both kernels take first."""
        slide = self._slide(layer.x.shape[1:])
        down, across = slide.clipped(0), slide.clipped(1)
        return layer.x, layer.lane.rows, layer.x[0, 0].size, down, across, self.size, layer.weights["weights"]
