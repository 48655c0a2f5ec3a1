"""Blocks that shrink or enlarge a picture or a sequence, with no weights."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

import msgspec
import numpy as np
from msgspec import Meta

from engine.arrays import Shape
from engine.blocks.base import Block, Fix, ShapeFault
from engine.blocks.operations import Operations, Value, Weights
from engine.blocks.sliding import (
    Margin,
    Slide,
    Stride,
    WindowSize,
    as_pair,
    as_picture,
    describe_on_picture,
    require_positions,
)
from engine.jit.kernel import Floats
from engine.kernels.elementwise import copy, fill, multiply_by
from engine.kernels.layer import Layer
from engine.kernels.padding import average_steps, fill_padding, share_among_steps
from engine.kernels.views import offsets
from engine.kernels.windows import Windows, pick_extreme, return_to_picked, scatter_to_windows, weighted_window_sum
from engine.language import N_, _

Times = Annotated[int, Meta(title=N_("Size"), description=N_("How many times each value is repeated."), ge=1, le=64)]
PoolPadding = Annotated[
    Literal["valid", "same"],
    Meta(title=N_("Padding"), description=N_("Same lets windows reach over the edge, so that no value is left out.")),
]

_LOWEST = -3e38


class Pooling(Block, frozen=True):
    """What a window covers of the margins never counts."""

    family = N_("Pictures and sound")

    size: WindowSize = 2
    stride: Stride | None = None
    padding: PoolPadding = "valid"
    margin: Margin = 0

    def summary(self) -> str:
        if self.stride in (None, self.size):
            return _("size {size}").format(size=self.size)
        return _("size {size} · stride {stride}").format(size=self.size, stride=self.stride)

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        require_positions(inputs[0])
        if max(map(max, self._slide(inputs[0]).margins)) >= self.size:
            fix = Fix(_("Remove the margin"), msgspec.structs.replace(self, margin=0), "replace")
            raise ShapeFault(_("Its margin must be narrower than its window."), fix)
        smaller = msgspec.structs.replace(self, size=min(*inputs[0][:-1], self.size))
        return self._slide(inputs[0]).output_shape(inputs[0][-1], Fix(_("Make the window fit"), smaller, "replace"))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        slide = self._slide(ops.shape(inputs[0]))
        shape = self.output_shape([slide.shape])
        return describe_on_picture(ops, inputs[0], shape, lambda x: self._pool(ops, x, slide))

    def _slide(self, shape: Shape) -> Slide:
        return Slide(shape, self.size, self.stride or self.size, self.padding == "same", self.margin)

    def _pool(self, ops: Operations, x: Value, slide: Slide) -> Value:
        raise NotImplementedError


class MaxPool(Pooling, frozen=True):
    icon = "mdi6.arrow-collapse-all"
    help = N_("Shrinks a picture or a sequence by keeping the largest value of each small window.")

    def forward(self, layer: Layer) -> None:
        slide = self._slide(layer.x.shape[1:])
        slide.pad_input(layer, _LOWEST)
        layer.add(pick_extreme(slide.padded_input(layer), *slide.windows(layer.lane.rows), 1, layer.y))

    def backward(self, layer: Layer) -> None:
        slide = self._slide(layer.x.shape[1:])
        x, dx, windows = slide.padded_input(layer), slide.padded_gradient(layer), slide.windows(layer.lane.rows)
        covers_once = self.stride in (None, self.size) and layer.y.size * len(windows.taps) == x.size
        if not covers_once:
            layer.add(fill(dx, 0))
        layer.add(return_to_picked(x, *windows, layer.y, layer.dy, not covers_once, dx))
        slide.crop_gradient(layer)

    def _pool(self, ops: Operations, x: Value, slide: Slide) -> Value:
        # A repeated edge changes no window's largest value.
        return ops.pool(ops.pad(x, slide.margins, "edge") if slide.has_margins else x, "max", slide.size, slide.stride)


class AvgPool(Pooling, frozen=True):
    icon = "mdi6.blur"
    help = N_("Shrinks a picture or a sequence by taking the average of each small window.")

    def forward(self, layer: Layer) -> None:
        slide = self._slide(layer.x.shape[1:])
        windows = slide.windows(layer.lane.rows)
        slide.pad_input(layer)
        layer.add(weighted_window_sum(slide.padded_input(layer), *windows, _equal_shares(windows), layer.y))
        _leave_margins_out(layer, slide, layer.y)

    def backward(self, layer: Layer) -> None:
        slide = self._slide(layer.x.shape[1:])
        dx, windows = slide.padded_gradient(layer), slide.windows(layer.lane.rows)
        _leave_margins_out(layer, slide, layer.dy)
        layer.add(fill(dx, 0), scatter_to_windows(layer.dy, *windows, _equal_shares(windows), dx))
        slide.crop_gradient(layer)

    def _pool(self, ops: Operations, x: Value, slide: Slide) -> Value:
        if not slide.has_margins:
            return ops.pool(x, "mean", slide.size, slide.stride)
        means = ops.pool(ops.pad(x, slide.margins, "zeros"), "mean", slide.size, slide.stride)
        return ops.scale_positions(means, _edge_gains(slide))


def _equal_shares(windows: Windows) -> Floats:
    return np.full(len(windows.taps), 1 / len(windows.taps), np.float32)


def _edge_gains(slide: Slide) -> Floats:
    """[down, across, 1]: each window's size over the part of it that lies inside the picture."""
    down, across = (slide.size[axis] / slide.clipped(axis)[:, 2] for axis in (0, 1))
    return np.outer(down, across)[..., None].astype(np.float32)


