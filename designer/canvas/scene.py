"""One level of a network as cards and wires, and what lies under a point."""

from collections.abc import Collection
from pathlib import Path

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QGraphicsItem, QGraphicsScene

from designer.canvas.cards import Card
from designer.canvas.faces import Face, Facts
from designer.canvas.wires import Wire
from designer.look.theme import LARGE, colours
from designer.widgets.pictures import save_picture
from engine.graph.graph import Graph, Link
from engine.graph.layout import COLUMN, ROW
from engine.graph.levels import Level, entries, exits, members_on, position_of

_LONGEST_SIDE = 4000
"""Larger diagrams are scaled down, so that a block dragged far away cannot exhaust the memory."""


class GraphScene(QGraphicsScene):
    """Items live in dicts and leave by `removeItem`, and there is no index: other ways crash under PySide."""

    def __init__(self) -> None:
        super().__init__()
        self.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.cards: dict[str, Card] = {}
        """By unit. A terminal's key is its node's id after "<" if it feeds the group, or ">" if it follows."""
        self.wires: dict[tuple[str, str], Wire] = {}

    def show_level(self, facts: Facts, level: Level, move_cards: bool = True) -> None:
        """`move_cards` is off when only the words have changed, so that a drag can go on."""
        graph = facts.network.graph
        members = members_on(graph, level)
        shown = {node: unit for unit, nodes in members.items() for node in nodes}
        for unit, face in facts.faces(members).items():
            card = self._card(unit, unit, face, *_ends(graph, members[unit]))
            if move_cards:
                card.setPos(*position_of(graph, unit))
        bundles: dict[tuple[str, str], list[Link]] = {}
        for link in graph.links:
            if shown.get(link.source) != shown.get(link.target):
                ends = shown.get(link.source, f"<{link.source}"), shown.get(link.target, f">{link.target}")
                bundles.setdefault(ends, []).append(link)
        terminals = [key for key in dict.fromkeys(key for ends in bundles for key in ends) if key not in members]
        if terminals:
            self._place_terminals(facts, terminals, self.area_of(members))
        for ends in self.wires.keys() - bundles.keys():
            self.removeItem(self.wires.pop(ends))
        for key in self.cards.keys() - {*members, *terminals}:
            self.removeItem(self.cards.pop(key))
        bodies = self.bodies()
        for ends, links in bundles.items():
            if ends not in self.wires:
                self.wires[ends] = Wire(self.cards[ends[0]], self.cards[ends[1]])
                self.addItem(self.wires[ends])
            self.wires[ends].links = tuple(links)
            self.wires[ends].route(bodies)

    def choose(self, units: Collection[str]) -> None:
        for key, card in self.cards.items():
            card.choose(key in units)

    def choose_wire(self, chosen: Wire | None) -> None:
        for wire in self.wires.values():
            if wire.chosen or wire is chosen:
                wire.chosen = wire is chosen
                wire.restyle()

    def chosen_wire(self) -> Wire | None:
        return next((wire for wire in self.wires.values() if wire.chosen), None)

    def repaint_all(self) -> None:
        for card in self.cards.values():
            card.update()
        for wire in self.wires.values():
            wire.restyle()

    def units(self) -> dict[str, Card]:
        """The cards that are not terminals."""
        return {key: card for key, card in self.cards.items() if card.face.kind != "terminal"}

    def bodies(self) -> list[QRectF]:
        return [card.body() for card in self.cards.values()]

    def area_of(self, keys: Collection[str]) -> QRectF:
        area = QRectF()
        for key in keys:
            area = area.united(self.cards[key].body())
        return area

    def card_at(self, point: QPointF) -> Card | None:
        near = self._cards_near(point, 1)
        return next((card for card in near if card.body().contains(point)), None) or next(
            (card for card in near if card.badge.contains(point - card.pos())), None
        )

    def port_at(self, point: QPointF, reach: float) -> tuple[Card, QPointF] | None:
        for card in self._cards_near(point, reach):
            for port in card.ports():
                if QLineF(card.pos() + port, point).length() <= reach:
                    return card, port
        return None

    def wire_at(self, point: QPointF, reach: float, apart_from: Collection[Card] = ()) -> Wire | None:
        near = (item for item in self.items(_square(point, reach)) if isinstance(item, Wire))
        others = (wire for wire in near if wire.source not in apart_from and wire.target not in apart_from)
        return next((wire for wire in others if wire.passes(point, reach)), None)

    def _cards_near(self, point: QPointF, reach: float) -> list[Card]:
        """The topmost first."""
        return [item for item in self.items(_square(point, reach)) if isinstance(item, Card) and item.unit]

    def _card(self, key: str, unit: str, face: Face, inlets: tuple[str, ...], outlet: str | None) -> Card:
        if key not in self.cards:
            self.cards[key] = Card(unit, face)
            self.addItem(self.cards[key])
        self.cards[key].show_face(face, inlets, outlet)
        return self.cards[key]

    def _place_terminals(self, facts: Facts, terminals: list[str], inside: QRectF) -> None:
        for feeds in (True, False):
            keys = [key for key in terminals if key.startswith("<") == feeds]
            for index, key in enumerate(keys):
                node = key[1:]
                ends = ((), node) if feeds else ((node,), None)
                card = self._card(key, node, facts.terminal_face(node, feeds), *ends)
                x = inside.left() - COLUMN if feeds else inside.right() - card.body().width() + COLUMN
                card.setPos(x, inside.center().y() - card.body().height() / 2 + (index - (len(keys) - 1) / 2) * ROW)


def _ends(graph: Graph, nodes: list[str]) -> tuple[tuple[str, ...], str | None]:
    """Which of a card's nodes its ports stand for. A group offers its free ends first."""
    if len(nodes) == 1:
        role = graph.nodes[nodes[0]].block.role
        return () if role == "input" else (nodes[0],), None if role == "output" else nodes[0]
    first, last = entries(graph, nodes), exits(graph, nodes)
    first = [node for node in first if not graph.sources(node)] or first
    last = [node for node in last if not graph.targets(node)] or last
    return tuple(first), last[-1] if last else None


def _square(centre: QPointF, reach: float) -> QRectF:
    return QRectF(centre.x() - reach, centre.y() - reach, 2 * reach, 2 * reach)


def save_diagram(path: Path, facts: Facts, level: Level = None) -> None:
    """SVG or PNG, by the suffix, in the current theme."""
    scene = GraphScene()
    scene.show_level(facts, level)
    for card in scene.cards.values():
        card.setCacheMode(QGraphicsItem.CacheMode.NoCache)  # A cached card would be a bitmap in the SVG.
    area = scene.itemsBoundingRect().adjusted(-LARGE, -LARGE, LARGE, LARGE)
    size = (area.size() * min(1, _LONGEST_SIDE / max(area.width(), area.height()))).toSize()
    page = QRectF(0, 0, size.width(), size.height())

    def draw(painter: QPainter) -> None:
        painter.fillRect(page, QColor(colours().canvas))
        scene.render(painter, page, area)

    save_picture(path, size, draw)
