"""How good a model is, what went wrong and which step would help. It holds no words, so it can be saved."""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import Literal

import msgspec
from msgspec.structs import replace

from engine.data.held_out import HeldOut
from engine.discovery.segments import Segment
from engine.evaluation.scores import Z_95, Catch, Scores
from engine.forecast.grid import Step
from engine.readers.cells.cell_format import CellFormat
from engine.training.history import History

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


FEWEST_TO_JUDGE = 12
"""On fewer held-out rows, even perfect answers could be luck."""
_FEWEST_FOR_A_FIRM_SCORE = 50
_WIDE_GAP = 0.15
_LOSS_RISE = 1.1
_FEWEST_FLAGGED_ROWS = 10

_STEPS = {
    Finding.DIVERGED: NextStep.LOWER_RATE,
    Finding.NOTHING_LEARNED: NextStep.CHECK_DATA,
    Finding.OVERFITTING: NextStep.RESTRAIN,
    Finding.STILL_IMPROVING: NextStep.TRAIN_FURTHER,
    Finding.UNDERFITTING: NextStep.ENLARGE,
    Finding.BEHIND_LINEAR: NextStep.RESTRAIN,
    Finding.SAVES_NOTHING: NextStep.MOVE_THRESHOLD,
    Finding.MISSES_RARE: NextStep.MOVE_THRESHOLD,
    Finding.TOO_FEW_ROWS: NextStep.ADD_ROWS,
    Finding.NOT_CONTROL: NextStep.HOLD_OUT,
}


def with_findings(
    scored: Assessment,
    history: History,
    *,
    learned: bool,
    has_hidden_layer: bool,
    seen_before: bool,
    rule_was_asked_for: bool,
    reads_text: bool = False,
) -> Assessment:
    """`learned` says whether the answers on the judged rows are clearly better than a constant guess."""
    held_out, rows = scored.judged != "training", scored.scores.rows
    nothing = not learned and (rows >= FEWEST_TO_JUDGE or not held_out)
    turn = _turning_epoch(history)
    # The best models of text know their own rows nearly by heart, so there the gap alone says nothing.
    is_usual = reads_text and scored.linear is not None and not _is_behind(scored)
    overfits = held_out and not (nothing or is_usual) and _overfits(scored, turn is not None)
    improving = not overfits and history.ending != "diverged" and _still_improving(history)
    underfits = not (overfits or improving or history.ending == "diverged") and _underfits(scored)
    catch, cost = scored.catch, scored.scores.cost
    applies = {
        Finding.DIVERGED: history.ending == "diverged",
        Finding.NOTHING_LEARNED: nothing,
        Finding.OVERFITTING: overfits,
        # Memorising noise lowers the loss too, so a run that learned nothing must have been cut short to count.
        Finding.STILL_IMPROVING: improving and (not nothing or history.epochs < 5),
        Finding.UNDERFITTING: underfits,
        Finding.BEHIND_LINEAR: not nothing and _is_behind(scored),
        Finding.SAVES_NOTHING: not nothing and cost is not None and cost >= (scored.constant.cost or 0),
        Finding.MISSES_RARE: not nothing and catch is not None and _misses_rare(catch, rule_was_asked_for),
        Finding.TOO_FEW_ROWS: held_out and (rows < _FEWEST_FOR_A_FIRM_SCORE or _few_flagged_rows(scored)),
        Finding.SEEN_BEFORE: held_out and seen_before,
        Finding.NOT_CONTROL: scored.judged != "control",
    }
    findings = tuple(finding for finding in Finding if applies.get(finding))
    step = _next_step(findings, has_hidden_layer, scored)
    return replace(scored, findings=findings, step=step, overfit_epoch=turn if overfits else None)


def with_tried(assessment: Assessment, tried: Sequence[NextStep]) -> Assessment:
    """A step that did not help is not offered again. When no other is left, more rows are the cure."""
    assessment = replace(assessment, tried=tuple(tried))
    if assessment.step not in tried:
        return assessment
    steps = (_STEPS[finding] for finding in assessment.findings if finding in _STEPS)
    return replace(assessment, step=next((step for step in steps if step not in tried), NextStep.ADD_ROWS))


def mostly_missed(catch: Catch) -> list[str]:
    return [
        name for name, rows, caught in zip(catch.classes, catch.rows, catch.caught, strict=False) if 2 * caught < rows
    ]


def _misses_rare(catch: Catch, rule_was_asked_for: bool) -> bool:
    """Whoever sets a threshold, costs or a capacity has chosen how many to miss, but hardly to miss them all."""
    return not any(catch.caught) if rule_was_asked_for else bool(mostly_missed(catch))


def _few_flagged_rows(scored: Assessment) -> bool:
    catch = scored.scores.catch
    return catch is not None and sum(catch.rows) < _FEWEST_FLAGGED_ROWS


def _next_step(findings: Sequence[Finding], has_hidden_layer: bool, scored: Assessment) -> NextStep:
    step = next((_STEPS[finding] for finding in findings if finding in _STEPS), NextStep.USE)
    if step is NextStep.CHECK_DATA and (Finding.UNDERFITTING in findings or not has_hidden_layer):
        return NextStep.ENLARGE
    if step is NextStep.CHECK_DATA and Finding.STILL_IMPROVING in findings:
        return NextStep.TRAIN_FURTHER
    if step is NextStep.HOLD_OUT and scored.training.rows < _FEWEST_FOR_A_FIRM_SCORE:
        return NextStep.USE
    return step


def _turning_epoch(history: History) -> int | None:
    """The best epoch, if the weights that were kept come from later and do clearly worse on validation rows."""
    losses = history.validation_loss[: history.best_epoch]
    if losses and losses[-1] > _LOSS_RISE * min(losses):
        return losses.index(min(losses)) + 1
    return None


def _overfits(scored: Assessment, turned: bool) -> bool:
    """Most good networks do somewhat better on their own rows, so a gap counts only if it is wide or does harm."""
    held, own = (getattr(scores, scored.measure) or 0.0 for scores in (scored.scores, scored.training))
    if own <= _likely_best(scored):
        return False
    return turned or (_is_behind(scored) and not _underfits(scored)) or own - held > _WIDE_GAP


def _likely_best(scored: Assessment) -> float:
    """The top of the 95% interval of `measure`. The variance of an AUC is at most that of a share of its rarer side."""
    scores = scored.scores
    if scored.measure == "auc" and scored.catch and scores.auc is not None:
        return scores.auc + Z_95 * math.sqrt(scores.auc * (1 - scores.auc) / sum(scored.catch.rows))
    return scores.interval[1] if scores.interval else math.inf


def _is_behind(scored: Assessment) -> bool:
    return scored.linear is not None and "worse" in (scored.linear.standing, scored.linear.ranking)


def _underfits(scored: Assessment) -> bool:
    linear = scored.linear
    return linear is not None and _is_behind(scored) and scored.merit(scored.training) < scored.merit(linear.scores)


def _still_improving(history: History) -> bool:
    losses = history.validation_loss or history.training_loss
    if len(losses) < 2:
        return True
    # A falling learning rate flattens the end of any curve, so look further back too while there is no overfitting.
    unstrained = losses[-1] < 1.5 * history.training_loss[-1]
    return _fell(losses, len(losses) // 5, 0.97) or (unstrained and _fell(losses, len(losses) // 2, 0.85))


def _fell(losses: Sequence[float], epochs: int, share: float) -> bool:
    earlier = min(losses[: -max(1, epochs)])
    # A loss that is already next to nothing can halve for ever without changing an answer.
    return losses[-1] < share * earlier and earlier - losses[-1] > 0.01 * losses[0]
