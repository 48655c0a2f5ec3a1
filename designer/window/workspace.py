"""The palette, the canvas and the inspector side by side, over the tabs, and who gets the room."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, Qt, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from designer.canvas.view import CanvasView
from designer.document.document import Document
from designer.document.lesson_session import lesson_session
from designer.document.preferences import preferences
from designer.panels.inspector.panel import InspectorPanel
from designer.panels.palette.panel import PalettePanel
from designer.window.network_strip import NetworkStrip
from designer.window.tabs import TABS, Tabs

if TYPE_CHECKING:
    from engine.teaching.lessons import Step

LOW_CANVAS = 0.3


class Workspace(QSplitter):
    """Under a tab that is for reading, the canvas collapses to a strip. Each tab remembers the user's own choice,
    but a canvas that was called back for an edit gives way again once that edit is trained.

    A lesson shows the canvas only for a step that needs it, and the user's choice lasts for that step.
    """

    collapsed_changed = Signal()

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, parent)
        self._document = document
        self._chosen: dict[str, bool] = {}
        self._step: Step | None = None
        self._own_sizes: QByteArray | None = None
        self.strip = NetworkStrip(document)
        self.canvas = CanvasView(document)
        self.block_palette = PalettePanel(document)
        self.inspector = InspectorPanel(document)
        self.tabs = Tabs(document, self)
        self.design = QSplitter()
        for part in (self.strip, self.design, self.tabs):
            self.addWidget(part)
        for view in (self.block_palette, self.canvas, self.inspector):
            self.design.addWidget(view)
        self.design.setStretchFactor(1, 1)
        self.design.setSizes([200, 800, 320])
        self.strip.hide()
        self.setSizes([self.strip.height(), 450, 550])
        self._remembered = {"canvas": self, "columns": self.design}
        for name, splitter in self._remembered.items():
            if isinstance(state := preferences().value(f"layout/{name}"), QByteArray):
                splitter.restoreState(state)
            splitter.setHandleWidth(1)
            splitter.setChildrenCollapsible(False)
        self.strip.clicked.connect(self.go_to_canvas)
        for signal in (self.tabs.currentChanged, document.data.opened, document.replaced):
            signal.connect(self._share_room)
        document.training.started.connect(self._end_edit)
        lesson_session(document).changed.connect(self._share_room)

    @property
    def collapsed(self) -> bool:
        return self.design.isHidden()

    def collapse(self, collapsed: bool) -> None:
        self._chosen[self.tabs.current.name] = collapsed
        self._share_room()

    def go_to_canvas(self) -> None:
        self.collapse(False)
        self.canvas.setFocus()

    def remember_layout(self) -> None:
        self._lower_canvas(False)
        for name, splitter in self._remembered.items():
            preferences().setValue(f"layout/{name}", splitter.saveState())

    def _end_edit(self) -> None:
        live = {tab.name for tab in TABS if tab.live}
        self._chosen = {name: collapsed for name, collapsed in self._chosen.items() if collapsed or name in live}

    def _share_room(self) -> None:
        document, tab = self._document, self.tabs.current
        session = lesson_session(document)
        step = session.step if session.lesson else None
        if step is not self._step:
            self._step, self._chosen = step, {}
        if step:
            needs_room = session.number in session.passed or not step.needs_canvas
        else:
            has_content = bool(document.draft.source or document.model) or not tab.shows_the_project
            needs_room = tab.for_reading and has_content
        collapsed = self._chosen.get(tab.name, needs_room)
        if collapsed != self.collapsed:
            if collapsed and self.design.isAncestorOf(self.window().focusWidget()):
                self.tabs.tabBar().setFocus()
            self.design.setHidden(collapsed)
            self.strip.setVisible(collapsed)
            self.collapsed_changed.emit()
        self._lower_canvas(not collapsed and bool(session.lesson and session.lesson.shows_a_map(session.number)))

    def _lower_canvas(self, low: bool) -> None:
        """A lesson's decision map borrows height from the canvas, whose one row of blocks needs little."""
        if low and self._own_sizes is None:
            self._own_sizes = self.saveState()
            height = self.height()
            self.setSizes([self.strip.height(), lowered := int(height * LOW_CANVAS), height - lowered])
        elif not low and self._own_sizes is not None:
            self.restoreState(self._own_sizes)
            self._own_sizes = None
