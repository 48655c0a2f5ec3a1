"""The .onnx export: raw columns in, answers out, with our design beside the graph."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper

from engine.data.choices import Task
from engine.data.schema import OTHER, CategoryInput, ColumnInput, PictureInput, Schema
from engine.formats.own_design import add_design_to_onnx
from engine.formats.writers.columns import category_spellings, in_table_order
from engine.formats.writers.onnx_nodes import TYPES, OnnxWriter
from engine.formats.writers.stages import Answers, describe_answers, describe_encoding, describe_media, describe_network
from engine.formats.writers.terms import Term
from engine.model import Model
from engine.predictions import ERROR

# Old enough for runtimes from 2022. The onnx package's own defaults are newer than any runtime.
_OPSETS = {"": 17, "ai.onnx.ml": 2}
_IR_VERSION = 8
_BATCH = "N"

Output = tuple[str, int, Sequence[int]]
"""A tensor, its type, and one sample's shape."""


def write(model: Model, path: Path) -> None:
    schema, prefix = model.schema, "/"
    while any(name.startswith(prefix) for name in schema.input_names):
        prefix += "/"
    writer = OnnxWriter(prefix)
    inputs, features = _inputs(writer, schema)
    answers = describe_answers(writer, model, features, describe_network(writer, model, features))
    outputs = []
    for name, (tensor, kind, shape) in _outputs(writer, schema, answers).items():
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


def _inputs(writer: OnnxWriter, schema: Schema) -> tuple[list[ValueInfoProto], Term]:
    if media := schema.media:
        name = "image" if isinstance(media, PictureInput) else media.form
        declared = helper.make_tensor_value_info(name, TensorProto.FLOAT, [_BATCH, *media.shape])
        return [declared], describe_media(writer, schema, Term(writer, media.shape, name))
    columns = schema.column_inputs
    values = writer.concatenate([Term(writer, (1,), _as_number(writer, column), "float64") for column in columns])
    is_finite = writer.node("Less", writer.node("Abs", values.form), writer.tensor("infinity", np.inf, np.float64))
    gaps = Term(writer, values.shape, writer.node("Not", is_finite), "bool")
    return list(map(_declare, in_table_order(schema))), describe_encoding(writer, schema, values, gaps)


def _declare(column: ColumnInput) -> ValueInfoProto:
    kind = TensorProto.STRING if isinstance(column, CategoryInput) else TensorProto.DOUBLE
    return helper.make_tensor_value_info(column.name, kind, [_BATCH, 1])


def _as_number(writer: OnnxWriter, column: ColumnInput) -> str:
    if not isinstance(column, CategoryInput):
        return column.name
    spellings = category_spellings(column)
    index = writer.node(
        "LabelEncoder",
        column.name,
        domain="ai.onnx.ml",
        keys_strings=list(spellings),
        values_int64s=list(spellings.values()),
        default_int64=OTHER,
    )
    return writer.node("Cast", index, to=TensorProto.DOUBLE)


def _outputs(writer: OnnxWriter, schema: Schema, answers: Answers) -> dict[str, Output]:
    def numeric(term: Term) -> Output:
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


def _label(writer: OnnxWriter, index: Term, labels: Sequence[str]) -> str:
    return writer.node(
        "Gather", writer.tensor("labels", labels, object), writer.node("Cast", index.form, to=TensorProto.INT64)
    )
