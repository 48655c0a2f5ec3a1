"""The main window puts the parts together, and does nothing that one of them could."""

import sys

from PySide6.QtCore import QByteArray, QProcess, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QPaintEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from designer.document.document import Document
from designer.document.preferences import preferences
from designer.document.recovery import Recovery
from designer.document.storage import Storage
from designer.panels.lessons.guide import LessonGuide
from designer.widgets.file_dialogs import dropped_paths
from designer.widgets.layouts import column
from designer.window.commands import Commands, finish_typing
from designer.window.download import DownloadDialog
from designer.window.files import FileCommands
from designer.window.menus import add_menus, add_toolbar
from designer.window.notices import Notices
from designer.window.status import StatusLine
from designer.window.workspace import Workspace
from engine.home import RESOURCES

FIRST_SIZE = QSize(1440, 900)
TITLE_BAR = QSize(0, 48)


class MainWindow(QMainWindow):
    first_painted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._painted = self._may_close = False
        document = self.document = Document(self)
        self.storage = Storage(document)
        self.recovery = Recovery(document, self.storage)
        # Qt restyles a whole tree of widgets whenever it gets a new parent, so the largest is built in its place.
        self.setCentralWidget(central := QWidget())
        self.workspace = Workspace(document, central)
        self.files = FileCommands(self, document, self.storage, self.workspace.tabs)
        self.notices = Notices(document, self.storage, self.recovery, self.files)
        self.guide = LessonGuide(document)
        self.status = StatusLine(document)
        self.commands = Commands(self, document, self.files, self.workspace)
        add_menus(self.commands, self.notices)
        self.toolbar = add_toolbar(self.commands)
        self.notices.restart.clicked.connect(self._restart)
        parts = column(self.notices, self.guide, self.workspace, self.status, gap=0, grow=self.workspace)
        central.setLayout(parts)
        self.setAcceptDrops(True)
        self.storage.changed.connect(self._show_title)
        document.download_wanted.connect(lambda network, then: DownloadDialog(self, document, network, then).open())
        document.open_requested.connect(self.files.open_path)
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

    def _restart(self) -> None:
        def relaunch() -> None:
            path = self.storage.path or self.document.data.path
            self.close_without_asking()
            program = RESOURCES.parent / "main.py"
            QProcess.startDetached(sys.executable, [str(program), *([str(path)] if path else [])])

        self.files.before_losing_work(lambda: QTimer.singleShot(0, self, relaunch))

    def _show_title(self) -> None:
        self.setWindowTitle(f"{self.storage.name.replace('[*]', '[*][*]')}[*] – Neuroblocks")
        self.setWindowModified(self.storage.has_unsaved_work)

    def _restore_geometry(self) -> None:
        saved = preferences().value("layout/window")
        if isinstance(saved, QByteArray) and self.restoreGeometry(saved):
            return
        room = self.screen().availableSize() - TITLE_BAR
        self.resize(FIRST_SIZE.boundedTo(room))
        if self.size() != FIRST_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)
