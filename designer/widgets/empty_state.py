"""What a panel shows while it has nothing else: what belongs here, and how to get it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from designer.look.theme import LARGE, SMALL
from designer.widgets.buttons import Slot, button
from designer.widgets.labels import IconLabel, label
from designer.widgets.layouts import column, row

ICON_SIZE = 36


class EmptyState(QWidget):
    def __init__(self, icon_name: str, title: str, text: str = "") -> None:
        super().__init__()
        self.title = label(title, "heading", wrap=True)
        self.text = label(text, "muted", wrap=True)
        for line in (self.title, self.text):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._buttons = row()
        self._buttons.setContentsMargins(0, SMALL, 0, 0)
        picture = row(None, IconLabel(icon_name, "disabled", ICON_SIZE), None)
        self.setLayout(column(None, picture, self.title, self.text, row(None, self._buttons, None), None, margin=LARGE))

    def set_text(self, title: str, text: str = "") -> None:
        self.title.setText(title)
        self.text.setText(text)

    def add_button(self, text: str, clicked: Slot, icon_name: str = "", primary: bool = False) -> QPushButton:
        made = button(text, clicked, icon_name, primary)
        self._buttons.addWidget(made)
        return made
