"""Drawing a wire by the mouse, and the arrow keys: selecting a neighbour, nudging and aiming a wire."""

from collections.abc import Iterable

from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QGraphicsPathItem

from designer.canvas.cards import IN_PORT, OUT_PORT, Card
from designer.canvas.gestures import ABOVE_CARDS, Gesture, GestureView
from designer.canvas.picker import Picker
from designer.canvas.wires import Wire, wire_path, wire_pen
from designer.look.theme import colours
from engine.errors import UserError
from engine.graph import edits
from engine.graph.graph import Graph
from engine.graph.levels import placed
from engine.graph.subgraphs import Site
from engine.language import _

ARROWS = {
    Qt.Key.Key_Left: QPointF(-1, 0),
    Qt.Key.Key_Right: QPointF(1, 0),
    Qt.Key.Key_Up: QPointF(0, -1),
    Qt.Key.Key_Down: QPointF(0, 1),
}
_NUDGE = 12


class Wiring(Gesture):
    """Pulling at a left port that has its one wire lifts that wire's end instead of starting another."""

    def __init__(self, view: GestureView, card: Card, port: QPointF) -> None:
        super().__init__(view)
        arriving = [wire for wire in self.sheet.wires.values() if wire.target is card]
        merges = any(view.graph.nodes[node].block.merges for node in card.inlets)
        self._lifted: Wire | None = arriving[0] if port is IN_PORT and len(arriving) == 1 and not merges else None
        self.anchor = self._lifted.source if self._lifted else card
        self.aimed: Card | None = None
        self._forward = port is OUT_PORT or self._lifted is not None
        self._item = QGraphicsPathItem()
        self._item.setZValue(ABOVE_CARDS)
        self.sheet.addItem(self._item)

    def move(self, point: QPointF) -> None:
        port = self.view.port_at(point)
        card = port[0] if port else self.sheet.card_at(point)
        self.aim(None if card is self.anchor else card, point)

    def aim(self, card: Card | None, point: QPointF) -> None:
        if self._lifted:
            self._lifted.hide()
        if self.aimed:
            self.aimed.light(None)
        self.aimed = card
        near, far = (OUT_PORT, IN_PORT) if self._forward else (IN_PORT, OUT_PORT)
        pen = wire_pen(colours().accent, 2.5)
        self.view.say()
        if card:
            try:
                self.view.say(self._consequence(self._wired(card)), card.body())
                card.light(far)
                point = card.pos() + far
            except UserError as error:
                self.view.say(str(error), card.body(), "problem")
                pen = wire_pen(colours().problem, 2.5, Qt.PenStyle.DashLine)
        ends = self.anchor.pos() + near, point
        self._item.setPen(pen)
        self._item.setPath(wire_path(*(ends if self._forward else ends[::-1])))

    def clear(self) -> None:
        self.sheet.removeItem(self._item)
        self.view.say()
        if self.aimed:
            self.aimed.light(None)
        if self._lifted:
            self._lifted.show()

    def finish(self, point: QPointF) -> None:
        if self.aimed:
            if not (self._lifted and self._lifted.target is self.aimed):
                with self.editor.document.explaining():
                    self.editor.commit(self._wired(self.aimed), _("Connect"))
        elif self._lifted:
            self.editor.commit(self._before(), _("Disconnect"))
        elif self.sheet.card_at(point) is None:
            corner = point - (IN_PORT if self._forward else OUT_PORT)
            after, before = (self.anchor.outlet, ()) if self._forward else (None, self.anchor.inlets)
            site = Site(self.editor.level, (round(corner.x()), round(corner.y())), (), after, before)
            picker = Picker(self.view, point, lambda _graph, _piece: site, "input" if self._forward else "output")
            picker.keep_showing(self._item)

    def _before(self) -> Graph:
        return edits.disconnect(self.view.graph, self._lifted.links if self._lifted else ())

    def _wired(self, card: Card) -> Graph:
        source, target = (self.anchor, card) if self._forward else (card, self.anchor)
        if source.outlet is None:
            raise UserError(_("Nothing can follow {block} here.").format(block=source.face.title))
        if not target.inlets:
            raise UserError(_("Nothing can lead into {block} here.").format(block=target.face.title))
        graph = self._before()
        for inlet in target.inlets:
            graph = edits.connect(graph, source.outlet, inlet)
        return graph

    def _consequence(self, wired: Graph) -> str:
        lost = set(self._before().links) - set(wired.links)
        if not lost:
            return ""
        message = _("Replaces the wire from {block}. To keep both, join them with a merge block.")
        return message.format(block=wired.nodes[lost.pop().source].block.name)


def select_neighbour(view: GestureView, direction: QPointF, extend: bool) -> None:
    cards, document = view.sheet.units(), view.editor.document
    selection = [unit for unit in document.selection if unit in cards]
    if found := _neighbour(cards.values(), cards[selection[-1]] if selection else None, direction):
        kept = [unit for unit in selection if unit != found.unit] if extend else []
        document.set_selection([*kept, found.unit])


def nudge(view: GestureView, direction: QPointF) -> None:
    """A run of nudges is undone as one."""
    units = view.editor.selected
    moved = {unit: view.sheet.cards[unit].pos() + direction * _NUDGE for unit in units}
    graph = placed(view.graph, {unit: (at.x(), at.y()) for unit, at in moved.items()})
    view.editor.commit(graph, _("Move"), gesture=("nudge", *units))


def aim_wire(wiring: Wiring, direction: QPointF) -> None:
    if found := _neighbour(wiring.sheet.cards.values(), wiring.aimed or wiring.anchor, direction):
        wiring.view.reveal(found.body())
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
