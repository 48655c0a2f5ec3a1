import json
import random
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

from engine.errors import UserError
from engine.graph.shapes import check_network
from engine.importers import onnx_external_data
from engine.importers.load import OnlyDrawn, import_model
from tests.support.foreign import assert_predicts, block_names, damaged_copies, import_or_none

FOLDER = Path(__file__).parent
REAL = sorted(FOLDER.glob("*/*.onnx"))
PICTURE = (2, 7, 8)
TRANSFORMER = "Attention Add LayerNorm Dense Dense Add LayerNorm"


def weights(*shape):
    return np.random.default_rng(shape).uniform(-0.5, 0.5, shape).astype(np.float32)


def chain(path, shape, *steps, opset=18, rows="rows"):
    """Each step is (operation, inputs after the first, attributes). A name among the inputs is an earlier value."""
    nodes, tensors = [], []
    for number, (kind, others, attributes) in enumerate(steps):
        names = [each if isinstance(each, str) else f"c{number}.{place}" for place, each in enumerate(others)]
        constants = ((name, each) for name, each in zip(names, others, strict=True) if name is not each)
        tensors += [numpy_helper.from_array(np.asarray(each), name) for name, each in constants]
        nodes.append(helper.make_node(kind, [f"v{number}", *names], [f"v{number + 1}"], f"step{number}", **attributes))
    x = helper.make_tensor_value_info("v0", onnx.TensorProto.FLOAT, [rows, *shape])
    y = helper.make_tensor_value_info(f"v{len(steps)}", onnx.TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "chain", [x], [y], tensors)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", opset)]), path / "m.onnx")
    return path / "m.onnx"


def assert_agrees_with_onnxruntime(path, shape):
    rows = weights(3, *shape) * 4
    [expected] = onnxruntime.InferenceSession(path).run(None, {"v0": rows})
    assert_predicts(import_model(path), rows, expected)


@pytest.mark.parametrize("path", REAL, ids=lambda path: path.stem)
def test_files_from_pytorch_and_keras_give_their_makers_answers(path):
    saved = json.loads((path.parent / "answers.json").read_text())[path.stem.split("-")[0]]
    assert_predicts(import_model(path), np.divide(saved["rows"], 4), saved["outputs"])


@pytest.mark.parametrize(
    ("name", "blocks"),
    [
        ("pytorch/dense-dynamo", "Input Dense Dense Dense Output"),
        ("pytorch/digits-script", "Input Conv2D Flatten Output"),
        ("pytorch/waves-dynamo", "Input Conv1D AvgPool Flatten Output"),
        ("pytorch/stacked-dynamo", "Input LSTM LSTM Output"),
        ("pytorch/words-script", "Input Embedding GRU GRU Output"),
        ("pytorch/encoder-script", f"Input Position {TRANSFORMER} GlobalAvgPool Output"),
        ("pytorch/encoder-dynamo", f"Input Position {TRANSFORMER} GlobalAvgPool Output"),
        ("tensorflow/waves-keras", "Input Conv1D MaxPool Flatten Output"),
        ("tensorflow/pictures-keras", "Input Conv2D BatchNorm MaxPool Conv2D Flatten Output"),
    ],
)
def test_the_blocks_are_those_that_a_person_would_draw(name, blocks):
    model = import_model(FOLDER / f"{name}.onnx")
    assert block_names(model) == blocks.split()
    assert len({node.position for node in model.graph.nodes.values()}) == len(model.graph.nodes)


