from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from engine.blocks.base import Block
from engine.blocks.operations import Operations, Value, Weights
from engine.jit.kernel import Flat, Floats, kernel
from engine.kernels.layer import Layer
from engine.language import N_

Test = Annotated[
    Literal["above", "below"], Meta(title=N_("Keep"), description=N_("On which side of the threshold values are kept."))
]
Threshold = Annotated[
    float, Meta(title=N_("Threshold"), description=N_("A value equal to the threshold is not kept."), ge=-1e6, le=1e6)
]


class Filter(Block, frozen=True):
    icon = "mdi6.filter-outline"
    help = N_("Keeps the values that are above or below a threshold, and sets the others to zero.")
    family = N_("Filters")

    keep: Test = "above"
    threshold: Threshold = 0.0

    def summary(self) -> str:
        return f"x {'>' if self.keep == 'above' else '<'} {self.threshold:g}"

    def forward(self, layer: Layer) -> None:
        self._let_through(layer, layer.x, layer.y)

    def backward(self, layer: Layer) -> None:
        assert layer.dx is not None
        self._let_through(layer, layer.dy, layer.dx)

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.keep(inputs[0], self.keep, self.threshold)

    def _let_through(self, layer: Layer, source: Floats, target: Floats) -> None:
        layer.add(let_through(layer.x, 1 if self.keep == "above" else -1, self.threshold, source, target))


@kernel
def let_through(x: Flat, sign: float, threshold: float, source: Flat, target: Flat) -> None:
    for i in range(len(x)):
        target[i] = source[i] if x[i] * sign > threshold * sign else np.float32(0)
