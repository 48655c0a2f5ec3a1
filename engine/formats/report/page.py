"""Puts the report together. A model alone gives scores, curves and settings; the other plots need its data."""

import datetime
from pathlib import Path
from typing import Any

from engine.analysis.curves import class_scores
from engine.analysis.importance import has_importance
from engine.analysis.run import Run, saved_assessment, saved_course
from engine.analysis.study import Study, study_again
from engine.analysis.verdict import PART_TITLES, assessment_table, class_table, verdict_of
from engine.data.dataset import Dataset
from engine.data.table import Table
from engine.formats.report import charts, facts, plots
from engine.formats.report.diagram import diagram_of
from engine.formats.templating import fill_template
from engine.language import _
from engine.model import Model
from engine.progress import Report, part

_MOST_CLASSES = 30


def write_report(
    model: Model, path: Path, run: Run | None, data: Dataset | Table | None, report: Report
) -> tuple[str, ...]:
    table, known = (data.table, data) if isinstance(data, Dataset) else (data, None)
    settings = run.data_settings if run else None
    study = study_again(model, settings, table, known, part(report, 0, 0.3)) if table else None
    dataset, schema = study.dataset if study else None, model.schema
    assessment, course = saved_assessment(model), saved_course(model)
    text = fill_template(
        "report.html",
        title=facts.title_of(schema),
        source=dataset.table.name if dataset else "",
        today=datetime.date.today().isoformat(),
        figures=facts.headline_figures(assessment) if assessment else [],
        verdict=assessment and verdict_of(assessment),
        scores=assessment and assessment_table(assessment),
        parts={_(PART_TITLES[name]): scores.rows for name, scores in assessment.parts.items()} if assessment else {},
        training=list(plots.training_charts(course)) if course else [],
        settings=facts.setting_rows(model, course) if course else [],
        diagram=diagram_of(model),
        weights=model.network.parameter_count,
        inputs=facts.listed_inputs(schema, dataset),
        input_count=len(schema.inputs),
        left_out=facts.left_out(dataset) if dataset else [],
        frame=charts,
        **_from_data(study, part(report, 0.3, 1)),
    )
    path.write_text(text, "utf-8")
    if study or model.origin is None:
        return ()
    if table:
        return (_("This is not the data that the model trained on, so the report has no plots of its answers."),)
    return (_("Without the training data, the report has no plots of the answers or of the columns that matter."),)


def _from_data(study: Study | None, report: Report) -> dict[str, Any]:
    if study is None:
        return {"importance": [], "confusion": None, "answers": [], "classes": []}
    outcome, schema = study.outcome, study.model.schema
    each = class_scores(outcome.truth, outcome.labels, len(schema.classes)) if schema.classes else []
    return {
        "importance": plots.importance_bars(outcome, report) if has_importance(schema) else [],
        "confusion": plots.confusion(outcome),
        "answers": list(plots.answer_charts(outcome)),
        "classes": each and class_table(each[:_MOST_CLASSES], schema.classes),
    }
