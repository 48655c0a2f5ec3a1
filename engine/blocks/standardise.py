from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from engine.arrays import Shape
from engine.blocks.base import Block, Parameter
from engine.blocks.batch_norm import BatchNorm
from engine.blocks.operations import Operations, Value, Weights
from engine.jit.kernel import Floats
from engine.kernels.layer import Layer
from engine.language import N_

Spread = Annotated[
    float,
    Meta(
        title=N_("Spread"),
        description=N_("The standard deviation that the channels get. With a small one, they are learned from slowly."),
        ge=0.001,
        le=1000,
    ),
]

_NORM = BatchNorm(epsilon=1e-8)


class Standardise(Block, frozen=True):
    """A BatchNorm that never learns. Its statistics are measured once, before training."""

    icon = "mdi6.scale-balance"
    help = N_("Centres and scales each channel by what the training rows give it before training starts.")
    family = BatchNorm.family

    spread: Spread = 1.0

    def summary(self) -> str:
        return f"σ = {self.spread:g}"

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        own = {name: replace(each, kind="statistic") for name, each in _NORM.parameters(inputs).items()}
        return own | {"scale": replace(own["scale"], fill=self.spread)}

    def forward(self, layer: Layer) -> None:
        _NORM.forward(layer)

    def backward(self, layer: Layer) -> None:
        _NORM.backward(layer)

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return _NORM.describe(ops, inputs, weights)

    @staticmethod
    def statistics(x: Floats) -> dict[str, Floats]:
        """Each variance goes halfway to the mean of all, so that a channel that hardly varied is not blown up."""
        rows = x.reshape(-1, x.shape[-1])
        variance = rows.var(axis=0, dtype=np.float64)
        shrunk = (variance + variance.mean()) / 2 if variance.any() else np.ones_like(variance)
        return {"mean": rows.mean(axis=0, dtype=np.float64).astype(np.float32), "variance": shrunk.astype(np.float32)}
