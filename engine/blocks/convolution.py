import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, ClassVar

import msgspec
from msgspec import Meta

from engine.arrays import Shape
from engine.blocks import neurons
from engine.blocks.base import Block, Fix, Parameter, ShapeFault, shape_text
from engine.blocks.neurons import ActivationSetting
from engine.blocks.operations import Operations, Value, Weights
from engine.blocks.reshape import Reshape
from engine.blocks.sliding import Margin, Padding, Slide, Stride, WindowSize, describe_on_picture, require_picture
from engine.kernels.activations import ActivationName
from engine.kernels.elementwise import fill, sum_rows
from engine.kernels.layer import Layer
from engine.kernels.views import View, as_rows, offsets
from engine.language import N_, _

Filters = Annotated[
    int, Meta(title=N_("Filters"), description=N_("How many patterns the layer looks for."), ge=1, le=4096)
]
Groups = Annotated[
    int,
    Meta(
        title=N_("Groups"),
        description=N_("Channels and filters are split into so many groups, and a filter sees only its own group."),
        ge=1,
        le=4096,
    ),
]
_CACHED_VALUES, _FEWEST_IN_A_BAND = 80_000, 192


class Convolution(Block, frozen=True):
    family = N_("Pictures and sound")
    has_neurons = True
    axes: ClassVar[int]

    filters: Filters = 16
    size: WindowSize = 3
    activation: ActivationSetting = "relu"
    stride: Stride = 1
    padding: Padding = "valid"
    margin: Margin = 0
    groups: Groups = 1

    def summary(self) -> str:
        return f"{self.filters} · {window_summary([self.size] * self.axes, self.activation, self.stride)}"

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        self._require_axes(inputs[0])
        channels = inputs[0][-1]
        if channels % self.groups or self.filters % self.groups:
            message = _("{shape} values arrive. Their channels and its {filters} filters must each divide by {groups}.")
            groups = math.gcd(channels, self.filters, self.groups)
            fix = Fix(_("Use {size}").format(size=groups), msgspec.structs.replace(self, groups=groups), "replace")
            raise ShapeFault(message.format(shape=shape_text(inputs[0]), filters=self.filters, groups=self.groups), fix)
        padded = Fix(_("Pad with zeros"), msgspec.structs.replace(self, padding="same"), "replace")
        return self._slide(inputs[0]).output_shape(self.filters, padded)

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        return neurons.neuron_parameters(*[self.size] * self.axes, inputs[0][-1] // self.groups, self.filters)

    def forward(self, layer: Layer) -> None:
        slide, floor = self._slide(layer.x.shape[1:]), neurons.floor_of(self.activation)
        weights, bias, y = as_rows(layer.weights["weights"]), layer.weights["bias"], as_rows(layer.y)
        slide.pad_input(layer)
        for patches, own in self._groups(layer, slide):
            for band in _bands(len(y), patches.values.size + y.size):
                some = patches._replace(rows=patches.rows[band])
                layer.lane.multiply(some, weights[:, own], y[band, own], bias=bias[own], floor=floor)
        neurons.activate(layer, self.activation, layer.y)

    def backward(self, layer: Layer) -> None:
        slide = self._slide(layer.x.shape[1:])
        neurons.activation_backward(layer, self.activation, layer.y)
        dy = as_rows(layer.dy)
        if layer.gradients:
            layer.add(sum_rows(dy, layer.gradients["bias"]))
            for patches, own in self._groups(layer, slide):
                layer.lane.multiply(patches.transposed(), dy[:, own], as_rows(layer.gradients["weights"])[:, own])
        if layer.dx is None:
            return
        dx, weights = slide.padded_gradient(layer).reshape(-1), as_rows(layer.weights["weights"])
        layer.add(fill(dx, 0))
        # One product adds the gradient of a run of adjacent values to all the patches. Without groups, a run is
        # a whole line of the window.
        run = slide.picture[2] * self.size if self.groups == 1 else slide.picture[2] // self.groups
        for group, (patches, own) in enumerate(self._groups(layer, slide)):
            for first in range(0, len(weights), run):
                covered = View(dx[group * run + int(patches.columns[first]) :], patches.rows, offsets((run, 1)))
                layer.lane.multiply(dy[:, own], weights[first : first + run, own].T, covered, adds=True)
        slide.crop_gradient(layer)

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return describe_convolution(ops, inputs[0], self._slide(ops.shape(inputs[0])), weights, self.activation)

    def _slide(self, shape: Shape) -> Slide:
        return Slide(shape, self.size, self.stride, self.padding == "same", self.margin)

    def _groups(self, layer: Layer, slide: Slide) -> Iterator[tuple[View, slice]]:
        """For each group, the patches of its channels, and its filters."""
        _height, width, channels = slide.picture
        depth, filters = channels // self.groups, self.filters // self.groups
        patch = offsets((slide.size[0], width * channels), (slide.size[1], channels), (depth, 1))
        x, origins = slide.padded_input(layer).reshape(-1), slide.origins(layer.lane.rows)
        for group in range(self.groups):
            yield View(x[group * depth :], origins, patch), slice(group * filters, (group + 1) * filters)

    def _require_axes(self, shape: Shape) -> None:
        raise NotImplementedError


class Conv2D(Convolution, frozen=True):
    icon = "mdi6.grid"
    help = N_("Slides small filters over a picture to find patterns such as edges, wherever they are.")
    axes = 2

    def _require_axes(self, shape: Shape) -> None:
        require_picture(shape, Fix(_("Use Conv1D"), Conv1D(*msgspec.structs.astuple(self)), "replace"))


class Conv1D(Convolution, frozen=True):
    icon = "mdi6.waveform"
    help = N_("Slides small filters along a sequence, such as a sound wave, to find patterns wherever they are.")
    axes = 1

    def _require_axes(self, shape: Shape) -> None:
        if len(shape) == 2:
            return
        message = _("It needs a sequence of length × channels, but {shape} values arrive.")
        if len(shape) == 1:
            fix = Fix(_("Insert Reshape"), Reshape(*shape, 1))
        else:
            fix = Fix(_("Use Conv2D"), Conv2D(*msgspec.structs.astuple(self)), "replace")
        raise ShapeFault(message.format(shape=shape_text(shape)), fix)


def _bands(pixels: int, values: int) -> list[slice]:
    """A product crosses its rows once for every few filters, so it takes only as many as stay in the cache."""
    count = max(min(values // _CACHED_VALUES, pixels // _FEWEST_IN_A_BAND), 1)
    return [slice(pixels * band // count, pixels * (band + 1) // count) for band in range(count)]


def window_summary(sides: Sequence[int], activation: ActivationName, stride: int) -> str:
    parts = ["×".join(map(str, sides)), activation]
    if stride > 1:
        parts.append(_("stride {stride}").format(stride=stride))
    return " · ".join(parts)


def describe_convolution(
    ops: Operations, x: Value, slide: Slide, weights: Weights, activation: ActivationName
) -> Value:
    bias = weights["bias"]

    def convolve(x: Value) -> Value:
        filters = weights["weights"].reshape(*slide.size, -1, len(bias))
        x = ops.pad(x, slide.margins, "zeros") if slide.has_margins else x
        return ops.activate(ops.convolve(x, filters, bias, slide.stride), activation)

    return describe_on_picture(ops, x, slide.output_shape(len(bias), None), convolve)
