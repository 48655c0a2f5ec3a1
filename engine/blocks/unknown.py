from collections.abc import Sequence

from engine.arrays import Shape
from engine.blocks.base import Block, ShapeFault
from engine.language import N_


class Unknown(Block, frozen=True):
    """Stands for a layer of an imported model that no block can run. It is always at fault, and not in the palette."""

    icon = "mdi6.help-rhombus-outline"
    help = N_("A layer of an imported model that no block can run. Replace it or delete it, and train from scratch.")
    merges = True

    layer: str = ""
    """What its own library calls this kind of layer."""
    reason: str = ""

    def summary(self) -> str:
        return self.layer

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        raise ShapeFault(self.reason)
