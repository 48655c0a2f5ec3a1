"""Each ONNX operation that can be imported, as steps."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import onnx

from engine.blocks.base import Block, shape_text
from engine.blocks.batch_norm import BatchNorm
from engine.blocks.borders import Pad
from engine.blocks.merges import Add, Concat, Multiply
from engine.blocks.pooling import Upsample
from engine.importers import layers, sequence_layers
from engine.importers.layers import Padding, Summary
from engine.importers.onnx_nodes import OnnxNode, Tensor, in_order
from engine.importers.refusals import Unsupported, require, unknown_setting
from engine.importers.steps import ImportedLayer, Numbers
from engine.kernels.activations import LEAK, ActivationName
from engine.language import _

# The pairs of settings with which the nearest value is simply each value repeated.
_REPEATING = [
    ("asymmetric", "floor"),
    ("half_pixel", "round_prefer_floor"),
    ("half_pixel", "round_prefer_ceil"),
    ("tf_half_pixel_for_nn", "floor"),
]

# Before this opset, Softmax flattened all the axes from its own on.
_SOFTMAX_ALONG_ONE_AXIS = 13
# Before this opset the scales came second, as they do for Upsample, which Resize replaced.
_RESIZE_TAKES_A_REGION = 11


class _Window:
    """A node's window over x. TensorFlow writes a sequence as a picture one value high, which is undone here."""

    def __init__(self, node: OnnxNode, sizes: list[int]) -> None:
        x, rank = node.x, len(node.x.shape) - 1
        require("kernel_shape", sizes, [sizes[:rank]] if rank in (1, 2) else [])
        pads = node.setting("pads", [0] * 2 * rank)
        margins = list(zip(pads[:rank], pads[rank:], strict=True))
        self._dropped = int(rank == 2 and (x.shape[1], sizes[0], margins[0]) == (1, 1, (0, 0)) and x.shape[2] > 1)
        self.sizes, self.strides, self.gaps = (
            values[self._dropped :]
            for values in (sizes, node.setting("strides", [1] * rank), node.setting("dilations", [1] * rank))
        )
        word = node.setting("auto_pad", "NOTSET")
        require("auto_pad", word, ("NOTSET", "VALID", "SAME_UPPER"))
        self.padding: Padding = "same" if word == "SAME_UPPER" else margins[self._dropped :]
        self.x = node.channels_last(Tensor(x.step, x.places[:, 0]) if self._dropped else x, 0)

    def result(self, step: ImportedLayer) -> Tensor:
        y = Tensor.of(step, 0)
        return Tensor(step, y.places[:, None]) if self._dropped else y


def convolve(node: OnnxNode) -> Tensor:
    count, channels, *sizes = node.given(1).shape
    node.only("kernel_shape", sizes)
    window = _Window(node, sizes)
    filters = np.moveaxis(node.given(1).reshape(count, channels, *window.sizes), (0, 1), (-1, -2))
    groups = node.setting("group", 1)
    y = layers.convolve(window.x, filters, node.constant(2), window.strides, window.padding, window.gaps, groups)
    return window.result(y)


def pool(summary: Summary, node: OnnxNode) -> Tensor:
    node.only("ceil_mode", 0)
    node.only("storage_order", 0)
    counts_margins = summary == "mean" and bool(node.setting("count_include_pad"))
    window = _Window(node, node.setting("kernel_shape"))
    require("dilations", window.gaps, ([1], [1, 1]))
    return window.result(layers.pool(window.x, summary, window.sizes, window.strides, window.padding, counts_margins))


