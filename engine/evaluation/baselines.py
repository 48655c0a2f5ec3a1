"""What a constant guess and a linear model make of the same rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from engine.arrays import Array, evenly, spans
from engine.data.choices import Task
from engine.decision import DecisionRule
from engine.encoders.expansion import LOOKUP_COST, FeatureExpansion
from engine.encoders.features import Feature, Rule
from engine.encoders.schema import Schema
from engine.encoders.text import GAIN
from engine.evaluation.assessment import Linear
from engine.evaluation.autoencoder import bottleneck_size
from engine.evaluation.linear import WIDEST_DENSE, Features, Predictor, fit_components, fit_logistic, fit_ridge
from engine.evaluation.significance import ranking_standing, standing
from engine.evaluation.split_predictions import SplitPredictions
from engine.evaluation.threshold import flag_scores, threshold_for_share, tilted
from engine.progress import ProgressCallback, ignore
from engine.threads import one_blas_thread

_FEWEST_ROWS, _MOST_ROWS = 200, 30_000
_ROWS_FOR_A_FEATURE = 10
"""Thousands of labels need more than the usual rows, and cost little."""
_MOST_CELLS = 6_000_000
_CELLS_FOR_AN_ANSWER = 20
"""The exponential of one class costs about as much as this many features."""
_MOST_COMPONENTS = 256
_TERM_GAIN = 8.0
"""A text's terms have small weights, which the penalty that suits other features would flatten."""


def constant_guess(training: SplitPredictions, judged: SplitPredictions) -> SplitPredictions:
    """The training rows' mean, or the shares of their classes, for every row. With costs it is the cheapest class."""
    if training.task is Task.CLASSIFICATION:
        guess = np.bincount(training.truth, minlength=training.answers.shape[1]) / len(training.truth)
    else:
        guess = training.truth.mean(axis=0, dtype=np.float64)
    return replace(judged.with_rule(_untuned(judged.model.rule)), answers=np.broadcast_to(guess, judged.answers.shape))


def linear_baseline(
    taught: Sequence[SplitPredictions], judged: SplitPredictions, report: ProgressCallback = ignore
) -> Linear | None:
    """Ridge or logistic regression on the network's features without their bins, or principal components.

    Past a fixed size it is fitted on a sample of the `taught` rows, so that it stays a small part of a run.
    """
    # These products are small: more threads would spend longer waiting for each other than working.
    with one_blas_thread():
        return _linear_baseline([one.of_head() for one in taught], judged.of_head(), report)


