"""Prediction intervals by normalised split conformal prediction.

A small additive model says how large a miss to expect of a row: its spread. On held-out rows each miss is divided by
its spread, and the quantiles of those ratios turn any row's spread into a range that holds any share of true values.
The ratios are cross-fitted: a spread that was fitted to a row's miss makes it look small, and the ranges too narrow.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from engine.arrays import Array, evenly, spans
from engine.encoders.base import is_scaling, scale_numbers
from engine.encoders.expansion import FeatureExpansion
from engine.encoders.features import Feature, Rule
from engine.errors import UserError
from engine.language import _

DEFAULT_SHARE = 0.9
FEWEST_TO_CALIBRATE = 10
_SHARES = np.linspace(0, 1, 201)
_MOST_QUANTILES = 120
_MOST_FITTED_ROWS = 6000
_MOST_INPUTS, _MOST_KEPT_INPUTS, _MOST_LABELS = 128, 8, 12
_INPUT_KNOTS = (0.01, 0.2, 0.5, 0.8, 0.99)
_ANSWER_KNOTS = (0.002, 0.1, 0.3, 0.6, 0.85, 0.97, 0.998)
_LEAST_Z = 3.5
"""How many standard errors an input's link to the misses must reach."""
_PENALTY, _MOST_EXTRA_PENALTY = 1.5, 50
_LARGEST_RATIO = 8.0
"""One wild miss must not widen the ranges of all rows like it."""
_LARGEST_LOG = 30.0
_STEPS = 10
_FOLDS, _RUNS = 5, 50


class Answered(NamedTuple):
    """Rows with known answers. `inputs` [rows, k] is whatever may tell the noise; the others are in own units."""

    inputs: Array
    answers: Array
    truth: Array

    def only(self, places: Array) -> "Answered":
        return Answered(*(each[places] for each in self))


class Spread(msgspec.Struct, frozen=True, dict=True):
    """The expected size of a miss: scale * exp(bias + features · weights).

    Slot 0 of the `features` is (answer - centre) / scale, and the following slots are the `inputs`.
    """

    centre: float
    scale: float
    inputs: tuple[int, ...] = ()
    features: tuple[Feature, ...] = ()
    weights: tuple[float, ...] = ()
    bias: float = 0.0

    def __call__(self, inputs: Array, answers: Array) -> Array:
        logs = np.full(len(answers), self.bias)
        for span in spans(len(answers), len(self.features)):
            logs[span] += (self.features_of(inputs[span], answers[span]) * self.weights).sum(axis=1)
        return self.scale * np.exp(logs)

    def features_of(self, inputs: Array, answers: Array) -> Array:
        if not self.features:
            return np.empty((len(answers), 0), np.float32)
        return self._expansion.features_of(self.slots_of(inputs, answers))

    def slots_of(self, inputs: Array, answers: Array) -> Array:
        scaled = scale_numbers(np.asarray(answers, np.float64), self.centre, self.scale)
        return np.column_stack([scaled, inputs[:, list(self.inputs)]]).astype(np.float32)

    @cached_property
    def _expansion(self) -> FeatureExpansion:
        return FeatureExpansion.of(self.features, 1 + len(self.inputs))

    def fits(self, input_count: int) -> bool:
        return (
            is_scaling(self.centre, self.scale)
            and all(0 <= place < input_count for place in self.inputs)
            and all(0 <= one.slot <= len(self.inputs) and one.start < one.end for one in self.features)
            and all(one.rule in (Rule.BIN, Rule.MATCH, Rule.GAP) for one in self.features)
            and len(self.weights) == len(self.features)
            and abs(self.bias) + sum(map(abs, self.weights)) < 10 * _LARGEST_LOG
        )


