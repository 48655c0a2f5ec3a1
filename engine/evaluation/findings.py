"""Diagnoses a run from its scores and curves: what went wrong, and which step would help."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from engine.evaluation.assessment import Assessment, Finding, NextStep
from engine.evaluation.scores import Z_95, Catch
from engine.training.history import History

FEWEST_TO_JUDGE = 12
"""On fewer held-out rows, even perfect answers could be luck."""
_FEWEST_FOR_A_FIRM_SCORE = 50
_WIDE_GAP = 0.15
_LOSS_RISE = _MISS_RISE = 1.1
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
    # One huge amount among the held-out rows opens a gap in R², but hardly moves the usual miss.
    is_wide = own - held > _WIDE_GAP and (not scored.amount or scored.scores.mae > _MISS_RISE * scored.training.mae)
    return turned or (_is_behind(scored) and not _underfits(scored)) or is_wide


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
