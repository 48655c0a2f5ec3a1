"""The verdict, on real training runs."""

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import engine
from engine.data.choices import DataSettings
from engine.evaluation.assessment import Finding, NextStep
from engine.evaluation.evaluate import rebuild_evaluation_data
from engine.evaluation.importance import permutation_importance
from engine.evaluation.suggested_fixes import suggested_fix
from engine.training.recipe import TrainingSettings
from tests.support.runs import SMALL_NET, customers, trained


def eval_data_of(run):
    return rebuild_evaluation_data(run.model, run.data_settings, engine.read(customers()))


def follow_advice(run, data):
    graph, settings = suggested_fix(run.assessment.step, run, run.model.graph)
    return engine.fit(engine.plan(data, run.data_settings, settings, graph))


def test_a_good_run_is_told_against_both_baselines():
    run = trained("regression")
    assessment = run.assessment
    assert assessment.judged == "control" and assessment.linear.standing == "better"
    assert assessment.control.r2 > 0.9 > 0.2 > assessment.linear.scores.r2
    assert f"R² is {assessment.control.r2:.3f} (likely" in run.verdict.text
    assert run.verdict.text.startswith(f"The usual miss is {assessment.control.mae:.4g} in “spend” on 120 control rows")
    assert f"beats a linear model ({assessment.linear.scores.mae:.4g})" in run.verdict.text
    assert run.model.scorecard.assessment == assessment


def test_the_baselines_agree_with_scikit_learn_on_the_same_rows():
    data = {name: customers()[name] for name in ("months", "noise", "left")}
    plan = engine.plan(data, DataSettings(targets=("left",)), TrainingSettings("plain", epochs=1), SMALL_NET)
    assessment, split = engine.fit(plan).assessment, plan.dataset.split
    x, y = np.column_stack([data["months"], data["noise"]]), data["left"]
    x = StandardScaler().fit(x[split.training]).transform(x)
    expected = LogisticRegression().fit(x[split.training], y[split.training]).score(x[split.control], y[split.control])
    assert assessment.linear.scores.accuracy == approx(expected)
    assert assessment.constant.accuracy == approx(np.mean(y[split.control] == "no"))


@pytest.mark.parametrize("target", ["left", "plan", "spend"])
@pytest.mark.parametrize("rows", [120, 600])
def test_nothing_is_learned_from_shuffled_labels(target, rows):
    data = customers(rows)
    data[target] = np.random.default_rng(1).permutation(data[target])
    run = engine.train(data, target, net=SMALL_NET, epochs=30)
    assert run.verdict.text.startswith("Nothing was learned") and run.verdict.tone == "problem"
    assert run.verdict.step is NextStep.CHECK_DATA


def test_control_rows_choose_nothing():
    data = customers()
    settings = DataSettings(targets=("left",))
    plan = engine.plan(data, settings, TrainingSettings(epochs=10), SMALL_NET)
    data["months"][plan.dataset.split.control] *= -50
    other = engine.plan(data, settings, plan.settings, plan.graph)
    assert np.array_equal(other.dataset.split.control, plan.dataset.split.control)
    before, after = engine.fit(plan), engine.fit(other)
    assert after.assessment.control != before.assessment.control
    assert (after.model.threshold, after.assessment.training) == (before.model.threshold, before.assessment.training)


def test_overfitting_is_named_with_its_epoch_and_the_advice_helps():
    data = customers(400) | dict(enumerate(np.random.default_rng(0).normal(size=(30, 400)), 10))
    run = engine.train(data, "left", ignore="spend", recipe="plain", epochs=400, net=["Input", "Dense(64)", "Output"])
    losses = run.history.validation_loss
    assert Finding.OVERFITTING in run.assessment.findings
    assert f"after epoch {losses.index(min(losses)) + 1}." in run.verdict.text
    assert follow_advice(run, data).assessment.control.cross_entropy < 0.8 * run.assessment.control.cross_entropy


def test_a_network_that_is_too_small_underfits_and_the_advice_helps():
    x = np.random.default_rng(0).normal(size=(2, 900))
    data = {"a": x[0], "b": x[1], "y": x[0] + x[1], "z": x[0] - x[1]}
    run = engine.train(data, ["y", "z"], net=["Input", "Dense(1, linear)", "Output"], epochs=80, learning_rate=0.03)
    assert run.assessment.findings == (Finding.UNDERFITTING, Finding.BEHIND_LINEAR)
    assert follow_advice(run, data).assessment.control.r2 > run.assessment.control.r2 + 0.2


def test_a_perceptron_that_fails_on_xor_is_offered_a_hidden_layer():
    xor = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": ["no", "yes", "yes", "no"]}
    run = engine.train(xor, "y", net=["Input", "Output"])
    assert run.assessment.findings == (Finding.NOTHING_LEARNED, Finding.NOT_CONTROL)
    better = follow_advice(run, xor)
    assert better.assessment.training.accuracy == 1
    assert Finding.NOTHING_LEARNED not in better.assessment.findings


