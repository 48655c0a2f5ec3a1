"""One measure on the training and validation rows, epoch by epoch."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyqtgraph
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import QGraphicsWidget, QStyleOptionGraphicsItem, QWidget

from designer.charts.plot import NumberAxis, Plot, series_pen
from designer.look.theme import LARGE, SMALL, TINY, colours
from engine.evaluation.verdict import share_text
from engine.formatting import number_text, round_step
from engine.language import _

SWATCH = 18
BOLD_WIDTH = 1.2
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop

Entry = tuple[str, QPen | None]
"""Some words, and the pen of the curve that they are about."""

AXIS_WIDTH = 56
HEADROOM, SIDE_ROOM = 0.14, 0.02
LEAST_ROOM = 0.04
"""Keeps a flat curve flat, and its ticks apart in three digits."""
MOST_POINTS = 240
"""Longer curves are thinned to their peaks, since drawing time grows with every point."""


class Caption(QGraphicsWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.entries: Sequence[Entry] = ()
        self._metrics = QFontMetricsF(self.font())
        self.setMinimumHeight(self._metrics.height() + SMALL)
        self.setMaximumHeight(self._metrics.height() + SMALL)

    def show_words(self, title: str, entries: Sequence[Entry]) -> None:
        self.title, self.entries = title, entries
        self.update()

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        right, height = self.size().width(), self._metrics.height()
        for_title = self._metrics.horizontalAdvance(self.title) * BOLD_WIDTH
        painter.setFont(self.font())
        for text, pen in reversed(self.entries):
            # Every digit gets the width of a zero, so that the words hold still while the numbers run.
            width = self._metrics.horizontalAdvance("".join("0" if sign.isdigit() else sign for sign in text))
            if pen is None and right - width - LARGE < for_title:
                break  # The axis tells the epoch too.
            right -= width
            painter.setPen(QColor(colours().text if pen else colours().muted))
            painter.drawText(QRectF(right, 0, width + LARGE, height), LEFT, text)
            if pen:
                right -= SWATCH + TINY
                painter.setPen(pen)
                painter.drawLine(QLineF(right, height / 2, right + SWATCH - TINY, height / 2))
            right -= LARGE
        font = self.font()
        font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        painter.setPen(QColor(colours().text))
        title = QFontMetricsF(font).elidedText(self.title, Qt.TextElideMode.ElideRight, max(right, 0))
        painter.drawText(QRectF(0, 0, max(right, 0), height), LEFT, title)


class EpochAxis(NumberAxis):
    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        return [(max(_tick_step(high - low, size / 56), 1), 0)]


class ValueAxis(NumberAxis):
    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        return super().tickSpacing(low, high, size) if self.logMode else [(_tick_step(high - low, size / 26), 0)]


class CurvePlot(Plot):
    hovered = Signal(int)
    """The epoch under the mouse, or 0 when it has left."""

    def __init__(self, name: str) -> None:
        super().__init__(name, axisItems={"bottom": EpochAxis("bottom"), "left": ValueAxis("left")})
        self.plotItem.getAxis("left").setWidth(AXIS_WIDTH)
        self.plotItem.disableAutoRange()
        self.plotItem.setContentsMargins(0, 0, SMALL, SMALL)
        self.caption = Caption()
        self.plotItem.layout.removeItem(self.plotItem.titleLabel)
        self.plotItem.layout.addItem(self.caption, 0, 1)
        self.plotItem.layout.setRowFixedHeight(0, self.caption.minimumHeight())
        self.training, self.validation = self.plotItem.plot(), self.plotItem.plot()
        self.best = pyqtgraph.InfiniteLine(label=" ", labelOpts={"position": 1, "anchors": [(0, 0), (1, 0)]})
        self.overfitting = pyqtgraph.InfiniteLine(label=" ", labelOpts={"position": 0, "anchors": [(0, 1), (1, 1)]})
        self.cursor_line = pyqtgraph.InfiniteLine()
        for line in (self.overfitting, self.best, self.cursor_line):
            line.hide()
            self.plotItem.addItem(line, ignoreBounds=True)
        self.values: tuple[Sequence[float], Sequence[float]] = ((), ())
        self._measure, self._epoch = "", 0
        self._text: Callable[[float], str] = number_text
        self.scene().sigMouseMoved.connect(self._mouse_moved)
        self.restyle()

    def show_curves(
        self, measure: str, training: Sequence[float], validation: Sequence[float], shares: bool = False
    ) -> None:
        self._measure, self.values = measure, (training, validation)
        self._text = share_text if shares else number_text
        self.use_percent_axes(False, shares)
        curves = self.training, self.validation
        for curve, values in zip(curves, self.values, strict=True):
            curve.setData(*_thinned(values), symbol="o" if len(values) == 1 else None)
        # The range is set here, since pyqtgraph finds its own while painting and then paints everything again.
        drawn = np.concatenate([[], *(curve.getData()[1] for curve in curves if curve.getData()[1] is not None)])
        drawn = drawn[np.isfinite(drawn)]
        low, high = (drawn.min(), drawn.max()) if len(drawn) else (0, 1)
        room = max((high - low) * HEADROOM, abs(high) * LEAST_ROOM) or 1
        last = max(len(training), 2)
        side = (last - 1) * SIDE_ROOM
        self.plotItem.setRange(xRange=(1 - side, last + side), yRange=(low - room / 2, high + room), padding=0)
        self.plotItem.vb.updateMatrix()

    def read_out(self, epoch: int, pointed_at: bool) -> None:
        """Show this epoch's values in the legend."""
        mark(self.cursor_line, epoch if pointed_at else 0)
        self._epoch = epoch
        entries: list[Entry] = []
        if 0 < epoch <= len(self.values[0]):
            entries.append((_("Epoch {epoch:,}").format(epoch=epoch), None))
            names = _("Training {value}"), _("Validation {value}")
            curves = zip(names, self.values, (self.training, self.validation), strict=True)
            entries += [
                (name.format(value=self._text(of[epoch - 1])), curve.opts["pen"]) for name, of, curve in curves if of
            ]
        self.caption.show_words(self._measure, entries)
        self.setAccessibleDescription(", ".join(text for text, pen in entries))

    def restyle(self) -> None:
        super().restyle()
        current = colours()
        for index, curve in enumerate((self.training, self.validation)):
            curve.setPen(series_pen(index, dashed=curve is self.training))
            curve.setSymbolBrush(current.series[index])
            curve.setSymbolPen(None)
        for line, colour in ((self.best, current.good), (self.overfitting, current.warning)):
            line.setPen(colour, width=1, style=Qt.PenStyle.DashLine)
            line.label.setColor(colour)
        self.cursor_line.setPen(current.disabled)
        self.read_out(self._epoch, self.cursor_line.isVisible())

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.hovered.emit(0)

    def _mouse_moved(self, position: QPointF) -> None:
        epoch = round(self.plotItem.vb.mapSceneToView(position).x())
        self.hovered.emit(min(max(epoch, 1), len(self.values[0])))


def mark(line: Any, epoch: int, text: str = "") -> None:
    """Put one of a plot's upright lines at `epoch`, or hide it for 0."""
    line.setVisible(epoch > 0)
    line.setValue(epoch)
    if text and text != line.label.format:
        line.label.setFormat(text)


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


def _tick_step(span: float, most_ticks: float) -> float:
    return round_step(span / max(most_ticks, 2) or 1)
