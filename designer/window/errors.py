"""An unexpected error is logged and shown with details to copy, and the program carries on."""

import platform
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QWidget

from designer.look.theme import LARGE, MEDIUM
from designer.widgets.buttons import button
from designer.widgets.labels import label, named
from designer.widgets.layouts import column, row
from designer.window.about import version
from engine.home import home
from engine.language import _

LOG_BYTES = 1_000_000


def log_path() -> Path:
    return home() / "errors.log"


class ErrorDialog(QDialog):
    def __init__(self, parent: QWidget | None, details: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Unexpected error"))
        self.details = named(QPlainTextEdit(details, readOnly=True, tabChangesFocus=True), _("Details"))
        self.details.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        words = _("Your work is still open, and you can carry on. The details below are also in {path}.")
        copy = button(_("Copy the details"), lambda: QApplication.clipboard().setText(details), "mdi6.content-copy")
        self.setLayout(
            column(
                label(_("Something went wrong in Neuroblocks"), "title"),
                label(words.format(path=log_path()), wrap=True),
                self.details,
                row(copy, None, button(_("Close"), self.close, primary=True)),
                gap=MEDIUM,
                margin=LARGE,
            )
        )
        self.resize(680, 400)


class ErrorReporter(QObject):
    _caught = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.dialog: ErrorDialog | None = None
        self._shown: set[str] = set()
        # Queued, since the error may come from another thread or from the middle of painting.
        self._caught.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def install(self) -> None:
        sys.excepthook = self.report

    def report(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        system = f"Neuroblocks {version()}, Python {platform.python_version()}, {platform.platform()}"
        details = "".join([system, "\n", *traceback.format_exception(kind, error, trace)])
        with suppress(OSError):
            _log(details)
        self._caught.emit(details)

    def _show(self, details: str) -> None:
        """Once for each error, or one that recurs with every repaint could never be closed."""
        if details in self._shown or (self.dialog and self.dialog.isVisible()):
            return
        self._shown.add(details)
        self.dialog = ErrorDialog(None, details)
        self.dialog.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self.dialog.show()


def _log(details: str) -> None:
    home().mkdir(parents=True, exist_ok=True)
    import logging.handlers  # Late, since the launch has no other use for it.

    log = logging.handlers.RotatingFileHandler(log_path(), maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8")
    log.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.handle(logging.makeLogRecord({"msg": details}))
    log.close()