def _leave_margins_out(layer: Layer, slide: Slide, means: Floats) -> None:
    if slide.has_margins:
        gains = layer.scratch("edge gains", (layer.lane.rows, *slide.stops, means.shape[-1]))
        gains[:] = _edge_gains(slide)
        layer.add(multiply_by(means, gains))


class GlobalAvgPool(Block, frozen=True):
    icon = "mdi6.arrow-collapse-down"
    help = N_("Takes the average of each channel over a whole picture, or over the real steps of a sequence.")
    family = N_("Pictures and sound")

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        require_positions(inputs[0])
        return inputs[0][-1:]

    def forward(self, layer: Layer) -> None:
        layer.add(average_steps(layer.x, layer.step_counts, layer.y))

    def backward(self, layer: Layer) -> None:
        assert layer.dx is not None
        layer.add(share_among_steps(layer.dy, layer.step_counts, layer.dx))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.average(inputs[0])


class Extreme(Block, frozen=True):
    family = N_("Filters")
    sign: ClassVar[int]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        return as_picture(inputs[0])[-1:]

    def forward(self, layer: Layer) -> None:
        x = layer.x
        if layer.lengths is not None:
            x = layer.scratch("real steps", x.shape)
            layer.add(copy(layer.x, x), fill_padding(x, layer.lengths, x.shape[1], self.sign * _LOWEST))
        layer.add(pick_extreme(x, *_whole_samples(layer), self.sign, layer.y))

    def backward(self, layer: Layer) -> None:
        assert layer.dx is not None
        layer.add(return_to_picked(layer.x, *_whole_samples(layer), layer.y, layer.dy, False, layer.dx))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        height, width, channels = as_picture(ops.shape(inputs[0]))

        def signed(x: Value) -> Value:
            return x if self.sign > 0 else ops.rescale(x, -1.0, 0.0)

        def pick(x: Value) -> Value:
            return signed(ops.pool(signed(x), "max", (height, width), (1, 1)))

        return describe_on_picture(ops, ops.fill_padding(inputs[0], self.sign * _LOWEST), (channels,), pick)


class Max(Extreme, frozen=True):
    icon = "mdi6.format-vertical-align-top"
    help = N_("Keeps the largest value of each channel, or the largest value of a vector.")
    sign = 1


class Min(Extreme, frozen=True):
    icon = "mdi6.format-vertical-align-bottom"
    help = N_("Keeps the smallest value of each channel, or the smallest value of a vector.")
    sign = -1


def _whole_samples(layer: Layer) -> Windows:
    height, width, channels = as_picture(layer.x.shape[1:])
    return Windows(offsets((layer.lane.rows, layer.x[0].size)), offsets((height * width, channels)), channels)


class Upsample(Block, frozen=True):
    icon = "mdi6.arrow-expand-all"
    help = N_("Enlarges a picture or a sequence by repeating its values, which undoes the shrinking of a pool.")
    family = N_("Shape")

    size: Times = 2

    def summary(self) -> str:
        return f"× {self.size}"

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        require_positions(inputs[0])
        *positions, channels = inputs[0]
        return (*(length * self.size for length in positions), channels)

    def forward(self, layer: Layer) -> None:
        windows, ones = self._copies(layer)
        layer.add(fill(layer.y, 0), scatter_to_windows(layer.x, *windows, ones, layer.y))

    def backward(self, layer: Layer) -> None:
        assert layer.dx is not None
        windows, ones = self._copies(layer)
        layer.add(weighted_window_sum(layer.dy, *windows, ones, layer.dx))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        shape = ops.shape(inputs[0])
        times = as_pair(self.size, shape)
        return describe_on_picture(ops, inputs[0], self.output_shape([shape]), lambda x: ops.repeat(x, times))

    def _copies(self, layer: Layer) -> tuple[Windows, Floats]:
        """The copies of one input value are a window of the output."""
        windows = Slide(layer.y.shape[1:], self.size, self.size).windows(layer.lane.rows)
        return windows, np.ones(len(windows.taps), np.float32)
