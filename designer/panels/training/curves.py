"""One measure on the training and validation rows, epoch by epoch."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph
from PySide6.QtCore import QEvent, QPointF, Qt, Signal

from designer.look.theme import colours
from designer.widgets.plot import Plot, series_pen
from engine.language import _

MOST_POINTS = 240
"""Longer curves are thinned to their peaks, since drawing time grows with every point."""


class EpochAxis(pyqtgraph.AxisItem):
    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        """Whole epochs only."""
        return [level for level in super().tickSpacing(low, high, size) if level[0] % 1 == 0] or [(1, 0)]


class ValueAxis(pyqtgraph.AxisItem):
    def logTickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        return [f"{10**value:.3g}" for value in values]


class CurvePlot(Plot):
    hovered = Signal(int)
    """The epoch under the mouse, or 0 when it has left."""

    def __init__(self, name: str, legend_corner: tuple[int, int]) -> None:
        super().__init__(name, axisItems={"bottom": EpochAxis("bottom"), "left": ValueAxis("left")})
        self.plotItem.getAxis("left").setWidth(60)
        self._legend = self.add_legend(legend_corner)
        self.training = self.plotItem.plot(name=_("Training"))
        self.validation = self.plotItem.plot()
        self.best = pyqtgraph.InfiniteLine(label=" ", labelOpts={"position": 0.5})
        self.cursor_line = pyqtgraph.InfiniteLine()
        for line in (self.best, self.cursor_line):
            line.hide()
            self.plotItem.addItem(line, ignoreBounds=True)
        self.values: tuple[Sequence[float], Sequence[float]] = ((), ())
        self._measure = ""
        self.scene().sigMouseMoved.connect(self._mouse_moved)
        self.restyle()

    def show_curves(self, measure: str, training: Sequence[float], validation: Sequence[float], kept: int) -> None:
        """`kept` is the epoch to mark, or 0."""
        if measure != self._measure:
            self._measure = measure
            self.set_labels(_("Epoch"), measure)
        if validation and not self.values[1]:
            self._legend.addItem(self.validation, _("Validation"))
        elif self.values[1] and not validation:
            self._legend.removeItem(self.validation)
        self.values = training, validation
        for curve, values in zip((self.training, self.validation), self.values, strict=True):
            curve.setData(*_thinned(values), symbol="o" if len(values) == 1 else None, symbolSize=6, symbolPen=None)
        self.plotItem.setXRange(1, max(len(training), 2), padding=0.02)
        self.best.setVisible(kept > 0)
        self.best.setValue(kept)

    def name_mark(self, text: str) -> None:
        if text != self.best.label.format:
            self.best.label.setFormat(text)

    def show_cursor(self, epoch: int) -> None:
        self.cursor_line.setVisible(epoch > 0)
        self.cursor_line.setValue(epoch)

    def restyle(self) -> None:
        super().restyle()
        current = colours()
        self.set_labels(_("Epoch"), self._measure)
        for index, curve in enumerate((self.training, self.validation)):
            curve.setPen(series_pen(index, dashed=curve is self.training))
            curve.opts["symbolBrush"] = pyqtgraph.mkBrush(current.series[index])
        self.best.setPen(current.good, width=1, style=Qt.PenStyle.DashLine)
        self.best.label.setColor(current.good)
        self.cursor_line.setPen(current.disabled)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.hovered.emit(0)

    def _mouse_moved(self, position: QPointF) -> None:
        epoch = round(self.plotItem.vb.mapSceneToView(position).x())
        self.hovered.emit(min(max(epoch, 1), len(self.values[0])))


def _thinned(values: Sequence[float]) -> tuple[Any, Any]:
    """Epochs and values, keeping the ends and the lowest and highest point of each stretch."""
    curve = np.asarray(values, dtype=float)
    kept = np.arange(len(curve))
    if len(curve) > MOST_POINTS:
        stretch = math.ceil(2 * len(curve) / MOST_POINTS)
        padded = np.pad(curve, (0, -len(curve) % stretch), mode="edge").reshape(-1, stretch)
        starts = kept[::stretch]
        kept = np.unique(np.r_[0, starts + padded.argmin(axis=1), starts + padded.argmax(axis=1), len(curve) - 1])
    return kept + 1, curve[kept]
