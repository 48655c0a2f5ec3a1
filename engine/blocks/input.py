import math
from collections.abc import Sequence

from engine.arrays import Shape
from engine.blocks.base import Fix, ShapeFault, shape_text
from engine.blocks.operations import Operations, Value, Weights
from engine.blocks.reshape import Sized
from engine.language import N_, _


class Input(Sized, frozen=True):
    icon = "mdi6.table-arrow-right"
    help = N_("Where the data enters. It scales numbers and turns categories into features.")
    role = "input"

    columns: tuple[str, ...] = ()
    """Without any, it takes every input column that no other Input names."""

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        if self.shape and math.prod(self.shape) != math.prod(inputs[0]):
            message = _("The data has {count:,} values in a row, which do not make {shape}.")
            fix = Fix(_("Take the size from the data"), Input(columns=self.columns), "replace")
            raise ShapeFault(message.format(count=math.prod(inputs[0]), shape=shape_text(self.shape)), fix)
        return self.shape or inputs[0]

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.reshape(inputs[0], self.shape) if self.shape else inputs[0]
