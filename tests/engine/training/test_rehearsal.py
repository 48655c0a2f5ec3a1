import numpy as np
import pytest
from scipy.special import softmax

from engine.training import gains, rehearsal
from engine.training.rehearsal import Version
from engine.training.trainer import Trainer
from tests.support.learning import dataset_of, flat_weights, plan_of, train

NET = '["Input", "Dense(32)", "Output"]'


@pytest.fixture(scope="module")
def plan():
    """Three of 150 columns matter."""
    inputs = np.random.default_rng(0).standard_normal((240, 150)).round(2)
    return plan_of(dataset_of(inputs, np.where(inputs[:, :3] @ [2, -1, 1] > 0, "yes", "no")), NET, bins=0)


def share_of_idle_columns(model):
    weights = model.weights[model.graph.with_role("hidden")[0]]["weights"]
    return np.square(weights[3:]).sum() / np.square(weights).sum()


@pytest.mark.parametrize("most_probes", [gains.MOST_PROBES, 0], ids=["by-permutation", "by-weights"])
def test_rehearsals_silence_idle_columns_better_than_one_last_fit(plan, monkeypatch, most_probes):
    monkeypatch.setattr(gains, "MOST_PROBES", most_probes)
    with Trainer(plan, threads=1) as trainer:
        fractions = [progress.fraction for progress in trainer.run()]
    assert fractions == sorted(fractions) and fractions[-1] == 1
    monkeypatch.setattr(rehearsal, "MOST_WORK", 0)
    once, _history = train(plan)
    assert share_of_idle_columns(trainer.model()) < share_of_idle_columns(once) / 2
    np.testing.assert_array_equal(flat_weights(trainer.model().validated), flat_weights(once.validated))


@pytest.mark.parametrize("classes", ["aab", "aabcc"])
def test_a_temperature_moves_probabilities_towards_the_shares_of_the_classes(classes):
    inputs = np.random.default_rng(0).standard_normal((20 * len(classes), 2))
    plan = plan_of(dataset_of(inputs, np.array(list(20 * classes))), NET, epochs=2)
    with Trainer(plan) as trainer:
        list(trainer.run())
    model, rows = trainer.model(), trainer.first.training
    counts = np.bincount(rows.targets[:, 0].astype(int)) + 1
    expected = softmax(np.log(model.answers(rows.values)) / 4 + np.log(counts) * 3 / 4, axis=1)
    np.testing.assert_allclose(Version(plan, None, 4).calibrated(model, rows).answers(rows.values), expected, atol=1e-6)
