"""The report's plots and its diagram of the network, as geometry that the template draws in SVG."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Array
from engine.blocks.base import shape_text
from engine.data.choices import Task
from engine.evaluation import curves
from engine.evaluation.importance import Importance
from engine.evaluation.split_predictions import SplitPredictions
from engine.formatting import round_step, tick_text
from engine.graph.graph import Graph, Node
from engine.graph.layout import CARD_HEIGHT, CARD_WIDTH, ROW, tidy
from engine.language import _, ngettext
from engine.model import Model
from engine.training.history import TrainingSummary

WIDTH, HEIGHT = 440, 290
LEFT, TOP, RIGHT, BOTTOM = 68, 12, 420, 244

_MOST_COLUMNS, _MOST_CLASSES, _MOST_TARGETS = 12, 12, 4
_SQUARES = 28

_MARGIN = 32
_BEND = 20


class Axis:
    """Covers `values` with about five round steps, and maps them onto the pixels from `start` to `end`."""

    def __init__(self, title: str, values: ArrayLike, start: float, end: float, whole: bool = False) -> None:
        finite = np.asarray(values, float)[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
        rough = (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1.0) / 5
        step = max(round_step(0.9 * rough), float(whole))
        first = math.floor(low / step)
        marks = np.arange(first, max(math.ceil(high / step), first + 1) + 1) * step
        self.title, self.low, self.high, self._pixels = title, marks[0], marks[-1], (start, end)
        self.ticks = list(zip(self.at(marks).tolist(), (tick_text(mark, step) for mark in marks), strict=True))

    def at(self, values: ArrayLike) -> Array:
        return np.interp(np.asarray(values, float), (self.low, self.high), self._pixels).round(1)


class Line(NamedTuple):
    """`look` is a class of the report's style sheet."""

    name: str
    look: str
    points: str


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    opacity: float


@dataclass
class Chart:
    title: str
    caption: str
    x: Axis
    y: Axis
    lines: list[Line] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)

    def line(self, xs: ArrayLike, ys: ArrayLike, look: str, name: str = "") -> None:
        points = [f"{x:g},{y:g}" for x, y in zip(self.x.at(xs), self.y.at(ys), strict=True) if math.isfinite(x + y)]
        # A single point is drawn as a line of no length, whose round ends make a dot.
        self.lines.append(Line(name, look, " ".join(points * 2 if len(points) == 1 else points)))

    def box(self, xs: ArrayLike, ys: ArrayLike, opacity: float = 1.0) -> None:
        (left, right), (bottom, top) = self.x.at(xs).tolist(), self.y.at(ys).tolist()
        self.boxes.append(Box(left, top, round(right - left, 1), round(bottom - top, 1), round(opacity, 2)))


def across(title: str, values: ArrayLike, whole: bool = False) -> Axis:
    return Axis(title, values, LEFT, RIGHT, whole)


def up(title: str, values: ArrayLike, whole: bool = False) -> Axis:
    return Axis(title, values, BOTTOM, TOP, whole)


class Bar(NamedTuple):
    column: str
    drop: float
    share: float
    """Of the longest bar."""


class Confusion(NamedTuple):
    """Each of `rows` is a true class, with a count and its share of that class for each answer."""

    classes: list[str]
    rows: list[list[tuple[int, float]]]


def training_charts(summary: TrainingSummary) -> Iterator[Chart]:
    history = summary.history
    losses = history.training_loss, history.validation_loss
    scores = history.training_score, history.validation_score
    for title, caption, (training, validation) in (
        (_("Loss"), _("The error that training makes smaller. A rising validation curve means overfitting."), losses),
        (_("Accuracy") if history.score == "accuracy" else _("R²"), _("Higher is better."), scores),
    ):
        if not training:
            continue
        chart = Chart(title, caption, across(_("Epoch"), (0, summary.epochs), True), up(title, training + validation))
        for name, look, values in ((_("Training"), "first", training), (_("Validation"), "second", validation)):
            if values:
                chart.line(1 + summary.every * np.arange(len(values)), values, look, name)
        chart.line([history.best_epoch] * 2, (chart.y.low, chart.y.high), "guide", _("Epoch kept"))
        yield chart


