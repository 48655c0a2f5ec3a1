"""Chooses a classifier's decision rule: for accuracy, for rare classes, for costs or for a capacity."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import msgspec
import numpy as np

from engine.arrays import Array
from engine.data.targets import YES_OR_NO
from engine.decision import AUTOMATIC, DecisionRule, DecisionSettings
from engine.evaluation.scores import area_under_roc, brier_errors
from engine.evaluation.split_predictions import SplitPredictions

_LEAST_THRESHOLD = 1e-6
"""Nearer to 0 or 1, float32 probabilities cannot be told apart."""
_CANDIDATES = np.arange(1, 100) / 100
# The best of 99 candidates always looks good, so the bar is well above the usual two standard errors.
_CLEAR_GAIN = 3.0
_FEWEST_RARE_ROWS = 5
_MOST_ALARMS_PER_CASE, _MOST_ALARMS = 2.0, 0.3
_MEMORISED = 0.2
"""The training rows' squared error as a share of the validation rows'."""
_QUANTILES, _TINY = np.linspace(0, 1, 4001), 1e-9


class Answered(NamedTuple):
    truth: Array
    probabilities: Array


@dataclass(frozen=True, eq=False)
class SeenRows:
    """The rows that may choose a rule. After a last fit, the validation rows have the earlier weights' answers."""

    training: Answered
    validation: Answered | None = None
    last_fit: bool = False

    def expected_scores(self, scores_of: Callable[[Array], Array]) -> Array:
        """Scores from 0 to 1 that are spread as those of new rows will be.

        The training rows show that best, being many and answered by the final weights, unless they were memorised.
        Then the validation rows do. A last fit is surer than the weights that answered those, so its scores lie
        between the two: midway in log-odds, quantile by quantile.
        """
        if self.validation is None or not self._is_memorised:
            return scores_of(self.training.probabilities)
        held_out = scores_of(self.validation.probabilities)
        if not self.last_fit:
            return held_out
        both = (np.quantile(each, _QUANTILES) for each in (held_out, scores_of(self.training.probabilities)))
        odds = np.sqrt(np.prod([(each + _TINY) / (1 - each + _TINY) for each in both], axis=0))
        return odds / (1 + odds)

    @cached_property
    def _is_memorised(self) -> bool:
        own, held_out = (brier_errors(*rows).mean() for rows in (self.training, self.validation or self.training))
        return bool(own < _MEMORISED * held_out)


def seen_rows(training: SplitPredictions, validation: SplitPredictions | None = None) -> SeenRows:
    last_fit = training.model.validated_weights is not None
    return SeenRows(
        Answered(training.truth, training.answers),
        Answered(validation.truth, validation.answers) if validation else None,
        last_fit,
    )


def choose_rule(settings: DecisionSettings, classes: Sequence[str], seen: SeenRows) -> DecisionRule:
    """Control rows choose nothing. Classes that `settings` name and the model lacks are passed over."""
    training, validation = seen.training, seen.validation
    counts = np.bincount(training.truth[training.truth >= 0], minlength=len(classes))
    named = dict(settings.costs)
    costs = np.array([named.get(name, 1.0) for name in classes])
    flagged = _flagged_classes(settings, classes, counts, costs)
    rule = DecisionRule(flagged=flagged, costs=tuple(costs.tolist()) if named else (), settings=settings)
    # Of "left" and "stayed" the rarer one is of interest, but of "no" and "yes" it is "yes" however common.
    if len(classes) == 2 and not flagged and not {name.casefold() for name in classes} <= YES_OR_NO | {"0", "1"}:
        rule = msgspec.structs.replace(rule, positive=classes_to_flag(counts)[0])
    if settings.threshold is not None:
        return tilted(rule, settings.threshold, len(classes))
    if flagged and not named and settings.capacity is None:
        return rule.with_weights(_catching_weights(flagged, counts / counts.sum(), seen))
    rule = rule.with_weights(costs) if named else rule
    if settings.capacity is not None:
        full = threshold_for_share(seen.expected_scores(partial(flag_scores, rule=rule)), settings.capacity)
        # Room to spare is no reason to flag rows that do not pay.
        return tilted(rule, max(full, 0.5) if named else full, len(classes))
    return _corrected(rule, costs, validation) if validation and len(classes) == 2 else rule


def rare_classes(counts: Array) -> tuple[int, ...]:
    """Those that accuracy would hide: a quarter of a class that has most rows, or else a tenth of the commonest.

    A long tail of classes is the task itself, so without a majority they count only if they are few rows together.
    """
    has_majority = 2 * counts.max() >= counts.sum()
    rare = (counts >= _FEWEST_RARE_ROWS) & (counts <= counts.max() / (4 if has_majority else 10))
    return tuple(np.flatnonzero(rare).tolist()) if has_majority or counts[rare].sum() <= counts.sum() / 10 else ()


def classes_to_flag(counts: Array) -> tuple[int, ...]:
    """The rare classes, or else the rarest. Among equals it is the last, so that "yes" comes before "no"."""
    return rare_classes(counts) or (len(counts) - 1 - int(counts[::-1].argmin()),)


