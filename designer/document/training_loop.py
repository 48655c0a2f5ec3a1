"""Drives a trainer in a worker thread. The GUI thread gives orders and reads what is published, and never waits."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from engine.progress import Cancelled, ProgressCallback

if TYPE_CHECKING:
    from designer.document.playback import Timeline
    from engine.evaluation.run import Run
    from engine.model import Model
    from engine.training.history import History, Progress
    from engine.training.plan import Plan, PlanRequest
    from engine.training.trainer import Trainer

Command = Literal["run", "step", "pause", "stop", "discard"]
CHECKPOINT_SECONDS = 3.0
LEAST_REST, REST_PER_EPOCH = 0.09, 1e-5


@dataclass(frozen=True)
class Snapshot:
    progress: Progress
    history: History


@dataclass(frozen=True)
class Checkpoint:
    """The best weights as they were a moment ago, for recovery after a crash."""

    model: Model
    history: History
    request: PlanRequest


class TrainingLoop:
    def __init__(self, request: PlanRequest, plan: Plan | None, command: Command, timeline: Timeline) -> None:
        self._request, self._plan, self._timeline = request, plan, timeline
        self._pace: int | None = None
        self._commanded = threading.Condition()
        self.command = command
        self.snapshot: Snapshot | None = None
        self.checkpoint: Checkpoint | None = None
        self.extracting = self.scoring = False
        self._checkpoint_due = self._snapshot_due = self._epoch_began = 0.0

    def give(self, command: Command) -> None:
        with self._commanded:
            if self.command not in ("stop", "discard") or command == "discard":
                self.command = command
            self._commanded.notify()

    def set_pace(self, pace: int | None) -> None:
        """The most epochs in a second. The trainer only waits between them, so its result is the same."""
        with self._commanded:
            self._pace = pace
            self._commanded.notify()

    def run(self, report: ProgressCallback) -> Run:
        from engine.evaluation.run import finish_run
        from engine.training.trainer import Trainer

        plan = self._plan or self._request.plan()
        if plan.has_frozen_start:
            self.extracting = True
            plan.run_frozen_start(report)
            self.extracting = False
        with Trainer(plan) as trainer:
            self._checkpoint_due = time.monotonic() + CHECKPOINT_SECONDS
            self._timeline.begin(trainer)
            while trainer.ending == "running" and (command := self._next()) != "stop":
                self._advance(trainer, command)
            self.scoring = True
            return finish_run(plan, trainer, report)

    def _next(self) -> Command:
        with self._commanded:
            self._commanded.wait_for(lambda: self.command != "pause")
            if self.command == "discard":
                raise Cancelled
            return self.command

    def _advance(self, trainer: Trainer, command: Command) -> None:
        """Train to the next epoch at which there is something to do, unless another command comes first."""
        epoch = trainer.progress().epoch
        until = epoch + 1 if command == "step" or self._pace else self._timeline.next_stop(epoch)
        for progress in trainer.run(until):
            if progress.epoch == until:
                self._timeline.keep(trainer)
            if self.command != command:
                break
            self._timeline.offer(trainer)
            if time.monotonic() >= self._snapshot_due or self._pace:
                self.snapshot = Snapshot(progress, trainer.history())
                self._snapshot_due = time.monotonic() + _rest_after(progress.epoch)
            if time.monotonic() > self._checkpoint_due:
                self._keep_best(trainer)
        self._keep_pace()
        if self.command == "run" and trainer.ending == "running":
            return
        self.snapshot = Snapshot(trainer.progress(), trainer.history())
        self._timeline.publish(trainer)
        with self._commanded:
            if self.command == command == "step":
                self.command = "pause"
        if self.command == "pause":
            self._keep_best(trainer)

    def _keep_pace(self) -> None:
        with self._commanded:
            if pace := self._pace:
                left = self._epoch_began + 1 / pace - time.monotonic()
                self._commanded.wait_for(lambda: self.command != "run" or self._pace != pace, left)
            self._epoch_began = time.monotonic()

    def _keep_best(self, trainer: Trainer) -> None:
        self.checkpoint = Checkpoint(trainer.model(), trainer.history(), self._request)
        self._checkpoint_due = time.monotonic() + CHECKPOINT_SECONDS


def _rest_after(epoch: int) -> float:
    """Seconds until the next snapshot. Copying and drawing the curves costs more the longer they are."""
    return max(LEAST_REST, epoch * REST_PER_EPOCH) if epoch else 0.0
