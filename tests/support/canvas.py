"""A palette, a canvas and an inspector side by side, and a user's hands on them."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from designer.canvas.cards import BODY, IN_PORT, OUT_PORT
from designer.canvas.view import CanvasView
from designer.panels.inspector.panel import InspectorPanel
from designer.panels.palette.panel import PalettePanel
from designer.widgets.layouts import row
from engine.graph.notation import parse_notation, write_notation

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Desk(QWidget):
    """Points are the canvas's pixels. A card is named by its title and its place among those with that title."""

    def __init__(self, document, notation="[]"):
        super().__init__()
        self.document = document
        self.blocks, self.canvas, self.inspector = (
            PalettePanel(document),
            CanvasView(document),
            InspectorPanel(document),
        )
        self.blocks.setFixedWidth(190)
        self.inspector.setFixedWidth(280)
        self.setLayout(row(self.blocks, self.canvas, self.inspector, grow=self.canvas))
        self.resize(1500, 600)
        self.show()
        self.activateWindow()
        QTest.qWaitForWindowActive(self)
        self.canvas.setFocus()
        self.load(notation)

    def load(self, notation):
        self.document.set_graph(parse_notation(notation), "Load")
        QApplication.processEvents()

    @property
    def notation(self):
        return write_notation(self.document.graph)

    def card(self, title, number=0):
        cards = [card for card in self.canvas.sheet.cards.values() if card.face.title == title]
        return sorted(cards, key=lambda card: (card.x(), card.y()))[number]

    def at(self, title, number=0, offset=None):
        return self.canvas.mapFromScene(self.card(title, number).pos() + (BODY.center() if offset is None else offset))

    def left_port(self, title, number=0):
        return self.at(title, number, IN_PORT)

    def right_port(self, title, number=0):
        return self.at(title, number, OUT_PORT)

    def wire_into(self, title, number=0):
        wire = next(wire for wire in self.canvas.sheet.wires.values() if wire.target is self.card(title, number))
        return self.canvas.mapFromScene(wire.path().pointAtPercent(0.5))

    def below(self, title, number=0):
        return self.at(title, number, BODY.center() + QPointF(0, 190))

    def click(self, point, keys=NO_KEYS):
        QTest.mouseClick(self.canvas.viewport(), LEFT, keys, point)
        QApplication.processEvents()

    def double_click(self, point):
        self.click(point)
        QTest.mouseDClick(self.canvas.viewport(), LEFT, NO_KEYS, point)
        QTest.mouseRelease(self.canvas.viewport(), LEFT, NO_KEYS, point)
        QApplication.processEvents()

    def drag(self, start, end, widget=None, button=LEFT):
        """Returns the hint that was shown just before the release."""
        widget = widget or self.canvas.viewport()
        QTest.mousePress(widget, button, NO_KEYS, start)
        for point in ((start + end) / 2, end):
            QTest.mouseMove(widget, point)
        hint = self.canvas.hint.text.text() if self.canvas.hint.isVisible() else ""
        QTest.mouseRelease(widget, button, NO_KEYS, end)
        QApplication.processEvents()
        return hint

    def offer_point(self, name):
        """Scrolls the palette to the first entry that starts with `name`."""
        entries = self.blocks.list
        item = next(
            item for item in entries.findItems(name, Qt.MatchFlag.MatchStartsWith) if entries.palette_item_of(item)
        )
        entries.scrollToItem(item)
        return entries.visualItemRect(item).center()

    def bring(self, name, point):
        entries = self.blocks.list.viewport()
        return self.drag(self.offer_point(name), entries.mapFromGlobal(self.canvas.mapToGlobal(point)), entries)

    def press(self, *shortcuts):
        for shortcut in shortcuts:
            QTest.keySequence(self._typing_into(), QKeySequence(shortcut))
            QApplication.processEvents()

    def type(self, text):
        """Types the text and presses Enter."""
        QTest.keyClicks(self._typing_into(), text)
        QTest.keyClick(self._typing_into(), Qt.Key.Key_Return)
        self._come_back()

    def choose_from_menu(self, point, text):
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, self.canvas.mapToGlobal(QPoint(point)))
        QApplication.sendEvent(self.canvas.viewport(), event)
        menu = QApplication.activePopupWidget()
        item = next(item for item in menu.actions() if item.text() == text)
        QTest.mouseClick(menu, LEFT, NO_KEYS, menu.actionGeometry(item).center())
        self._come_back()

    def _typing_into(self):
        return (QApplication.activePopupWidget() or self).focusWidget()

    def _come_back(self):
        """With no window manager, nothing gives the window its focus back when a list closes."""
        QApplication.processEvents()
        if not QApplication.activePopupWidget():
            self.activateWindow()
            QApplication.processEvents()
