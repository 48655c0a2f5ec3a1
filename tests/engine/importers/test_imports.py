import json
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from engine import api
from engine.cli.app import main
from engine.data.choices import Task
from engine.encoders.transform import decode_numbers, encode_inputs
from engine.errors import UserError
from engine.exporters.formats import export_model
from engine.files.model_file import load_model
from engine.importers import load
from engine.importers.load import import_model
from engine.training.trainer import Trainer
from tests.support.datasets import write_pictures
from tests.support.foreign import assert_predicts
from tests.support.learning import dataset_of, flat_weights, plan_of, separable, train
from tests.support.networks import random_example, random_model

PYTORCH = Path(__file__).parent / "pytorch"
PICTURES = json.loads((PYTORCH / "answers.json").read_text())["pictures"]


@pytest.mark.parametrize("suffix", [".onnx", ".keras", ".nbmodel"])
def test_our_own_exports_come_back_whole(suffix, tmp_path):
    trained = train(plan_of(separable(), '["Input", ["Dense(5)", "BatchNorm"], "Output"]', epochs=1))[0]
    for model in (trained, random_model(*random_example(3))):
        export_model(model, tmp_path / f"m{suffix}")
        back = import_model(tmp_path / f"m{suffix}")
        assert (back.graph, back.schema, back.context) == (model.graph, model.schema, model.context)
        np.testing.assert_array_equal(flat_weights(back), flat_weights(model))


def test_the_command_writes_a_model_that_predicts(tmp_path, capsys):
    assert main(["import", str(PYTORCH / "pictures-dynamo.onnx"), "-o", str(tmp_path / "m.nbmodel"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["network"].startswith('["Input(8, 12, 3)", "Conv2D(4')
    assert_predicts(load_model(tmp_path / "m.nbmodel"), np.divide(PICTURES["rows"], 4), PICTURES["outputs"])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.onnx", b"", "cut short"),
        ("text.ONNX", b"a,b\n1,2\n", "cut short"),
        ("text.keras", b"a,b\n1,2\n", "cut short"),
        ("empty.h5", b"", "cut short"),
        ("m.pt", b"", "Choose a .onnx, .keras, .h5 or .nbmodel file"),
        ("absent.keras", None, "Cannot read"),
    ],
)
def test_the_command_refuses_a_bad_file_and_writes_nothing(name, content, cause, tmp_path, capsys):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert main(["import", str(tmp_path / name), "-o", str(tmp_path / "m.nbmodel")]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "m.nbmodel").exists()


def test_an_oversized_file_is_refused_unread(monkeypatch):
    monkeypatch.setattr(load, "MAX_FILE_BYTES", 1000)
    with pytest.raises(UserError, match="larger than 1,000 bytes"):
        import_model(PYTORCH / "dense-dynamo.onnx")


@pytest.mark.parametrize("identifiers", [["id"], ["PassengerId"], ["", "order no"]])
def test_identifiers_before_the_inputs_are_passed_over(identifiers):
    model = import_model(PYTORCH / "waves-script.onnx")
    x = np.random.default_rng(0).standard_normal((60, 40)).round(2)
    inputs = {f"x{number}": column for number, column in enumerate(x.T)}
    expected = api.predict(model, inputs).answers
    keys = dict.fromkeys(identifiers, range(1, 61))
    np.testing.assert_array_equal(api.predict(model, keys | inputs).answers, expected)
    assert api.evaluate(model, keys | inputs | {"y": expected[:, 0]}).scores.r2 == pytest.approx(1, abs=1e-3)
    further = api.train(keys | inputs | {"y": x[:, 3] * x[:, 4]}, "y", start=model, epochs=1)
    assert set(further.model.schema.input_names) == set(inputs)


def test_a_column_that_is_named_like_an_identifier_is_an_input_if_the_model_needs_it():
    model, x = import_model(PYTORCH / "waves-script.onnx"), np.arange(40.0) / 40
    named = dict(zip(["store_id", *(f"x{number}" for number in range(39))], x, strict=True))
    np.testing.assert_array_equal(api.predict(model, named).answers, api.predict(model, [x]).answers)


def test_training_further_begins_with_the_imported_answers():
    model = import_model(PYTORCH / "waves-script.onnx")
    x = np.random.default_rng(0).standard_normal((60, 40)).round(2)
    dataset = dataset_of(x, 1 / (1 + np.exp(x[:, 3])), Task.REGRESSION)
    with Trainer(plan_of(dataset, model.graph, model)) as trainer:
        first = trainer.model()
    values = encode_inputs(first.schema, dataset.table).values
    assert_predicts(model, x, decode_numbers(first.schema, first.answers(values)))


def test_frozen_imported_blocks_learn_new_classes_through_their_output():
    model = import_model(PYTORCH / "digits-dynamo.onnx")
    convolution = list(model.network.nodes)[1]
    nodes = model.graph.nodes | {convolution: replace(model.graph.nodes[convolution], frozen=True)}
    plan = plan_of(separable(400, 36), replace(model.graph, nodes=nodes), model, epochs=30)
    further, history = train(plan)
    np.testing.assert_array_equal(further.weights[convolution]["weights"], model.weights[convolution]["weights"])
    assert plan.recipe.loss == "cross_entropy"
    assert history.training_loss[-1] < history.training_loss[0] - 0.03


@pytest.mark.parametrize("white", [1, 255])
def test_an_imported_picture_model_takes_files_as_it_takes_their_pixels(white, tmp_path):
    levels = np.random.default_rng(0).integers(256, size=(8, 12, 3), dtype=np.uint8)
    Image.fromarray(levels).save(tmp_path / "one.png")
    model = api.load(PYTORCH / "pictures-dynamo.onnx").with_white(white)
    predictions = api.predict(model, tmp_path / "one.png")
    assert_predicts(model, [levels.transpose(2, 0, 1) / 255 * white], predictions.answers)
    assert f"from 0 to {white}." in predictions.notices[-1]


def test_an_imported_picture_model_trains_further_on_a_folder(tmp_path):
    model = api.train(write_pictures(tmp_path, each=3), start=PYTORCH / "pictures-dynamo.onnx", epochs=1).model
    assert (model.schema.media.shape, model.schema.media.scale) == ((8, 12, 3), 255)