def answer_charts(predicted: SplitPredictions) -> Iterator[Chart]:
    schema = predicted.model.schema
    if predicted.task is Task.CLASSIFICATION:
        yield from _class_charts(predicted)
    elif predicted.task is Task.AUTOENCODER:
        caption = _("In scaled units. The rows far to the right are the unusual ones.")
        yield _histogram(_("Reconstruction error"), caption, _("Error"), np.sqrt(predicted.squared_errors()))
    else:
        for name, truth, answers in zip(
            schema.target_names[:_MOST_TARGETS], predicted.truth.T, predicted.answers.T, strict=False
        ):
            if np.isfinite(answers).all():
                yield _against_truth(name, truth, answers)
                title, caption = _("Errors in {target}").format(target=name), _("A narrow peak at zero is best.")
                yield _histogram(title, caption, _("True value less the answer"), truth - answers)


def confusion(predicted: SplitPredictions) -> Confusion | None:
    """None if there are too many classes to read it."""
    classes = predicted.model.schema.classes
    if not 0 < len(classes) <= _MOST_CLASSES:
        return None
    counts = curves.confusion_matrix(predicted.truth, predicted.labels, len(classes)).tolist()
    return Confusion(list(classes), [[(count, count / max(1, sum(row))) for count in row] for row in counts])


def importance_bars(importance: list[Importance]) -> list[Bar]:
    found = importance[:_MOST_COLUMNS]
    return [Bar(one.column, one.drop, one.drop / found[0].drop if one.drop > 0 else 0.0) for one in found]


def _class_charts(predicted: SplitPredictions) -> Iterator[Chart]:
    chosen = curves.rarest_class(predicted.truth)
    label, positive = predicted.model.schema.classes[chosen], predicted.truth == chosen
    if roc := curves.roc_curve(positive, predicted.answers[:, chosen]):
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


class Card(NamedTuple):
    x: float
    y: float
    role: str
    name: str
    summary: str
    size: str


class Diagram(NamedTuple):
    width: float
    height: float
    cards: list[Card]
    wires: list[str]
    card_size: tuple[float, float] = (CARD_WIDTH, CARD_HEIGHT)


def diagram_of(model: Model) -> Diagram:
    graph = tidy(Graph({key: Node(node.block) for key, node in model.graph.nodes.items()}, model.graph.links))
    cards, count = {}, len(model.schema.column_inputs)
    columns = ngettext("{count:,} column", "{count:,} columns", count).format(count=count)
    for key, node in model.network.nodes.items():
        (x, y), count = graph.nodes[key].position, node.parameter_count
        weights = ngettext("{count:,} weight", "{count:,} weights", count).format(count=count)
        size = " · ".join([f"→ {shape_text(node.shape or ())}", *[weights] * bool(count)])
        summary = node.block.summary() or (columns if node.block.role == "input" else "")
        cards[key] = Card(x + _MARGIN, y + _MARGIN, node.block.role, node.block.name, summary, size)
    width = max(card.x for card in cards.values()) + CARD_WIDTH + _MARGIN
    height = max(card.y for card in cards.values()) + CARD_HEIGHT + _MARGIN / 4
    wires = [_wire(cards[link.source], cards[link.target], cards.values()) for link in graph.links]
    return Diagram(width, height, list(cards.values()), wires)


def _wire(source: Card, target: Card, cards: Iterable[Card]) -> str:
    """An SVG path. One that leads back to the next line, or past other cards, runs through the gap above its end."""
    x, y, end_x, end_y = source.x + CARD_WIDTH, source.y + CARD_HEIGHT / 2, target.x, target.y + CARD_HEIGHT / 2
    top, bottom = sorted((y, end_y))
    if end_x > x and not any(x < card.x < end_x and top - CARD_HEIGHT < card.y < bottom for card in cards):
        return f"M{x:g} {y:g}C{(x + end_x) / 2:g} {y:g} {(x + end_x) / 2:g} {end_y:g} {end_x:g} {end_y:g}"
    return f"M{x:g} {y:g}h{_BEND}V{end_y - ROW / 2:g}H{end_x - _BEND:g}V{end_y:g}H{end_x:g}"
