"""Finds the seasons of a history and how to scale its windows, from the time before the control period."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import evenly
from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.encoders.schema import InputSchema, Schema, Target
from engine.errors import UserError
from engine.forecast.dataset import Periods, has_many_zeros
from engine.forecast.encoder import MOST_CONTEXT, HistoryEncoder, read_windows
from engine.forecast.grid import Grid, Places, Values
from engine.forecast.history import HistoryFormat
from engine.forecast.steps import calendar_seasons
from engine.forecast.windows import TINY, YEAR_DAYS, Parts, Scale, Window, decompose, extrapolate, restore
from engine.language import _

_MOST_SEASON = 2100
_TRIAL_CELLS, _FEWEST_TRIALS, _MOST_TRIALS = 120_000, 60, 600
_SMOOTHINGS, _PERSISTENCES, _DRIFTS = (0.03, 0.1, 0.25, 0.5, 0.75, 1.0), (1.0, 0.4, 0.01), (0.0, 0.5, 1.0)
_MEMORIES, _SHRINKAGES = (0.3, 0.5, 0.9), (0.7, 5.0)
_NEAR_BEST = 0.03
_FEWEST_YEARS = 2.2
"""With fewer, the network would learn one year by heart."""
_CLEAR_GAIN, _LIKELY_GAIN = 0.015, 0.002
"""The shares of the error that a setting must save, and that a season of the calendar must."""


def forecast_schema(dataset: Dataset, inputs: int, reuse: Schema | None = None) -> Schema:
    """With `reuse`, windows are encoded as in that schema, so that the weights trained on it still apply."""
    assert dataset.periods
    if inputs > 1:
        raise UserError(_("A forecast takes one Input. Remove the others."))
    history = dataset.periods.history
    form, earlier = history.format, reuse.history if reuse else None
    if reuse and not (earlier and _shape_of(earlier.format) == _shape_of(form)):
        raise UserError(_("The reused weights are not for this horizon and these known columns. Train afresh."))
    known = np.concatenate([dataset.split.training, dataset.split.validation])
    window = earlier.window if earlier else fit_window(dataset.periods, np.sort(known))
    until = int(history.grid.numbers(history.grid.ends - 1).max())
    encoder = HistoryEncoder(form.target.name, form, window, until)
    target = Target(form.target.name, form.target.cell_format)
    blocks = (InputSchema((encoder,), encoder.shape),)
    return Schema(Task.FORECAST, blocks, (target,), file_columns=tuple(dataset.table.names))


def _shape_of(form: HistoryFormat) -> object:
    return form.horizon, form.step.length, [(column.name, column.labels) for column in form.known]


def fit_window(periods: Periods, places: Places) -> Window:
    """Each choice is tried by how well "as before" forecasts a sample of the windows at `places`."""
    form, grid = periods.history.format, periods.before_control
    values, longest = grid.values[~np.isnan(grid.values)], int((grid.ends - grid.starts).max())
    window = Window(
        form.horizon,
        form.horizon,
        form.horizon,
        nonnegative=bool(values.min() >= 0),
        logarithm=bool(values.min() >= 0 and np.mean(values == 0) < 0.01),
        effects=(0.0,) * grid.known.shape[1],
        sizes=tuple(map(_size_of, grid.known[~np.isnan(grid.values)].T)),
    )
    natural = [season for season in calendar_seasons(form.step) if season <= min(longest / 1.5, _MOST_SEASON)]
    candidates = sorted({*natural, *_repeating_lags(grid, min(longest // 3, _MOST_SEASON), natural)})
    count = _TRIAL_CELLS // _sized(window, tuple(candidates[-1:]), longest).context
    # The later half of each series is most like what is to come.
    series = grid.series_of(places)
    late = places[2 * places >= (grid.starts + periods.cuts[:, 1])[series]]
    sample = evenly(late if len(late) else places, int(np.clip(count, _FEWEST_TRIALS, _MOST_TRIALS)))
    trial = _Trial(grid, sample, form.horizon)

    window = _sized(window, (), longest)
    for _round in range(2):
        others = [season for season in candidates if season not in window.seasons]
        options = [_sized(window, tuple(sorted((*window.seasons, season))), longest) for season in others]
        window = trial.best(window, options, [_LIKELY_GAIN if one in natural else _CLEAR_GAIN for one in others])
    if not window.seasons and natural and longest < 3 * natural[0]:
        window = _sized(window, (natural[0],), longest)  # Too few cycles to test it, and noise shrinks it anyway.
    if window.effects:
        window = replace(window, effects=_effects(window, trial))
    if window.logarithm:
        window = trial.best(window, [replace(window, logarithm=False)])
    window = trial.with_level(window)
    window = trial.best(window, [replace(window, memory=memory) for memory in _MEMORIES if window.seasons])
    window = trial.best(window, [replace(window, shrinkage=times) for times in _SHRINKAGES if window.seasons])
    days = form.step.length * longest
    return replace(
        window, yearly=form.step.unit == "seconds" and days > _FEWEST_YEARS * YEAR_DAYS and form.step.length < 7
    )


def _size_of(known: Values) -> float:
    """So that a 0 or 1 stays as it is, and a price varies about as much."""
    known = known[~np.isnan(known)]
    return float(np.ptp(np.quantile(known, [0.01, 0.99])) or np.ptp(known) or 1) if len(known) else 1.0


def _sized(window: Window, seasons: tuple[int, ...], longest: int) -> Window:
    """The network sees two horizons or more, and the scale comes from several cycles of the longest season."""
    length = max(window.horizon, min(max(2 * window.horizon, 2 * min(seasons, default=6), 12), 96))
    cycles = max(seasons, default=0) * (4 if max(seasons, default=0) > 30 else 8)
    context = min(max(3 * length, cycles, 90), max(2 * longest, length), MOST_CONTEXT)
    return replace(window, seasons=seasons, length=length, context=context)


class _Trial:
    """The misses of "as before", with each window's counted against the changes in its own past."""

    def __init__(self, grid: Grid, places: Places, horizon: int) -> None:
        self.grid, self.places, self._power = grid, places, 2 if has_many_zeros(grid) else 1
        self._truth = grid.around(grid.values, places, 0, horizon)
        changes = np.abs(np.diff(grid.around(grid.values, places, 60, 0)))
        self._change = (np.nansum(changes, axis=1) / np.maximum((changes >= 0).sum(axis=1), 1))[:, None]

    def best(self, usual: Window, others: list[Window], margins: ArrayLike = _CLEAR_GAIN) -> Window:
        """Another replaces the usual one only if it lowers the error by its margin."""
        if not others:
            return usual
        errors = np.array([self._error(one, self._parts(one)) for one in others]) * np.add(1, margins)
        return others[int(errors.argmin())] if errors.min() < self._error(usual, self._parts(usual)) else usual

    def with_level(self, window: Window) -> Window:
        """A mean of the settings that do about best, which is steadier than the best one alone."""
        parts, options = self._parts(window), np.array(list(product(_SMOOTHINGS, _PERSISTENCES, _DRIFTS)))
        errors = np.array(
            [self._error(replace(window, smoothing=a, persistence=b, drift=c), parts) for a, b, c in options]
        )
        weights = np.exp((errors.min() - errors) / (_NEAR_BEST * errors.min() + TINY))
        logarithm, persistence, drift = np.average([np.log(options[:, 0]), *options.T[1:]], 1, weights).tolist()
        smoothing, persistence = min(math.exp(logarithm), 1.0), min(persistence, 1.0)
        return replace(window, smoothing=smoothing, persistence=persistence, drift=drift)

    def _parts(self, window: Window) -> Parts:
        return decompose(window, *read_windows(window, self.grid, self.places)[:2])

    def _error(self, window: Window, parts: Parts) -> float:
        base = extrapolate(window, parts)[0]
        forecast = restore(window, Scale(base, 0.0, parts.unit), 0.0)
        misses = np.abs(forecast - self._truth) / (self._change + 1e-3 * parts.unit)
        return float(np.nanmean(np.minimum(misses, 50) ** self._power) ** (1 / self._power))


