"""A field for an amount, such as a cost."""

import math
from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit

from designer.widgets.labels import named
from engine.decision import MOST_COST
from engine.language import _

_FIELD_WIDTH = 72
_HINT_MARGINS = 24


class NumberField(QLineEdit):
    """A positive number, or None while it is empty."""

    refused = Signal(str)

    def __init__(self, name: str, typed: Callable[[float | None], object]) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignRight)
        named(self, name).setFixedWidth(_FIELD_WIDTH)
        self._typed, self._shown = typed, ""
        self.editingFinished.connect(self._take)

    def setPlaceholderText(self, text: str) -> None:
        super().setPlaceholderText(text)
        self.setFixedWidth(max(_FIELD_WIDTH, self.fontMetrics().horizontalAdvance(text) + _HINT_MARGINS))

    def show_number(self, number: float | None) -> None:
        """What the user is in the middle of typing stays."""
        self._shown = "" if number is None else f"{number:.12g}"
        if not self.isModified():
            self.setText(self._shown)

    def _take(self) -> None:
        if not self.isModified():
            return
        self.setModified(False)
        try:
            self._typed(_positive(self.text()))
        except ValueError:
            self.refused.emit(_("Type a number above 0, such as 250 or 0.5, not {text}.").format(text=self.text()))
            self.setText(self._shown)


def _positive(text: str) -> float | None:
    """A comma before three digits could part thousands or decimals, so it is refused."""
    text = "".join(text.split())
    if not text:
        return None
    whole, comma, fraction = text.rpartition(",")
    number = math.nan if comma and len(fraction) == 3 and whole != "0" else float(text.replace(",", "."))
    if not 1 / MOST_COST <= number <= MOST_COST:
        raise ValueError(text)
    return number
