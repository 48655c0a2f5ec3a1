"""The error Q worked out row by row: the true Y, the answer y and the miss e = y − Y."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Rows
from engine.data.choices import Task
from engine.errors import UserError
from engine.evaluation.assessment import Part
from engine.evaluation.evaluate import predict_splits
from engine.evaluation.scores import Scores
from engine.language import N_, _
from engine.progress import ProgressCallback, ignore
from engine.teaching.neuron import Numbers
from engine.teaching.scene import Scene
from engine.training.warm_start import with_earlier_split

MOST_WORK = 2e10

_NO_TARGET = N_("This view needs a table with a column to predict. Open one, or choose points in Play.")


@dataclass(frozen=True, eq=False)
class Misses:
    """`truth` and `answers` are [rows, outputs], and `names` those of the outputs. `scores` are the ones in Results."""

    rows: Rows
    names: tuple[str, ...]
    truth: Numbers
    answers: Numbers
    scores: Scores

    @property
    def misses(self) -> Numbers:
        return self.answers - self.truth


def find_misses(scene: Scene, part: Part, report: ProgressCallback = ignore) -> Misses:
    """For a class, Y is 1 or 0 and y is its probability. Of two classes, the second tells all."""
    model, schema = scene.model, scene.model.schema
    if not (scene.dataset and scene.probe_rows) or scene.probe_rows.targets is None or schema.task is Task.FORECAST:
        raise UserError(_(_NO_TARGET))
    dataset = with_earlier_split(scene.dataset, model.origin)
    count = len(getattr(dataset.split, part))
    if not count:
        raise UserError(_("No rows are held back for validation. Set some aside in the Data tab."))
    if count * model.network.work_per_row > MOST_WORK:
        raise UserError(_("This network is too large to work Q out here. Results has the totals."))
    with np.errstate(all="ignore"):
        predicted = predict_splits(model, dataset, report, [part])[part]
        if not schema.classes:
            # The split may be that of another target, whose rows can have gaps in this one.
            predicted = predicted.only(np.flatnonzero(np.isfinite(predicted.truth).all(axis=1)))
            if not len(predicted.rows):
                raise UserError(_(_NO_TARGET))
        truth, answers, names = predicted.truth, predicted.answers.astype(np.float64), schema.target_names
        if not np.isfinite(answers).all():
            raise UserError(_("The weights have grown too large to work with. Train again with a lower learning rate."))
        if schema.classes:
            first = int(len(schema.classes) == 2 and (truth >= 0).all())
            truth = truth[:, None] == np.arange(first, len(schema.classes))
            answers, names = answers[:, first:], tuple(f"{names[0]} = {name}" for name in schema.classes[first:])
        return Misses(predicted.rows, names, truth.astype(np.float64), answers, predicted.scores())
