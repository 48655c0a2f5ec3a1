"""Predictions as a list to act on: the rows that matter, in order, each with its reasons."""

from dataclasses import replace

import numpy as np
import polars as pl

from engine.arrays import Rows
from engine.data.profile import names_rows
from engine.data.row_query import RowFinder, RowQuery
from engine.data.table import name_lines
from engine.encoders.transform import input_names
from engine.errors import UserError
from engine.language import _
from engine.prediction.predictions import NOTICE, Predictions, make_room, probability_name
from engine.prediction.reasons import Reasons, fact_text, find_reasons
from engine.progress import ProgressCallback, ignore, part
from engine.readers.cells.runtime import label_key

MOST_REASONS = 100
_ROWS_TO_TELL_APART = 200


def action_list(
    predictions: Predictions, query: RowQuery, reasons: int = 0, report: ProgressCallback = ignore
) -> Predictions:
    """The rows that the query finds, with so many reasons each."""
    if (query := ranked(query, predictions)) != RowQuery():
        finder = RowFinder(predictions.frame, predictions.table)
        predictions = predictions.only(finder.find(query, report=part(report, 0, 0.1)))
    return with_reasons(predictions, reasons, part(report, 0.1, 1)) if reasons else predictions


def ranked(query: RowQuery, predictions: Predictions) -> RowQuery:
    """A query for the top rows that names no column goes by the score, highest first."""
    is_vague = query.sort is None and (query.top is not None or query.descending)
    return replace(query, sort=score_column(predictions), descending=True) if is_vague else query


def score_column(predictions: Predictions) -> str:
    """The added column that is highest for the rows to look at first."""
    classes, flagged = predictions.schema.classes, predictions.model.rule.flagged
    if classes:
        return probability_name(classes[(*flagged, -1)[0]])
    answers = [name for name in predictions.added if name != NOTICE]
    return answers[0 if predictions.schema.targets else -1]


def classes_acted_on(predictions: Predictions) -> tuple[int, ...]:
    """Those that the model flags, or else the second of two."""
    return predictions.model.rule.flagged or ((1,) if len(predictions.schema.classes) == 2 else ())


def rows_acted_on(predictions: Predictions) -> Rows:
    """The rows of the frame whose answer is one of `classes_acted_on`."""
    if not (classes := classes_acted_on(predictions)):
        return np.zeros(0, np.int64)
    return np.flatnonzero(predictions.rows >= 0)[np.isin(predictions.model.labels(predictions.answers), classes)]


def with_reasons(predictions: Predictions, count: int, report: ProgressCallback = ignore) -> Predictions:
    """Adds reason_1 to reason_N, strongest first. A model of fewer columns leaves the last ones empty."""
    if predictions.schema.history:
        raise UserError(_("A forecast comes from the past of its series, and has no columns to give as reasons."))
    if not 1 <= count <= MOST_REASONS:
        raise UserError(_("Ask for 1 to {most} reasons, not {count}.").format(most=MOST_REASONS, count=count))
    reasons = find_reasons(predictions.model, predictions.values, part(report, 0, 0.95))
    names, answered = own_names(predictions, reasons), np.flatnonzero(predictions.rows >= 0)
    cells = [predictions.table.column(name, predictions.rows[answered]).to_list() for name in names]
    added_names = [f"reason_{number + 1}" for number in range(count)]
    added = [pl.Series(name, [None] * len(predictions.rows), pl.String) for name in added_names]
    for column, sentences in zip(added, reasons.sentences(count, names, cells), strict=False):
        column.scatter(answered, pl.Series(sentences, dtype=pl.String))
    frame, renaming = make_room(predictions.frame, added_names)
    return replace(
        predictions,
        frame=frame.hstack(added),
        added=(*predictions.added, *added_names),
        notices=(*predictions.notices, *renaming),
        reasons=reasons,
    )


def row_title(predictions: Predictions, row: int) -> str:
    """A row of the frame by its line, and by its cell in the first column that tells rows apart and is no input."""
    table, schema, line = predictions.table, predictions.schema, name_lines(predictions.lines[row : row + 1])
    used = {label_key(name) for name in (*input_names(schema, table), *schema.target_names)}
    for name in sorted((name for name in table.names if label_key(name) not in used), key=lambda n: not names_rows(n)):
        first = table.cells[name].head(_ROWS_TO_TELL_APART)
        if predictions.rows[row] >= 0 and (names_rows(name) or first.n_unique() > 0.9 * len(first)):
            return f"{fact_text(name, table.cells[int(predictions.rows[row]), name])} · {line}"
    return f"{table.name} · {line}"


def own_names(predictions: Predictions, reasons: Reasons) -> list[str]:
    """The predicted table's own name for each of the reasons' columns."""
    schema = predictions.schema
    names = dict(zip(schema.input_names, input_names(schema, predictions.table), strict=True))
    return [names[column] for column in reasons.columns]
