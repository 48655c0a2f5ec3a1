"""The probability above which a model of two classes answers with the second."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array

DEFAULT_THRESHOLD = 0.5
THRESHOLDS = np.arange(1, 100) / 100
# The best of 99 candidates always looks good, so the bar is well above the usual two standard errors.
_CLEAR_GAIN = 3.0


@dataclass(frozen=True)
class Tradeoff:
    """The scores of one class at each of THRESHOLDS. Precision is NaN where the class is never the answer."""

    precision: Array
    recall: Array
    accuracy: Array


def tradeoff(truth: Array, probabilities: Array, of_class: int) -> Tradeoff:
    """`probabilities` are those of the second class, whichever class is scored."""

    def given(rows: Array) -> Array:
        first = np.searchsorted(np.sort(probabilities[rows]), THRESHOLDS.astype(probabilities.dtype), "right")
        return np.count_nonzero(rows) - first if of_class else first

    own, other = truth == of_class, truth == 1 - of_class
    hits = given(own)
    with np.errstate(invalid="ignore"):
        accuracy = (hits + other.sum() - given(other)) / len(truth)
        return Tradeoff(hits / (hits + given(~own)), hits / own.sum(), accuracy)


def choose_threshold(truth: Array, probabilities: Array) -> float:
    """0.5, unless another threshold is right on clearly more of these rows (McNemar's test).

    `probabilities` are those of the second class. Pass validation rows: control rows choose nothing.
    """
    second, first = np.sort(probabilities[truth == 1]), np.sort(probabilities[truth == 0])

    def switched(rows: Array) -> Array:
        """How many rows get the first class at each candidate but not at 0.5 (negative: the other way)."""
        return np.searchsorted(rows, THRESHOLDS, "right") - np.searchsorted(rows, DEFAULT_THRESHOLD, "right")

    gains = switched(first) - switched(second)
    changed = np.abs(switched(first) + switched(second))
    clear = gains > _CLEAR_GAIN * np.sqrt(changed)
    if not clear.any():
        return DEFAULT_THRESHOLD
    best = THRESHOLDS[gains == gains[clear].max()]
    return float(best[np.argmin(np.abs(best - DEFAULT_THRESHOLD))])
