"""The encoder of a column of dates: a count of days since 1970, and its place in the year, the week and the day."""

import math
from typing import Self

import numpy as np
from msgspec.structs import replace

from engine.arrays import Array
from engine.data.choices import Encoding
from engine.encoders.base import CYCLE_START, TrainingColumn
from engine.encoders.number import CYCLE_DAYS, Cycle, NumberEncoder, ScaledColumn, Values
from engine.language import N_, _
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.runtime import date_text

_CYCLE_NAMES = {"year": N_("{name}: day of year"), "week": N_("{name}: day of week"), "day": N_("{name}: time of day")}


class DateEncoder(NumberEncoder, frozen=True, tag="date"):
    kind = Kind.DATE
    binned_slots = 1 + len(_CYCLE_NAMES)

    @classmethod
    def fit(cls, training: TrainingColumn) -> Self:
        fitted = super().fit(training)
        return replace(
            fitted, cell_format=replace(fitted.cell_format, clock=fitted.low is not None and not fitted.whole)
        )

    @classmethod
    def _fit_slots(cls, ordered: Values, encoding: Encoding) -> tuple[ScaledColumn, ...]:
        cyclic = (
            replace(ScaledColumn.fit(np.sort((ordered - CYCLE_START) % CYCLE_DAYS[cycle]), encoding), cycle=cycle)
            for cycle in _cycles(ordered)
        )
        return (ScaledColumn.fit(ordered, encoding), *cyclic)

    def text(self, value: float) -> str:
        return date_text(value)

    def invert(self, features: Values) -> Array | list[str | None]:
        days = np.clip(self._unscaled(features[:, 0]), *self.trained_range)
        return [
            date_text(day) if math.isfinite(day) else None for day in (days if self.cell_format.clock else days.round())
        ]

    def _slot_name(self, slot: ScaledColumn) -> str:
        return _(_CYCLE_NAMES[slot.cycle]).format(name=self.name) if slot.cycle else self.name


def _cycles(days: Values) -> list[Cycle]:
    """The cycles that the dates go through more than once and move within."""
    span = days[-1] - days[0]
    useful: dict[Cycle, object] = {
        "year": span > CYCLE_DAYS["year"] and np.ptp(days % CYCLE_DAYS["year"]) > 7,
        "week": span > CYCLE_DAYS["week"] and np.ptp(np.floor(days) % 7) > 0 and np.diff(np.unique(days)).min() < 28,
        "day": span > CYCLE_DAYS["day"] and np.ptp(days % 1) > 1e-6,
    }
    return [cycle for cycle, wanted in useful.items() if wanted]
