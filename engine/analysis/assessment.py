"""What is known about how good a model is. It holds no words, so a saved run speaks the reader's language."""

from enum import StrEnum
from typing import Literal

import msgspec

from engine.analysis.scores import Scores
from engine.analysis.threshold import DEFAULT_THRESHOLD

Part = Literal["training", "validation", "control"]
PARTS: tuple[Part, ...] = ("training", "validation", "control")
Standing = Literal["better", "level", "worse"]


class Finding(StrEnum):
    """In order of weight: the first that applies sets the next step."""

    DIVERGED = "diverged"
    NOTHING_LEARNED = "nothing_learned"
    OVERFITTING = "overfitting"
    STILL_IMPROVING = "still_improving"
    UNDERFITTING = "underfitting"
    MISSES_RARE = "misses_rare"
    TOO_FEW_ROWS = "too_few_rows"
    SEEN_BEFORE = "seen_before"
    NOT_CONTROL = "not_control"


class Step(StrEnum):
    LOWER_RATE = "lower_rate"
    CHECK_DATA = "check_data"
    RESTRAIN = "restrain"
    TRAIN_FURTHER = "train_further"
    ENLARGE = "enlarge"
    MOVE_THRESHOLD = "move_threshold"
    ADD_ROWS = "add_rows"
    HOLD_OUT = "hold_out"
    USE = "use"


class Linear(msgspec.Struct, frozen=True):
    """The linear baseline, the network's standing against it, and how many training rows it was fitted on."""

    scores: Scores
    standing: Standing
    fitted_rows: int


class Assessment(msgspec.Struct, frozen=True):
    """The baselines are scored on the `judged` rows: control if there are any, else validation, else training."""

    training: Scores
    validation: Scores | None
    control: Scores | None
    constant: Scores
    linear: Linear | None = None
    findings: tuple[Finding, ...] = ()
    step: Step = Step.USE
    overfit_epoch: int | None = None
    """The epoch, counted from 1, after which the validation loss rose, if the run overfitted so."""
    threshold: float = DEFAULT_THRESHOLD

    @property
    def judged(self) -> Part:
        return "control" if self.control else "validation" if self.validation else "training"

    @property
    def scores(self) -> Scores:
        return self.control or self.validation or self.training

    @property
    def parts(self) -> dict[Part, Scores]:
        return {part: scores for part in PARTS if (scores := getattr(self, part))}