def test_a_short_run_is_still_improving():
    run = engine.train(customers(), "spend", recipe="plain", epochs=10, learning_rate=0.01, net=SMALL_NET)
    assert Finding.STILL_IMPROVING in run.assessment.findings and run.verdict.step is NextStep.TRAIN_FURTHER


def test_divergence_leads_the_verdict_and_the_advice_lowers_the_rate():
    run = engine.train(customers(), "spend", recipe="plain", optimizer="sgd", learning_rate=100, net=SMALL_NET)
    assert run.verdict.text.startswith("Training diverged")
    assert suggested_fix(run.verdict.step, run, run.model.graph)[1].learning_rate == 10


def test_scores_that_prove_little_say_so():
    def run_on(rows, **options):
        return engine.train(customers(rows), "left", epochs=30, **{"net": SMALL_NET} | options)

    assert Finding.TOO_FEW_ROWS in run_on(50).assessment.findings
    assert "on 90 validation rows" in (text := run_on(600, control=0).verdict.text) and "not a control score" in text
    assert "seen before" in run_on(500, net=None, start=trained().model).verdict.text
    assert "seen before" not in run_on(600, net=None, start=trained().model).verdict.text


def test_a_study_finds_the_rows_that_were_scored_but_only_in_the_same_data():
    run = trained()
    assert eval_data_of(run).predicted.scores() == run.assessment.control
    assert (
        rebuild_evaluation_data(run.model, None, engine.read(customers())).predicted.scores() == run.assessment.control
    )
    assert rebuild_evaluation_data(run.model, run.data_settings, engine.read(customers(seed=1))) is None


@pytest.mark.parametrize(("task", "needed"), [("classification", ["months", "plan"]), ("regression", ["months"])])
def test_importance_finds_the_columns_that_matter(task, needed):
    found = permutation_importance(eval_data_of(trained(task)).predicted)
    assert sorted(one.column for one in found) == ["months", "noise", "plan"]
    assert [one.column for one in found if one.drop > 0.1] == needed
    assert 0 < found[0].spread < found[0].drop / 2


def test_the_worst_rows_have_the_largest_errors():
    predicted = eval_data_of(trained("regression")).predicted
    errors = np.abs(predicted.answers - predicted.truth)[:, 0]
    assert errors[predicted.worst(5)] == approx(np.sort(errors)[::-1][:5])


def test_an_autoencoder_is_compared_with_as_many_principal_components():
    assessment = trained("autoencoder").assessment
    assert assessment.constant.r2 < 0.01 < assessment.linear.scores.r2 < 0.9


def test_validation_rows_are_never_judged_by_weights_that_learned_them(tmp_path):
    run = engine.train(customers(), "left", net=SMALL_NET, control=0, last_fit=True)
    eval_data = eval_data_of(run).of(run.model)
    assert run.model.origin.saw_validation and not eval_data.predicted.model.origin.saw_validation
    assert eval_data.predicted.scores() == run.assessment.validation and run.assessment.linear.fitted_rows == 510
    engine.save(run, path := tmp_path / "m.nbmodel")
    assert rebuild_evaluation_data(engine.load(path), None, engine.read(customers())) is None
    assert "seen before" in engine.train(customers(), "left", start=path, control=0, epochs=2).verdict.text


def test_after_a_last_fit_the_linear_model_gets_the_validation_rows_too():
    run = engine.train(customers(), "left", net=SMALL_NET, last_fit=True)
    assert run.assessment.linear.fitted_rows == 390 + 90


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("unit", [1e290, 1e-290])
def test_the_size_of_the_target_does_not_change_the_verdict(unit):
    data = customers()
    usual, extreme = (
        engine.train(data | {"spend": data["spend"] * factor}, "spend", net=SMALL_NET, epochs=30).assessment
        for factor in (1, unit)
    )
    assert (extreme.control.r2, extreme.control.rmse / unit) == approx((usual.control.r2, usual.control.rmse), rel=0.02)
    assert extreme.linear.scores.r2 == approx(usual.linear.scores.r2, abs=0.001)


def test_one_huge_amount_among_the_control_rows_is_not_overfitting():
    random = np.random.default_rng(0)
    size = random.uniform(0, 1, 12_000).round(3)
    table = {"size": size, "price": (100 * np.exp(size + random.normal(0, 0.25, 12_000))).round()}
    usual = engine.plan(table, DataSettings(targets=("price",)))
    table["price"][usual.dataset.split.control[0]] = 5000
    judged = engine.train(table, "price", net=SMALL_NET, epochs=3).assessment
    assert judged.training.r2 - judged.control.r2 > 0.15 and Finding.OVERFITTING not in judged.findings
