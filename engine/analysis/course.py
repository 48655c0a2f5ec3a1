"""How a model was trained, in a form small enough to travel in its file, for reports."""

import math

import msgspec

from engine.training.history import History
from engine.training.recipe import Recipe

_MOST_POINTS = 400
_CURVES = ("training_loss", "validation_loss", "training_score", "validation_score")


class Course(msgspec.Struct, frozen=True):
    """The curves of `history` have one epoch in `every`, from the first."""

    recipe: Recipe
    history: History
    epochs: int
    every: int


def course_of(recipe: Recipe, history: History) -> Course:
    """The time taken is left out, so that equal runs give equal files."""
    every = max(1, math.ceil(history.epochs / _MOST_POINTS))
    curves = {name: getattr(history, name)[::every] for name in _CURVES}
    return Course(recipe, msgspec.structs.replace(history, seconds=0.0, **curves), history.epochs, every)
