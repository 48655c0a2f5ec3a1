"""What gestures act on: the viewport with its scene, and the hint that follows the pointer."""

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt

from designer.canvas.cards import Card
from designer.canvas.scene import GraphScene
from designer.canvas.viewport import Viewport
from designer.look.theme import HUGE, SMALL
from designer.state.workbench import Workbench
from designer.widgets.banner import Banner, Tone
from engine.network.graph import Graph
from engine.network.layout import CARD_WIDTH, COLUMN

_HINT_WIDTH = 280
_WIRE_REACH_PIXELS = 8
_PORT_REACH_PIXELS = 12


class Stage(Viewport):
    def __init__(self, bench: Workbench) -> None:
        self.sheet = GraphScene()
        super().__init__(self.sheet)
        self.sheet.setParent(self)
        self.bench = bench
        self.hint = Banner()
        self.hint.setParent(self)
        self.hint.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hint.hide()

    @property
    def graph(self) -> Graph:
        return self.bench.document.graph

    @property
    def wire_reach(self) -> float:
        return _WIRE_REACH_PIXELS / self.zoom

    def port_at(self, point: QPointF) -> tuple[Card, QPointF] | None:
        """Ports stay easy to hit when zoomed out, but leave the middle of a short wire free."""
        return self.sheet.port_at(point, min(_PORT_REACH_PIXELS / self.zoom, (COLUMN - CARD_WIDTH) * 0.4))

    def say(self, text: str = "", beside: QRectF | QPointF | None = None, tone: Tone = "note") -> None:
        """Show a hint under an area of the scene, or over it where there is no room. No text hides it."""
        if not text or beside is None:
            self.hint.hide()
            return
        area = self.mapFromScene(QRectF(beside, beside) if isinstance(beside, QPointF) else beside).boundingRect()
        self.hint.say(text, tone)
        width = min(self.hint.fontMetrics().horizontalAdvance(text) + 2 * HUGE, _HINT_WIDTH)
        self.hint.resize(width, self.hint.heightForWidth(width))
        below = area.bottom() + SMALL + (HUGE - SMALL) * isinstance(beside, QPointF)
        top = below if below + self.hint.height() < self.height() else area.top() - self.hint.height() - SMALL
        left = min(max(area.center().x() - width // 2, SMALL), self.width() - width - SMALL)
        self.hint.move(QPoint(left, max(top, 0)))
        self.hint.raise_()
