"""A model's answer for one row, and how it changes as each input moves while the others stay."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from engine.data.choices import Task
from engine.encoders.base import Encoder
from engine.encoders.category import CategoryEncoder
from engine.encoders.number import NumberEncoder
from engine.encoders.transform import RowEncoder, decode_numbers
from engine.evaluation.words import WordEffect, word_effects
from engine.model import Model
from engine.readers.cells.runtime import UNKNOWN

Numbers = NDArray[np.float64]

POINTS = 33
_MOST_RANKED, _MOST_LABELS = 200, 300


class Responses:
    """Rows hold the values of each input, as `RowEncoder` reads them."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._encoder = RowEncoder(model.schema)

    def answers(self, rows: Numbers) -> Numbers:
        """[rows, classes] of probabilities, or [rows, targets] in the targets' units."""
        outputs = self.model.answers(self._encoder.encode(rows))
        schema = self.model.schema
        return decode_numbers(schema, outputs) if schema.task is Task.REGRESSION else outputs.astype(np.float64)

    def bounds(self, row: Numbers, target: int, share: float) -> tuple[float, float]:
        """The ends of the range of one row's answer."""
        answers = self.answers(row[None])[:, target]
        low, high = self.model.ranges[target].bounds(self._encoder.encode(row[None]), answers, share)
        return float(low[0]), float(high[0])

    def curves(self, row: Numbers, sweeps: Sequence[tuple[int, Numbers]]) -> list[Numbers]:
        """The answers along each sweep: a place in the row, and the values to try from there on."""
        if not sweeps:
            return []
        ends = np.cumsum([len(values) for _index, values in sweeps])
        rows = np.tile(row, (ends[-1], 1))
        for (index, values), end in zip(sweeps, ends, strict=True):
            tried = values.reshape(len(values), -1)
            rows[end - len(tried) : end, index : index + tried.shape[1]] = tried
        return np.split(self.answers(rows), ends[:-1])

    def word_effects(self, row: Numbers, texts: Mapping[str, str], output: int) -> list[list[WordEffect]]:
        """For each of the row's texts."""
        [slots] = self._encoder.encode([row.tolist()])
        return [word_effects(self.model, slots, name, text, output) for name, text in texts.items()]

    def by_influence(self, row: Numbers) -> list[int]:
        """The inputs' indices, first those that can move this row's answer most. Too many keep their order."""
        inputs, spans = self.model.schema.inputs, self.model.schema.value_spans
        if len(inputs) > _MOST_RANKED or self.model.schema.by_position:
            return list(range(len(inputs)))
        curves = self.curves(row, [(span.start, _tried(one)) for one, span in zip(inputs, spans, strict=True)])
        return sorted(range(len(inputs)), key=lambda index: -np.ptp(curves[index], axis=0).max())


def _tried(encoder: Encoder) -> Numbers:
    """The values that its curve is drawn at, so that the order is that of the curves' heights."""
    if isinstance(encoder, NumberEncoder):
        return np.linspace(encoder.low or 0, encoder.high or 0, POINTS)
    if isinstance(encoder, CategoryEncoder):
        labels = range(min(len(encoder.categories) + encoder.gap_flag, _MOST_LABELS))
        return np.array([*labels, *[UNKNOWN] * encoder.pooled], np.float64)
    return encoder.probes()
