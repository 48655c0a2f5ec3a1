import runpy

import numpy as np
import onnxruntime
import pytest

from engine import api
from engine.data.choices import DataSettings, Task
from engine.discovery.clustering import FEWEST_ROWS, k_means, nearest
from engine.errors import UserError
from engine.evaluation.discovery_words import segment_line
from engine.prediction.action_list import with_reasons
from tests.support.noise import noise_tables


def customers(rows, seed):
    """Three kinds of unequal number, and a column that says nothing."""
    random = np.random.default_rng(seed)
    kind = random.choice(3, rows, p=[0.55, 0.3, 0.15])
    table = {
        "age": (np.array([25, 45, 70])[kind] + random.normal(0, 3, rows)).round(),
        "spend": (np.array([100, 900, 150])[kind] * random.lognormal(0, 0.15, rows)).round(2),
        "plan": np.array(["basic", "basic", "<b>senior"])[kind],
        "visits": random.poisson(5, rows),
        "joined": (np.datetime64("2024-01-01") + 60 * kind + random.integers(0, 6, rows)).astype(str),
    }
    return {name: cells.tolist() for name, cells in table.items()}, kind


@pytest.fixture(scope="module")
def run():
    return api.train(customers(500, 0)[0], task="segments")


def test_segments_are_counted_described_and_given_to_new_rows(run, tmp_path):
    assert run.verdict.text.startswith("The rows fall into 3 clear segments.") and run.verdict.tone == "good"
    lines = [segment_line(segment) for segment in run.model.finder.segments]
    assert (
        lines[0].startswith("earlier joined (2024-01-0")
        and "lower age (2" in lines[0]
        and lines[1].startswith("higher spend (9")
    )
    assert lines[2].startswith("plan = <b>senior (100% against 0%)") and "visits" not in "".join(lines)
    api.save(run, tmp_path / "m.nbmodel")
    new, kind = customers(100, 1)
    found = with_reasons(api.predict(tmp_path / "m.nbmodel", new), 1).frame
    assert found["segment"].to_list() == [str(one + 1) for one in kind]
    assert found["reason_1"][int(np.argmax(kind == 1))].startswith("spend")


def test_the_number_can_be_overridden():
    table = customers(300, 0)[0]
    run = api.train(table, segments=5, epochs=10)
    assert api.plan(table, start=run.model).dataset.settings.segments == 5
    assert set(api.predict(run, table).frame["segment"]) == set("12345")
    assert "arbitrary" in run.verdict.text
    for wrong in ({"segments": 1}, {"segments": 3, "task": "anomalies"}):
        with pytest.raises(UserError, match="segments"):
            api.train(table, **wrong)


@pytest.mark.parametrize("shape", noise_tables(0))
def test_noise_has_no_natural_segments(shape):
    verdict = api.train(noise_tables(800)[shape], task="segments").verdict
    assert verdict.text.startswith("No natural segments were found.") and verdict.tone == "warning"


def test_a_wild_value_does_not_hide_the_segments_in_its_column():
    random = np.random.default_rng(0)
    spend = np.append(10 * random.integers(0, 2, 300) + random.normal(size=300), [1e9, -1e6])
    table = {"spend": spend, "other": random.normal(size=302)}
    found = api.train(table, task="segments", control=0).model.finder.segments
    assert [(segment.apart, segment.traits[0].column) for segment in found] == [(True, "spend")] * 2


def test_a_search_is_refused():
    with pytest.raises(UserError, match="no score to search by"):
        api.search(api.plan(customers(50, 0)[0], DataSettings(task=Task.SEGMENTS)), trials=2)


def test_no_centre_is_one_row():
    points = np.random.default_rng(0).normal(size=(40, 2)).astype(np.float32)
    points[0] = 50
    assert np.bincount(nearest(points, k_means(points, 20))).min() >= FEWEST_ROWS


def test_exports_give_the_same_segments(run, tmp_path):
    new = customers(50, 2)[0]
    wanted = api.predict(run, new).frame["segment"].to_list()
    for suffix in (".py", ".onnx", ".html"):
        api.export(run, tmp_path / f"m{suffix}")
    rows = [dict(zip(new, map(str, cells), strict=True)) for cells in zip(*new.values(), strict=True)]
    assert [answer["segment"] for answer in runpy.run_path(tmp_path / "m.py")["predict"](rows)] == wanted
    new["joined"] = np.array(new["joined"], "datetime64[D]").astype(int)
    feeds = {name: np.array(cells, object if name == "plan" else float)[:, None] for name, cells in new.items()}
    assert onnxruntime.InferenceSession(tmp_path / "m.onnx").run(["predicted"], feeds)[0].ravel().tolist() == wanted
    assert "plan = &lt;b&gt;senior" in (tmp_path / "m.html").read_text("utf-8")
    with pytest.raises(UserError, match="Keras"):
        api.export(run, tmp_path / "m.keras")


def test_a_constant_last_column_does_not_let_the_class_column_in():
    noise = np.random.default_rng(0).normal(size=(2, 60))
    table = {"height": noise[0], "weight": noise[1], "kind": ["small", "large"] * 30, "remarks": ["checked"] * 60}
    run = api.train(table, task="segments", epochs=1)
    assert [column.name for column in run.model.schema.inputs] == ["height", "weight"]
