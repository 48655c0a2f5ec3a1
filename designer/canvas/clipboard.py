"""Other programs see a copy as notation. We also keep its ids and positions, in a format of our own."""

import msgspec
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from engine.errors import UserError
from engine.language import _
from engine.network.graph import Graph
from engine.network.notation import parse_notation, write_notation
from engine.network.rules import validate_graph

_GRAPH = "application/x-neuroblocks-graph"


def copy_piece(piece: Graph) -> None:
    content = QMimeData()
    content.setText(write_notation(piece))
    content.setData(_GRAPH, msgspec.json.encode(piece))
    QGuiApplication.clipboard().setMimeData(content)


def pasted_piece() -> Graph:
    clipboard = QGuiApplication.clipboard()
    content = clipboard.mimeData()
    try:
        piece = msgspec.json.decode(content.data(_GRAPH).data() if content else b"", type=Graph)
        validate_graph(piece)
    except msgspec.DecodeError:
        piece = parse_notation(clipboard.text()) if clipboard.text().strip() else Graph()
    if not piece.nodes:
        raise UserError(_("The clipboard holds no blocks. Copy some, or their notation."))
    return piece
