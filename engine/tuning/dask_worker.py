"""What a Dask worker runs. Importing this needs Dask."""

import time
from collections.abc import Callable
from typing import Any

from distributed import Event, WorkerPlugin, get_worker

from engine.tuning.executors import Halted, Job, Result

# Asking the scheduler is a round trip, so it is done only this often.
ASK_SECONDS = 0.25


class Parcel(WorkerPlugin):
    """Brings the shared data to each worker once, also to one that joins later.

    Scattered data would not do: Dask drops its spare copies, and then one lost worker can take the last with it.
    """

    def __init__(self, shared: Any) -> None:
        self.shared = shared


def work_remotely(work: Callable[[Any, Job, Halted], Result], job: Job, name: str) -> Result:
    """`name` is that of the parcel, and of the event that halts the work."""
    asked = time.monotonic()

    def halted() -> bool:
        nonlocal asked
        if time.monotonic() < asked + ASK_SECONDS:
            return False
        asked = time.monotonic()
        return Event(name).is_set()

    return work(get_worker().plugins[name].shared, job, halted)
