"""The encoder of tick-box answers, such as Bus;Car: one feature for each choice."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Array, Rows
from engine.data.table import Table, list_some
from engine.encoders.base import Encoder, NamedFeature, Problems, TrainingColumn
from engine.encoders.features import Feature, Rule
from engine.encoders.flags import Problem
from engine.language import _
from engine.progress import ProgressCallback
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.labels import count_choices
from engine.readers.cells.runtime import UNKNOWN, label_indices, read_choices
from engine.readers.cells.saved import Saved
from engine.readers.cells.values import number_cells

_MOST_CHOICES = 256


class ChoicesEncoder(Encoder, frozen=True, tag="choices"):
    """Its values are 1 or 0 for each of the `choices`, and, if rare ones are `pooled`, one more for any other."""

    kind = Kind.CHOICES

    cell_format: CellFormat
    choices: tuple[str, ...]
    pooled: bool = False

    @classmethod
    def fit(cls, training: TrainingColumn) -> Self:
        """What few people wrote under "Other" could name them, so such choices share one feature."""
        column = training.column
        names, counts = count_choices(training.dataset.table.column(column.name, training.rows), column.cell_format)
        commonest = np.argsort(-counts, kind="stable")[:_MOST_CHOICES]
        kept = tuple(names[index] for index in np.sort(commonest[counts[commonest] >= 3]))
        return cls(column.name, column.cell_format, kept, len(kept) < len(names) or not kept)

    def is_valid(self) -> bool:
        return bool(self.cell_format.separator) and self.value_count > 0

    def summary(self) -> str:
        return list_some(self.choices)

    @property
    def titles(self) -> tuple[str, ...]:
        """What each value stands for."""
        return (*self.choices, _("(other)")) if self.pooled else self.choices

    @property
    def value_count(self) -> int:
        return len(self.choices) + self.pooled

    @property
    def saved(self) -> Saved:
        return Saved(self.kind, self.cell_format)

    def read_column(
        self, table: Table, name: str, rows: Rows | None, cell_format: CellFormat, report: ProgressCallback
    ) -> tuple[Array, Problems]:
        distinct, places = number_cells(table.column(name, rows))
        # UNKNOWN is -1, which picks the last column. The last row is a blank's.
        ticks = np.zeros((len(distinct) + 1, len(self.choices) + 1), np.uint8)
        for own, text in zip(ticks, distinct, strict=False):
            own[list(read_choices(text, self._indices, cell_format))] = 1
        values = ticks[places, : self.value_count].astype(np.float32)
        return values, {self.problems()["unknown"]: ticks[places, UNKNOWN] > 0}

    def read_cell(self, cell: object, cell_format: CellFormat) -> tuple[Sequence[float], Sequence[Problem]]:
        ticked = read_choices(cell, self._indices, cell_format)
        values = [float(index in ticked) for index in (*range(len(self.choices)), UNKNOWN)]
        return values[: self.value_count], [self.problems()["unknown"]] if UNKNOWN in ticked else []

    def problems(self) -> dict[str, Problem]:
        return {"unknown": Problem.RARE if self.pooled else Problem.UNSEEN}

    def features(self, first: int) -> Iterator[NamedFeature]:
        for slot, title in enumerate(self.titles, first):
            yield f"{self.name}: {title}", Feature(slot, Rule.VALUE)

    def invert(self, features: NDArray[np.float64]) -> Array | list[str | None]:
        names = np.array(self.choices, object)
        return [self.cell_format.separator.join(names[row[: len(names)] > 0.5]) or None for row in features]

    def probes(self) -> Array:
        return np.eye(self.value_count + 1, self.value_count)

    @cached_property
    def _indices(self) -> dict[str, int]:
        return label_indices(self.choices, self.cell_format)
