"""Which of the original columns a model needs, by how much worse it gets when one is shuffled."""

from dataclasses import dataclass, replace

import numpy as np

from engine.data.choices import Task
from engine.encoders.schema import Schema
from engine.evaluation.baselines import constant_guess
from engine.evaluation.split_predictions import SplitPredictions, answers_for
from engine.progress import ProgressCallback, ignore

SHUFFLES = 5
_FEWEST_ROWS, _MOST_ROWS = 200, 5000
_MOST_MULTIPLICATIONS = 1e11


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


def permutation_importance(outcome: SplitPredictions, report: ProgressCallback = ignore) -> list[Importance]:
    """The most needed column first. All the features made of one column are shuffled together."""
    model, random = outcome.model, np.random.default_rng(0)
    names = model.schema.input_names
    affordable = _MOST_MULTIPLICATIONS / (model.network.work_per_row * len(names) * SHUFFLES)
    outcome = outcome.only(random.permutation(len(outcome.rows))[: int(np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS))])
    known = outcome.only(np.flatnonzero(outcome.truth >= 0)) if outcome.task is Task.CLASSIFICATION else outcome
    yardstick = (constant_guess(known, outcome).squared_errors().mean() if len(known.rows) else 0) or 1.0
    error, values = outcome.squared_errors().mean(), outcome.values.copy()
    found, first = [], 0
    for done, column in enumerate(model.schema.inputs):
        slots = slice(first, first := first + column.width)
        drops = []
        for _shuffle in range(SHUFFLES):
            report(done / len(names))
            values[:, slots] = outcome.values[random.permutation(len(values)), slots]
            shuffled = replace(outcome, answers=answers_for(model, values))
            drops.append((shuffled.squared_errors().mean() - error) / yardstick)
        values[:, slots] = outcome.values[:, slots]
        found.append(Importance(column.name, float(np.mean(drops)), float(np.std(drops, ddof=1))))
    return sorted(found, key=lambda one: -one.drop)