def flag_scores(probabilities: Array, rule: DecisionRule) -> Array:
    """Each row's best flagged class as a share of it and the best other, after weighting. Above 0.5 it is flagged.

    Of two classes with equal weights, this is the probability of the flagged one.
    """
    weighted = probabilities * rule.weights_for(probabilities.shape[1])
    own, others = weighted[:, rule.flagged].max(axis=1), np.delete(weighted, rule.flagged, axis=1).max(axis=1)
    return own / (own + others)


def tilted(rule: DecisionRule, threshold: float, classes: int) -> DecisionRule:
    """The rule that flags the rows whose `flag_scores` under `rule` are above `threshold`."""
    threshold = min(max(threshold, _LEAST_THRESHOLD), 1 - _LEAST_THRESHOLD)
    factors = np.where(np.isin(np.arange(classes), rule.flagged), 1 - threshold, threshold)
    return rule.with_weights(rule.weights_for(classes) * factors)


def flag_threshold(rule: DecisionRule, classes: int) -> float:
    """The threshold that tilts equal weights into these. It is a mean if the flagged, or the others, differ."""
    weights = rule.weights_for(classes)
    own, others = weights[list(rule.flagged)].mean(), np.delete(weights, rule.flagged).mean()
    return float(others / (own + others))


def threshold_for_share(scores: Array, share: float) -> float:
    """A threshold that at most this share of the scores is above. It lies between two scores, not on one."""
    count = min(int(share * len(scores) + 1e-9), len(scores))
    if count == len(scores):
        return 0.0
    highest_left = np.partition(scores, len(scores) - count - 1)[len(scores) - count - 1]
    return float(highest_left + scores[scores > highest_left].min(initial=1.0)) / 2


def _flagged_classes(
    settings: DecisionSettings, classes: Sequence[str], counts: Array, costs: Array
) -> tuple[int, ...]:
    chosen = tuple(index for index, name in enumerate(classes) if name in settings.flagged)
    if 0 < len(chosen) < len(classes):
        return chosen
    costly = np.flatnonzero(costs > costs[counts.argmax()]).tolist()
    flagged = tuple(sorted({*costly, *rare_classes(counts)}))
    return flagged if flagged or settings == AUTOMATIC else classes_to_flag(counts)


def _catching_weights(flagged: tuple[int, ...], shares: Array, seen: SeenRows) -> Array:
    """Raises each class that would mostly be missed, until it is the answer once to twice as often as it occurs.

    Within those bounds it takes the best F1 that the probabilities promise, which is steadier than one counted on
    a few rare rows. A class that the model cannot rank is left alone, as its alarms would be mere chance.
    """
    weights = np.ones(len(shares))
    most = np.clip(_MOST_ALARMS / shares[list(flagged)].sum(initial=1e-9), 1, _MOST_ALARMS_PER_CASE)
    held_out, is_other = seen.validation or seen.training, ~np.isin(np.arange(len(shares)), flagged)

    def lead_of(index: int, probabilities: Array) -> Array:
        own = probabilities[:, index].astype(np.float64)
        return own / (own + probabilities.max(axis=1, where=is_other, initial=_TINY))

    for index in flagged:
        own, chances = held_out.truth == index, held_out.probabilities[:, index].astype(np.float64)
        auc = area_under_roc(own, chances)
        if auc is not None and (auc <= 0.5 or np.mean(lead_of(index, held_out.probabilities[own]) > 0.5) >= 0.5):
            continue
        caught = np.cumsum(np.sort(chances)[::-1])
        best = np.argmax(caught / (np.arange(1, len(caught) + 1) + caught[-1])) + 1
        share = np.clip(best / len(caught), shares[index], most * shares[index])
        leads = seen.expected_scores(partial(lead_of, index))
        threshold = np.clip(threshold_for_share(leads, share), _LEAST_THRESHOLD, 0.5)
        weights[index] = (1 - threshold) / threshold
    return weights


def _corrected(rule: DecisionRule, costs: Array, validation: Answered) -> DecisionRule:
    """Weights equal to the costs are best if the probabilities are true, so only a clear gain moves the threshold.

    It is for two classes. With equal costs the test is McNemar's.
    """
    candidates = _CANDIDATES * costs[0] / (_CANDIDATES * costs[0] + (1 - _CANDIDATES) * costs[1])

    def switched(of_class: int) -> Array:
        """How many of its rows get the first class at each candidate but not now (negative: the other way)."""
        rows = np.sort(validation.probabilities[validation.truth == of_class, 1])
        return np.searchsorted(rows, candidates, "right") - np.searchsorted(rows, rule.threshold, "right")

    first, second = switched(0), switched(1)
    gains = costs[0] * first - costs[1] * second
    # Were the probabilities true, a row near the threshold would add the product of the costs to the variance.
    error = np.sqrt(costs.prod() * np.abs(first + second))
    # Without the continuity correction, a single costly row would count as a clear gain.
    clear = gains - costs.mean() > _CLEAR_GAIN * error
    if not clear.any():
        return rule
    best = candidates[gains == gains[clear].max()]
    threshold = best[np.argmin(np.abs(best - rule.threshold))]
    return rule.with_weights(np.array([threshold, 1 - threshold]))
