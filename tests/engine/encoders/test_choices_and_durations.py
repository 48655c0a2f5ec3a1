import runpy

import numpy as np
import pytest

from engine import api
from engine.data.choices import DataSettings
from engine.encoders.transform import encode_inputs
from engine.errors import UserError
from engine.exporters.formats import export_model
from engine.prediction.predictions import RowPredictor, save_predictions
from engine.readers.cells.runtime import take_duration_apart
from tests.support.tables import read

WAYS = np.array(["Bus", "Car", "Tram"])


@pytest.fixture(scope="module")
def model():
    """A trip takes an hour, or 20 minutes with a car. Times of day become durations once they are the target."""
    ticks = np.random.default_rng(0).random((200, 3)) < 0.5
    ways = [";".join(WAYS[row]) for row in ticks[:-1]] + ["Car;Ann's tractor"]
    trips = [f"{int(not car)}:{20 * car + row % 3:02}" for row, car in enumerate([*ticks[:-1, 1], True])]
    return api.fit(api.plan({"ways": ways, "trip": trips}, DataSettings(targets=("trip",)))).model


def test_each_choice_is_a_feature_and_rare_ones_are_not_kept(model):
    assert model.schema.inputs[0].choices == tuple(WAYS)
    encoded = encode_inputs(model.schema, api.read({"ways": ["tram; BUS", "", "Car;Boat"]}))
    assert encoded.values[:, :3].tolist() == [[1, 0, 1], [0, 0, 0], [0, 1, 0]]
    assert [flag.rows.tolist() for flag in encoded.flags] == [[2]]


def test_a_duration_is_answered_as_it_was_written(model):
    answers = api.predict(model, {"ways": ["Bus;Car", "Bus"]}).frame["predicted_trip"].to_list()
    assert [take_duration_apart(answer)[1] for answer in answers] == ["%h:%M"] * 2
    np.testing.assert_allclose([take_duration_apart(answer)[0] / 60 for answer in answers], [21, 61], atol=3)
    assert RowPredictor(model)({"ways": "Bus"}) == {"predicted_trip": answers[1]}


def test_the_script_reads_ticks_and_writes_durations(model, tmp_path):
    export_model(model, tmp_path / "model.py")
    rows = [{"ways": ways} for ways in ("Bus;Car", "tram", "", "Car;Boat")]
    assert runpy.run_path(tmp_path / "model.py")["predict"](rows) == list(map(RowPredictor(model), rows))


@pytest.mark.parametrize("suffix", [".onnx", ".xlsx"])
def test_a_format_that_cannot_split_a_cell_names_the_column(model, suffix, tmp_path):
    with pytest.raises(UserError, match="ways"):
        export_model(model, tmp_path / f"model{suffix}")


def test_an_unused_column_does_not_set_the_decimal_mark_of_the_answers(tmp_path):
    model = api.train({"x": range(0, 400, 10), "y": np.sin(range(40))}, epochs=1).model
    save_predictions(api.predict(model, read(tmp_path, 'x,options\n50,"1,2"\n')), tmp_path / "out.csv")
    assert "." in (tmp_path / "out.csv").read_text().split(",")[-1]
