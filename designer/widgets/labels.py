"""Labels that show text as text: Qt would otherwise read a column named <b> as markup."""

import html
from typing import TypeVar

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QLayout, QVBoxLayout, QWidget

from designer.look.theme import ICON_SIZE, TINY, icon
from designer.widgets.layouts import column, row
from designer.widgets.teaching.drawing import SMALL_TEXT, Drawing, write

AnyWidget = TypeVar("AnyWidget", bound=QWidget)


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """`role` is title, heading, figure, muted, good, warning or problem."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    return widget


def tooltip(text: str) -> str:
    """Text made safe for `setToolTip`, which also wraps it."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def named(widget: AnyWidget, name: str, **properties: object) -> AnyWidget:
    """`widget`, with the name that a screen reader says."""
    widget.setAccessibleName(name)
    for key, value in properties.items():
        widget.setProperty(key, value)
    return widget


def set_role(widget: QWidget, role: str, name: str = "role") -> None:
    """Change the property by which the style sheet picks a widget's look."""
    if widget.property(name) != role:
        widget.setProperty(name, role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class ElidedLabel(QLabel):
    """One line that ends in an ellipsis rather than widen the window. The tooltip has all of it."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.splitlines()))
        self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width())
        if text != self.text() and ". " in text:
            text = text.rpartition(". ")[0] + "…"  # Whole sentences read better than half of one more.
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), text)


class IconLabel(QWidget):
    """An icon that stays sharp on any screen and follows the theme."""

    def __init__(self, name: str, colour: str = "muted", size: int = ICON_SIZE) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.set_icon(name, colour)

    def set_icon(self, name: str, colour: str = "muted") -> None:
        self._icon = icon(name, colour)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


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


def caption(text: str = "") -> ElidedLabel:
    return ElidedLabel(text, "muted")


def captioned(title: ElidedLabel, content: QWidget | QLayout, *controls: QWidget) -> QVBoxLayout:
    return column(row(title, *controls, grow=title), content, gap=TINY, grow=content)
