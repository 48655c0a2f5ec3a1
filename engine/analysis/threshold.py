"""The probability above which a model of two classes answers with the second."""

import numpy as np

from engine.analysis.scores import Array

DEFAULT_THRESHOLD = 0.5
_CANDIDATES = np.arange(1, 100) / 100
# The best of 99 candidates always looks good, so the bar is well above the usual two standard errors.
_CLEAR_GAIN = 3.0


def choose_threshold(truth: Array, probabilities: Array) -> float:
    """0.5, unless another threshold is right on clearly more of these rows (McNemar's test).

    `probabilities` are those of the second class. Pass validation rows: control rows choose nothing.
    """
    second, first = np.sort(probabilities[truth == 1]), np.sort(probabilities[truth == 0])

    def switched(rows: Array) -> Array:
        """How many rows get the first class at each candidate but not at 0.5 (negative: the other way)."""
        return np.searchsorted(rows, _CANDIDATES, "right") - np.searchsorted(rows, DEFAULT_THRESHOLD, "right")

    gains = switched(first) - switched(second)
    changed = np.abs(switched(first) + switched(second))
    clear = gains > _CLEAR_GAIN * np.sqrt(changed)
    if not clear.any():
        return DEFAULT_THRESHOLD
    best = _CANDIDATES[gains == gains[clear].max()]
    return float(best[np.argmin(np.abs(best - DEFAULT_THRESHOLD))])
