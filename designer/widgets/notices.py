"""A tinted strip for a notice that does not interrupt, and what a panel shows while it has nothing else."""

from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from designer.look.theme import LARGE, SMALL, TINY
from designer.widgets.buttons import Slot, button
from designer.widgets.labels import IconLabel, label, set_role
from designer.widgets.layouts import column, row

Tone = Literal["note", "good", "warning", "problem"]
TONES = {
    "note": ("mdi6.information-outline", "accent"),
    "good": ("mdi6.check-circle-outline", "good"),
    "warning": ("mdi6.alert-outline", "warning"),
    "problem": ("mdi6.alert-circle-outline", "problem"),
}
"""Each tone has an icon of its own, so that none is told by colour alone."""

ICON_SIZE = 36


class Banner(QFrame):
    """Hidden while it has no text."""

    def __init__(self) -> None:
        super().__init__()
        self._icon = IconLabel(*TONES["note"])
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.row = row(self._icon, self.text, grow=self.text)
        self.row.setContentsMargins(SMALL, TINY, SMALL, TINY)
        self.setLayout(self.row)
        self.hide()

    def say(self, text: str, tone: Tone = "note") -> None:
        self.text.setText(text)
        self._icon.set_icon(*TONES[tone])
        set_role(self, tone, "tone")
        self.setVisible(bool(text))

    def add_button(self, text: str, clicked: Slot) -> QPushButton:
        made = button(text, clicked)
        self.row.addWidget(made)
        return made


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
