"""An endless dotted sheet that can be zoomed and panned."""

import math

from PySide6.QtCore import QEvent, QMarginsF, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QNativeGestureEvent, QPainter, QResizeEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QGraphicsScene, QGraphicsView

from designer.look.theme import colours

MIN_ZOOM, MAX_ZOOM, ZOOM_STEP = 0.1, 2.5, 1.2
READABLE_ZOOM = 0.6
_LARGEST_FIT = 1.0
_FIT_MARGINS = QMarginsF(8, 8, 8, 40)
"""With room for the tools below."""
_DOT_SPACING = 24
_SHEET = QRectF(-2e7, -2e7, 4e7, 4e7)


class Viewport(QGraphicsView):
    """It keeps everything in view until the user zooms or pans, and again after a fit."""

    zoomed = Signal()

    def __init__(self, scene: QGraphicsScene) -> None:
        super().__init__(scene)
        self.keeps_all_in_view, self._least_zoom = True, READABLE_ZOOM
        self.setSceneRect(_SHEET)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.NoAnchor)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.BoundingRectViewportUpdate)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheBackground)

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    def scene_point(self, point: QPointF | QPoint) -> QPointF:
        return self.viewportTransform().inverted()[0].map(QPointF(point))

    def seen(self) -> QRectF:
        return self.mapToScene(self.viewport().rect()).boundingRect()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """`about` is the point of the view that stays where it is."""
        about = QRectF(self.viewport().rect()).center() if about is None else about
        self.keeps_all_in_view = False
        self._look(self.zoom * factor, self.scene_point(about), about)

    def pan_by(self, pixels: QPoint) -> None:
        self.keeps_all_in_view = False
        self._scroll(-pixels)

    def fit(self, least_zoom: float = READABLE_ZOOM) -> None:
        """Show everything or, if that would need less than `least_zoom`, as much around its start as fits."""
        self.keeps_all_in_view, self._least_zoom = True, least_zoom
        area = self.scene().itemsBoundingRect()
        room = QRectF(self.viewport().rect()).marginsRemoved(_FIT_MARGINS)
        zoom = min(room.width() / max(area.width(), 1), room.height() / max(area.height(), 1), _LARGEST_FIT)
        zoom = max(zoom, least_zoom)
        whole, size = QRectF(area), area.size().boundedTo(room.size() / zoom)
        area.setSize(size)
        # The Input of parallel branches is halfway down their left side.
        if (start := self.start()) is not None:
            area.moveTop(max(whole.top(), min(start.center().y() - size.height() / 2, whole.bottom() - size.height())))
        self._look(zoom if self.scene().items() else _LARGEST_FIT, area.center(), room.center())

    def start(self) -> QRectF | None:
        """What a fit keeps in view when not everything fits."""
        return None

    def reveal(self, area: QRectF) -> None:
        """Bring everything into view, or else this area, moving only if need be."""
        everything = self.scene().itemsBoundingRect()
        can_zoom_out = self.keeps_all_in_view and self.zoom > self._least_zoom
        if can_zoom_out and not everything.isEmpty() and not self.seen().contains(everything):
            self.fit(self._least_zoom)
        if not area.isEmpty() and not self.seen().contains(area) and not area.contains(self.seen().center()):
            self.ensureVisible(area, 32, 32)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.keeps_all_in_view:
            self.fit(self._least_zoom)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel zooms. Two fingers on a touchpad pan, and zoom with Ctrl."""
        touchpad = event.phase() != Qt.ScrollPhase.NoScrollPhase or event.angleDelta().x() != 0
        if touchpad and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.pan_by(event.angleDelta() / 2 if event.pixelDelta().isNull() else event.pixelDelta())
        else:
            self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom_by(1 + event.value(), event.position())
            return True
        return super().viewportEvent(event)

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        painter.fillRect(rect, QColor(colours().canvas))
        step = _DOT_SPACING * 2 ** max(0, math.ceil(-math.log2(self.zoom * 1.4)))
        side = 2 / self.zoom
        xs = range(math.floor(rect.left() / step) * step, math.ceil(rect.right()) + step, step)
        ys = range(math.floor(rect.top() / step) * step, math.ceil(rect.bottom()) + step, step)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # Smooth round dots would slow panning.
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours().grid))
        painter.drawRects([QRectF(x, y, side, side) for x in xs for y in ys])

    def _look(self, zoom: float, at: QPointF, through: QPointF) -> None:
        """Show the scene's point `at` at the view's point `through`."""
        zoom = min(max(zoom, MIN_ZOOM), MAX_ZOOM)
        self.setTransform(QTransform.fromScale(zoom, zoom))
        self._scroll((self.viewportTransform().map(at) - through).toPoint())
        self.zoomed.emit()

    def _scroll(self, pixels: QPoint) -> None:
        self.horizontalScrollBar().setValue(self.horizontalScrollBar().value() + pixels.x())
        self.verticalScrollBar().setValue(self.verticalScrollBar().value() + pixels.y())
