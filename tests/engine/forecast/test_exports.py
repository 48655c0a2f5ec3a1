import importlib.util
import sys
from dataclasses import replace

import msgspec
import numpy as np
import onnxruntime
import polars as pl
import pytest

import engine
from engine.encoders.features import Feature, Rule
from engine.errors import UserError
from engine.forecast.future import forecast_table, range_inputs
from engine.forecast.windows import restore
from engine.ranges import Spread
from tests.support.histories import dates, shop_sales

WAVE = (10 * np.sin(np.arange(60) * np.pi / 6) + np.random.default_rng(0).normal(0, 1, 60)).round(2)
CASES = {
    "years of days, with gaps and an offer": (
        lambda: pl.DataFrame(shop_sales(820, ["north"], future=5))[3:].sample(fraction=0.97, seed=0),
        None,
    ),
    "known labels": (lambda: engine.read("sample:sales").cells, ["Input", "GRU(4)", "Output"]),
    "signed": (lambda: pl.DataFrame({"month": dates("2019-01", 60, "M"), "sales": WAVE}), None),
}


@pytest.fixture(scope="module", params=CASES)
def trained(request):
    make, net = CASES[request.param]
    return engine.train(make(), "sales", task="forecast", horizon=5, epochs=1, net=net), make()


def script_of(run, folder, monkeypatch, share=None):
    engine.export(run, folder / "forecaster.py", range=share)
    spec = importlib.util.spec_from_file_location("forecaster", folder / "forecaster.py")
    monkeypatch.setitem(sys.modules, "forecaster", script := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(script)
    return script


def test_the_script_and_the_onnx_model_forecast_as_the_engine_does(trained, tmp_path, monkeypatch):
    run, table = trained
    script, expected = script_of(run, tmp_path, monkeypatch), engine.predict(run, table).frame
    table.write_csv(tmp_path / "history.csv")
    script.score_file(tmp_path / "history.csv", tmp_path / "future.csv")
    written = pl.read_csv(tmp_path / "future.csv")
    ordered = written.sort(written.columns[:-1])
    assert ordered[:, :-1].equals(expected[:, :-1])
    np.testing.assert_allclose(ordered["predicted_sales"], expected["predicted_sales"], rtol=1e-4, atol=1e-4)

    engine.export(run, tmp_path / "m.onnx")
    [answers] = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, script.encode(table.to_dicts()))
    np.testing.assert_allclose(answers.ravel(), written["predicted_sales"], rtol=1e-4, atol=1e-4)
    assert engine.predict(tmp_path / "m.onnx", table).frame.equals(expected)


def test_exported_ranges_are_those_that_were_calibrated(tmp_path, monkeypatch):
    table = engine.read("sample:sales")
    model = engine.train(table, "sales", task="forecast", horizon=5, epochs=1).model
    ramps = (Feature(1, Rule.BIN, 0, 1.5), Feature(2, Rule.BIN, -4, 0))
    spread = Spread(0, 1, (0, 1), ramps, (1.0, -2.0))
    model = replace(model, ranges=(msgspec.structs.replace(model.ranges[0], spread=spread),))
    encoder, grid = model.schema.history, forecast_table(model, table).history.grid
    values, scale = encoder.encode(grid, grid.ends)
    outputs = model.answers(values)
    ends = model.ranges[0].bounds(range_inputs(scale).reshape(-1, 2), np.zeros(outputs.size), 0.9)
    expected = [restore(encoder.window, scale, outputs + end.reshape(outputs.shape)) for end in ends]
    np.testing.assert_allclose(forecast_table(model, table, 0.9).bounds, expected, rtol=1e-5)

    script, rows = script_of(model, tmp_path, monkeypatch, 0.9), table.cells.to_dicts()
    written = pl.DataFrame(script.predict(rows))["low_sales", "high_sales"].to_numpy().T
    np.testing.assert_allclose(np.sort(written), np.sort(np.reshape(expected, (2, -1))), rtol=1e-4)
    engine.export(model, tmp_path / "m.onnx", range=0.9)
    found = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(["low", "high"], script.encode(rows))
    np.testing.assert_allclose(np.reshape(found, (2, -1)), written, rtol=1e-4)


def test_the_report_has_the_chart_and_other_formats_refuse(tmp_path):
    table = shop_sales(60, ("<b>north</b>", "south"))
    run = engine.train(table, "sales", task="forecast", horizon=5, epochs=1)
    assert engine.export(run, tmp_path / "r.html", table) == ()
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.count('<polyline class="line past"') == 3 and "Backtests" in page and "<b>north" not in page
    engine.export(run.model, tmp_path / "r.html", table)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "line past" in page and "Backtests" not in page
    for suffix in (".keras", ".xlsx"):
        with pytest.raises(UserError, match=f"forecast cannot be exported as {suffix}"):
            engine.export(run, tmp_path / f"m{suffix}")
