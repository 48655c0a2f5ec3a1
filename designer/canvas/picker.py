"""The type-to-add list."""

from PySide6.QtCore import QPointF, QRect, QSize, Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QFrame, QGraphicsItem

from designer.canvas.gestures import GestureView
from designer.document.graph_editor import Placing
from designer.document.palette_items import PaletteItem
from designer.look.theme import SMALL, TINY
from designer.widgets.layouts import column
from designer.widgets.palette_list import PaletteList
from engine.blocks.base import Role

_SIZE = QSize(220, 270)


class Picker(QFrame):
    """Opens at a point of the scene, and lists only what can be added there."""

    def __init__(self, view: GestureView, point: QPointF, placing: Placing | None = None, *unfit: Role) -> None:
        super().__init__(view, Qt.WindowType.Popup)
        self._editor, self._sheet, self._placing = view.editor, view.sheet, placing
        self._wire: QGraphicsItem | None = None
        ends: tuple[Role, ...] = ("input", "output")
        excluded = {None, *unfit, *(role for role in ends if view.graph.with_role(role))}
        self.list = PaletteList()
        self.list.show_items(
            [palette_item for palette_item in view.editor.palette_items() if palette_item.role not in excluded]
        )
        self.list.setCurrentRow(1)
        self.list.chosen.connect(self._add)
        self.list.itemClicked.connect(self.list.choose)
        # An import may end while the list is open, and take away the place that it is for.
        view.editor.document.graph_changed.connect(self.close)
        self.setProperty("role", "card")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setLayout(column(self.list.search, self.list, gap=TINY, margin=SMALL))
        area, screen = QRect(view.mapToGlobal(view.mapFromScene(point)), _SIZE), view.screen().availableGeometry()
        area.moveRight(min(area.right(), screen.right()))
        area.moveBottom(min(area.bottom(), screen.bottom()))
        self.setGeometry(area)
        self.show()
        self.list.search.setFocus()

    def keep_showing(self, wire: QGraphicsItem) -> None:
        """Leave the wire that waits for the block on the canvas, until the list closes."""
        self._wire = wire
        self._sheet.addItem(wire)

    def hideEvent(self, event: QHideEvent) -> None:
        if self._wire:
            self._sheet.removeItem(self._wire)
            self._wire = None

    def _add(self, palette_item: PaletteItem) -> None:
        self.close()
        self._editor.add(palette_item, self._placing)
