"""The encoder of a column of labels. A label travels as its index, and each index stands for a feature."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Array, Rows
from engine.data.split_order import FEWEST_TO_SPLIT
from engine.data.table import Table, list_some
from engine.data.targets import label_format
from engine.encoders.base import Encoder, NamedFeature, Problems, TrainingColumn
from engine.encoders.features import Feature, Rule
from engine.encoders.flags import Problem
from engine.language import _
from engine.progress import ProgressCallback
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.runtime import UNKNOWN, label_indices, read_label
from engine.readers.cells.saved import Saved, label_column
from engine.readers.cells.values import read_labels

_MOST_PROBES = 20


class CategoryEncoder(Encoder, frozen=True, tag="category"):
    """Its value is never NaN: it is the label's index in `categories`, `len(categories)` for a gap, or else UNKNOWN.

    `pooled` says that rare training labels share a feature, and `gap_flag` that gaps have one.
    `commonest` is the value of the commonest label.
    """

    kind = Kind.CATEGORY

    cell_format: CellFormat
    categories: tuple[str, ...]
    pooled: bool = False
    gap_flag: bool = False
    commonest: int = 0

    @classmethod
    def fit(cls, training: TrainingColumn) -> Self:
        """A label that few rows have could name a person, and teaches nothing: such labels share one feature."""
        dataset, column, rows = training.dataset, training.column, training.rows
        cell_format = label_format(column)
        labels = read_labels(dataset.table.column(column.name, rows), cell_format)
        counts = np.array(labels.counts, np.int64)
        tiny = len(rows) < FEWEST_TO_SPLIT and (column.kind is Kind.CATEGORY or len(dataset.inputs) == 1)
        fewest = 1 if tiny else 2 if len(rows) < 1000 else 3
        commonest = np.argsort(-counts, kind="stable")[: training.encoding.max_features]
        kept = np.sort(commonest[counts[commonest] >= fewest])
        categories = tuple(labels.names[index] for index in kept)
        usual = int(counts[kept].argmax()) if len(kept) else UNKNOWN
        return cls(column.name, cell_format, categories, len(kept) < len(counts), bool(counts.sum() < len(rows)), usual)

    def is_valid(self) -> bool:
        return self.cell_format.decimal in (".", ",") and bool(self.categories or self.pooled or self.gap_flag)

    def summary(self) -> str:
        return list_some(self.categories)

    @property
    def saved(self) -> Saved:
        return Saved(self.kind, self.cell_format)

    def read_column(
        self, table: Table, name: str, rows: Rows | None, cell_format: CellFormat, report: ProgressCallback
    ) -> tuple[Array, Problems]:
        indices = label_column(table.column(name, rows), self.categories, cell_format, gap=len(self.categories))
        found = {"unknown": indices == UNKNOWN, "gap": indices == len(self.categories)}
        return indices[:, None], {problem: found[key] for key, problem in self.problems().items()}

    def read_cell(self, cell: object, cell_format: CellFormat) -> tuple[Sequence[float], Sequence[Problem]]:
        index = read_label(cell, self._indices, self.cell_format)
        if index is None:
            return [len(self.categories)], [] if self.gap_flag else [Problem.GAP]
        return [index], [self.problems()["unknown"]] if index == UNKNOWN else []

    def problems(self) -> dict[str, Problem]:
        unknown = {"unknown": Problem.RARE if self.pooled else Problem.UNSEEN}
        return unknown if self.gap_flag else unknown | {"gap": Problem.GAP}

    def features(self, first: int) -> Iterator[NamedFeature]:
        for index, category in enumerate(self.categories):
            yield f"{self.name} = {category}", Feature(first, Rule.MATCH, index)
        if self.gap_flag:
            yield _("{name}: gap").format(name=self.name), Feature(first, Rule.MATCH, len(self.categories))
        if self.pooled:
            yield _("{name}: other").format(name=self.name), Feature(first, Rule.MATCH, UNKNOWN)

    def invert(self, features: NDArray[np.float64]) -> Array | list[str | None]:
        labels = [*self.categories, None, None]
        return [labels[index] for index in features.argmax(axis=1)]

    def typical(self) -> Sequence[float]:
        return [self.commonest]

    def probes(self) -> Array:
        return np.arange(np.clip(len(self.categories), 1, _MOST_PROBES), dtype=np.float64)[:, None]

    @cached_property
    def _indices(self) -> dict[str, int]:
        return label_indices(self.categories, self.cell_format)
