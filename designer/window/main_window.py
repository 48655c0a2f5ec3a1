"""The main window puts the parts together, and does nothing that one of them could."""

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QPaintEvent
from PySide6.QtWidgets import QMainWindow, QSplitter

from designer.canvas.view import CanvasView
from designer.document.document import Document
from designer.document.preferences import preferences
from designer.document.recovery import Recovery
from designer.document.storage import Storage
from designer.panels.inspector.panel import InspectorPanel
from designer.panels.lessons.guide import LessonGuide
from designer.panels.palette.panel import PalettePanel
from designer.widgets.file_dialogs import dropped_paths
from designer.widgets.layouts import column, holding
from designer.window.commands import Commands, finish_typing
from designer.window.files import FileCommands
from designer.window.menus import add_menus, add_toolbar
from designer.window.notices import Notices
from designer.window.status import StatusLine
from designer.window.tabs import Tabs

FIRST_SIZE = QSize(1440, 900)


class Workspace(QSplitter):
    def __init__(self, document: Document) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.canvas = CanvasView(document)
        self.block_palette = PalettePanel(document)
        self.inspector = InspectorPanel(document)
        self.tabs = Tabs(document)
        self.design = QSplitter()
        for view in (self.block_palette, self.canvas, self.inspector):
            self.design.addWidget(view)
        self.design.setStretchFactor(1, 1)
        self.design.setSizes([180, 800, 300])
        self.addWidget(self.design)
        self.addWidget(self.tabs)
        self.setSizes([450, 550])
        self._remembered = {"rows": self, "columns": self.design}
        for name, splitter in self._remembered.items():
            if isinstance(state := preferences().value(f"layout/{name}"), QByteArray):
                splitter.restoreState(state)
            splitter.setHandleWidth(1)
            splitter.setChildrenCollapsible(False)

    def enlarge_tabs(self, enlarged: bool) -> None:
        self.design.setVisible(not enlarged)

    def remember_layout(self) -> None:
        for name, splitter in self._remembered.items():
            if self.design.isVisibleTo(self):
                preferences().setValue(f"layout/{name}", splitter.saveState())


class MainWindow(QMainWindow):
    first_painted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._painted = self._may_close = False
        document = self.document = Document(self)
        self.storage = Storage(document)
        self.recovery = Recovery(document, self.storage)
        self.files = FileCommands(self, document, self.storage)
        self.notices = Notices(document, self.storage, self.recovery, self.files)
        self.guide = LessonGuide(document)
        self.workspace = Workspace(document)
        self.status = StatusLine(document)
        self.commands = Commands(self)
        add_menus(self)
        self.toolbar = add_toolbar(self)
        parts = column(self.notices, self.guide, self.workspace, self.status, gap=0, grow=self.workspace)
        self.setCentralWidget(holding(parts))
        self.setAcceptDrops(True)
        self.storage.changed.connect(self._show_title)
        document.data.opened.connect(lambda: self.workspace.tabs.show_tab("data"))
        document.training.started.connect(self.workspace.tabs.show_training)
        document.replaced.connect(self.workspace.canvas.setFocus)
        self._show_title()
        self._restore_geometry()
        self.workspace.canvas.setFocus()

    def close_without_asking(self) -> None:
        self._may_close = True
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        finish_typing()
        if self.storage.has_unsaved_work and not self._may_close:
            event.ignore()
            self.files.before_losing_work(lambda: QTimer.singleShot(0, self, self.close_without_asking))
            return
        preferences().setValue("layout/window", self.saveGeometry())
        self.workspace.remember_layout()
        self.hide()  # At once, even if a job takes a moment to notice that it is cancelled.
        self.document.close()
        self.notices.release()
        self.recovery.close()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._painted:
            self._painted = True
            self.first_painted.emit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        self.files.open_paths(dropped_paths(event.mimeData()))

    def _show_title(self) -> None:
        self.setWindowTitle(f"{self.storage.name.replace('[*]', '[*][*]')}[*] – Neuroblocks")
        self.setWindowModified(self.storage.has_unsaved_work)

    def _restore_geometry(self) -> None:
        saved = preferences().value("layout/window")
        if isinstance(saved, QByteArray) and self.restoreGeometry(saved):
            return
        room = self.screen().availableSize()
        self.resize(FIRST_SIZE.boundedTo(room))
        if self.size() != FIRST_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)
