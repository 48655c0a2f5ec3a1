"""What the process as a whole needs: the look, error handling, garbage collection and the engine's warm-up."""

import gc
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from designer.document.jobs import Jobs
from designer.look.style import dress
from designer.window.errors import ErrorReporter
from designer.window.main_window import MainWindow
from designer.window.preferences import restore_theme, scaled_text, translate_qt
from engine.language import _
from engine.progress import ProgressCallback

SLOW_IMPORTS = ("engine.data.prepare", "engine.readers.media_tables", "pyqtgraph", "engine.evaluation.run")
"""In the order in which a user comes to need them."""
POLL_SECONDS = 0.05

COLLECT_MILLISECONDS = 500
SWITCH_SECONDS = 0.0002
"""How long one thread may keep the interpreter from another. Frames and the trainer both need it often and briefly."""


def warm_up(jobs: Jobs) -> None:
    from engine.training.warmup import kernels_are_warm

    def load_kernels(compiled: bool) -> None:
        if compiled:
            jobs.start("", _load_kernels)

    if kernels_are_warm():
        jobs.start("", _import_libraries, lambda nothing: load_kernels(True))
    else:
        jobs.start(_("First launch: fitting the engine to this computer…"), _compile_kernels, load_kernels)
        jobs.start("", _import_libraries)


def _import_libraries(report: ProgressCallback) -> None:
    for name in SLOW_IMPORTS:
        report(0)
        import_module(name)


def _compile_kernels(report: ProgressCallback) -> bool:
    """Whether the child succeeded. If it did not, training compiles what it needs."""
    from engine.training.warmup import warm_command

    no_console = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    # Ctrl+C in the terminal reaches the child too, and its traceback would be printed there.
    nowhere = subprocess.DEVNULL
    with subprocess.Popen(warm_command(), stdin=nowhere, stderr=nowhere, creationflags=no_console) as child:
        try:
            while child.poll() is None:
                report(0)
                time.sleep(POLL_SECONDS)
        finally:
            child.kill()
    return child.returncode == 0


def _load_kernels(report: ProgressCallback) -> None:
    from engine.training.warmup import warm

    warm()


class Application(QApplication):
    def __init__(self) -> None:
        with scaled_text():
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
