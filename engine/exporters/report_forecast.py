"""The report's charts of a forecast: the total, and the series that it misses most."""

import numpy as np

from engine.data.dataset import Dataset
from engine.data.table import Table
from engine.exporters.report_charts import Chart, across, up
from engine.forecast.future import forecast_table
from engine.forecast.review import USUAL_SHARE, Review, review_run
from engine.language import _
from engine.model import Model

_WORST_SHOWN = 3
_DATES_SHOWN = 3


def forecast_charts(model: Model, trained_on: Dataset | None, table: Table) -> list[Chart]:
    """Only the data of a run has backtests. Any other history gets its forecast alone."""
    periods = trained_on.periods if trained_on else None
    review = review_run(model, periods) if periods else Review(forecast_table(model, table, USUAL_SHARE))
    several = review.worst_first[:_WORST_SHOWN].tolist() if len(review.names) > 1 else []
    return [_chart(review, series) for series in (None, *several)]


def _chart(review: Review, series: int | None) -> Chart:
    drawn, form = review.chart(series), review.forecast.history.format
    past, future, bounds = drawn.past, drawn.future, drawn.bounds or ()
    moments = np.concatenate([past.moments, future.moments])
    values = np.concatenate([past.values, future.values, *bounds, *(line.values for line in drawn.backtests)])
    time = across("", moments)
    time.low, time.high = moments[0], moments[-1] + form.step.length / 2
    marks = moments[np.linspace(0, len(past.moments), _DATES_SHOWN, dtype=int)]
    time.ticks = [(x, form.time_text(mark)[:16]) for x, mark in zip(time.at(marks).tolist(), marks, strict=True)]
    caption = _("The band should hold {share:.0%} of true values.").format(share=USUAL_SHARE) if bounds else ""
    chart = Chart(drawn.title, caption, time, up(form.target.name, values))
    edges = np.concatenate([past.moments[-1:], future.moments])
    for step, ends in enumerate(zip(*bounds, strict=True)):
        chart.box((edges[step : step + 2] + form.step.length / 2).tolist(), ends, 0.2)
    chart.line(*past, "past", _("History"))
    for number, line in enumerate(drawn.backtests):
        chart.line(*line, "second thin", "" if number else _("Backtests"))
    chart.line(*future, "first", _("Forecast"))
    return chart
