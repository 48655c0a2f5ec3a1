"""The options of a forecast, and what is reported of one."""

from argparse import ArgumentParser, Namespace
from typing import Any, get_args

from engine import api
from engine.data.choices import Combine, ForecastSettings, Gaps, StepName
from engine.evaluation.run import Run
from engine.language import _

_NONE = "none"


def add_forecast_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(_("a forecast, with --task forecast (each is proposed unless given)")).add_argument
    add("--horizon", metavar="N", help=_("how many steps ahead to forecast"))
    add("--time", metavar="COL", action="append", help=_("the column of dates; repeat it for a year and a month"))
    add("--series", metavar="COL", action="append", help=_("a column that tells the series apart, or none"))
    add("--known", metavar="COL", action="append", help=_("a column whose future values are known ahead, or none"))
    add("--step", choices=get_args(StepName), help=_("combine the rows into steps of this length"))
    add("--combine", choices=get_args(Combine), help=_("what to make of several rows for one date"))
    add("--gaps", choices=get_args(Gaps), help=_("whether a date without a row is unknown or zero"))


def forecast_settings(options: Namespace) -> ForecastSettings:
    given = {name: getattr(options, name) for name in ForecastSettings.__struct_fields__}
    return api.forecast_settings(options.task, {name: [] if one == [_NONE] else one for name, one in given.items()})


def forecast_report(run: Run) -> tuple[dict[str, Any], list[str]]:
    """Facts and lines, if the run is a forecast's."""
    if (encoder := run.model.schema.history) is None:
        return {}, []
    form = encoder.format
    facts = {name: [column.name for column in getattr(form, name)] for name in ("time", "series", "known")} | {
        **{name: getattr(form, name) for name in ("horizon", "step", "combine", "gaps")},
        "seasons": encoder.window.seasons,
        "backtest": run.assessment.backtest,
    }
    return {"forecast": facts}, [encoder.description, ""]
