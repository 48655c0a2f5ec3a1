import numpy as np
import pytest
from pytest import approx
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge

from engine.evaluation.linear import fit_components, fit_logistic, fit_ridge


def correlated(rows, width):
    random = np.random.default_rng(0)
    features = random.normal(size=(rows, width)) + random.normal(size=(rows, 1))
    return features.astype(np.float32), random


@pytest.mark.parametrize(("width", "slack"), [(12, 0.001), (450, 0.05)])
def test_ridge_agrees_with_scikit_learn(width, slack):
    features, random = correlated(1500, width)
    targets = 1e6 + features @ random.normal(size=(width, 2)) + random.normal(size=(1500, 2))
    expected = Ridge().fit(features.astype(float), targets).predict(features)
    assert fit_ridge(features, targets)(features) == approx(expected, abs=slack * targets.std())


@pytest.mark.parametrize("classes", [2, 5])
def test_logistic_regression_agrees_with_scikit_learn(classes):
    features, random = correlated(1000, 12)
    truth = (features @ random.normal(size=(12, classes)) + random.gumbel(size=(1000, classes))).argmax(axis=1)
    expected = LogisticRegression(tol=1e-8, max_iter=1000).fit(features.astype(float), truth).predict_proba(features)
    assert fit_logistic(features, truth, classes)(features) == approx(expected, abs=0.02)


def test_a_constant_target_and_constant_features_are_fitted():
    features = np.ones((10, 3), np.float32)
    assert fit_ridge(features, np.full((10, 1), 7.0))(features) == approx(7)
    assert fit_logistic(features, np.arange(10) // 8, 2)(features)[0] == approx([0.8, 0.2], abs=0.01)


def test_components_agree_with_scikit_learn():
    features = correlated(500, 30)[0] * 0.8 ** np.arange(30, dtype=np.float32)
    _mean, directions = fit_components(features, 2)
    assert np.abs(directions @ PCA(2).fit(features).components_.T) == approx(np.eye(2), abs=0.01)
