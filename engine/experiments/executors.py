"""Where trials and folds run: on this computer's cores, or on a cluster."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, Self, TypeVar

from engine.compute.cores import core_count

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Result = TypeVar("Result")
Halted = Callable[[], bool]
"""Work asks this often, and hands back what it has once the answer is yes."""

POLL_SECONDS = 0.05
"""How long a caller waits for results before it reports progress again."""
STACK_BYTES = 16 * 2**20  # The compiler recurses deeply, and macOS gives a thread only 512 kB.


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
