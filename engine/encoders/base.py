"""What every encoder is: all that a model knows of one input column, and every way in which that is used.

    cell --read--> values --transform--> slots --features--> what Input puts out

Values are in the column's own terms: a number, a day count, a label's index. Slots are the scaled float32 values that
training keeps in memory. Features are made from them batch by batch, by the rules of `features.py`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.arrays import Array, Rows, Shape
from engine.data.choices import Encoding
from engine.data.dataset import Dataset
from engine.data.profile import Column
from engine.data.table import Table
from engine.encoders.features import Feature
from engine.encoders.flags import Problem
from engine.errors import UserError
from engine.language import _
from engine.progress import ProgressCallback
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.saved import Saved

SLOT_LIMIT = 1e18
"""Only absurd cells reach this. It keeps a slot's square finite in float32."""
CYCLE_START = 4.0
"""Cycles are counted from 5 January 1970, a Monday."""

NamedFeature = tuple[str, Feature]
Problems = dict[Problem, NDArray[np.bool_]]


@dataclass(frozen=True)
class TrainingColumn:
    """What an encoder is fitted on. `shape` is the size that its Input block asks for, if any."""

    dataset: Dataset
    column: Column
    rows: Rows
    encoding: Encoding
    shape: Shape | None = None


class Scaling(NamedTuple):
    """For each slot: the value that it is made from, its cycle in days (0 for none), its centre, scale and limit."""

    sources: NDArray[np.intp]
    periods: NDArray[np.float64]
    centres: NDArray[np.float64]
    scales: NDArray[np.float64]
    limits: NDArray[np.float64]

    @classmethod
    def uniform(cls, count: int, centre: float = 0.0, scale: float = 1.0) -> Self:
        return cls(np.arange(count), *(np.full(count, each) for each in (0.0, centre, scale, SLOT_LIMIT)))

    def apply(self, values: Array) -> NDArray[np.float64]:
        """[rows, values] to [rows, slots]. A gap stays NaN."""
        slots = values.take(self.sources, axis=1).astype(np.float64, copy=False)
        if self.periods.any():
            cyclic = self.periods > 0
            slots[:, cyclic] = (slots[:, cyclic] - CYCLE_START) % self.periods[cyclic]
        return scale_numbers(slots, self.centres, self.scales, self.limits)


class Encoder(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    """Its fields are saved in models, so they hold no rows. A subclass's tag names it in the file."""

    kind: ClassVar[Kind]
    binned_slots: ClassVar[int] = 0
    """The most slots that it cuts into bins. Those share the room that the other columns leave."""
    name: str

    @classmethod
    def fit(cls, training: TrainingColumn) -> Self:
        raise NotImplementedError

    def is_valid(self) -> bool:
        """Whether fitting could have made it. Kernels check no bounds, so every loaded encoder is asked."""
        raise NotImplementedError

    def summary(self) -> str:
        """What training saw, in a few words."""
        raise NotImplementedError

    @property
    def value_count(self) -> int:
        return 1

    @property
    def width(self) -> int:
        """The number of its slots."""
        return self.value_count

    @property
    def saved(self) -> Saved:
        """How its cells were written in training."""
        return Saved(self.kind, CellFormat())

    def read_column(
        self, table: Table, name: str, rows: Rows | None, cell_format: CellFormat, report: ProgressCallback
    ) -> tuple[Array, Problems]:
        """The values [rows, value_count] of these rows or of all, with NaN for a gap, and which have each problem."""
        raise NotImplementedError

    def read_cell(self, cell: object, cell_format: CellFormat) -> tuple[Sequence[float], Sequence[Problem]]:
        """What `read_column` gives for this one cell, in microseconds."""
        raise NotImplementedError

    def problems(self) -> dict[str, Problem]:
        """Those that a cell can have, by the names that exports use."""
        return {}

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.uniform(self.value_count)

    def transform(self, values: Array) -> Array:
        """The slots [rows, width]. It may overwrite `values`."""
        return self.scaling.apply(values)

    def features(self, first: int) -> Iterator[NamedFeature]:
        """The name and the rule of each feature, where its own slots begin at `first`."""
        raise NotImplementedError

    def invert(self, features: NDArray[np.float64]) -> Array | list[str | None]:
        """An autoencoder's reconstruction of its features [rows, features], as numbers or as text."""
        raise UserError(_("An autoencoder cannot rebuild {name}. Leave that column out.").format(name=self.name))

    def typical(self) -> Sequence[float]:
        """The values of an ordinary cell."""
        return [0.0] * self.value_count

    def probes(self) -> Array:
        """A few rows of values that span what training saw."""
        return np.array([self.typical()])


def scale_numbers(
    numbers: Array, centre: ArrayLike, scale: ArrayLike, limit: Array | float = SLOT_LIMIT
) -> NDArray[np.float64]:
    with np.errstate(over="ignore"):
        scaled = np.subtract(numbers, centre)
        scaled /= scale
    return scaled.clip(-limit, limit, out=scaled)


def is_scaling(centre: float, scale: float) -> bool:
    return bool(np.isfinite([centre, scale]).all()) and scale > 0
