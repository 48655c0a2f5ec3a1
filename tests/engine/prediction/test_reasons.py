import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from engine import api
from engine.errors import UserError
from engine.prediction.shapley import shapley_values
from tests.support.datasets import customers
from tests.support.texts import requests

NEW = customers(4, seed=1)


def by_the_definition(score, row, background, owners):
    players = owners.max() + 1

    def worth(coalition):
        return score(np.where(np.isin(owners, coalition), row, background)).mean(dtype=np.float64)

    return [
        sum(
            (worth([*others, player]) - worth(others)) / (players * math.comb(players - 1, size))
            for size in range(players)
            for others in combinations(set(range(players)) - {player}, size)
        )
        for player in range(players)
    ]


@pytest.fixture(scope="module")
def model():
    return api.train(customers(), "churn", epochs=10).model


def test_reasons_are_the_exact_shapley_values_of_a_small_model(model):
    predictions = api.predict(model, NEW, reasons=2)
    reasons, inputs = predictions.reasons, model.schema.inputs
    owners = np.repeat(np.arange(len(inputs)), [encoder.width for encoder in inputs])
    assert reasons.columns == ("tenure", "fee", "plan", "joined", "spend") and len(owners) > len(inputs)
    for row, found in zip(predictions.values, reasons.contributions, strict=True):
        exact = by_the_definition(lambda rows: model.answers(rows)[:, 1], row, model.background, owners)
        assert found == pytest.approx(exact, abs=1e-6)
    total = reasons.usual + reasons.contributions.sum(axis=1)
    assert total == pytest.approx(predictions.frame["probability_Yes"].to_numpy(), abs=1e-6)


def test_sampled_values_add_up_and_are_close_to_exact_ones():
    random = np.random.default_rng(0)
    first, second = random.normal(size=(8, 12)), random.normal(size=(12, 1))
    rows, background = (random.normal(size=(count, 8)).astype(np.float32) for count in (3, 16))

    def score(values):
        return np.maximum(values @ first, 0) @ second

    found = shapley_values(score, rows, background[None], np.arange(8))
    exact = np.array([by_the_definition(score, row, background, np.arange(8)) for row in rows])
    assert found.values.sum(axis=1) == pytest.approx(score(rows)[:, 0] - score(background).mean())
    assert np.linalg.norm(found.values - exact) < 0.1 * np.linalg.norm(exact)
    alone = shapley_values(score, rows[1:2], background[None], np.arange(8))
    assert alone.values[0] == pytest.approx(found.values[1])


def test_each_row_may_have_its_own_background():
    rows = np.arange(14, dtype=np.float32).reshape(2, 7)
    found = shapley_values(lambda values: values.sum(axis=1), rows, 0.5 * rows[:, None], np.arange(7))
    assert found.values == pytest.approx(0.5 * rows)


def test_a_reason_has_the_files_own_column_and_cell(model):
    row = {"Tenure": ["1"], "fee": [70], "plan": ["plus"], "joined": ["2021-06-01"], "spend": [240]}
    frame = api.predict(model, row, reasons=6).frame
    assert frame["reason_1"][0].startswith("Tenure = 1 raises “Yes” by ") and frame["reason_6"][0] is None


def test_the_background_holds_no_row_and_is_saved(model, tmp_path):
    training = np.nan_to_num(api.predict(model, customers()).values)
    same = training[:, None] == np.nan_to_num(model.background)
    assert same.mean(axis=2).max() < 0.75
    api.save(model, tmp_path / "churn.nbmodel")
    assert api.predict(tmp_path / "churn.nbmodel", NEW, reasons=3).frame.equals(
        api.predict(model, NEW, reasons=3).frame
    )


def test_a_model_without_a_background_explains_from_a_typical_row(model):
    reasons = api.predict(replace(model, background=None), NEW, reasons=1).reasons
    assert reasons.usual + reasons.contributions.sum(axis=1) == pytest.approx(reasons.answers)
    with pytest.raises(UserError, match="1 to 100 reasons"):
        api.predict(model, NEW, reasons=-1)


def test_each_target_gets_its_own_reasons():
    first, second, noise = np.random.default_rng(0).normal(size=(3, 200)).round(2)
    table = {"a": first, "b": second, "heat": 3 * first + noise, "cold": noise - 3 * second}
    run = api.train(table, ["heat", "cold"], epochs=30, net=["Input", "Dense(8)", "Output"], task="regression")
    found = api.predict(run, {"a": [1.5], "b": [1.5]}, reasons=1)
    assert found.frame["reason_1"][0].startswith("a = 1.5 raises heat by ")
    assert found.frame["reason_1_cold"][0].startswith("b = 1.5 lowers cold by ")
    for reasons, name in zip(found.target_reasons, ("predicted_heat", "predicted_cold"), strict=True):
        assert reasons.usual + reasons.contributions.sum() == pytest.approx(found.frame[name][0], abs=1e-3)


def test_a_text_is_cut_to_the_words_that_moved_it_and_the_surest_rows_lead():
    run = api.train(requests(), "topic", epochs=5)
    new = {"request": ["please help today", "please help again my parcel late today I need it"]}
    frame = api.predict(run, new, reasons=1, top=1).frame
    assert frame["reason_1"][0].startswith("request = …parcel late… raises “delivery” by ")
    assert frame.columns[1:3] == ["predicted_topic", "confidence"]
    assert frame["confidence"][0] == frame["probability_delivery"][0]
    assert api.predict(run, new, confidence=True, sort="confidence").frame["request"].to_list() == new["request"]
