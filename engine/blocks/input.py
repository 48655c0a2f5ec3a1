import math
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from engine.blocks.base import Block, Fix, ShapeFault, shape_text
from engine.blocks.primitives import Operations, Value, Weights
from engine.compute.layer import Layer
from engine.data.features import Shape
from engine.language import N_, _

Height = Annotated[
    int,
    Meta(
        title=N_("Height"),
        description=N_("Views the columns as a picture of this height, or as a sequence of this length."),
        ge=1,
        le=1_000_000,
    ),
]
Width = Annotated[
    int,
    Meta(title=N_("Width"), description=N_("The width of a picture, or the channels of a sequence."), ge=1, le=4096),
]
Channels = Annotated[
    int, Meta(title=N_("Channels"), description=N_("1 for a grey picture and 3 for a colour one."), ge=1, le=4096)
]


class Input(Block, frozen=True):
    icon = "mdi6.table-arrow-right"
    help = N_("Where the data enters. It scales numbers and turns categories into features.")
    role = "input"

    height: Height | None = None
    width: Width | None = None
    channels: Channels | None = None

    @property
    def shape(self) -> Shape | None:
        """The sizes that are set: three make a picture, two a sequence of (length, channels)."""
        return tuple(size for size in (self.height, self.width, self.channels) if size) or None

    def summary(self) -> str:
        return shape_text(self.shape) if self.shape else ""

    def shape_alone(self) -> Shape | None:
        return self.shape

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        if self.shape and math.prod(self.shape) != math.prod(inputs[0]):
            message = _("The data has {count:,} values in a row, which do not make {shape}.")
            fix = Fix(_("Take the size from the data"), Input(), "replace")
            raise ShapeFault(message.format(count=math.prod(inputs[0]), shape=shape_text(self.shape)), fix)
        return self.shape or inputs[0]

    def forward(self, layer: Layer) -> None:
        layer.pass_forward()

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.reshape(inputs[0], self.shape) if self.shape else inputs[0]
