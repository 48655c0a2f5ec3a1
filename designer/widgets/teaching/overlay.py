"""The part of a live view that stays still from frame to frame, painted once and kept."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QWidget

from designer.look.theme import colours


class Overlay:
    def __init__(self, view: QWidget) -> None:
        self._view = view
        self._key: object = None
        self._picture = QPixmap()

    def draw(self, painter: QPainter, key: object, paint: Callable[[QPainter], object]) -> None:
        """`paint` is called again only when `key`, the size or the theme has changed."""
        size, ratio = self._view.size(), self._view.devicePixelRatioF()
        if self._key != (key, size, ratio, colours()):
            self._key, self._picture = (key, size, ratio, colours()), QPixmap(size * ratio)
            self._picture.setDevicePixelRatio(ratio)
            self._picture.fill(Qt.GlobalColor.transparent)
            with QPainter(self._picture) as own:
                own.setRenderHints(painter.renderHints())
                own.setFont(painter.font())
                paint(own)
        painter.drawPixmap(0, 0, self._picture)
