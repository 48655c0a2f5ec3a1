import numpy as np
import pytest

import engine

_NOISE = np.random.default_rng(0).normal(size=(2, 60))
TABLE = {"weight": 50 + _NOISE[0], "height": 9 + _NOISE[1], "kind": ["a", "b", "c"] * 20}


@pytest.mark.parametrize("task", ["segments", "anomalies"])
def test_a_model_without_a_target_keeps_its_task(task):
    first = engine.train(TABLE, task=task, epochs=1)
    assert engine.train(TABLE, start=first, epochs=1).model.named_task == task


def test_the_target_is_the_models_own_unless_another_is_named():
    first = engine.train(TABLE, "weight", ignore="kind", epochs=1)
    assert engine.plan(TABLE, start=first).schema.target_names == ("weight",)
    assert engine.train(TABLE, "kind", start=first, epochs=1).model.schema.classes == ("a", "b", "c")


def test_a_forecast_keeps_its_target_and_horizon():
    history = {"year": range(1960, 2020), "weight": TABLE["weight"], "height": TABLE["height"]}
    first = engine.train(history, "weight", task="forecast", time="year", horizon=2, epochs=1)
    further = engine.train(history, start=first, epochs=1)
    assert engine.predict(further, history).frame["predicted_weight"].len() == 2
