"""The thread pools of the libraries, which belong to the whole process."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module

from engine.errors import UserError
from engine.language import _

_lock, _blas_limit = threading.Lock(), ExitStack()
_blas_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The first thread to enter sets the limit and the last to leave lifts it, or one would restore another's limit."""
    from threadpoolctl import threadpool_limits

    global _blas_users
    with _lock:
        if not _blas_users:
            _blas_limit.enter_context(threadpool_limits(1, "blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


@cache
def preload_polars_on_windows() -> None:
    """Import polars on a thread that never ends. Once the thread that loaded it has ended, its allocator crashes.

    That is mimalloc 3.3, which polars uses only on Windows: https://github.com/microsoft/mimalloc/issues/1287.
    """
    imported = threading.Event()

    def import_and_stay() -> None:
        try:
            import_module("polars")
        finally:
            imported.set()
        threading.Event().wait()

    if sys.platform == "win32":
        threading.Thread(target=import_and_stay, name="polars loader", daemon=True).start()
        imported.wait()


def require_polars_threads() -> None:
    """Call this before using polars. A fork copies its pool without the threads, and a query would wait for ever."""
    if _process_that_started_polars() != os.getpid():
        raise UserError(
            _(
                "This process was forked after its parent had read data, so it cannot work on tables. "
                "Start workers with multiprocessing.get_context('spawn'), or answer row by row with engine.predictor."
            )
        )


@cache
def _process_that_started_polars() -> int:
    return os.getpid()
