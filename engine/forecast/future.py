"""A model's forecast for each series of a history, as numbers and as the rows that `predict` writes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.arrays import Array
from engine.data.table import Table, list_some
from engine.encoders.features import Rule
from engine.encoders.number import as_written
from engine.forecast.encoder import HistoryEncoder
from engine.forecast.grid import Values
from engine.forecast.history import History, ended_notices, read_history
from engine.forecast.steps import steps_text
from engine.forecast.windows import Margins, Scale, range_ends, restore
from engine.language import _
from engine.model import Model

RANGE_INPUTS = 2


@dataclass(frozen=True, eq=False)
class Forecast:
    """The arrays are [series, horizon]. `bounds` are the low and the high ends of a range for `share`."""

    history: History
    moments: Values
    values: Values
    share: float | None
    bounds: tuple[Values, Values] | None
    notices: tuple[str, ...]


def encoder_of(model: Model) -> HistoryEncoder:
    assert model.schema.history
    return model.schema.history


def range_inputs(scale: Scale) -> Array:
    """[windows, horizon, RANGE_INPUTS]: what the width of a range may depend on, the step ahead and the spread."""
    ahead = np.arange(1, scale.base.shape[1] + 1)
    return np.log(np.stack(np.broadcast_arrays(ahead, scale.spread), axis=2)).astype(np.float32)


def margins_of(model: Model, share: float) -> Margins:
    """The model's ranges for one share, in the plain form that exports carry too."""
    [ranges], horizon = model.ranges, encoder_of(model).window.horizon
    spread = ranges.spread
    # A window with next to no spread lies at the foot of every ramp.
    [calmest] = range_inputs(Scale(np.zeros((1, horizon)), np.full((1, 1), 1e-300), None))
    low, high = ranges.bounds(calmest, np.zeros(horizon), share)
    ramps = [
        (one.start, one.end, weight / 2)
        for one, weight in zip(spread.features, spread.weights, strict=True)
        if one.rule is Rule.BIN and one.slot and spread.inputs[one.slot - 1] == 1
    ]
    # Backtests that all missed on one side must not leave the forecast outside its own range.
    return Margins(low.clip(max=0).tolist(), high.clip(0).tolist(), ramps)


def forecast_table(model: Model, table: Table, share: float | None = None) -> Forecast:
    return forecast_history(model, read_history(table, encoder_of(model).format), share)


def forecast_history(model: Model, history: History, share: float | None = None) -> Forecast:
    """Each series goes on from its own last value. `share` asks for a range that holds that share of true values."""
    encoder, grid = encoder_of(model), history.grid
    window = encoder.window
    values, scale = encoder.encode(grid, grid.ends)
    outputs, bounds = model.answers(values), None
    if share is not None and model.ranges:
        bounds = range_ends(window, scale, outputs, margins_of(model, share))
    moments = grid.moments(grid.ends[:, None] + np.arange(window.horizon))
    notices = (*history.notices, *ended_notices(history), *_notices(encoder, history))
    return Forecast(history, moments, restore(window, scale, outputs), share, bounds, notices)


def _notices(encoder: HistoryEncoder, history: History) -> list[str]:
    grid, form, window, notices = history.grid, history.format, encoder.window, []
    owners = np.repeat([column.name for column in form.known], [column.width for column in form.known])
    lacking = np.isnan(grid.known[grid.ends[:, None] + np.arange(window.horizon)]).any(axis=(0, 1))
    if lacking.any():
        message = _(
            "Some steps ahead have no value of {names}, and get its usual one. "
            "Supply it in future rows with a blank {target}."
        )
        notices.append(message.format(names=list_some(list(dict.fromkeys(owners[lacking]))), target=form.target.name))
    wanted = max(window.seasons, default=0) + 4
    if len(short := np.flatnonzero(grid.ends - grid.starts < wanted)):
        names = history.names
        message = _("These series have less than {steps} of history, so their forecasts are rough: {names}.")
        listed = list_some([names[index] for index in short])
        notices.append(message.format(steps=steps_text(form.step, wanted), names=listed))
    return notices


def future_rows(forecast: Forecast) -> tuple[pl.DataFrame, list[str]]:
    """The series and the time, then the answers; and the names of those."""
    history, form = forecast.history, forecast.history.format
    moments, which = np.unique(forecast.moments, return_inverse=True)
    name = form.time[0].name if len(form.time) == 1 else "_".join(column.name for column in form.time)
    texts = [form.time_text(moment) for moment in moments.tolist()]
    if form.step.length < 1 and form.step.unit == "seconds":
        texts = [text if ":" in text else f"{text} 00:00:00" for text in texts]
    series = np.repeat(np.arange(len(forecast.values)), form.horizon)
    keys = [column.gather(series) for column in history.keys]
    answers = dict(zip(("predicted", "low", "high"), (forecast.values, *(forecast.bounds or ())), strict=False))
    sizes = np.abs(forecast.values).max(axis=1)
    scale = float(sizes[sizes > 0].min(initial=sizes.max()) or 1)
    added = [
        pl.Series(f"{word}_{form.target.name}", as_written(values.ravel(), scale, form.target.cell_format))
        for word, values in answers.items()
    ]
    return pl.DataFrame([*keys, pl.Series(name, texts).gather(which.ravel()), *added]), [one.name for one in added]
