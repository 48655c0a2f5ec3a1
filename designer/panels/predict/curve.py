"""A small chart of the answer against one input: a line for a number, and bars for categories."""

import math

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from designer.look.theme import HUGE, SMALL, TINY, blend, colours


class ResponseCurve(QWidget):
    picked = Signal(float)
    """Where the user pressed, from 0 at the left to 1 at the right."""

    def __init__(self, name: str, bars: bool) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumHeight(HUGE)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.heights: NDArray[np.float64] = np.zeros(0)
        self._bars, self._mark = bars, math.nan

    def set_heights(self, heights: NDArray[np.float64]) -> None:
        """From 0 to 1, at evenly spaced values of the input."""
        self.heights = np.nan_to_num(heights)
        self.update()

    def set_mark(self, share: float) -> None:
        """Where the row's value lies, from 0 to 1. NaN hides the mark."""
        self._mark = share
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        area = self._area()
        self.picked.emit(float(np.clip((event.position().x() - area.left()) / area.width(), 0, 1)))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if len(self.heights):
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                (self._paint_bars if self._bars else self._paint_line)(painter, self._area())

    def _area(self) -> QRectF:
        """Inset like the travel of a slider's handle, so that the mark sits right above it."""
        return QRectF(self.rect()).adjusted(SMALL, TINY, -SMALL, -TINY)

    def _paint_line(self, painter: QPainter, area: QRectF) -> None:
        def point(share: float, height: float) -> QPointF:
            return QPointF(area.left() + share * area.width(), area.bottom() - height * area.height())

        shares = np.linspace(0, 1, len(self.heights))
        points = list(map(point, shares, self.heights))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours().accent_soft))
        painter.drawPolygon(QPolygonF([area.bottomLeft(), *points, area.bottomRight()]))
        painter.setPen(QPen(QColor(colours().accent), 1.5))
        painter.drawPolyline(points)
        if not math.isnan(self._mark):
            painter.setBrush(QColor(colours().accent))
            painter.drawEllipse(point(self._mark, float(np.interp(self._mark, shares, self.heights))), 3, 3)

    def _paint_bars(self, painter: QPainter, area: QRectF) -> None:
        step = area.width() / len(self.heights)
        gap = min(TINY, step / 4)
        for index, height in enumerate(self.heights):
            chosen = index <= self._mark * len(self.heights) < index + 1
            colour = colours().accent if chosen else blend(colours().accent, colours().surface, 0.3)
            tall = max(2.0, height * area.height())
            bar = QRectF(area.left() + index * step + gap / 2, area.bottom() - tall, step - gap, tall)
            painter.fillRect(bar, QColor(colour))
