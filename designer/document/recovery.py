"""Keeps a copy of unsaved work, and finds the copies that a killed window left behind.

Each window has a file of its own and holds its lock. A file whose lock can be taken is an orphan. Runs are
large and seldom change, so each has a file in a folder beside it, and an edit rewrites only the small one.
Frozen weights, which all runs share, are written there once.
"""

from __future__ import annotations

import os
import secrets
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from PySide6.QtCore import QLockFile, QObject, QTimer

from designer.document.document import Document
from designer.document.storage import Contents, InterruptedRun, Storage
from engine.files.shared_arrays import ArrayFolder
from engine.filesystem import remove_abandoned_scratch
from engine.home import home
from engine.language import _

if TYPE_CHECKING:
    from engine.evaluation.run import Run
    from engine.files.project_file import Project

AUTOSAVE_MILLISECONDS = 2000
# Qt sees that a process has ended only on its own machine. In a shared home, another's lock goes stale by its age.
RENEW_MILLISECONDS, STALE_MILLISECONDS = 60_000, 15 * 60_000
ORIGINAL = "recovery_of"
"""The key, among a copy's extras, of the project file that it stands in for."""
CURVES = "interrupted_curves"
"""The key of the history of a run in progress, if the design is still the one that trains."""
RUNS, CURRENT_RUN = "run_files", "current_run"
"""The keys of the names of its runs' files, in order, and of the id of the current run."""


def folder() -> Path:
    return home() / "recovery"


@dataclass(frozen=True)
class Copy:
    path: Path
    lock: QLockFile
    written: dict[Run, str] = field(default_factory=dict)
    """The runs that are on disk, and their files' names."""

    @classmethod
    def at(cls, path: Path) -> Copy:
        lock = QLockFile(str(path.with_suffix(".lock")))
        lock.setStaleLockTime(STALE_MILLISECONDS)  # Qt still spares a lock file that a live process is seen to hold.
        return cls(path, lock)

    @property
    def runs_folder(self) -> Path:
        return self.path.with_suffix(".runs")

    @cached_property
    def frozen_weights(self) -> ArrayFolder:
        return ArrayFolder(self.runs_folder)

    def write(self, contents: Contents, digest: str) -> None:
        """A changed run gets a new file, and old ones go last, so a kill at any moment leaves a whole copy."""
        from engine.files.project_file import Project, save_project

        with suppress(OSError):  # Writing the files then says what is wrong.
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.runs_folder.mkdir(exist_ok=True)
        if not self.lock.isLocked():
            self.lock.tryLock(0)
        for run in contents.runs:
            if run not in self.written:
                name = f"{secrets.token_hex(8)}.nbproj"
                save_project(Project(run.model.graph, runs=(run,)), self.runs_folder / name, self.frozen_weights)
                self.written[run] = name
        names = [self.written[run] for run in contents.runs]
        extras = contents.extras | {RUNS: names, CURRENT_RUN: contents.run and contents.run.id}
        model = None if contents.run else contents.model
        replace(contents, runs=(), run=None, model=model, extras=extras).write(self.path, digest, self.frozen_weights)
        for run in self.written.keys() - set(contents.runs):
            with suppress(OSError):
                (self.runs_folder / self.written.pop(run)).unlink()

    def read(self) -> Project:
        from engine.files.project_file import load_project

        project = load_project(self.path, self.frozen_weights)
        if RUNS not in project.extras:
            return project
        self.written.clear()
        for name in project.extras.pop(RUNS):
            self.written.update(dict.fromkeys(load_project(self.runs_folder / name, self.frozen_weights).runs, name))
        return replace(project, runs=tuple(self.written), current_run=project.extras.pop(CURRENT_RUN))

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()
        shutil.rmtree(self.runs_folder, ignore_errors=True)
        self.written.clear()
        self.lock.unlock()


def find_orphan() -> Copy | None:
    """The newest one, locked so that no other window offers it too. Names begin with the time."""
    remove_abandoned_scratch(folder())
    for path in sorted(folder().glob("*.nbproj"), reverse=True):
        copy = Copy.at(path)
        if copy.lock.tryLock(0):
            if path.exists():
                return copy
            copy.lock.unlock()
    return None


class Recovery(QObject):
    def __init__(self, document: Document, storage: Storage) -> None:
        super().__init__(document)
        self._document, self._storage = document, storage
        self._copy = Copy.at(folder() / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(4)}.nbproj")
        self._kept: Contents | None = None
        self._complained = False
        self._timer = QTimer(self, interval=AUTOSAVE_MILLISECONDS)
        self._timer.timeout.connect(self.autosave)
        self._timer.start()
        self._renewal = QTimer(self, interval=RENEW_MILLISECONDS)
        self._renewal.timeout.connect(self.renew_lock)
        self._renewal.start()

    def renew_lock(self) -> None:
        copy = self._copy
        if self._document.jobs.running(self) or not copy.lock.isLocked():
            return
        with suppress(OSError):
            os.utime(copy.lock.fileName())
        if not Path(copy.lock.fileName()).exists():
            # Another machine took the copy for an orphan while this one slept, so it must be written anew.
            copy.lock.unlock()
            copy.written.clear()
            self._kept = None

    def autosave(self) -> None:
        jobs = self._document.jobs
        if jobs.running(self):
            return
        contents = self._contents() if self._storage.has_unsaved_work else None
        if contents != self._kept:
            self._kept, copy, digest = contents, self._copy, self._storage.link.digest
            jobs.start(
                "",
                lambda report: copy.write(contents, digest) if contents else copy.remove(),
                failed=self._failed,
                key=self,
            )

    def restore(self, orphan: Copy, then: Callable[[], object]) -> None:
        """The orphan becomes this window's copy, so the work is on disk all along."""

        def done(project: Project) -> None:
            original, curves = (project.extras.pop(key, None) for key in (ORIGINAL, CURVES))
            self._storage.show(project, Path(original) if isinstance(original, str) else None, saved=False)
            if curves:
                InterruptedRun(self._document, curves)
            earlier, self._copy, self._kept = self._copy, orphan, self._contents()
            self._document.jobs.start("", lambda report: earlier.remove(), key=self, must_finish=True)
            self._document.tell(_("Your work is restored. Save it to keep it."))
            then()

        self._storage.read(orphan.path, done, lambda path: orphan.read())

    def close(self) -> None:
        """Call once the document's jobs have ended."""
        self._timer.stop()
        self._renewal.stop()
        self._copy.remove()

    def _contents(self) -> Contents:
        contents, best = self._storage.contents(), self._document.training.checkpoint
        if self._storage.path:
            contents.extras[ORIGINAL] = str(self._storage.path)
        if best and best.request.trains_like(self._document.planner.request()):
            contents.extras[CURVES] = msgspec.to_builtins(best.history)
        return replace(contents, run=None, model=best.model) if best else contents

    def _failed(self, problem: str) -> None:
        if not self._complained:
            self._complained = True
            words = _("No recovery copy could be kept, so save your work yourself. {problem}")
            self._document.complain(words.format(problem=problem))
