"""Reads an ONNX file node by node. Nothing in it is run, and no other file is opened."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from engine.formats.container import Damaged
from engine.formats.importers.assembly import assemble
from engine.formats.importers.layers import entrance, flatten
from engine.formats.importers.onnx_constants import CONSTANTS, array_of, type_name
from engine.formats.importers.onnx_nodes import Constant, OnnxNode, Places, Reading, Rearranged, Tensor, in_order
from engine.formats.importers.onnx_operations import OPERATIONS
from engine.formats.importers.refusals import (
    Unsupported,
    blaming,
    require,
    require_few_steps,
    require_few_values,
    require_one_end,
    unknown_kind,
)
from engine.formats.importers.steps import Step, passing
from engine.formats.own_design import model_in_onnx
from engine.language import _
from engine.model import Model

STANDARD_DOMAINS = ("", "ai.onnx")
OLDEST_OPSET = 7
# A prime that no layer's size is likely to be, for a batch of any number of rows.
ANY_ROWS = 1_000_003
# The inputs that take sizes, which alone may depend on the number of rows.
SIZES = {("Reshape", 1), ("Resize", 3)}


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
        require("type", type_name(inputs[0].type.tensor_type.elem_type), ["FLOAT"])
    rows, *sizes = [size.dim_value for size in inputs[0].type.tensor_type.shape.dim] or [0]
    x = Tensor.of(entrance(sizes))
    reading = Reading(opset, rows if rows > 0 else ANY_ROWS, x.places.size)
    try:
        return assemble(_follow(proto.graph, reading, {**constants, inputs[0].name: x}))
    except Rearranged as wish:
        columns: Places = wish.places
    x = Tensor(entrance(columns.shape), np.argsort(columns, axis=None).astype(np.int32).reshape(x.shape))
    last = _follow(proto.graph, replace(reading, unsettled_input=0), {**constants, inputs[0].name: x})
    return assemble(last, columns.ravel().tolist())


def _follow(graph: onnx.GraphProto, reading: Reading, values: dict[str, Tensor | Constant]) -> Step:
    handled, sizes = 0, set[str]()
    for proto in graph.node:
        with blaming(proto.op_type, proto.name):
            if proto.domain not in STANDARD_DOMAINS:
                raise unknown_kind()
            inputs = [values[name] if name else None for name in proto.input]
            node = OnnxNode(reading, inputs, {each.name: _setting(each) for each in proto.attribute})
            values[proto.output[0]] = result = _apply(proto, node, sizes)
            node.require_all_read()
        handled += result.places.size if isinstance(result, Tensor) else result.size
        handled += sum(each.size for each in inputs if isinstance(each, np.ndarray))
        require_few_values(handled)
    y = values[graph.output[0].name]
    if not isinstance(y, Tensor):
        raise Unsupported(_("Its output does not depend on its input."))
    if np.array_equal(y.places, in_order(y.shape)):
        return y.step
    last = passing(flatten(y.step))
    return replace(last, weights=last.weights | {"weights": last.weights["weights"][:, y.places.ravel()]})


def _apply(proto: onnx.NodeProto, node: OnnxNode, sizes: set[str]) -> Tensor | Constant:
    """`sizes` collects the names of the constants that come from a tensor's shape."""
    kind = proto.op_type
    on_data = kind != "Shape" and any(isinstance(each, Tensor) for each in node.inputs)
    if kind not in (OPERATIONS if on_data else CONSTANTS):
        raise unknown_kind()
    if not on_data:
        if kind == "Shape" or sizes.intersection(proto.input):
            sizes.add(proto.output[0])
        return np.asarray(CONSTANTS[kind](node))
    if any(name in sizes and (kind, place) not in SIZES for place, name in enumerate(proto.input)):
        raise Unsupported(_("Its weights and sizes must be constants."))
    return OPERATIONS[kind](node)


def _setting(attribute: onnx.AttributeProto) -> Any:
    value = onnx.helper.get_attribute_value(attribute)
    return value.decode() if isinstance(value, bytes) else value
