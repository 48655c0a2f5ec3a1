"""Fills the kernel cache on the first launch. Compiling in a thread would stall the window, so a child does it."""

import sys
from pathlib import Path

from engine.jit.loader import cache_folder

# The compiler makes millions of objects that live to the end, so looking for garbage among them only costs time.
_CHILD = """
import gc, sys
gc.disable()
sys.path.insert(0, sys.argv[1])
from engine.training.warmup import warm
warm()
gc.freeze()
"""


def kernels_are_warm() -> bool:
    return _marker().exists()


def warm_command() -> list[str]:
    """The arguments of a child process that compiles every kernel, from whichever folder it is started in."""
    return [sys.executable, "-c", _CHILD, str(Path(__file__).parents[2])]


def warm() -> None:
    """Compile every kernel, or load it if it is cached, beginning with those that a dense network needs."""
    from engine.jit.kernel import KERNELS
    from engine.jit.loader import entry_point
    from engine.training import trainer  # noqa: F401 - importing it defines every kernel

    for kernel in sorted(KERNELS, key=lambda kernel: kernel.body.__module__.startswith("engine.blocks")):
        entry_point(kernel)
    _marker().touch()


def _marker() -> Path:
    return cache_folder() / "warm"
