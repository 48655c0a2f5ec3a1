"""The decision rule, on probabilities that are known to be true."""

import numpy as np
import pytest
from pytest import approx

from engine.decision import AUTOMATIC, DecisionRule, DecisionSettings
from engine.evaluation.threshold import Answered, SeenRows, choose_rule, rare_classes


def calibrated(seed, rows, odds=(2, 1), sureness=1):
    random = np.random.default_rng(seed)
    probabilities = random.dirichlet(sureness * np.array(odds), rows)
    return Answered((random.random((rows, 1)) > probabilities.cumsum(axis=1)).sum(axis=1), probabilities)


def rule_for(rows, settings=AUTOMATIC):
    return choose_rule(settings, "abcd"[: rows.probabilities.shape[1]], SeenRows(rows, rows))


@pytest.mark.parametrize(("costs", "threshold"), [((), 0.5), ((("b", 9),), 0.1)])
def test_noise_does_not_move_the_threshold(costs, threshold):
    chosen = [rule_for(calibrated(seed, 500), DecisionSettings(costs=costs)).threshold for seed in range(100)]
    assert chosen.count(threshold) >= 97


def test_a_single_costly_row_does_not_move_it():
    truth, chances = np.array([1] + [0] * 50), np.array([0.045] + [0.001] * 50)
    rows = Answered(truth, np.column_stack([1 - chances, chances]))
    rule = choose_rule(DecisionSettings(costs=(("bad", 19),)), ("good", "bad"), SeenRows(rows, rows))
    assert rule.threshold == 0.05


def test_a_clear_gain_moves_it():
    truth, probabilities = calibrated(0, 3000)
    halved = np.column_stack([1 - probabilities[:, 1] / 2, probabilities[:, 1] / 2])
    assert rule_for(Answered(truth, halved)).threshold == approx(0.25, abs=0.04)


@pytest.mark.parametrize("odds", [(20, 1), (1, 20), (40, 2, 1), (20, 1, 20)])
def test_each_rare_class_is_caught_without_a_flood_of_alarms(odds):
    rule, new = rule_for(calibrated(0, 5000, odds, 0.5)), calibrated(1, 20_000, odds, 0.5)
    assert rule.flagged == tuple(index for index, odd in enumerate(odds) if odd < 5)
    labels = rule.labels(new.probabilities)
    for index in rule.flagged:
        own = new.truth == index
        assert np.mean(new.probabilities.argmax(axis=1)[own] == index) < 0.05
        assert np.mean(labels[own] == index) > 0.2
        assert 0.7 < np.sum(labels == index) / own.sum() < 2.4


def test_a_rare_class_that_is_found_anyway_or_cannot_be_ranked_keeps_its_weight():
    assert rule_for(calibrated(0, 3000, (20, 1), 0.005)) == DecisionRule(flagged=(1,))
    truth, _probabilities = calibrated(0, 3000, (20, 1))
    assert rule_for(Answered(truth, np.tile([0.95, 0.05], (3000, 1)))) == DecisionRule(flagged=(1,))


def test_a_long_tail_of_classes_is_not_taken_for_rare_ones():
    assert rare_classes(np.array([730, 270])) == rare_classes(5000 // np.arange(1, 100)) == ()
    assert rare_classes(np.array([500] * 9 + [20])) == (9,)


def test_costs_give_the_answer_with_the_least_expected_cost():
    rows, costs = calibrated(0, 1000, (5, 2, 1)), np.array([1, 4, 30])
    rule = rule_for(rows, DecisionSettings(costs=(("c", 30), ("b", 4))))
    expected_costs = rows.probabilities @ (costs[:, None] * (1 - np.eye(3)))
    assert np.array_equal(rule.labels(rows.probabilities), expected_costs.argmin(axis=1))


@pytest.mark.parametrize("odds", [(2, 1), (1, 2), (9, 6, 1)])
def test_a_capacity_is_filled_with_the_likeliest_rows_unless_they_do_not_pay(odds):
    rows, rarest = calibrated(0, 1000, odds), np.argmin(odds)

    def flagged(**settings):
        return rule_for(rows, DecisionSettings(**settings)).labels(rows.probabilities) == rarest

    assert flagged(capacity=0.07).sum() == 70
    assert rows.probabilities[flagged(capacity=0.07), rarest].mean() > 2 * rows.probabilities[:, rarest].mean()
    costs = (("abc"[rarest], 2),)
    assert np.array_equal(flagged(capacity=0.95, costs=costs), flagged(costs=costs))


def test_a_rare_class_stays_flagged_when_only_others_have_costs():
    rows = calibrated(0, 1000, (20, 15, 1))
    assert rule_for(rows, DecisionSettings(costs=(("a", 2), ("b", 9)))).flagged == (1, 2)


def test_memorised_training_rows_do_not_set_the_capacity():
    validation, new = calibrated(0, 2000), calibrated(1, 20_000)
    memorised = Answered(new.truth, 0.98 * np.eye(2)[new.truth] + 0.02 * new.probabilities)
    rule = choose_rule(DecisionSettings(capacity=0.1), "ab", SeenRows(memorised, validation))
    assert rule.labels(new.probabilities).mean() == approx(0.1, abs=0.015)
