"""The network as neurons. Click one, or reach it with the arrow keys; scroll a large layer to see the others."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QWheelEvent

from designer.look.theme import HUGE, SMALL, TINY
from designer.widgets.labels import tooltip
from designer.widgets.teaching.drawing import SMALL_TEXT, Drawing, Overlay, number
from designer.widgets.teaching.neurons import Column, arrange, draw_faces, draw_links, draw_outlines
from engine.language import _
from engine.teaching.layers import UnitLayer
from engine.teaching.neuron import Neuron
from engine.teaching.scene import Scene

NAMES_MEASURED = 16
WIDEST_NAMES = 0.22
ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}


def neuron_name(layer: UnitLayer, unit: int) -> str:
    if layer.names:
        return f"{layer.title}: {layer.names[unit]}"
    words = _("{layer}, neuron {number}") if layer.is_flat else _("{layer}, channel {number}")
    return words.format(layer=layer.title, number=unit + 1)


class Diagram(Drawing):
    chose = Signal()

    def __init__(self) -> None:
        super().__init__(_("Neurons"))
        self.scene: Scene | None = None
        self.chosen: Neuron | None = None
        self._firsts: dict[str, int] = {}
        self._outlines = Overlay(self)
        self.setMinimumSize(240, 120)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_scene(self, scene: Scene | None) -> None:
        self.scene = scene
        layer = scene.shown.get(self.chosen.block) if scene and self.chosen else None
        if self.chosen and (layer is None or self.chosen.unit >= layer.units):
            self.choose(None)
        self.update()

    def choose(self, neuron: Neuron | None) -> None:
        self.chosen = neuron
        if neuron and self.scene:
            layer = self.scene.shown[neuron.block]
            self.setAccessibleDescription(neuron_name(layer, neuron.unit))
            if neuron.unit not in self.columns()[layer.key].boxes:
                self._firsts[layer.key] = layer.order.index(neuron.unit)
        self.update()
        self.chose.emit()

    def columns(self) -> dict[str, Column]:
        if self.scene is None:
            return {}
        first, *_hidden, last = self.scene.shown.values()
        margins = self._room_for_names(first), self._room_for_names(last)
        return arrange(self.scene.shown, QRectF(self.rect()).adjusted(0, 0, 0, -TINY), margins, self._firsts)

    def draw(self, painter: QPainter) -> None:
        if (scene := self.scene) is None:
            return
        columns = self.columns()

        def outline(own: QPainter) -> None:
            for column in columns.values():
                draw_outlines(own, scene, column, self.chosen, self.width())

        draw_links(painter, scene, columns, self.chosen)
        for column in columns.values():
            draw_faces(painter, scene, column)
        self._outlines.draw(painter, (columns, self.chosen, scene.map is None), outline)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for column in self.columns().values():
            if column.rest and column.rest.contains(event.position()):
                self._scroll(column, len(column.boxes))
                return
        self.choose(self._neuron_at(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        neuron, text = self._neuron_at(event.position()), ""
        if neuron and self.scene:
            layer = self.scene.shown[neuron.block]
            text = neuron_name(layer, neuron.unit)
            if layer.is_flat:
                text += f"\ny = {number(float(self.scene.outputs[layer.key][neuron.unit]), 3)}"
        self.setToolTip(tooltip(text))
        self.setCursor(Qt.CursorShape.PointingHandCursor if neuron else Qt.CursorShape.ArrowCursor)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
        for column in self.columns().values():
            if column.rest and column.area.contains(event.position()) and event.angleDelta().y():
                self._scroll(column, -1 if event.angleDelta().y() > 0 else 1)
                event.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key == Qt.Key.Key_Escape and self.chosen:
            self.choose(None)
        elif key in ARROWS and self.scene:
            self.choose(self._neighbour(list(self.scene.shown.values()), *ARROWS[key]))
        else:
            super().keyPressEvent(event)

    def _neighbour(self, layers: list[UnitLayer], across: int, down: int) -> Neuron:
        if self.chosen is None:
            return Neuron(layers[-1].key, 0)
        index = [layer.key for layer in layers].index(self.chosen.block)
        place = layers[index].order.index(self.chosen.unit) + down
        layer = layers[min(max(index + across, 0), len(layers) - 1)]
        return Neuron(layer.key, layer.order[min(max(place, 0), layer.units - 1)])

    def _neuron_at(self, point: QPointF) -> Neuron | None:
        places = ((key, unit, box) for key, column in self.columns().items() for unit, box in column.boxes.items())
        return next(
            (Neuron(key, unit) for key, unit, box in places if box.adjusted(-2, -2, 2, 2).contains(point)), None
        )

    def _scroll(self, column: Column, units: int) -> None:
        self._firsts[column.layer.key] = self._firsts.get(column.layer.key, 0) + units
        self.update()

    def _room_for_names(self, layer: UnitLayer) -> float:
        names = [layer.names[unit] for unit in layer.order[:NAMES_MEASURED]] if layer.names else []
        widest = max(map(self.fontMetrics().horizontalAdvance, names), default=0) * SMALL_TEXT
        return min(max(widest + SMALL + TINY, HUGE + SMALL), self.width() * WIDEST_NAMES)
