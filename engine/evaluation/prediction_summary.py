"""What can be said of a file's predictions as a whole: how many are flagged, and the score if it has the answers."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.data.table import Table, list_some
from engine.encoders.transform import decode_numbers, input_names, true_answers
from engine.errors import UserError
from engine.evaluation.evaluate import trained_on_notices
from engine.evaluation.scores import Scores
from engine.evaluation.split_predictions import SplitPredictions
from engine.evaluation.verdict import catch_sentence, headline_text, total_cost_text
from engine.formatting import amount_text
from engine.language import _, ngettext, quoted
from engine.model import Model
from engine.prediction.action_list import classes_acted_on, rows_acted_on
from engine.prediction.predictions import Predictions
from engine.ranges import held_sentence


@dataclass(frozen=True)
class PredictionSummary:
    """`flagged` counts the rows whose answer is a class to act on. `scores` are for the rows with a true answer."""

    flagged: int | None
    scores: Scores | None
    count_sentence: str
    sentences: tuple[str, ...]


def summarise_predictions(predictions: Predictions) -> PredictionSummary:
    if predictions.schema.history:
        return PredictionSummary(None, None, "", ())
    model, predicted, share = predictions.model, _predicted(predictions), predictions.share
    scores, sentences = predicted.scores() if predicted else None, []
    if predicted and scores:
        sentences += [*_score_sentences(model, scores), *trained_on_notices(predicted, predictions.table)]
    if share is not None:
        for place, (ranges, name) in enumerate(zip(model.ranges, model.schema.target_names, strict=True)):
            sentences.append(held_sentence(ranges, name, share))
            if predicted:
                low, high = ranges.bounds(predicted.values, predicted.answers[:, place], share)
                held = ((low <= predicted.truth[:, place]) & (predicted.truth[:, place] <= high)).mean()
                sentences.append(_("In this file they hold {held:.0%}.").format(held=held))
    if not (classes := classes_acted_on(predictions)):
        return PredictionSummary(None, scores, "", tuple(sentences))
    count, names = len(rows_acted_on(predictions)), list_some([quoted(model.schema.classes[one]) for one in classes])
    flagged = _("Flagged as {names}: {count:,} of {rows:,}.").format(
        names=names, count=count, rows=len(predictions.rows)
    )
    return PredictionSummary(count, scores, flagged, tuple(sentences))


def has_inputs(model: Model, table: Table) -> bool:
    """Whether the table names every column that the model takes."""
    try:
        return table.has_header and not model.schema.by_position and bool(input_names(model.schema, table))
    except UserError:
        return False


def answers_in(model: Model, table: Table) -> Array | None:
    """As `true_answers`, or None if no row has one. An imported model's targets have no names to find them by."""
    try:
        truth = None if model.schema.by_position or not model.schema.targets else true_answers(model.schema, table)
    except UserError:
        return None
    # A column of nothing but strange labels, such as "unknown", holds no answers.
    if truth is None or not ((truth >= 0) if model.schema.classes else ~np.isnan(truth)).all(axis=1).any():
        return None
    return truth


def _predicted(predictions: Predictions) -> SplitPredictions | None:
    model, rows = predictions.model, predictions.rows[predictions.rows >= 0]
    truth = answers_in(model, predictions.table)
    if truth is None or not len(known := np.flatnonzero(~np.isnan(truth[rows]).any(axis=1))):
        return None
    if model.schema.classes and truth[rows[known]].max() < 0:
        return None
    truth, values, answers = truth[rows[known]], predictions.values[known], predictions.answers[known]
    if not model.schema.classes:
        return SplitPredictions(model, rows[known], values, truth, decode_numbers(model.schema, answers))
    return SplitPredictions(model, rows[known], values, truth[:, 0].astype(np.int64), answers)


def _score_sentences(model: Model, scores: Scores) -> list[str]:
    known = ngettext("{count:,} row has its true answer.", "{count:,} rows have their true answers.", scores.rows)
    targets = model.schema.targets
    if model.schema.classes:
        score = _("Accuracy is {score}.").format(score=headline_text(scores))
    elif len(targets) == 1:
        miss = amount_text(scores.mae, targets[0].cell_format)
        score = _("The usual miss is {miss}, and R² is {score}.").format(miss=miss, score=headline_text(scores))
    else:
        score = _("R² is {score}.").format(score=headline_text(scores))
    caught = [catch_sentence(scores.catch)] if scores.catch and any(scores.catch.rows) else []
    cost = [] if scores.cost is None else [_("Its mistakes cost {cost}.").format(cost=total_cost_text(scores))]
    return [" ".join([known.format(count=scores.rows), score, *caught, *cost])]
