"""How far answers are from the truth. Each score is defined as in scikit-learn."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np

from engine.arrays import Array, spans

Z_95 = 1.959964
_SMALLEST_PROBABILITY = float(np.finfo(np.float32).eps)


class Catch(msgspec.Struct, frozen=True):
    """What became of the flagged classes. `rows` and `caught` have a count for each of `classes`.

    A false alarm is a row that gets a flagged class which is not its own.
    """

    classes: tuple[str, ...]
    rows: tuple[int, ...]
    caught: tuple[int, ...]
    false_alarms: int
    by_chance: float
    """How many rows as many alarms would catch if they were raised at random."""

    @property
    def recall(self) -> float:
        return sum(self.caught) / max(1, sum(self.rows))

    @property
    def alarms(self) -> int:
        return sum(self.caught) + self.false_alarms


class Scores(msgspec.Struct, frozen=True, omit_defaults=True):
    """The scores of some rows. Those that the task or the rows do not define are None.

    For classes, `mae`, `mse` and `root_sum` compare probabilities with the 0 or 1 that each should be.
    """

    rows: int
    mae: float
    mse: float
    root_sum: float
    accuracy: float | None = None
    balanced_accuracy: float | None = None
    f1: float | None = None
    auc: float | None = None
    cross_entropy: float | None = None
    rmse: float | None = None
    r2: float | None = None
    interval: tuple[float, float] | None = None
    """The 95% interval of the headline score."""
    targets: "dict[str, Scores]" = {}
    """Each target alone, when there are several."""
    catch: Catch | None = None
    cost: float | None = None
    """The mean cost of a row's mistakes, if the user gave costs."""

    @property
    def headline(self) -> float:
        """Accuracy for classes, else R²."""
        return self.accuracy if self.accuracy is not None else self.r2 or 0.0


def score_classes(truth: Array, labels: Array, probabilities: Array) -> Scores:
    """`truth` and `labels` are class indices. A true class of -1 is one that the model never saw: always wrong."""
    rows, classes = probabilities.shape
    own = own_probability(truth, probabilities)
    mse = float(brier_errors(truth, probabilities).mean()) / classes
    right, actual, predicted = class_counts(truth, labels, classes)
    occurs = actual + predicted > 0
    accuracy = float(right.sum()) / rows
    return Scores(
        rows=rows,
        mae=float((probabilities.sum(axis=1) - 2 * own + (truth >= 0)).mean()) / classes,
        mse=mse,
        root_sum=math.sqrt(mse / rows),
        accuracy=accuracy,
        balanced_accuracy=float((right[actual > 0] / actual[actual > 0]).mean()),
        f1=float((2 * right[occurs] / (actual + predicted)[occurs]).mean()),
        auc=_mean_auc(truth, probabilities),
        cross_entropy=float(-np.log(np.clip(own, _SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY)).mean()),
        interval=share_interval(accuracy, rows),
    )


def count_catch(truth: Array, labels: Array, classes: Sequence[str], flagged: Sequence[int]) -> Catch:
    right, actual, given = (counts[list(flagged)] for counts in class_counts(truth, labels, len(classes)))
    return Catch(
        classes=tuple(classes[index] for index in flagged),
        rows=tuple(actual.tolist()),
        caught=tuple(right.tolist()),
        false_alarms=int(given.sum() - right.sum()),
        by_chance=float(given @ actual) / len(truth),
    )


def mistake_costs(truth: Array, labels: Array, costs: Sequence[float]) -> Array:
    """What each row's answer costs. A class that the model never saw costs 1, like any that was not named."""
    return np.array([*costs, 1.0])[truth] * (labels != truth)


def score_numbers(truth: Array, answers: Array, names: Sequence[str] = ()) -> Scores:
    """Both arrays are [rows, targets]. Several targets count equally in R² and RMSE, whatever their units."""
    units = magnitude_of(truth)
    truth = truth / units
    errors = answers / units - truth
    each = [
        _score_errors(np.abs(errors[:, k]), errors[:, k] ** 2, (truth[:, k] - truth[:, k].mean()) ** 2, unit)
        for k, unit in enumerate(units.tolist())
    ]
    if len(each) == 1:
        return each[0]
    root_mean = math.hypot(*(scores.rmse or 0 for scores in each)) / math.sqrt(len(each))
    r2 = float(np.mean([scores.headline for scores in each]))
    variances = spread_of(truth)
    deviations = ((truth - truth.mean(axis=0)) ** 2 / variances).mean(axis=1)
    return Scores(
        rows=len(truth),
        mae=float(np.mean([scores.mae for scores in each])),
        mse=root_mean * root_mean,
        root_sum=root_mean / math.sqrt(len(truth)),
        rmse=float(np.mean([scores.rmse or 0 for scores in each])),
        r2=r2 if len(truth) > 1 else None,
        interval=_r2_interval(r2, (errors**2 / variances).mean(axis=1), deviations),
        targets=dict(zip(names, each, strict=False)),
    )


