import math
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from engine.arrays import Shape
from engine.blocks.base import Block, Fix, ShapeFault
from engine.blocks.operations import Operations, Value, Weights
from engine.blocks.sliding import Slide, as_picture, describe_on_picture
from engine.jit.kernel import Floats
from engine.kernels.elementwise import fill
from engine.kernels.layer import Layer
from engine.kernels.views import offsets
from engine.kernels.windows import Windows, pick_median, return_to_picked, scatter_to_windows, weighted_window_sum
from engine.language import N_, _

Method = Annotated[
    Literal["median", "gaussian"],
    Meta(title=N_("Method"), description=N_("A median removes specks and keeps edges. Gaussian smoothing blurs.")),
]
OddSize = Annotated[int, Meta(title=N_("Size"), description=N_("The side of the window: an odd number."), ge=3, le=9)]

WHOLE = np.ones(1, np.float32)


class Denoise(Block, frozen=True):
    icon = "mdi6.auto-fix"
    help = N_("Removes noise by replacing each value with the median or the weighted mean of its neighbours.")
    family = N_("Filters")

    method: Method = "median"
    size: OddSize = 3

    def summary(self) -> str:
        return f"{self.method} · {self.size}"

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        if self.size % 2 == 0:
            fix = Fix(_("Use {size}").format(size=self.size + 1), Denoise(self.method, self.size + 1), "replace")
            raise ShapeFault(_("The window needs a middle, so its size must be odd."), fix)
        return inputs[0]

    def forward(self, layer: Layer) -> None:
        slide, rows = self._slide(layer.x.shape[1:]), layer.lane.rows
        padded, windows = layer.scratch("padded x", (rows, *slide.picture)), _lines(slide, rows)
        layer.add(weighted_window_sum(layer.x, *_nearest(slide, rows), WHOLE, padded))
        if self.method == "median":
            layer.add(pick_median(padded, *windows, layer.y))
        else:
            layer.add(weighted_window_sum(padded, *windows, _bell(slide), layer.y))

    def backward(self, layer: Layer) -> None:
        assert layer.dx is not None
        slide, rows = self._slide(layer.x.shape[1:]), layer.lane.rows
        x, dx = (layer.scratch(name, (rows, *slide.picture)) for name in ("padded x", "padded dx"))
        layer.add(fill(dx, 0), fill(layer.dx, 0))
        if self.method == "median":
            layer.add(return_to_picked(x, *_lines(slide, rows), layer.y, layer.dy, True, dx))
        else:
            layer.add(scatter_to_windows(layer.dy, *_lines(slide, rows), _bell(slide), dx))
        layer.add(scatter_to_windows(dx, *_nearest(slide, rows), WHOLE, layer.dx))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        slide = self._slide(ops.shape(inputs[0]))
        channels = slide.picture[2]

        def smooth(x: Value) -> Value:
            x = ops.pad(x, slide.margins, "edge")
            if self.method == "median":
                return ops.pool(x, "median", slide.size, (1, 1))
            filters = np.multiply.outer(_bell(slide), np.eye(channels, dtype=np.float32))
            return ops.convolve(x, filters, np.zeros(channels, np.float32), (1, 1))

        return describe_on_picture(ops, inputs[0], slide.shape, smooth)

    def _slide(self, shape: Shape) -> Slide:
        return Slide(shape, self.size, 1, padded=True)


def _bell(slide: Slide) -> Floats:
    """Binomial weights, the discrete Gaussian: 1 2 1, or 1 4 6 4 1, and so on, along each axis."""
    down, across = ([math.comb(size - 1, k) / 2 ** (size - 1) for k in range(size)] for size in slide.size)
    return np.outer(down, across).astype(np.float32)


def _nearest(slide: Slide, rows: int) -> Windows:
    """For each place of the padded pictures, the nearest place of the real ones: margins repeat the edge."""
    height, width, channels = as_picture(slide.shape)
    places = offsets((rows * height * width, channels)).reshape(rows, height, width)
    return Windows(np.pad(places, ((0, 0), *slide.margins), "edge"), offsets((1, 0)), channels)


def _lines(slide: Slide, rows: int) -> Windows:
    """The windows of a whole line at once, which fills the vectors even for one channel."""
    height, width, channels = as_picture(slide.shape)
    origins = offsets((rows, math.prod(slide.picture)), (height, slide.picture[1] * channels))
    return Windows(origins, slide.windows(rows).taps, width * channels)
