"""Horizontal bars with a name for each, and axes that are written in the data's own terms."""

from collections.abc import Callable, Sequence

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt

from designer.charts.plot import Plot
from designer.look.theme import SMALL
from engine.arrays import Array

_THICKNESS = 0.7
_LEAST_ROWS = 6
"""Room is left for so many, or a lone bar would be a slab."""


def write_ticks(plot: Plot, side: str, text_of: Callable[[float], str] | None) -> None:
    """None brings back plain numbers."""
    axis = plot.getAxis(side)
    vars(axis).pop("tickStrings", None)
    if text_of:
        axis.tickStrings = lambda values, scale, spacing: [text_of(value) for value in values]
    axis.picture = None  # It keeps what it last drew.
    axis.update()


def name_rows(plot: Plot, names: Sequence[str], widest: int) -> None:
    """Name the places 0, 1, 2… from the top down."""
    metrics, axis = plot.fontMetrics(), plot.getAxis("left")
    short = [metrics.elidedText(" ".join(name.split()), Qt.TextElideMode.ElideMiddle, widest) for name in names]
    axis.setTicks([list(enumerate(short))])
    axis.setStyle(tickLength=0, hideOverlappingLabels=False)
    axis.setWidth(max(map(metrics.horizontalAdvance, short), default=0) + SMALL)
    plot.plotItem.showGrid(x=True, y=False)
    plot.plotItem.invertY(True)
    plot.setYRange(-0.5, max(len(names), _LEAST_ROWS) - 0.5, padding=0)


def unname_rows(plot: Plot) -> None:
    """Back to an axis of numbers."""
    plot.getAxis("left").setTicks(None)
    plot.getAxis("left").setWidth(None)
    plot.plotItem.showGrid(x=False, y=True)
    plot.plotItem.invertY(False)


def bars_item(starts: Array, ends: Array, colours: Sequence[str], name: str | None = None) -> pyqtgraph.BarGraphItem:
    """One bar for each named row. Escape users' text in `name`."""
    left, right = np.minimum(starts, ends), np.maximum(starts, ends)
    look = {"pen": pyqtgraph.mkPen(None), "brush": colours[0], "brushes": list(colours), "name": name}
    return pyqtgraph.BarGraphItem(x0=left, x1=right, y=np.arange(len(left)), height=_THICKNESS, **look)
