import numpy as np
from pytest import approx

from engine.decision import AUTOMATIC
from engine.evaluation.threshold import Answered, choose_rule


def choose_threshold(truth, second):
    rows = Answered(truth, np.column_stack([1 - second, second]))
    return choose_rule(AUTOMATIC, "ab", rows, rows).threshold


def calibrated(seed, rows):
    random = np.random.default_rng(seed)
    probabilities = random.beta(1, 2, rows)
    return (random.random(rows) < probabilities).astype(int), probabilities


def test_noise_does_not_move_the_threshold():
    assert [choose_threshold(*calibrated(seed, 500)) for seed in range(100)].count(0.5) >= 99


def test_a_clear_gain_moves_it():
    truth, probabilities = calibrated(0, 3000)
    assert choose_threshold(truth, probabilities / 2) == approx(0.25, abs=0.04)
