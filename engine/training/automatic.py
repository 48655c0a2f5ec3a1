"""The rules by which a recipe fills in the settings that the user left open."""

import math
from dataclasses import dataclass

import msgspec

from engine.training.recipe import MAX_EPOCHS, Recipe, TrainingSettings

# A table of four rows needs about this many steps, however few rows each of them sees.
LEAST_STEPS = 1200
# With patience to cut a run short, a longer one costs little, and tables with little noise gain by it.
LEAST_PATIENT_STEPS = 2400
EPOCHS = 60
# Larger tables get fewer epochs, so that a million rows finish in minutes.
MOST_ROWS_SHOWN = 20_000_000
PICTURE_EPOCHS = 15
# Tables this small are exercises, in which every row counts and nothing needs taming.
EXERCISE_ROWS = 30
PATIENCE_SHARE = 0.35
LEAST_PATIENCE = 5
# With more rows than this, the validation rows have little to add.
MOST_ROWS_FOR_LAST_FIT = 100_000


@dataclass(frozen=True)
class Problem:
    """What the rules may know. `shaped` inputs are pictures or sounds."""

    rows: int
    shaped: bool
    has_hidden_layer: bool
    reconstructs: bool
    classifies: bool
    validates: bool
    """Whether there are validation rows that the weights have not learned from."""


@dataclass(frozen=True)
class Choices:
    """The recipe, and the automatic dropout of Dense blocks."""

    recipe: Recipe
    dropout: float = 0.0


def choose(problem: Problem, settings: TrainingSettings) -> Choices:
    choices = _automatic(problem) if settings.recipe == "auto" else Choices(Recipe())
    chosen = {name: value for name, value in msgspec.structs.asdict(settings).items() if value is not None}
    chosen["batch_size"] = min(settings.batch_size or choices.recipe.batch_size, problem.rows)
    if settings.epochs is None:
        patient = settings.recipe == "auto" and problem.has_hidden_layer and problem.validates
        steps = LEAST_PATIENT_STEPS if patient and not problem.shaped else LEAST_STEPS
        chosen["epochs"] = _epochs(problem, chosen["batch_size"], steps)
        if patient:
            chosen.setdefault("patience", max(round(PATIENCE_SHARE * chosen["epochs"]), LEAST_PATIENCE))
    if not problem.validates:
        chosen |= {"keep": "last", "last_fit": False}
    if chosen.get("keep", choices.recipe.keep) == "last":
        chosen["patience"] = 0
    return Choices(msgspec.structs.replace(choices.recipe, **chosen), choices.dropout)


def _epochs(problem: Problem, batch_size: int, least_steps: int) -> int:
    usual = min(PICTURE_EPOCHS if problem.shaped else EPOCHS, math.ceil(MOST_ROWS_SHOWN / problem.rows))
    return min(max(usual, math.ceil(least_steps / math.ceil(problem.rows / batch_size))), MAX_EPOCHS)


def _automatic(problem: Problem) -> Choices:
    exercise = problem.rows < EXERCISE_ROWS and not problem.shaped
    simple = exercise or not problem.has_hidden_layer
    # Bins let even a single layer draw curves, which would hide why hidden layers are needed.
    binned = not (simple or problem.shaped or problem.reconstructs)
    recipe = Recipe(
        batch_size=_clamp(problem.rows // 40, 16, 64 if problem.shaped else 256),
        learning_rate=0.02 if simple else 0.004 if binned else 0.003,
        weight_decay=0.0 if simple else 0.3,
        schedule="cosine",
        averaging=True,
        keep="best",
        last_fit=problem.has_hidden_layer and not problem.reconstructs and problem.rows <= MOST_ROWS_FOR_LAST_FIT,
        scaling="standard" if problem.reconstructs else "robust",
        bins=_clamp(round(problem.rows**0.6 / 5), 4, 48) if binned else 0,
        gap_flags=not problem.reconstructs,
        beta2=0.95,
    )
    # Dropout blurs an answer, which a number suffers from more than a class does.
    dropout = 0.1 if problem.classifies else 0.03
    return Choices(recipe, dropout=0.0 if exercise or problem.reconstructs else dropout)


def _clamp(value: int, low: int, high: int) -> int:
    return max(low, min(value, high))
