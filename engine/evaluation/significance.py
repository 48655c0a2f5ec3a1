"""Whether a difference between two sets of answers on the same rows is more than noise."""

import math

import numpy as np

from engine.arrays import Array, spans
from engine.data.choices import Task
from engine.evaluation.assessment import Standing
from engine.evaluation.scores import Z_95
from engine.evaluation.split_predictions import SplitPredictions

# One chance in 200 of seeing skill where there is none.
_Z_LEARNED = 2.58
# Counts of a few rare rows have a longer tail than the normal curve.
_Z_CAUGHT = 4.0
_MOST_ROWS = 20_000


def standing(our_losses: Array, their_losses: Array) -> Standing:
    """A paired test on each row's loss, which is far keener than comparing two intervals."""
    return _standing(their_losses - our_losses)


def ranking_standing(ours: SplitPredictions, theirs: SplitPredictions) -> Standing:
    """DeLong's paired test of the ROC AUC of two classes."""
    sides = ours.truth == 1, ours.truth == 0
    (our_first, our_second), (their_first, their_second) = (
        _placements(one.answers[:, 1], *sides) for one in (ours, theirs)
    )
    return _standing(our_first - their_first, our_second - their_second)


def _standing(*gains: Array) -> Standing:
    """Each array has the same mean gain, and adds its own part to the variance."""
    if min(map(len, gains)) < 2:
        return "level"
    gain, variance = gains[0].mean(), sum(part.var(ddof=1) / len(part) for part in gains)
    return "level" if abs(gain) <= Z_95 * math.sqrt(variance) else "better" if gain > 0 else "worse"


def _placements(scores: Array, positive: Array, negative: Array) -> tuple[Array, Array]:
    """For each positive row, then each negative one, the share of the other side that it is rightly ranked with."""

    def outranked(own: Array, others: Array) -> Array:
        ordered = np.sort(others)
        return (np.searchsorted(ordered, own, "left") + np.searchsorted(ordered, own, "right")) / max(
            1, 2 * len(others)
        )

    return outranked(scores[positive], scores[negative]), 1 - outranked(scores[negative], scores[positive])


def beats(ours: SplitPredictions, constant: SplitPredictions) -> bool:
    """Good probabilities count too: a useful model may be right no more often than a constant."""
    fewer_errors = ours.losses().mean() < constant.losses().mean()
    return bool(fewer_errors or ours.squared_errors().mean() < constant.squared_errors().mean())


def follows_truth(predicted: SplitPredictions) -> bool:
    """Whether the answers agree with the truth more than they would if the rows were shuffled."""
    if predicted.task is Task.AUTOENCODER:
        return True
    flagged = predicted.model.rule.flagged
    if flagged and _agreement(predicted.truth[:, None] == flagged, predicted.labels[:, None] == flagged) > _Z_CAUGHT:
        return True
    every = slice(None, None, max(1, len(predicted.truth) // _MOST_ROWS))
    truth, answers = predicted.truth[every], predicted.answers[every]
    if predicted.task is Task.CLASSIFICATION:
        return _agreement(truth[:, None] == np.arange(answers.shape[1]), answers) > _Z_LEARNED
    # Ranks, so that one extreme row cannot decide.
    return _agreement(_ranks(truth), _ranks(answers)) > _Z_LEARNED


def _agreement(first: Array, second: Array) -> float:
    """The rows' summed inner products, in standard deviations of that sum over all ways to pair the rows."""
    first_mean, second_mean = first.mean(axis=0, dtype=np.float64), second.mean(axis=0, dtype=np.float64)
    total, first_gram, second_gram = 0.0, np.zeros(1), np.zeros(1)
    for span in spans(*first.shape):
        one, other = first[span] - first_mean, second[span] - second_mean
        total += float(np.vdot(one, other))
        first_gram, second_gram = first_gram + one.T @ one, second_gram + other.T @ other
    variance = float(np.vdot(first_gram, second_gram)) / max(1, len(first) - 1)
    return total / math.sqrt(variance) if variance > 0 else 0.0


def _ranks(values: Array) -> Array:
    """Column by column, with ties sharing the middle of their places."""
    ordered = np.sort(values, axis=0)
    columns = [
        np.searchsorted(ordered[:, k], values[:, k], "left") + np.searchsorted(ordered[:, k], values[:, k], "right")
        for k in range(values.shape[1])
    ]
    return np.column_stack(columns) / len(values)
