"""Gestures that carry cards: moving those on the canvas, and bringing one from the palette."""

from collections.abc import Collection

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainterPath, QTransform
from PySide6.QtWidgets import QGraphicsPathItem

from designer.canvas.cards import BODY, IN_PORT, OUT_PORT, Card
from designer.canvas.faces import Face, Facts
from designer.canvas.gestures import ABOVE_CARDS, Gesture, GestureView
from designer.canvas.wires import Wire, wire_path, wire_pen
from designer.document.palette_items import PaletteItem
from designer.look.theme import colours
from engine.errors import UserError
from engine.graph import edits, subgraphs
from engine.graph.layout import CARD_HEIGHT, CARD_WIDTH, COLUMN
from engine.graph.levels import entries, exits, nodes_in, placed
from engine.graph.shapes import check_network
from engine.graph.subgraphs import Site
from engine.language import _

_FREE_END_REACH = 130.0
_ALIGN_REACH = 8.0
_ABOVE_WIRE = QTransform.fromTranslate(CARD_WIDTH / 4, -CARD_HEIGHT / 8).scale(0.5, 0.5)
"""A card shrinks and rises over a wire, so that the wire and its ends stay in sight."""


class Magnet:
    """Finds and shows what a carried card would join: the wire under it, or the free ends beside it."""

    def __init__(self, view: GestureView, carried: Collection[Card]) -> None:
        self._view, self._carried = view, carried
        graph = view.graph
        fed, feeding = {link.target for link in graph.links}, {link.source for link in graph.links}
        others = [card for card in view.sheet.units().values() if card not in carried]
        self._free_outs = [card for card in others if card.outlet and card.outlet not in feeding]
        self._free_ins = [card for card in others if card.inlets and fed.isdisjoint(card.inlets)]
        self._wire: Wire | None = None
        self._preview = QGraphicsPathItem()
        self._preview.setPen(wire_pen(colours().accent, 2, Qt.PenStyle.DashLine))
        view.sheet.addItem(self._preview)

    def site(self, card: Card, pointer: QPointF, loose: bool) -> Site:
        """A card that has wires already is only offered the wire right under the pointer."""
        sheet, level, corner = self._view.sheet, self._view.editor.level, card.pos()
        wire = None
        if card.inlets and card.outlet:
            reach = CARD_HEIGHT / 2 if loose else self._view.wire_reach
            wire = sheet.wire_at(pointer, self._view.wire_reach, self._carried)
            wire = wire or sheet.wire_at(pointer, reach, self._carried)
        self._light(wire)
        card.setTransform(_ABOVE_WIRE if wire else QTransform())
        if wire:
            self._show(QPainterPath(), _("Insert here"), card)
            return Site(level, _level_with(corner, wire.source, wire.target), wire.shared_links())
        after = _nearest(self._free_outs, OUT_PORT, corner + IN_PORT) if loose and card.inlets else None
        before = _nearest(self._free_ins, IN_PORT, corner + OUT_PORT) if loose and card.outlet else None
        before = before if before is not after else None
        path = wire_path(after.pos() + OUT_PORT, corner + IN_PORT) if after else QPainterPath()
        if before:
            path.addPath(wire_path(corner + OUT_PORT, before.pos() + IN_PORT))
        self._show(path, "", card)
        position = _level_with(corner, *(end for end in (after, before) if end))
        if before and not after:
            position = (min(position[0], before.x() - COLUMN), position[1])
        return Site(level, position, (), after.outlet if after else None, before.inlets if before else ())

    def clear(self) -> None:
        self._light(None)
        for card in self._carried:
            card.resetTransform()
        self._view.sheet.removeItem(self._preview)
        self._view.say()

    def _show(self, path: QPainterPath, hint: str, card: Card) -> None:
        self._preview.setPath(path)
        self._view.say(hint, card.body())

    def _light(self, wire: Wire | None) -> None:
        for changed in {self._wire} ^ {wire}:
            if changed:
                changed.restyle(lit=changed is wire)
        self._wire = wire


