import numpy as np
import pytest
from pytest import approx
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge

from engine.encoders.expansion import FeatureExpansion
from engine.encoders.features import Feature, Rule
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


def test_sparse_features_are_fitted_as_scikit_learn_fits_them():
    random = np.random.default_rng(0)
    slots = np.column_stack([random.normal(3, 1, 900), random.integers(0, 450, 900)]).astype(np.float32)
    expansion = FeatureExpansion.of([Feature(0, Rule.VALUE), *(Feature(1, Rule.MATCH, n) for n in range(450))], 2)
    sparse, dense = expansion.sparse_features_of(slots), expansion.features_of(slots).astype(float)
    scores = dense @ random.normal(size=(451, 3)) + random.gumbel(size=(900, 3))
    assert fit_ridge(sparse, scores)(sparse) == approx(Ridge().fit(dense, scores).predict(dense), abs=0.02)
    truth = (scores - scores.mean(axis=0)).argmax(axis=1)
    expected = LogisticRegression(tol=1e-8, max_iter=1000).fit(dense, truth).predict_proba(dense)
    assert fit_logistic(sparse, truth, 3)(sparse) == approx(expected, abs=0.02)


def test_a_constant_target_and_constant_features_are_fitted():
    features = np.ones((10, 3), np.float32)
    assert fit_ridge(features, np.full((10, 1), 7.0))(features) == approx(7)
    assert fit_logistic(features, np.arange(10) // 8, 2)(features)[0] == approx([0.8, 0.2], abs=0.01)


def test_components_agree_with_scikit_learn():
    features = correlated(500, 30)[0] * 0.8 ** np.arange(30, dtype=np.float32)
    _mean, directions = fit_components(features, 2)
    assert np.abs(directions @ PCA(2).fit(features).components_.T) == approx(np.eye(2), abs=0.01)
