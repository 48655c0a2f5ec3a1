"""Gets the engine ready while the user is still choosing data."""

import subprocess
import time
from importlib import import_module

from designer.state.jobs import Jobs
from engine.language import _
from engine.progress import Report

SLOW_IMPORTS = ("engine.data.dataset", "polars", "pyqtgraph", "engine.analysis.run")
"""In the order in which a user comes to need them."""
POLL_SECONDS = 0.05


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


def _import_libraries(report: Report) -> None:
    for name in SLOW_IMPORTS:
        report(0)
        import_module(name)


def _compile_kernels(report: Report) -> bool:
    """Whether the child succeeded. If it did not, training compiles what it needs."""
    from engine.training.warmup import warm_command

    no_console = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    with subprocess.Popen(warm_command(), stdin=subprocess.DEVNULL, creationflags=no_console) as child:
        try:
            while child.poll() is None:
                report(0)
                time.sleep(POLL_SECONDS)
        finally:
            child.kill()
    return child.returncode == 0


def _load_kernels(report: Report) -> None:
    from engine.training.warmup import warm

    warm()
