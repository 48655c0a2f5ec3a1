"""The record of a training run, and the summary of it that travels in a model's file."""

import math
from typing import Literal

import msgspec

from engine.training.recipe import LossName, Recipe

Ending = Literal["running", "finished", "stopped", "diverged"]

_MOST_POINTS = 400
_CURVES = ("training_loss", "validation_loss", "training_score", "validation_score")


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


class TrainingSummary(msgspec.Struct, frozen=True):
    """The curves of `history` have one epoch in `every`, from the first."""

    recipe: Recipe
    history: History
    epochs: int
    every: int


def summarise_training(recipe: Recipe, history: History) -> TrainingSummary:
    """The time taken is left out, so that equal runs give equal files."""
    every = max(1, math.ceil(history.epochs / _MOST_POINTS))
    curves = {name: getattr(history, name)[::every] for name in _CURVES}
    return TrainingSummary(recipe, msgspec.structs.replace(history, seconds=0.0, **curves), history.epochs, every)
