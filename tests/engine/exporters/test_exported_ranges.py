import runpy

import numpy as np
import onnxruntime
import pytest

from engine import api
from engine.encoders.features import Rule
from engine.errors import UserError
from tests.support.datasets import customers, rows_of
from tests.support.exports import assert_close, ranged_model

NEW = customers(20, seed=1)
NAMES = ["predicted_spend", "low_spend", "high_spend"]


def test_the_script_and_onnx_give_the_ranges_of_predict(tmp_path):
    model = ranged_model()
    assert {one.rule for one in model.ranges[0].spread.features} == {Rule.BIN, Rule.MATCH, Rule.GAP}
    expected = api.predict(model, NEW, range=0.8).frame[NAMES].to_numpy()
    for suffix in (".py", ".onnx"):
        api.export(model, tmp_path / f"model{suffix}", range=0.8)
    rows = [{name: "" if cell is None else str(cell) for name, cell in row.items()} for row in rows_of(NEW)]
    answers = runpy.run_path(str(tmp_path / "model.py"))["predict"](rows)
    assert_close([[answer[name] for name in NAMES] for answer in answers], expected)
    inputs = {name: np.array(NEW[name], float) for name in ("tenure", "fee")} | {"plan": np.array(NEW["plan"], object)}
    inputs["joined"] = np.array(NEW["joined"], "datetime64[D]").astype(float)
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    outputs = session.run(["predicted", "low", "high"], {name: cells[:, None] for name, cells in inputs.items()})
    assert_close(np.hstack(outputs), expected)


def test_the_report_says_how_the_ranges_held(tmp_path):
    api.export(ranged_model(), tmp_path / "report.html")
    held = ranged_model().ranges[0].share_held(0.9)
    assert f"ranges of spend held {held:.0%}" in (tmp_path / "report.html").read_text("utf-8")


def test_a_format_without_ranges_refuses_one(tmp_path):
    with pytest.raises(UserError, match="Only these exports take a range"):
        api.export(ranged_model(), tmp_path / "report.html", range=0.8)
