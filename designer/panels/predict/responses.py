"""A model's answer for one row, and how it changes as each input moves while the others stay."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from engine.data.choices import Task
from engine.encoders.schema import CategoryInput, ColumnInput
from engine.encoders.single_row import RowEncoder
from engine.encoders.transform import decode_numbers
from engine.model import Model

Numbers = NDArray[np.float64]

_MOST_RANKED = 200


class Responses:
    """Rows hold one value for each input, as `RowEncoder` reads them."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._encoder = RowEncoder(model.schema)

    def answers(self, rows: Numbers) -> Numbers:
        """[rows, classes] of probabilities, or [rows, targets] in the targets' units."""
        outputs = self.model.answers(self._encoder.encode(rows))
        schema = self.model.schema
        return decode_numbers(schema, outputs) if schema.task is Task.REGRESSION else outputs.astype(np.float64)

    def curves(self, row: Numbers, sweeps: Sequence[tuple[int, Numbers]]) -> list[Numbers]:
        """The answers along each sweep: an input's index, and the values to try for it."""
        if not sweeps:
            return []
        ends = np.cumsum([len(values) for _index, values in sweeps])
        rows = np.tile(row, (ends[-1], 1))
        for (index, values), end in zip(sweeps, ends, strict=True):
            rows[end - len(values) : end, index] = values
        return np.split(self.answers(rows), ends[:-1])

    def by_influence(self, row: Numbers) -> list[int]:
        """The inputs' indices, first those that can move this row's answer most. Too many keep their order."""
        inputs = self.model.schema.column_inputs
        if len(inputs) > _MOST_RANKED or self.model.schema.by_position:
            return list(range(len(inputs)))
        curves = self.curves(row, [(index, _probes(source)) for index, source in enumerate(inputs)])
        return sorted(range(len(inputs)), key=lambda index: -np.ptp(curves[index], axis=0).max())


def _probes(source: ColumnInput) -> Numbers:
    if isinstance(source, CategoryInput):
        return np.arange(np.clip(len(source.categories), 1, 20), dtype=np.float64)
    return np.linspace(source.low or 0, source.high or 0, 5)