class Ranges(msgspec.Struct, frozen=True):
    """The ranges of one target. It holds no rows.

    Of new rows, a share `levels[i]` has a miss below `ratios[i]` spreads. No range goes under `floor`.
    `held` has the share of the `control_rows` that was inside, for shares from 0 to 1 in equal steps.
    `in_order` says that the rows were split by time.
    """

    spread: Spread
    levels: tuple[float, ...]
    ratios: tuple[float, ...]
    floor: float | None = None
    control_rows: int = 0
    held: tuple[float, ...] = ()
    in_order: bool = False

    def bounds(self, inputs: Array, answers: Array, share: float) -> tuple[Array, Array]:
        """The low and the high end for each row. True values fall under the one as often as over the other."""
        spreads = self.spread(inputs, answers)
        low, high = (answers + ratio * spreads for ratio in self.ends(share))
        return (low, high) if self.floor is None else (low.clip(self.floor), high.clip(self.floor))

    def ends(self, share: float) -> tuple[float, float]:
        """Both ends, in spreads from the answer. Past the last held-out miss, the tails are taken as exponential."""
        tail = (1 - checked_share(share)) / 2
        low, high = np.interp([tail, 1 - tail], self.levels, self.ratios)
        beyond = max(0.0, math.log(self.levels[0] / tail))
        return float(low - beyond), float(high + beyond)

    @property
    def largest_share(self) -> float:
        """The most that so many held-out rows can vouch for."""
        return 1 - 2 * self.levels[0]

    def share_held(self, share: float) -> float | None:
        """Of the control rows, if there were any."""
        return float(np.interp(share, np.linspace(0, 1, len(self.held)), self.held)) if self.held else None

    def fits(self, input_count: int) -> bool:
        """Kernels check no bounds, so every loaded one is asked."""
        is_rising = all(before < after for before, after in pairwise((0, *self.levels, 1)))
        return self.spread.fits(input_count) and is_rising and len(self.levels) == len(self.ratios) > 1


def checked_share(share: float) -> float:
    if not 0 < share < 1:
        raise UserError(_("A range holds a share between 0 and 1, such as 0.9, not {share}.").format(share=share))
    return share


def held_sentence(ranges: Ranges, target: str, share: float) -> str:
    """How far ranges of that share can be trusted."""
    facts = {"share": share_text(share), "name": target, "held": ranges.share_held(share), "rows": ranges.control_rows}
    if ranges.held:
        words = _("The {share} ranges of {name} held {held:.0%} of the control rows ({rows:,}).")
    else:
        words = _("The {share} ranges of {name} were not tried on control rows.")
    if ranges.in_order:
        words += " " + _("Of later rows they may hold fewer, as times change.")
    if share <= ranges.largest_share:
        return words.format(**facts)
    doubt = _("Too few rows were held out to vouch for more than {share}.")
    most = share_text(math.floor(1000 * ranges.largest_share) / 1000)
    return " ".join([words.format(**facts), doubt.format(share=most)])


def share_text(share: float) -> str:
    return f"{100 * share:g}%"


def fit_ranges(
    held_out: Answered,
    training: Answered | None = None,
    control: Answered | None = None,
    columns: Mapping[int, bool] | None = None,
    symmetric: bool = False,
) -> Ranges | None:
    """None if too few rows are `held_out`. Those must have been answered by a model that never learned from them.

    `training` rows help to show where the noise is, and `control` rows are only counted.
    `columns` are the inputs to consider, each with whether it holds label indices. By default all, as numbers.
    `symmetric` is for rows that err together, such as neighbouring forecasts: the side that they fell on says little.
    """
    held_out = held_out.only(np.flatnonzero(np.isfinite(held_out.answers - held_out.truth)))
    if len(held_out.truth) < FEWEST_TO_CALIBRATE:
        return None
    if columns is None:
        columns = dict.fromkeys(range(held_out.inputs.shape[1]), False)
    fit = (
        partial(_corrected, _fit_spread(_sample(training), columns))
        if training
        else partial(_fit_spread, columns=columns)
    )
    spread, ordered = fit(_sample(held_out)), _cross_fitted_ratios(fit, held_out)
    ordered = np.sort(np.append(ordered, -ordered) if symmetric else ordered)
    # Closer together in the tails, which most ranges end in.
    ranks: Array = np.unique(np.rint((1 - np.cos(np.linspace(0, np.pi, _MOST_QUANTILES))) / 2 * (len(ordered) - 1)))
    levels, ratios = (ranks + 1) / (len(ordered) + 1), ordered[ranks.astype(int)]
    is_amount = all(each.truth.min() >= 0 for each in (held_out, training) if each)
    ranges = Ranges(spread, tuple(map(float, levels)), tuple(ratios.tolist()), 0.0 if is_amount else None)
    return _with_share_held(ranges, control) if control else ranges


