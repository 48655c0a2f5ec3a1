"""Makes Ctrl+C end a job as a plain KeyboardInterrupt, wherever it lands.

Python raises it in whatever code is running. In a finalizer or a ctypes callback it is printed and dropped, and
libraries turn it into errors of their own.
"""

import _thread
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_RETRY_SECONDS = 0.001


@contextmanager
def deferring_interrupts() -> Iterator[None]:
    """Hold Ctrl+C back until the block has ended."""
    pressed: list[bool] = []
    try:
        with _handling(lambda: pressed.append(True)):
            yield
    finally:
        if pressed:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def insisting_on_interrupts() -> Iterator[None]:
    """After Ctrl+C the block ends in KeyboardInterrupt, even if that was dropped or became another error."""
    pressed, retries, usual_hook = list[bool](), list[threading.Timer](), sys.unraisablehook

    def interrupt() -> None:
        pressed.append(True)
        raise KeyboardInterrupt

    def dropped(unraisable: "sys.UnraisableHookArgs") -> None:
        if unraisable.exc_type is not KeyboardInterrupt:
            usual_hook(unraisable)
            return
        # Raised from here, it would be dropped again.
        retries.append(threading.Timer(_RETRY_SECONDS, _thread.interrupt_main))
        retries[-1].start()

    sys.unraisablehook = dropped
    try:
        with _handling(interrupt):
            yield
    finally:
        sys.unraisablehook = usual_hook
        for retry in retries:
            retry.cancel()
        if pressed:
            raise KeyboardInterrupt


@contextmanager
def _handling(handler: Callable[[], object]) -> Iterator[None]:
    """Only the main thread gets signals. A Ctrl+C that is ignored, or that kills the process, is left as it is."""
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return
    signal.signal(signal.SIGINT, lambda number, frame: handler())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
