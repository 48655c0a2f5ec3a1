"""A small chart of the answer against one input: a line for a number, and bars for labels."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyqtgraph
from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from designer.charts.plot import Plot
from designer.look.theme import SMALL, TINY, blend, colours, theme
from designer.widgets.layouts import column
from engine.arrays import Array

AXIS_WIDTH = 56
_NARROWEST_NAME = 30

Ticks = list[tuple[float, str]]
"""Places from 0 to 1 under a curve, with their names. Bars have one each."""


class AnswerAxis(NamedTuple):
    """The one that all curves share."""

    low: float = 0.0
    high: float = 1.0
    text: Callable[[float], str] = str


class ResponseCurve(QWidget):
    """Its plot is built when it is first seen: forty at once would stall the window."""

    picked = Signal(float)
    """Where the user pressed, from 0 at the left to 1 at the right."""

    def __init__(self, name: str, bars: bool) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setLayout(column())
        self.answers, self.axis = np.zeros(0), AnswerAxis()
        self.ticks: Ticks = []
        self.plot: Plot | None = None
        self._bars, self._mark = bars, math.nan
        theme.changed.connect(self._draw)

    def set_answers(self, answers: Array, axis: AnswerAxis, ticks: Ticks) -> None:
        """At evenly spaced values of the input."""
        self.answers = np.nan_to_num(answers, nan=axis.low).clip(axis.low, axis.high)
        self.axis, self.ticks = axis, ticks
        self._draw()

    def set_mark(self, share: float) -> None:
        """Where the row's value lies, from 0 to 1. NaN hides the mark."""
        self._mark = share
        self._draw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.plot:
            place = self.plot.plotItem.vb.mapSceneToView(QPointF(self.plot.mapToScene(event.position().toPoint())))
            self.picked.emit(float(np.clip(place.x(), 0, 1)))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.plot is None:
            QTimer.singleShot(0, self, self._build)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._draw()

    def _build(self) -> None:
        if self.plot or not (layout := self.layout()):
            return
        plot = self.plot = Plot("")
        plot.setMinimumSize(0, 0)
        plot.setFrameShape(Plot.Shape.NoFrame)
        plot.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        plot.plotItem.setContentsMargins(0, 0, TINY, 0)
        plot.setXRange(0, 1, padding=0.03 if self._bars else 0.08)
        font = plot.font()
        font.setPointSizeF(0.85 * font.pointSizeF())
        for side in ("left", "bottom"):
            plot.getAxis(side).showLabel(False)
            plot.getAxis(side).setStyle(tickFont=font, tickLength=0, tickTextOffset=TINY, hideOverlappingLabels=False)
        plot.getAxis("left").setWidth(AXIS_WIDTH)
        self._shape = pyqtgraph.BarGraphItem(x=[], height=[], width=1) if self._bars else pyqtgraph.PlotCurveItem()
        self._dot = pyqtgraph.ScatterPlotItem(size=7, pen=None)
        plot.addItem(self._shape)
        plot.addItem(self._dot)
        layout.addWidget(plot)
        self._draw()

    def _draw(self) -> None:
        if self.plot is None or not len(self.answers):
            return
        low, high, text = self.axis
        self.plot.setYRange(low, high, padding=0.14)
        self.plot.getAxis("left").setTicks([[(value, text(value)) for value in (low, (low + high) / 2, high)]])
        self.plot.getAxis("bottom").setTicks([self._draw_bars() if self._bars else self._draw_line()])

    def _draw_line(self) -> Ticks:
        palette, shares = colours(), np.linspace(0, 1, len(self.answers))
        pen = pyqtgraph.mkPen(palette.accent, width=1.5)
        self._shape.setData(shares, self.answers, pen=pen, fillLevel=self.axis.low, brush=palette.accent_soft)
        marks = [] if math.isnan(self._mark) else [self._mark]
        self._dot.setData(marks, np.interp(marks, shares, self.answers), brush=palette.accent)
        return self.ticks

    def _draw_bars(self) -> Ticks:
        """Where there is no room for every name, the chosen bar alone has one."""
        palette, count, (low, high, _text) = colours(), len(self.answers), self.axis
        places, chosen = [place for place, _name in self.ticks], np.arange(count) == np.floor(self._mark * count)
        looks = [pyqtgraph.mkBrush(own) for own in (blend(palette.accent, palette.surface, 0.3), palette.accent)]
        # The lowest answer keeps a sliver of a bar, or there would be nothing to click.
        bottom, brushes = low - 0.015 * (high - low), [looks[int(own)] for own in chosen]
        self._shape.setOpts(
            x=places, y0=bottom, height=self.answers - bottom, width=0.8 / count, brushes=brushes, pen=(0, 0, 0, 0)
        )
        room = (self.width() - AXIS_WIDTH - SMALL) // count
        shown = range(count) if room >= _NARROWEST_NAME else np.flatnonzero(chosen).tolist()
        elide, edge = self.fontMetrics().elidedText, 0.0 if room >= _NARROWEST_NAME else 0.25
        width = round(1.17 * room) if room >= _NARROWEST_NAME else self.width() // 3
        return [
            (np.clip(places[own], edge, 1 - edge), elide(self.ticks[own][1], Qt.TextElideMode.ElideRight, width))
            for own in shown
        ]
