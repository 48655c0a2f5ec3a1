"""The weights of one run, epoch by epoch. The training thread writes it and the GUI thread reads it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.model import Model
    from engine.training.plan import Plan
    from engine.training.trainer import Trainer

MOST_FRAMES = 300
LONG_RUN_STEPS, FRAMES_OF_A_LONG_RUN = 50_000, 50
"""Each frame stops the trainer, which then waits for the window to finish drawing."""
MOST_WEIGHTS_KEPT = 6_000_000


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
