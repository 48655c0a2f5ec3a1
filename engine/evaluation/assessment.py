"""How good a model is, what went wrong and which step would help. It holds no words, so it can be saved."""

from enum import StrEnum
from typing import Literal

import msgspec

from engine.data.held_out import HeldOut
from engine.discovery.segments import Segment
from engine.evaluation.scores import Catch, Scores
from engine.forecast.grid import Step
from engine.readers.cells.cell_format import CellFormat
from engine.training.history import TrainingSummary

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
    BEHIND_LINEAR = "behind_linear"
    BEHIND_SIMPLE_RULE = "behind_simple_rule"
    SAVES_NOTHING = "saves_nothing"
    MISSES_RARE = "misses_rare"
    TOO_FEW_ROWS = "too_few_rows"
    SEEN_BEFORE = "seen_before"
    NOT_CONTROL = "not_control"


class NextStep(StrEnum):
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
    """The linear baseline, and how many training rows it was fitted on.

    `standing` is the network's on the score that the verdict leads with, and `ranking` on the AUC of two classes.
    """

    scores: Scores
    standing: Standing
    fitted_rows: int
    ranking: Standing = "level"


class Backtest(msgspec.Struct, frozen=True):
    """Forecasts of up to `horizon` steps from `starts` past points, and two simple rules on the same steps.

    `size` is the mean size of the true values, of which a miss is a percentage.
    """

    starts: int
    series: int
    step: Step
    horizon: int
    size: float
    recent: Scores
    seasonal: Scores | None = None
    season: int = 0

    def is_better(self, rule: Scores, forecast: Scores) -> bool:
        """By more than rounding."""
        return rule.mae < forecast.mae - 1e-6 * self.size


class Discovery(msgspec.Struct, frozen=True):
    """What was found among all `rows`: how many are odder than the `bar`, and mostly where; or else the `segments`."""

    rows: int
    odd_rows: int = 0
    odd_columns: tuple[str, ...] = ()
    bar: float = 0.0
    segments: tuple[Segment, ...] = ()
    asked: int | None = None
    """The number of segments, if the user chose it."""

    @property
    def is_clear(self) -> bool:
        return all(segment.apart for segment in self.segments) if self.segments else self.odd_rows > 0


class Assessment(msgspec.Struct, frozen=True):
    """The baselines are scored on the `judged` rows: control if there are any, else validation, else training."""

    training: Scores
    validation: Scores | None
    control: Scores | None
    constant: Scores
    linear: Linear | None = None
    findings: tuple[Finding, ...] = ()
    step: NextStep = NextStep.USE
    overfit_epoch: int | None = None
    """The epoch, counted from 1, after which the validation loss rose, if the run overfitted so."""
    threshold: float = 0.5
    held_out: HeldOut | None = None
    flagged_above: float | None = None
    """Of two classes, the probability above which the flagged one is the answer."""
    amount: str = ""
    """The target's name, if it is one number."""
    amount_format: CellFormat | None = None
    tried: tuple[NextStep, ...] = ()
    """Steps that did not help, and were taken back."""
    backtest: Backtest | None = None
    """Of a forecast, whose `control` scores are those of its backtest."""
    discovery: Discovery | None = None

    @property
    def judged(self) -> Part:
        return "control" if self.control else "validation" if self.validation else "training"

    @property
    def scores(self) -> Scores:
        return self.control or self.validation or self.training

    @property
    def parts(self) -> dict[Part, Scores]:
        return {part: scores for part in PARTS if (scores := getattr(self, part))}

    @property
    def catch(self) -> Catch | None:
        """Of the judged rows, if any of them is of a flagged class."""
        catch = self.scores.catch
        return catch if catch and any(catch.rows) else None

    @property
    def measure(self) -> str:
        """The name of the score that compares parts and runs. Where classes are flagged, accuracy would mislead."""
        if self.scores.accuracy is None:
            return "r2"
        return "auc" if self.catch and all(part.auc is not None for part in self.parts.values()) else "accuracy"

    def merit(self, scores: Scores) -> float:
        """More is better. It is `measure`, but for an amount, which is judged by its usual miss."""
        return -scores.mae if self.amount else getattr(scores, self.measure) or 0.0


class Scorecard(msgspec.Struct, frozen=True):
    """What a model's file tells of how it was trained and how good it was. No answer depends on it."""

    assessment: Assessment
    training: TrainingSummary | None = None