CONVOLUTION = ("Conv", [weights(3, 2, 2, 2), weights(3)], {})
FLATTEN = ("Flatten", [], {})
RELU6 = ("Clip", [np.float32(0), np.float32(6)], {})
PADDED = {"kernel_shape": [3, 3], "pads": [1] * 4, "strides": [2, 2]}
GATE = [
    ("GlobalAveragePool", [], {}),
    ("Conv", [weights(2, 2, 1, 1), weights(2)], {}),
    ("HardSigmoid", [], {"alpha": 1 / 6}),
    ("Mul", ["v0"], {}),
]
CHAINS = {
    "ends in a picture": [CONVOLUTION, ("Softmax", [], {"axis": 1})],
    "scales each channel": [("Sub", [weights(2, 1, 1)], {}), ("Div", [weights(1, 2, 1, 1) + 1], {}), CONVOLUTION],
    "scales each value": [CONVOLUTION, ("Mul", [weights(3, 6, 7)], {}), ("Sub", ["v1"], {}), ("Tanh", [], {})],
    "squares": [CONVOLUTION, ("Mul", ["v1"], {}), ("LeakyRelu", [], {"alpha": 0.3}), ("GlobalAveragePool", [], {})],
    "joins vectors": [CONVOLUTION, FLATTEN, ("Sigmoid", [], {}), ("Concat", ["v2"], {"axis": 1}), ("Softmax", [], {})],
    "uses a sum twice": [FLATTEN, ("MatMul", [weights(112, 4)], {}), ("Relu", [], {}), ("Add", ["v2"], {})],
    "weighted product": [FLATTEN, ("Gemm", [weights(112, 4), weights(4)], {"alpha": 0.5, "beta": 2.0})],
    "product along an axis": [("Transpose", [], {"perm": [0, 3, 1, 2]}), ("MatMul", [weights(7, 2)], {})],
    "maximum": [CONVOLUTION, ("ReduceMax", [[2, 3]], {"keepdims": 0}), ("Sign", [], {})],
    "depthwise": [("Conv", [weights(2, 1, 3, 3)], {"group": 2, "pads": [1] * 4, "strides": [2, 2]}), RELU6],
    "grouped": [("Pad", [[0, 0, 0, 2, 0, 0, 1, 0]], {}), ("Conv", [weights(6, 1, 2, 2)], {"group": 2})],
    "padded pooling": [("MaxPool", [], PADDED), ("AveragePool", [], PADDED), ("HardSigmoid", [], {})],
    "counts the margins": [("AveragePool", [], PADDED | {"count_include_pad": 1}), ("HardSwish", [], {})],
    "gates each channel": GATE,
    "gates each position": [("Conv", [weights(1, 2, 1, 1)], {}), ("Sigmoid", [], {}), ("Mul", ["v0"], {})],
    "enlarges": [("Resize", ["", np.float32([1, 1, 3, 3])], {}), ("AveragePool", [], {"kernel_shape": [9, 9]})],
}


@pytest.mark.parametrize("steps", CHAINS.values(), ids=CHAINS)
def test_unusual_chains_agree_with_onnxruntime(steps, tmp_path):
    assert_agrees_with_onnxruntime(chain(tmp_path, PICTURE, *steps), PICTURE)


@pytest.mark.parametrize(("kind", "opset"), [("Resize", 10), ("Upsample", 9)])
def test_enlarging_in_old_opsets_agrees_with_onnxruntime(kind, opset, tmp_path):
    path = chain(tmp_path, PICTURE, (kind, [np.float32([1, 1, 3, 3])], {}), CONVOLUTION, opset=opset)
    assert_agrees_with_onnxruntime(path, PICTURE)


SQUEEZE, POOL = ("Squeeze", [], {}), ("GlobalAveragePool", [], {})


@pytest.mark.parametrize(
    "steps",
    [
        [POOL, SQUEEZE, ("MatMul", [weights(2, 3)], {}), ("Add", [weights(3)], {}), ("Softmax", [], {})],
        [POOL, SQUEEZE, ("Unsqueeze", [[0]], {}), ("Gemm", [weights(2, 1)], {}), ("Sigmoid", [], {})],
        [SQUEEZE, ("Reshape", [[1, -1]], {}), ("Softmax", [], {"axis": 1})],
        [SQUEEZE, ("Softmax", [], {})],
    ],
)
def test_a_squeeze_that_drops_a_batch_of_one_agrees_with_onnxruntime(steps, tmp_path):
    path, row = chain(tmp_path, PICTURE, *steps, rows=1), weights(1, *PICTURE) * 4
    assert_predicts(import_model(path), row, onnxruntime.InferenceSession(path).run(None, {"v0": row}))


