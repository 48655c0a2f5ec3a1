"""The "what if" card of a text column: the user types, and each word is tinted by its effect."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QFrame

from designer.look.theme import SMALL, TINY
from designer.panels.predict.cards import CARD_HEIGHT
from designer.widgets.labels import ElidedLabel, caption
from designer.widgets.layouts import column, row
from designer.widgets.tinted_text import TintedText
from engine.language import _


class TextCard(QFrame):
    typed = Signal(str, str)
    """The column's name, and its new text."""

    def __init__(self, name: str, text: str) -> None:
        super().__init__()
        self.name = name
        self.setProperty("role", "card")
        self.setFixedHeight(CARD_HEIGHT)
        self.legend, self.editor = caption(), TintedText(name)
        self.editor.setPlaceholderText(_("Type or paste a text"))
        with QSignalBlocker(self.editor):
            self.editor.setPlainText(text)
        self.editor.textChanged.connect(lambda: self.typed.emit(name, self.text))
        top = row(ElidedLabel(name), self.legend, grow=self.legend)
        self.setLayout(column(top, self.editor, gap=TINY, grow=self.editor))
        self.setContentsMargins(SMALL, TINY, SMALL, SMALL)

    @property
    def text(self) -> str:
        return self.editor.toPlainText()

    def show_effects(self, text: str, effects: Sequence[tuple[int, int, float]], legend: str) -> None:
        """They are dropped if the user has typed on since."""
        if text == self.text:
            self.editor.tint(effects)
            self.legend.setText(legend if effects else "")
