"""Puts the report together. A model alone gives scores, curves and settings; the other plots need its data."""

import datetime
from pathlib import Path
from typing import Any, NamedTuple

from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.data.table import Table, list_some
from engine.discovery.segments import Segmenter
from engine.encoders.base import Encoder
from engine.encoders.media import MediaEncoder
from engine.encoders.schema import Schema
from engine.errors import UserError
from engine.evaluation.assessment import Finding
from engine.evaluation.curves import class_scores
from engine.evaluation.discovery_words import segment_table
from engine.evaluation.evaluate import EvaluationData, rebuild_evaluation_data
from engine.evaluation.importance import has_importance, permutation_importance
from engine.evaluation.run import Run
from engine.evaluation.threshold import seen_rows
from engine.evaluation.tradeoff import tradeoff_of
from engine.evaluation.verdict import (
    PART_TITLES,
    assessment_table,
    class_table,
    decision_text,
    verdict_of,
)
from engine.exporters import report_charts
from engine.exporters import report_summary as summary
from engine.exporters.report_charts import diagram_of
from engine.exporters.report_forecast import forecast_charts
from engine.exporters.templating import fill_template
from engine.language import _
from engine.model import Model
from engine.progress import ProgressCallback, part
from engine.readers.cells.cell_format import KIND_TITLES
from engine.settings import choice_text, settings_of
from engine.training.history import TrainingSummary
from engine.training.recipe import Recipe

_MOST_INPUTS, _MOST_PIXELS = 30, 5
_MOST_CLASSES = 30
_FROM_DATA = ("main_columns", "pushes", "action", "rows", "importance", "confusion", "answers", "classes")


class InputFacts(NamedTuple):
    """`bars` are the heights of a small histogram, from 0 to 1. It and `gaps` need the data."""

    name: str
    kind: str
    values: str
    gaps: str
    bars: list[float]


def title_of(model: Model) -> str:
    schema = model.schema
    if model.finder:
        return _("Segments") if model.named_task is Task.SEGMENTS else _("Odd rows")
    if schema.task is Task.AUTOENCODER:
        return _("Rebuilding the data from a few features")
    if schema.by_position:
        return _("An imported network")
    return _("Predicting {target}").format(target=list_some(schema.target_names))


def listed_inputs(schema: Schema, dataset: Dataset | None) -> list[InputFacts]:
    """Pixels are all alike, so a few stand for the rest."""
    return [_input_facts(column, dataset) for column in schema.inputs[: _MOST_PIXELS if schema.shape else _MOST_INPUTS]]


def _input_facts(column: Encoder, dataset: Dataset | None) -> InputFacts:
    kind, values = column.kind, column.summary()
    if dataset is None or isinstance(column, MediaEncoder):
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


def setting_rows(model: Model, training: TrainingSummary) -> list[tuple[str, str]]:
    rows = [(_(setting.title), choice_text(getattr(training.recipe, setting.name))) for setting in settings_of(Recipe)]
    return [*rows, (_("Threshold"), decision_text(model.rule.settings))] if model.schema.classes else rows


def write_report(
    model: Model, path: Path, run: Run | None, data: Dataset | Table | None, report: ProgressCallback, rows: int = 0
) -> tuple[str, ...]:
    """It lists so many `rows` of the data, and otherwise holds summaries only."""
    table, known = (data.table, data) if isinstance(data, Dataset) else (data, None)
    settings = run.data_settings if run else None
    eval_data = rebuild_evaluation_data(model, settings, table, known, part(report, 0, 0.3)) if table else None
    dataset, schema = eval_data.dataset if eval_data else None, model.schema
    assessment, training = (model.scorecard.assessment, model.scorecard.training) if model.scorecard else (None, None)
    if rows and schema.history:
        raise UserError(_("The report of a forecast lists no rows. Save the future rows with predict."))
    if rows and eval_data is None:
        raise UserError(_("To list rows, the report needs the data that the model trained on."))
    learned = assessment is not None and Finding.NOTHING_LEARNED not in assessment.findings
    found: dict[str, Any] = {name: [] for name in _FROM_DATA}
    forecasts = forecast_charts(model, dataset, table) if schema.history and table else []
    if eval_data and not forecasts:
        found = _from_data(eval_data, learned, rows, part(report, 0.3, 1))
    text = fill_template(
        "report.html",
        title=title_of(model),
        source=dataset.table.name if dataset else "",
        today=datetime.date.today().isoformat(),
        finding=assessment and summary.finding(assessment, schema, found["main_columns"]) + summary.ranges(model),
        cautions=assessment and summary.cautions(assessment),
        figures=assessment and summary.key_figures(assessment),
        segments=segment_table(model.finder.segments) if isinstance(model.finder, Segmenter) else [],
        forecasts=forecasts,
        about_forecast=schema.history and schema.history.description,
        verdict=assessment and verdict_of(assessment),
        scores=assessment and assessment_table(assessment, textbook=bool(run and run.is_textbook)),
        parts={_(PART_TITLES[name]): scores.rows for name, scores in assessment.parts.items()}
        if assessment and not schema.history
        else {},
        training=list(report_charts.training_charts(training)) if training else [],
        settings=setting_rows(model, training) if training else [],
        diagram=diagram_of(model),
        weights=model.network.parameter_count,
        inputs=listed_inputs(schema, dataset),
        input_count=len(schema.inputs),
        left_out=left_out(dataset) if dataset else [],
        frame=report_charts,
        **found,
    )
    path.write_text(text, "utf-8")
    if eval_data or forecasts or model.origin is None:
        return ()
    if table:
        return (_("This is not the data that the model trained on, so the report has no plots of its answers."),)
    return (_("Without the training data, the report has no plots of the answers or of the columns that matter."),)


def _from_data(eval_data: EvaluationData, learned: bool, rows: int, report: ProgressCallback) -> dict[str, Any]:
    predicted, schema = eval_data.predicted, eval_data.model.schema
    if eval_data.model.finder:
        return {name: [] for name in _FROM_DATA} | {"rows": rows and summary.found_rows(eval_data, rows, report)}
    each = class_scores(predicted.truth, predicted.labels, len(schema.classes)) if schema.classes else []
    importance = permutation_importance(predicted, report) if has_importance(schema) else []
    main_columns = summary.main_columns(importance) if learned else []
    flags = learned and (len(schema.classes) == 2 or eval_data.model.rule.flagged)
    tradeoff = tradeoff_of(predicted, seen_rows(predicted)) if flags else None
    return {
        "main_columns": main_columns,
        "pushes": list(summary.pushes(eval_data, main_columns, tradeoff)) if main_columns else [],
        "action": tradeoff and summary.action(eval_data, tradeoff),
        "rows": rows and summary.listed_rows(eval_data, tradeoff, rows, main_columns),
        "importance": report_charts.importance_bars(importance),
        "confusion": report_charts.confusion(predicted),
        "answers": list(report_charts.answer_charts(predicted)),
        "classes": each and class_table(each[:_MOST_CLASSES], schema.classes),
    }
