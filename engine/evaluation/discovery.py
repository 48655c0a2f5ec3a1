"""What Find odd rows and Find segments found in the whole table, and the model's part that finds it again."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from engine.arrays import evenly
from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.discovery.oddness import OddRowFinder, oddness_of
from engine.discovery.segments import Segmenter
from engine.evaluation.assessment import Assessment, Discovery, Finding, NextStep
from engine.evaluation.split_predictions import SplitPredictions
from engine.model import Model
from engine.prediction.odd_cells import find_odd_cells
from engine.progress import ProgressCallback
from engine.threads import one_blas_thread

_MOST_CELLS, _FEWEST_ROWS = 400_000, 1000
_ROWS_FOR_ODDNESS, _ROWS_FOR_SEGMENTS = 20_000, 6000
_MOST_BLAMED, _MOST_NAMED = 1000, 3


def discover(
    model: Model, dataset: Dataset, splits: Sequence[SplitPredictions], scored: Assessment, report: ProgressCallback
) -> tuple[Model, Assessment]:
    """With no answers to give away, every part of the split counts. How well rows are rebuilt is beside the point."""
    values, features, answers = (
        np.concatenate([getattr(predicted, name) for predicted in splits]) for name in ("values", "truth", "answers")
    )
    schema, rows, asked = model.schema, dataset.table.rows, dataset.settings.segments
    finds_segments = dataset.settings.task is Task.SEGMENTS
    most = np.clip(_MOST_CELLS // features.shape[1], _FEWEST_ROWS, _ROWS_FOR_SEGMENTS)
    some = np.random.default_rng(0).permutation(len(values))[: most if finds_segments else _ROWS_FOR_ODDNESS]
    if finds_segments:
        with one_blas_thread():
            segmenter = Segmenter.fit(schema, features[some], answers[some], asked, report)
        segmenter = segmenter.described(schema, values, answers)
        model, found = replace(model, finder=segmenter), Discovery(rows, segments=segmenter.segments, asked=asked)
    else:
        finder = OddRowFinder.fit(schema, values[some], answers[some], rows)
        model = replace(model, finder=finder)
        odd = np.flatnonzero(oddness_of(finder.surprisals(schema, values, answers)) > finder.bar)
        blamed = evenly(odd, _MOST_BLAMED)
        counts = np.bincount(find_odd_cells(model, values[blamed], report, answers[blamed]).surprisals.argmax(axis=1))
        named = tuple(schema.input_names[place] for place in np.argsort(-counts)[:_MOST_NAMED] if counts[place])
        # Of a very large table only a sample was scored.
        found = Discovery(rows, round(len(odd) * rows / len(values)), named, finder.bar)
    diverged = Finding.DIVERGED in scored.findings
    findings, step = ((Finding.DIVERGED,), NextStep.LOWER_RATE) if diverged else ((), NextStep.USE)
    return model, msgspec.structs.replace(scored, discovery=found, findings=findings, step=step, overfit_epoch=None)