def _with_share_held(ranges: Ranges, control: Answered) -> Ranges:
    ratios = _ratios(ranges.spread, control)
    ordered = np.sort(ratios if ranges.floor is None else ratios[control.truth >= ranges.floor])
    ends: Array = np.array([ranges.ends(share) for share in _SHARES.clip(1e-6, 1 - 1e-6)])
    held = (ordered.searchsorted(ends[:, 1], "right") - ordered.searchsorted(ends[:, 0], "left")) / len(ratios)
    return msgspec.structs.replace(ranges, control_rows=len(ratios), held=tuple(map(float, np.round(held, 4))))


def _sample(rows: Answered) -> Answered:
    rows = rows.only(evenly(np.arange(len(rows.truth)), _MOST_FITTED_ROWS))
    return rows.only(np.flatnonzero(np.isfinite(rows.answers - rows.truth)))


def _ratios(spread: Spread, rows: Answered) -> Array:
    return (rows.truth - rows.answers) / spread(rows.inputs, rows.answers)


def _cross_fitted_ratios(fit: Callable[[Answered], Spread], rows: Answered) -> Array:
    """Each by a spread that was fitted without its fold.

    Neighbours are often related, so they share a fold. But files come sorted too, so a fold has runs from all over.
    """
    folds = np.arange(len(rows.truth)) * min(_RUNS, len(rows.truth)) // len(rows.truth) % _FOLDS
    sides = ((np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(_FOLDS))
    return np.concatenate([_ratios(fit(_sample(rows.only(others))), rows.only(own)) for others, own in sides])


def _fit_spread(rows: Answered, columns: Mapping[int, bool]) -> Spread:
    """From the answer, and from those inputs that tell more about the misses than the answer does."""
    inputs = tuple(evenly(np.array(list(columns), np.int64), _MOST_INPUTS).tolist())
    misses = np.abs(rows.truth - rows.answers)
    spread = Spread(float(np.median(rows.answers)), float(np.median(misses) or misses.max() or 1), inputs)
    slots = spread.slots_of(rows.inputs, rows.answers)
    candidates = _ramps(0, np.quantile(slots[:, 0], _ANSWER_KNOTS)) + _candidates(slots, [columns[i] for i in inputs])
    matrix = msgspec.structs.replace(spread, features=tuple(candidates)).features_of(rows.inputs, rows.answers)
    owners, sizes = np.array([one.slot for one in candidates], np.int64), misses / spread.scale
    weights, bias = _fit_log_sizes(matrix[:, owners == 0], sizes)
    kept = [0, *_telling_slots(matrix, owners, sizes / np.exp(matrix[:, owners == 0] @ weights + bias))]
    chosen = np.flatnonzero(np.isin(owners, kept))
    weights, bias = _fit_log_sizes(matrix[:, chosen], sizes)
    features = tuple(candidates[place]._replace(slot=kept.index(owners[place])) for place in chosen)
    inputs = tuple(inputs[slot - 1] for slot in kept[1:])
    return msgspec.structs.replace(spread, inputs=inputs, features=features, weights=tuple(weights.tolist()), bias=bias)


def _corrected(spread: Spread, held_out: Answered) -> Spread:
    """A network misses less, and elsewhere, on rows that it has learned. A few numbers, fitted anew, put that right.

    Where the misses have hardly grown, little was learned by heart, so the pattern from the many training rows stays.
    """
    matrix, weights = spread.features_of(held_out.inputs, held_out.answers), np.array(spread.weights)
    of_answer = np.array([one.slot == 0 for one in spread.features], bool)
    of_inputs, sizes = matrix[:, ~of_answer] @ weights[~of_answer], np.abs(_ratios(spread, held_out))
    growth = math.log(max(np.minimum(sizes, _LARGEST_RATIO).mean(), 1e-6))
    penalty = _PENALTY + 1 / (4 * growth**2 + 1 / _MOST_EXTRA_PENALTY)
    changes, bias = _fit_log_sizes(np.column_stack([matrix[:, of_answer], of_inputs / 2]), sizes, penalty)
    weights[of_answer] += changes[:-1]
    weights[~of_answer] *= 1 + changes[-1] / 2
    return msgspec.structs.replace(spread, weights=tuple(weights.tolist()), bias=spread.bias + bias)


def _candidates(slots: Array, are_labels: Sequence[bool]) -> list[Feature]:
    sample, features = slots[evenly(np.arange(len(slots)), 500)], []
    knots = np.quantile(np.nan_to_num(sample), _INPUT_KNOTS, axis=0).T
    for slot, is_label in enumerate(are_labels, 1):
        if is_label:
            labels, counts = np.unique(sample[:, slot], return_counts=True)
            commonest = np.sort(labels[np.argsort(-counts, kind="stable")[:_MOST_LABELS]]).tolist()
            features += [Feature(slot, Rule.MATCH, label, label + 1) for label in commonest]
        else:
            features += _ramps(slot, knots[slot])
            features += [Feature(slot, Rule.GAP)] * bool(np.isnan(sample[:, slot]).any())
    return features


def _ramps(slot: int, knots: Array) -> list[Feature]:
    """Weighted and summed, they give any broken line through the knots that is level beyond them."""
    return [Feature(slot, Rule.BIN, *ends) for ends in pairwise(np.unique(knots.round(4).astype(np.float32)).tolist())]


def _telling_slots(matrix: Array, owners: Array, ratios: Array) -> list[int]:
    """The slots that have a feature which goes with these sizes of misses more than chance explains."""
    excess = np.minimum(ratios, _LARGEST_RATIO).astype(np.float32)
    excess -= excess.mean()
    z = np.abs(excess @ matrix) / (matrix.std(axis=0) * np.linalg.norm(excess) + 1e-6)
    strongest = dict.fromkeys(int(owners[place]) for place in np.argsort(-z) if z[place] > _LEAST_Z and owners[place])
    return sorted(list(strongest)[:_MOST_KEPT_INPUTS])


def _fit_log_sizes(matrix: Array, sizes: Array, penalty: float = _PENALTY) -> tuple[Array, float]:
    """Ridge gamma regression with a log link, by Fisher scoring, whose matrix is the same in every step."""
    mean = matrix.mean(axis=0, dtype=np.float64)
    design = np.column_stack([matrix - mean, np.ones(len(sizes))])
    penalties = np.append(np.full(len(mean), penalty), 0)
    inverse = np.linalg.inv(design.T @ design + np.diag(penalties))
    logs = np.log(sizes + 0.1 * (np.median(sizes) or sizes.mean() or 1e-6))
    weights = inverse @ (design.T @ logs)
    for _step in range(_STEPS):
        ratios = np.minimum(sizes / np.exp((design @ weights).clip(-_LARGEST_LOG, _LARGEST_LOG)), _LARGEST_RATIO)
        weights += 0.7 * inverse @ (design.T @ (ratios - 1) - penalties * weights)
    return weights[:-1], float(weights[-1] - mean @ weights[:-1])
