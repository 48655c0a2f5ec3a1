from collections.abc import Mapping, Sequence
from typing import Annotated

from msgspec import Meta

from engine.arrays import Shape
from engine.blocks import fully_connected, neurons
from engine.blocks.base import DEFAULT_UNITS, Block, Context, Parameter
from engine.blocks.neurons import ActivationSetting
from engine.blocks.operations import Operations, Value, Weights
from engine.blocks.regularisation import DropoutRate, drop, drop_gradient
from engine.blocks.reshape import require_vector
from engine.jit.kernel import Floats
from engine.kernels.layer import Layer
from engine.kernels.random import drop_in_place, dropped_relu_gradient
from engine.language import N_, _

Units = Annotated[int, Meta(title=N_("Neurons"), description=N_("How many neurons the layer has."), ge=1, le=65536)]


class Dense(Block, frozen=True):
    """Given a sequence, it works on each step with the same weights."""

    icon = "mdi6.graph-outline"
    help = N_("A fully connected layer: every neuron weighs all of the values that arrive.")
    has_neurons = True

    units: Units | None = None
    activation: ActivationSetting = "relu"
    dropout: DropoutRate | None = None

    @property
    def is_random(self) -> bool:
        return bool(self.dropout)

    def summary(self) -> str:
        parts = [str(self.units or _("auto")), self.activation]
        if self.dropout:
            parts.append(_("dropout {rate:.0%}").format(rate=self.dropout))
        return " · ".join(parts)

    def fitted(self, context: Context | None) -> Block:
        units, dropout = (context.units, context.dropout) if context else (DEFAULT_UNITS, 0.0)
        return Dense(self.units or units, self.activation, dropout if self.dropout is None else self.dropout)

    def shape_alone(self) -> Shape:
        return (self.units or DEFAULT_UNITS,)

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        if len(inputs[0]) != 2:
            require_vector(inputs[0])
        return (*inputs[0][:-1], *self.shape_alone())

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        return neurons.neuron_parameters(inputs[0][-1], *self.shape_alone())

    def forward(self, layer: Layer) -> None:
        fully_connected.dense_forward(layer, self.activation, self._fired(layer))
        if layer.training and self.dropout and self.activation == "relu":
            layer.add(drop_in_place(layer.y, layer.y[0].size, self.dropout, *layer.stream))
        elif layer.training and self.dropout:
            drop(layer, self._fired(layer), self.dropout)

    def backward(self, layer: Layer) -> None:
        if self.dropout and self.activation == "relu":
            layer.add(dropped_relu_gradient(layer.dy, layer.y, self.dropout))
        else:
            if self.dropout:
                drop_gradient(layer)
            neurons.activation_backward(layer, self.activation, self._fired(layer))
        fully_connected.dense_backward(layer)

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        y = ops.activate(ops.linear(inputs[0], weights["weights"], weights["bias"]), self.activation)
        return ops.training_only(y, "dropout", self.dropout) if self.dropout else y

    def _fired(self, layer: Layer) -> Floats:
        """The neurons' outputs before dropout, which their slopes need. Relu's show in what dropout leaves."""
        is_kept = layer.training and self.dropout and self.activation != "relu"
        return layer.scratch("fired", layer.y.shape) if is_kept else layer.y