def _pad(node: OnnxNode) -> Tensor:
    node.only("mode", "constant")
    x, pads, value = node.x, node.listed("pads", 1) or [], node.constant(2)
    require("value", node.setting("value", 0) if value is None else value.item(), [0])
    require("axes", node.listed("axes", 3), [None])
    batch, *margins = zip(pads[: len(pads) // 2], pads[len(pads) // 2 :], strict=True)
    is_in_order = np.array_equal(x.places, in_order(x.shape))
    axis = -1 if any(margins[0]) or (is_in_order and not any(margins[-1])) else 0
    if any(batch) or any(margins.pop(axis)):
        raise unknown_setting("pads", pads)
    return Tensor.of(layers.border(Pad, node.channels_last(x, axis), margins), axis)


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
    if (sizes := node.constant(3)) is not None:
        scales = (sizes / (node.reading.batch, *node.x.shape)).tolist()
    else:
        scales = node.listed("scales", 1 if node.reading.opset < _RESIZE_TAKES_A_REGION else 2) or []
    times = round(scales[-1])
    require("scales", scales, [[1, 1, *[times] * (len(node.x.shape) - 1)]])
    return Tensor.of(layers.attach(Upsample(times), node.channels_last(node.x, 0)), 0)


def _product(node: OnnxNode, matrix: Numbers) -> Tensor:
    x = node.x
    if matrix.ndim != 2 or len(matrix) != x.shape[-1]:
        raise unknown_setting("B", shape_text(matrix.shape))
    if len(x.shape) > 1:
        return Tensor.of(layers.dense(node.channels_last(x, -1), matrix))
    node.reading.settle(x.step)
    return Tensor.of(layers.dense(layers.flatten(x.step), x.reordered(matrix)))


def _gemm(node: OnnxNode) -> Tensor:
    node.only("transA", 0)
    matrix = node.given(1).T if node.setting("transB") else node.given(1)
    y, bias, beta = _product(node, matrix * node.setting("alpha", 1)), node.constant(2), node.setting("beta", 1)
    return y if bias is None else _scaled(y, shift=bias * beta)


def _scaled(x: Tensor, **numbers: Numbers) -> Tensor:
    return Tensor(layers.scale(x.step, **{name: x.spread(each) for name, each in numbers.items()}), x.places)


def _merged(block: Block, first: Tensor, second: Tensor) -> Tensor:
    if isinstance(block, Multiply) and first.shape != second.shape and len(first.shape) == len(second.shape):
        return _gated(*sorted((first, second), key=lambda x: -x.places.size))
    if not np.array_equal(first.places, second.places):
        raise _unlike_branches()
    return Tensor(layers.merge(block, [first.step, layers.reshape(second.step, first.step.shape)]), first.places)


def _gated(x: Tensor, gate: Tensor) -> Tensor:
    """Multiply broadcasts a value for each channel, one for each position, or one for all."""
    *positions, channels = x.step.shape
    wanted = x.spread(gate.places)
    for shape in ((channels,), (*positions, 1), (1,)):
        if math.prod(shape) == gate.places.size and (wanted == in_order(shape)).all():
            return Tensor(layers.merge(Multiply(), [x.step, layers.reshape(gate.step, shape)]), x.places)
    raise _unlike_branches()


def _unlike_branches() -> Unsupported:
    return Unsupported(_("Its branches must have the same shape and order."))


def _either_way(block: Block, part: str, node: OnnxNode) -> Tensor:
    """A merge of two branches, or the `part` of a scaling that a constant on either side makes."""
    match node.inputs:
        case [Tensor() as first, Tensor() as second]:
            return _merged(block, first, second)
        case [Tensor() as x, np.ndarray() as numbers] | [np.ndarray() as numbers, Tensor() as x]:
            return _scaled(x, **{part: numbers})
    raise ValueError("two inputs are needed")


def _subtract(node: OnnxNode) -> Tensor:
    first, second = node.inputs
    if not isinstance(second, Tensor):
        return _scaled(node.x, centre=node.given(1))
    node.inputs = [first, _scaled(second, gain=np.array(-1.0))]
    return _either_way(Add(), "shift", node)


def _activate(name: ActivationName, node: OnnxNode) -> Tensor:
    return Tensor(layers.activate(node.x.step, name), node.x.places)


def _clip(node: OnnxNode) -> Tensor:
    """Before opset 11 the bounds were attributes."""
    bounds = ((node.constant(place), node.setting(name)) for place, name in enumerate(("min", "max"), 1))
    low, high = (old if given is None else given.item() for given, old in bounds)
    return Tensor(layers.clip(node.x.step, low, high), node.x.places)


def _hard_sigmoid(node: OnnxNode) -> Tensor:
    return Tensor(layers.ramp(node.x.step, node.setting("alpha", 0.2), node.setting("beta", 0.5)), node.x.places)


def _softmax(node: OnnxNode) -> Tensor:
    is_old = node.reading.opset < _SOFTMAX_ALONG_ONE_AXIS
    axis = node.sample_axis(node.setting("axis", 1 if is_old else -1))
    if is_old:
        require("axis", axis + 1, [len(node.x.shape)])
    return _softmax_along(node, axis)


def _softmax_along(node: OnnxNode, axis: int) -> Tensor:
    x = node.x
    if len(x.shape) == 1:
        return Tensor(layers.activate(layers.flatten(x.step), "softmax"), x.places)
    return Tensor.of(layers.activate(node.channels_last(x, axis), "softmax"), axis)


def _batch_norm(node: OnnxNode) -> Tensor:
    node.only("training_mode", 0)
    node.only("spatial", 1)
    # Six digits give back the number that was typed before it became a float32.
    block = BatchNorm(*(float(f"{node.setting(*each):.6g}") for each in (("momentum", 0.9), ("epsilon", 1e-5))))
    x, weights = node.x, {name: node.given(n) for n, name in enumerate(("scale", "shift", "mean", "variance"), 1)}
    if len(x.shape) > 1:
        return Tensor.of(layers.attach(block, node.channels_last(x, 0), **weights), 0)
    weights = {name: x.reordered(array.reshape(x.shape)) for name, array in weights.items()}
    return Tensor(layers.attach(block, layers.flatten(x.step), **weights), x.places)


def _layer_norm(node: OnnxNode) -> Tensor:
    node.only("axis", -1, len(node.x.shape))
    node.only("stash_type", 1)
    epsilon = float(f"{node.setting('epsilon', 1e-5):.6g}")
    y = sequence_layers.layer_norm(node.channels_last(node.x, -1), node.given(1), node.constant(2), epsilon)
    return Tensor.of(y)


def _gelu(node: OnnxNode) -> Tensor:
    node.only("approximate", "none")
    return _activate("gelu", node)


def _concat(node: OnnxNode) -> Tensor:
    parts = [part for part in node.inputs if isinstance(part, Tensor)]
    if len(parts) < len(node.inputs):
        raise Unsupported(_("It takes something other than the outputs of layers."))
    axis = node.sample_axis(node.setting("axis"))
    if len(node.x.shape) > 1:
        return Tensor.of(layers.merge(Concat(), [node.channels_last(part, axis) for part in parts]), axis)
    step = layers.merge(Concat(), [layers.flatten(part.step) for part in parts])
    starts = np.cumsum([0, *(part.places.size for part in parts)], dtype=np.int32)
    return Tensor(step, np.concatenate([part.places + start for part, start in zip(parts, starts, strict=False)]))


def _reshape(node: OnnxNode) -> Tensor:
    rows, *shape = node.reshaped_sizes()
    node.setting("allowzero")
    if rows != node.reading.batch or not shape:
        raise Unsupported(_("It mixes the values of different rows, or leaves a row no axis."))
    return Tensor(node.x.step, node.x.places.reshape(shape))


def _flatten(node: OnnxNode) -> Tensor:
    node.only("axis", 1)
    return Tensor(node.x.step, node.x.places.ravel())


def _transpose(node: OnnxNode) -> Tensor:
    order = node.setting("perm")
    if not order or order[0] != 0:
        raise unknown_setting("perm", order)
    return Tensor(node.x.step, node.x.places.transpose([node.sample_axis(axis) for axis in order[1:]]))


def _squeeze(node: OnnxNode) -> Tensor:
    axes = tuple(node.sample_axis(axis) for axis in node.listed("axes", 1) or ())
    return Tensor(node.x.step, np.atleast_1d(node.x.places.squeeze(axes or None)))


def _unsqueeze(node: OnnxNode) -> Tensor:
    axes = node.listed("axes", 1) or []
    return Tensor(node.x.step, np.expand_dims(node.x.places, [node.sample_axis(axis, len(axes)) for axis in axes]))


def _dropout(node: OnnxNode) -> Tensor:
    node.setting("ratio")
    node.setting("seed")
    require("training_mode", bool(node.constant(2)), [False])
    return node.x


def _cast(node: OnnxNode) -> Tensor:
    node.only("to", onnx.TensorProto.FLOAT)
    node.setting("saturate")
    return node.x


_ACTIVATIONS: dict[str, ActivationName] = {
    "Relu": "relu",
    "HardSwish": "hard_swish",
    "Softplus": "softplus",
    "Tanh": "tanh",
    "Sigmoid": "sigmoid",
    "Sign": "sign",
}

# These count axes from the last, if at all, so they work alike with and without the batch axis.
FROM_THE_LAST_AXIS = (
    *_ACTIVATIONS,
    "LeakyRelu",
    "Clip",
    "HardSigmoid",
    "Gelu",
    "Add",
    "Sub",
    "Mul",
    "Div",
    "Gemm",
    "MatMul",
    "Identity",
    "Dropout",
    "Cast",
)


def without_batch_axis(kind: str, node: OnnxNode) -> Tensor:
    """An operation after a Squeeze that took a batch of one row for an axis of size 1, and dropped it."""
    if kind == "Unsqueeze" and node.listed("axes", 1) == [0]:
        return node.x
    if kind == "Softmax":
        require("axis", node.setting("axis", 1 if node.reading.opset < _SOFTMAX_ALONG_ONE_AXIS else -1), [-1])
        return _softmax_along(node, len(node.x.shape) - 1)
    if kind in FROM_THE_LAST_AXIS or (kind == "Reshape" and 0 not in node.given(1)):
        return OPERATIONS[kind](node)
    raise Unsupported(_("A Squeeze before it drops the batch axis. Give that Squeeze its axes."))


OPERATIONS: dict[str, Callable[[OnnxNode], Tensor]] = {
    **{kind: partial(_activate, name) for kind, name in _ACTIVATIONS.items()},
    "LeakyRelu": lambda node: Tensor(layers.leak(node.x.step, node.setting("alpha", LEAK)), node.x.places),
    "Clip": _clip,
    "HardSigmoid": _hard_sigmoid,
    "Pad": _pad,
    "Gelu": _gelu,
    "Softmax": _softmax,
    "LayerNormalization": _layer_norm,
    "Gemm": _gemm,
    "MatMul": lambda node: _product(node, node.given(1)),
    "Conv": convolve,
    "MaxPool": partial(pool, "max"),
    "AveragePool": partial(pool, "mean"),
    "GlobalMaxPool": partial(pool_all, "max"),
    "GlobalAveragePool": partial(pool_all, "mean"),
    "ReduceMax": partial(reduce, "max"),
    "ReduceMean": partial(reduce, "mean"),
    "Resize": resize,
    "Upsample": resize,
    "BatchNormalization": _batch_norm,
    "Add": partial(_either_way, Add(), "shift"),
    "Mul": partial(_either_way, Multiply(), "gain"),
    "Sub": _subtract,
    "Div": lambda node: _scaled(node.x, gain=1 / node.given(1).astype(float)),
    "Concat": _concat,
    "Reshape": _reshape,
    "Flatten": _flatten,
    "Transpose": _transpose,
    "Squeeze": _squeeze,
    "Unsqueeze": _unsqueeze,
    "Identity": lambda node: node.x,
    "Dropout": _dropout,
    "Cast": _cast,
}
