"""The geometry of blocks that slide a window over a picture. A sequence is a picture one row high."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from engine.arrays import Shape
from engine.blocks.base import Fix, ShapeFault, shape_text
from engine.blocks.operations import Margins, Operations, Pair, Value
from engine.blocks.reshape import Reshape
from engine.jit.kernel import Call, Floats, IntegerTable, Offsets
from engine.kernels.elementwise import copy_runs, fill
from engine.kernels.layer import Layer
from engine.kernels.views import offsets
from engine.kernels.windows import Windows
from engine.language import N_, _

WindowSize = Annotated[int, Meta(title=N_("Size"), description=N_("The side of the window."), ge=1, le=1024)]
Stride = Annotated[int, Meta(title=N_("Stride"), description=N_("How far the window moves each time."), ge=1, le=1024)]
Padding = Annotated[
    Literal["valid", "same"],
    Meta(title=N_("Padding"), description=N_("Valid adds no border. Same adds zeros around, which keeps the size.")),
]
Margin = Annotated[
    int,
    Meta(
        title=N_("Margin"),
        description=N_("A border of this width on every side, as padding is given in PyTorch."),
        ge=0,
        le=1024,
    ),
]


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


def require_picture(shape: Shape, fix: Fix | None = None) -> None:
    """A square number of values is offered a Reshape, and anything else `fix`."""
    if len(shape) != 3:
        if len(shape) == 1 and math.isqrt(shape[0]) ** 2 == shape[0]:
            fix = Fix(_("Insert Reshape"), Reshape())
        message = _("It needs a picture of height × width × channels, but {shape} values arrive.")
        raise ShapeFault(message.format(shape=shape_text(shape)), fix)


def describe_on_picture(ops: Operations, x: Value, shape: Shape, describe: Callable[[Value], Value]) -> Value:
    """Apply `describe` to x as a picture, and give the result the shape `shape`."""
    y = describe(x if len(ops.shape(x)) == 3 else ops.reshape(x, as_picture(ops.shape(x))))
    return y if ops.shape(y) == shape else ops.reshape(y, shape)


@dataclass(frozen=True)
class Slide:
    """A window's path over one sample. With `padded`, margins keep the size, as "same" does in Keras.

    `margin` adds so many more places on every side.
    """

    shape: Shape
    side: int
    step: int
    padded: bool = False
    margin: int = 0

    @property
    def size(self) -> Pair:
        return as_pair(self.side, self.shape)

    @property
    def stride(self) -> Pair:
        return as_pair(self.step, self.shape)

    @property
    def margins(self) -> Margins:
        def on_axis(axis: int) -> Pair:
            length, stride = as_picture(self.shape)[axis], self.stride[axis]
            missing = max((math.ceil(length / stride) - 1) * stride + self.size[axis] - length, 0) * self.padded
            more = self.margin if axis or len(self.shape) == 3 else 0
            return missing // 2 + more, missing - missing // 2 + more

        return on_axis(0), on_axis(1)

    @property
    def has_margins(self) -> bool:
        return any(map(any, self.margins))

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

    def clipped(self, axis: int) -> IntegerTable:
        """For each stop along an axis: its first place inside the sample, that place's tap, and the taps inside."""
        length = as_picture(self.shape)[axis]
        starts = np.arange(self.stops[axis], dtype=np.int64) * self.stride[axis] - self.margins[axis][0]
        first, end = starts.clip(0, length), (starts + self.size[axis]).clip(0, length)
        return np.stack([first, (first - starts).clip(0), end - first], axis=1)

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

    def pad_input(self, layer: Layer, value: float = 0.0) -> None:
        """Fill `padded_input`. Scratch starts as zeros, so margins of zeros need no filling."""
        if self.has_margins:
            padded = self.padded_input(layer)
            layer.add(*([fill(padded, value)] if value else []), copy_to_inside(layer.x, self.margins, padded))

    def padded_input(self, layer: Layer) -> Floats:
        return layer.scratch("padded x", (layer.lane.rows, *self.picture)) if self.has_margins else layer.x

    def padded_gradient(self, layer: Layer) -> Floats:
        """Where the gradient of `padded_input` goes. `crop_gradient` then makes `layer.dx` of it."""
        assert layer.dx is not None
        return layer.scratch("padded dx", (layer.lane.rows, *self.picture)) if self.has_margins else layer.dx

    def crop_gradient(self, layer: Layer) -> None:
        assert layer.dx is not None
        if self.has_margins:
            layer.add(copy_from_inside(self.padded_gradient(layer), self.margins, layer.dx))


def copy_to_inside(bare: Floats, margins: Margins, padded: Floats) -> Call:
    lines, inside, length = _lines(bare, margins)
    return copy_runs(bare, lines, padded, inside, length)


def copy_from_inside(padded: Floats, margins: Margins, bare: Floats) -> Call:
    lines, inside, length = _lines(bare, margins)
    return copy_runs(padded, inside, bare, lines, length)


def _lines(bare: Floats, margins: Margins) -> tuple[Offsets, Offsets, int]:
    """Where each line of the pictures begins without margins and with them, and its length."""
    height, width, channels = as_picture(bare.shape[1:])
    (above, below), (left, right) = margins
    line = (left + width + right) * channels
    inside = offsets((len(bare), (above + height + below) * line), (height, line)) + (above * line + left * channels)
    return offsets((len(bare) * height, width * channels)), inside, width * channels
