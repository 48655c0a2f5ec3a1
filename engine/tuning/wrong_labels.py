"""Finds the pictures whose label is probably wrong, from answers that did not learn from the picture in question."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Rows, evenly
from engine.data.dataset import Dataset
from engine.encoders.media import PictureEncoder
from engine.encoders.schema import Schema
from engine.encoders.transform import true_answers
from engine.evaluation.assessment import Part
from engine.evaluation.evaluate import predict_splits
from engine.evaluation.linear import fit_logistic
from engine.graph.frozen import frozen_starts
from engine.language import _, ngettext
from engine.model import Model
from engine.progress import ProgressCallback, ignore, part
from engine.threads import one_blas_thread
from engine.training.plan import plan_training
from engine.training.recipe import TrainingSettings
from engine.training.trainer import Trainer
from engine.tuning.cross_validation import cross_validation_folds

NETWORK_FOLDS, _PROBE_FOLDS, _MOST_PROBE_ROWS = 3, 5, 3000
_FEATURE_NORM = 2.5
"""The length of a typical row of features. It sets how strongly the linear probe is held back from fitting noise."""
_LEAST_PROBABILITY, _LEAST_ODDS = 0.5, 4
"""Of the answer, and how many times as probable as the label it must be."""
_LEAST_AGREEMENT, _LEAST_WITNESSES = 0.75, 10
"""So many other answers of about the same sureness must have agreed with their labels, in this share."""


class Suspect(NamedTuple):
    """A row of the table, and the class that it probably belongs to."""

    row: int
    label: str
    answer: str
    probability: float


@dataclass(frozen=True)
class LabelCheck:
    """`checked` of the `labelled` pictures had an answer that did not learn from them. The surest come first."""

    suspects: list[Suspect]
    checked: int
    labelled: int

    @property
    def is_whole(self) -> bool:
        return self.checked == self.labelled

    @property
    def sentence(self) -> str:
        count = len(self.suspects)
        found = ngettext("{count:,} label is probably wrong.", "{count:,} labels are probably wrong.", count)
        scope = _("Pictures checked: {checked:,} of {labelled:,}.").format(checked=self.checked, labelled=self.labelled)
        if not self.checked:
            return scope
        return (found.format(count=count) if count else _("No label looks wrong.")) + " " + scope


def has_label_check(schema: Schema) -> bool:
    return isinstance(schema.media, PictureEncoder) and bool(schema.classes)


def check_labels(
    model: Model, dataset: Dataset, retraining: TrainingSettings | None = None, report: ProgressCallback = ignore
) -> LabelCheck:
    """`dataset` is the one that the model trained on.

    On a frozen pretrained network, every picture is checked by a cross-validated linear probe of its features.
    Otherwise only the held-out ones are, unless the network may be trained anew on folds, with `retraining`.
    """
    split = dataset.split
    labelled = np.concatenate([split.training, split.validation, split.control])
    if _has_pretrained_features(model):
        answered = [_by_linear_probe(model, dataset, labelled, report)]
    elif retraining:
        answered = [*_held_out(model, dataset, ["control"], ignore), *_by_folds(model, dataset, retraining, report)]
    else:
        knows_validation = model.validated.origin and model.validated.origin.saw_validation
        answered = _held_out(model, dataset, ["control"] if knows_validation else ["validation", "control"], report)
    if not answered:
        return LabelCheck([], 0, len(labelled))
    rows, answers = map(np.concatenate, zip(*answered, strict=True))
    truth, classes = _truth(model, dataset, rows), model.schema.classes
    suspects = [
        Suspect(int(rows[place]), classes[truth[place]], classes[answers[place].argmax()], float(answers[place].max()))
        for place in suspicious(answers, truth)
    ]
    return LabelCheck(suspects, len(rows), len(labelled))


def suspicious(answers: Array, truth: Array) -> Array:
    """The places where another class is far more probable than the label, and answers that sure are usually right."""
    known = truth.clip(0)
    best, counts = answers.argmax(axis=1), np.bincount(known, minlength=answers.shape[1])
    odds = answers.max(axis=1) / np.maximum(answers[np.arange(len(truth)), known], 1e-30)
    # A common class is more probable than a rare one whatever the picture shows.
    odds /= np.maximum(counts[best] / counts[known], 1)
    # If a class is seldom recognised, or an answer seldom right, a miss says nothing of the label.
    hits = np.bincount(known, best == truth, len(counts))
    is_learned = (2 * hits[known] >= counts[known]) & (2 * hits[best] >= np.bincount(best)[best])
    is_unlike = (truth >= 0) & is_learned & (odds >= _LEAST_ODDS) & (answers.max(axis=1) >= _LEAST_PROBABILITY)
    order = np.argsort(-answers.max(axis=1), kind="stable")
    agreeing = np.cumsum((best == truth)[order])
    # Among the answers that are at least as sure, and a few more, since the surest have hardly any such.
    ends = np.minimum(np.arange(len(order)) + _LEAST_WITNESSES, len(order) - 1)
    is_trusted = (agreeing[ends] >= _LEAST_AGREEMENT * ends) & (ends >= _LEAST_WITNESSES)
    return order[is_trusted & is_unlike[order]]


def _truth(model: Model, dataset: Dataset, rows: Rows) -> Array:
    return true_answers(model.schema, dataset.table, rows)[:, 0].astype(np.int64)


def _has_pretrained_features(model: Model) -> bool:
    """Whether the pictures become vectors through weights that never saw these labels."""
    if not (model.split and model.split.streams) or len(model.split.head_schema.shape or ()) != 1:
        return False
    [start] = frozen_starts(model.network).values()
    return all(model.graph.nodes[key].pretrained for key in start if model.network.nodes[key].parameters)


def _by_linear_probe(model: Model, dataset: Dataset, rows: Rows, report: ProgressCallback) -> tuple[Rows, Array]:
    truth = _truth(model, dataset, rows)
    # Rows of one class then take the folds in turn.
    order = np.argsort(truth, kind="stable")[np.count_nonzero(truth < 0) :]
    rows, truth = rows[order], truth[order]
    features = model.encode(dataset.table, rows, part(report, 0, 0.8))[1].values
    features -= features.mean(axis=0)
    features *= _FEATURE_NORM / (np.linalg.norm(features, axis=1).mean() or 1)
    answers = np.empty((len(rows), len(model.schema.classes)))
    folds = np.arange(len(rows)) % _PROBE_FOLDS
    with one_blas_thread():
        for fold in np.unique(folds):
            taught = evenly(np.flatnonzero(folds != fold), _MOST_PROBE_ROWS)
            probe = fit_logistic(features[taught], truth[taught], answers.shape[1])
            answers[folds == fold] = probe(features[folds == fold])
            report(0.8 + 0.2 * (fold + 1) / _PROBE_FOLDS)
    return rows, answers


def _held_out(model: Model, dataset: Dataset, parts: list[Part], report: ProgressCallback) -> list[tuple[Rows, Array]]:
    if not any(len(getattr(dataset.split, name)) for name in parts):
        return []
    return [(own.rows, own.answers) for own in predict_splits(model, dataset, report, parts).values()]


def _by_folds(
    model: Model, dataset: Dataset, settings: TrainingSettings, report: ProgressCallback
) -> list[tuple[Rows, Array]]:
    answered = []
    for number, fold in enumerate(cross_validation_folds(dataset, NETWORK_FOLDS)):
        plan = plan_training(fold, model.graph, settings)
        plan.require_trainable()
        with Trainer(plan) as trainer:
            for progress in trainer.run():
                report((number + progress.fraction) / NETWORK_FOLDS)
            [(rows, own)] = _held_out(trainer.model(), fold, ["control"], ignore)
        # A rare class may be missing from a fold's model, which then has no opinion on it.
        answers = np.zeros((len(rows), len(model.schema.classes)))
        answers[:, [model.schema.classes.index(name) for name in plan.schema.classes]] = own
        is_known = np.isin(np.array(model.schema.classes)[_truth(model, dataset, rows)], plan.schema.classes)
        answered.append((rows[is_known], answers[is_known]))
    return answered
