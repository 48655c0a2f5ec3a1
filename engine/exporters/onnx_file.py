"""The .onnx export: raw columns in, answers out, with our design beside the graph."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from engine.arrays import Shape
from engine.blocks.operations import Cell, Margins, Pair, Weights
from engine.data.choices import Task
from engine.encoders.category import CategoryEncoder
from engine.encoders.expansion import expansions_of
from engine.encoders.media import SoundEncoder
from engine.encoders.schema import Schema
from engine.exporters.columns import ColumnEncoder, category_spellings, exported_columns, in_table_order, text_inputs
from engine.exporters.onnx_arrays import OnnxArray
from engine.exporters.operations import (
    Constant,
    Dtype,
    Function,
    Operand,
    SparseFeatures,
    Summary,
    Tensor,
    Writer,
    both_biases,
    stops,
    window_places,
)
from engine.exporters.trace import Answers, trace_answers, trace_encoding, trace_network
from engine.exporters.trace_ranges import Cells, trace_ranges
from engine.files.embedded_model import add_design_to_onnx
from engine.forecast.future import margins_of
from engine.forecast.windows import Window, prepare, range_ends, restore
from engine.graph.lowering import lookups_of
from engine.jit.kernel import Floats
from engine.kernels.activations import LEAK, ActivationName
from engine.model import Model
from engine.prediction.predictions import ERROR
from engine.readers.cells.runtime import UNKNOWN

TYPES = {"float32": TensorProto.FLOAT, "float64": TensorProto.DOUBLE, "bool": TensorProto.BOOL}
_FUNCTIONS = {
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "maximum": "Max",
    "minimum": "Min",
    "logical_or": "Or",
}

# Old enough for runtimes from 2022. The onnx package's own defaults are newer than any runtime.
_OPSETS = {"": 17, "ai.onnx.ml": 2}
_IR_VERSION = 8
_BATCH = "N"

Output = tuple[str, int, Sequence[int]]
"""A tensor, its type, and one sample's shape."""


