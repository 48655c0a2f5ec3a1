"""The rules that name what went wrong in a run, and the step that would help most."""

from collections.abc import Sequence

from msgspec.structs import replace

from engine.analysis.assessment import Assessment, Finding, Step
from engine.training.history import History

FEWEST_TO_JUDGE = 12
"""On fewer held-out rows, even perfect answers could be luck."""
_FEWEST_FOR_A_FIRM_SCORE = 50
_WIDE_GAP = 0.15
_LOSS_RISE = 1.1
_POOR_BALANCE = 0.625

_STEPS = {
    Finding.DIVERGED: Step.LOWER_RATE,
    Finding.NOTHING_LEARNED: Step.CHECK_DATA,
    Finding.OVERFITTING: Step.RESTRAIN,
    Finding.STILL_IMPROVING: Step.TRAIN_FURTHER,
    Finding.UNDERFITTING: Step.ENLARGE,
    Finding.MISSES_RARE: Step.MOVE_THRESHOLD,
    Finding.TOO_FEW_ROWS: Step.ADD_ROWS,
    Finding.NOT_CONTROL: Step.HOLD_OUT,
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
    step = _next_step(findings, True, scored) if before.step is Step.MOVE_THRESHOLD else before.step
    return replace(scored, findings=findings, step=step, overfit_epoch=before.overfit_epoch)


def _misses_rare(scored: Assessment) -> bool:
    """Of two classes, one is much rarer and about a quarter of it or less is found, which accuracy hides."""
    balanced = scored.scores.balanced_accuracy
    return balanced is not None and balanced < _POOR_BALANCE and scored.scores.headline > balanced + _WIDE_GAP


def _next_step(findings: Sequence[Finding], has_hidden_layer: bool, scored: Assessment) -> Step:
    step = next((_STEPS[finding] for finding in findings if finding in _STEPS), Step.USE)
    if step is Step.CHECK_DATA and (Finding.UNDERFITTING in findings or not has_hidden_layer):
        return Step.ENLARGE
    if step is Step.CHECK_DATA and Finding.STILL_IMPROVING in findings:
        return Step.TRAIN_FURTHER
    if step is Step.HOLD_OUT and scored.training.rows < _FEWEST_FOR_A_FIRM_SCORE:
        return Step.USE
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
