"""The strip over a plot that holds its title, and its legend with one epoch's values, clear of the curves."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import QGraphicsWidget, QStyleOptionGraphicsItem, QWidget

from designer.look.theme import LARGE, SMALL, TINY, colours

SWATCH = 18
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop

Entry = tuple[str, QPen | None]
"""Some words, and the pen of the curve that they are about."""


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
        painter.setFont(self.font())
        for text, pen in reversed(self.entries):
            # Every digit gets the width of a zero, so that the words hold still while the numbers run.
            width = self._metrics.horizontalAdvance("".join("0" if sign.isdigit() else sign for sign in text))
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
