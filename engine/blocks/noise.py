from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from engine.blocks.base import Block
from engine.blocks.primitives import Operations, Value, Weights
from engine.compute.arrays import Flat, Integers
from engine.compute.kernels import kernel
from engine.compute.layer import Layer
from engine.compute.randomness import key_of, scramble
from engine.language import N_

Deviation = Annotated[
    float, Meta(title=N_("Strength"), description=N_("The standard deviation of the noise."), ge=0, le=100)
]

# The sum of four random bytes is bell-shaped, and many times faster to draw than a true normal value.
BYTE_SUM_MEAN = 510
BYTE_SUM_DEVIATION = np.float32((4 * (256**2 - 1) / 12) ** 0.5)


class Noise(Block, frozen=True):
    icon = "mdi6.grain"
    help = N_("Adds random noise while training. In an autoencoder, it teaches the network to remove noise.")
    family = N_("Regularisation")

    strength: Deviation = 0.3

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
        return ops.disturb(inputs[0], "noise", self.strength)


@kernel
def add_noise(x: Flat, width: int, strength: float, y: Flat, clock: Integers, salt: int, first_row: int) -> None:
    key, gain = key_of(clock, salt) + first_row * width, strength / BYTE_SUM_DEVIATION
    for i in range(len(x)):
        bits = scramble(key + i)
        total = (bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24)
        y[i] = x[i] + np.float32(np.int32(total - BYTE_SUM_MEAN)) * gain
