from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Shape
from engine.blocks.base import Block, Parameter
from engine.blocks.batch_norm import BatchNorm
from engine.blocks.operations import Operations, Value, Weights
from engine.jit.kernel import Floats
from engine.kernels.layer import Layer
from engine.language import N_

_NORM = BatchNorm(epsilon=1e-8)


class Standardise(Block, frozen=True):
    """A BatchNorm that never learns. Its statistics are measured once, before training."""

    icon = "mdi6.scale-balance"
    help = N_("Centres and scales each channel by what the training rows give it before training starts.")
    family = BatchNorm.family

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        return {name: replace(each, kind="statistic") for name, each in _NORM.parameters(inputs).items()}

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
