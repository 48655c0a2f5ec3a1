"""The training session: train, pause, step, resume, train further and stop."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Literal

import msgspec
from PySide6.QtCore import QObject, QTimer, Signal

from designer.document.data import DataLoader
from designer.document.jobs import Job
from designer.document.planner import Planner
from designer.document.playback import Playback
from designer.document.state import DocumentState
from designer.document.training_loop import Checkpoint, Command, Snapshot, TrainingLoop
from engine.decision import AUTOMATIC
from engine.graph.shapes import check_network
from engine.language import _

if TYPE_CHECKING:
    from engine.evaluation.run import Run
    from engine.model import Model
    from engine.training.history import History, Progress

Phase = Literal["idle", "preparing", "running", "paused", "scoring"]
FRAME_MILLISECONDS = 50
EAGER_MILLISECONDS, EAGER_SECONDS = 10, 0.2
"""A run is looked at more often at first, since users wait for the first point of its curves."""


class TrainingSession(QObject):
    """A run trains on the document as it was when it began, so edits meanwhile only make its result stale."""

    started = Signal()
    phase_changed = Signal()
    progressed = Signal()
    """`progress` and `history` moved on."""
    ended = Signal()
    """The session is idle again. If a run came of it, that is now the document's current one."""

    def __init__(self, document: DocumentState, data: DataLoader, planner: Planner) -> None:
        super().__init__(document)
        self._document, self._data, self._planner = document, data, planner
        self.phase: Phase = "idle"
        self._loop: TrainingLoop | None = None
        self._job: Job | None = None
        self._snapshot: Snapshot | None = None
        self._waiting: tuple[Command, Model | None] | None = None
        self._frames = QTimer(self)
        self._frames.timeout.connect(self._look)
        self.playback = Playback(document)
        self.ended.connect(self.playback.end)
        data.opened.connect(self.playback.run_freely)
        self.playback.pace_changed.connect(self._pass_pace_on)

    @property
    def active(self) -> bool:
        return self.phase != "idle"

    @property
    def progress(self) -> Progress | None:
        return self._snapshot.progress if self._snapshot else None

    @property
    def history(self) -> History | None:
        """The curves of the run in progress, or else of the current one."""
        shown = self._snapshot if self.active else self._document.run
        return shown.history if shown else None

    @property
    def checkpoint(self) -> Checkpoint | None:
        return self._loop.checkpoint if self._loop else None

    def obstacle(self) -> str:
        """Why the document cannot train, if there is a reason."""
        document = self._document
        if document.dataset is None:
            return self._data.problem or _("Open your data first, or try a sample.")
        if document.jobs.running(self._planner):
            # The shapes on show may be out of date. The trainer refuses what is wrong with the new ones.
            return check_network(document.graph, None).problem() or ""
        return document.network.problem() or self._planner.problem

    def train(self) -> None:
        """Start a run, or resume the paused one."""
        self._give("run")

    def step(self) -> None:
        """Train to the end of the epoch, then pause."""
        self._give("step")

    def further(self) -> None:
        """Start a run from the current model's weights. An imported model brings its threshold and costs."""
        document, model = self._document, self._document.model
        if self.active:
            return
        is_imported = model and not document.run and model.schema.target_names == document.loaded.targets
        if model and is_imported and document.settings.decision == AUTOMATIC:
            settings = msgspec.structs.replace(document.settings, decision=model.rule.settings)
            document.set_settings(settings, _("Move the threshold"))
        self._ask("run", model and model.validated)

    def pause(self) -> None:
        if self.active:
            self._give("pause")

    def stop(self) -> None:
        """End the run, keeping its best weights. Before the first step there are none to wait for."""
        if self._loop and self._loop.snapshot:
            self._give("stop")
        else:
            self.discard()

    def discard(self) -> None:
        """End the run and keep nothing of it."""
        if self._loop:
            self._loop.give("discard")
            self._document.jobs.cancel(self)
        self._end()

    def _give(self, command: Command) -> None:
        if self._loop:
            self._loop.give(command)
            self._look()
        else:
            self._ask(command, self._waiting[1] if self._waiting else None)

    def _ask(self, command: Command, start: Model | None) -> None:
        data = self._data
        if not data.loading and not self._document.loaded.suits(self._document.draft):
            data.reload(self._document.loaded)  # Its last reading was cancelled.
        self._waiting = command, start
        self._frames.start(EAGER_MILLISECONDS)
        self._look()

    def _begin(self, command: Command, start: Model | None) -> None:
        document = self._document
        self._waiting = None
        request = self._planner.request()
        if request and document.asks_to_download(partial(self._ask, command, start), start):
            self._end()
            return
        if (obstacle := self.obstacle()) or request is None or not self._data.ready:
            self._fail(obstacle or _("The data is not ready. Press Train to read it again."))
            return
        request = replace(request, start=start or request.start)
        self._loop = TrainingLoop(request, self._planner.ready_plan(request), command, self.playback.begin())
        self._pass_pace_on()
        self._job = document.jobs.start("", self._loop.run, self._finish, self._fail, key=self)
        self._set_phase("preparing")
        self.started.emit()

    def _pass_pace_on(self) -> None:
        if self._loop:
            self._loop.set_pace(self.playback.pace)

    def _look(self) -> None:
        """Polled, so that a fast trainer cannot flood the GUI thread with signals."""
        if self._waiting and self._data.loading:
            self._set_phase("preparing")
        elif self._waiting:
            self._begin(*self._waiting)
        elif self._job and self._job.cancelled:  # From the status line.
            self.discard()
        elif loop := self._loop:
            self._show_job(_("Passing each row through the frozen blocks, once…") if loop.extracting else "")
            moved, self._snapshot = loop.snapshot is not self._snapshot, loop.snapshot
            if loop.scoring:
                self._set_phase("scoring")
            elif loop.command == "pause":
                self._set_phase("paused")
            elif loop.command != "stop":
                self._set_phase("running" if self._snapshot else "preparing")
            if moved:
                if (progress := self.progress) and (progress.epoch or progress.seconds > EAGER_SECONDS):
                    self._frames.setInterval(FRAME_MILLISECONDS)
                self.progressed.emit()

    def _show_job(self, title: str) -> None:
        if self._job and self._job.title != title:
            self._job.title = title
            self._document.jobs.changed.emit()

    def _finish(self, run: Run) -> None:
        self.playback.finish(run.id)
        self._document.set_run(run)
        self._end()

    def _fail(self, problem: str) -> None:
        self._end()
        self._document.complain(problem)

    def _end(self) -> None:
        self._frames.stop()
        self._loop = self._job = self._snapshot = self._waiting = None
        if self.active:
            self._set_phase("idle")
            self.ended.emit()

    def _set_phase(self, phase: Phase) -> None:
        if phase != self.phase:
            self.phase = phase
            if phase == "running":
                self.playback.follow()
            self.phase_changed.emit()
