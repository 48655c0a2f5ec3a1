from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from engine.blocks.base import Block
from engine.blocks.operations import Operations, Value, Weights
from engine.jit.kernel import Flat, Floats, Integers, kernel
from engine.kernels.elementwise import rescale
from engine.kernels.layer import Layer
from engine.kernels.random import key_of, uniform
from engine.language import N_, _

Change = Annotated[
    float, Meta(title=N_("Change"), description=N_("How much to change, or at most, if it is random."), ge=-10, le=10)
]
Mode = Annotated[
    Literal["random", "fixed"],
    Meta(title=N_("Mode"), description=N_("Random changes each sample anew, either way, and only while training.")),
]


class Tone(Block, frozen=True):
    """y = x · (1 + stretch) + shift. Inputs are centred, so contrast turns about the data's average level."""

    family = N_("Filters")

    change: Change = 0.2
    mode: Mode = "random"

    @property
    def stretch(self) -> float:
        return 0.0

    @property
    def shift(self) -> float:
        return 0.0

    @property
    def is_random(self) -> bool:
        return self.mode == "random"

    def summary(self) -> str:
        if self.mode == "fixed":
            return f"{self.change:+g}"
        return _("random ±{change:g}").format(change=abs(self.change))

    def forward(self, layer: Layer) -> None:
        if self.mode == "random" and not layer.training:
            layer.pass_forward()
        else:
            self._adjust(layer, layer.x, self.shift, layer.y)

    def backward(self, layer: Layer) -> None:
        assert layer.dx is not None
        self._adjust(layer, layer.dy, 0, layer.dx)

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.rescale(inputs[0], 1 + self.stretch, self.shift) if self.mode == "fixed" else inputs[0]

    def _adjust(self, layer: Layer, source: Floats, shift: float, target: Floats) -> None:
        if self.mode == "fixed":
            layer.add(rescale(source, 1 + self.stretch, shift, target))
        else:
            layer.add(jitter(source, source[0].size, self.stretch, shift, target, *layer.stream))


class Brightness(Tone, frozen=True):
    icon = "mdi6.brightness-6"
    help = N_("Adds the same amount to every value of a sample: a fixed one, or a random one while training.")

    @property
    def shift(self) -> float:
        return self.change


class Contrast(Tone, frozen=True):
    icon = "mdi6.contrast-circle"
    help = N_("Stretches a sample's values away from zero: by a fixed share, or a random one while training.")

    @property
    def stretch(self) -> float:
        return self.change


@kernel
def jitter(
    source: Flat, width: int, stretch: float, shift: float, target: Flat, clock: Integers, salt: int, first_row: int
) -> None:
    key = key_of(clock, salt)
    for row in range(len(source) // width):
        draw = uniform(key, first_row + row) * np.float32(2) - np.float32(1)
        before, after = source[row * width :], target[row * width :]
        for i in range(width):
            after[i] = before[i] * (np.float32(1) + stretch * draw) + shift * draw
