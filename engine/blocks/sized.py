"""The settings that Input and Reshape share."""

from typing import Annotated

from msgspec import Meta

from engine.blocks.base import shape_text
from engine.blocks.rearranging import Rearranging
from engine.data.features import Shape
from engine.language import N_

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


class Sized(Rearranging, frozen=True):
    height: Height | None = None
    width: Width | None = None
    channels: Channels | None = None

    @property
    def shape(self) -> Shape | None:
        """The sizes that are set: three make a picture, two a sequence of (length, channels), one a vector."""
        return tuple(size for size in (self.height, self.width, self.channels) if size) or None

    def summary(self) -> str:
        return shape_text(self.shape) if self.shape else ""

    def shape_alone(self) -> Shape | None:
        return self.shape
