"""The record of a training run."""

from typing import Literal

import msgspec

from engine.training.recipe import LossName

Ending = Literal["running", "finished", "stopped", "diverged"]


class Progress(msgspec.Struct, frozen=True):
    """`epoch` and `step` count those done, of `epochs` and `steps`. `seconds` leaves out pauses."""

    epoch: int
    epochs: int
    step: int
    steps: int
    fraction: float
    seconds: float
    in_last_fit: bool = False


class History(msgspec.Struct, frozen=True):
    """Each curve has a finite value for each finished epoch; validation curves are empty without validation rows.

    Training values are means over the epoch's batches, with dropout on. `best_epoch` is the one whose weights are
    kept, counted from 1, or 0 before the first has finished. If `last_fit_epochs` is not 0, the model comes from a
    last fit of that length, which the curves and `steps` leave out.
    """

    training_loss: list[float] = []
    validation_loss: list[float] = []
    training_score: list[float] = []
    validation_score: list[float] = []
    best_epoch: int = 0
    loss: LossName = "mse"
    score: Literal["accuracy", "r2"] = "r2"
    steps: int = 0
    seconds: float = 0.0
    ending: Ending = "running"
    last_fit_epochs: int = 0

    @property
    def epochs(self) -> int:
        return len(self.training_loss)
