import numpy as np
import onnx
import onnxruntime
import pytest
from msgspec.structs import replace

from engine.data.choices import Task
from engine.data.table import table_from_rows
from engine.encoders.category import CategoryEncoder
from engine.encoders.schema import InputSchema, Schema, Target
from engine.files.container import Damaged
from engine.files.embedded_model import model_in_onnx
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.runtime import date_text
from engine.readers.cells.values import read_numbers
from tests.support.exports import CASES, Case, case_named
from tests.support.networks import random_model


def raw_inputs(case):
    """Text as it was typed, and numbers with their gap codes still in."""
    if case.model.schema.media:
        return {"image": case.rows}
    cells, inputs = table_from_rows(case.rows).cells, {}
    for column in case.model.schema.inputs:
        if isinstance(column, CategoryEncoder):
            inputs[column.name] = np.array([[row[column.name]] for row in case.rows], object)
        else:
            numbers = read_numbers(cells[column.name], column.kind, replace(column.cell_format, missing=()))
            inputs[column.name] = numbers.values.reshape(-1, 1).copy()
    return inputs


def by_column(case, outputs):
    schema, names = case.model.schema, [name for name in case.expected if name != "notice"]
    if schema.task is Task.CLASSIFICATION:
        columns = [outputs[0], *outputs[1].T]
    elif schema.task is Task.REGRESSION:
        columns = outputs[0].T
    elif schema.media:
        columns = [outputs[0], outputs[1][:, 0]]
    else:
        numbers, labels = iter(outputs[0].T), iter(outputs[1].T)
        columns = [next(labels if isinstance(column, CategoryEncoder) else numbers) for column in schema.inputs]
        columns = [
            list(map(date_text, own)) if of.kind is Kind.DATE else own
            for of, own in zip(schema.inputs, columns, strict=True)
        ]
        columns.append(outputs[2][:, 0])
    return dict(zip(names, columns, strict=True))


def session_for(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


@pytest.mark.parametrize("name", CASES)
def test_onnxruntime_agrees_and_the_design_comes_back(name, tmp_path):
    case = case_named(name)
    path = case.export(tmp_path, ".onnx")
    case.check(by_column(case, session_for(path).run(None, raw_inputs(case))))
    proto = onnx.load(path)
    onnx.checker.check_model(proto, full_check=True)
    model, back = case.model, model_in_onnx(proto)
    assert (back.graph, back.schema, back.threshold) == (model.graph, model.schema, model.threshold)
    np.testing.assert_equal(back.weights, model.weights)


def test_many_labels_are_looked_up(tmp_path):
    towns = tuple(f"town {number}" for number in range(300))
    columns = tuple(
        CategoryEncoder(name, CellFormat(), towns, name == "home", name == "home") for name in ("home", "work")
    )
    schema = Schema(Task.REGRESSION, (InputSchema(columns),), (Target("y", CellFormat()),))
    labels = ("town 0", "town 1", "town 299", "elsewhere", "")
    rows = [{"home": home, "work": work} for home in labels for work in labels if home or work]
    case = Case(random_model('["Input", {"Add": [["Dense(9)"], ["Dense(9, tanh)"]]}, "Output"]', schema=schema), rows)
    path = case.export(tmp_path, ".onnx")
    case.check(by_column(case, session_for(path).run(None, raw_inputs(case))))
    proto = onnx.shape_inference.infer_shapes(onnx.load(path))
    assert max(size.dim_value for each in proto.graph.value_info for size in each.type.tensor_type.shape.dim) < 10
    np.testing.assert_equal(model_in_onnx(onnx.load(path)).weights, case.model.weights)


def test_inputs_keep_their_names_and_an_output_gives_way(tmp_path):
    case = case_named("classes")
    session = session_for(case.export(tmp_path, ".onnx"))
    assert [(each.name, each.shape) for each in session.get_inputs()] == [
        (name, ["N", 1]) for name in case.model.schema.input_names
    ]
    assert "predicted" in case.model.schema.input_names
    assert [each.name for each in session.get_outputs()] == ["predicted_", "probabilities"]
    outputs = session_for(case_named("pictures").export(tmp_path, ".onnx")).get_outputs()
    assert [each.name for each in outputs] == ["predicted", "probabilities"]


def test_a_changed_graph_is_not_taken_for_the_design(tmp_path):
    proto = onnx.load(case_named("classes").export(tmp_path, ".onnx"))
    next(node for node in proto.graph.node if node.op_type == "Relu").op_type = "Tanh"
    with pytest.raises(Damaged, match="changed"):
        model_in_onnx(proto)
    del proto.metadata_props[:]
    assert model_in_onnx(proto) is None
