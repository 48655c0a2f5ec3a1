"""Tells a column that copies the target from one that merely predicts it well.

Both arrays hold numbers or label codes of the same shuffled training rows, with NaN for a gap.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

FEWEST_ROWS = 8
"""In fewer rows, as in a truth table, a column can equal the target by chance."""
_FEWEST_ROWS_TO_WARN = 30
_LEFT_UNEXPLAINED = 0.03
_MOSTLY = 0.7
_MOST_SUMMED = 100


def renames(column: Values, target: Values) -> bool:
    """Whether each value stands for one value of the target and the reverse, but for a rare slip.

    So do a gap and a filled cell, if a column such as the reason for leaving is filled for just one of two classes.
    """
    filled = ~np.isnan(column)
    if _one_to_one(np.nan_to_num(column, nan=np.inf), target) or _one_to_one(filled.astype(np.float64), target):
        return True
    return bool(0.5 <= filled.mean() < 1) and _one_to_one(column[filled], target[filled])


def rescales(column: Values, target: Values) -> bool:
    """Whether the column is the target in other units or on a log scale, to within the rounding of both."""
    filled = ~np.isnan(column)
    x, y = column[filled], target[filled]
    if len(x) < max(FEWEST_ROWS, len(column) / 2):
        return False
    with np.errstate(all="ignore"):
        one = np.ones(1)
        # Each pair comes with the slopes by which it magnifies the rounding of x and of y.
        pairs = [(x, y, one, one), (np.log(x), y, 1 / x, one), (x, np.log(y), one, 1 / y)]
        pairs += [(np.log1p(x), y, 1 / (1 + x), one), (x, np.log1p(y), one, 1 / (1 + y))]
        for across, up, x_slope, y_slope in pairs:
            across, up = across - across.mean(), up - up.mean()
            slope = (across @ up) / (across @ across)
            misses = np.abs(up - slope * across)
            if misses @ misses < 1e-3 * (up @ up):
                allowed = 0.6 * (_rounding(y) * y_slope + abs(slope) * _rounding(x) * x_slope) + 1e-5 * up.std()
                if np.mean(misses <= allowed + 0.1 * np.mean(allowed)) >= 0.99:
                    return True
    return False


def nearly_decides(column: Values, target: Values, classifies: bool, are_codes: bool) -> bool:
    """Whether rows that are neighbours in this column nearly always agree on the target.

    Codes have no order, so only rows with the same one are neighbours, if most rows have such a neighbour.
    """
    if len(column) < _FEWEST_ROWS_TO_WARN:
        return False
    order = np.argsort(column, kind="stable")
    with np.errstate(all="ignore"):
        in_order, by_chance = np.diff(target[order]), np.diff(target)
        same = np.diff(column[order]) == 0
        if are_codes and same.mean() > _MOSTLY and np.count_nonzero(by_chance) >= _FEWEST_ROWS_TO_WARN:
            in_order = in_order[same]
        misses, usual = ((steps != 0 if classifies else steps**2).mean() for steps in (in_order, by_chance))
        return bool(misses < _LEFT_UNEXPLAINED * usual)


def summands(columns: Mapping[str, Values], target: Values) -> list[str]:
    """The few columns whose weighted sum is exactly the target, as parts make a total. Empty if there are none."""
    whole = {name: values for name, values in columns.items() if not np.isnan(values).any()}
    if not 2 <= len(whole) <= min(_MOST_SUMMED, len(target) // 10):
        return []
    with np.errstate(all="ignore"):
        table = np.column_stack([*whole.values(), target])
        table = (table - table.mean(axis=0)) / table.std(axis=0)
    if not np.isfinite(table).all():
        return []
    weights = np.linalg.lstsq(table[:, :-1], table[:, -1])[0]
    used = [name for name, weight in zip(whole, weights, strict=True) if abs(weight) > 1e-3]
    return used if np.std(table[:, :-1] @ weights - table[:, -1]) < 1e-3 and 2 <= len(used) < len(whole) else []


def adds_up(parts: Sequence[Values], target: Values) -> bool:
    """Whether these are counts or amounts whose plain sum is the target, to within the rounding of each."""
    positive = all(part.min() >= 0 for part in parts)
    return positive and bool(np.std(sum(parts, -target)) < 1e-3 * target.std())


def _one_to_one(column: Values, target: Values) -> bool:
    values = np.unique(column)
    if len(column) < max(FEWEST_ROWS, 3 * len(values)) or len(values) < 2:
        return False
    _answers, answer_codes, answer_counts = np.unique(target, return_inverse=True, return_counts=True)
    pair_codes = np.searchsorted(values, column) * len(answer_counts) + answer_codes
    pairs, counts = np.unique(pair_codes, return_counts=True)
    slips = 0
    for side in divmod(pairs, len(answer_counts)):
        best = np.zeros(side.max() + 1, np.int64)
        np.maximum.at(best, side, counts)
        slips = max(slips, len(column) - int(best.sum()))
    return bool(slips <= 0.005 * (len(column) - answer_counts.max())) and len(answer_counts) > 1


def _rounding(values: Values) -> float:
    """The place of the last digit that these numbers use, such as 0.01 for prices."""
    for step in 10.0 ** np.arange(3, -7, -1):
        if np.allclose(values / step, np.rint(values / step), rtol=0, atol=1e-4) and step <= np.ptp(values):
            return float(step)
    return 0.0
