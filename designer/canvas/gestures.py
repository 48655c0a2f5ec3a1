"""What a held mouse button does. A gesture only shows its effect; `finish` makes the one edit."""

from collections.abc import Iterable

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGraphicsRectItem

from designer.canvas.cards import Card
from designer.canvas.scene import GraphScene
from designer.canvas.viewport import Viewport
from designer.canvas.wires import wire_pen
from designer.document.graph_editor import GraphEditor
from designer.look.theme import HUGE, SMALL, colours
from designer.widgets.notices import Banner, Tone
from engine.graph.graph import Graph
from engine.graph.layout import CARD_WIDTH, COLUMN

_HINT_WIDTH = 280
_WIRE_REACH_PIXELS = 8
_PORT_REACH_PIXELS = 12

ABOVE_CARDS = 10


class GestureView(Viewport):
    def __init__(self, editor: GraphEditor) -> None:
        self.sheet = GraphScene()
        super().__init__(self.sheet)
        self.sheet.setParent(self)
        self.editor = editor
        self.hint = Banner()
        self.hint.setParent(self)
        self.hint.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hint.hide()

    @property
    def graph(self) -> Graph:
        return self.editor.document.graph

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


class Gesture:
    """Points are the scene's."""

    def __init__(self, view: GestureView) -> None:
        self.view, self.sheet, self.editor = view, view.sheet, view.editor

    def move(self, point: QPointF) -> None:
        raise NotImplementedError

    def clear(self) -> None:
        """Remove all that the gesture showed. It comes before `finish`, or alone when the gesture is given up."""

    def finish(self, point: QPointF) -> None:
        pass

    def click(self) -> None:
        """Called in place of `finish` when the pointer has not moved."""


class Pan(Gesture):
    def __init__(self, view: GestureView, start: QPointF) -> None:
        super().__init__(view)
        self._held = start
        view.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)

    def move(self, point: QPointF) -> None:
        self.view.pan_by(((point - self._held) * self.view.zoom).toPoint())

    def clear(self) -> None:
        self.view.viewport().unsetCursor()


class Band(Gesture):
    """Selects the cards that a rectangle touches, besides those `kept`."""

    def __init__(self, view: GestureView, start: QPointF, kept: Iterable[str]) -> None:
        super().__init__(view)
        self._start, self._kept = start, list(kept)
        self._item = QGraphicsRectItem()
        fill = QColor(colours().accent)
        fill.setAlpha(28)
        self._item.setBrush(fill)
        self._item.setPen(wire_pen(colours().accent, 0))
        self._item.setZValue(ABOVE_CARDS)
        self.sheet.addItem(self._item)

    def move(self, point: QPointF) -> None:
        self._item.setRect(QRectF(self._start, point).normalized())
        self.sheet.choose(self._caught())

    def clear(self) -> None:
        self.sheet.removeItem(self._item)
        self.sheet.choose(self.editor.document.selection)

    def finish(self, point: QPointF) -> None:
        self.editor.document.set_selection(self._caught())

    def click(self) -> None:
        self.editor.document.set_selection(self._kept)

    def _caught(self) -> list[str]:
        area = self._item.rect()
        return [unit for unit, card in self.sheet.units().items() if unit in self._kept or area.intersects(card.body())]
