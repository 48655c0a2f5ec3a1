"""Bar charts with a name for each bar, histograms, and axes that are written in the data's own terms."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent

from designer.charts.plot import Figure, Plot
from designer.document.document import Document
from designer.look.theme import LARGE, SMALL, colours, series_colour, theme
from engine.arrays import Array

_THICKNESS, _THICKEST = 0.7, 30
"""As a share of the row, and in pixels."""
_LEAST_ROWS = 6
"""Room is left for so many, or a lone bar would be a slab."""
ROW_HEIGHT = 21
_ROWS_IN_A_WINDOW = 13
"""No row is taller than if so many filled the window."""


def write_ticks(plot: Plot, side: str, text_of: Callable[[float], str] | None) -> None:
    """None brings back plain numbers."""
    axis = plot.getAxis(side)
    vars(axis).pop("tickStrings", None)
    if text_of:
        axis.tickStrings = lambda values, scale, spacing: [text_of(value) for value in values]
    axis.picture = None  # It keeps what it last drew.
    axis.update()


def name_rows(plot: Plot, names: Sequence[str], widest: int, least_rows: int = _LEAST_ROWS) -> None:
    """Name the places 0, 1, 2… from the top down."""
    metrics, axis = plot.fontMetrics(), plot.getAxis("left")
    short = [metrics.elidedText(" ".join(name.split()), Qt.TextElideMode.ElideMiddle, widest) for name in names]
    axis.setTicks([list(enumerate(short))])
    axis.setStyle(tickLength=0, hideOverlappingLabels=False)
    axis.setWidth(max(map(metrics.horizontalAdvance, short), default=0) + SMALL)
    plot.plotItem.showGrid(x=True, y=False)
    plot.plotItem.invertY(True)
    plot.setYRange(-0.5, max(len(names), least_rows, 1) - 0.5, padding=0)


def unname_rows(plot: Plot) -> None:
    """Back to an axis of numbers."""
    plot.getAxis("left").setTicks(None)
    plot.getAxis("left").setWidth(None)
    plot.plotItem.showGrid(x=False, y=True)
    plot.plotItem.invertY(False)


def bars_item(starts: Array, ends: Array, fills: Sequence[str], name: str | None = None) -> pyqtgraph.BarGraphItem:
    """One bar for each named row. Escape users' text in `name`."""
    left, right = np.minimum(starts, ends), np.maximum(starts, ends)
    look = {"pen": pyqtgraph.mkPen(None), "brush": fills[0], "brushes": list(fills), "name": name}
    return pyqtgraph.BarGraphItem(x0=left, x1=right, y=np.arange(len(left)), height=_THICKNESS, **look)


class Bar(NamedTuple):
    """`text` stands at the bar's end. `series` picks its colour, and None makes it grey."""

    name: str
    value: float
    text: str = ""
    series: int | None = 0


class BarChart(Figure):
    """Each bar carries its own figure, so there is no scale. Bars for which there is no room are left out."""

    def __init__(self, document: Document, name: str) -> None:
        super().__init__(document, name)
        self.bars: Sequence[Bar] = ()
        self._full_length = 0.0
        self.hideAxis("bottom")
        self.setMinimumWidth(1)
        theme.changed.connect(self._redraw)

    @property
    def room(self) -> int:
        """How many bars fit."""
        return max(self.height() // self.fontMetrics().height(), 1)

    def show_bars(self, bars: Sequence[Bar], full_length: float = 0) -> None:
        """Charts with the same `full_length` can be compared."""
        self.bars, self._full_length = bars, full_length
        self.setAccessibleDescription(", ".join(f"{bar.name}: {bar.text}" if bar.text else bar.name for bar in bars))
        self._redraw()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if vars(self).get("bars"):  # pyqtgraph calls this while it is still being built.
            self._redraw()

    def _redraw(self) -> None:
        bars = self.bars[: self.room]
        self.plotItem.clear()
        least_rows = _ROWS_IN_A_WINDOW * self.height() // max(self.window().height(), 1)
        name_rows(self, [bar.name for bar in bars], self.width() // 2, least_rows)
        self.plotItem.showGrid(x=False, y=False)
        self.getAxis("left").setPen(None)
        if not bars:
            return
        values = np.nan_to_num([bar.value for bar in bars], posinf=0, neginf=0)
        fills = [colours().disabled if bar.series is None else series_colour(bar.series) for bar in bars]
        self.addItem(item := bars_item(np.zeros(len(bars)), values, fills))
        item.setOpts(height=min(_THICKNESS, _THICKEST * max(len(bars), least_rows) / max(self.height(), 1)))
        for place, bar in enumerate(bars):
            figure = pyqtgraph.TextItem(bar.text, colours().text, anchor=(0, 0.5))
            figure.setPos(max(values[place], 0), place)
            self.addItem(figure, ignoreBounds=True)
        low, high = min(values.min(), 0), max(values.max(), self._full_length)
        for_text = max(self.fontMetrics().horizontalAdvance(bar.text) for bar in bars) + LARGE
        for_bars = max(self.width() - self.getAxis("left").maximumWidth() - for_text - SMALL, LARGE)
        self.setXRange(low, high + (high - low or 1) * for_text / for_bars, padding=0.02)


class Histogram(Figure):
    def __init__(self, document: Document, name: str) -> None:
        super().__init__(document, name)
        self.counts: Sequence[int] = ()
        self._columns = pyqtgraph.BarGraphItem(x=[], height=[], width=1)
        self.addItem(self._columns)

    def show_counts(self, counts: Sequence[int], low: float, high: float) -> None:
        """The bins are equally wide."""
        self.counts, width = counts, (high - low or 1) / max(len(counts), 1)
        centres = low + width * (np.arange(len(counts)) + 0.5)
        look = {"pen": pyqtgraph.mkPen(None), "brush": series_colour(0)}
        self._columns.setOpts(x=centres, height=np.array(counts), width=0.9 * width, **look)
