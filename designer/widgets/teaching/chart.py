"""The frame of a small plot, with its ticks."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from designer.look.theme import CENTRE, RIGHT, SMALL, TINY, colours
from designer.widgets.teaching import drawing
from designer.widgets.teaching.drawing import Array, line_at, pen, write
from engine.teaching.decision_surface import Window

LEFT_MARGIN = 38


@dataclass(frozen=True)
class Chart:
    """Maps between the data's units and a place on the screen."""

    area: QRectF
    x: Window
    y: Window

    def across(self, x: Array) -> Array:
        return self.area.left() + (x - self.x[0]) / (self.x[1] - self.x[0]) * self.area.width()

    def down(self, y: Array) -> Array:
        return self.area.bottom() - (y - self.y[0]) / (self.y[1] - self.y[0]) * self.area.height()

    def numbers_at(self, point: QPointF) -> tuple[float, float]:
        x = np.interp(point.x(), (self.area.left(), self.area.right()), self.x)
        return float(x), float(np.interp(point.y(), (self.area.top(), self.area.bottom()), self.y[::-1]))

    def draw_axes(self, painter: QPainter) -> None:
        area = self.area
        drawing.draw_box(painter, area, edge=pen(colours().border), radius=2)
        for value in drawing.ticks(*self.x, int(area.width() // 44)):
            place = line_at(float(self.across(np.array(value))) - 25, area.bottom() + SMALL + 1, 50)
            write(painter, place, drawing.tick_text(value), CENTRE)
        for value in drawing.ticks(*self.y, int(area.height() // 32)):
            place = line_at(area.left() - LEFT_MARGIN, float(self.down(np.array(value))), LEFT_MARGIN - TINY)
            write(painter, place, drawing.tick_text(value), RIGHT)