class Move(Gesture):
    """Moves the selection. One card alone can also be dropped on a wire or beside a free end."""

    def __init__(self, view: GestureView, held: Card, start: QPointF, keep_selection: bool) -> None:
        super().__init__(view)
        self._held, self._start, self._keep_selection = held, start, keep_selection
        self._origins = {card: card.pos() for card in self.sheet.units().values() if card.chosen}
        self._wires = [wire for wire in self.sheet.wires.values() if {wire.source, wire.target} & self._origins.keys()]
        self._still = [card.body() for card in self.sheet.cards.values() if card not in self._origins]
        self._magnet = Magnet(view, self._origins)
        self._shift = QPointF()
        self._site: Site | None = None

    def move(self, point: QPointF) -> None:
        origin = self._origins[self._held]
        self._shift = _aligned(origin + point - self._start, self._still) - origin
        self._carry(self._shift)
        if len(self._origins) == 1:
            self._site = self._magnet.site(self._held, point, loose=not self._wires)

    def clear(self) -> None:
        self._magnet.clear()
        self._carry(QPointF())

    def finish(self, point: QPointF) -> None:
        moved = {card.unit: origin + self._shift for card, origin in self._origins.items()}
        graph = placed(self.view.graph, {unit: (at.x(), at.y()) for unit, at in moved.items()})
        site, unit = self._site, self._held.unit
        if site and (site.links or site.after or site.before):
            graph = edits.detach(placed(graph, {unit: site.position}), nodes_in(graph, [unit]))
            with self.editor.document.explaining():
                self.editor.restructure(subgraphs.attach(graph, [unit], site), _("Move and connect"))
        else:
            self.editor.commit(graph, _("Move"))

    def click(self) -> None:
        if not self._keep_selection:
            self.editor.document.set_selection([self._held.unit])

    def _carry(self, shift: QPointF) -> None:
        for card, origin in self._origins.items():
            card.setPos(origin + shift)
        for wire in self._wires:
            wire.route(self._still)


class Bring(Gesture):
    """Carries an offer from the palette, as a faint card under the pointer."""

    def __init__(self, view: GestureView, palette_item: PaletteItem) -> None:
        super().__init__(view)
        self._palette_item, self._refusal = palette_item, ""
        self._site = Site(self.editor.level, (0, 0))
        self._ghost = Card(
            "", Face(palette_item.name, palette_item.icon, palette_item.role or "hidden", _(palette_item.section))
        )
        try:
            self._dress_ghost()
        except UserError as error:
            self._refusal = str(error)
        self._ghost.setOpacity(0.92)
        self._ghost.setZValue(ABOVE_CARDS)
        self.sheet.addItem(self._ghost)
        self._magnet = Magnet(view, ())

    def move(self, point: QPointF) -> None:
        self._ghost.setPos(_aligned(point - BODY.center(), self.sheet.bodies()))
        if self._refusal:
            self.view.say(self._refusal, self._ghost.body(), "problem")
        elif self._palette_item.role is None:
            self.view.say(_("Replaces the network") if self.view.graph.nodes else "", self._ghost.body())
        else:
            self._site = self._magnet.site(self._ghost, point, loose=True)

    def clear(self) -> None:
        self._magnet.clear()
        self.sheet.removeItem(self._ghost)

    def finish(self, point: QPointF) -> None:
        self.editor.add(self._palette_item, lambda _graph, _piece: self._site)

    def _dress_ghost(self) -> None:
        if self._palette_item.role is None:
            return
        piece = subgraphs.fitted_to(self.view.graph, self._palette_item.make())
        face = self._ghost.face
        if not piece.groups:
            face = Facts(check_network(piece, self.editor.document.context)).block_face(next(iter(piece.nodes))).calm()
        self._ghost.show_face(face, tuple(entries(piece, piece.nodes)), next(iter(exits(piece, piece.nodes)), None))


def _nearest(cards: list[Card], port: QPointF, point: QPointF) -> Card | None:
    """The card whose port is within reach of the point, and not far on the wrong side of it."""
    side = 1 if port is OUT_PORT else -1
    lines = {card: QLineF(card.pos() + port, point) for card in cards}
    near = [
        card for card, line in lines.items() if line.length() < _FREE_END_REACH and side * line.dx() > -CARD_WIDTH / 2
    ]
    return min(near, key=lambda card: lines[card].length(), default=None)


def _level_with(corner: QPointF, *neighbours: Card) -> tuple[float, float]:
    """The corner, put in a row with the first neighbour that is nearly so."""
    return corner.x(), next(
        (card.y() for card in neighbours if abs(card.y() - corner.y()) < CARD_HEIGHT / 2), corner.y()
    )


def _aligned(corner: QPointF, bodies: list[QRectF]) -> QPointF:
    """The corner on whole units, drawn into line with any card that it nearly is in line with."""
    x, y = corner.x(), corner.y()
    return QPointF(
        next((left for body in bodies if abs((left := body.left()) - x) < _ALIGN_REACH), round(x)),
        next((top for body in bodies if abs((top := body.top()) - y) < _ALIGN_REACH), round(y)),
    )
