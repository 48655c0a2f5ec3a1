"""How good a model is, what went wrong and which step would help. It holds no words, so it can be saved."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Literal

import msgspec
from msgspec.structs import replace

from engine.data.held_out import HeldOut
from engine.evaluation.scores import Scores
from engine.evaluation.threshold import DEFAULT_THRESHOLD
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
    step: NextStep = NextStep.USE
    overfit_epoch: int | None = None
    """The epoch, counted from 1, after which the validation loss rose, if the run overfitted so."""
    threshold: float = DEFAULT_THRESHOLD
    held_out: HeldOut | None = None

    @property
    def judged(self) -> Part:
        return "control" if self.control else "validation" if self.validation else "training"

    @property
    def scores(self) -> Scores:
        return self.control or self.validation or self.training

    @property
    def parts(self) -> dict[Part, Scores]:
        return {part: scores for part in PARTS if (scores := getattr(self, part))}


FEWEST_TO_JUDGE = 12
"""On fewer held-out rows, even perfect answers could be luck."""
_FEWEST_FOR_A_FIRM_SCORE = 50
_WIDE_GAP = 0.15
_LOSS_RISE = 1.1
_POOR_BALANCE = 0.625

_STEPS = {
    Finding.DIVERGED: NextStep.LOWER_RATE,
    Finding.NOTHING_LEARNED: NextStep.CHECK_DATA,
    Finding.OVERFITTING: NextStep.RESTRAIN,
    Finding.STILL_IMPROVING: NextStep.TRAIN_FURTHER,
    Finding.UNDERFITTING: NextStep.ENLARGE,
    Finding.MISSES_RARE: NextStep.MOVE_THRESHOLD,
    Finding.TOO_FEW_ROWS: NextStep.ADD_ROWS,
    Finding.NOT_CONTROL: NextStep.HOLD_OUT,
}


def with_findings(
    scored: Assessment, history: History, *, learned: bool, has_hidden_layer: bool, seen_before: bool, classes: int
) -> Assessment:
    """`learned` says whether the answers on the judged rows are clearly better than a constant guess."""
    held_out, rows = scored.judged != "training", scored.scores.rows
    nothing = not learned and (rows >= FEWEST_TO_JUDGE or not held_out)
    turn = _turning_epoch(history)
    overfits = held_out and not nothing and _overfits(scored, turn is not None)
    improving = not overfits and history.ending != "diverged" and _still_improving(history)
    applies = {
        Finding.DIVERGED: history.ending == "diverged",
        Finding.NOTHING_LEARNED: nothing,
        Finding.OVERFITTING: overfits,
        # Memorising noise lowers the loss too, so a run that learned nothing must have been cut short to count.
        Finding.STILL_IMPROVING: improving and (not nothing or history.epochs < 5),
        Finding.UNDERFITTING: not (overfits or improving or history.ending == "diverged") and _underfits(scored),
        Finding.MISSES_RARE: classes == 2 and not nothing and _misses_rare(scored),
        Finding.TOO_FEW_ROWS: held_out and rows < _FEWEST_FOR_A_FIRM_SCORE,
        Finding.SEEN_BEFORE: held_out and seen_before,
        Finding.NOT_CONTROL: scored.judged != "control",
    }
    findings = tuple(finding for finding in Finding if applies[finding])
    step = _next_step(findings, has_hidden_layer, scored)
    return replace(scored, findings=findings, step=step, overfit_epoch=turn if overfits else None)


def at_new_threshold(scored: Assessment, before: Assessment) -> Assessment:
    """Findings about the training stay. Whoever moves the threshold has made their own choice about the rare class."""
    findings = tuple(finding for finding in before.findings if finding is not Finding.MISSES_RARE)
    step = _next_step(findings, True, scored) if before.step is NextStep.MOVE_THRESHOLD else before.step
    return replace(scored, findings=findings, step=step, overfit_epoch=before.overfit_epoch, held_out=before.held_out)


def _misses_rare(scored: Assessment) -> bool:
    """Of two classes, one is much rarer and about a quarter of it or less is found, which accuracy hides."""
    balanced = scored.scores.balanced_accuracy
    return balanced is not None and balanced < _POOR_BALANCE and scored.scores.headline > balanced + _WIDE_GAP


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
    held, own = scored.scores, scored.training.headline
    if held.interval is None or own <= held.interval[1]:
        return False
    behind_linear = scored.linear is not None and scored.linear.standing == "worse" and not _underfits(scored)
    return turned or behind_linear or own - held.headline > _WIDE_GAP


def _underfits(scored: Assessment) -> bool:
    linear = scored.linear
    return linear is not None and linear.standing == "worse" and scored.training.headline < linear.scores.headline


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
