"""The network as cards and wires, with every group opened. It needs no Qt, so the command line can draw it."""

from collections.abc import Iterable
from typing import NamedTuple

from engine.blocks.base import shape_text
from engine.language import ngettext
from engine.model import Model
from engine.network.graph import Graph, Node
from engine.network.layout import CARD_HEIGHT, CARD_WIDTH, ROW, tidy

_MARGIN = 32
_BEND = 20


class Card(NamedTuple):
    x: float
    y: float
    role: str
    name: str
    summary: str
    size: str


class Diagram(NamedTuple):
    width: float
    height: float
    cards: list[Card]
    wires: list[str]
    card_size: tuple[float, float] = (CARD_WIDTH, CARD_HEIGHT)


def diagram_of(model: Model) -> Diagram:
    graph = tidy(Graph({key: Node(node.block) for key, node in model.graph.nodes.items()}, model.graph.links))
    cards, count = {}, len(model.schema.column_inputs)
    columns = ngettext("{count:,} column", "{count:,} columns", count).format(count=count)
    for key, node in model.network.nodes.items():
        (x, y), count = graph.nodes[key].position, node.parameter_count
        weights = ngettext("{count:,} weight", "{count:,} weights", count).format(count=count)
        size = " · ".join([f"→ {shape_text(node.shape or ())}", *[weights] * bool(count)])
        summary = node.block.summary() or (columns if node.block.role == "input" else "")
        cards[key] = Card(x + _MARGIN, y + _MARGIN, node.block.role, node.block.name, summary, size)
    width = max(card.x for card in cards.values()) + CARD_WIDTH + _MARGIN
    height = max(card.y for card in cards.values()) + CARD_HEIGHT + _MARGIN / 4
    wires = [_wire(cards[link.source], cards[link.target], cards.values()) for link in graph.links]
    return Diagram(width, height, list(cards.values()), wires)


def _wire(source: Card, target: Card, cards: Iterable[Card]) -> str:
    """An SVG path. One that leads back to the next line, or past other cards, runs through the gap above its end."""
    x, y, end_x, end_y = source.x + CARD_WIDTH, source.y + CARD_HEIGHT / 2, target.x, target.y + CARD_HEIGHT / 2
    top, bottom = sorted((y, end_y))
    if end_x > x and not any(x < card.x < end_x and top - CARD_HEIGHT < card.y < bottom for card in cards):
        return f"M{x:g} {y:g}C{(x + end_x) / 2:g} {y:g} {(x + end_x) / 2:g} {end_y:g} {end_x:g} {end_y:g}"
    return f"M{x:g} {y:g}h{_BEND}V{end_y - ROW / 2:g}H{end_x - _BEND:g}V{end_y:g}H{end_x:g}"
