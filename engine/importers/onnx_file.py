"""Reads an ONNX file node by node. Nothing in it is run, and no other file is opened."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import numpy_helper

from engine.files.container import Damaged
from engine.files.embedded_model import model_in_onnx
from engine.importers.assembly import assemble
from engine.importers.layers import entrance, flatten
from engine.importers.onnx_moves import Moved, as_tensor, small_batch
from engine.importers.onnx_nodes import ANY_ROWS, Constant, OnnxNode, Places, Reading, Rearranged, Tensor, in_order
from engine.importers.onnx_operations import OPERATIONS, without_batch_axis
from engine.importers.onnx_sequences import follow, needs_following
from engine.importers.refusals import (
    Unsupported,
    blaming,
    require,
    require_few_steps,
    require_few_values,
    require_one_end,
    unknown_kind,
)
from engine.importers.steps import ImportedLayer, passing
from engine.language import _
from engine.model import Model

_TYPES = {onnx.TensorProto.FLOAT: np.float32, onnx.TensorProto.INT32: np.int32, onnx.TensorProto.INT64: np.int64}
MAX_COMPUTED_VALUES = 2**20

STANDARD_DOMAINS = ("", "ai.onnx")
OLDEST_OPSET = 7
# The inputs that take sizes or first states, which alone may depend on the number of rows.
SIZES = {("Reshape", 1), ("Resize", 3), *((kind, place) for kind in ("LSTM", "GRU") for place in (5, 6))}


def array_of(tensor: onnx.TensorProto) -> Constant:
    if tensor.data_location != onnx.TensorProto.DEFAULT or tensor.external_data:
        raise Unsupported(
            _("Its weights are kept in another file, which is never opened. In PyTorch, pass external_data=False.")
        )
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


def read_onnx(path: Path) -> Model:
    try:
        proto = onnx.ModelProto.FromString(path.read_bytes())
    except DecodeError as error:
        raise Damaged(_("It is cut short or was changed.")) from error
    if own := model_in_onnx(proto):
        return own
    opsets = [entry.version for entry in proto.opset_import if entry.domain in STANDARD_DOMAINS]
    if not proto.opset_import or not proto.graph.node:
        raise Damaged(_("It is cut short or was changed."))
    require_few_steps(len(proto.graph.node))
    opset = max(opsets, default=OLDEST_OPSET)
    require("opset", opset, [max(opset, OLDEST_OPSET)])
    constants = {tensor.name: array_of(tensor) for tensor in proto.graph.initializer}
    inputs = [value for value in proto.graph.input if value.name not in constants]
    require_one_end(len(inputs), len(proto.graph.output))
    with blaming("input", inputs[0].name):
        users = {node.op_type for node in proto.graph.node if inputs[0].name in node.input}
        indices = ["INT32", "INT64"] if users <= {"Gather", "Shape"} else []
        require("type", type_name(inputs[0].type.tensor_type.elem_type), ["FLOAT", *indices])
    rows, *sizes = [size.dim_value for size in inputs[0].type.tensor_type.shape.dim] or [0]
    x = Tensor.of(entrance(sizes))
    reading = Reading(opset, rows if rows > 0 else ANY_ROWS, x.places.size)
    try:
        return assemble(_follow(proto.graph, reading, {**constants, inputs[0].name: x}))
    except Rearranged as wish:
        columns: Places = wish.places
    x = Tensor(entrance(columns.shape), np.argsort(columns, axis=None).astype(np.int32).reshape(x.shape))
    last = _follow(proto.graph, replace(reading, unsettled_input=0, layers=[]), {**constants, inputs[0].name: x})
    return assemble(last, columns.ravel().tolist())


def _follow(graph: onnx.GraphProto, reading: Reading, values: dict[str, Any]) -> ImportedLayer:
    handled, sizes, batchless = 0, set[str](), set[str]()
    for proto in graph.node:
        with blaming(proto.op_type, proto.name):
            if proto.domain not in STANDARD_DOMAINS:
                raise unknown_kind()
            inputs = [values[name] if name else None for name in proto.input]
            node = OnnxNode(reading, inputs, {each.name: _setting(each) for each in proto.attribute}, len(proto.output))
            if proto.op_type != "Shape" and batchless.isdisjoint(proto.input) and needs_following(proto.op_type, node):
                _require_constant_weights(proto, sizes)
                results = follow(proto.op_type, node)
            else:
                results = [_apply(proto, node, sizes, batchless)]
            values.update(zip(proto.output, results, strict=False))
            node.require_all_read()
        handled += sum(each.places.size for each in results if isinstance(each, Tensor | Moved))
        handled += sum(each.size for each in results if isinstance(each, np.ndarray))
        handled += sum(each.size for each in inputs if isinstance(each, np.ndarray))
        require_few_values(handled)
    y = values[graph.output[0].name]
    y = as_tensor(y) if isinstance(y, Moved) else y
    if not isinstance(y, Tensor):
        raise Unsupported(_("Its output does not depend on its input."))
    if np.array_equal(y.places, in_order(y.shape)):
        return y.step
    last = passing(flatten(y.step))
    return replace(last, weights=last.weights | {"weights": last.weights["weights"][:, y.places.ravel()]})


def _apply(proto: onnx.NodeProto, node: OnnxNode, sizes: set[str], batchless: set[str]) -> Tensor | Constant:
    """`sizes` collects the names of the constants that come from a tensor's shape.

    `batchless` collects those of the tensors that have lost their batch axis.
    """
    kind = proto.op_type
    on_data = kind != "Shape" and any(isinstance(each, Tensor) for each in node.inputs)
    if kind not in (OPERATIONS if on_data else CONSTANTS):
        raise unknown_kind()
    if batchless.intersection(proto.input):
        if kind != "Reshape":
            batchless.add(proto.output[0])
        _require_constant_weights(proto, sizes)
        return without_batch_axis(kind, node)
    if not on_data:
        result = np.asarray(CONSTANTS[kind](node))
        if kind == "Shape" or (sizes.intersection(proto.input) and not _leaves_batch_out(kind, node, result)):
            sizes.add(proto.output[0])
        return result
    _require_constant_weights(proto, sizes)
    if kind == "Squeeze" and node.reading.batch == 1 and not any(proto.input[1:]) and not proto.attribute:
        batchless.add(proto.output[0])
    return OPERATIONS[kind](node)


def _leaves_batch_out(kind: str, node: OnnxNode, result: Constant) -> bool:
    """Whether it takes some other sizes from a shape, as attention does to scale its scores."""
    if kind not in ("Gather", "Slice") or result.dtype != np.int64:
        return False
    return bool((node.given(0) >= ANY_ROWS).any() and (result < ANY_ROWS // 2).all())


def _require_constant_weights(proto: onnx.NodeProto, sizes: set[str]) -> None:
    if any(name in sizes and (proto.op_type, place) not in SIZES for place, name in enumerate(proto.input)):
        raise Unsupported(_("Its weights and sizes must be constants."))


def _setting(attribute: onnx.AttributeProto) -> Any:
    value = onnx.helper.get_attribute_value(attribute)
    return value.decode() if isinstance(value, bytes) else value
