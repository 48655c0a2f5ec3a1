"""What a held mouse button does. A gesture only shows its effect; `finish` makes the one edit."""

from collections.abc import Iterable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGraphicsRectItem

from designer.canvas.stage import Stage
from designer.canvas.wires import wire_pen
from designer.look.theme import colours

ABOVE_CARDS = 10


class Gesture:
    """Points are the scene's."""

    def __init__(self, stage: Stage) -> None:
        self.stage, self.sheet, self.bench = stage, stage.sheet, stage.bench

    def move(self, point: QPointF) -> None:
        raise NotImplementedError

    def clear(self) -> None:
        """Remove all that the gesture showed. It comes before `finish`, or alone when the gesture is given up."""

    def finish(self, point: QPointF) -> None:
        pass

    def click(self) -> None:
        """Called in place of `finish` when the pointer has not moved."""


class Pan(Gesture):
    def __init__(self, stage: Stage, start: QPointF) -> None:
        super().__init__(stage)
        self._held = start
        stage.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)

    def move(self, point: QPointF) -> None:
        self.stage.pan_by(((point - self._held) * self.stage.zoom).toPoint())

    def clear(self) -> None:
        self.stage.viewport().unsetCursor()


class Band(Gesture):
    """Selects the cards that a rectangle touches, besides those `kept`."""

    def __init__(self, stage: Stage, start: QPointF, kept: Iterable[str]) -> None:
        super().__init__(stage)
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
        self.sheet.choose(self.bench.document.selection)

    def finish(self, point: QPointF) -> None:
        self.bench.document.set_selection(self._caught())

    def click(self) -> None:
        self.bench.document.set_selection(self._kept)

    def _caught(self) -> list[str]:
        area = self._item.rect()
        return [unit for unit, card in self.sheet.units().items() if unit in self._kept or area.intersects(card.body())]
