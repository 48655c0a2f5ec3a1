"""The course and the look of wires."""

import math
from collections.abc import Sequence
from itertools import pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath, QPainterPathStroker, QPen
from PySide6.QtWidgets import QGraphicsPathItem

from designer.canvas.cards import IN_PORT, OUT_PORT, Card
from designer.look.theme import blend, colours
from engine.graph.graph import Link
from engine.graph.layout import CARD_HEIGHT, CARD_WIDTH

_CLEARANCE = 17.0
_CORNER = 16.0


class Wire(QGraphicsPathItem):
    """The links between two cards; there are several when a card is a group."""

    def __init__(self, source: Card, target: Card) -> None:
        super().__init__()
        self.source, self.target = source, target
        self.links: tuple[Link, ...] = ()
        self.chosen = False
        self.restyle()

    def shared_links(self) -> tuple[Link, ...]:
        """The links on which a block can be inserted together, since they leave one node."""
        return tuple(link for link in self.links if link.source == self.links[0].source)

    def route(self, bodies: Sequence[QRectF]) -> None:
        self.setPath(wire_path(self.source.pos() + OUT_PORT, self.target.pos() + IN_PORT, bodies))

    def restyle(self, lit: bool = False) -> None:
        theme = colours()
        strong = lit or self.chosen
        self.setPen(wire_pen(theme.accent if strong else blend(theme.muted, theme.canvas, 0.7), 3.5 if strong else 2))

    def passes(self, point: QPointF, reach: float) -> bool:
        stroker = QPainterPathStroker()
        stroker.setWidth(2 * reach)
        return stroker.createStroke(self.path()).contains(point)


def wire_pen(colour: str, width: float = 2, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(QColor(colour), width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def wire_path(start: QPointF, end: QPointF, bodies: Sequence[QRectF] = ()) -> QPainterPath:
    """A curve to the right that goes round the cards in its way, or a return between the rows."""
    if end.x() < start.x() - _CLEARANCE:
        apart = abs(end.y() - start.y()) > CARD_HEIGHT + _CLEARANCE
        lane = (start.y() + end.y()) / 2 if apart else max(start.y(), end.y()) + CARD_HEIGHT / 2 + _CLEARANCE
        return _detour(start, end, _clear_lane(lane, end.x(), start.x(), bodies, 1))
    path = QPainterPath(start)
    pull = QPointF(min(max((end.x() - start.x()) / 2, _CLEARANCE + 6), 120), 0)
    path.cubicTo(start + pull, end - pull, end)
    if end.x() - start.x() > CARD_WIDTH:
        between = [body for body in bodies if start.x() < body.left() and body.right() < end.x()]
        if any(path.intersects(body.adjusted(0, -6, 0, 6)) for body in between):
            lanes = [
                _clear_lane(y, start.x(), end.x(), between, side) for y in (start.y(), end.y()) for side in (-1, 1)
            ]
            lane = min(lanes, key=lambda y: abs(y - start.y()) + abs(y - end.y()))
            # A longer skip runs further out, so that it does not hide a shorter one inside it.
            outward = min((end.x() - start.x()) / CARD_WIDTH, 5) * 4 - 6
            return _detour(start, end, lane + math.copysign(outward, lane - start.y()))
    return path


def _clear_lane(y: float, left: float, right: float, bodies: Sequence[QRectF], side: int) -> float:
    """The nearest height above (-1) or below (1) `y` at which a level line meets no card."""
    spanned = (body for body in bodies if body.right() > left and body.left() < right)
    for body in sorted(spanned, key=lambda body: side * body.top()):
        if body.top() - _CLEARANCE < y < body.bottom() + _CLEARANCE:
            y = body.bottom() + _CLEARANCE if side > 0 else body.top() - _CLEARANCE
    return y


def _detour(start: QPointF, end: QPointF, lane: float) -> QPainterPath:
    out, back = start.x() + _CLEARANCE, end.x() - _CLEARANCE
    points = [start, QPointF(out, start.y()), QPointF(out, lane), QPointF(back, lane), QPointF(back, end.y()), end]
    legs = [QLineF(one, other) for one, other in pairwise(points) if one != other]
    path = QPainterPath(start)
    for leg, following in pairwise(legs):
        path.lineTo(leg.pointAt(1 - min(_CORNER / leg.length(), 0.5)))
        path.quadTo(leg.p2(), following.pointAt(min(_CORNER / following.length(), 0.5)))
    path.lineTo(end)
    return path
