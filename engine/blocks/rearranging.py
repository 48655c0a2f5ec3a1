from collections.abc import Sequence

from engine.blocks.base import Block
from engine.blocks.primitives import Operations, Value, Weights
from engine.compute.layer import Layer


class Rearranging(Block, frozen=True):
    """A block that passes the same values on in its own `output_shape`."""

    def forward(self, layer: Layer) -> None:
        layer.pass_forward()

    def backward(self, layer: Layer) -> None:
        layer.pass_backward()

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.reshape(inputs[0], self.output_shape([ops.shape(inputs[0])]))
