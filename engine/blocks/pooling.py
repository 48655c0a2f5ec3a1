from collections.abc import Sequence
from typing import ClassVar, Literal

import msgspec
import numpy as np

from engine.blocks.base import Block, Fix
from engine.blocks.primitives import Operations, Value, Weights
from engine.blocks.sliding import Slide, Stride, WindowSize, describe_on_picture, require_positions
from engine.compute.arrays import Floats
from engine.compute.elementary import fill
from engine.compute.layer import Layer
from engine.compute.windows import Windows, blend, pick_extreme, return_to_picked, spread
from engine.data.features import Shape
from engine.language import N_, _


class Pooling(Block, frozen=True):
    family = N_("Pictures and sound")
    keeps: ClassVar[Literal["max", "mean"]]

    size: WindowSize = 2
    stride: Stride | None = None

    def summary(self) -> str:
        if self.stride in (None, self.size):
            return _("size {size}").format(size=self.size)
        return _("size {size} · stride {stride}").format(size=self.size, stride=self.stride)

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        require_positions(inputs[0])
        smaller = msgspec.structs.replace(self, size=min(*inputs[0][:-1], self.size))
        return self._slide(inputs[0]).output_shape(inputs[0][-1], Fix(_("Make the window fit"), smaller, "replace"))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        slide = self._slide(ops.shape(inputs[0]))
        shape = self.output_shape([slide.shape])
        return describe_on_picture(ops, inputs[0], shape, lambda x: ops.pool(x, self.keeps, slide.size, slide.stride))

    def _slide(self, shape: Shape) -> Slide:
        return Slide(shape, self.size, self.stride or self.size)

    def _windows(self, layer: Layer) -> Windows:
        return self._slide(layer.x.shape[1:]).windows(layer.lane.rows)


class MaxPool(Pooling, frozen=True):
    icon = "mdi6.arrow-collapse-all"
    help = N_("Shrinks a picture or a sequence by keeping the largest value of each small window.")
    keeps = "max"

    def forward(self, layer: Layer) -> None:
        layer.add(pick_extreme(layer.x, *self._windows(layer), 1, layer.y))

    def backward(self, layer: Layer) -> None:
        assert layer.dx is not None
        windows = self._windows(layer)
        covers_once = self.stride in (None, self.size) and layer.y.size * len(windows.taps) == layer.x.size
        if not covers_once:
            layer.add(fill(layer.dx, 0))
        layer.add(return_to_picked(layer.x, *windows, layer.y, layer.dy, not covers_once, layer.dx))


class AvgPool(Pooling, frozen=True):
    icon = "mdi6.blur"
    help = N_("Shrinks a picture or a sequence by taking the average of each small window.")
    keeps = "mean"

    def forward(self, layer: Layer) -> None:
        windows = self._windows(layer)
        layer.add(blend(layer.x, *windows, _equal_shares(windows), layer.y))

    def backward(self, layer: Layer) -> None:
        assert layer.dx is not None
        windows = self._windows(layer)
        layer.add(fill(layer.dx, 0), spread(layer.dy, *windows, _equal_shares(windows), layer.dx))


def _equal_shares(windows: Windows) -> Floats:
    return np.full(len(windows.taps), 1 / len(windows.taps), np.float32)
