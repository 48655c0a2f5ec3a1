from pathlib import Path

import onnx

from tests.support.foreign import block_names
from tests.support.window import drop_file, press, said_by, settle

DIGITS = Path(__file__).parents[2] / "engine/importers/pytorch/digits-dynamo.onnx"


def test_a_dropped_onnx_file_appears_as_blocks(qtbot, window):
    drop_file(window, DIGITS)
    settle(qtbot, window.document)
    assert block_names(window.document.model) == ["Input", "Conv2D", "Flatten", "Output"]
    assert window.document.graph == window.document.model.graph
    assert window.document.network.problem() is None


def test_a_dropped_h5_file_of_keras_2_appears_as_blocks(qtbot, window):
    drop_file(window, DIGITS.parents[1] / "keras2/nested.h5")
    settle(qtbot, window.document)
    assert block_names(window.document.model).count("Conv2D") == 2
    assert window.document.graph == window.document.model.graph


def test_a_model_that_cannot_run_is_drawn_and_cannot_predict(qtbot, window, tmp_path):
    document, messages = window.document, said_by(window.document)
    model = onnx.load(DIGITS)
    next(node for node in model.graph.node if node.op_type == "Relu").op_type = "Elu"
    onnx.save(model, tmp_path / "elu.onnx")
    drop_file(window, tmp_path / "elu.onnx")
    settle(qtbot, document)
    assert "cannot predict. No block can run: Elu" in messages[-1]
    assert block_names(document) == ["Input", "Conv2D", "Unknown", "Flatten", "Output"]
    assert document.model is None
    assert "Elu" in document.network.problem()


def test_a_damaged_file_leaves_the_document_as_it_was(qtbot, window, files, tmp_path):
    document, messages = window.document, said_by(window.document)
    graph = document.graph
    (tmp_path / "cut.onnx").write_bytes(DIGITS.read_bytes()[:500])
    files.append(tmp_path / "cut.onnx")
    press(window, "Ctrl+I")
    settle(qtbot, document)
    assert "cut.onnx is damaged" in messages[-1]
    assert (document.graph, document.model) == (graph, None)
