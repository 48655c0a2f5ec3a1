"""Two short lines of text, one above the other, that fit in a bar of buttons."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from designer.widgets.labels import tooltip
from designer.widgets.teaching.drawing import SMALL_TEXT, Drawing, write


class Readout(Drawing):
    def __init__(self, name: str, longest: str) -> None:
        """Its width stays that of `longest`, so that live numbers do not move their neighbours."""
        super().__init__(name)
        self.lines: list[str] = []
        self.setFixedWidth(round(self.fontMetrics().horizontalAdvance(longest) * SMALL_TEXT))

    def show_lines(self, lines: list[str]) -> None:
        self.lines = lines
        self.setAccessibleDescription("\n".join(lines))
        self.setToolTip(tooltip("\n".join(lines)))
        self.update()

    def draw(self, painter: QPainter) -> None:
        for index, line in enumerate(self.lines):
            height = self.height() / len(self.lines)
            write(painter, QRectF(0, index * height, self.width(), height), line)
