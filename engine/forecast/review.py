"""What is drawn of a forecast: the history, the backtests and the future, of one series or of all."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.forecast.backtest import Trials, backtest
from engine.forecast.dataset import Periods
from engine.forecast.future import Forecast, forecast_history
from engine.forecast.grid import Places, Values
from engine.language import _
from engine.model import Model
from engine.ranges import Answered, fit_ranges

USUAL_SHARE = 0.8
_HORIZONS_SHOWN, _FEWEST_SHOWN = 8, 60


class Line(NamedTuple):
    moments: Values
    values: Values


class Chart(NamedTuple):
    """`bounds` are the low and the high ends of the future's range."""

    title: str
    past: Line
    backtests: list[Line]
    future: Line
    bounds: tuple[Values, Values] | None


@dataclass(frozen=True, eq=False)
class Review:
    forecast: Forecast
    trials: Trials | None = None

    @cached_property
    def names(self) -> list[str]:
        return self.forecast.history.names

    @cached_property
    def misses(self) -> tuple[Values, Values]:
        """Each series' usual miss, and that as a share of its values. NaN for one without a backtest."""
        if (trials := self.trials) is None:
            return np.full(len(self.names), np.nan), np.full(len(self.names), np.nan)
        series = self.forecast.history.grid.series_of(trials.places)
        missed, size, steps = (
            np.bincount(series, np.nansum(np.abs(each), axis=1), len(self.names))
            for each in (trials.answers - trials.truth, trials.truth, trials.scored)
        )
        return missed / np.where(steps > 0, steps, np.nan), missed / np.where(size > 0, size, np.nan)

    @cached_property
    def worst_first(self) -> Places:
        """By the miss in the target's own units, since a small series' large percentage costs little."""
        return np.argsort(-self.misses[0], kind="stable")

    @property
    def total_title(self) -> str:
        return _("Total") if self.forecast.history.format.combine == "sum" else _("Average")

    def chart(self, series: int | None) -> Chart:
        """None stands for all series that go on to the last date, together."""
        forecast, grid = self.forecast, self.forecast.history.grid
        lasts, horizon = grid.numbers(grid.ends - 1), forecast.values.shape[1]
        chosen = np.flatnonzero(lasts == lasts.max()) if series is None else np.array([series])
        is_one, ends = len(chosen) == 1, grid.ends[chosen]
        divisor = 1 if forecast.history.format.combine == "sum" else len(chosen)
        shown = min(int((ends - grid.starts[chosen]).max()), max(_HORIZONS_SHOWN * horizon, _FEWEST_SHOWN))
        # A gap in one series must not look like a dip in the total.
        latest = np.maximum.accumulate(np.where(np.isnan(grid.values), 0, np.arange(len(grid.values))))
        values = grid.around(grid.values if is_one else grid.values[latest], ends, shown, 0)
        totals = values[0] if is_one else np.nansum(values, axis=0) / divisor
        past = Line(grid.step.moments(lasts[chosen[0]] + np.arange(1 - shown, 1)), totals)
        future = Line(forecast.moments[chosen[0]], forecast.values[chosen].sum(axis=0) / divisor)
        backtests, misses = self._backtests(chosen, divisor)
        if is_one:
            bounds = forecast.bounds and (forecast.bounds[0][chosen[0]], forecast.bounds[1][chosen[0]])
        else:
            bounds = self._total_bounds(future.values, misses)
        title = self.names[chosen[0]] if series is not None or len(self.names) == 1 else self.total_title
        return Chart(title, past, backtests, future, bounds)

    def _backtests(self, chosen: Places, divisor: int) -> tuple[list[Line], list[Values]]:
        """From each start, the forecast of the chosen series together, and its misses."""
        grid, trials = self.forecast.history.grid, self.trials
        if trials is None:
            return [], []
        own = np.flatnonzero(np.isin(grid.series_of(trials.places), chosen))
        starts, lines, misses = grid.numbers(trials.places[own]), [], []
        for start in np.unique(starts):
            rows = own[starts == start]
            steps = np.flatnonzero(trials.scored[rows].any(axis=0))
            answers, truth = trials.answers[rows][:, steps], trials.truth[rows][:, steps]
            lines.append(Line(grid.step.moments(start + steps), answers.sum(axis=0) / divisor))
            misses.append(np.nansum(truth - answers, axis=0) / divisor)
        return lines, misses

    def _total_bounds(self, total: Values, misses: list[Values]) -> tuple[Values, Values] | None:
        """The series' misses partly cancel, so the total's range comes from its own backtests."""
        if not misses or self.forecast.share is None:
            return None
        ahead = np.concatenate([np.arange(len(each)) for each in misses])[:, None].astype(np.float32)
        if (
            ranges := fit_ranges(Answered(ahead, np.zeros(len(ahead)), np.concatenate(misses)), symmetric=True)
        ) is None:
            return None
        steps = np.arange(len(total), dtype=np.float32)[:, None]
        low, high = (total + end for end in ranges.bounds(steps, np.zeros(len(total)), self.forecast.share))
        return low.clip(0 if np.nanmin(self.forecast.history.grid.values) >= 0 else -np.inf), high


def review_run(model: Model, periods: Periods, share: float = USUAL_SHARE) -> Review:
    """Of the history that the model trained on."""
    return Review(forecast_history(model, periods.history, share), backtest(model, periods))
