"""What the runner needs of the processor and the system beyond arithmetic.

These are the plain Python definitions, which serve one thread. `intrinsics` gives Numba the real ones.
"""

import ctypes
import os
import platform
import time
from typing import Any

import numpy as np

from engine.jit.kernel import Integers

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
# The bits of x86's MXCSR register that turn results and operands under 1e-38 into zero.
FLUSHING = 0x8040

# CPython's own locks are the portable way to sleep and wake without the GIL.
new_lock = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))
free_lock = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyThread_free_lock", ctypes.pythonapi))
_acquire = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int)(("PyThread_acquire_lock", ctypes.pythonapi))
_release = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(("PyThread_release_lock", ctypes.pythonapi))


def acquire(lock: int, waits: bool) -> None:
    _acquire(int(lock), waits)


def release(lock: int) -> None:
    _release(int(lock))


def yield_thread() -> None:
    """Let another thread that waits for this core have it."""
    time.sleep(0)


def atomic_load(words: Integers) -> int:
    """The first word of an array that another thread writes."""
    return int(words[0])


def compare_and_swap(words: Integers, expected: int, wanted: int) -> bool:
    """If the first word is `expected`, make it `wanted` in one indivisible step. True if it was."""
    if words[0] != expected:
        return False
    words[0] = wanted
    return True


def swap_flushing(bits: int) -> int:
    """Set this thread's FLUSHING bits, and give those that it had. Only compiled code on x86 has any."""
    return bits


def call_fails(call: Any) -> bool:
    """Make a call, which compiled code knows by the address of its words. There it gives True if the kernel raised."""
    with np.errstate(all="ignore"):
        call.kernel.body(*call.operands)
    return False


def core_count() -> int:
    """The processors that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def free_memory() -> int:
    """In bytes. Only large jobs ask, so the others do not wait for psutil to load."""
    import psutil

    return psutil.virtual_memory().available
