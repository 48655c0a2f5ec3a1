import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from engine.estimators import NeuroblocksClassifier, NeuroblocksRegressor
from engine.samples import find_sample


@pytest.mark.parametrize("estimator", [NeuroblocksClassifier(), NeuroblocksRegressor()], ids=repr)
def test_scikit_learns_own_checks_pass(estimator):
    check_estimator(estimator, on_skip=None)


def test_a_pipeline_scores_the_same_in_worker_processes():
    rows = np.random.default_rng(0).normal(size=(200, 3))
    pipeline = make_pipeline(StandardScaler(), NeuroblocksRegressor(["Input", "Dense(16)", "Output"], epochs=40))
    here, there = (cross_val_score(pipeline, rows, rows @ [1, -2, 0], cv=2, n_jobs=jobs) for jobs in (1, 2))
    assert min(here) > 0.95 and there == pytest.approx(here)


def test_a_frame_keeps_its_labels_and_gaps():
    penguins = pd.read_csv(find_sample("penguins").path).rename(columns={"island": "Target"})
    rows, species = penguins[["Target", "sex", "bill_length_mm"]], penguins["species"]
    fitted = NeuroblocksClassifier().fit(rows[::2], species[::2])
    assert fitted.score(rows[1::2], species[1::2]) > 0.85  # The bill alone gives about 0.75.


def test_probabilities_follow_the_order_of_the_classes():
    names = np.array(["NA", "", *"abcdefghij"])
    classes = np.arange(240) % 12
    fitted = NeuroblocksClassifier().fit(np.eye(12)[classes], names[classes])
    assert list(fitted.predict(np.eye(12))) == list(names)


def test_a_column_that_equals_the_target_is_still_used():
    rows = np.random.default_rng(1).normal(size=(100, 2))
    assert NeuroblocksRegressor().fit(rows, rows[:, 0]).score(rows, rows[:, 0]) > 0.98
