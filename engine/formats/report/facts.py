"""The report's words and tables: the headline figures, the data, and the settings."""

from typing import NamedTuple

from engine.analysis.assessment import Assessment
from engine.analysis.course import Course
from engine.analysis.verdict import SCORE_WORDS, headline_text, score_text
from engine.blocks.base import shape_text
from engine.data.cells.dates import date_text
from engine.data.cells.spelling import KIND_TITLES, Kind
from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.data.schema import CategoryInput, Input, NumberInput, PictureInput, Schema
from engine.data.table import list_some
from engine.language import N_, _, grouped
from engine.model import Model
from engine.numerals import number_text, precise_text
from engine.settings import settings_of, value_text
from engine.training.recipe import Recipe

_MOST_INPUTS, _MOST_PIXELS = 30, 5
JUDGED_ROWS = {
    "control": N_("Control rows, which were kept out of training"),
    "validation": N_("Validation rows, which chose the best epoch"),
    "training": N_("Training rows, which the network has seen"),
}


class Figure(NamedTuple):
    title: str
    value: str
    note: str


class InputFacts(NamedTuple):
    """`bars` are the heights of a small histogram, from 0 to 1. It and `gaps` need the data."""

    name: str
    kind: str
    values: str
    gaps: str
    bars: list[float]


def title_of(schema: Schema) -> str:
    if schema.task is Task.AUTOENCODER:
        return _("Rebuilding the data from a few features")
    if schema.by_position:
        return _("An imported network")
    return _("Predicting {target}").format(target=list_some(schema.target_names))


def headline_figures(assessment: Assessment) -> list[Figure]:
    scores = assessment.scores
    name = "r2" if scores.accuracy is None else "accuracy"
    note = ""
    if scores.interval and assessment.judged != "training":
        low, high = (score_text(name, end) for end in scores.interval)
        note = _("Likely {low} to {high}").format(low=low, high=high)
    figures = [Figure(_(SCORE_WORDS[name][0]), headline_text(scores), note)]
    if assessment.linear:
        linear = headline_text(assessment.linear.scores)
        figures.append(Figure(_("Linear model"), linear, _("A simpler method on the same rows")))
    return [
        *figures,
        Figure(_("Constant guess"), headline_text(assessment.constant), _("Always the same answer")),
        Figure(_("Rows scored"), grouped(scores.rows), _(JUDGED_ROWS[assessment.judged])),
    ]


def listed_inputs(schema: Schema, dataset: Dataset | None) -> list[InputFacts]:
    """Pixels are all alike, so a few stand for the rest."""
    return [_input_facts(column, dataset) for column in schema.inputs[: _MOST_PIXELS if schema.shape else _MOST_INPUTS]]


def _input_facts(column: Input, dataset: Dataset | None) -> InputFacts:
    if isinstance(column, CategoryInput):
        kind, values = Kind.CATEGORY, list_some(column.categories)
    elif isinstance(column, NumberInput):
        kind, values = column.kind, ""
        if column.low is not None and column.high is not None:
            text = date_text if kind is Kind.DATE else precise_text
            values = _("{low} to {high}").format(low=text(column.low), high=text(column.high))
    else:
        kind = Kind.PICTURE if isinstance(column, PictureInput) else Kind.SOUND
        return InputFacts(column.name, _(KIND_TITLES[kind]), shape_text(column.shape), "", [])
    if dataset is None:
        return InputFacts(column.name, _(KIND_TITLES[kind]), values, "", [])
    profile = dataset.column(column.name)
    bars = [count / max(*profile.histogram, 1) for count in profile.histogram]
    gaps = f"{profile.missing / dataset.table.rows:.1%}" if profile.missing else "–"
    return InputFacts(column.name, _(KIND_TITLES[kind]), values, gaps, bars)


def left_out(dataset: Dataset) -> list[tuple[str, str]]:
    """Some names for each reason."""
    names: dict[str, list[str]] = {}
    for name, reason in dataset.left_out.items():
        names.setdefault(reason, []).append(name)
    return [(list_some(own), reason) for reason, own in names.items()]


def setting_rows(model: Model, course: Course) -> list[tuple[str, str]]:
    rows = [(_(setting.title), value_text(getattr(course.recipe, setting.name))) for setting in settings_of(Recipe)]
    return [*rows, (_("Threshold"), number_text(model.threshold))] if len(model.schema.classes) == 2 else rows