class OnnxWriter(Writer):
    """Every name that it makes begins with `prefix`, so that none can be a column's."""

    def __init__(self, prefix: str) -> None:
        super().__init__()
        self._prefix = prefix
        self.nodes: list[NodeProto] = []
        self.tensors: list[TensorProto] = []

    def node(self, kind: str, *inputs: str, spare_outputs: int = 0, **attributes: Any) -> str:
        outputs = [self._name(kind) for _output in range(1 + spare_outputs)]
        self.nodes.append(helper.make_node(kind, inputs, outputs, outputs[0], **attributes))
        return outputs[0]

    def tensor(self, name: str, values: ArrayLike, dtype: DTypeLike = np.int64) -> str:
        self.tensors.append(numpy_helper.from_array(np.asarray(values, dtype), self._name(name)))
        return self.tensors[-1].name

    def cast(self, x: Tensor, dtype: Dtype) -> Tensor:
        return x if x.dtype == dtype else Tensor(self, x.shape, self.node("Cast", x.form, to=TYPES[dtype]), dtype)

    def activate(self, x: Tensor, name: ActivationName) -> Tensor:
        match name:
            case "linear":
                return x
            case "silu":
                return x * self.activate(x, "sigmoid")
            case "gelu":
                return x * (Tensor(self, x.shape, self.node("Erf", (x / math.sqrt(2)).form)) + 1.0) * 0.5
            case "relu6":
                return Tensor(self, x.shape, self.node("Clip", x.form, *(self._operand(n, "float32") for n in (0, 6))))
            case "hard_swish":
                return Tensor(self, x.shape, self.node("HardSwish", x.form))
            case "hard_sigmoid":
                return Tensor(self, x.shape, self.node("HardSigmoid", x.form, alpha=1 / 6, beta=0.5))
            case "leaky_relu":
                return Tensor(self, x.shape, self.node("LeakyRelu", x.form, alpha=LEAK))
        return Tensor(self, x.shape, self.node(name.title(), x.form))

    def _name(self, name: str) -> str:
        return self.fresh(f"{self._prefix}{self.stage}/{name}")

    def _operand(self, operand: Operand, dtype: Dtype) -> str:
        if isinstance(operand, Tensor):
            return operand.form
        if isinstance(operand, Constant):
            return self.tensor(operand.name, operand.values, dtype)
        return self.tensor("number", operand, dtype)

    def _apply(self, function: Function, operands: Sequence[Operand], dtype: Dtype) -> str:
        inputs = [self._operand(operand, dtype) for operand in operands]
        if function != "mod":
            return self.node(_FUNCTIONS.get(function, function.title()), *inputs)
        # ONNX gives a remainder the sign of the dividend, which would put dates before 1970 in the wrong cycle.
        rest = self.node("Mod", *inputs, fmod=1)
        is_negative = self.node("Less", rest, self._operand(0.0, dtype))
        return self.node("Where", is_negative, self.node("Add", rest, inputs[1]), rest)

    def _gather(self, form: str, places: ArrayLike, axis: int) -> str:
        return self.node("Gather", form, self.tensor("places", places), axis=axis)

    def _pick(self, x: Tensor, places: list[int]) -> str:
        return self._gather(x.form, places, 1)

    def _summarise(self, x: Tensor, summary: Summary) -> str:
        if summary == "sum":
            return self.node("ReduceSum", x.form, self.tensor("axes", [1]))
        return self.node("Cast", self.node("ArgMax", x.form, axis=1), to=TensorProto.FLOAT)

    def _reshape(self, x: Tensor, shape: Shape) -> str:
        return self.node("Reshape", x.form, self.tensor("shape", [0, *shape]))

    def _linear(self, x: Tensor, matrix: Floats, bias: Floats) -> str:
        weights = self.tensor("weights", matrix, np.float32)
        if isinstance(x, SparseFeatures):
            rows = self.node("Gather", weights, self.node("Cast", x.indices.form, to=TensorProto.INT64))
            weighed = self.node("Mul", rows, self._reshape(x.weights, (*x.weights.shape, 1)))
            looked_up = self.node("ReduceSum", weighed, self.tensor("axes", [1]), keepdims=0)
            product = self.node("Add", self.node("MatMul", x.dense.form, self._gather(weights, x.places, 0)), looked_up)
        else:
            product = self.node("MatMul", x.form, weights)
        return self.node("Add", product, self.tensor("bias", bias, np.float32))

    def _concatenate(self, parts: Sequence[Tensor]) -> str:
        return self.node("Concat", *(part.form for part in parts), axis=-1)

    def _pad(self, x: Tensor, margins: Margins, fill: str) -> str:
        (above, below), (left, right) = margins
        pads = self.tensor("pads", [0, above, left, 0, 0, below, right, 0])
        return self.node("Pad", x.form, pads, mode="edge" if fill == "edge" else "constant")

    def _crop(self, x: Tensor, margins: Margins) -> str:
        starts = self.tensor("starts", [before for before, _after in margins])
        ends = self.tensor("ends", [x.shape[axis] - margins[axis][1] for axis in (0, 1)])
        return self.node("Slice", x.form, starts, ends, self.tensor("axes", [1, 2]))

    def _channels_first(self, kind: str, x: Tensor, *others: str, **attributes: Any) -> str:
        y = self.node(kind, self.node("Transpose", x.form, perm=[0, 3, 1, 2]), *others, **attributes)
        return self.node("Transpose", y, perm=[0, 2, 3, 1])

    def _convolve(self, x: Tensor, filters: Floats, bias: Floats, stride: Pair) -> str:
        # The filters are stored in our order, so that the design in the file can point to them.
        turned = self.node("Transpose", self.tensor("weights", filters, np.float32), perm=[3, 2, 0, 1])
        shift = self.tensor("bias", bias, np.float32)
        settings = {"kernel_shape": filters.shape[:2], "strides": stride, "group": x.shape[2] // filters.shape[2]}
        return self._channels_first("Conv", x, turned, shift, **settings)

    def _pool(self, x: Tensor, summary: str, size: Pair, stride: Pair) -> str:
        if summary != "median":
            kind = "MaxPool" if summary == "max" else "AveragePool"
            return self._channels_first(kind, x, kernel_shape=size, strides=stride)
        down, across = (window_places(x, axis, size, stride) for axis in (0, 1))
        windows = self._gather(self._gather(x.form, across, 2), down, 1)
        shape = self.tensor("shape", [0, *stops(x, size, stride), x.shape[2], math.prod(size)])
        windows = self.node("Reshape", self.node("Transpose", windows, perm=[0, 1, 3, 5, 2, 4]), shape)
        middle = math.prod(size) // 2
        return self._gather(self.node("TopK", windows, self.tensor("k", [middle + 1]), spare_outputs=1), middle, 4)

    def _repeat(self, x: Tensor, times: Pair) -> str:
        down, across = (np.arange(x.shape[axis]).repeat(times[axis]) for axis in (0, 1))
        return self._gather(self._gather(x.form, down, 1), across, 2)

    def _sort_by(self, x: Tensor, keys: Tensor) -> str:
        self.node("TopK", keys.form, self.tensor("k", x.shape), spare_outputs=1, largest=0)
        return self.node("GatherElements", x.form, self.nodes[-1].output[1], axis=1)

    def _embed(self, x: Tensor, table: Floats) -> str:
        indices = self.node("Cast", x.form, to=TensorProto.INT64)
        return self.node("Gather", self.tensor("table", table, np.float32), indices)

    def _scatter(self, indices: Tensor, weights: Tensor, count: int) -> str:
        zeros = self.node("Mul", self._pick(weights, [0]), self.tensor("zeros", np.zeros(count), np.float32))
        places = self.node("Cast", indices.form, to=TensorProto.INT64)
        return self.node("ScatterElements", zeros, places, weights.form, axis=1, reduction="add")

    def _mean(self, x: Tensor) -> str:
        return self.node("ReduceMean", x.form, axes=list(range(1, len(x.shape))), keepdims=0)

    def _layer_norm(self, x: Tensor, scale: Floats, shift: Floats, epsilon: float) -> str:
        arrays = self.tensor("scale", scale, np.float32), self.tensor("shift", shift, np.float32)
        return self.node("LayerNormalization", x.form, *arrays, epsilon=float(epsilon))

    def _attend(self, x: Tensor, weights: Weights, heads: int) -> str:
        steps, size = x.shape[0], len(weights["output_weights"]) // heads
        parts = self.reshape(self.linear(x, weights["weights"], weights["bias"]), (steps, 3, heads, size))
        queries, keys, values = (
            self.node("Transpose", self._gather(parts.form, part, 2), perm=order)
            for part, order in enumerate(([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]))
        )
        scores = Tensor(self, (heads, steps, steps), self.node("MatMul", queries, keys)) / math.sqrt(size)
        if self.padding:
            scores = self.apply("where", self.reshape(self.padding.real, (1, 1, steps)), scores, -np.inf)
        mixed = self.node("MatMul", self.activate(scores, "softmax").form, values)
        by_step = Tensor(self, (steps, heads, size), self.node("Transpose", mixed, perm=[0, 2, 1, 3]))
        return self._linear(
            self.reshape(by_step, (steps, heads * size)), weights["output_weights"], weights["output_bias"]
        )

    def _recur(self, x: Tensor, cell: Cell, weights: Weights, every_step: bool) -> str:
        directions, units, sums = weights["recurrent"].shape
        # An LSTM's output gate comes second in ONNX.
        order = np.arange(sums).reshape(-1, units)[[0, 3, 1, 2] if cell == "lstm" else [0, 1, 2]].ravel()
        inputs = [self.node("Transpose", x.form, perm=[1, 0, 2])]
        for name in ("weights", "recurrent"):
            stored = self.tensor(name, weights[name], np.float32)
            inputs.append(self.node("Transpose", self._gather(stored, order, 2), perm=[0, 2, 1]))
        inputs.append(self.tensor("bias", both_biases(weights)[..., order].reshape(directions, -1), np.float32))
        if self.padding:
            inputs.append(self.node("Cast", self._gather(self.padding.lengths.form, 0, 1), to=TensorProto.INT32))
        settings: dict[str, Any] = {"linear_before_reset": 1} if cell == "gru" else {}
        settings |= {"hidden_size": units, "direction": "bidirectional" if directions == 2 else "forward"}
        self.node(cell.upper(), *inputs, spare_outputs=1, **settings)
        states, last = self.nodes[-1].output
        y = (
            self.node("Transpose", states, perm=[2, 0, 1, 3])
            if every_step
            else self.node("Transpose", last, perm=[1, 0, 2])
        )
        return self.node("Reshape", y, self.tensor("shape", [0, *x.shape[: int(every_step)], directions * units]))


def write(model: Model, path: Path, share: float | None = None) -> None:
    schema, prefix = model.schema, "/"
    while any(name.startswith(prefix) for name in schema.input_names):
        prefix += "/"
    writer = OnnxWriter(prefix)
    if schema.history:
        inputs, given = _forecast(writer, model, schema.history.window, share)
    else:
        sparse = () if schema.task is Task.AUTOENCODER else lookups_of(model.network, expansions_of(schema)).values()
        inputs, cells, levels = _inputs(writer, schema)
        features = trace_encoding(writer, schema, cells, levels, sparse)
        answers = trace_answers(writer, model, features, trace_network(writer, model, features))
        given = _outputs(writer, schema, answers)
        if share is not None:
            ends = zip(("low", "high"), trace_ranges(writer, model, cells, answers, share), strict=True)
            given |= {name: (end.form, TYPES[end.dtype], end.shape) for name, end in ends}
    outputs = []
    for name, (tensor, kind, shape) in given.items():
        while name in schema.input_names:
            name += "_"
        writer.nodes.append(helper.make_node("Identity", [tensor], [name]))
        outputs.append(helper.make_tensor_value_info(name, kind, [_BATCH, *shape]))
    proto = helper.make_model(
        helper.make_graph(writer.nodes, "model", inputs, outputs, writer.tensors),
        opset_imports=[helper.make_opsetid(domain, version) for domain, version in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="Neuroblocks",
    )
    if schema.classes:
        proto.metadata_props.add(key="classes", value=json.dumps(schema.classes))
    add_design_to_onnx(proto, model)
    path.write_bytes(proto.SerializeToString())


def _forecast(
    writer: OnnxWriter, model: Model, window: Window, share: float | None
) -> tuple[list[ValueInfoProto], dict[str, Output]]:
    """It takes each series as a row of values at even steps, the latest last."""
    known = {f"known_{number + 1}": window.context + window.horizon for number in range(len(window.effects))}
    widths = {"past": window.context, **known, **({"day": 1} if window.yearly else {})}
    arrays = {name: OnnxArray(writer, name, (1, width)) for name, width in widths.items()}
    writer.begin("window")
    features, scale = prepare(window, arrays["past"], [arrays[name] for name in known], arrays.get("day"))
    given = writer.cast(Tensor(writer, features.shape[1:], features.name, "float64"), "float32")
    outputs = writer.cast(trace_network(writer, model, [given]), "float64")
    writer.begin("forecast")
    steps = OnnxArray(writer, outputs.form, (1, window.horizon))
    answers = {"predicted": restore(window, scale, steps)}
    if share is not None:
        answers["low"], answers["high"] = range_ends(window, scale, steps, margins_of(model, share))
    inputs = [helper.make_tensor_value_info(name, TensorProto.DOUBLE, [_BATCH, size]) for name, size in widths.items()]
    return inputs, {name: (own.name, TensorProto.DOUBLE, [window.horizon]) for name, own in answers.items()}


def _inputs(writer: OnnxWriter, schema: Schema) -> tuple[list[ValueInfoProto], Cells | None, Tensor | None]:
    declared, cells, levels = list(map(_declare, in_table_order(schema))), None, None
    columns, texts, parts = schema.column_inputs, text_inputs(schema), []
    for place, column in enumerate(columns):
        if place in texts:
            # ONNX has no operator that cuts a text into words and pieces, so a text comes encoded.
            declared.append(helper.make_tensor_value_info(texts[place], TensorProto.FLOAT, [_BATCH, column.width]))
            parts.append(writer.cast(Tensor(writer, (column.width,), texts[place]), "float64"))
        else:
            parts.append(Tensor(writer, (1,), _as_number(writer, *exported_columns([column])), "float64"))
    if parts:
        values = writer.concatenate(parts)
        is_finite = writer.node("Less", writer.node("Abs", values.form), writer.tensor("infinity", np.inf, np.float64))
        cells = values, Tensor(writer, values.shape, writer.node("Not", is_finite), "bool")
    if media := schema.media:
        name: str = media.form if isinstance(media, SoundEncoder) else "image"
        while any(column.name == name for column in columns):
            name += "_"
        declared.insert(0, helper.make_tensor_value_info(name, TensorProto.FLOAT, [_BATCH, *media.shape]))
        levels = Tensor(writer, media.shape, name)
    return declared, cells, levels


def _declare(column: ColumnEncoder) -> ValueInfoProto:
    kind = TensorProto.STRING if isinstance(column, CategoryEncoder) else TensorProto.DOUBLE
    return helper.make_tensor_value_info(column.name, kind, [_BATCH, 1])


def _as_number(writer: OnnxWriter, column: ColumnEncoder) -> str:
    if not isinstance(column, CategoryEncoder):
        return column.name
    spellings = category_spellings(column)
    index = writer.node(
        "LabelEncoder",
        column.name,
        domain="ai.onnx.ml",
        keys_strings=list(spellings),
        values_int64s=list(spellings.values()),
        default_int64=UNKNOWN,
    )
    return writer.node("Cast", index, to=TensorProto.DOUBLE)


def _outputs(writer: OnnxWriter, schema: Schema, answers: Answers) -> dict[str, Output]:
    def numeric(term: Tensor) -> Output:
        return term.form, TYPES[term.dtype], term.shape

    labels = [_label(writer, index, names) for index, names in answers.labels.values()]
    if schema.task is Task.CLASSIFICATION:
        assert answers.numbers
        label = writer.node("Squeeze", labels[0], writer.tensor("axes", [1]))
        return {"predicted": (label, TensorProto.STRING, ()), "probabilities": numeric(answers.numbers)}
    outputs = {"predicted": numeric(answers.numbers)} if answers.numbers else {}
    if labels:
        joined = writer.node("Concat", *labels, axis=1)
        outputs["predicted_labels" if outputs else "predicted"] = (joined, TensorProto.STRING, [len(labels)])
    return outputs | {ERROR: numeric(answers.error)} if answers.error else outputs


def _label(writer: OnnxWriter, index: Tensor, labels: Sequence[str]) -> str:
    return writer.node(
        "Gather", writer.tensor("labels", labels, object), writer.node("Cast", index.form, to=TensorProto.INT64)
    )
