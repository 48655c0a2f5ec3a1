"""A model's answers on some rows of a table, beside the true ones."""

from __future__ import annotations

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from engine.arrays import Array
from engine.data.choices import Task
from engine.data.table import Table
from engine.decision import DecisionRule
from engine.encoders.transform import decode_numbers
from engine.evaluation import scores
from engine.evaluation.scores import Scores
from engine.model import Model
from engine.prediction.recordings import answer_whole
from engine.progress import ProgressCallback, ignore


@dataclass(frozen=True, eq=False)
class SplitPredictions:
    """`rows` are indices into the table, and `values` are those rows encoded.

    For classes, `truth` holds class indices (-1 for one that the model lacks) and `answers` probabilities.
    For numbers both are [rows, targets] in the targets' units, and for an autoencoder [rows, features].
    """

    model: Model
    rows: Array
    values: Array
    truth: Array
    answers: Array

    @property
    def task(self) -> Task:
        """Each step of a forecast is scored as a number."""
        return Task.REGRESSION if self.model.schema.history else self.model.schema.task

    @property
    def labels(self) -> Array:
        return self.model.labels(self.answers)

    def scores(self) -> Scores:
        if self.task is Task.CLASSIFICATION:
            return self._class_scores()
        if self.task is Task.REGRESSION:
            return scores.score_numbers(self.truth, self.answers, self.model.schema.target_names)
        return scores.score_reconstruction(self.truth, self.answers)

    def _class_scores(self) -> Scores:
        rule, labels, classes = self.model.rule, self.labels, self.model.schema.classes
        return msgspec.structs.replace(
            scores.score_classes(self.truth, labels, self.answers),
            catch=scores.count_catch(self.truth, labels, classes, rule.flagged) if rule.flagged else None,
            cost=float(self.losses().mean()) if rule.costs else None,
        )

    def losses(self) -> Array:
        """Each row's share of what the verdict leads with: its cost, a flagged row missed, or the size of a miss."""
        rule = self.model.rule
        if rule.costs:
            return scores.mistake_costs(self.truth, self.labels, rule.costs)
        if rule.flagged:
            return self.errors() * np.isin(self.truth, rule.flagged)
        if self.task is Task.REGRESSION and self.truth.shape[1] == 1:
            return np.abs((self.answers - self.truth) / scores.magnitude_of(self.truth))[:, 0]
        return self.errors()

    def errors(self) -> Array:
        """Each row's share of the headline score's error: 1 for a wrong class, or else `squared_errors`."""
        if self.task is Task.CLASSIFICATION:
            return (self.labels != self.truth).astype(np.float64)
        return self.squared_errors()

    def squared_errors(self) -> Array:
        """Each row's squared distance from the truth. Numeric targets are measured in their standard deviations."""
        if self.task is Task.CLASSIFICATION:
            return scores.brier_errors(self.truth, self.answers)
        if self.task is Task.REGRESSION:
            units = scores.magnitude_of(self.truth)
            return (((self.answers - self.truth) / units) ** 2 / scores.spread_of(self.truth / units)).mean(axis=1)
        return scores.row_errors(self.truth, self.answers, 2)

    def worst(self, count: int) -> Array:
        """The places, among these rows, of those that the model gets most wrong, worst first."""
        return np.argsort(-self.squared_errors(), kind="stable")[:count]

    def confused(self, true_class: int, answer: int) -> Array:
        """The places of the rows in one cell of the confusion matrix, surest answer first."""
        places = np.flatnonzero((self.truth == true_class) & (self.labels == answer))
        return places[np.argsort(-self.answers[places, answer], kind="stable")]

    def only(self, places: Array) -> SplitPredictions:
        return SplitPredictions(
            self.model, self.rows[places], self.values[places], self.truth[places], self.answers[places]
        )

    def of_head(self) -> SplitPredictions:
        """The same, with the rows as the model's frozen start puts them out."""
        split = self.model.split
        return replace(self, model=self.model.head, values=split.head_values(self.values)) if split else self

    def with_rule(self, rule: DecisionRule) -> SplitPredictions:
        return replace(self, model=replace(self.model, rule=rule))


def answer_rows(
    model: Model,
    rows: Array,
    values: Array,
    targets: Array,
    report: ProgressCallback = ignore,
    source: Table | None = None,
) -> SplitPredictions:
    """`values` and `targets` are what `encode_inputs` and `true_answers` give for `rows`.

    Given the table that they came from as `source`, long recordings are heard whole.
    """

    truth: Array
    match model.schema.task:
        case Task.CLASSIFICATION:
            truth = targets[:, 0].astype(np.int64)
        case Task.REGRESSION:
            truth = targets
        case Task.AUTOENCODER:
            truth = values if model.schema.shape else model.features(values)
    answers = answer_whole(model, source, rows, values, report) if source else model.answers(values, report)
    return SplitPredictions(model, rows, values, truth, _in_own_units(model, answers))


def answers_for(model: Model, values: Array, report: ProgressCallback = ignore) -> Array:
    return _in_own_units(model, model.answers(values, report))


def _in_own_units(model: Model, answers: Array) -> Array:

    answers = answers.reshape(len(answers), -1)
    return decode_numbers(model.schema, answers) if model.schema.task is Task.REGRESSION else answers
