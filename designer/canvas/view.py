"""The canvas: it shows the document's graph, and turns the mouse and the keys into gestures."""

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QContextMenuEvent, QFocusEvent, QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QApplication

from designer.canvas import wiring
from designer.canvas.cards import OUT_PORT, Card
from designer.canvas.commands import Commands, Menu
from designer.canvas.faces import facts_of
from designer.canvas.gestures import Band, Gesture, GestureView, Pan
from designer.canvas.overlays import Overlays
from designer.canvas.placing import Bring, Move
from designer.canvas.wiring import Wiring
from designer.document.document import Document
from designer.document.graph_editor import graph_editor
from designer.document.palette_items import PaletteItem
from designer.look.theme import theme
from engine.graph.graph import Graph
from engine.graph.layout import tidy_level
from engine.graph.levels import Level
from engine.language import _

Button = Qt.MouseButton
Modifier = Qt.KeyboardModifier
_EXTENDING = Modifier.ShiftModifier | Modifier.ControlModifier


class CanvasView(GestureView):
    def __init__(self, document: Document) -> None:
        super().__init__(graph_editor(document))
        self.document = document
        self.commands = Commands(self, self._wire_by_keys)
        self.overlays = Overlays(self, self.commands)
        self._gesture: Gesture | None = None
        self._pressed_at: QPointF | None = None
        """Where the button went down, until the pointer has moved far enough to count as a drag."""
        self._space_held = False
        self._shown: tuple[Graph, Level] = (Graph(), None)
        self.setAccessibleName(_("Network canvas"))
        self.setAcceptDrops(False)
        self.setMouseTracking(True)
        document.network_changed.connect(self._show_network)
        document.selection_changed.connect(self._show_selection)
        document.replaced.connect(self.fit)
        self.editor.level_changed.connect(self._show_network)
        self.editor.canvas_wanted.connect(self.setFocus)
        self.editor.dragged.connect(self._carry_item)
        self.editor.dropped.connect(self._drop_item)
        self.zoomed.connect(self._arrange)
        theme.changed.connect(self._repaint)
        self._show_network()

    def edit_actions(self) -> Menu:
        return self.commands.edit_menu()

    def view_actions(self) -> Menu:
        return self.commands.view_menu()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._give_up()
        point = self.scene_point(event.position())
        self._pressed_at = event.position()
        if event.button() == Button.MiddleButton or (event.button() == Button.LeftButton and self._space_held):
            self._gesture = Pan(self, point)
        elif event.button() == Button.LeftButton:
            self._gesture = self._press(point, bool(event.modifiers() & _EXTENDING))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self.scene_point(event.position())
        if not event.buttons():
            self._hover(point)
        elif self._gesture:
            start = self._pressed_at
            if start is None or (event.position() - start).manhattanLength() >= QApplication.startDragDistance() / 2:
                self._pressed_at = None
                self._scroll_at_edge(event.position())
                self._gesture.move(point)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if gesture := self._give_up():
            if self._pressed_at is None:
                gesture.finish(self.scene_point(event.position()))
            else:
                gesture.click()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = self.scene_point(event.position())
        card = self.sheet.card_at(point)
        if event.button() != Button.LeftButton or event.modifiers() or self.port_at(point):
            self.mousePressEvent(event)
        elif card and card.chosen:
            self._enter()
        elif card and card.face.kind == "terminal":
            self.commands.leave.trigger()
        elif self.sheet.chosen_wire():
            self.commands.add.trigger()
        elif card is None:
            self.commands.add_at(point)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        point = self.scene_point(event.pos())
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            card = self.sheet.card_at(point)
            if not (card and card.chosen):
                self.document.set_selection([card.unit] if card and card.face.kind != "terminal" else [])
            self.sheet.choose_wire(None if card else self.sheet.wire_at(point, self.wire_reach))
            self.commands.update_enabled()
        self.commands.context_menu(point).popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in wiring.ARROWS:
            self._arrow(wiring.ARROWS[key], event.modifiers())
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._enter()
        elif key == Qt.Key.Key_Escape:
            self._escape()
        elif key == Qt.Key.Key_Space:
            self._space_held = True
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._space_held = False

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._space_held = False
        self._give_up()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _show_network(self) -> None:
        """Shapes arrive from the background at any time; only an edit ends a gesture or moves the view."""
        (graph, level), self._shown = self._shown, (self.graph, self.editor.level)
        edited = graph is not self.graph or level != self.editor.level
        if edited:
            self._give_up()
        self.sheet.show_level(facts_of(self.editor), self.editor.level, move_cards=edited)
        self.viewport().update()  # Qt leaves behind the part that a cached card has lost, such as its badge.
        self.overlays.refresh()
        replaced = graph.nodes and graph.nodes.keys().isdisjoint(self.graph.nodes)
        if level != self.editor.level or replaced or (edited and self._was_laid_out(graph)):
            self.fit()
        self._show_selection(reveal=edited)

    def start(self) -> QRectF | None:
        inputs = [self.sheet.cards[key].body() for key in self.graph.inputs() if key in self.sheet.cards]
        return inputs[0] if inputs else None

    def _was_laid_out(self, before: Graph) -> bool:
        """Whether cards came or went on a tidy level, all of which is in view."""
        now = self.graph
        came_or_went = (before.nodes.keys(), before.groups.keys()) != (now.nodes.keys(), now.groups.keys())
        return self.keeps_all_in_view and came_or_went and tidy_level(now, self.editor.level) == now

    def _show_selection(self, reveal: bool = True) -> None:
        if self._shown != (self.graph, self.editor.level):
            return  # The graph's own signal is about to follow.
        units = self.editor.selected
        self.sheet.choose(units)
        if units:
            self.sheet.choose_wire(None)
        self.commands.update_enabled()
        self.setAccessibleDescription("\n".join(self.sheet.cards[unit].face.spoken() for unit in units[:3]))
        if reveal and not QApplication.mouseButtons():
            self.reveal(self.sheet.area_of(units))

    def _press(self, point: QPointF, extend: bool) -> Gesture | None:
        self.sheet.choose_wire(None)
        if port := self.port_at(point):
            return Wiring(self, *port)
        if card := self.sheet.card_at(point):
            return self._press_card(card, point, extend)
        if wire := self.sheet.wire_at(point, self.wire_reach):
            self.document.set_selection([])
            self.sheet.choose_wire(wire)
            self.commands.update_enabled()
            return None
        self.commands.update_enabled()
        return Band(self, point, self.editor.selected if extend else [])

    def _press_card(self, card: Card, point: QPointF, extend: bool) -> Gesture | None:
        if card.fix_button.contains(point - card.pos()):
            self.editor.fix(card.face.faulty)
            return None
        if card.face.kind == "terminal":
            return None
        others = [unit for unit in self.editor.selected if unit != card.unit]
        if extend and card.chosen:
            self.document.set_selection(others)
            return None
        if not card.chosen:
            self.document.set_selection([*others, card.unit] if extend else [card.unit])
        return Move(self, card, point, keep_selection=extend)

    def _hover(self, point: QPointF) -> None:
        card = self.sheet.card_at(point)
        if self.port_at(point):
            self.viewport().setCursor(Qt.CursorShape.CrossCursor)
        elif card and card.fix_button.contains(point - card.pos()):
            self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        else:
            self.viewport().unsetCursor()

    def _scroll_at_edge(self, pointer: QPointF) -> None:
        """Dragging past the edge pulls more of the canvas into view."""
        if not isinstance(self._gesture, Pan) and not self.rect().contains(pointer.toPoint()):
            x, y = min(max(pointer.x(), 0), self.width()), min(max(pointer.y(), 0), self.height())
            self.pan_by(((QPointF(x, y) - pointer) / 3).toPoint())

    def _give_up(self) -> Gesture | None:
        gesture, self._gesture = self._gesture, None
        if gesture:
            gesture.clear()
        return gesture

    def _carry_item(self, palette_item: PaletteItem | None, screen_point: QPoint) -> None:
        at = self.viewport().mapFromGlobal(screen_point)
        if palette_item is None or not self.rect().contains(at):
            self._give_up()
            return
        if not isinstance(self._gesture, Bring):
            self._give_up()
            self._gesture = Bring(self, palette_item)
        self._gesture.move(self.scene_point(at))

    def _drop_item(self, screen_point: QPoint) -> None:
        if gesture := self._give_up():
            gesture.finish(self.scene_point(self.viewport().mapFromGlobal(screen_point)))
            self.setFocus()

    def _wire_by_keys(self) -> None:
        self._give_up()
        card = self.sheet.cards[self.editor.selected[0]]
        self._gesture = Wiring(self, card, OUT_PORT)
        self.say(_("Choose a block with the arrow keys, then press Enter."), card.body())

    def _arrow(self, direction: QPointF, modifiers: Modifier) -> None:
        if isinstance(self._gesture, Wiring):
            wiring.aim_wire(self._gesture, direction)
        elif modifiers & Modifier.ControlModifier:
            wiring.nudge(self, direction)
        else:
            wiring.select_neighbour(self, direction, bool(modifiers & Modifier.ShiftModifier))

    def _enter(self) -> None:
        gesture = self._give_up()
        if isinstance(gesture, Wiring):
            gesture.finish(gesture.anchor.body().center())
        else:
            (self.commands.open if self.commands.open.isEnabled() else self.commands.settings).trigger()

    def _escape(self) -> None:
        if self._give_up():
            return
        if self.editor.selected or self.sheet.chosen_wire():
            self.sheet.choose_wire(None)
            self.document.set_selection([])
            self.commands.update_enabled()
        else:
            self.commands.leave.trigger()

    def _arrange(self) -> None:
        self.overlays.arrange()

    def _repaint(self) -> None:
        self.resetCachedContent()
        self.sheet.repaint_all()
        self.viewport().update()
