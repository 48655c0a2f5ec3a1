from collections.abc import Sequence
from typing import ClassVar

from engine.blocks.base import Block
from engine.blocks.primitives import Operations, Value, Weights
from engine.blocks.sliding import as_picture, describe_on_picture
from engine.compute.layer import Layer
from engine.compute.views import offsets
from engine.compute.windows import Windows, pick_extreme, return_to_picked
from engine.data.features import Shape
from engine.language import N_


class Extreme(Block, frozen=True):
    family = N_("Filters")
    sign: ClassVar[int]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        return as_picture(inputs[0])[-1:]

    def forward(self, layer: Layer) -> None:
        layer.add(pick_extreme(layer.x, *_whole_samples(layer), self.sign, layer.y))

    def backward(self, layer: Layer) -> None:
        assert layer.dx is not None
        layer.add(return_to_picked(layer.x, *_whole_samples(layer), layer.y, layer.dy, False, layer.dx))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        height, width, channels = as_picture(ops.shape(inputs[0]))

        def signed(x: Value) -> Value:
            return x if self.sign > 0 else ops.rescale(x, -1.0, 0.0)

        def pick(x: Value) -> Value:
            return signed(ops.pool(signed(x), "max", (height, width), (1, 1)))

        return describe_on_picture(ops, inputs[0], (channels,), pick)


class Max(Extreme, frozen=True):
    icon = "mdi6.format-vertical-align-top"
    help = N_("Keeps the largest value of each channel, or the largest value of a vector.")
    sign = 1


class Min(Extreme, frozen=True):
    icon = "mdi6.format-vertical-align-bottom"
    help = N_("Keeps the smallest value of each channel, or the smallest value of a vector.")
    sign = -1


def _whole_samples(layer: Layer) -> Windows:
    height, width, channels = as_picture(layer.x.shape[1:])
    return Windows(offsets((layer.lane.rows, layer.x[0].size)), offsets((height * width, channels)), channels)
