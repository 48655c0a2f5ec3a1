"""Scores a model on a table that has the true answers."""

from dataclasses import dataclass

import numpy as np

from engine.analysis.outcome import Outcome, answer_rows
from engine.analysis.scores import Array, Scores
from engine.data.choices import Task
from engine.data.table import Table
from engine.errors import UserError
from engine.language import _, ngettext
from engine.model import Model
from engine.progress import Report, ignore, part


@dataclass(frozen=True)
class Evaluation:
    scores: Scores
    outcome: Outcome
    notices: tuple[str, ...]


def evaluate_table(model: Model, table: Table, report: Report = ignore) -> Evaluation:
    """Rows without a readable target are set aside, with a notice."""
    from engine.data.encoding import encode_inputs, true_answers

    targets = true_answers(model.schema, table)
    blank = np.isnan(targets).any(axis=1)
    rows = np.flatnonzero(~blank)
    if not len(rows):
        message = _("{name} has no row with a true answer to score against. Fill in the target, or use predict.")
        raise UserError(message.format(name=table.name))
    encoded = encode_inputs(model.schema, table, rows, part(report, 0, 0.5))
    outcome = answer_rows(model, rows, encoded.values, targets[rows], part(report, 0.5, 1))
    notices = [*table.notices, *encoded.notices, *_notices(outcome, table, np.flatnonzero(blank))]
    return Evaluation(outcome.scores(), outcome, tuple(notices))


def _notices(outcome: Outcome, table: Table, blank: Array) -> list[str]:
    notices = []
    if len(blank):
        message = ngettext(
            "{count} row has no readable target and is not scored ({place}).",
            "{count} rows have no readable target and are not scored ({place}).",
            len(blank),
        )
        notices.append(message.format(count=len(blank), place=table.place(blank)))
    if outcome.task is Task.CLASSIFICATION and len(strange := outcome.rows[outcome.truth < 0]):
        message = ngettext(
            "{count} row is of a class that the model never saw, and counts as wrong ({place}).",
            "{count} rows are of classes that the model never saw, and count as wrong ({place}).",
            len(strange),
        )
        notices.append(message.format(count=len(strange), place=table.place(strange)))
    if outcome.model.origin and outcome.model.origin.digest == table.digest:
        notices.append(_("The model was trained on this data, so this is not a control score: new rows may do worse."))
    return notices
