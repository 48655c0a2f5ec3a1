"""Blocks travel through the clipboard as notation, which any program can read and write."""

from PySide6.QtGui import QGuiApplication

from engine.errors import UserError
from engine.language import _
from engine.network.graph import Graph
from engine.network.notation import parse_notation, write_notation


class Clipboard:
    """Remembers its last copy, to give back the ids and positions that the notation lacks.

    A second clipboard format would do that too, but a QMimeData made in Python crashes Qt at exit.
    """

    def __init__(self) -> None:
        self._copied: dict[str, Graph] = {}

    def copy(self, piece: Graph) -> None:
        text = write_notation(piece)
        self._copied = {text: piece}
        QGuiApplication.clipboard().setText(text)

    def paste(self) -> Graph:
        text = QGuiApplication.clipboard().text()
        piece = self._copied.get(text) or parse_notation(text.strip() or "[]")
        if not piece.nodes:
            raise UserError(_("The clipboard holds no blocks. Copy some, or their notation."))
        return piece
