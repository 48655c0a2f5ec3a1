import math
from collections.abc import Sequence

from engine.blocks.base import Fix, ShapeFault, shape_text
from engine.blocks.rearranging import Rearranging
from engine.data.features import Shape
from engine.language import N_, _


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
