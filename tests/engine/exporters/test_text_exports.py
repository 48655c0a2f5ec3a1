"""A text model gives the same answers in every format that can hold it."""

import runpy

import numpy as np
import onnxruntime
import pytest

import engine
from engine.encoders.transform import encode_inputs
from engine.errors import UserError
from tests.support.texts import requests

NETS = {
    "bag": ["Input", "Dense(8)", "Output"],
    "both forms": [
        {"Concat": [[{"Input": ["request"]}, "Embedding(4)", "GRU(4)"], [{"Input": ["request", "age"]}, "Dense(4)"]]},
        "Output",
    ],
}
TEXTS = [
    "",
    "REFUND the parcel!",
    "密码 locked 🙂 4111 1111",
    "'''\\ {{ x }}",
    "zzz qqq",
    "late " * 40 + "my счёт is was",
]
ROWS = [{"request": text, "age": str(20 + place)} for place, text in enumerate(TEXTS)]


@pytest.fixture(scope="module", params=NETS)
def exported(request, tmp_path_factory):
    data = requests() | {"age": np.random.default_rng(0).normal(25, 5, 240).round(1)}
    model = engine.train(data, "topic", net=NETS[request.param], epochs=3).model
    folder = tmp_path_factory.mktemp("text")
    engine.export(model, folder / "model.py")
    return model, runpy.run_path(str(folder / "model.py")), engine.predict(model, ROWS), folder


def test_the_script_gives_the_same_answers_and_notices(exported):
    model, script, expected, _folder = exported
    answers = script["predict"](ROWS)
    shares = [[answer[f"probability_{name}"] for name in model.schema.classes] for answer in answers]
    np.testing.assert_allclose(shares, expected.answers, atol=1e-5)
    assert [row for row, answer in enumerate(answers) if "notice" in answer] == expected.flagged.tolist() == [3, 4]


def test_onnx_takes_the_texts_that_the_script_encodes(exported):
    model, script, expected, folder = exported
    assert "encode_texts" in " ".join(engine.export(model, folder / "model.onnx"))
    inputs = script["encode_texts"](ROWS) | {"age": np.array([[float(row["age"])] for row in ROWS])}
    [shares] = onnxruntime.InferenceSession(folder / "model.onnx").run(["probabilities"], inputs)
    np.testing.assert_allclose(shares, expected.answers, atol=1e-5)
    np.testing.assert_array_equal(engine.predict(folder / "model.onnx", ROWS).answers, expected.answers)


def test_the_script_encodes_the_features_that_keras_takes(exported):
    model, script, _expected, _folder = exported
    features = script["encode"](ROWS)
    wanted = model.features(encode_inputs(model.schema, engine.read(ROWS)).values)
    np.testing.assert_allclose(np.hstack(features) if isinstance(features, tuple) else features, wanted, atol=1e-5)


def test_the_workbook_refuses_by_name(exported):
    model, _script, _expected, folder = exported
    with pytest.raises(UserError, match="cannot read the text in request"):
        engine.export(model, folder / "model.xlsx")