def _repeating_lags(grid: Grid, longest: int, natural: list[int]) -> list[int]:
    """The lag, if any, at which the changes of the series repeat far more than at the calendar's seasons."""
    if longest < 3:
        return []
    span = min(8 * longest, int((grid.ends - grid.starts).max()))
    past = grid.around(grid.values, evenly(grid.ends, max(500_000 // span, 1)), span, 0)
    # Changes over a few steps keep a slow wave that single steps would lose in noise.
    found = []
    for lag in (1, max(longest // 8, 2)):
        changes = past[:, lag:] - past[:, :-lag]
        filled = ~np.isnan(changes)
        changes = np.where(
            filled, changes - np.nansum(changes, 1, keepdims=True) / (filled.sum(1, keepdims=True) + 1e-9), 0
        )
        changes /= np.sqrt(np.square(changes).sum(axis=1, keepdims=True)) + 1e-300
        power = np.square(np.abs(np.fft.rfft(changes, 2 * span))).mean(axis=0)
        likeness = np.fft.irfft(power)[: longest + 2]
        peaks = [at for at in range(2, longest + 1) if likeness[at - 1] < likeness[at] >= likeness[at + 1]]
        least = max(
            0.2, 4 / math.sqrt(filled.sum() + 1), *(likeness[season] + 0.1 for season in natural if season <= longest)
        )
        top = max((likeness[at] for at in peaks), default=0)
        found += [at for at in peaks if likeness[at] > max(least, 0.9 * top)][:1]
    return found


def _effects(window: Window, trial: _Trial) -> tuple[float, ...]:
    """Ridge regression of the changes from step to step on those of the known columns, all without their seasons."""
    grid = trial.grid
    past, known, _days = read_windows(window, grid, trial.places)
    plain = replace(window, effects=(), sizes=())

    def changes(values: Values, logarithm: bool) -> tuple[Values, Values]:
        parts = decompose(replace(plain, logarithm=logarithm), values, [])
        return np.diff(parts.adjusted) * parts.seen[:, 1:] * parts.seen[:, :-1], parts.unit

    gaps = np.isnan(past)
    target = changes(past, window.logarithm)[0].ravel()
    each = (changes(np.where(gaps, np.nan, column[:, : window.context]), False) for column in known)
    design = np.column_stack([(steps * unit).ravel() for steps, unit in each]) / window.sizes
    gram = design.T @ design
    ridge = np.diag(0.02 * np.diag(gram) + 1e-3 * len(trial.places))
    return tuple(np.linalg.solve(gram + ridge, design.T @ target).tolist())
