"""Where trials and folds run: on this computer's cores, or on the workers of a Dask scheduler."""

import logging
import secrets
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from typing import Any, Generic, Self, TypeVar

from engine.errors import UserError
from engine.jit.system import core_count
from engine.language import _

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Result = TypeVar("Result")
Halted = Callable[[], bool]
"""Work asks this often, and hands back what it has once the answer is yes."""

POLL_SECONDS = 0.05
"""How long a caller waits for results before it reports progress again."""
STACK_BYTES = 16 * 2**20  # The compiler recurses deeply, and macOS gives a thread only 512 kB.

CONNECT_SECONDS = 4
COUNT_SECONDS = 1


class Executor(ABC, Generic[Shared]):
    """Runs `work(shared, job, halted)`. Every job sees the same `shared`, which travels to each worker once."""

    cores_for_one_job = 1
    """How many threads a job may use while it is the only one."""

    @property
    @abstractmethod
    def slots(self) -> int:
        """How many jobs run at once."""

    @abstractmethod
    def submit(self, work: Callable[[Shared, Job, Halted], Result], job: Job) -> Future[Result]: ...

    @abstractmethod
    def halt(self) -> None:
        """Ask every job to end early."""

    @abstractmethod
    def close(self) -> None: ...

    def check(self) -> None:
        """Raise `UserError` if no job can finish any more. Threads cannot get lost."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class Threads(Executor[Shared]):
    """Threads are enough, since training releases the GIL."""

    def __init__(self, shared: Shared, cores: int | None = None) -> None:
        self._shared, self._halted = shared, threading.Event()
        self.cores_for_one_job = cores or core_count()
        self._pool = ThreadPoolExecutor(self.slots, "trial")

    @property
    def slots(self) -> int:
        return self.cores_for_one_job

    def submit(self, work: Callable[[Shared, Job, Halted], Result], job: Job) -> Future[Result]:
        usual = threading.stack_size(STACK_BYTES)
        try:
            return self._pool.submit(work, self._shared, job, self._halted.is_set)
        finally:
            threading.stack_size(usual)

    def halt(self) -> None:
        self._halted.set()

    def close(self) -> None:
        self.halt()
        self._pool.shutdown(cancel_futures=True)


def open_executor(shared: Shared, scheduler: str = "", cores: int | None = None) -> Executor[Shared]:
    """Without an address, Dask is not even imported."""
    return Cluster(shared, scheduler.strip()) if scheduler.strip() else Threads(shared, cores)


class Cluster(Executor[Shared]):
    """Dask gives the job of a lost worker to another one."""

    def __init__(self, shared: Shared, address: str) -> None:
        self._address, self._client = address, _connect(address)
        self._name = f"neuroblocks-{secrets.token_hex(8)}"
        self._futures: set[Any] = set()
        self._slots = 1
        try:
            from engine.tuning.dask_worker import Parcel

            self._require_workers()
            self._client.register_plugin(Parcel(shared), name=self._name)
            self._counted = self._staffed = time.monotonic()
            self._count_slots()
        except BaseException:
            self.close()
            raise

    @property
    def slots(self) -> int:
        return self._slots

    def submit(self, work: Callable[[Shared, Job, Halted], Result], job: Job) -> Future[Result]:
        from engine.tuning.dask_worker import work_remotely

        local: Future[Result] = Future()

        def deliver(remote: Any) -> None:
            try:
                local.set_result(remote.result())
            except BaseException as error:  # A cancelled job raises what is no Exception.
                local.set_exception(error if isinstance(error, Exception) else self._lost())
            self._futures.discard(remote)

        self.check()
        remote = self._client.submit(work_remotely, work, job, self._name, pure=False)
        self._futures.add(remote)
        remote.add_done_callback(deliver)
        return local

    def check(self) -> None:
        if self._client.status != "running":
            raise self._lost()
        if time.monotonic() > self._counted + COUNT_SECONDS:
            self._count_slots()

    def halt(self) -> None:
        self._ask("event_set", name=self._name)

    def close(self) -> None:
        """Takes the data off the cluster again."""
        try:
            self.halt()
            with suppress(ValueError):  # It never arrived.
                self._ask("unregister_worker_plugin", name=self._name)
        finally:
            self._client.close()

    def _count_slots(self) -> None:
        """A worker that is being restarted has a few seconds to come back."""
        threads, self._counted = self._ask("ncores"), time.monotonic()
        if threads:
            self._slots, self._staffed = sum(threads.values()), self._counted
        elif threads is not None and self._counted > self._staffed + CONNECT_SECONDS:
            raise self._lost()

    def _ask(self, question: str, **arguments: object) -> Any:
        """The scheduler's answer, or None if it is gone or busy."""
        if self._client.status == "running":
            with suppress(OSError):
                asking = getattr(self._client.scheduler, question)
                return self._client.sync(asking, callback_timeout=CONNECT_SECONDS, **arguments)
        return None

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
    # A client that failed to connect must be closed too, or it hangs the exit. So it is made in two steps.
    client = Client.__new__(Client)
    try:
        client.__init__(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        client.close(CONNECT_SECONDS)
        message = _(
            "Cannot reach a Dask scheduler at {address}. Check the address, such as tcp://host:8786, and that "
            "`dask scheduler` runs there. For tls://, check the certificates too."
        )
        raise UserError(message.format(address=address)) from error
    return client
