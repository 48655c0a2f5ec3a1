from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from engine.blocks.base import Block
from engine.blocks.primitives import Operations, Value, Weights
from engine.blocks.sliding import Slide, as_pair, describe_on_picture, require_positions
from engine.compute.arrays import Floats
from engine.compute.elementary import fill
from engine.compute.layer import Layer
from engine.compute.windows import Windows, blend, spread
from engine.data.features import Shape
from engine.language import N_

Times = Annotated[int, Meta(title=N_("Size"), description=N_("How many times each value is repeated."), ge=1, le=64)]


class Upsample(Block, frozen=True):
    icon = "mdi6.arrow-expand-all"
    help = N_("Enlarges a picture or a sequence by repeating its values, which undoes the shrinking of a pool.")
    family = N_("Shape")

    size: Times = 2

    def summary(self) -> str:
        return f"× {self.size}"

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        require_positions(inputs[0])
        *positions, channels = inputs[0]
        return (*(length * self.size for length in positions), channels)

    def forward(self, layer: Layer) -> None:
        windows, ones = self._copies(layer)
        layer.add(fill(layer.y, 0), spread(layer.x, *windows, ones, layer.y))

    def backward(self, layer: Layer) -> None:
        assert layer.dx is not None
        windows, ones = self._copies(layer)
        layer.add(blend(layer.dy, *windows, ones, layer.dx))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        shape = ops.shape(inputs[0])
        times = as_pair(self.size, shape)
        return describe_on_picture(ops, inputs[0], self.output_shape([shape]), lambda x: ops.repeat(x, times))

    def _copies(self, layer: Layer) -> tuple[Windows, Floats]:
        """The copies of one input value are a window of the output."""
        windows = Slide(layer.y.shape[1:], self.size, self.size).windows(layer.lane.rows)
        return windows, np.ones(len(windows.taps), np.float32)
