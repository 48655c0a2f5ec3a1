"""Scores a trained model on each part of its data, beside the baselines."""

from collections.abc import Sequence

import numpy as np

from engine.analysis.assessment import PARTS, Assessment, Part
from engine.analysis.baselines import constant_guess, linear_baseline
from engine.analysis.comparison import beats, follows_truth
from engine.analysis.findings import FEWEST_TO_JUDGE, with_findings
from engine.analysis.outcome import Outcome, answer_rows
from engine.analysis.threshold import DEFAULT_THRESHOLD
from engine.data.dataset import Dataset
from engine.model import Model
from engine.progress import Report, ignore, part
from engine.training.history import History

_MOST_TRAINING_CELLS = 2**25
"""Beyond so many answers, the training score comes from a sample: an autoencoder's answers are as wide as its rows."""


def outcomes_by_part(
    model: Model, dataset: Dataset, report: Report = ignore, wanted: Sequence[Part] = PARTS
) -> dict[Part, Outcome]:
    """The parts that have rows. They are encoded together, since the cost lies mostly in each column."""
    from engine.data.encoding import encode_inputs, true_answers

    parts = {name: rows for name in wanted if len(rows := getattr(dataset.split, name))}
    most = max(1000, _MOST_TRAINING_CELLS // int(np.prod(model.schema.output_shape)))
    if len(parts.get("training", ())) > most:
        parts["training"] = np.sort(np.random.default_rng(0).permutation(parts["training"])[:most])
    every = np.concatenate(list(parts.values()))
    values = encode_inputs(model.schema, dataset.table, every, part(report, 0, 0.4)).values
    targets = true_answers(model.schema, dataset.table, every)
    outcomes, first = {}, 0
    for name, rows in parts.items():
        span = slice(first, first := first + len(rows))
        stage = part(report, 0.4 + 0.6 * span.start / len(every), 0.4 + 0.6 * span.stop / len(every))
        answering = model.validated if name == "validation" else model
        outcomes[name] = answer_rows(answering, rows, values[span], targets[span], stage)
    return outcomes


def score_parts(outcomes: dict[Part, Outcome], linear_threshold: float, report: Report = ignore) -> Assessment:
    """The scores and the baselines, without findings."""
    training, judged = outcomes["training"], _judged(outcomes)
    # The linear model gets every row that the network had.
    shared = judged is not outcomes.get("validation") and _saw_validation(judged.model)
    taught = [outcome for name, outcome in outcomes.items() if name == "training" or (shared and name == "validation")]
    scores = {name: outcome.scores() for name, outcome in outcomes.items()}
    return Assessment(
        scores["training"],
        scores.get("validation"),
        scores.get("control"),
        constant_guess(training, judged).scores(),
        # On its own training rows a linear model is no yardstick, since it may have memorised them too.
        None if judged is training else linear_baseline(taught, judged, linear_threshold, report),
        threshold=judged.model.threshold,
    )


def assess(outcomes: dict[Part, Outcome], history: History, report: Report = ignore) -> Assessment:
    scored, judged = score_parts(outcomes, DEFAULT_THRESHOLD, report), _judged(outcomes)
    model = judged.model
    if len(judged.rows) < FEWEST_TO_JUDGE:
        learned = scored.scores.headline > scored.constant.headline + 0.05
    else:
        learned = beats(judged, constant_guess(outcomes["training"], judged)) and follows_truth(judged)
    seen_elsewhere = model.origin is not None and model.origin.saw_other_data
    return with_findings(
        scored,
        history,
        learned=learned,
        has_hidden_layer=any(node.parameters for node in model.network.nodes.values() if node.block.role == "hidden"),
        seen_before=seen_elsewhere or (scored.judged == "validation" and _saw_validation(model)),
        classes=len(model.schema.classes),
    )


def _saw_validation(model: Model) -> bool:
    return model.origin is not None and model.origin.saw_validation


def _judged(outcomes: dict[Part, Outcome]) -> Outcome:
    return outcomes.get("control") or outcomes.get("validation") or outcomes["training"]
