"""Buttons and actions, with their icons and accessible names."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QPushButton, QToolButton

from designer.look.theme import ICON_SIZE, icon
from designer.widgets.labels import tooltip

Slot = Callable[[], object]
Shortcut = str | QKeySequence.StandardKey


def button(text: str, clicked: Slot | None = None, icon_name: str = "", primary: bool = False) -> QPushButton:
    widget = QPushButton(text.replace("&", "&&"))
    widget.setAccessibleName(text)
    if icon_name:
        widget.setIcon(icon(icon_name, "on_primary" if primary else "text"))
    if primary:
        widget.setProperty("role", "primary")
    if clicked:
        widget.clicked.connect(lambda: clicked())
    return widget


def tool_button(icon_name: str, name: str, clicked: Slot | None = None, show_name: bool = False) -> QToolButton:
    """A flat button. `name` is its tooltip and what a screen reader says."""
    widget = QToolButton()
    widget.setIcon(icon(icon_name))
    widget.setIconSize(QSize(ICON_SIZE, ICON_SIZE))
    widget.setText(name)
    widget.setAccessibleName(name)
    if show_name:
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    else:
        widget.setToolTip(tooltip(name))
    if clicked:
        widget.clicked.connect(lambda: clicked())
    return widget


def action(parent: QObject, text: str, triggered: Slot, icon_name: str = "", shortcut: Shortcut = "") -> QAction:
    made = QAction(text, parent)
    if icon_name:
        made.setIcon(icon(icon_name))
    if isinstance(shortcut, QKeySequence.StandardKey):
        made.setShortcuts(shortcut)
    elif shortcut:
        made.setShortcuts(QKeySequence.listFromString(shortcut))
    made.triggered.connect(lambda: triggered())
    return made
