"""What every kind of encoder must do. A kind fails here until it has an example."""

import math

import msgspec
import numpy as np
import pytest
import soundfile
from PIL import Image

import engine
from engine.data.choices import DataSettings
from engine.encoders.media import MediaEncoder
from engine.encoders.registry import ENCODERS, AnyEncoder
from engine.encoders.transform import RowEncoder, encode_inputs
from engine.readers.cells.cell_format import Kind
from engine.training.recipe import TrainingSettings

ROWS = 90
ODD_CELLS = ["", "n/a", "never seen", "1e9", "31.12.2999"]


def files(suffix, write):
    def make(random, folder):
        for row in range(ROWS):
            (folder / "ab"[row % 2]).mkdir(exist_ok=True)
            write(folder / "ab"[row % 2] / f"{row}{suffix}", random)
        return folder

    return make


def cells(cell):
    return lambda random, folder: {
        "x": [cell(random) if row % 11 else "" for row in range(ROWS)],
        "class": ["ab"[row % 2] for row in range(ROWS)],
    }


EXAMPLES = {
    Kind.NUMBER: cells(lambda random: f"{random.normal(50, 9):.2f}".replace(".", ",")),
    Kind.DATE: cells(lambda random: f"{random.integers(1, 29)}.{random.integers(1, 13)}.{random.integers(2001, 2005)}"),
    Kind.CATEGORY: cells(lambda random: random.choice(["red", "green", "Синий"])),
    Kind.CHOICES: cells(lambda random: ";".join(way for way in ("Bus", "Car", "Метро") if random.random() < 0.6)),
    Kind.TEXT: cells(lambda random: " ".join(random.choice(["the", "card", "was", "lost", "карта", "?", "卡"], 9))),
    Kind.PICTURE: files(".png", lambda path, random: Image.fromarray(random.integers(0, 255, (8, 8), "u1")).save(path)),
    Kind.SOUND: files(".wav", lambda path, random: soundfile.write(path, random.uniform(-1, 1, 900), 8000)),
}


@pytest.fixture(scope="module", params=ENCODERS)
def trained(request, tmp_path_factory):
    data = EXAMPLES[request.param](np.random.default_rng(0), tmp_path_factory.mktemp("files"))
    plan = engine.plan(data, DataSettings(targets=("class",)), TrainingSettings(epochs=1))
    [encoder] = plan.schema.inputs
    assert type(encoder) is ENCODERS[request.param]
    return encoder, plan.dataset.table, engine.fit(plan).model


def test_it_survives_saving_and_says_what_it_saw(trained):
    encoder, _table, _model = trained
    restored = msgspec.json.decode(msgspec.json.encode(encoder), type=AnyEncoder)
    assert restored == encoder and restored.is_valid() and restored.summary()


def test_its_sizes_agree_with_what_the_network_gets(trained):
    encoder, table, model = trained
    slots = encode_inputs(model.schema, table).values
    assert (slots.shape, slots.dtype) == ((ROWS, encoder.width), np.float32)
    features = model.features(slots)
    assert math.prod(features.shape[1:]) == len(list(encoder.features(0))) and np.isfinite(features).all()
    assert len(encoder.typical()) == encoder.probes().shape[1] == encoder.value_count


def test_one_cell_is_encoded_as_its_column_is(trained):
    encoder, table, model = trained
    if isinstance(encoder, MediaEncoder):
        with pytest.raises(engine.errors.UserError, match="takes files"):
            RowEncoder(model.schema)
        return
    column = [*table.cells["x"].fill_null(""), *ODD_CELLS]
    encoded, single = encode_inputs(model.schema, engine.read({"x": column})), RowEncoder(model.schema)
    for row, cell in enumerate(column):
        values, notices = single.read({"x": cell})
        np.testing.assert_array_equal(single.encode([values])[0], encoded.values[row], cell)
        assert notices == [flag.problem.sentence("x") for flag in encoded.flags if row in flag.rows], cell


def test_its_features_lead_back_to_the_same_slots(trained):
    encoder, table, model = trained
    slots = encode_inputs(model.schema, table, np.array([1, 2, 3])).values
    if encoder.kind is Kind.TEXT:
        with pytest.raises(engine.errors.UserError, match="cannot rebuild"):
            encoder.invert(model.features(slots))
        return
    rebuilt = encoder.invert(model.features(slots).reshape(3, -1).astype(np.float64))
    if isinstance(encoder, MediaEncoder):
        again = encoder.transform(rebuilt)
    else:
        again = encode_inputs(model.schema, engine.read({"x": rebuilt})).values
    np.testing.assert_allclose(again, slots, atol=1e-3)
