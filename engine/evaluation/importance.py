"""Which of the original columns a model needs, by how much worse it gets when one is shuffled."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Array
from engine.data.choices import Task
from engine.encoders.schema import Schema
from engine.evaluation.baselines import constant_guess
from engine.evaluation.split_predictions import SplitPredictions, answers_for
from engine.progress import ProgressCallback, ignore, part

SHUFFLES = 5
_FEWEST_ROWS, _MOST_ROWS = 200, 5000
_MOST_MULTIPLICATIONS = 1e11
# Each shuffle runs the network on all columns, so measuring every one would take time as the square of their number.
MOST_COLUMNS = 300


@dataclass(frozen=True)
class Importance:
    """`drop` is the mean fall in R² over the shuffles, and `spread` its standard deviation.

    For classes, R² is that of the probabilities: accuracy would hardly notice a column that finds a rare class.
    """

    column: str
    drop: float
    spread: float


def has_importance(schema: Schema) -> bool:
    return schema.task is not Task.AUTOENCODER and schema.media is None


def permutation_importance(predicted: SplitPredictions, report: ProgressCallback = ignore) -> list[Importance]:
    """The most needed column first. All the features made of one column are shuffled together.

    Of a table with more than `MOST_COLUMNS`, only that many are listed: those that a screening finds most needed.
    """
    model, random = predicted.model, np.random.default_rng(0)
    inputs = list(dict.fromkeys(model.schema.input_names))
    affordable = _MOST_MULTIPLICATIONS / (model.network.work_per_row * min(len(inputs), MOST_COLUMNS) * SHUFFLES)
    predicted = predicted.only(
        random.permutation(len(predicted.rows))[: int(np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS))]
    )
    known = predicted.only(np.flatnonzero(predicted.truth >= 0)) if predicted.task is Task.CLASSIFICATION else predicted
    yardstick = (constant_guess(known, predicted).squared_errors().mean() if len(known.rows) else 0) or 1.0
    error, values = predicted.squared_errors().mean(), predicted.values.copy()
    # A column that two Inputs take has two encoders.
    encoders, place = model.schema.inputs, {name: index for index, name in enumerate(inputs)}
    column_of_slot = np.repeat([place[each.name] for each in encoders], [each.width for each in encoders])

    def drop_without(columns: Array) -> float:
        slots = np.flatnonzero(np.isin(column_of_slot, columns))
        values[:, slots] = predicted.values[np.ix_(random.permutation(len(values)), slots)]
        shuffled = replace(predicted, answers=answers_for(model, values))
        values[:, slots] = predicted.values[:, slots]
        return float((shuffled.squared_errors().mean() - error) / yardstick)

    screening = 0.3 if len(inputs) > MOST_COLUMNS else 0
    columns, found = _screened(len(inputs), drop_without, part(report, 0, screening)), []
    for done, column in enumerate(columns):
        report(screening + (1 - screening) * done / len(columns))
        drops = [drop_without(np.array([column])) for _shuffle in range(SHUFFLES)]
        found.append(Importance(inputs[column], float(np.mean(drops)), float(np.std(drops, ddof=1))))
    return sorted(found, key=lambda one: -one.drop)


def _screened(count: int, drop_without: Callable[[Array], float], report: ProgressCallback) -> Array:
    """Group testing: columns are shuffled in groups, and the quarter whose groups matter most goes on."""
    columns = np.arange(count)
    while len(columns) > MOST_COLUMNS:
        groups, drops = np.array_split(columns, MOST_COLUMNS), []
        for group in groups:
            report(1 - len(columns) / count)
            drops.append(drop_without(group))
        ranked = np.concatenate([groups[place] for place in np.argsort(drops)[::-1]])
        columns = np.sort(ranked[: max(MOST_COLUMNS, len(columns) // 4)])
    return columns
