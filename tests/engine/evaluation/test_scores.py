import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn import calibration, metrics

from engine.evaluation import curves
from engine.evaluation.scores import score_classes, score_numbers, score_reconstruction, share_interval


def guesses(classes, rows=400):
    """Probabilities with many ties, over classes of unequal size."""
    random = np.random.default_rng(classes)
    truth = random.choice(classes, rows, p=np.arange(1, classes + 1) / sum(range(classes + 1)))
    weights = random.integers(1, 6, (rows, classes)) + 2 * np.eye(classes)[truth]
    probabilities = weights / weights.sum(axis=1, keepdims=True)
    return truth, probabilities.argmax(axis=1), probabilities


@pytest.mark.parametrize("classes", [2, 5])
def test_class_scores_agree_with_scikit_learn(classes):
    truth, labels, probabilities = guesses(classes)
    scores = score_classes(truth, labels, probabilities)
    ranked = probabilities[:, 1] if classes == 2 else probabilities
    assert scores.accuracy == approx(metrics.accuracy_score(truth, labels))
    assert scores.balanced_accuracy == approx(metrics.balanced_accuracy_score(truth, labels))
    assert scores.f1 == approx(metrics.f1_score(truth, labels, average="macro"))
    assert scores.auc == approx(metrics.roc_auc_score(truth, ranked, multi_class="ovr"))
    assert scores.cross_entropy == approx(metrics.log_loss(truth, probabilities))
    assert scores.mae == approx(metrics.mean_absolute_error(np.eye(classes)[truth], probabilities))
    assert scores.mse == approx(metrics.mean_squared_error(np.eye(classes)[truth], probabilities))


def test_an_unseen_class_is_always_wrong():
    scores = score_classes(np.array([0, 1, -1, -1]), np.array([0, 1, 1, 0]), np.eye(2)[[0, 1, 1, 0]])
    assert scores.accuracy == 0.5
    assert scores.f1 == approx(metrics.f1_score([0, 1, -1, -1], [0, 1, 1, 0], average="macro"))


def test_one_class_alone_has_no_auc():
    assert score_classes(np.array([1, 1]), np.array([1, 1]), np.array([[0.2, 0.8], [0.4, 0.6]])).auc is None


@pytest.mark.parametrize("targets", [1, 3])
def test_number_scores_agree_with_scikit_learn(targets):
    random = np.random.default_rng(0)
    truth = random.normal(size=(200, targets)) * 10.0 ** np.arange(targets) + 1e6
    answers = truth + random.normal(size=truth.shape)
    scores = score_numbers(truth, answers, "abc")
    assert scores.r2 == approx(metrics.r2_score(truth, answers))
    assert scores.mae == approx(metrics.mean_absolute_error(truth, answers))
    assert scores.mse == approx(metrics.mean_squared_error(truth, answers))
    assert scores.rmse == approx(metrics.root_mean_squared_error(truth, answers))
    if targets > 1:
        assert scores.targets["b"].r2 == approx(metrics.r2_score(truth[:, 1], answers[:, 1]))


def test_root_sum_is_the_formula_of_the_lesson():
    scores = score_numbers(np.array([[1.0], [2.0]]), np.array([[4.0], [6.0]]))
    assert scores.root_sum == approx((3**2 + 4**2) ** 0.5 / 2)


@pytest.mark.parametrize("answer", [5.0, 6.0])
def test_a_constant_target_scores_as_in_scikit_learn(answer):
    truth, answers = np.full((4, 1), 5.0), np.full((4, 1), answer)
    assert score_numbers(truth, answers).r2 == metrics.r2_score(truth, answers)


def test_reconstruction_scores_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    truth = (random.normal(size=(3000, 400)) * random.random(400)).astype(np.float32)
    answers = truth + random.normal(0, 0.3, truth.shape).astype(np.float32)
    scores = score_reconstruction(truth, answers)
    assert scores.r2 == approx(metrics.r2_score(truth, answers, multioutput="variance_weighted"), rel=1e-4)
    assert scores.mae == approx(metrics.mean_absolute_error(truth, answers), rel=1e-4)
    assert scores.rmse == approx(metrics.root_mean_squared_error(truth.ravel(), answers.ravel()), rel=1e-4)


@pytest.mark.parametrize("right", [0, 7, 20])
def test_the_interval_of_accuracy_is_wilsons(right):
    assert share_interval(right / 20, 20) == approx(tuple(stats.binomtest(right, 20).proportion_ci(method="wilson")))


def test_the_interval_of_r2_holds_the_truth_about_95_times_in_100():
    random = np.random.default_rng(0)
    held = 0
    for _ in range(400):
        signal, noise = random.normal(size=(2, 200, 1))
        low, high = score_numbers(signal + noise / 2, signal).interval
        held += low < 0.8 < high
    assert 0.92 < held / 400 < 0.98


def test_class_tables_agree_with_scikit_learn_and_put_the_rare_class_first():
    truth, labels, _ = guesses(4)
    assert (curves.confusion_matrix(truth, labels, 4) == metrics.confusion_matrix(truth, labels)).all()
    expected = np.transpose(metrics.precision_recall_fscore_support(truth, labels))
    found = curves.class_scores(truth, labels, 4)
    assert [one.rows for one in found] == sorted(np.bincount(truth))
    for one in found:
        assert [one.precision, one.recall, one.f1, one.rows] == approx(expected[one.index])


def test_curves_agree_with_scikit_learn():
    truth, _, probabilities = guesses(2)
    positive, chance = truth == 1, probabilities[:, 1]
    roc = curves.roc_curve(positive, chance)
    false_rate, true_rate, _ = metrics.roc_curve(positive, chance, drop_intermediate=False)
    assert (roc.x, roc.y) == (approx(false_rate), approx(true_rate))
    found = curves.precision_recall_curve(positive, chance)
    precision, recall, _ = metrics.precision_recall_curve(positive, chance)
    assert (found.x, found.y) == (approx(recall[::-1]), approx(precision[::-1]))
    assert found.summary == approx(metrics.average_precision_score(positive, chance))
    calibrated = curves.calibration_curve(positive, chance)
    seen, said = calibration.calibration_curve(positive, chance, n_bins=10)
    assert (calibrated.x, calibrated.y) == (approx(said), approx(seen))
