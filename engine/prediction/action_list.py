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
from engine.prediction.occlusion import excerpts
from engine.prediction.predictions import NOTICE, Predictions, make_room, probability_name
from engine.prediction.reasons import Reasons, fact_text, find_reasons
from engine.progress import ProgressCallback, ignore, part
from engine.readers.cells.runtime import label_key

CONFIDENCE = "confidence"
MOST_REASONS = 100
_ROWS_TO_TELL_APART = 200


def action_list(
    predictions: Predictions, query: RowQuery, reasons: int = 0, report: ProgressCallback = ignore
) -> Predictions:
    """The rows that the query finds, with so many reasons each."""
    asked, query = query, ranked(query, predictions)
    if asked.sort is None and query.sort == CONFIDENCE and CONFIDENCE not in predictions.added:
        predictions = with_confidence(predictions)
    if query != RowQuery():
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
    if len(classes) > 2 and not flagged:
        return CONFIDENCE
    if classes:
        return probability_name(classes[predictions.model.rule.acted_on])
    answers = [name for name in predictions.added if name != NOTICE]
    return answers[0 if predictions.schema.targets else -1]


def classes_acted_on(predictions: Predictions) -> tuple[int, ...]:
    """Those that the model flags, or else the positive one of two."""
    rule = predictions.model.rule
    return rule.flagged or ((rule.positive,) if len(predictions.schema.classes) == 2 else ())


def rows_acted_on(predictions: Predictions) -> Rows:
    """The rows of the frame whose answer is one of `classes_acted_on`."""
    if not (classes := classes_acted_on(predictions)):
        return np.zeros(0, np.int64)
    return np.flatnonzero(predictions.rows >= 0)[np.isin(predictions.model.labels(predictions.answers), classes)]


def with_reasons(predictions: Predictions, count: int, report: ProgressCallback = ignore) -> Predictions:
    """Adds reason_1 to reason_N, strongest first, and reason_1_<target> and so on for each further target.

    A model of fewer columns leaves the last ones empty.
    """
    if predictions.schema.history:
        raise UserError(_("A forecast comes from the past of its series, and has no columns to give as reasons."))
    if not 1 <= count <= MOST_REASONS:
        raise UserError(_("Ask for 1 to {most} reasons, not {count}.").format(most=MOST_REASONS, count=count))
    model, added, found = predictions.model, [], []
    # Those of the first target have the same names as an only target's.
    suffixes = ["", *(f"_{name}" for name in model.schema.target_names[1:])]
    for target, suffix in enumerate(suffixes):
        stage = part(report, target / len(suffixes), (target + 1) / len(suffixes))
        found.append(reasons := find_reasons(model, predictions.values, part(stage, 0, 0.8), target))
        cells = telling_cells(predictions, reasons, count, part(stage, 0.8, 1))
        sentences = reasons.sentences(count, own_names(predictions, reasons), cells)
        sentences += [[]] * (count - len(sentences))
        added += [pl.Series(f"reason_{number}{suffix}", own, pl.String) for number, own in enumerate(sentences, 1)]
    return replace(_with_columns(predictions, added), target_reasons=tuple(found))


def telling_cells(
    predictions: Predictions, reasons: Reasons, count: int, report: ProgressCallback = ignore
) -> list[list[str | None]]:
    """The cells of the reasons' columns. A text among a row's `count` strongest is cut to the words that moved it."""
    rows, strongest = predictions.rows[predictions.rows >= 0], reasons.strongest(count)
    cells = [predictions.table.column(name, rows).to_list() for name in own_names(predictions, reasons)]
    for name in predictions.schema.text_names:
        column = reasons.columns.index(name)
        places, own = np.flatnonzero((strongest == column).any(axis=1)), cells[column]
        texts, signs = [own[place] or "" for place in places], np.sign(reasons.contributions[places, column])
        cut = excerpts(
            predictions.model, predictions.values[places], name, texts, reasons.outputs[places], signs, report
        )
        for place, excerpt in zip(places, cut, strict=True):
            own[place] = excerpt
    return cells


def with_confidence(predictions: Predictions) -> Predictions:
    """Adds the probability of each row's own answer, which tells the rows that a person should check."""
    if not predictions.schema.classes:
        raise UserError(_("Confidence is for models that predict classes. For numbers, ask for a range."))
    answers = predictions.answers
    own = answers[np.arange(len(answers)), predictions.model.labels(answers)]
    added = _with_columns(predictions, [pl.Series(CONFIDENCE, own)])
    # Beside the answer, since dozens of probabilities may follow.
    order = (added.added[0], CONFIDENCE, *added.added[1:-1])
    frame = added.frame.drop(order).hstack(added.frame.select(order))
    return replace(added, frame=frame, added=order)


def _with_columns(predictions: Predictions, columns: list[pl.Series]) -> Predictions:
    """Each column has a value for each row that has an answer, or none at all."""
    answered, names = np.flatnonzero(predictions.rows >= 0), [column.name for column in columns]
    whole = [one.clear(len(predictions.rows)).scatter(answered[: len(one)], one) for one in columns]
    frame, renaming = make_room(predictions.frame, names)
    notices = (*predictions.notices, *renaming)
    return replace(predictions, frame=frame.hstack(whole), added=(*predictions.added, *names), notices=notices)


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
