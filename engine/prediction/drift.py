"""Whether a new table as a whole differs from the training data. That is said once, and not on each of its rows."""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Rows, evenly, spans_of
from engine.data.table import Table, list_some
from engine.encoders.category import CategoryEncoder
from engine.encoders.flags import Flag, Problem, flag_notices
from engine.encoders.number import NumberEncoder
from engine.encoders.transform import Encoded, input_names
from engine.jit.kernel import Floats
from engine.language import _
from engine.model import Model
from engine.readers.cells.runtime import UNKNOWN

FEWEST_ROWS = 20
LEAST_SHIFT = 0.15
"""The Kolmogorov–Smirnov distance that counts as drift, beyond what the two samples' sizes explain."""
_CHANCE = 1.63
"""The distance's critical value at 1%."""
_MOST_ROWS, _MOST_CELLS = 5000, 500_000
_OF_READING = (Problem.UNREADABLE, Problem.MISFIT)


class Drift(NamedTuple):
    """`columns` have drifted, the furthest first. `flags` are those that still set some rows apart from the rest."""

    columns: tuple[str, ...]
    flags: tuple[Flag, ...]

    def notices(self, encoded: Encoded, table: Table, rows: Rows | None) -> list[str]:
        """Those of the encoding of these `rows`, with one sentence on drift in place of the flags that are gone."""
        notices = list(encoded.notices)
        if len(self.flags) < len(encoded.flags):
            outdated = flag_notices(encoded.flags, table, rows)
            notices = [notice for notice in notices if notice not in outdated] + flag_notices(self.flags, table, rows)
        return [drift_sentence(self.columns), *notices] if self.columns else notices


def drift_sentence(columns: tuple[str, ...]) -> str:
    words = _("These rows as a whole differ from the training data in {names}, so trust their answers less.")
    return words.format(names=list_some(columns)) if columns else ""


def find_drift(model: Model, table: Table, encoded: Encoded) -> Drift:
    """`encoded` are rows of the table."""
    values, flags, encoders = encoded.values, encoded.flags, model.schema.inputs
    if len(values) < FEWEST_ROWS or (model.background is None and not flags):
        return Drift((), flags)
    names = input_names(model.schema, table)
    first_slots = {
        name: span.start
        for name, encoder, span in zip(names, encoders, spans_of(one.width for one in encoders), strict=True)
        if isinstance(encoder, NumberEncoder | CategoryEncoder) and model.background is not None
    }
    shifts = dict(zip(first_slots, _shifts(model, values, list(first_slots.values())), strict=True))
    kept = []
    for flag in flags:
        if flag.problem is Problem.RARE and _is_often_rare(model, first_slots.get(flag.column)):
            continue
        if 2 * len(flag.rows) > len(values) and flag.problem not in _OF_READING:
            shifts[flag.column] = math.inf
        else:
            kept.append(flag)
    drifted = sorted((name for name, shift in shifts.items() if shift > LEAST_SHIFT), key=lambda name: -shifts[name])
    return Drift(tuple(drifted), tuple(kept))


def _is_often_rare(model: Model, slot: int | None) -> bool:
    """In a column such as names, a rare label was nothing unusual in training."""
    return model.background is not None and slot is not None and bool((model.background[:, slot] == UNKNOWN).any())


def _shifts(model: Model, values: Floats, slots: list[int]) -> Array:
    """The least distance that the background's quantiles prove for each slot, less what chance explains."""
    if model.background is None or not slots:
        return np.zeros(0)
    rows = evenly(np.arange(len(values)), int(np.clip(_MOST_CELLS // len(slots), 200, _MOST_ROWS)))
    new = np.nan_to_num(values[rows[:, None], slots], nan=np.inf)
    quantiles = np.sort(np.nan_to_num(model.background[:, slots], nan=np.inf), axis=0)
    distances = np.zeros(len(slots))
    for place, quantile in enumerate(quantiles):
        level = (place + 0.5) / len(quantiles)
        too_few, too_many = level - (new <= quantile).mean(axis=0), (new < quantile).mean(axis=0) - level
        distances = np.max([distances, too_few, too_many], axis=0)
    training_rows = max(1, model.scorecard.assessment.training.rows) if model.scorecard else math.inf
    return distances - _CHANCE * math.sqrt(1 / len(rows) + 1 / training_rows)
