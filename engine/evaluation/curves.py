"""The numbers behind the plots and tables of a result."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, evenly
from engine.evaluation.scores import area_under_roc, class_counts

_MOST_POINTS = 1000


@dataclass(frozen=True)
class Curve:
    """`summary` is the area under a ROC curve, the average precision, or the expected calibration error."""

    x: Array
    y: Array
    summary: float


@dataclass(frozen=True)
class ClassScores:
    """`precision` is None if the class was never the answer, and `recall` if it has no rows."""

    index: int
    rows: int
    precision: float | None
    recall: float | None
    f1: float


def confusion_matrix(truth: Array, labels: Array, classes: int) -> Array:
    """Counts [true class, answer]. Rows of a class that the model never saw are left out."""
    known = truth >= 0
    return np.bincount(truth[known] * classes + labels[known], minlength=classes**2).reshape(classes, classes)


def class_scores(truth: Array, labels: Array, classes: int) -> list[ClassScores]:
    """Rare classes first, since an average hides them; classes with no rows last."""
    right, actual, given = (counts.tolist() for counts in class_counts(truth, labels, classes))
    scores = [
        ClassScores(
            index=k,
            rows=actual[k],
            precision=right[k] / given[k] if given[k] else None,
            recall=right[k] / actual[k] if actual[k] else None,
            f1=2 * right[k] / max(1, actual[k] + given[k]),
        )
        for k in range(classes)
    ]
    return sorted(scores, key=lambda one: (one.rows == 0, one.rows))


def rarest_class(truth: Array) -> int:
    """Of the classes that occur. Among equals it is the last, so that "yes" comes before "no"."""
    classes, counts = np.unique(truth[truth >= 0], return_counts=True)
    return int(classes[::-1][counts[::-1].argmin()]) if len(classes) else 0


def roc_curve(positive: Array, probabilities: Array) -> Curve | None:
    """The share of positive rows found (y) against the share of the others wrongly flagged (x)."""
    area = area_under_roc(positive, probabilities)
    if area is None:
        return None
    hits, false_alarms = _sweep(positive, probabilities)
    return _thinned(np.r_[0, false_alarms / false_alarms[-1]], np.r_[0, hits / hits[-1]], area)


def precision_recall_curve(positive: Array, probabilities: Array) -> Curve | None:
    """Precision (y) against recall (x)."""
    if not positive.any():
        return None
    hits, false_alarms = _sweep(positive, probabilities)
    recall, precision = np.r_[0, hits / hits[-1]], np.r_[1, hits / (hits + false_alarms)]
    return _thinned(recall, precision, float(np.diff(recall) @ precision[1:]))


def calibration_curve(positive: Array, probabilities: Array, bins: int = 10) -> Curve:
    """The share of rows that are positive (y) against their mean probability (x), in bins of equal width."""
    place = np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], probabilities)
    rows = np.bincount(place, minlength=bins)
    said, seen = (np.bincount(place, of, bins)[rows > 0] / rows[rows > 0] for of in (probabilities, positive))
    return Curve(said, seen, float(np.abs(said - seen) @ rows[rows > 0]) / len(positive))


def _sweep(positive: Array, probabilities: Array) -> tuple[Array, Array]:
    """The positive and the other rows flagged as the threshold falls through each distinct probability."""
    order = np.argsort(-probabilities, kind="stable")
    ends = np.r_[np.flatnonzero(np.diff(probabilities[order])), len(order) - 1]
    hits = np.cumsum(positive[order])[ends]
    return hits, ends + 1 - hits


def _thinned(x: Array, y: Array, summary: float) -> Curve:
    return Curve(evenly(x, _MOST_POINTS), evenly(y, _MOST_POINTS), summary)
