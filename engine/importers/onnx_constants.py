"""ONNX's constants, and the operations that compute sizes and weights from them."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from engine.importers.onnx_moves import Moved, small_batch
from engine.importers.onnx_nodes import Constant, OnnxNode, Tensor
from engine.importers.refusals import Unsupported, require
from engine.language import _

_TYPES = {onnx.TensorProto.FLOAT: np.float32, onnx.TensorProto.INT32: np.int32, onnx.TensorProto.INT64: np.int64}
MAX_COMPUTED_VALUES = 2**20


def array_of(tensor: onnx.TensorProto) -> Constant:
    # onnx would open whatever file the tensor names.
    require("data_location", tensor.data_location, [onnx.TensorProto.DEFAULT])
    require("type", type_name(tensor.data_type), [*map(type_name, _TYPES), "BOOL"])
    return numpy_helper.to_array(tensor)


def type_name(code: int) -> str:
    return onnx.TensorProto.DataType.Name(code)


def _require_small(count: int) -> None:
    if count > MAX_COMPUTED_VALUES:
        raise Unsupported(_("It computes a constant of more than {limit:,} values.").format(limit=MAX_COMPUTED_VALUES))


def _constant(node: OnnxNode) -> Constant:
    for name, kind in (("value_ints", np.int64), ("value_int", np.int64), ("value_float", np.float32)):
        if (value := node.setting(name)) is not None:
            return np.array(value, kind)
    tensor = node.setting("value")
    node.require_all_read()
    return array_of(tensor)


def _shape(node: OnnxNode) -> Constant:
    x = node.inputs[0]
    sizes = x.sizes if isinstance(x, Moved) else (node.reading.batch, *x.shape) if isinstance(x, Tensor) else x.shape
    return np.array(sizes[node.setting("start") : node.setting("end")], np.int64)


def _filled(node: OnnxNode, values: Constant, sizes: Constant) -> Constant:
    shape = np.broadcast_shapes(values.shape, tuple(small_batch(node.reading, sizes.tolist())))
    _require_small(math.prod(shape))
    return np.broadcast_to(values, shape)


def _constant_of_shape(node: OnnxNode) -> Constant:
    value = node.setting("value")
    return _filled(node, np.zeros((), np.float32) if value is None else array_of(value).reshape(()), node.given(0))


def _gather(node: OnnxNode) -> Constant:
    _require_small(node.given(0).size * node.given(1).size)
    return np.take(node.given(0), node.given(1), node.setting("axis", 0))


def _concat(node: OnnxNode) -> Constant:
    parts = [node.given(place) for place in range(len(node.inputs))]
    _require_small(sum(part.size for part in parts))
    return np.concatenate(parts, node.setting("axis"))


def _slice(node: OnnxNode) -> Constant:
    require("axes", node.listed("axes", 3), (None, [0]))
    require("steps", node.listed("steps", 4), (None, [1]))
    [start], [end] = node.listed("starts", 1) or [], node.listed("ends", 2) or []
    return node.given(0)[start:end]


def _cast(node: OnnxNode) -> Constant:
    node.setting("saturate")
    code = node.setting("to")
    require("to", type_name(code), [*map(type_name, _TYPES)])
    return node.given(0).astype(_TYPES[code], copy=False)


def _reshape(node: OnnxNode) -> Constant:
    node.setting("allowzero")
    return node.given(0).reshape(node.given(1))


def _arithmetic(function: Callable[..., Any], node: OnnxNode) -> Constant:
    left, right = node.given(0), node.given(1)
    _require_small(math.prod(np.broadcast_shapes(left.shape, right.shape)))
    return function(left, right).astype(left.dtype)


_ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide, "Mod": np.mod}

CONSTANTS: dict[str, Callable[[OnnxNode], Constant]] = {
    **{name: partial(_arithmetic, function) for name, function in _ARITHMETIC.items()},
    "Constant": _constant,
    "Identity": lambda node: node.given(0),
    "Shape": _shape,
    "ConstantOfShape": _constant_of_shape,
    "Expand": lambda node: _filled(node, node.given(0), node.given(1)),
    "Sqrt": lambda node: np.sqrt(node.given(0)),
    "Gather": _gather,
    "Concat": _concat,
    "Slice": _slice,
    "Cast": _cast,
    "Reshape": _reshape,
    "Transpose": lambda node: node.given(0).transpose(node.setting("perm")),
    "Unsqueeze": lambda node: np.expand_dims(node.given(0), tuple(node.listed("axes", 1) or ())),
    "Squeeze": lambda node: node.given(0).squeeze(tuple(node.listed("axes", 1) or ()) or None),
}
