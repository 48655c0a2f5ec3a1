from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from engine.encoders.transform import encode_inputs
from engine.evaluation.run import make_run
from engine.files.model_file import load_model, save_model
from engine.files.project_file import Project, load_project, save_project
from engine.training.fit import Fit
from engine.training.gains import feature_gains, measure_effects
from engine.training.last_fit import last_fit_epochs, last_fit_plan
from engine.training.plan import plan_training
from engine.training.recipe import Recipe
from engine.training.trainer import Trainer
from tests.support.learning import dataset_of, flat_weights, plan_of, train

NET = '["Input", "Dense(16, dropout=0)", "Output"]'


@pytest.fixture(scope="module")
def dataset():
    """Only the first of six columns matters, and a tenth of the labels are wrong."""
    generator = np.random.default_rng(0)
    inputs = generator.standard_normal((400, 6))
    return dataset_of(inputs, np.where((inputs[:, 0] > 0) ^ (generator.random(400) < 0.1), "yes", "no"))


@pytest.fixture(scope="module")
def trained(dataset):
    plan = plan_of(dataset, NET)
    return plan, *train(plan)


def run_through(plan):
    with closing(Fit(plan, threads=1)) as fit:
        while fit.ending == "running":
            fit.advance()
    return fit


@pytest.fixture(scope="module")
def last(trained):
    plan, _model, history = trained
    return last_fit_plan(plan, history.validation_loss, feature_gains(plan.schema, measure_effects(run_through(plan))))


def test_it_learns_from_training_and_validation_rows_but_not_from_control_rows(trained, last):
    plan, model, history = trained
    split = plan.dataset.split
    rows = last.dataset.split.training
    assert set(rows) == {*split.training, *split.validation}
    assert history.last_fit_epochs == last.recipe.epochs
    assert model.origin.saw_validation and not model.validated.origin.saw_validation


def test_its_learning_rates_add_up_to_more_than_those_before_the_best_epoch():
    cosine, constant = Recipe(epochs=100, schedule="cosine"), Recipe(epochs=100)
    # A cosine's mean is half its peak, and the warm-up loses half of its five epochs.
    assert last_fit_epochs(cosine, 10, rows=10_000) == pytest.approx(1.6 * (10 - 2.5) / 0.475, abs=1)
    assert (last_fit_epochs(cosine, 100, rows=10_000), last_fit_epochs(constant, 10, rows=10_000)) == (100, 16)


def recipe_after(plan, best_epoch, lowest=0.5, last=0.5):
    losses = [2.0] * (best_epoch - 1) + [lowest] + [last] * (plan.recipe.epochs - best_epoch)
    return last_fit_plan(plan, losses, None).recipe


def test_it_follows_the_best_epoch_unless_the_user_has_chosen(dataset, trained):
    plan = trained[0]
    early, late = (recipe_after(plan, epoch, last=1.0) for epoch in (3, plan.recipe.epochs))
    assert early.epochs < plan.recipe.epochs < late.epochs
    assert early.weight_decay > late.weight_decay == plan.recipe.weight_decay
    chosen = plan_of(dataset, NET, epochs=50, weight_decay=0.2)
    early, late = (recipe_after(chosen, epoch, last=1.0) for epoch in (3, 50))
    assert (early.weight_decay, late.epochs) == (0.2, 50)


@pytest.mark.parametrize(
    ("lowest", "last", "times"), [(0.5, 0.5, 1), (0.99, 1.14, 5.5), (0.5, 5.0, 10), (0.00001, 0.00003, 1.06)]
)
def test_its_decay_grows_with_the_rise_of_the_validation_loss(trained, lowest, last, times):
    plan = trained[0]
    decay = recipe_after(plan, 3, lowest, last).weight_decay
    assert decay / plan.recipe.weight_decay == pytest.approx(times, abs=0.01)


def test_a_best_epoch_that_is_late_by_chance_does_not_lengthen_it(trained):
    plan = trained[0]
    assert recipe_after(plan, plan.recipe.epochs, lowest=1.99).epochs == plan.recipe.epochs


def test_the_validated_weights_are_those_of_a_run_without_it(dataset, trained):
    _plan, model, _history = trained
    without, history = train(plan_of(dataset, NET, last_fit=False))
    assert history.last_fit_epochs == 0
    np.testing.assert_array_equal(flat_weights(model.validated), flat_weights(without))
    assert not np.array_equal(flat_weights(model), flat_weights(without))


def test_the_column_that_matters_is_stressed_most(last):
    plan, gains = last, last.feature_gains
    first = np.array([feature.slot == 0 for feature in plan.schema.features()])
    assert gains[first].max() > 3 * gains[~first].max()


def test_the_model_answers_as_the_stressed_network_did(trained, last):
    plan = trained[0]
    fit = run_through(replace(last, dataset=plan.dataset))
    kept, rows = fit.model(), plan.dataset.split.validation
    chances = kept.answers(encode_inputs(plan.schema, plan.dataset.table, rows).values)
    truth = [kept.schema.classes.index(cell) for cell in plan.dataset.table.cells[:, -1].gather(rows)]
    loss = -np.log(chances[np.arange(len(rows)), truth]).mean()
    assert loss == pytest.approx(min(fit.history().validation_loss), rel=1e-5)


def test_stopping_inside_it_keeps_the_validated_weights(dataset, trained):
    with Trainer(plan_of(dataset, NET)) as trainer:
        next(progress for progress in trainer.run() if progress.in_last_fit)
        trainer.stop()
        np.testing.assert_array_equal(flat_weights(trainer.model()), flat_weights(trained[1].validated))
        assert (trainer.history().ending, trainer.history().last_fit_epochs) == ("stopped", 0)


def test_patience_ends_a_run_that_no_longer_improves(dataset):
    _model, history = train(plan_of(dataset, NET, epochs=500, patience=4))
    assert (history.ending, history.epochs) == ("finished", history.best_epoch + 4)
    assert train(plan_of(dataset, NET, epochs=90))[1].epochs == 90


def test_validation_scores_come_from_the_weights_that_never_saw_those_rows(trained):
    plan, model, history = trained
    assessment = make_run(plan, model, history).assessment
    assert assessment.validation == make_run(plan, model.validated, history).assessment.validation


def test_projects_keep_both_sets_of_weights_and_model_files_the_final_one(trained, tmp_path):
    plan, model, _history = trained
    save_project(Project(plan.graph, model=model), tmp_path / "p.nbproj")
    reopened = load_project(tmp_path / "p.nbproj").model
    np.testing.assert_array_equal(flat_weights(reopened.validated), flat_weights(model.validated))
    save_model(model, tmp_path / "m.nbmodel")
    handed_over = load_model(tmp_path / "m.nbmodel")
    np.testing.assert_array_equal(flat_weights(handed_over.validated), flat_weights(model))
    assert plan_training(plan.dataset, plan.graph, start=handed_over).recipe.keep == "last"
    assert plan_training(plan.dataset, plan.graph, start=reopened.validated).recipe.keep == "best"
