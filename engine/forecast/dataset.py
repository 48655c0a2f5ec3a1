"""A history made ready for training. Its examples are windows, each named by the place of its first step ahead.

Time is cut twice: training comes first, then validation, then control. No window is told a value past its own part.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from engine.data.choices import DataSettings, SplitSettings, Task
from engine.data.dataset import Dataset
from engine.data.matching import find_columns
from engine.data.overrides import correct_labels
from engine.data.profile import Column
from engine.data.split_order import Split
from engine.data.table import Table, list_some
from engine.errors import UserError
from engine.forecast.grid import Grid, Places, Values
from engine.forecast.history import History, HistoryFormat, ended_notices, read_history
from engine.forecast.proposal import propose_format
from engine.forecast.steps import calendar_seasons, steps_text
from engine.language import _

FEWEST_STEPS = 12
_MOST_WINDOWS, _FEWEST_WINDOWS, _MOST_CELLS = 24_000, 2000, 12_000_000
_MOST_STARTS = 5
_MANY_ZEROS = 0.3


@dataclass(frozen=True, eq=False)
class Periods:
    """`cuts` is [series, 3]: the places where validation begins, where control does, and where the values end.

    `backtests` is [series, starts]: the places that the score forecasts from, earliest first, or -1.
    """

    history: History
    cuts: Places
    backtests: Places

    @cached_property
    def before_control(self) -> Grid:
        """All that a choice may depend on, if the backtest is to be honest."""
        grid = self.history.grid
        places = np.arange(len(grid.values))
        return replace(grid, values=np.where(places < self.cuts[grid.series_of(places), 1], grid.values, np.nan))

    def truth(self, places: Places) -> Values:
        """[windows, horizon], with NaN past the latest part that any of these windows is in."""
        grid, horizon = self.history.grid, self.history.format.horizon
        cuts = self.cuts[grid.series_of(places)]
        limits = cuts[:, (places[:, None] >= cuts[:, :2]).sum(axis=1).max(initial=0), None]
        return np.where(
            places[:, None] + np.arange(horizon) < limits, grid.around(grid.values, places, 0, horizon), np.nan
        )

    def row_split(self) -> Split:
        """The side of each row of the table."""
        places = self.history.places
        parts = (places[:, None] >= self.cuts[self.history.grid.series_of(places), :2]).sum(axis=1)
        return Split(*(np.flatnonzero(np.where(places < 0, 3, parts) == part) for part in range(4)))


def has_many_zeros(grid: Grid) -> bool:
    """The absolute error aims at the median, which would then be a useless zero."""
    return bool(np.mean(grid.values[~np.isnan(grid.values)] == 0) > _MANY_ZEROS)


def forecast_dataset(table: Table, columns: Sequence[Column], settings: DataSettings) -> Dataset:
    if settings.split != SplitSettings():
        raise UserError(_("A forecast is scored on the latest steps, so it takes no settings for the split."))
    if settings.labels and settings.targets:
        table, columns = correct_labels(table, columns, find_columns(table, settings.targets)[0], settings)
    form = propose_format(table, columns, settings)
    history = read_history(table, form)
    grid, horizon = history.grid, form.horizon
    lengths = grid.ends - grid.starts
    if lengths.max() < (needed := max(FEWEST_STEPS, 2 * horizon)):
        message = _(
            "The history is too short: it has {found}, and forecasting {horizon} needs at least {needed}. "
            "Add earlier rows, or shorten the horizon."
        )
        counts = {"found": int(lengths.max()), "horizon": horizon, "needed": needed}
        raise UserError(message.format(**{name: steps_text(form.step, count) for name, count in counts.items()}))
    # A forecast is judged on about two horizons, but most of a short history must be left to learn from.
    usual = int(np.median(np.repeat(lengths, lengths)))
    control = max(min(max(2 * horizon, horizon + _MOST_STARTS), usual // 4), 4)
    validation = max(min(horizon, usual // 8), 1)
    # All series are cut at one date, so that none learns the held-out time from another.
    lasts = grid.numbers(grid.ends - 1)
    anchors = grid.ends + np.maximum(int(np.quantile(lasts, 0.5, method="lower")) - lasts, 0)
    cuts = np.column_stack([anchors - control - validation, anchors - control, anchors])
    cuts = cuts.clip(grid.starts[:, None], grid.ends[:, None])
    periods = Periods(history, cuts, backtest_starts(grid, anchors, control, horizon))
    split = _windows(periods)
    if not (len(split.training) and len(split.validation) and len(split.control) and (periods.backtests >= 0).any()):
        message = _("The series are too short, or have too many gaps, to learn from and to test on. Add earlier rows.")
        raise UserError(message)

    used = [column.name for column in form.columns]
    reason = _("It is not known ahead.")
    left_out = {column.name: reason for column in columns if column.name not in used}
    notices = [*table.notices, *(notice for one in columns if one.name == used[0] for notice in one.notices)]
    notices += [*history.notices, *ended_notices(history)]
    if form.known and settings.forecast.known is None:
        message = _("The future rows supply {names}, so the forecast takes that as known ahead.")
        notices.append(message.format(names=list_some([column.name for column in form.known])))
    return Dataset(
        table,
        tuple(columns),
        settings,
        Task.FORECAST,
        inputs=tuple(used[1:]),
        targets=(used[0],),
        left_out=left_out,
        constants=(),
        split=split,
        proposed_shape=None,
        notices=tuple(notices),
        resolved_split=SplitSettings(in_order=True, order=form.time[0].name),
        held_out=None,
        periods=periods,
    )


def offer_forecast(dataset: Dataset) -> HistoryFormat | None:
    """The forecast to offer unasked, if the table has about one row for each series and step."""
    if dataset.table.files:
        return None
    settings = msgspec.structs.replace(dataset.settings, task=Task.FORECAST, split=SplitSettings())
    try:
        periods = forecast_dataset(dataset.table, dataset.columns, settings).periods
    except UserError:
        return None
    assert periods
    places, grid = periods.history.places, periods.history.grid
    steps = len(np.unique(places[places >= 0]))
    is_regular = steps > max(np.count_nonzero(places >= 0) / 1.5, (grid.ends - grid.starts).sum() / 4)
    return periods.history.format if is_regular else None


def backtest_starts(grid: Grid, ends: Places, span: int, horizon: int) -> Places:
    """[series, starts] within the last `span` steps. All reach the horizon, unless the span is too short for that."""
    latest = max(min(horizon, span - _MOST_STARTS + 1), 1)
    before = np.unique(np.linspace(latest, span, _MOST_STARTS).round().astype(np.int64))[::-1]
    places = ends[:, None] - before
    return np.where((places > grid.starts[:, None] + 1) & (places < grid.ends[:, None]), places, -1)


def _windows(periods: Periods) -> Split:
    """Every place with some past and a value of its own, or a sample of them that favours recent ones."""
    form, grid = periods.history.format, periods.history.grid
    places = np.flatnonzero(~np.isnan(grid.values))
    series = grid.series_of(places)
    parts = (places[:, None] >= periods.cuts[series, :2]).sum(axis=1)
    # A window that has not seen a whole season is unlike those that the forecast will start from.
    learned = (periods.cuts[:, 0] - grid.starts)[series]
    season = max((count for count in calendar_seasons(form.step) if 2 * count <= learned.max()), default=0)
    least = np.clip(learned // 2, 2, max(season + season // 4, form.horizon, 4))
    ages = (grid.ends[series] - places) / (grid.ends - grid.starts)[series]
    turns = np.random.default_rng(0).random(len(places)) * (0.3 + ages)
    usable = places - grid.starts[series] >= least
    most = np.clip(_MOST_CELLS // (4 * max(season, form.horizon)), _FEWEST_WINDOWS, _MOST_WINDOWS)
    if np.count_nonzero(usable) > most:
        usable &= turns <= np.partition(turns[usable], most)[most]
    training, validation, control = (places[usable & (parts == part)] for part in range(3))
    return Split(training, validation, control, places[:0])
