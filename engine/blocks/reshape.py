import math
from collections.abc import Sequence

from engine.blocks.base import Fix, ShapeFault, shape_text
from engine.blocks.sized import Sized
from engine.data.features import Shape
from engine.language import N_, _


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
