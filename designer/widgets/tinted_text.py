"""A text whose words are tinted by their effect on the answer."""

from collections.abc import Sequence

from PySide6.QtGui import QColor, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from designer.look.theme import blend, colours, theme
from engine.language import _

_STRONGEST_TINT = 0.55


def tint_legend(answer: str, is_class: bool) -> str:
    if is_class:
        return _("Orange words push toward “{answer}”, and blue ones away.").format(answer=answer)
    return _("Orange words raise {answer}, and blue ones lower it.").format(answer=answer)


class TintedText(QPlainTextEdit):
    def __init__(self, name: str) -> None:
        super().__init__(tabChangesFocus=True)
        self.setAccessibleName(name)
        self._words: Sequence[tuple[int, int, float]] = ()
        theme.changed.connect(self._paint_words)

    def tint(self, words: Sequence[tuple[int, int, float]]) -> None:
        """Each word's start and end in the text, and its effect. The largest effect gets the strongest tint."""
        self._words = words
        self._paint_words()

    def _paint_words(self) -> None:
        text, selections = self.toPlainText(), []
        largest = max((abs(effect) for _start, _end, effect in self._words), default=0) or 1
        for start, end, effect in self._words:
            cursor = QTextCursor(self.document())
            cursor.setPosition(_position(text, start))
            cursor.setPosition(_position(text, end), QTextCursor.MoveMode.KeepAnchor)
            tint = blend(colours().series[effect > 0], colours().surface, _STRONGEST_TINT * abs(effect) / largest)
            selections.append(selection := QTextEdit.ExtraSelection())
            selection.cursor = cursor
            selection.format.setBackground(QColor(tint))
        self.setExtraSelections(selections)


def _position(text: str, place: int) -> int:
    """Qt counts UTF-16 units, of which an emoji has two."""
    return len(text[:place].encode("utf-16-le", "surrogatepass")) // 2
