"""Which moment of a run the views show, and how fast the run goes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from designer.state.timeline import Frame, Timeline

if TYPE_CHECKING:
    from designer.state.document import Document
    from designer.state.training import TrainingSession

POLL_MILLISECONDS = 8
WATCHING_PACE = 50
"""Epochs a second, at which an exercise takes a few seconds."""


class Playback(QObject):
    moved = Signal()
    """`frame` gives other weights now."""
    pace_changed = Signal()

    def __init__(self, document: Document, session: TrainingSession) -> None:
        super().__init__(session)
        self._document = document
        self.pace: int | None = None
        """The most epochs in a second, or None for no limit."""
        self.rewound: Frame | None = None
        self._timeline, self._run = Timeline(), ""
        self._announced: Frame | None = None
        self._poll = QTimer(self, interval=POLL_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._poll.timeout.connect(self._look)
        session.ended.connect(self._poll.stop)
        session.phase_changed.connect(self._follow_live_run)
        document.run_changed.connect(self._follow)
        for signal in (document.data.opened, document.replaced):
            signal.connect(self._run_freely)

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

    def _follow(self) -> None:
        self.rewound = None

    def _follow_live_run(self) -> None:
        if self._document.training.phase == "running":
            self._follow()

    def _run_freely(self) -> None:
        self.set_pace(None)

    def _look(self) -> None:
        if self._timeline.latest is not self._announced:
            self._announced = self._timeline.latest
            self.moved.emit()
