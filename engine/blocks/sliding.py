"""The geometry of blocks that slide a window over a picture. A sequence is a picture one row high."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from engine.arrays import Shape
from engine.blocks.base import Fix, ShapeFault, shape_text
from engine.blocks.operations import Margins, Operations, Pair, Value
from engine.blocks.reshape import Reshape
from engine.jit.kernel import Offsets
from engine.kernels.views import offsets
from engine.kernels.windows import Windows
from engine.language import N_, _

WindowSize = Annotated[int, Meta(title=N_("Size"), description=N_("The side of the window."), ge=1, le=1024)]
Stride = Annotated[int, Meta(title=N_("Stride"), description=N_("How far the window moves each time."), ge=1, le=1024)]


def as_picture(shape: Shape) -> tuple[int, int, int]:
    """A vector is a sequence of one channel."""
    height, width, channels = shape if len(shape) == 3 else (1, *shape) if len(shape) == 2 else (1, *shape, 1)
    return height, width, channels


def as_pair(size: int, shape: Shape) -> Pair:
    return (size, size) if len(shape) == 3 else (1, size)


def require_positions(shape: Shape) -> None:
    if len(shape) == 1:
        message = _("It needs a picture or a sequence, but a vector of {shape} values arrives.")
        raise ShapeFault(message.format(shape=shape_text(shape)), Fix(_("Insert Reshape"), Reshape()))


def describe_on_picture(ops: Operations, x: Value, shape: Shape, describe: Callable[[Value], Value]) -> Value:
    """Apply `describe` to x as a picture, and give the result the shape `shape`."""
    y = describe(x if len(ops.shape(x)) == 3 else ops.reshape(x, as_picture(ops.shape(x))))
    return y if ops.shape(y) == shape else ops.reshape(y, shape)


@dataclass(frozen=True)
class Slide:
    """A window's path over one sample. With `padded`, margins keep the size, as "same" does in Keras."""

    shape: Shape
    side: int
    step: int
    padded: bool = False

    @property
    def size(self) -> Pair:
        return as_pair(self.side, self.shape)

    @property
    def stride(self) -> Pair:
        return as_pair(self.step, self.shape)

    @property
    def margins(self) -> Margins:
        def margin(axis: int) -> Pair:
            length, stride = as_picture(self.shape)[axis], self.stride[axis]
            missing = max((math.ceil(length / stride) - 1) * stride + self.size[axis] - length, 0) * self.padded
            return missing // 2, missing - missing // 2

        return margin(0), margin(1)

    @property
    def picture(self) -> tuple[int, int, int]:
        """The sample with its margins."""
        height, width, channels = as_picture(self.shape)
        return height + sum(self.margins[0]), width + sum(self.margins[1]), channels

    @property
    def stops(self) -> Pair:
        """How many places the window takes, down and across."""
        down, across = ((self.picture[axis] - self.size[axis]) // self.stride[axis] + 1 for axis in (0, 1))
        return down, across

    def output_shape(self, channels: int, fix: Fix | None) -> Shape:
        if min(self.stops) < 1:
            message = _("A window of {size} does not fit in the {shape} values that arrive.")
            raise ShapeFault(message.format(size=self.side, shape=shape_text(self.shape)), fix)
        return (*self.stops, channels)[-len(self.shape) :]

    def origins(self, rows: int) -> Offsets:
        """Where each window begins in a batch of pictures."""
        height, width, channels = self.picture
        down, across = (self.stops[0], self.stride[0] * width * channels), (self.stops[1], self.stride[1] * channels)
        return offsets((rows, height * width * channels), down, across)

    def windows(self, rows: int) -> Windows:
        _height, width, channels = self.picture
        return Windows(
            self.origins(rows), offsets((self.size[0], width * channels), (self.size[1], channels)), channels
        )
