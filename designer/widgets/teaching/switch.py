"""A row of buttons of which one is on."""

from collections.abc import Iterable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from designer.widgets.buttons import tool_button
from designer.widgets.layouts import row


class Switch(QWidget):
    changed = Signal(int)

    def __init__(self, choices: Iterable[tuple[str, str]]) -> None:
        """Each choice is an icon's name and a title."""
        super().__init__()
        self.buttons = [tool_button(icon_name, title, show_name=True) for icon_name, title in choices]
        self.setLayout(row(*self.buttons, gap=0))
        for index, button in enumerate(self.buttons):
            button.setCheckable(True)
            button.setAutoExclusive(True)
            button.setChecked(index == 0)
            button.toggled.connect(self._announce)

    @property
    def index(self) -> int:
        return next(index for index, button in enumerate(self.buttons) if button.isChecked())

    def _announce(self, on: bool) -> None:
        if on:
            self.changed.emit(self.index)
