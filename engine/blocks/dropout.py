from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from engine.blocks.base import Block
from engine.blocks.primitives import Operations, Value, Weights
from engine.compute.arrays import Floats
from engine.compute.elementary import copy, multiply_by
from engine.compute.layer import Layer
from engine.compute.randomness import draw_mask
from engine.language import N_

DropoutRate = Annotated[
    float,
    Meta(
        title=N_("Dropout"),
        description=N_("The share of values that are silenced at random in each training step."),
        ge=0,
        le=0.95,
    ),
]


class Dropout(Block, frozen=True):
    icon = "mdi6.dice-multiple-outline"
    help = N_("Silences random values while training, so that the network cannot learn the rows by heart.")
    family = N_("Regularisation")

    rate: DropoutRate = 0.2

    def summary(self) -> str:
        return f"{self.rate:.0%}"

    def forward(self, layer: Layer) -> None:
        if layer.training:
            drop(layer, layer.x, self.rate)
        else:
            layer.pass_forward()

    def backward(self, layer: Layer) -> None:
        drop_gradient(layer)
        layer.pass_backward()

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.disturb(inputs[0], "dropout", self.rate)


def drop(layer: Layer, values: Floats, rate: float) -> None:
    """Fill `layer.y` with the values that survive."""
    mask = layer.scratch("mask", values.shape)
    layer.add(draw_mask(mask, mask[0].size, rate, *layer.stream), copy(values, layer.y), multiply_by(layer.y, mask))


def drop_gradient(layer: Layer) -> None:
    layer.add(multiply_by(layer.dy, layer.scratch("mask", layer.dy.shape)))
