"""Blocks that move a picture at random while training, so that the network never sees it the same way twice."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta

from engine.arrays import Shape
from engine.blocks.base import Block
from engine.blocks.operations import Operations, Value, Weights
from engine.blocks.sliding import require_picture
from engine.jit.kernel import Floats
from engine.kernels.elementwise import fill
from engine.kernels.layer import Layer
from engine.kernels.warp import Limits, draw_maps, warp
from engine.language import N_

Direction = Annotated[
    Literal["horizontal", "vertical", "both"],
    Meta(title=N_("Direction"), description=N_("Horizontal swaps left and right, and vertical top and bottom.")),
]
Share = Annotated[
    float, Meta(title=N_("Share"), description=N_("The most either way, as a share of the picture."), ge=0, le=0.9)
]
Degrees = Annotated[float, Meta(title=N_("Degrees"), description=N_("The largest turn either way."), ge=0, le=180)]


class Augmentation(Block, frozen=True):
    family = N_("Regularisation")
    is_random = True

    def limits(self, height: int, width: int) -> Limits:
        raise NotImplementedError

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        require_picture(inputs[0])
        return inputs[0]

    def forward(self, layer: Layer) -> None:
        if not layer.training:
            layer.pass_forward()
            return
        sides = layer.x.shape[1:3]
        layer.add(draw_maps(*self.limits(*sides), _maps(layer), *layer.stream))
        layer.add(warp(layer.x, *sides, _maps(layer), False, layer.y))

    def backward(self, layer: Layer) -> None:
        assert layer.dx is not None
        layer.add(fill(layer.dx, 0), warp(layer.dx, *layer.x.shape[1:3], _maps(layer), True, layer.dy))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return inputs[0]


def _maps(layer: Layer) -> Floats:
    return layer.scratch("maps", (layer.lane.rows, 6))


class Flip(Augmentation, frozen=True):
    icon = "mdi6.flip-horizontal"
    help = N_("Mirrors half of the pictures while training. Leave it out where a mirror changes the answer.")

    direction: Direction = "horizontal"

    def summary(self) -> str:
        return self.direction

    def limits(self, height: int, width: int) -> Limits:
        return Limits(flips_down=self.direction != "horizontal", flips_across=self.direction != "vertical")


class Shift(Augmentation, frozen=True):
    icon = "mdi6.arrow-all"
    help = N_("Moves each picture by a few pixels while training, so that a thing's exact place does not matter.")

    share: Share = 0.1

    def summary(self) -> str:
        return f"±{self.share:.0%}"

    def limits(self, height: int, width: int) -> Limits:
        return Limits(shift_down=round(self.share * height), shift_across=round(self.share * width))


class Rotate(Augmentation, frozen=True):
    icon = "mdi6.rotate-right"
    help = N_("Turns each picture by a random angle while training, so that a tilt does not matter.")

    degrees: Degrees = 15.0

    def summary(self) -> str:
        return f"±{self.degrees:g}°"

    def limits(self, height: int, width: int) -> Limits:
        return Limits(turn=math.radians(self.degrees))


class Zoom(Augmentation, frozen=True):
    icon = "mdi6.magnify-plus-outline"
    help = N_("Enlarges or shrinks each picture at random while training, so that a thing's size does not matter.")

    share: Share = 0.1

    def summary(self) -> str:
        return f"±{self.share:.0%}"

    def limits(self, height: int, width: int) -> Limits:
        return Limits(zoom=self.share)
