import math
from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar, Literal

import msgspec
from msgspec import Meta

from engine.arrays import Shape
from engine.blocks import neurons
from engine.blocks.base import Block, Fix, Parameter, ShapeFault, shape_text
from engine.blocks.neurons import ActivationSetting
from engine.blocks.operations import Operations, Value, Weights
from engine.blocks.reshape import Reshape
from engine.blocks.sliding import Slide, Stride, WindowSize, as_picture, describe_on_picture
from engine.jit.kernel import Floats, Offsets
from engine.kernels.elementwise import copy_runs, fill, sum_rows
from engine.kernels.layer import Layer
from engine.kernels.views import View, as_rows, offsets
from engine.language import N_, _

Filters = Annotated[
    int, Meta(title=N_("Filters"), description=N_("How many patterns the layer looks for."), ge=1, le=4096)
]
Padding = Annotated[
    Literal["valid", "same"],
    Meta(title=N_("Padding"), description=N_("Valid adds no border. Same adds zeros around, which keeps the size.")),
]


class Convolution(Block, frozen=True):
    family = N_("Pictures and sound")
    has_neurons = True
    axes: ClassVar[int]

    filters: Filters = 16
    size: WindowSize = 3
    activation: ActivationSetting = "relu"
    stride: Stride = 1
    padding: Padding = "valid"

    def summary(self) -> str:
        parts = [str(self.filters), "×".join([str(self.size)] * self.axes), self.activation]
        if self.stride > 1:
            parts.append(_("stride {stride}").format(stride=self.stride))
        return " · ".join(parts)

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        if len(inputs[0]) != self.axes + 1:
            raise self._misfit(inputs[0])
        padded = Fix(_("Pad with zeros"), msgspec.structs.replace(self, padding="same"), "replace")
        return self._slide(inputs[0]).output_shape(self.filters, padded)

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        return neurons.neuron_parameters(*[self.size] * self.axes, inputs[0][-1], self.filters)

    def forward(self, layer: Layer) -> None:
        slide = self._slide(layer.x.shape[1:])
        if slide.padded:
            lines, inside, length = _inside(slide, layer.lane.rows)
            layer.add(copy_runs(layer.x, lines, _with_margins(layer, slide, "x", layer.x), inside, length))
        neurons.weighted_sums(layer, _patches(layer, slide), self.activation, layer.y)

    def backward(self, layer: Layer) -> None:
        slide = self._slide(layer.x.shape[1:])
        neurons.activation_backward(layer, self.activation, layer.y)
        dy = as_rows(layer.dy)
        if layer.gradients:
            layer.add(sum_rows(dy, layer.gradients["bias"]))
            layer.lane.multiply(_patches(layer, slide).transposed(), dy, as_rows(layer.gradients["weights"]))
        if layer.dx is None:
            return
        dx, (_height, width, channels) = _with_margins(layer, slide, "dx", layer.dx), slide.picture
        layer.add(fill(dx, 0))
        # Each line of the window covers adjacent values, so one product adds its gradient to all the patches.
        for line, weights in enumerate(layer.weights["weights"].reshape(slide.size[0], -1, self.filters)):
            columns = offsets((self.size * channels, 1))
            covered = View(dx.reshape(-1)[line * width * channels :], slide.origins(layer.lane.rows), columns)
            layer.lane.multiply(dy, weights.T, covered, adds=True)
        if slide.padded:
            lines, inside, length = _inside(slide, layer.lane.rows)
            layer.add(copy_runs(dx, inside, layer.dx, lines, length))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        shape = ops.shape(inputs[0])
        slide = self._slide(shape)

        def convolve(x: Value) -> Value:
            filters = weights["weights"].reshape(*slide.size, -1, self.filters)
            x = ops.pad(x, slide.margins, "zeros") if slide.padded else x
            return ops.activate(ops.convolve(x, filters, weights["bias"], slide.stride), self.activation)

        return describe_on_picture(ops, inputs[0], self.output_shape([shape]), convolve)

    def _slide(self, shape: Shape) -> Slide:
        return Slide(shape, self.size, self.stride, self.padding == "same")

    def _misfit(self, shape: Shape) -> ShapeFault:
        raise NotImplementedError


class Conv2D(Convolution, frozen=True):
    icon = "mdi6.grid"
    help = N_("Slides small filters over a picture to find patterns such as edges, wherever they are.")
    axes = 2

    def _misfit(self, shape: Shape) -> ShapeFault:
        message = _("It needs a picture of height × width × channels, but {shape} values arrive.")
        count = math.prod(shape)
        if len(shape) == 1 and math.isqrt(count) ** 2 == count:
            fix = Fix(_("Insert Reshape"), Reshape())
        else:
            fix = Fix(_("Use Conv1D"), Conv1D(*msgspec.structs.astuple(self)), "replace")
        return ShapeFault(message.format(shape=shape_text(shape)), fix)


class Conv1D(Convolution, frozen=True):
    icon = "mdi6.waveform"
    help = N_("Slides small filters along a sequence, such as a sound wave, to find patterns wherever they are.")
    axes = 1

    def _misfit(self, shape: Shape) -> ShapeFault:
        message = _("It needs a sequence of length × channels, but {shape} values arrive.")
        if len(shape) == 1:
            fix = Fix(_("Insert Reshape"), Reshape(*shape, 1))
        else:
            fix = Fix(_("Use Conv2D"), Conv2D(*msgspec.structs.astuple(self)), "replace")
        return ShapeFault(message.format(shape=shape_text(shape)), fix)


def _with_margins(layer: Layer, slide: Slide, name: str, bare: Floats) -> Floats:
    """Scratch starts as zeros, so the margins of the input need no filling."""
    return layer.scratch(f"padded {name}", (layer.lane.rows, *slide.picture)) if slide.padded else bare


def _patches(layer: Layer, slide: Slide) -> View:
    _height, width, channels = slide.picture
    patch = offsets((slide.size[0], width * channels), (slide.size[1] * channels, 1))
    return View(_with_margins(layer, slide, "x", layer.x), slide.origins(layer.lane.rows), patch)


def _inside(slide: Slide, rows: int) -> tuple[Offsets, Offsets, int]:
    """Where each line of the pictures begins without margins and with them, and its length."""
    height, width, channels = as_picture(slide.shape)
    (above, _below), (left, _right) = slide.margins
    line = slide.picture[1] * channels
    inside = offsets((rows, slide.picture[0] * line), (height, line)) + (above * line + left * channels)
    return offsets((rows * height, width * channels)), inside, width * channels
