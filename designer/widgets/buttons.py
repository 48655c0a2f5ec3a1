"""Buttons and actions, with their icons and accessible names."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QPushButton, QToolButton, QWidget

from designer.look.theme import ICON_SIZE, icon
from designer.widgets.labels import tooltip
from designer.widgets.layouts import row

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


class Switch(QWidget):
    """Where there is no room for the titles, it shows the icons alone."""

    changed = Signal(int)

    def __init__(self, choices: Iterable[tuple[str, str]]) -> None:
        """Each choice is an icon's name and a title."""
        super().__init__()
        self.buttons = [tool_button(icon_name, title, show_name=True) for icon_name, title in choices]
        self._titled = {button: button.sizeHint().width() for button in self.buttons}
        self.setLayout(row(None, *self.buttons, gap=0))
        for index, button in enumerate(self.buttons):
            button.setToolTip(tooltip(button.text()))
            button.setCheckable(True)
            button.setAutoExclusive(True)
            button.setChecked(index == 0)
            button.toggled.connect(self._announce)

    @property
    def index(self) -> int:
        return next(index for index, button in enumerate(self.buttons) if button.isChecked())

    def sizeHint(self) -> QSize:
        width = sum(width for button, width in self._titled.items() if not button.isHidden())
        return QSize(width, super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        height = super().sizeHint().height()
        return QSize(height * len(self.buttons), height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        style = Qt.ToolButtonStyle
        fits = self.width() >= self.sizeHint().width()
        for button in self.buttons:
            button.setToolButtonStyle(style.ToolButtonTextBesideIcon if fits else style.ToolButtonIconOnly)

    def _announce(self, on: bool) -> None:
        if on:
            self.changed.emit(self.index)
