"""A model whose numbers are finite, so that its file opens, may still give answers that are not."""

from dataclasses import replace

import numpy as np

import engine
from tests.support.datasets import customers


def with_weights(model, change):
    weights = {key: {name: change(name, array) for name, array in own.items()} for key, own in model.weights.items()}
    return replace(model, weights=weights, validated_weights=None)


def test_a_date_that_could_not_be_reconstructed_is_left_empty():
    model = engine.train(customers(60), task="autoencoder", net=["Input", "Dense(2)", "Output"], epochs=1).model
    broken = with_weights(model, lambda name, array: array * np.nan)
    assert engine.predict(broken, customers(5)).frame["predicted_joined"].to_list() == [None] * 5


def test_a_report_draws_misses_that_are_all_huge_and_alike(tmp_path):
    run = engine.train(customers(60), "spend", net=["Input", "Output"], epochs=1)
    far_off = with_weights(run.model, lambda name, array: np.full_like(array, 1e25 * (name == "bias")))
    engine.export(replace(run, model=far_off), tmp_path / "report.html", customers(60))
    assert "True value less the answer" in (tmp_path / "report.html").read_text("utf-8")
