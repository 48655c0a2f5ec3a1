"""What the process as a whole needs: the look, error handling, garbage collection and the engine's warm-up."""

import gc
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from designer.look.style import dress
from designer.window.appearance import restore_theme
from designer.window.errors import ErrorReporter
from designer.window.languages import translate_qt
from designer.window.main_window import MainWindow
from designer.window.warmup import warm_up

COLLECT_MILLISECONDS = 500
SWITCH_SECONDS = 0.0002
"""How long one thread may keep the interpreter from another. Frames and the trainer both need it often and briefly."""


class Application(QApplication):
    def __init__(self) -> None:
        super().__init__(["neuroblocks"])
        self.setApplicationName("Neuroblocks")
        self.setDesktopFileName("neuroblocks")
        sys.setswitchinterval(SWITCH_SECONDS)
        # Ctrl+C in the terminal ends the program at once. What was unsaved is offered at the next launch.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        translate_qt(self)
        restore_theme()
        dress(self)
        self._errors = ErrorReporter(self)
        self._errors.install()
        # Automatic collection runs in whichever thread allocates, and Qt crashes if a worker frees a widget.
        gc.disable()
        self._collector = QTimer(self, interval=COLLECT_MILLISECONDS)
        self._collector.timeout.connect(collect_garbage)
        self._collector.start()

    def open_window(self, paths: Sequence[Path]) -> MainWindow:
        window = self._window = MainWindow()

        def begin() -> None:
            window.files.open_paths(paths)
            window.notices.offer_recovery()
            warm_up(window.document.jobs)

        window.first_painted.connect(begin, Qt.ConnectionType.QueuedConnection)
        window.show()
        return window


def collect_garbage() -> None:
    """The collection that Python would have run by now."""
    counts = zip(gc.get_count(), gc.get_threshold(), strict=True)
    due = [generation for generation, (count, threshold) in enumerate(counts) if count > threshold]
    if due:
        gc.collect(due[-1])
