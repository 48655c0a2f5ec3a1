"""Forecasts from past starting points, and their scores beside those of two simple rules."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Array, evenly
from engine.data.dataset import Dataset
from engine.data.table import Table
from engine.errors import UserError
from engine.evaluation.assessment import PARTS, Assessment, Backtest, Finding, NextStep, Part
from engine.evaluation.scores import Scores, score_numbers
from engine.evaluation.split_predictions import SplitPredictions
from engine.forecast.dataset import Periods, backtest_starts, has_many_zeros
from engine.forecast.future import encoder_of, range_inputs
from engine.forecast.grid import Grid, Places, Values
from engine.forecast.history import History, read_history
from engine.forecast.steps import calendar_seasons
from engine.forecast.windows import Window, outputs_for, restore
from engine.language import _
from engine.model import Model
from engine.progress import ProgressCallback, ignore
from engine.ranges import Answered, fit_ranges
from engine.training.history import History as Curves

RECENT_STEPS = 4
_MANY_SERIES = 20
_TRUST_IN_ONE_SERIES = 0.5
_LAST_FIT_EDGE = 1.25
"""The last fit has seen more than the weights that were tried, and bears a larger gain."""
_MOST_SCORED_WINDOWS = 3000


@dataclass(frozen=True, eq=False)
class Trials:
    """Forecasts whose truth is known. The arrays are [windows, horizon], and `truth` has NaN where it is not.

    `outputs` and `misses` are in Output's units, and `noise` is what `range_inputs` gives.
    """

    places: Places
    answers: Values
    truth: Values
    outputs: Array
    misses: Values
    noise: Array

    @property
    def scored(self) -> Array:
        return ~np.isnan(self.truth)

    def predicted(self, model: Model) -> SplitPredictions:
        """Each step of each window as one row."""
        places = (self.places[:, None] + np.arange(self.truth.shape[1]))[self.scored]
        truth, answers = (each[self.scored][:, None] for each in (self.truth, self.answers))
        return SplitPredictions(model, places, np.empty((len(places), 0), np.float32), truth, answers)

    def scores(self, answers: Values | None = None) -> Scores:
        answers = self.answers if answers is None else answers
        return score_numbers(self.truth[self.scored][:, None], answers[self.scored][:, None])


def try_forecasts(model: Model, grid: Grid, places: Places, truth: Values) -> Trials:
    encoder = encoder_of(model)
    values, scale = encoder.encode(grid, places)
    outputs = model.answers(values)
    misses = outputs_for(encoder.window, scale, truth) - outputs
    return Trials(places, restore(encoder.window, scale, outputs), truth, outputs, misses, range_inputs(scale))


def backtest(model: Model, periods: Periods) -> Trials:
    """By the weights from before the last fit, which never learned from the control period."""
    return _try_part(model, periods, periods.backtests[periods.backtests >= 0])


def _try_part(model: Model, periods: Periods, places: Places) -> Trials:
    return try_forecasts(model.validated, periods.history.grid, places, periods.truth(places))


def predict_part(model: Model, dataset: Dataset, part: Part) -> SplitPredictions:
    assert dataset.periods
    return _try_part(model, dataset.periods, evenly(getattr(dataset.split, part), _MOST_SCORED_WINDOWS)).predicted(
        model
    )


def judge_forecast(
    model: Model, dataset: Dataset, curves: Curves, report: ProgressCallback = ignore
) -> tuple[Model, Assessment]:
    """The model with its ranges, and how good it is."""
    periods = dataset.periods
    assert periods
    parts = {}
    for done, part in enumerate(PARTS):
        report(done / (len(PARTS) + 1))
        parts[part] = _try_part(model, periods, evenly(getattr(dataset.split, part), _MOST_SCORED_WINDOWS))
    held_out = _answered(parts["validation"], parts["control"])
    ranges = fit_ranges(held_out, _answered(parts["training"]), symmetric=len(periods.cuts) < _MANY_SERIES)
    model = replace(model, ranges=(ranges,) if ranges else ())
    model = _shrunk(model, periods, parts["validation"], parts["control"])

    trials, form = backtest(model, periods), periods.history.format
    result = _summarise(trials, periods.history, encoder_of(model).window, periods.backtests.shape[1])
    rivals = [result.recent, *filter(None, [result.seasonal])]
    applies = {
        Finding.DIVERGED: curves.ending == "diverged",
        Finding.BEHIND_SIMPLE_RULE: any(result.is_better(rival, trials.scores()) for rival in rivals),
        Finding.SEEN_BEFORE: model.origin is not None and model.origin.saw_other_data,
    }
    return model, Assessment(
        parts["training"].scores(),
        parts["validation"].scores(),
        trials.scores(),
        result.recent,
        findings=tuple(finding for finding, found in applies.items() if found),
        step=NextStep.LOWER_RATE if applies[Finding.DIVERGED] else NextStep.USE,
        amount=form.target.name,
        amount_format=form.target.cell_format,
        backtest=result,
    )


def _shrunk(model: Model, periods: Periods, *held_out: Trials) -> Model:
    """The last fit's Output, pulled towards "as before" as far as that would have helped on the held-out steps.

    Those are few, so they count for half. The other half goes by how many series and cycles there were.
    """
    [key] = model.graph.with_role("output")
    is_new = model.origin is not None and not model.origin.saw_other_data
    if model.validated_weights is None or model.output.activation != "linear" or not is_new:
        return model
    outputs, misses = (
        np.concatenate([getattr(one, name)[one.scored] for one in held_out]) for name in ("outputs", "misses")
    )
    power, gains = 2 if has_many_zeros(periods.before_control) else 1, np.linspace(0, 1, 11)
    left = [np.mean(np.abs(misses.clip(-20, 20) + (1 - gain) * outputs) ** power) for gain in gains]
    usual = np.interp(np.log(len(periods.cuts)), (0, np.log(_MANY_SERIES)), (_TRUST_IN_ONE_SERIES, 1))
    # Windows of the first two cycles hardly know their season, and so teach little about the latest one.
    cycles = (periods.cuts[:, 2] - periods.history.grid.starts).max() / min(encoder_of(model).window.seasons, default=1)
    usual *= np.interp(cycles, (2, 5), (0, 1))
    gain = np.float32((min(_LAST_FIT_EDGE * gains[np.argmin(left)], 1) + usual) / 2)
    return replace(
        model, weights={**model.weights, key: {name: gain * own for name, own in model.weights[key].items()}}
    )


def _answered(*parts: Trials) -> Answered:
    """Ranges are fitted to misses in Output's units, so they follow each series' own size and noise."""
    misses = np.concatenate([one.misses[one.scored] for one in parts])
    return Answered(np.concatenate([one.noise[one.scored] for one in parts]), np.zeros(len(misses)), misses)


def _summarise(trials: Trials, history: History, window: Window, starts: int) -> Backtest:
    grid, form = history.grid, history.format
    longest = int((trials.places - grid.starts[grid.series_of(trials.places)]).max())
    natural = [season for season in calendar_seasons(form.step) if season <= longest]
    season = max(window.seasons, default=natural[0] if natural else 0)
    recent = _recent_average(grid, trials.places, max(RECENT_STEPS, season if season < 8 else 0), form.horizon)
    seasonal = None
    if season:
        cycle = grid.around(grid.values, trials.places, season, 0)[:, np.arange(form.horizon) % season]
        seasonal = trials.scores(np.where(np.isnan(cycle), recent, cycle))
    return Backtest(
        starts=starts,
        series=len(np.unique(grid.series_of(trials.places))),
        step=form.step,
        horizon=int(trials.scored.sum(axis=0).nonzero()[0].max()) + 1,
        size=float(np.nanmean(np.abs(trials.truth))),
        recent=trials.scores(recent),
        seasonal=seasonal,
        season=season,
    )


def _recent_average(grid: Grid, places: Places, count: int, horizon: int) -> Values:
    """Of the last values that there are, however far back a gap puts them."""
    filled = np.flatnonzero(~np.isnan(grid.values))
    ranks = np.searchsorted(filled, places)[:, None] - np.arange(1, count + 1)
    own = ranks >= np.searchsorted(filled, grid.starts[grid.series_of(places)])[:, None]
    means = (grid.values[filled[np.maximum(ranks, 0)]] * own).sum(axis=1) / np.maximum(own.sum(axis=1), 1)
    return np.repeat(means[:, None], horizon, axis=1)


def evaluate_history(model: Model, table: Table) -> tuple[SplitPredictions, tuple[str, ...], Backtest]:
    """A backtest on the steps that came after the model's training, or else on the latest ones."""
    encoder = encoder_of(model)
    history = read_history(table, encoder.format)
    grid, horizon, notices = history.grid, encoder.window.horizon, [*table.notices, *history.notices]
    lasts = grid.numbers(grid.ends - 1)
    span, ends = int(lasts.max()) - encoder.until, grid.ends + lasts.max() - lasts
    if span <= 0:
        span, ends = max(min(2 * horizon, int((grid.ends - grid.starts).max()) // 4), 1), grid.ends
        notices.append(
            _("The model was trained on these dates, so this is not a control score: new ones may do worse.")
        )
    starts = backtest_starts(grid, ends, min(span, int((grid.ends - grid.starts).max()) * 3 // 4), horizon)
    places = starts[starts >= 0]
    truth = grid.around(grid.values, places, 0, horizon)
    if np.isnan(truth).all():
        message = _("{name} is too short to score a forecast on. It needs a history, and true values after it.")
        raise UserError(message.format(name=table.name))
    trials = try_forecasts(model, grid, places, truth)
    result = _summarise(trials, history, encoder.window, starts.shape[1])
    return trials.predicted(model), tuple(notices), result
