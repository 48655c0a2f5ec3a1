"""The verdict and the curves of a model whose classes are rare or costly."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics

import engine
from engine.cli.app import main
from engine.decision import DecisionSettings, read_decision
from engine.evaluation.assessment import Finding, NextStep
from engine.evaluation.evaluate import assess, evaluation_data, predict_splits
from engine.evaluation.run import with_decision
from engine.evaluation.significance import ranking_standing
from engine.evaluation.tradeoff import measure_tradeoff
from engine.evaluation.verdict import verdict_of
from engine.training.recipe import TrainingSettings
from tests.support.runs import SMALL_NET, claims, write_csv


@cache
def fitted(*rare):
    plan = engine.plan(claims(rare), settings=TrainingSettings(epochs=15), net=SMALL_NET)
    return engine.fit(plan), plan.dataset


def control_rows(run, dataset):
    frame = engine.predict(run, dataset.table).frame[dataset.split.control]
    return frame["outcome"].to_numpy(), frame["predicted_outcome"].to_numpy()


@pytest.mark.parametrize("rare", [("fraud",), ("abuse",), ("error", "fraud")])
def test_the_verdict_leads_with_the_rare_rows_that_a_saved_model_catches(rare, tmp_path):
    run, dataset = fitted(*rare)
    engine.save(run, tmp_path / "m.nbmodel")
    truth, labels = control_rows(tmp_path / "m.nbmodel", dataset)
    lead = run.verdict.text.split(". ")[0]
    for name in rare:
        caught = np.sum((truth == name) & (labels == name))
        assert caught > 0 and f"{caught} of {np.sum(truth == name)} “{name}”" in lead
    assert lead.endswith(f"with {np.sum((labels != 'fine') & (labels != truth))} false alarms")
    assert run.assessment.linear.scores.catch.alarms == approx(run.assessment.catch.alarms, abs=2)


def test_the_verdict_is_not_green_while_a_linear_model_ranks_better():
    run, dataset = fitted("fraud")
    splits = predict_splits(run.model, dataset)
    control = splits["control"]
    # The labels stay as they are, and the rows that are not flagged lose their order.
    second = np.where(control.labels == 1, control.answers[:, 1], run.model.threshold - control.answers[:, 1])
    blunt = replace(control, answers=np.column_stack([1 - second, second]))
    assert (ranking_standing(control, blunt), ranking_standing(control, control)) == ("better", "level")
    assessment = assess(splits | {"control": blunt}, run.history)
    assert assessment.linear.standing == "level" and Finding.BEHIND_LINEAR in assessment.findings
    assert verdict_of(assessment).tone == "warning" and "ranks the rows worse" in verdict_of(assessment).text


def test_misses_are_a_caution_until_the_user_chooses_them_and_none_caught_always_is():
    run, dataset = fitted("error", "fraud")
    assert Finding.MISSES_RARE in run.assessment.findings and run.verdict.step is NextStep.MOVE_THRESHOLD
    few, none = (with_decision(run, dataset, DecisionSettings(threshold=bar)) for bar in (0.2, 0.99))
    assert Finding.MISSES_RARE not in few.assessment.findings and Finding.MISSES_RARE in none.assessment.findings
    assert few.model.weights is run.model.weights


@pytest.mark.parametrize("rare", [("fraud",), ("error", "fraud")])
def test_costs_lead_the_verdict_and_are_lower_than_under_the_automatic_rule(rare):
    plain, dataset = fitted(*rare)
    run = with_decision(plain, dataset, DecisionSettings(costs=(("fraud", 40), ("fine", 2))))

    def cost(run):
        truth, labels = control_rows(run, dataset)
        return np.select([truth == "fraud", truth == "fine"], [40, 2], 1)[truth != labels].sum()

    assert run.verdict.text.startswith(f"Its mistakes cost {cost(run):,} on 600 control rows.")
    assert cost(run) < min(cost(plain), 600 * run.assessment.constant.cost)


def test_the_curves_agree_with_scikit_learn_on_the_validation_rows():
    plain, dataset = fitted("fraud")
    eval_data = evaluation_data(with_decision(plain, dataset, DecisionSettings(costs=(("fraud", 9),))).model, dataset)
    tradeoff, truth = measure_tradeoff(eval_data), eval_data.tuning.truth
    assert np.array_equal(eval_data.tuning.rows, dataset.split.validation)
    alarm_rates, recalls, _cuts = metrics.roc_curve(truth, eval_data.tuning.answers[:, 1])
    for false_alarms, caught in zip(alarm_rates * np.mean(truth == 0), recalls * truth.mean(), strict=True):
        point = tradeoff.at_share(false_alarms + caught)
        assert (point.caught, point.cost) == approx((caught, false_alarms + 9 * (truth.mean() - caught)))
    assert tradeoff.at_share(1).lift == approx(1) and tradeoff.at_share(0.1).lift > 2


@pytest.mark.parametrize(
    ("capacity", "share"), [(0.05, 0.05), ("5%", 0.05), (150, 0.05), ("20/400", 0.05), ("100%", 1)]
)
def test_a_capacity_is_a_share_or_a_count(capacity, share):
    assert read_decision("ab", 3000, {}, capacity, None, ()).capacity == approx(share)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--cost", "5"], "takes CLASS=AMOUNT"),
        (["--cost", "rose=5"], "no class rose. The classes are: setosa"),
        (["--cost", "setosa=-1"], "above 0, not -1"),
        (["--cost", "setosa=nan"], "above 0, not nan"),
        (["--capacity", "151"], "not 151"),
        (["--threshold", "20"], "between 0 and 1"),
        (["--target", "1", "--capacity", "5%"], "need a target of classes"),
    ],
)
def test_a_bad_option_is_refused_before_training(options, words, tmp_path, capsys):
    assert main(["train", "sample:iris", "-o", str(tmp_path / "m.nbmodel"), *options]) != 0
    assert words in capsys.readouterr().err


def test_the_command_saves_its_costs_and_training_further_keeps_them(tmp_path, capsys):
    data, model = str(write_csv(tmp_path / "claims.csv", claims(rows=600))), str(tmp_path / "m.nbmodel")
    main(["train", data, "-o", model, "--epochs", "3", "--cost", "FRAUD=19", "--json"])
    facts = json.loads(capsys.readouterr().out)
    assert facts["decision"]["weights"] == {"fine": 0.05, "fraud": 0.95} and facts["control"]["cost"] > 0
    assert engine.train(data, start=model, epochs=1).model.threshold == 0.05
