"""The arrow keys: selecting a neighbour, nudging the selection, and aiming a wire."""

from collections.abc import Iterable

from PySide6.QtCore import QPointF, Qt

from designer.canvas.cards import Card
from designer.canvas.stage import Stage
from designer.canvas.wiring import Wiring
from engine.language import _
from engine.network.levels import placed

ARROWS = {
    Qt.Key.Key_Left: QPointF(-1, 0),
    Qt.Key.Key_Right: QPointF(1, 0),
    Qt.Key.Key_Up: QPointF(0, -1),
    Qt.Key.Key_Down: QPointF(0, 1),
}
_NUDGE = 12


def select_neighbour(stage: Stage, direction: QPointF, extend: bool) -> None:
    cards, document = stage.sheet.units(), stage.bench.document
    selection = [unit for unit in document.selection if unit in cards]
    if found := _neighbour(cards.values(), cards[selection[-1]] if selection else None, direction):
        kept = [unit for unit in selection if unit != found.unit] if extend else []
        document.set_selection([*kept, found.unit])


def nudge(stage: Stage, direction: QPointF) -> None:
    """A run of nudges is undone as one."""
    units = stage.bench.selected
    moved = {unit: stage.sheet.cards[unit].pos() + direction * _NUDGE for unit in units}
    graph = placed(stage.graph, {unit: (at.x(), at.y()) for unit, at in moved.items()})
    stage.bench.commit(graph, _("Move"), gesture=("nudge", *units))


def aim_wire(wiring: Wiring, direction: QPointF) -> None:
    if found := _neighbour(wiring.sheet.cards.values(), wiring.aimed or wiring.anchor, direction):
        wiring.stage.reveal(found.body())
        wiring.aim(found, found.body().center())


def _neighbour(cards: Iterable[Card], start: Card | None, direction: QPointF) -> Card | None:
    """Left and Right go through the cards in reading order at the end of a row, so that they reach every one."""
    in_rows = sorted(cards, key=lambda card: (card.y(), card.x()))
    if start is None:
        return min(in_rows, key=lambda card: card.x(), default=None)

    def distance(card: Card) -> float:
        offset = card.pos() - start.pos()
        along = QPointF.dotProduct(offset, direction)
        return along + 2 * (offset - direction * along).manhattanLength()

    ahead = [card for card in in_rows if QPointF.dotProduct(card.pos() - start.pos(), direction) > 0]
    following = in_rows.index(start) + int(direction.x())
    return min(ahead, key=distance, default=in_rows[following] if 0 <= following < len(in_rows) else None)
