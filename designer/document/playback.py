"""Which moment of a run the views show, and how fast the run goes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from designer.document.state import DocumentState

if TYPE_CHECKING:
    from engine.model import Model
    from engine.training.plan import Plan
    from engine.training.trainer import Trainer

MOST_FRAMES = 300
LONG_RUN_STEPS, FRAMES_OF_A_LONG_RUN = 50_000, 50
"""Each frame stops the trainer, which then waits for the window to finish drawing."""
MOST_WEIGHTS_KEPT = 6_000_000

POLL_MILLISECONDS = 8
WATCHING_PACE = 50
"""Epochs a second, at which an exercise takes a few seconds."""


@dataclass(frozen=True, eq=False)
class Frame:
    epoch: int
    model: Model


class Timeline:
    """Long runs and large networks keep only every few epochs. `latest` is renewed only while a view asks for it."""

    def __init__(self) -> None:
        self.plan: Plan | None = None
        self.frames: list[Frame] = []
        self.latest: Frame | None = None
        self.wanted = False
        self._room = self._stride = 0

    def begin(self, trainer: Trainer) -> None:
        self.plan = plan = trainer.plan
        most = FRAMES_OF_A_LONG_RUN if trainer.progress().steps > LONG_RUN_STEPS else MOST_FRAMES
        self._room = min(MOST_WEIGHTS_KEPT // plan.network.parameter_count, most)
        self._stride = math.ceil(plan.recipe.epochs / max(self._room, 1))
        self.keep(trainer)

    def next_stop(self, epoch: int) -> int:
        """The next epoch whose weights are to be kept."""
        return (epoch // self._stride + 1) * self._stride

    def keep(self, trainer: Trainer) -> None:
        """Call at the end of an epoch."""
        if self._room and trainer.progress().epoch % self._stride == 0:
            self.frames.append(self.publish(trainer))

    def offer(self, trainer: Trainer) -> None:
        if self.wanted and self._room:
            self.publish(trainer)

    def publish(self, trainer: Trainer) -> Frame:
        self.wanted = False
        self.latest = Frame(trainer.progress().epoch, trainer.current_model())
        return self.latest


class Playback(QObject):
    moved = Signal()
    """`frame` gives other weights now."""
    pace_changed = Signal()

    def __init__(self, document: DocumentState) -> None:
        super().__init__(document)
        self._document = document
        self.pace: int | None = None
        """The most epochs in a second, or None for no limit."""
        self.rewound: Frame | None = None
        self._timeline, self._run = Timeline(), ""
        self._announced: Frame | None = None
        self._poll = QTimer(self, interval=POLL_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._poll.timeout.connect(self._look)
        document.run_changed.connect(self.follow)
        document.replaced.connect(self.run_freely)

    @property
    def timeline(self) -> Timeline | None:
        """Of the run in progress, or else of the current run if it was the last to train."""
        run = self._document.run
        return self._timeline if self._poll.isActive() or (run and run.id == self._run) else None

    def begin(self) -> Timeline:
        self._timeline, self._run, self.rewound = Timeline(), "", None
        self._poll.start()
        return self._timeline

    def finish(self, run: str) -> None:
        self._run = run

    def end(self) -> None:
        self._poll.stop()

    def frame(self) -> Frame | None:
        """None stands for the document's own model. Asking also tells a live run that someone is watching."""
        self._timeline.wanted = True
        return self.rewound or (self._timeline.latest if self._poll.isActive() else None)

    def set_pace(self, pace: int | None) -> None:
        if pace != self.pace:
            self.pace = pace
            self.pace_changed.emit()

    def rewind(self, epoch: int | None) -> None:
        """Show the kept epoch nearest to this one. None goes back to the present."""
        frames = self.timeline.frames if self.timeline and epoch is not None else []
        self.rewound = min(frames, key=lambda frame: abs(frame.epoch - (epoch or 0)), default=None)
        self.moved.emit()

    def follow(self) -> None:
        self.rewound = None

    def run_freely(self) -> None:
        self.set_pace(None)

    def _look(self) -> None:
        if self._timeline.latest is not self._announced:
            self._announced = self._timeline.latest
            self.moved.emit()
