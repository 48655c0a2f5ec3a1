"""Fills the kernel cache on the first launch. Compiling in a thread would stall the window, so a child does it."""

import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

from engine.jit.cache import cache_path
from engine.jit.kernel import KERNELS, Kernel
from engine.jit.loader import entry_point

# The compiler makes millions of objects that live to the end, so looking for garbage among them only costs time.
_CHILD = """
import gc, sys
gc.disable()
sys.path.insert(0, sys.argv[1])
from engine.training.warmup import end_with, warm
end_with(int(sys.argv[2]))
warm()
gc.freeze()
"""


def kernels_are_warm() -> bool:
    return all(cache_path(kernel).exists() for kernel in _every_kernel())


def warm_command() -> list[str]:
    """The arguments of a child process that compiles every kernel, and ends if this process does."""
    # -P keeps the user's own modules, in the folder that it is started in, from being imported.
    return [sys.executable, "-P", "-c", _CHILD, str(Path(__file__).parents[2]), str(os.getpid())]


def end_with(parent: int) -> None:
    """End this process as soon as that one has ended. A parent that was killed cannot see to it."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=watch, name="parent watch", daemon=True).start()


def warm() -> None:
    """Compile every kernel, or load it if it is cached."""
    for kernel in _every_kernel():
        entry_point(kernel)


def _every_kernel() -> list[Kernel]:
    """Those that a dense network needs come first."""
    from engine.training import trainer  # noqa: F401 - importing it defines every kernel

    return sorted(KERNELS, key=lambda kernel: kernel.body.__module__.startswith("engine.blocks"))
