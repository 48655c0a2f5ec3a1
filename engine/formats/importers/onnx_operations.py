"""Each ONNX operation that can be imported, as steps."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import onnx

from engine.blocks.base import Block, shape_text
from engine.blocks.batch_norm import BatchNorm
from engine.blocks.merges import Add, Concat, Multiply
from engine.compute.activations import LEAK, ActivationName
from engine.formats.importers import layers, onnx_windows
from engine.formats.importers.onnx_nodes import OnnxNode, Tensor
from engine.formats.importers.refusals import Unsupported, require, unknown_setting
from engine.formats.importers.steps import Numbers
from engine.language import _

# Before this opset, Softmax flattened all the axes from its own on.
_SOFTMAX_ALONG_ONE_AXIS = 13


def _product(node: OnnxNode, matrix: Numbers) -> Tensor:
    x = node.x
    if matrix.ndim != 2 or len(matrix) != x.shape[-1]:
        raise unknown_setting("B", shape_text(matrix.shape))
    if len(x.shape) > 1:
        return Tensor.of(layers.dense(node.channels_last(x, -1), matrix))
    node.reading.unsettled_input = 0
    return Tensor.of(layers.dense(layers.flatten(x.step), x.reordered(matrix)))


def _gemm(node: OnnxNode) -> Tensor:
    node.only("transA", 0)
    matrix = node.given(1).T if node.setting("transB") else node.given(1)
    y, bias, beta = _product(node, matrix * node.setting("alpha", 1)), node.constant(2), node.setting("beta", 1)
    return y if bias is None else _scaled(y, shift=bias * beta)


def _scaled(x: Tensor, **numbers: Numbers) -> Tensor:
    return Tensor(layers.scale(x.step, **{name: x.spread(each) for name, each in numbers.items()}), x.places)


def _merged(block: Block, first: Tensor, second: Tensor) -> Tensor:
    if not np.array_equal(first.places, second.places):
        raise Unsupported(_("Its branches must have the same shape and order."))
    return Tensor(layers.merge(block, [first.step, layers.reshape(second.step, first.step.shape)]), first.places)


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


def _softmax(node: OnnxNode) -> Tensor:
    x, is_old = node.x, node.reading.opset < _SOFTMAX_ALONG_ONE_AXIS
    axis = node.sample_axis(node.setting("axis", 1 if is_old else -1))
    if len(x.shape) == 1:
        return Tensor(layers.activate(layers.flatten(x.step), "softmax"), x.places)
    if is_old:
        require("axis", axis + 1, [len(x.shape)])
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
    before, sizes = (node.reading.batch, *node.x.shape), node.given(1).tolist()
    if not node.setting("allowzero"):
        sizes = [size or before[axis] for axis, size in enumerate(sizes)]
    rest = math.prod(before) // abs(math.prod(sizes))
    rows, *shape = (rest if size == -1 else size for size in sizes)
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


_ACTIVATIONS: dict[str, ActivationName] = {"Relu": "relu", "Tanh": "tanh", "Sigmoid": "sigmoid", "Sign": "sign"}

OPERATIONS: dict[str, Callable[[OnnxNode], Tensor]] = {
    **{kind: partial(_activate, name) for kind, name in _ACTIVATIONS.items()},
    "LeakyRelu": lambda node: Tensor(layers.leak(node.x.step, node.setting("alpha", LEAK)), node.x.places),
    "Softmax": _softmax,
    "Gemm": _gemm,
    "MatMul": lambda node: _product(node, node.given(1)),
    "Conv": onnx_windows.convolve,
    "MaxPool": partial(onnx_windows.pool, "max"),
    "AveragePool": partial(onnx_windows.pool, "mean"),
    "GlobalMaxPool": partial(onnx_windows.pool_all, "max"),
    "GlobalAveragePool": partial(onnx_windows.pool_all, "mean"),
    "ReduceMax": partial(onnx_windows.reduce, "max"),
    "ReduceMean": partial(onnx_windows.reduce, "mean"),
    "Resize": onnx_windows.resize,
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
