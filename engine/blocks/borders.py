"""Blocks that add a border of zeros to a picture or a sequence, or cut one off."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

from msgspec import Meta

from engine.arrays import Shape
from engine.blocks.base import Block, Fix, ShapeFault, shape_text
from engine.blocks.operations import Margins, Operations, Value, Weights
from engine.blocks.sliding import as_picture, copy_from_inside, copy_to_inside, describe_on_picture, require_positions
from engine.kernels.elementwise import fill
from engine.kernels.layer import Layer
from engine.language import N_, _

_MOST = 2**20
Top = Annotated[int, Meta(title=N_("Top"), description=N_("Rows at the top of a picture."), ge=0, le=_MOST)]
Bottom = Annotated[int, Meta(title=N_("Bottom"), description=N_("Rows at the bottom of a picture."), ge=0, le=_MOST)]
Left = Annotated[
    int, Meta(title=N_("Left"), description=N_("Columns at the left, or the start of a sequence."), ge=0, le=_MOST)
]
Right = Annotated[
    int,
    Meta(title=N_("Right"), description=N_("Columns at the right, or the end of a sequence."), ge=0, le=_MOST),
]


class Border(Block, frozen=True):
    family = N_("Shape")
    sign: ClassVar[int]

    top: Top = 1
    bottom: Bottom = 1
    left: Left = 1
    right: Right = 1

    def summary(self) -> str:
        return f"↑{self.top} ↓{self.bottom} ←{self.left} →{self.right}"

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        require_positions(inputs[0])
        height, width, channels = as_picture(inputs[0])
        down, across = (self.sign * sum(pair) for pair in self._margins(inputs[0]))
        if min(height + down, width + across) < 1:
            message = _("Nothing would be left of the {shape} values that arrive.").format(shape=shape_text(inputs[0]))
            raise ShapeFault(message, Fix(_("Cut nothing off"), Crop(0, 0, 0, 0), "replace"))
        return (height + down, width + across, channels)[-len(inputs[0]) :]

    def _margins(self, shape: Shape) -> Margins:
        return (self.top, self.bottom) if len(shape) == 3 else (0, 0), (self.left, self.right)


class Pad(Border, frozen=True):
    icon = "mdi6.border-outside"
    help = N_("Adds zeros around a picture, or before and after a sequence.")
    sign = 1

    def forward(self, layer: Layer) -> None:
        layer.add(fill(layer.y, 0), copy_to_inside(layer.x, self._margins(layer.x.shape[1:]), layer.y))

    def backward(self, layer: Layer) -> None:
        assert layer.dx is not None
        layer.add(copy_from_inside(layer.dy, self._margins(layer.x.shape[1:]), layer.dx))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        shape = ops.shape(inputs[0])
        margins = self._margins(shape)
        return describe_on_picture(ops, inputs[0], self.output_shape([shape]), lambda x: ops.pad(x, margins, "zeros"))


class Crop(Border, frozen=True):
    icon = "mdi6.crop"
    help = N_("Cuts the edges off a picture, or the ends off a sequence.")
    sign = -1

    def forward(self, layer: Layer) -> None:
        layer.add(copy_from_inside(layer.x, self._margins(layer.x.shape[1:]), layer.y))

    def backward(self, layer: Layer) -> None:
        assert layer.dx is not None
        layer.add(fill(layer.dx, 0), copy_to_inside(layer.dy, self._margins(layer.x.shape[1:]), layer.dx))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        shape = ops.shape(inputs[0])
        margins = self._margins(shape)
        return describe_on_picture(ops, inputs[0], self.output_shape([shape]), lambda x: ops.crop(x, margins))
