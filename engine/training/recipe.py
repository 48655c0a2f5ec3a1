"""The training settings that users can choose, and the rules that fill in the rest to make a recipe."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from engine.decision import AUTOMATIC, DecisionSettings
from engine.language import N_

LossName = Literal["cross_entropy", "mse", "mae", "tweedie"]
OptimizerName = Literal["adam", "sgd", "rmsprop"]
TextForm = Literal["none", "beside columns", "alone", "sequence"]

MAX_EPOCHS = 1_000_000

RecipeName = Annotated[
    Literal["auto", "plain"],
    Meta(
        title=N_("Recipe"),
        description=N_("Auto aims at the best accuracy. Textbook (plain) is what the Textbook switch turns on."),
    ),
]
Epochs = Annotated[
    int, Meta(title=N_("Epochs"), description=N_("How many times every training row is shown."), ge=1, le=MAX_EPOCHS)
]
BatchSize = Annotated[
    int, Meta(title=N_("Batch size"), description=N_("How many rows make one step."), ge=1, le=1_000_000)
]
Optimizer = Annotated[
    OptimizerName,
    Meta(title=N_("Optimizer"), description=N_("The rule that moves the weights. SGD has a momentum of 0.9.")),
]
LearningRate = Annotated[
    float, Meta(title=N_("Learning rate"), description=N_("How far each step moves the weights."), ge=1e-8, le=1000)
]
Loss = Annotated[LossName, Meta(title=N_("Loss"), description=N_("The error Q that training makes smaller."))]
Seed = Annotated[
    int,
    Meta(
        title=N_("Seed"),
        description=N_("Fixes the first weights and the order of the rows, but not the split."),
        ge=0,
        le=2**31 - 1,
    ),
]
WeightDecay = Annotated[
    float, Meta(title=N_("Weight decay"), description=N_("How strongly weights are pulled towards zero."), ge=0, le=10)
]
Schedule = Annotated[
    Literal["cosine", "constant"],
    Meta(title=N_("Schedule"), description=N_("Cosine warms the learning rate up, then lowers it to zero.")),
]
Averaging = Annotated[
    bool, Meta(title=N_("Averaging"), description=N_("Use a running average of the weights, which is steadier."))
]
Keep = Annotated[
    Literal["best", "last"],
    Meta(title=N_("Epoch kept"), description=N_("Best is the epoch with the lowest loss on the validation rows.")),
]
Patience = Annotated[
    int,
    Meta(
        title=N_("Patience"),
        description=N_("Stop after so many epochs without a new best one. 0 runs every epoch."),
        ge=0,
        le=MAX_EPOCHS,
    ),
]
LastFit = Annotated[
    bool,
    Meta(
        title=N_("Last fit"),
        description=N_("At the end, train afresh with the validation rows too, stressing the columns that mattered."),
    ),
]
Scaling = Annotated[
    Literal["robust", "standard", "none"],
    Meta(title=N_("Scaling"), description=N_("Robust scaling uses the median and softly clips outliers.")),
]
Bins = Annotated[
    int,
    Meta(
        title=N_("Bins"),
        description=N_("Extra features that cut each number's range into pieces. 0 turns them off."),
        ge=0,
        le=128,
    ),
]
GapFlags = Annotated[
    bool, Meta(title=N_("Gap flags"), description=N_("Add a feature that tells the network where a value is missing."))
]
WordDropout = Annotated[
    float,
    Meta(
        title=N_("Word dropout"),
        description=N_("The share of a text's words and pieces of words that each training step hides at random."),
        ge=0,
        le=0.95,
    ),
]

# A table of four rows needs about this many steps, however few rows each of them sees.
LEAST_STEPS = 1200
# With patience to cut a run short, a longer one costs little, and tables with little noise gain by it.
LEAST_PATIENT_STEPS = 2400
EPOCHS = 60
# Larger tables get fewer epochs, so that a million rows finish in minutes.
MOST_ROWS_SHOWN = 20_000_000
PICTURE_EPOCHS = 15
FORECAST_EPOCHS = 20
# Tables this small are exercises, in which every row counts and nothing needs taming.
EXERCISE_ROWS = 30
PATIENCE_SHARE = 0.35
LEAST_PATIENCE = 5
# With more rows than this, the validation rows have little to add.
MOST_ROWS_FOR_LAST_FIT = 100_000
# A network learns texts by heart within a few epochs.
TEXT_EPOCHS, LEAST_TEXT_STEPS = 10, 350
WORD_DROPOUT = 0.75
# The settings that add what a drawing of the network does not show.
EXTRAS = ("bins", "gap_flags", "word_dropout", "last_fit")


class TrainingSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """None leaves a setting to the recipe."""

    recipe: RecipeName = "auto"
    epochs: Epochs | None = None
    batch_size: BatchSize | None = None
    optimizer: Optimizer | None = None
    learning_rate: LearningRate | None = None
    loss: Loss | None = None
    seed: Seed = 0
    weight_decay: WeightDecay | None = None
    schedule: Schedule | None = None
    averaging: Averaging | None = None
    keep: Keep | None = None
    patience: Patience | None = None
    last_fit: LastFit | None = None
    scaling: Scaling | None = None
    bins: Bins | None = None
    gap_flags: GapFlags | None = None
    word_dropout: WordDropout | None = None
    decision: DecisionSettings = AUTOMATIC
    """It is applied once the weights are trained, and so is no part of the recipe."""

    @property
    def is_textbook(self) -> bool:
        return self.recipe == "plain" and not any(getattr(self, name) for name in EXTRAS)

    def with_textbook(self, on: bool) -> "TrainingSettings":
        """The plain recipe or the automatic one, which then decides on the extras too."""
        return msgspec.structs.replace(self, recipe="plain" if on else "auto", **dict.fromkeys(EXTRAS))


class Recipe(msgspec.Struct, frozen=True):
    """Every setting with the value that it took. The defaults are the plain recipe."""

    recipe: RecipeName = "plain"
    epochs: Epochs = 60
    batch_size: BatchSize = 32
    optimizer: Optimizer = "adam"
    learning_rate: LearningRate = 0.001
    loss: Loss = "mse"
    seed: Seed = 0
    weight_decay: WeightDecay = 0.0
    schedule: Schedule = "constant"
    averaging: Averaging = False
    keep: Keep = "last"
    patience: Patience = 0
    last_fit: LastFit = False
    scaling: Scaling = "standard"
    bins: Bins = 0
    gap_flags: GapFlags = False
    word_dropout: WordDropout = 0.0
    beta2: float = 0.999
    """How slowly Adam forgets the size of past gradients."""


@dataclass(frozen=True)
class DataTraits:
    """What the rules may know. `shaped` inputs are pictures or sounds."""

    rows: int
    shaped: bool
    has_hidden_layer: bool
    reconstructs: bool
    classifies: bool
    validates: bool
    """Whether there are validation rows that the weights have not learned from."""
    forecasts: bool = False
    mostly_zeros: bool = False
    text: TextForm = "none"
    classes: int = 0

    @property
    def is_led_by_text(self) -> bool:
        return self.text in ("alone", "sequence")


@dataclass(frozen=True)
class Choices:
    """The recipe, and the automatic dropout of Dense blocks."""

    recipe: Recipe
    dropout: float = 0.0


def choose(problem: DataTraits, settings: TrainingSettings) -> Choices:
    choices = _automatic(problem) if settings.recipe == "auto" else Choices(Recipe())
    chosen = {name: value for name, value in msgspec.structs.asdict(settings).items() if value is not None}
    del chosen["decision"]
    chosen["batch_size"] = min(settings.batch_size or choices.recipe.batch_size, problem.rows)
    if problem.forecasts:
        # The latest steps matter most, so the model that is kept always learns from them.
        chosen.setdefault("last_fit", True)
        return Choices(msgspec.structs.replace(choices.recipe, **chosen), choices.dropout)
    if settings.epochs is None:
        patient = settings.recipe == "auto" and problem.has_hidden_layer and problem.validates
        steps = LEAST_PATIENT_STEPS if patient and not problem.shaped else LEAST_STEPS
        chosen["epochs"] = _epochs(problem, chosen["batch_size"], steps)
        if patient:
            least = 0 if problem.is_led_by_text else LEAST_PATIENCE
            chosen.setdefault("patience", max(round(PATIENCE_SHARE * chosen["epochs"]), least))
    if not problem.validates:
        chosen |= {"keep": "last", "last_fit": False}
    if chosen.get("keep", choices.recipe.keep) == "last":
        chosen["patience"] = 0
    return Choices(msgspec.structs.replace(choices.recipe, **chosen), choices.dropout)


def _epochs(problem: DataTraits, batch_size: int, least_steps: int) -> int:
    epochs = PICTURE_EPOCHS if problem.shaped else EPOCHS
    if problem.is_led_by_text:
        epochs, least_steps = TEXT_EPOCHS, LEAST_TEXT_STEPS
    usual = min(epochs, math.ceil(MOST_ROWS_SHOWN / problem.rows))
    return min(max(usual, math.ceil(least_steps / math.ceil(problem.rows / batch_size))), MAX_EPOCHS)


def _for_forecast(problem: DataTraits) -> Choices:
    recipe = Recipe(
        epochs=FORECAST_EPOCHS,
        batch_size=_clamp(problem.rows // 40, 32, 128),
        learning_rate=0.002,
        loss="mse" if problem.mostly_zeros else "mae",
        weight_decay=0.3,
        schedule="cosine",
        averaging=True,
        beta2=0.95,
    )
    return Choices(recipe, dropout=0.1)


def _automatic(problem: DataTraits) -> Choices:
    if problem.forecasts:
        return _for_forecast(problem)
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
        word_dropout=WORD_DROPOUT if problem.text != "none" and not exercise else 0.0,
        beta2=0.95,
    )
    if problem.text == "alone":
        # A word is seen seldom, so Adam must remember its gradients for long. Many classes need larger logits.
        rate = 0.006 * max(problem.classes / 4, 1) ** 0.4 * (10 if simple else 1)
        recipe = msgspec.structs.replace(recipe, learning_rate=min(rate, 0.1), weight_decay=0.05, beta2=0.999)
    # Dropout blurs an answer, which a number suffers from more than a class does.
    dropout = 0.1 if problem.classifies else 0.03
    return Choices(recipe, dropout=0.0 if exercise or problem.reconstructs else dropout)


def _clamp(value: int, low: int, high: int) -> int:
    return max(low, min(value, high))
