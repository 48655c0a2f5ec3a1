import numpy as np
import pytest

import engine
from engine.errors import UserError
from engine.training.recipe import TrainingSettings
from engine.tuning import cross_validation
from engine.tuning.cross_validation import cross_validation_folds, open_rows, search_folds
from tests.support.runs import customers
from tests.support.searching import small_plan

SHOPS = customers(300) | {"shop": [f"shop {row % 23}" for row in range(300)]}


@pytest.mark.parametrize("split", [{}, {"group": "shop"}, {"validation": 0}])
def test_each_open_row_is_held_out_once_and_control_rows_never_appear(split):
    dataset = small_plan(data=SHOPS, split=split).dataset
    splits = [fold.split for fold in cross_validation_folds(dataset, 5)]
    np.testing.assert_array_equal(np.sort(np.concatenate([each.control for each in splits])), open_rows(dataset))
    searched = [fold.split for fold in search_folds(dataset, 10_000)]
    np.testing.assert_array_equal(np.sort(np.concatenate([each.validation for each in searched])), open_rows(dataset))
    sides = [(each.training, each.validation, each.control) for each in splits]
    for rows in [*sides, *((each.training, each.validation) for each in searched)]:
        np.testing.assert_array_equal(np.sort(np.concatenate(rows)), open_rows(dataset))
        if "group" in split:
            shops = [set(side % 23) for side in rows]
            assert sum(map(len, shops)) == len(set.union(*shops))


def test_rows_in_order_are_scored_only_after_those_that_trained():
    for fold in cross_validation_folds(small_plan(split={"file_order": True}).dataset, 4):
        assert fold.split.training.max() < fold.split.validation.min() <= fold.split.validation.max()
        assert fold.split.validation.max() < fold.split.control.min()


def test_each_fold_is_encoded_by_its_own_training_rows(monkeypatch):
    plans, trainer = [], cross_validation.Trainer
    monkeypatch.setattr(cross_validation, "Trainer", lambda plan, threads: plans.append(plan) or trainer(plan, threads))
    result = engine.cross_validate(small_plan(epochs=30, scaling="standard"), 4)
    assert sum(scores.rows for scores in result.folds) == 240 and result.mean > 0.75 and len(plans) == 4
    assert result.deviation == pytest.approx(np.std([scores.accuracy for scores in result.folds], ddof=1))
    for plan in plans:
        [months] = [column for column in plan.schema.inputs if column.name == "months"]
        assert months.slots[0].centre == pytest.approx(customers(300)["months"][plan.dataset.split.training].mean())


def test_weights_that_saw_the_rows_are_not_cross_validated():
    start = engine.fit(small_plan()).model
    with pytest.raises(UserError, match="have learned from these rows"):
        engine.cross_validate(small_plan(net=start.graph, start=start))


def test_a_rare_class_is_judged_by_auc():
    x = np.random.default_rng(0).normal(size=600)
    plan = engine.plan({"x": x, "class": np.where(x > 1.6, "rare", "usual")}, settings=TrainingSettings(epochs=5))
    result = engine.cross_validate(plan, 2)
    assert (result.score, result.values) == ("auc", [scores.auc for scores in result.folds])