@pytest.mark.parametrize("step", [("Softmax", [], {"axis": 1}), ("Transpose", [], {"perm": [0, 2, 1]}), FLATTEN])
def test_axes_counted_from_a_dropped_batch_axis_are_refused(step, tmp_path):
    with pytest.raises(UserError, match=f"Cannot import m.onnx.*{step[0]} “step2”"):
        import_model(chain(tmp_path, PICTURE, SQUEEZE, ("Relu", [], {}), step, rows=1))


def test_any_convolution_is_exact(tmp_path):
    chance = random.Random(0)
    for _ in range(30):
        window, gap = [chance.randint(1, 4), chance.randint(1, 4)], chance.choice([1, 1, 2])
        pads = [(size - 1) * gap // 2 for size in window] * 2
        pads = chance.choice([pads, pads, [0] * 4, [chance.randint(0, 2) for _ in pads]])
        settings = {"pads": pads, "strides": [chance.randint(1, 3)] * 2, "dilations": [gap, gap]}
        path = chain(tmp_path, PICTURE, ("Conv", [weights(2, 2, *window)], settings))
        assert_agrees_with_onnxruntime(path, PICTURE)


@pytest.mark.parametrize(
    ("steps", "named"),
    [
        ([("Elu", [], {})], "Elu “step0”"),
        ([("Relu", [], {"domain": "com.example"})], "Relu “step0”"),
        ([("Relu", [], {"secret": 1})], "secret = 1"),
        ([("Clip", [np.float32(-1), np.float32(1)], {})], "min, max"),
        ([("Pad", [[0, 1, 1, 1, 0, 0, 1, 1]], {})], "pads"),
        ([("Pad", [[0, 0, 1, 1] * 2], {"mode": "reflect"})], "mode = reflect"),
        ([("ReduceMean", [[2, 3]], {}), ("Transpose", [], {"perm": [0, 2, 1, 3]}), ("Add", ["v0"], {})], "same shape"),
        ([("Conv", [weights(2, 2, 3, 3)], {"strides": [1, 2]})], r"strides = \[1, 2\]"),
        ([("Conv", [weights(2, 2, 3, 3).astype(np.float16)], {})], "FLOAT16"),
        ([("MaxPool", [], {"kernel_shape": [3, 3], "pads": [1, 0, 0, 0]})], "padding"),
        ([("MaxPool", [], {"kernel_shape": [2, 2], "ceil_mode": 1})], "ceil_mode = 1"),
        ([("Resize", ["", np.float32([1, 1, 2, 2])], {"mode": "linear"})], "mode = linear"),
        ([("Reshape", [[-1, 8]], {})], "different rows"),
        ([("Gather", [[1, 0]], {"axis": 0})], "axis = 0"),
        ([("Erf", [], {})], "Erf “step0”"),
        ([("Transpose", [], {"perm": [0, 1, 3, 2]}), ("MatMul", ["v0"], {}), ("Relu", [], {})], "only from a sequence"),
        ([("Softmax", [], {"axis": 0})], "axis = 0"),
        ([CONVOLUTION, ("Concat", ["v1"], {"axis": 2})], "transposed"),
        ([("Shape", [], {}), ("Cast", [], {"to": 1}), ("Slice", [[0], [1]], {}), ("Mul", ["v0"], {})], "constants"),
    ],
)
def test_what_no_block_does_is_refused_by_name(steps, named, tmp_path):
    with pytest.raises(UserError, match=f"Cannot import m.onnx.*{named}"):
        import_model(chain(tmp_path, PICTURE, *steps))


@pytest.mark.parametrize("shape", [("length", 3), (10**6, 10**6), (2, 2, 2, 2)])
def test_an_input_of_open_or_huge_size_is_refused(shape, tmp_path):
    with pytest.raises(UserError, match="one to three fixed sizes"):
        import_model(chain(tmp_path, shape, FLATTEN))


def with_external_data(folder, **entries):
    """A model whose weights lie in m.data, with some of what it says about them changed."""
    model = onnx.load(chain(folder, PICTURE, FLATTEN, ("MatMul", [weights(112, 4)], {}), ("Add", [weights(4)], {})))
    onnx.save(model, folder / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    for entry in model.graph.initializer[0].external_data:
        entry.value = entries.get(entry.key, entry.value)
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    return folder / "m.onnx"


def test_weights_in_a_file_beside_the_model_are_read_until_it_is_missing(tmp_path):
    assert_agrees_with_onnxruntime(path := with_external_data(tmp_path), PICTURE)
    (tmp_path / "m.data").unlink()
    with pytest.raises(UserError, match=r"m\.data, which is missing"):
        import_model(path)


@pytest.mark.parametrize("location", ["../m.data", "inner/m.data", "..\\m.data", "{outer}/m.data", "link", ".."])
def test_weights_anywhere_else_are_not_opened(location, tmp_path):
    (tmp_path / "model/inner").mkdir(parents=True)
    for folder in (tmp_path, tmp_path / "model/inner"):
        with_external_data(folder)
    if location == "link" and sys.platform != "win32":
        (tmp_path / "model/link").symlink_to(tmp_path / "m.data")
    with pytest.raises(UserError, match=r"only a plain file in its own folder|link, which is missing"):
        import_model(with_external_data(tmp_path / "model", location=location.format(outer=tmp_path)))


@pytest.mark.parametrize("entries", [{"offset": "100"}, {"offset": "-4"}, {"length": "8"}, {"length": "x"}])
def test_external_weights_must_fit_their_file_and_their_shape(entries, tmp_path):
    with pytest.raises(UserError, match="is damaged"):
        import_model(with_external_data(tmp_path, **entries))


def test_external_weights_count_towards_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(onnx_external_data, "MAX_FILE_BYTES", 1000)
    with pytest.raises(UserError, match="larger than 1,000 bytes"):
        import_model(with_external_data(tmp_path))


def test_a_gate_on_pictures_of_one_pixel_becomes_dense(tmp_path):
    model = import_model(chain(tmp_path, PICTURE, *GATE, FLATTEN))
    assert block_names(model) == ["Input", "GlobalAvgPool", "Dense", "Multiply", "Flatten", "Output"]


def with_second_input(folder):
    steps = [CONVOLUTION, FLATTEN, ("Concat", ["extra"], {"axis": 1}), ("MatMul", [weights(129, 2)], {})]
    model = onnx.load(chain(folder, PICTURE, *steps))
    model.graph.input.insert(0, helper.make_tensor_value_info("extra", onnx.TensorProto.FLOAT, ["rows", 3]))
    onnx.save(model, folder / "m.onnx")
    return folder / "m.onnx"


def test_several_inputs_take_their_columns_in_turn(tmp_path):
    path, extra, pictures = with_second_input(tmp_path), weights(4, 3), weights(4, *PICTURE)
    [expected] = onnxruntime.InferenceSession(path).run(None, {"v0": pictures, "extra": extra})
    assert_predicts(import_model(path), np.hstack([extra, pictures.reshape(4, -1)]), expected)


def test_a_model_that_cannot_run_is_drawn_with_its_unknown_layers_marked(tmp_path):
    steps = [CONVOLUTION, ("Elu", [], {}), FLATTEN, ("MatMul", [weights(126, 4)], {}), ("Cos", [], {})]
    with pytest.raises(OnlyDrawn, match="Elu “step1”") as refusal:
        import_model(chain(tmp_path, PICTURE, *steps))
    network = check_network(refusal.value.graph, None)
    blocks = [getattr(node.block, "layer", node.block.name) for node in network.nodes.values()]
    assert blocks == ["Input", "Conv2D", "Elu", "Flatten", "Dense", "Cos", "Output"]
    assert [node.block.layer for node in network.nodes.values() if node.fault] == ["Elu", "Cos"]


def test_weights_that_are_not_finite_are_refused(tmp_path):
    with pytest.raises(UserError, match="is damaged"):
        import_model(chain(tmp_path, (3,), ("MatMul", [weights(3, 2) * np.inf], {})))


@pytest.mark.parametrize("name", ["pytorch/residual-script", "pytorch/digits-script", "tensorflow/waves-keras"])
def test_damaged_files_never_escape_as_a_traceback(name, tmp_path):
    refused = 0
    for data in damaged_copies((FOLDER / f"{name}.onnx").read_bytes(), 200):
        (tmp_path / "m.onnx").write_bytes(data)
        refused += import_or_none(tmp_path / "m.onnx") is None
    assert refused > 100
