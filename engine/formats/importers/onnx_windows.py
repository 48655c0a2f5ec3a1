"""The ONNX operations that slide over pictures and sequences. Their channels come first."""

import numpy as np

from engine.blocks.upsample import Upsample
from engine.formats.importers import layers
from engine.formats.importers.layers import Padding, Summary
from engine.formats.importers.onnx_nodes import OnnxNode, Tensor
from engine.formats.importers.refusals import require, unknown_setting
from engine.formats.importers.steps import Step

# The pairs of settings with which the nearest value is simply each value repeated.
_REPEATING = [
    ("asymmetric", "floor"),
    ("half_pixel", "round_prefer_floor"),
    ("half_pixel", "round_prefer_ceil"),
    ("tf_half_pixel_for_nn", "floor"),
]


class _Window:
    """A node's window over x. TensorFlow writes a sequence as a picture one value high, which is undone here."""

    def __init__(self, node: OnnxNode, sizes: list[int]) -> None:
        x, rank = node.x, len(node.x.shape) - 1
        require("kernel_shape", sizes, [sizes[:rank]] if rank in (1, 2) else [])
        pads = node.setting("pads", [0] * 2 * rank)
        margins = list(zip(pads[:rank], pads[rank:], strict=True))
        self._dropped = int(rank == 2 and (x.shape[1], sizes[0], margins[0]) == (1, 1, (0, 0)))
        self.sizes, self.strides, self.gaps = (
            values[self._dropped :]
            for values in (sizes, node.setting("strides", [1] * rank), node.setting("dilations", [1] * rank))
        )
        word = node.setting("auto_pad", "NOTSET")
        require("auto_pad", word, ("NOTSET", "VALID", "SAME_UPPER"))
        self.padding: Padding = "same" if word == "SAME_UPPER" else margins[self._dropped :]
        self.x = node.channels_last(Tensor(x.step, x.places[:, 0]) if self._dropped else x, 0)

    def result(self, step: Step) -> Tensor:
        y = Tensor.of(step, 0)
        return Tensor(step, y.places[:, None]) if self._dropped else y


def convolve(node: OnnxNode) -> Tensor:
    node.only("group", 1)
    count, channels, *sizes = node.given(1).shape
    node.only("kernel_shape", sizes)
    window = _Window(node, sizes)
    filters = np.moveaxis(node.given(1).reshape(count, channels, *window.sizes), (0, 1), (-1, -2))
    y = layers.convolve(window.x, filters, node.constant(2), window.strides, window.padding, window.gaps)
    return window.result(y)


def pool(summary: Summary, node: OnnxNode) -> Tensor:
    node.only("ceil_mode", 0)
    node.only("storage_order", 0)
    node.setting("count_include_pad")
    window = _Window(node, node.setting("kernel_shape"))
    require("dilations", window.gaps, ([1], [1, 1]))
    return window.result(layers.pool(window.x, summary, window.sizes, window.strides, window.padding))


def pool_all(summary: Summary, node: OnnxNode) -> Tensor:
    return _summarise(summary, node, list(range(1, len(node.x.shape))), keeps_axes=True)


def reduce(summary: Summary, node: OnnxNode) -> Tensor:
    node.only("noop_with_empty_axes", 0)
    axes = [node.sample_axis(axis) for axis in node.listed("axes", 1) or [0]]
    return _summarise(summary, node, axes, node.setting("keepdims", 1))


def _summarise(summary: Summary, node: OnnxNode, axes: list[int], keeps_axes: bool) -> Tensor:
    kept = set(range(len(node.x.shape))) - set(axes)
    if len(kept) != 1 or not axes:
        raise unknown_setting("axes", [axis + 1 for axis in axes])
    y = Tensor.of(layers.pool_all(node.channels_last(node.x, *kept), summary))
    return Tensor(y.step, np.expand_dims(y.places, axes)) if keeps_axes else y


def resize(node: OnnxNode) -> Tensor:
    node.only("mode", "nearest")
    node.only("keep_aspect_ratio_policy", "stretch")
    for name in ("antialias", "cubic_coeff_a", "exclude_outside", "extrapolation_value"):
        node.setting(name)
    rounding = node.setting("nearest_mode", "round_prefer_floor")
    transformation = node.setting("coordinate_transformation_mode", "half_pixel")
    require("coordinate_transformation_mode, nearest_mode", (transformation, rounding), _REPEATING)
    sizes = node.constant(3)
    scales = (node.given(2) if sizes is None else sizes / (node.reading.batch, *node.x.shape)).tolist()
    times = round(scales[-1])
    require("scales", scales, [[1, 1, *[times] * (len(node.x.shape) - 1)]])
    return Tensor.of(layers.attach(Upsample(times), node.channels_last(node.x, 0)), 0)
