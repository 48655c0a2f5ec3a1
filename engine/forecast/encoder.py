"""The encoder of a history. Unlike the others it reads a whole table, and gives a window where they give a row."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Shape
from engine.encoders.base import Encoder, NamedFeature
from engine.encoders.features import Feature, Rule
from engine.forecast.grid import Grid, Places, Values
from engine.forecast.history import HistoryFormat
from engine.forecast.steps import steps_text
from engine.forecast.windows import TINY, Scale, Window, outputs_for, prepare
from engine.language import _
from engine.readers.cells.cell_format import Kind

MOST_CONTEXT = 10_000
_CELLS_AT_ONCE = 60_000
"""So that the many passes over a batch of windows stay in the processor's cache."""
_LARGEST_OUTPUT = 12.0
"""After a flat past, any change is thousands of spreads, and would drown the other windows."""


class Encoded(NamedTuple):
    values: NDArray[np.float32]
    scale: Scale


class HistoryEncoder(Encoder, frozen=True, tag="history"):
    """`name` is the target's. `until` is the number of the last step that training had."""

    kind: ClassVar[Kind] = Kind.NUMBER
    format: HistoryFormat
    window: Window
    until: int

    def is_valid(self) -> bool:
        form, window, step = self.format, self.window, self.format.step
        numbers = [step.size, step.phase, window.drift, window.shrinkage, *window.effects, *window.sizes]
        return (
            bool(np.isfinite(numbers).all())
            and 1 <= window.horizon == form.horizon <= window.length <= window.context <= MOST_CONTEXT
            and window.context > 1
            and len(window.seasons) <= 2
            and all(1 < season < window.context for season in window.seasons)
            and all(0 <= share <= 1 for share in (window.memory, window.smoothing, window.persistence))
            and len(window.effects) == len(window.sizes) == sum(column.width for column in form.known)
            and all(size > 0 for size in window.sizes)
            and bool(form.time and step.open)
            and step.size > 0
            and list(step.open) == sorted(set(step.open))
            and 0 <= step.open[0] <= step.open[-1] < step.cycle < 2**31
        )

    def summary(self) -> str:
        return _("the last {steps}").format(steps=steps_text(self.format.step, self.window.length))

    @property
    def description(self) -> str:
        """What is forecast, and what was found."""
        form, said = self.format, [self.format.description]
        seasons = ", ".join(steps_text(form.step, season) for season in self.window.seasons)
        said.append(_("Seasons: {seasons}.").format(seasons=seasons) if seasons else _("No season was found."))
        if form.known:
            said.append(_("Known ahead: {names}.").format(names=", ".join(column.name for column in form.known)))
        return " ".join(said)

    @property
    def shape(self) -> Shape:
        return self.window.length, self.window.channels

    @property
    def value_count(self) -> int:
        return self.window.length * self.window.channels

    def features(self, first: int) -> Iterator[NamedFeature]:
        for slot in range(self.value_count):
            step, channel = divmod(slot, self.window.channels)
            yield f"{self.name}[{step + 1}, {channel + 1}]", Feature(first + slot, Rule.VALUE)

    def encode(self, grid: Grid, places: Places) -> Encoded:
        """The windows that end just before these places."""
        window = self.window
        values = np.empty((len(places), self.value_count), np.float32)
        scale = Scale(*(np.empty((len(places), width)) for width in (window.horizon, 1, 1)))
        count = max(_CELLS_AT_ONCE // window.context, 1)
        for start in range(0, len(places), count):
            some = slice(start, start + count)
            features, own = prepare(window, *read_windows(window, grid, places[some]))
            values[some] = features.reshape(len(features), -1)
            for whole, part in zip(scale, own, strict=True):
                whole[some] = part
        return Encoded(values, scale)

    def targets(self, scale: Scale, truth: Values) -> NDArray[np.float32]:
        """NaN marks a step that the loss skips. A past of nothing but zeros gives no scale to learn in."""
        truth = np.where(scale.unit > TINY, truth, np.nan)
        return np.clip(outputs_for(self.window, scale, truth), -_LARGEST_OUTPUT, _LARGEST_OUTPUT).astype(np.float32)


def read_windows(window: Window, grid: Grid, places: Places) -> tuple[Values, list[Values], Values]:
    """What `prepare` takes. Of the steps ahead, only the known columns are read."""
    known = [grid.around(column, places, window.context, window.horizon) for column in grid.known.T]
    return grid.around(grid.values, places, window.context, 0), known, grid.moments(places)[:, None]
