"""Blocks that disturb values at random, and only while training."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from engine.blocks.base import Block
from engine.blocks.operations import Operations, Value, Weights
from engine.jit.kernel import Flat, Floats, Integers, kernel
from engine.kernels.elementwise import multiply_by
from engine.kernels.layer import Layer
from engine.kernels.random import drop_values, key_of, scramble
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

Deviation = Annotated[
    float, Meta(title=N_("Strength"), description=N_("The standard deviation of the noise."), ge=0, le=100)
]

# The sum of four random bytes is bell-shaped, and many times faster to draw than a true normal value.
BYTE_SUM_MEAN = 510
BYTE_SUM_DEVIATION = np.float32((4 * (256**2 - 1) / 12) ** 0.5)


class Dropout(Block, frozen=True):
    icon = "mdi6.dice-multiple-outline"
    help = N_("Silences random values while training, so that the network cannot learn the rows by heart.")
    family = N_("Regularisation")

    rate: DropoutRate = 0.2

    @property
    def is_random(self) -> bool:
        return self.rate > 0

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
        return ops.training_only(inputs[0], "dropout", self.rate)


def drop(layer: Layer, values: Floats, rate: float) -> None:
    """Fill `layer.y` with the values that survive."""
    mask = layer.scratch("mask", values.shape)
    layer.add(drop_values(values, layer.y, mask, mask[0].size, rate, *layer.stream))


def drop_gradient(layer: Layer) -> None:
    layer.add(multiply_by(layer.dy, layer.scratch("mask", layer.dy.shape)))


class Noise(Block, frozen=True):
    icon = "mdi6.grain"
    help = N_("Adds random noise while training. In an autoencoder, it teaches the network to remove noise.")
    family = N_("Regularisation")

    strength: Deviation = 0.3

    @property
    def is_random(self) -> bool:
        return self.strength > 0

    def summary(self) -> str:
        return f"σ = {self.strength:g}"

    def forward(self, layer: Layer) -> None:
        if layer.training:
            layer.add(add_noise(layer.x, layer.x[0].size, self.strength, layer.y, *layer.stream))
        else:
            layer.pass_forward()

    def backward(self, layer: Layer) -> None:
        layer.pass_backward()

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.training_only(inputs[0], "noise", self.strength)


@kernel
def add_noise(x: Flat, width: int, strength: float, y: Flat, clock: Integers, salt: int, first_row: int) -> None:
    key, gain = key_of(clock, salt) + first_row * width, strength / BYTE_SUM_DEVIATION
    for i in range(len(x)):
        bits = scramble(key + i)
        total = (bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24)
        y[i] = x[i] + np.float32(np.int32(total - BYTE_SUM_MEAN)) * gain
