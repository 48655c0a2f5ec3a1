import importlib.util
import sys

import numpy as np
import onnxruntime
import polars as pl
import pytest

import engine
from engine.errors import UserError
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


def script_of(run, folder, monkeypatch):
    engine.export(run, folder / "forecaster.py")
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
