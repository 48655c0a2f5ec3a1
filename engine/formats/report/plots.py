"""The report's plots. Each shows counts or curves, never single rows."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.analysis import curves
from engine.analysis.course import Course
from engine.analysis.importance import permutation_importance
from engine.analysis.outcome import Outcome
from engine.analysis.scores import Array
from engine.data.choices import Task
from engine.formats.report.charts import Chart, across, up
from engine.language import _
from engine.progress import Report

_MOST_COLUMNS, _MOST_CLASSES, _MOST_TARGETS = 12, 12, 4
_SQUARES = 28


class Bar(NamedTuple):
    column: str
    drop: float
    share: float
    """Of the longest bar."""


class Confusion(NamedTuple):
    """Each of `rows` is a true class, with a count and its share of that class for each answer."""

    classes: list[str]
    rows: list[list[tuple[int, float]]]


def training_charts(course: Course) -> Iterator[Chart]:
    history = course.history
    losses = history.training_loss, history.validation_loss
    scores = history.training_score, history.validation_score
    for title, caption, (training, validation) in (
        (_("Loss"), _("The error that training makes smaller. A rising validation curve means overfitting."), losses),
        (_("Accuracy") if history.score == "accuracy" else _("R²"), _("Higher is better."), scores),
    ):
        if not training:
            continue
        chart = Chart(title, caption, across(_("Epoch"), (0, course.epochs), True), up(title, training + validation))
        for name, look, values in ((_("Training"), "first", training), (_("Validation"), "second", validation)):
            if values:
                chart.line(1 + course.every * np.arange(len(values)), values, look, name)
        chart.line([history.best_epoch] * 2, (chart.y.low, chart.y.high), "guide", _("Epoch kept"))
        yield chart


def answer_charts(outcome: Outcome) -> Iterator[Chart]:
    schema = outcome.model.schema
    if outcome.task is Task.CLASSIFICATION:
        yield from _class_charts(outcome)
    elif outcome.task is Task.AUTOENCODER:
        caption = _("In scaled units. The rows far to the right are the unusual ones.")
        yield _histogram(_("Reconstruction error"), caption, _("Error"), np.sqrt(outcome.squared_errors()))
    else:
        for name, truth, answers in zip(
            schema.target_names[:_MOST_TARGETS], outcome.truth.T, outcome.answers.T, strict=False
        ):
            if np.isfinite(answers).all():
                yield _against_truth(name, truth, answers)
                title, caption = _("Errors in {target}").format(target=name), _("A narrow peak at zero is best.")
                yield _histogram(title, caption, _("True value less the answer"), truth - answers)


def confusion(outcome: Outcome) -> Confusion | None:
    """None if there are too many classes to read it."""
    classes = outcome.model.schema.classes
    if not 0 < len(classes) <= _MOST_CLASSES:
        return None
    counts = curves.confusion_matrix(outcome.truth, outcome.labels, len(classes)).tolist()
    return Confusion(list(classes), [[(count, count / max(1, sum(row))) for count in row] for row in counts])


def importance_bars(outcome: Outcome, report: Report) -> list[Bar]:
    found = permutation_importance(outcome, report)[:_MOST_COLUMNS]
    return [Bar(one.column, one.drop, one.drop / found[0].drop if one.drop > 0 else 0.0) for one in found]


def _class_charts(outcome: Outcome) -> Iterator[Chart]:
    chosen = curves.rarest_class(outcome.truth)
    label, positive = outcome.model.schema.classes[chosen], outcome.truth == chosen
    if roc := curves.roc_curve(positive, outcome.answers[:, chosen]):
        caption = _("The nearer the curve comes to the top left corner, the better. The area under it is {area:.3f}.")
        title = _("Finding “{label}” (ROC)").format(label=label)
        chart = Chart(
            title, caption.format(area=roc.summary), across(_("False alarms"), (0, 1)), up(_("Recall"), (0, 1))
        )
        chart.line((0, 1), (0, 1), "guide", _("Chance"))
        chart.line(roc.x, roc.y, "first", _("Network"))
        yield chart


def _against_truth(name: str, truth: Array, answers: Array) -> Chart:
    both = np.concatenate([truth, answers])
    caption = _("Darker squares hold more rows. Perfect answers would lie on the dashed line.")
    title = _("Answers for {target}").format(target=name)
    chart = Chart(title, caption, across(_("True value"), both), up(_("Answer"), both))
    edges = np.linspace(chart.x.low, chart.x.high, _SQUARES + 1)
    counts = np.histogram2d(truth, answers, (edges, edges))[0]
    for x, y in np.argwhere(counts):
        chart.box(edges[x : x + 2], edges[y : y + 2], 0.12 + 0.88 * (counts[x, y] / counts.max()) ** 0.7)
    chart.line(edges[[0, -1]], edges[[0, -1]], "guide")
    return chart


def _histogram(title: str, caption: str, measure: str, values: Array) -> Chart:
    finite = values[np.isfinite(values)].astype(np.float64)
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 1)
    # NumPy refuses bars narrower than rounding, as when all values are huge and alike.
    margin = max(abs(low), abs(high)) * 1e-9
    counts, edges = np.histogram(finite, int(np.clip(np.sqrt(len(values)), 5, 40)), (low - margin, high + margin))
    chart = Chart(title, caption, across(measure, edges), up(_("Rows"), (0, counts.max()), True))
    for ends, count in zip(pairwise(edges), counts, strict=True):
        chart.box(ends, (0, count), 0.85)
    return chart
