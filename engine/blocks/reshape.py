"""Blocks that pass the same values on in another shape."""

import math
from collections.abc import Sequence
from typing import Annotated, Self

from msgspec import Meta

from engine.arrays import Shape
from engine.blocks.base import Block, Fix, ShapeFault, shape_text
from engine.blocks.operations import Operations, Value, Weights
from engine.kernels.layer import Layer
from engine.language import N_, _

Height = Annotated[
    int,
    Meta(title=N_("Height"), description=N_("The height of a picture, or the length of a sequence."), ge=1, le=2**24),
]
Width = Annotated[
    int,
    Meta(title=N_("Width"), description=N_("The width of a picture, or the channels of a sequence."), ge=1, le=65536),
]
Channels = Annotated[
    int, Meta(title=N_("Channels"), description=N_("1 for a grey picture and 3 for a colour one."), ge=1, le=65536)
]


class Rearranging(Block, frozen=True):
    """A block that passes the same values on in its own `output_shape`."""

    def forward(self, layer: Layer) -> None:
        layer.pass_forward()

    def backward(self, layer: Layer) -> None:
        layer.pass_backward()

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.reshape(inputs[0], self.output_shape([ops.shape(inputs[0])]))


class Sized(Rearranging, frozen=True):
    height: Height | None = None
    width: Width | None = None
    channels: Channels | None = None

    @classmethod
    def of_shape(cls, shape: Shape) -> Self:
        return cls(*shape)

    @property
    def shape(self) -> Shape | None:
        """The sizes that are set: three make a picture, two a sequence of (length, channels), one a vector."""
        return tuple(size for size in (self.height, self.width, self.channels) if size) or None

    def summary(self) -> str:
        return shape_text(self.shape) if self.shape else ""

    def shape_alone(self) -> Shape | None:
        return self.shape


class Flatten(Rearranging, frozen=True):
    icon = "mdi6.dots-horizontal"
    help = N_("Turns a picture or a sequence into one long vector, which fully connected layers need.")
    family = N_("Shape")

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        return (math.prod(inputs[0]),)


def require_vector(shape: Shape) -> None:
    if len(shape) > 1:
        message = _("It needs a vector, but {shape} values arrive.").format(shape=shape_text(shape))
        raise ShapeFault(message, Fix(_("Insert Flatten"), Flatten()))


class Reshape(Sized, frozen=True):
    icon = "mdi6.shape-rectangle-plus"
    help = N_("Arranges the same values as a picture or a sequence. Without sizes, it makes a square if it can.")
    family = N_("Shape")

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        count = math.prod(inputs[0])
        if self.shape is None:
            side = math.isqrt(count)
            return (side, side, 1) if side * side == count else (count, 1)
        if math.prod(self.shape) != count:
            message = _("{count:,} values arrive, but {shape} needs {needed:,}.")
            raise ShapeFault(
                message.format(count=count, shape=shape_text(self.shape), needed=math.prod(self.shape)),
                Fix(_("Choose the sizes automatically"), Reshape(), "replace"),
            )
        return self.shape
