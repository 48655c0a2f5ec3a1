"""Reads an ONNX file node by node. Nothing in it is run."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from engine.blocks.unknown import Unknown
from engine.files.container import Damaged
from engine.files.embedded_model import model_in_onnx
from engine.importers.assembly import assemble
from engine.importers.layers import entrance, entrances, flatten
from engine.importers.onnx_constants import CONSTANTS, array_of, type_name
from engine.importers.onnx_external_data import load_external_data
from engine.importers.onnx_moves import Moved, as_tensor
from engine.importers.onnx_nodes import ANY_ROWS, Constant, OnnxNode, Places, Reading, Rearranged, Tensor, in_order
from engine.importers.onnx_operations import OPERATIONS, without_batch_axis
from engine.importers.onnx_sequences import Erf, Scores, follow, needs_following
from engine.importers.refusals import (
    Unsupported,
    blaming,
    require,
    require_few_steps,
    require_few_values,
    several_outputs,
    unknown_kind,
)
from engine.importers.steps import ImportedLayer, passing
from engine.importers.unknown_layers import UnknownLayers, stand_in
from engine.language import _
from engine.model import Model

STANDARD_DOMAINS = ("", "ai.onnx")
OLDEST_OPSET = 7
# The inputs that take sizes or first states, which alone may depend on the number of rows.
SIZES = {("Reshape", 1), ("Resize", 3), *((kind, place) for kind in ("LSTM", "GRU") for place in (5, 6))}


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
    load_external_data(proto.graph, path)
    return _Reader(proto.graph, opset).model()


def _sizes(value: onnx.ValueInfoProto) -> list[int]:
    """With the batch's first, and 0 for any that is open."""
    return [size.dim_value for size in value.type.tensor_type.shape.dim] or [0]


class _Reader:
    def __init__(self, graph: onnx.GraphProto, opset: int) -> None:
        self._graph, self._opset, self._handled = graph, opset, 0
        self._constants = {tensor.name: array_of(tensor) for tensor in graph.initializer}
        self._inputs = [value for value in graph.input if value.name not in self._constants]
        self._stated = {value.name: value for value in (*graph.value_info, *graph.output)}

    def model(self) -> Model:
        given = entrances([_sizes(value)[1:] for value in self._inputs])
        for value in self._inputs:
            with blaming("input", value.name):
                users = {node.op_type for node in self._graph.node if value.name in node.input}
                indices = ["INT32", "INT64"] if users <= {"Gather", "Shape"} else []
                require("type", type_name(value.type.tensor_type.elem_type), ["FLOAT", *indices])
        batches = {rows if (rows := _sizes(value)[0]) > 0 else ANY_ROWS for value in self._inputs}
        require("batch", sorted(batches), [[min(batches)]])
        tensors, orders = [Tensor.of(step) for step in given], dict[int, Places]()
        while True:
            unsettled = {number: step.size for number, step in enumerate(given) if number not in orders}
            unknown, reading = UnknownLayers(), Reading(self._opset, min(batches), unsettled)
            try:
                last = unknown.require_none(partial(self._follow, reading, tensors, unknown))
                return assemble(last, [orders[n].ravel().tolist() if n in orders else None for n in range(len(given))])
            except Rearranged as wish:
                for number in wish.inputs:
                    orders[number], places = wish.places, np.argsort(wish.places, axis=None).astype(np.int32)
                    tensors[number] = Tensor(entrance(wish.places.shape, number), places.reshape(given[number].shape))

    def _follow(self, reading: Reading, tensors: list[Tensor], unknown: UnknownLayers) -> ImportedLayer:
        values: dict[str, Any] = self._constants | {each.name: x for each, x in zip(self._inputs, tensors, strict=True)}
        sizes, batchless = set[str](), set[str]()
        for proto in self._graph.node:
            inputs = [values[name] if name else None for name in proto.input]
            read = partial(_results, proto, reading, list(inputs), sizes, batchless)
            marks = [each for each in inputs if isinstance(each, Unknown)]
            results: list[Any] | Unknown = marks[0] if marks else unknown.attempt(proto.op_type, proto.name, read)
            if isinstance(results, Unknown):
                results = [self._stand_in(results, inputs, name, reading) for name in proto.output]
            values.update(zip(proto.output, results, strict=False))
            self._handled += sum(each.places.size for each in results if isinstance(each, Tensor | Moved))
            self._handled += sum(each.size for each in (*results, *inputs) if isinstance(each, np.ndarray))
            require_few_values(self._handled)
        ends = [values[value.name] for value in self._graph.output]
        if len(ends) > 1:
            mark = unknown.mark("graph", self._graph.name, several_outputs(len(ends)))
            return stand_in(mark, [step for end in ends for step in _steps_in(end)])
        y = as_tensor(ends[0]) if isinstance(ends[0], Moved) else ends[0]
        if not isinstance(y, Tensor):
            raise Unsupported(_("Its output does not depend on its input."))
        if unknown or np.array_equal(y.places, in_order(y.shape)):
            return y.step
        last = passing(flatten(y.step))
        return replace(last, weights=last.weights | {"weights": last.weights["weights"][:, y.places.ravel()]})

    def _stand_in(self, mark: Unknown, inputs: list[Any], output: str, reading: Reading) -> Tensor | Unknown:
        """An unknown constant stays a mark, which the first operation on the data that takes it is drawn as."""
        steps = [step for each in inputs for step in _steps_in(each)]
        if not steps:
            return mark
        sizes = _sizes(self._stated[output])[1:] if output in self._stated else []
        x = next((each for each in inputs if isinstance(each, Tensor)), None)
        if x and (not sizes or tuple(sizes) == x.shape):
            return Tensor(stand_in(mark, steps, x.step.shape), x.places)
        # ONNX keeps the channels of a picture first.
        step = stand_in(mark, steps, [*sizes[1:], sizes[0]] if len(sizes) == 3 else sizes)
        reading.settle(step)
        return Tensor.of(step, 0 if len(sizes) == 3 else -1)


def _steps_in(value: object) -> list[ImportedLayer]:
    match value:
        case Tensor(step) | Erf(Tensor(step)):
            return [step]
        case Moved():
            return value.layers
        case Scores(queries, keys):
            return [*queries.layers, *keys.layers]
    return []


def _results(
    proto: onnx.NodeProto, reading: Reading, inputs: list[Any], sizes: set[str], batchless: set[str]
) -> list[object]:
    if proto.domain not in STANDARD_DOMAINS:
        raise unknown_kind()
    node = OnnxNode(reading, inputs, {each.name: _setting(each) for each in proto.attribute}, len(proto.output))
    if proto.op_type != "Shape" and batchless.isdisjoint(proto.input) and needs_following(proto.op_type, node):
        _require_constant_weights(proto, sizes)
        results = follow(proto.op_type, node)
    else:
        results = [_apply(proto, node, sizes, batchless)]
    node.require_all_read()
    return results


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
