"""Blocks, saved groups, trained blocks and whole networks, to drag onto the canvas."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence, QMouseEvent, QShortcut
from PySide6.QtWidgets import QApplication, QMenu

from designer.document.document import Document
from designer.document.graph_editor import GraphEditor, graph_editor
from designer.document.palette_items import SAVED, PaletteItem
from designer.look.theme import SMALL, TINY
from designer.widgets import file_dialogs
from designer.widgets.buttons import tool_button
from designer.widgets.layouts import column, row
from designer.widgets.palette_list import PaletteList
from designer.widgets.panel import Panel
from engine.graph.subgraphs import cut_points
from engine.language import N_, _
from engine.progress import ProgressCallback

if TYPE_CHECKING:
    from engine.model import Model


class PalettePanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.editor = graph_editor(document)
        self.list = _DragList(self.editor)
        self.list.chosen.connect(self._add)
        self.more = tool_button("mdi6.dots-vertical", _("Trained blocks"), self._show_sources)
        self.setProperty("role", "surface")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setLayout(column(row(self.list.search, self.more, gap=0), self.list, gap=TINY, margin=SMALL))
        QShortcut(QKeySequence("Ctrl+K"), self).activated.connect(self.list.search.setFocus)
        self.watch(self.editor.palette_changed)

    def refresh(self) -> None:
        self.list.show_items(self.editor.palette_items())

    def borrow_model(self) -> None:
        title = _("Take trained blocks from a model")
        if path := file_dialogs.ask_open(self, title, {N_("Models"): (".nbmodel",)}):
            self.document.jobs.start(
                _("Opening the model"), partial(_load, path), partial(self._offer_model, path.stem)
            )

    def _add(self, palette_item: PaletteItem) -> None:
        self.list.search.clear()
        self.editor.add(palette_item)

    def _show_sources(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(_("Take trained blocks from a model file…"), self.borrow_model)
        current = menu.addAction(
            _("Take trained blocks from the current model"), lambda: self.editor.set_source_model(None)
        )
        current.setEnabled(self.editor.source_model is not None)
        menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))

    def _offer_model(self, name: str, model: Model) -> None:
        if cut_points(model.network):
            self.editor.set_source_model((model, name))
            self.list.search.setText(_("Trained blocks"))
            self.document.tell(_("The trained blocks of {name} are in the palette.").format(name=name))
        else:
            self.document.complain(_("{name} has no hidden layer to reuse. Choose a deeper model.").format(name=name))


def _load(path: Path, _report: ProgressCallback) -> Model:
    from engine.files.model_file import load_model

    return load_model(path)


class _DragList(PaletteList):
    """Drags by following the mouse itself. The system's drag and drop would stop the event loop until the drop."""

    def __init__(self, editor: GraphEditor) -> None:
        super().__init__()
        self._editor = editor
        self._held: PaletteItem | None = None
        self._pressed_at = QPoint()
        self._dragging = False
        self.itemDoubleClicked.connect(self.choose)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._give_up()
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed_at = event.position().toPoint()
            self._held = self.palette_item_of(self.itemAt(self._pressed_at))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not event.buttons():
            super().mouseMoveEvent(event)
        elif self._held:
            moved = (event.position().toPoint() - self._pressed_at).manhattanLength()
            self._dragging = self._dragging or moved >= QApplication.startDragDistance()
            if self._dragging:
                self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
                self._editor.dragged.emit(self._held, event.globalPosition().toPoint())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._dragging:
            self._editor.dropped.emit(event.globalPosition().toPoint())
        self._give_up()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._give_up()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        if palette_item := self.palette_item_of(self.itemAt(event.pos()) if by_mouse else self.currentItem()):
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction(_("Add to the canvas"), lambda: self.chosen.emit(palette_item))
            if palette_item.section == SAVED:
                menu.addAction(_("Remove from the palette"), lambda: self._editor.forget_group(palette_item.name))
            menu.popup(event.globalPos())

    def _give_up(self) -> None:
        if self._dragging:
            self._editor.dragged.emit(None, QPoint())
        self._held, self._dragging = None, False
        self.viewport().unsetCursor()
