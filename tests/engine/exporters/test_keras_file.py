import importlib.util
import runpy
import zipfile

import numpy as np
import pytest

import engine
from engine.data.choices import Task
from engine.exporters.formats import export_model
from engine.files.embedded_model import model_in_keras
from tests.support.datasets import customers, rows_of
from tests.support.exports import CASES, assert_close, case_named, ranged_model
from tests.support.networks import random_model, random_rows
from tests.support.texts import requests


@pytest.fixture(scope="module")
def keras():
    import jax
    import keras

    # Compiling well would take far longer than running these few rows.
    jax.config.update("jax_disable_most_optimizations", True)
    with pytest.MonkeyPatch.context() as patch:
        # So would drawing the random weights that loading then replaces.
        for kind in (keras.initializers.GlorotUniform, keras.initializers.Zeros):
            patch.setattr(kind, "__call__", lambda self, shape, dtype=None, **others: np.zeros(shape, "float32"))
        yield keras
    jax.config.update("jax_disable_most_optimizations", False)


def encode(case, folder):
    spec = importlib.util.spec_from_file_location("model", case.export(folder, ".py"))
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    return script.encode(case.rows)


# A recurrent layer uses its mask and warns that it passes none on. The export gives each layer the mask itself.
@pytest.mark.filterwarnings("ignore:Layer .* .of type (LSTM|GRU|Bidirectional). was passed an input with a mask")
@pytest.mark.parametrize("name", CASES)
def test_keras_agrees_on_what_the_script_encodes(name, tmp_path, keras):
    case = case_named(name)
    features, schema = encode(case, tmp_path), case.model.schema
    found = keras.saving.load_model(case.export(tmp_path, ".keras")).predict_on_batch(features)
    if schema.task is not Task.AUTOENCODER:
        names = [name for name in case.expected if name != "notice"][schema.task is Task.CLASSIFICATION :]
        for column, values in zip(names, found.T, strict=True):
            assert_close(values, case.expected[column], column)
    elif schema.media:
        assert_close(found * schema.media.scale + schema.media.centre, case.expected["predicted"])
    else:
        assert_close(found, case.predictions.answers)


def test_keras_takes_the_texts_that_the_script_encodes(tmp_path, keras):
    text = {"Input": ["request"]}
    both_forms = [{"Concat": [[text, "Embedding(4)", "GlobalAvgPool"], [text, "Dense(4)"]]}, "Output"]
    model, rows = engine.train(requests(), "topic", net=both_forms, epochs=2).model, [{"request": "A late parcel!"}]
    for name in ("model.py", "model.keras"):
        export_model(model, tmp_path / name)
    features = runpy.run_path(str(tmp_path / "model.py"))["encode"](rows)
    found = keras.saving.load_model(tmp_path / "model.keras").predict_on_batch(list(features))
    np.testing.assert_allclose(found, engine.predict(model, rows).answers, atol=1e-5)


def test_it_trains_further_and_frozen_blocks_stay(tmp_path, keras):
    notation = (
        '["Input", "frozen Dense(6)", "Denoise(gaussian)", "Dense(8, sign, 0.1)", "BatchNorm", "Noise", "Output"]'
    )
    model = random_model(notation, (4,), classes=("no", "yes"))
    export_model(model, tmp_path / "model.keras")
    network = keras.saving.load_model(tmp_path / "model.keras")
    assert {"Dropout", "BatchNormalization", "GaussianNoise"} <= {type(layer).__name__ for layer in network.layers}
    before = {layer.name: layer.get_weights()[0] for layer in network.layers if layer.weights}
    rows = random_rows(model, 128)
    network.compile(keras.optimizers.Adam(0.03), "sparse_categorical_crossentropy")
    losses = network.fit(rows, rows[:, 0] > 0, epochs=10, verbose=0, shuffle=False).history["loss"]
    assert losses[-1] < 0.85 * losses[0]
    moved = {name for name, old in before.items() if (network.get_layer(name).get_weights()[0] != old).any()}
    assert moved == {"dense_2", "batchnorm_1", "output_1"}
    network.save(tmp_path / "further.keras")
    with zipfile.ZipFile(tmp_path / "further.keras") as archive:
        assert model_in_keras(archive) is None


def test_the_design_comes_back(tmp_path):
    case = case_named("two-classes")
    with zipfile.ZipFile(case.export(tmp_path, ".keras")) as archive:
        model, back = case.model, model_in_keras(archive)
    assert (back.graph, back.schema, back.threshold) == (model.graph, model.schema, model.threshold)
    np.testing.assert_equal(back.weights, model.weights)


def test_keras_gives_the_ranges_of_predict(tmp_path, keras):
    model, new = ranged_model(), customers(40, seed=1)
    new["plan"] = ["gold", *new["plan"][1:]]
    expected = engine.predict(model, new, range=0.8).frame["predicted_spend", "low_spend", "high_spend"]
    engine.export(model, tmp_path / "m.keras", range=0.8)
    engine.export(model, tmp_path / "m.py")
    rows = [{name: "" if cell is None else str(cell) for name, cell in row.items()} for row in rows_of(new)]
    features = runpy.run_path(str(tmp_path / "m.py"))["encode"](rows)
    assert_close(keras.saving.load_model(tmp_path / "m.keras").predict_on_batch(features), expected.to_numpy())
