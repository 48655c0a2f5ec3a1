import numpy as np
import pytest
from pytest import approx
from sklearn import metrics

from engine.evaluation.threshold import THRESHOLDS, choose_threshold, tradeoff


def calibrated(seed, rows):
    random = np.random.default_rng(seed)
    probabilities = random.beta(1, 2, rows)
    return (random.random(rows) < probabilities).astype(int), probabilities


def test_noise_does_not_move_the_threshold():
    assert [choose_threshold(*calibrated(seed, 500)) for seed in range(100)].count(0.5) >= 99


def test_a_clear_gain_moves_it():
    truth, probabilities = calibrated(0, 3000)
    assert choose_threshold(truth, probabilities / 2) == approx(0.25, abs=0.04)


@pytest.mark.parametrize("of_class", [0, 1])
def test_the_tradeoff_agrees_with_scikit_learn(of_class):
    truth, probabilities = calibrated(0, 300)
    probabilities = probabilities.round(2).astype(np.float32)
    found = tradeoff(truth, probabilities, of_class)
    for place in (9, 29, 69):
        labels = probabilities > float(THRESHOLDS[place])
        assert found.precision[place] == approx(metrics.precision_score(truth, labels, pos_label=of_class))
        assert found.recall[place] == approx(metrics.recall_score(truth, labels, pos_label=of_class))
        assert found.accuracy[place] == approx(metrics.accuracy_score(truth, labels))
