"""Rows and columns on the spacing scale."""

from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QScrollArea, QVBoxLayout, QWidget

from designer.look.theme import SMALL

Box = TypeVar("Box", bound=QBoxLayout)
Item = QWidget | QLayout | None
"""None is a stretch."""


def row(*items: Item, gap: int = SMALL, margin: int = 0, grow: Item = None) -> QHBoxLayout:
    """`grow` is the item that takes the spare room."""
    return _fill(QHBoxLayout(), items, gap, margin, grow)


def column(*items: Item, gap: int = SMALL, margin: int = 0, grow: Item = None) -> QVBoxLayout:
    return _fill(QVBoxLayout(), items, gap, margin, grow)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(content: QWidget | QLayout) -> QScrollArea:
    """For content that may be taller than its room."""
    widget, area = holding(content) if isinstance(content, QLayout) else content, QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(widget)
    widget.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area


def clear(layout: QLayout) -> None:
    while layout.count() and (item := layout.takeAt(0)):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def _fill(box: Box, items: tuple[Item, ...], gap: int, margin: int, grow: Item) -> Box:
    box.setSpacing(gap)
    box.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item, int(item is grow))
        else:
            box.addWidget(item, int(item is grow))
    return box
