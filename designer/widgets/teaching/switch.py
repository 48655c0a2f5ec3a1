"""A row of buttons of which one is on."""

from collections.abc import Iterable

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from designer.widgets.buttons import tool_button
from designer.widgets.labels import tooltip
from designer.widgets.layouts import row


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
