"""Runs jobs on the workers of a Dask scheduler that the user has started."""

import logging
import math
import secrets
import time
from collections.abc import Callable
from concurrent.futures import Future
from importlib.metadata import version
from typing import Any

from engine.errors import UserError
from engine.experiments.executors import Executor, Halted, Job, Result, Shared, Threads
from engine.language import _

CONNECT_SECONDS = 4
# Asking the scheduler is a round trip, so it is done only this often.
ASK_SECONDS = 0.25


def open_executor(shared: Shared, scheduler: str = "", cores: int | None = None) -> Executor[Shared]:
    """Without an address, Dask is not even imported."""
    return Cluster(shared, scheduler.strip()) if scheduler.strip() else Threads(shared, cores)


class Cluster(Executor[Shared]):
    """Dask gives the job of a lost worker to another one."""

    def __init__(self, shared: Shared, address: str) -> None:
        self._address, self._client = address, _connect(address)
        self._futures: set[Any] = set()
        self._slots, self._counted = 1, -math.inf
        try:
            self._require_workers()
            from distributed import Event

            self._halted = Event(f"neuroblocks-{secrets.token_hex(8)}", self._client)
            [self._shared] = self._client.scatter([shared], broadcast=True, direct=False, hash=False)
        except BaseException:
            self._client.close()
            raise

    @property
    def slots(self) -> int:
        return self._slots

    def submit(self, work: Callable[[Shared, Job, Halted], Result], job: Job) -> Future[Result]:
        local: Future[Result] = Future()

        def deliver(remote: Any) -> None:
            try:
                local.set_result(remote.result())
            except BaseException as error:  # A cancelled job raises what is no Exception.
                local.set_exception(error if isinstance(error, Exception) else self._lost())
            self._futures.discard(remote)

        self.check()
        remote = self._client.submit(_work_remotely, work, self._shared, job, self._halted.name, pure=False)
        self._futures.add(remote)
        remote.add_done_callback(deliver)
        return local

    def check(self) -> None:
        if self._client.status != "running" or self._shared.status != "finished":
            raise self._lost()
        if time.monotonic() > self._counted + 4 * ASK_SECONDS:
            self._count_slots()

    def halt(self) -> None:
        if self._client.status == "running":
            self._ask(lambda: self._client.scheduler.event_set(name=self._halted.name))

    def close(self) -> None:
        try:
            self.halt()
        except UserError:
            pass  # What was finished before the cluster went is still worth having.
        finally:
            self._client.close()

    def _count_slots(self) -> None:
        self._slots, self._counted = max(sum(self._ask(self._client.scheduler.ncores).values()), 1), time.monotonic()

    def _ask(self, question: Callable[[], Any]) -> Any:
        try:
            return self._client.sync(question, callback_timeout=CONNECT_SECONDS)
        except OSError as error:
            raise self._lost() from error

    def _require_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            message = _("The scheduler at {address} has no workers. Start one with: dask worker {address}")
            raise UserError(message.format(address=self._address)) from None
        own = version("neuroblocks")
        if any(theirs != own for theirs in self._client.run(version, "neuroblocks", on_error="return").values()):
            message = _("A worker at {address} lacks Neuroblocks {version}. Install that version on every worker.")
            raise UserError(message.format(address=self._address, version=own))
        self._count_slots()

    def _lost(self) -> UserError:
        message = _("The scheduler at {address}, or its last worker, was lost. Start it again.")
        return UserError(message.format(address=self._address))


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UserError(_('A scheduler needs Dask. Install it with: pip install "neuroblocks[cluster]"')) from None
    # Dask would print tracebacks of the failures that are explained here.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        message = _(
            "Cannot reach a Dask scheduler at {address}. Check the address, such as tcp://host:8786, and that "
            "`dask scheduler` runs there. For tls://, check the certificates too."
        )
        raise UserError(message.format(address=address)) from error


def _work_remotely(work: Callable[[Shared, Job, Halted], Result], shared: Shared, job: Job, event: str) -> Result:
    from distributed import Event

    asked = time.monotonic()

    def halted() -> bool:
        nonlocal asked
        if time.monotonic() < asked + ASK_SECONDS:
            return False
        asked = time.monotonic()
        return Event(event).is_set()

    return work(shared, job, halted)
