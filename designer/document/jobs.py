"""Runs slow work off the GUI thread, and delivers its result back on it."""

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QThread, Signal

from engine.errors import UserError
from engine.language import _
from engine.progress import Cancelled, ProgressCallback
from engine.threads import preload_polars_on_windows

Result = TypeVar("Result")
STACK_BYTES = 16 * 2**20  # The compiler recurses deeply, and macOS gives a thread only 512 kB.


class Job(QThread):
    """One piece of work. `fraction` is None until the work reports its progress."""

    def __init__(
        self,
        title: str,
        work: Callable[[ProgressCallback], Any],
        done: Callable[[Any], object] | None,
        failed: Callable[[str], object],
        key: object,
        must_finish: bool,
    ) -> None:
        super().__init__()
        self.setStackSize(STACK_BYTES)
        self.title, self.work, self.done, self.failed = title, work, done, failed
        self.key, self.must_finish = key, must_finish
        self.wrap_up: Callable[[], object] | None = None
        """Ends the job early with a result worth keeping. A job that has this counts as unsaved work."""
        self.fraction: float | None = None
        self.cancelled = False
        self.result: Any = None
        self.error: BaseException | None = None

    def cancel(self) -> None:
        """Neither `done` nor `failed` is called after this."""
        self.cancelled = not self.must_finish

    def run(self) -> None:
        try:
            preload_polars_on_windows()
            self.result = self.work(self._report)
        except Cancelled:
            self.cancelled = True
        except BaseException as error:  # A panic inside polars is no Exception.
            self.error = error

    def _report(self, fraction: float) -> None:
        if self.cancelled:
            raise Cancelled
        self.fraction = fraction


class Jobs(QObject):
    changed = Signal()
    complained = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._jobs: list[Job] = []
        self._closed = False

    def start(
        self,
        title: str,
        work: Callable[[ProgressCallback], Result],
        done: Callable[[Result], object] | None = None,
        failed: Callable[[str], object] | None = None,
        *,
        key: object = None,
        must_finish: bool = False,
    ) -> Job:
        """Run `work(report)` in a thread, then `done(result)` or `failed(message)` on the GUI thread.

        The status line shows `title` with progress and a cancel button, unless it is empty, and the message if there
        is no `failed`. A job cancels the earlier ones with its `key`, and starts when they have ended.
        """
        self.cancel(key)
        job = Job(title, work, done, failed or self.complained.emit, key, must_finish)
        if not self._closed:
            job.finished.connect(self._deliver)
            self._jobs.append(job)
            self._start_waiting()
        return job

    def cancel(self, key: object) -> None:
        for job in self._jobs:
            if key is not None and job.key == key:
                job.cancel()
        self.changed.emit()

    def running(self, key: object) -> bool:
        return any(job.key == key and not job.cancelled for job in self._jobs)

    @property
    def wrap_ups(self) -> list[Callable[[], object]]:
        return [job.wrap_up for job in self._jobs if job.wrap_up and not job.cancelled]

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    @property
    def shown(self) -> Job | None:
        """The newest job that users should see."""
        return next((job for job in reversed(self._jobs) if job.title and not job.cancelled), None)

    def close(self) -> None:
        """Cancel what can be cancelled and wait for the threads. Nothing is delivered afterwards."""
        self._closed = True
        jobs, self._jobs = self._jobs, []
        for job in jobs:
            job.cancel()
        for job in jobs:
            if job.must_finish and not (job.isRunning() or job.isFinished()):
                job.start()
            job.wait()

    def _start_waiting(self) -> None:
        taken: list[object] = []
        for job in list(self._jobs):
            waiting = not (job.isRunning() or job.isFinished())
            if waiting and job.cancelled:
                self._jobs.remove(job)
                continue
            if waiting and (job.key is None or job.key not in taken):
                job.start()
            taken.append(job.key)
        self.changed.emit()

    def _deliver(self) -> None:
        job = self.sender()
        if not isinstance(job, Job) or job not in self._jobs:
            return
        job.wait()
        self._jobs.remove(job)
        self._start_waiting()
        if job.cancelled:
            return
        if job.error is None:
            if job.done:
                job.done(job.result)
        elif isinstance(job.error, UserError):
            job.failed(str(job.error))
        elif isinstance(job.error, MemoryError):
            job.failed(_("There is not enough memory for this. Close other programs, or use less data."))
        else:
            job.failed(_("An unexpected error stopped this job. Your work is unchanged."))
            raise job.error