def score_reconstruction(truth: Array, answers: Array) -> Scores:
    """All values count as one pool, so that a pixel which never varies cannot swing R²."""
    mean = truth.mean(axis=0, dtype=np.float64)
    return _score_errors(row_errors(truth, answers, 1), row_errors(truth, answers, 2), row_errors(truth, mean, 2))


def row_errors(truth: Array, answers: Array, power: int) -> Array:
    """Each row's mean absolute (power 1) or squared (power 2) error. One row of answers may stand for all."""
    answers = np.broadcast_to(answers, truth.shape)
    errors = np.empty(len(truth))
    for span in spans(len(truth), truth.shape[1]):
        errors[span] = (np.abs(answers[span].astype(np.float64) - truth[span]) ** power).mean(axis=1)
    return errors


def magnitude_of(truth: Array) -> Array:
    """A power of two near each target's size. Dividing by it is exact, and keeps squares from overflowing."""
    return np.ldexp(0.5, np.frexp(np.abs(truth).max(axis=0).astype(np.float64))[1])


def spread_of(truth: Array) -> Array:
    """Each target's variance, or 1 where it has none: the yardstick that makes targets comparable."""
    variances = truth.var(axis=0)
    return np.where(variances > 0, variances, 1.0)


def own_probability(truth: Array, probabilities: Array) -> Array:
    """The probability that each row gave to its true class."""
    return np.where(truth >= 0, probabilities[np.arange(len(truth)), truth], 0).astype(np.float64)


def brier_errors(truth: Array, probabilities: Array) -> Array:
    """Each row's squared distance from certainty in its true class."""
    squares = np.einsum("ij,ij->i", probabilities, probabilities, dtype=np.float64)
    return np.maximum(squares - 2 * own_probability(truth, probabilities) + (truth >= 0), 0)


def class_counts(truth: Array, labels: Array, classes: int) -> tuple[Array, Array, Array]:
    """For each class, and last for unseen ones: the rows answered rightly, its true rows, and the rows given to it."""
    actual = np.where(truth < 0, classes, truth)
    right, true, given = (np.bincount(of, minlength=classes + 1) for of in (labels[labels == actual], actual, labels))
    return right, true, given


def area_under_roc(positive: Array, probabilities: Array) -> float | None:
    """The chance that a positive row outranks a negative one, ties counting half."""
    hits, others = np.sort(probabilities[positive]), np.sort(probabilities[~positive])
    if not len(hits) or not len(others):
        return None
    outranked = np.searchsorted(others, hits, "left").sum() + np.searchsorted(others, hits, "right").sum()
    return float(outranked) / (2 * len(hits) * len(others))


def share_interval(share: float, rows: int) -> tuple[float, float]:
    """Wilson's interval, which stays honest at 0% and 100% and on few rows."""
    pull = Z_95**2 / rows
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(0.0, centre - reach), min(1.0, centre + reach)


def _mean_auc(truth: Array, probabilities: Array) -> float | None:
    classes = probabilities.shape[1]
    areas = [area_under_roc(truth == k, probabilities[:, k]) for k in ([1] if classes == 2 else range(classes))]
    known = [area for area in areas if area is not None]
    return float(np.mean(known)) if known else None


def _score_errors(absolute: Array, squared: Array, deviations: Array, unit: float = 1.0) -> Scores:
    rows, mse, variance = len(squared), float(squared.mean()), float(deviations.mean())
    r2 = 1 - mse / variance if variance > 0 else float(mse == 0)
    return Scores(
        rows=rows,
        mae=float(absolute.mean()) * unit,
        mse=mse * unit * unit,
        root_sum=math.sqrt(mse / rows) * unit,
        rmse=math.sqrt(mse) * unit,
        r2=r2 if rows > 1 else None,
        interval=_r2_interval(r2, squared, deviations),
    )


def _r2_interval(r2: float, squared: Array, deviations: Array) -> tuple[float, float] | None:
    """The delta method on log(1 - R²), so that the interval never passes 1."""
    if len(squared) < 3 or squared.mean() <= 0 or deviations.mean() <= 0:
        return None
    spread = np.std(squared / squared.mean() - deviations / deviations.mean(), ddof=1)
    factor = math.exp(Z_95 * float(spread) / math.sqrt(len(squared)))
    return 1 - (1 - r2) * factor, 1 - (1 - r2) / factor
