"""What flagging more rows, or fewer, would catch and cost: the gain, lift and cost curves."""

import math
from dataclasses import dataclass
from functools import partial

import msgspec
import numpy as np

from engine.arrays import Array
from engine.decision import DecisionRule
from engine.evaluation.evaluate import EvaluationData
from engine.evaluation.scores import mistake_costs
from engine.evaluation.split_predictions import SplitPredictions
from engine.evaluation.threshold import SeenRows, classes_to_flag, flag_scores, seen_rows
from engine.formatting import number_text
from engine.language import _, grouped
from engine.progress import ProgressCallback, ignore

_MOST_TRAINING_ROWS = 20_000
_LISTED_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)


class Point(msgspec.Struct, frozen=True):
    """What to expect of one choice, each as a share of all rows. `cost` is per row, and needs costs."""

    flagged: float
    caught: float
    missed: float
    lift: float
    """How many times more is caught than by flagging as many rows at random."""
    cost: float | None

    @property
    def false_alarms(self) -> float:
        return self.flagged - self.caught

    @property
    def recall(self) -> float:
        return self.caught / (self.caught + self.missed or 1)


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """The curves as the likeliest rows are flagged first, as shares of all rows.

    `rule` is the model's, with the classes that the curves are about. `present` is the share of rows in those.
    """

    rule: DecisionRule
    flagged: Array
    caught: Array
    cost: Array | None
    present: float
    seen: SeenRows

    def at_share(self, share: float) -> Point:
        caught = float(np.interp(share, self.flagged, self.caught))
        cost = None if self.cost is None else float(np.interp(share, self.flagged, self.cost))
        return Point(share, caught, self.present - caught, caught / (share * self.present or 1), cost)

    def at_rule(self, rule: DecisionRule) -> Point:
        return self.at_share(float(np.mean(self.seen.expected_scores(partial(flag_scores, rule=rule)) > 0.5)))


def measure_tradeoff(eval_data: EvaluationData, report: ProgressCallback = ignore) -> Tradeoff:
    """For choosing a threshold, and so never on control rows."""
    validation = eval_data.tuning if eval_data.tuning_part == "validation" else None
    return tradeoff_of(eval_data.tuning, seen_rows(eval_data.training_sample(_MOST_TRAINING_ROWS, report), validation))


def tradeoff_of(scored: SplitPredictions, seen: SeenRows) -> Tradeoff:
    """The curves of the `scored` rows. The `seen` ones tell what share a rule flags."""
    truth, probabilities, rule = scored.truth, scored.answers, scored.model.rule
    classes = probabilities.shape[1]
    if not rule.flagged:
        counts = np.bincount(seen.training.truth[seen.training.truth >= 0], minlength=classes)
        rule = msgspec.structs.replace(rule, flagged=classes_to_flag(counts))
    scores = flag_scores(probabilities, rule)
    order = np.argsort(-scores, kind="stable")
    # Rows with equal scores can only be flagged together.
    cuts = np.r_[0, np.flatnonzero(np.diff(scores[order])) + 1, len(order)]
    weighted, is_flagged = probabilities * rule.weights_for(classes), np.isin(np.arange(classes), rule.flagged)
    if_flagged, if_not = (np.where(side, weighted, -1).argmax(axis=1) for side in (is_flagged, ~is_flagged))

    def accumulated(each_row: Array) -> Array:
        return np.r_[0, np.cumsum(each_row[order])][cuts] / len(order)

    cost = None
    if rule.costs:
        with_alarm, without = (mistake_costs(truth, labels, rule.costs) for labels in (if_flagged, if_not))
        cost = without.mean() + accumulated(with_alarm - without)
    present = float(np.isin(truth, rule.flagged).mean())
    return Tradeoff(rule, cuts / len(order), accumulated(if_flagged == truth), cost, present, seen)


def listed_points(tradeoff: Tradeoff, rows: int) -> list[Point]:
    """Some round shares of so many rows, and the model's own rule, fewest flagged first."""
    points = [
        tradeoff.at_rule(tradeoff.rule),
        *(tradeoff.at_share(math.ceil(share * rows) / rows) for share in _LISTED_SHARES),
    ]
    return sorted({round(point.flagged, 3): point for point in reversed(points)}.values(), key=lambda one: one.flagged)


def point_cells(point: Point, rows: int) -> dict[str, str]:
    """Titles and figures, for a table of so many rows."""
    cells = {
        _("Flagged"): f"{grouped(round(point.flagged * rows))} ({point.flagged:.0%})",
        _("Caught"): f"{grouped(round(point.caught * rows))} ({point.recall:.0%})",
        _("False alarms"): grouped(round(point.false_alarms * rows)),
        _("Lift"): f"{point.lift:.1f}×" if point.flagged else "–",
    }
    return cells if point.cost is None else cells | {_("Cost"): number_text(point.cost * rows)}


def tradeoff_caption(eval_data: EvaluationData, rows: int) -> str:
    if eval_data.tuning_part == "training":
        return _("Expected of {rows:,} rows, going by the training rows:").format(rows=rows)
    return _("Expected of {rows:,} rows, going by the validation rows:").format(rows=rows)


def tradeoff_table(tradeoff: Tradeoff, rows: int) -> list[list[str]]:
    """A header, then `listed_points` for a table of so many rows, with the model's own marked."""
    own = tradeoff.at_rule(tradeoff.rule)
    listed = [
        [_("chosen") if point == own else "", *point_cells(point, rows).values()]
        for point in listed_points(tradeoff, rows)
    ]
    return [["", *point_cells(own, rows)], *listed]