def _linear_baseline(
    taught: Sequence[SplitPredictions], judged: SplitPredictions, report: ProgressCallback
) -> Linear | None:
    training = taught[0]
    features_of, width = _features(training)
    cells = width + _CELLS_FOR_AN_ANSWER * (0 if training.task is Task.AUTOENCODER else training.answers.shape[1])
    most = max(_MOST_ROWS, _ROWS_FOR_A_FEATURE * len(training.model.schema.features() or ()))
    count = int(np.clip(_MOST_CELLS // cells, _FEWEST_ROWS, most))
    share, random = min(1, count / sum(len(one.rows) for one in taught)), np.random.default_rng(0)
    samples = [one.only(random.permutation(len(one.rows))[: round(share * len(one.rows))]) for one in taught]
    inputs = features_of(np.concatenate([one.values for one in samples]))
    predict = _fit(training, inputs, np.concatenate([one.truth for one in samples]))
    if predict is None:
        return None
    answers = np.empty_like(judged.answers)
    for span in spans(len(answers), width):
        report(span.start / len(answers))
        answers[span] = predict(features_of(judged.values[span]))
    theirs = replace(judged.with_rule(_matching_rule(judged, answers)), answers=answers)
    ranking = ranking_standing(judged, theirs) if len(judged.model.schema.classes) == 2 else "level"
    return Linear(theirs.scores(), standing(judged.losses(), theirs.losses()), len(inputs), ranking)


def _untuned(rule: DecisionRule) -> DecisionRule:
    """Without the weights that suit one model's probabilities. Costs suit any, unless a capacity overrules them."""
    by_cost = rule.costs and rule.settings.capacity is None
    return rule.with_weights(np.array(rule.costs)) if by_cost else msgspec.structs.replace(rule, weights=())


def _matching_rule(judged: SplitPredictions, answers: Array) -> DecisionRule:
    """A fair rule for a rival's `answers`: it goes by the same costs, or else raises as many alarms."""
    rule = judged.model.rule
    if not rule.flagged or (rule.costs and rule.settings.capacity is None):
        return _untuned(rule)
    alarms = np.isin(judged.labels, rule.flagged).mean()
    return tilted(rule, threshold_for_share(flag_scores(answers, rule), alarms), answers.shape[1])


def _features(training: SplitPredictions) -> tuple[Callable[[Array], Features], int]:
    """What makes the linear model's features of encoded rows, and about how many values a row of them costs."""
    model, features = training.model, training.model.schema.features()
    if any(block.token_count for block in model.schema.input_blocks):
        return _with_word_counts(model.schema)
    if features is None:
        return lambda values: values, model.schema.slot_count
    if training.task is Task.AUTOENCODER:
        return model.features, len(features)
    straight = _expansion(_straight_features(model.schema), model.schema.slot_count)
    if straight.is_sparse and straight.width > WIDEST_DENSE:
        # Most texts fill only a part of their room.
        pairs = straight.sparse_features_of(evenly(training.values, _FEWEST_ROWS)).bag.counts.mean()
        return straight.sparse_features_of, math.ceil(min(straight.cost, LOOKUP_COST * (pairs + 1)))
    return straight.features_of, straight.width


def _straight_features(schema: Schema) -> list[Feature]:
    """Raw pixels would drown the other columns. Without them, the comparison also shows what the files add."""
    files, features = schema.media_span if schema.media else slice(0, 0), schema.features() or ()
    return [one for one in features if one.rule is not Rule.BIN and not files.start <= one.slot < files.stop]


def _expansion(features: list[Feature], slots: int) -> FeatureExpansion:
    gains = np.array([_TERM_GAIN if one.rule is Rule.BAG else 1 for one in features], np.float32)
    return FeatureExpansion.of(features, slots, gains=gains if gains.max(initial=1) > 1 else None)


def _with_word_counts(schema: Schema) -> tuple[Callable[[Array], Features], int]:
    """A word's index is no amount, so a linear model gets a sequence as a bag of its words, after a row's own slots."""
    spans = zip(schema.input_blocks, schema.slot_spans, strict=True)
    steps = np.concatenate([np.arange(span.start, span.stop) for block, span in spans if block.token_count])
    words, taken = max(block.token_count for block in schema.input_blocks), set(steps.tolist())
    kept = [one for one in _straight_features(schema) if one.slot not in taken]
    kept += [Feature(schema.slot_count, Rule.BAG, index, len(steps)) for index in range(words)]
    expansion = _expansion(kept, schema.slot_count + 2 * len(steps))

    def features_of(values: Array) -> Features:
        indices = values[:, steps]
        weights = (indices > 0) * GAIN / np.sqrt(np.count_nonzero(indices, axis=1).clip(1))[:, np.newaxis]
        return expansion.sparse_features_of(np.hstack([values, np.dstack([indices, weights]).reshape(len(values), -1)]))

    return features_of, expansion.cost


def _fit(training: SplitPredictions, inputs: Features, truth: Array) -> Predictor | None:
    if training.task is Task.CLASSIFICATION:
        return fit_logistic(inputs, truth, training.answers.shape[1])
    if training.task is Task.REGRESSION:
        return fit_ridge(inputs, truth)
    assert isinstance(inputs, np.ndarray)
    count = bottleneck_size(training.model)
    # With as many components as values, copying is perfect and says nothing.
    if count >= min(*inputs.shape, _MOST_COMPONENTS + 1) or training.model.schema.mask_groups:
        return None
    mean, directions = fit_components(inputs, count)
    return lambda new: (new - mean) @ directions.T @ directions + mean
