"""The decision map as a sheet on which points are painted, relabelled and rubbed out."""

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from designer.look.theme import CENTRE, colours
from designer.widgets.teaching.decision_map import MapView
from designer.widgets.teaching.drawing import draw_box, draw_mark, write
from designer.widgets.teaching.map_parts import MapFrame, dot_radius
from engine.language import _
from engine.teaching.decision_surface import Window
from engine.teaching.toys import CLASS_COLUMNS, MOST_POINTS, WIDE, Points, columns_of

ERASER = -1
# In shares of the sheet's width.
SPACING, BRUSH, RUBBER = 0.03, 0.018, 0.05


class PaintMap(MapView):
    """`points` is None while the data is a table of another kind, which painting must leave alone."""

    painted = Signal(object)
    filled_up = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.marks_row = False
        self.points: Points | None = None
        self.window_shown: Window = WIDE
        self.brush = 0
        self._wet: Points | None = None
        self._last: QPointF | None = None

    def show_points(self, points: Points | None, window: Window) -> None:
        self.points, self.window_shown = points, window
        self.setCursor(Qt.CursorShape.ArrowCursor if points is None else Qt.CursorShape.CrossCursor)
        self.update()

    def chart(self) -> MapFrame | None:
        blank = None if self.points is None else MapFrame(self.plot_area(), self.window_shown, self.window_shown)
        return super().chart() or blank

    def draw(self, painter: QPainter) -> None:
        chart, points = self.chart(), self.points if self._wet is None else self._wet
        if chart is None or points is None or (self.scene and self._wet is None):
            super().draw(painter)
            return
        draw_box(painter, chart.area, colours().canvas, radius=2)
        chart.draw_axes(painter)
        self.draw_titles(painter, *columns_of(points)[:2])
        if not len(points):
            write(painter, chart.area, _("Paint points here"), CENTRE)
        painter.setClipRect(chart.area)
        radius, labelled = dot_radius(len(points), chart.area), columns_of(points) == CLASS_COLUMNS
        for point, x, y in zip(points, chart.across(points[:, 0]), chart.down(points[:, 1]), strict=True):
            draw_mark(painter, QPointF(x, y), int(point[2]) if labelled else 0, radius)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.points is not None and self.plot_area().contains(event.position()):
            self._wet, self._last = self.points.copy(), None
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        chart, at = self.chart(), event.position()
        if self._wet is None or chart is None or not chart.area.contains(at):
            return
        width = chart.area.width()
        distances = np.hypot(chart.across(self._wet[:, 0]) - at.x(), chart.down(self._wet[:, 1]) - at.y()) / width
        labelled = columns_of(self._wet) == CLASS_COLUMNS
        if self.brush == ERASER or event.buttons() & Qt.MouseButton.RightButton:
            self._wet = self._wet[distances > RUBBER]
        elif (distances < BRUSH).any():
            self._wet[distances < BRUSH, 2:] = self.brush
        elif len(self._wet) >= MOST_POINTS:
            self.filled_up.emit()
        elif self._last is None or (at - self._last).manhattanLength() > SPACING * width:
            self._wet = np.vstack([self._wet, [*chart.numbers_at(at), *[self.brush] * labelled]])
            self._last = at
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        wet, self._wet = self._wet, None
        if wet is not None and self.points is not None and not np.array_equal(wet, self.points):
            self.scene = None
            self.painted.emit(wet)
        self.update()
