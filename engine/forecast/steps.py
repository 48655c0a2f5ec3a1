"""Finds the step of a history from its dates, and puts steps into words."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

import numpy as np

from engine.data.choices import StepName
from engine.forecast.grid import DAY_SECONDS, MONTH_DAYS, Places, Step, Values
from engine.formatting import number_text
from engine.language import _, ngettext

_MINUTE, _HOUR, _WEEK = 60, 3600, 7 * DAY_SECONDS
_ROUND_SECONDS = (1, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1200, 1800, 3600, 7200, 10_800, 21_600, 43_200, DAY_SECONDS)
_MONDAY = 4 * DAY_SECONDS
_FEWEST_CYCLES = 3
_PERIOD = re.compile(r"(?P<year>\d{4})?[ /-]*(?P<unit>[QW])(?P<number>\d\d?)(?:[ /-]+(?P<after>\d{4}))?", re.IGNORECASE)

NAMED_STEPS: dict[StepName, Step] = {
    "minute": Step("seconds", _MINUTE),
    "hour": Step("seconds", _HOUR),
    "day": Step("seconds", DAY_SECONDS),
    "week": Step("seconds", _WEEK, _MONDAY),
    "month": Step("months", 1),
    "quarter": Step("months", 3),
    "year": Step("months", 12),
}


def period_starts(labels: Sequence[str | None]) -> Values:
    """The first day of each quarter or ISO week, such as 2024 Q1 or 2024-W05. NaN for anything else."""
    days = np.full(len(labels), np.nan)
    for place, label in enumerate(labels):
        if found := _PERIOD.fullmatch((label or "").strip()):
            year, number = int(found["year"] or found["after"] or 0), int(found["number"])
            with suppress(ValueError):
                is_week = found["unit"].lower() == "w"
                first = date.fromisocalendar(year, number, 1) if is_week else date(year, 3 * number - 2, 1)
                days[place] = (first - date(1970, 1, 1)).days
    return days


def pauses_within(series: Places, moments: Values) -> Values:
    """The times from each date of a series to its next."""
    order = np.lexsort((moments, series))
    pauses = np.diff(moments[order])[np.diff(series[order]) == 0]
    return pauses[pauses > 0]


def find_step(series: Places, moments: Values, are_days: bool, asked: StepName | None = None) -> Step | None:
    """The longest step of which nearly all pauses are multiples, or the one asked for. None if there is none."""
    pauses, distinct = pauses_within(series, moments), np.unique(moments)
    if not len(pauses):
        return None
    found = None
    for length in np.quantile(pauses, [0.5, 0.1, 0], method="lower"):
        step = _step_near(float(length), distinct, are_days)
        counts = pauses / step.length
        if np.mean((np.abs(counts - counts.round()) < 0.16) & (counts > 0.5)) >= 0.9:
            found = step
            break
    if asked and are_days and not (found and found.length == NAMED_STEPS[asked].length):
        found = NAMED_STEPS[asked]
    return found and _with_closed_times(found, distinct)


def _step_near(length: float, moments: Values, are_days: bool) -> Step:
    if not are_days:
        return Step("numbers", float(f"{length:.6g}"), float(moments[-1]), rounds=True)
    months = round(length / MONTH_DAYS)
    in_weeks = len(moments) > 4 and not (np.diff(moments) % 7).any()
    if months and abs(length - months * MONTH_DAYS) < 4 and not in_weeks:
        dates = np.floor(moments).astype("datetime64[D]")
        day = int(np.median((dates - dates.astype("datetime64[M]")).astype(int))) + 1
        soon_after = dates + np.timedelta64(4, "D")
        at_ends = np.mean(soon_after.astype("datetime64[M]") > dates.astype("datetime64[M]")) > 0.9
        phase = int(dates[-1].astype("datetime64[M]").astype(int)) % months
        return Step("months", months, phase, 31 if at_ends and dates[-1] != dates[0] and day > 28 else day)
    seconds = length * DAY_SECONDS
    size = next((size for size in _ROUND_SECONDS if abs(seconds / size - 1) < 0.1), None)
    size = size or (round(length) * DAY_SECONDS if length > 1 else max(round(seconds), 1))
    phases, counts = np.unique(np.round(moments * DAY_SECONDS) % size, return_counts=True)
    return Step("seconds", size, float(phases[counts.argmax()]), rounds=True)


def _with_closed_times(step: Step, moments: Values) -> Step:
    """Weekends and nights that never have a row are no steps."""
    if step.unit != "seconds" or step.size > DAY_SECONDS or DAY_SECONDS % step.size:
        return step
    ticks = np.unique(step.numbers(moments))
    for cycle in (int(_WEEK // step.size), int(DAY_SECONDS // step.size)):
        cycles = (ticks[-1] - ticks[0] + 1) / cycle
        if cycles >= _FEWEST_CYCLES:
            counts = np.bincount(ticks % cycle, minlength=cycle)
            used = np.flatnonzero(counts)
            is_regular = len(used) < cycle and np.median(counts[used]) > 0.7 * cycles
            return replace(step, cycle=cycle, open=tuple(used.tolist())) if is_regular else step
    return step


def calendar_seasons(step: Step) -> list[int]:
    """The steps in an hour, a day, a week and a year, where they are several and about whole."""
    if step.unit == "numbers":
        return []
    if step.unit == "months":
        return [int(12 // step.size)] if step.size < 12 and 12 % step.size == 0 else []
    share = len(step.open) / step.cycle
    opened_days = len({tick * step.size // DAY_SECONDS for tick in step.open}) if step.cycle > 1 else 1
    day = len(step.open) / opened_days if step.cycle > 1 else DAY_SECONDS / step.size
    counts = [_HOUR / step.size, day, share * _WEEK / step.size, share * 52 * _WEEK / step.size]
    return sorted({round(count) for count in counts if count > 1.5 and abs(count - round(count)) < 1e-6})


def usual_horizon(step: Step) -> int:
    """About a day of hours, four weeks of days, a quarter of weeks or a year of months."""
    if step.unit == "numbers":
        return 10
    if step.unit == "months":
        return max(int(12 // step.size), 3 if step.size >= 12 else 4)
    if step.size == DAY_SECONDS:
        return round(28 * len(step.open) / step.cycle)
    return 13 if step.size > DAY_SECONDS else min(round(DAY_SECONDS / step.size), 60)


def steps_text(step: Step, count: int) -> str:
    """Such as "12 weeks"."""
    texts = {
        ("seconds", _MINUTE): ngettext("{count} minute", "{count} minutes", count),
        ("seconds", _HOUR): ngettext("{count} hour", "{count} hours", count),
        ("seconds", DAY_SECONDS): ngettext("{count} day", "{count} days", count)
        if step.cycle == 1
        else ngettext("{count} working day", "{count} working days", count),
        ("seconds", _WEEK): ngettext("{count} week", "{count} weeks", count),
        ("months", 1): ngettext("{count} month", "{count} months", count),
        ("months", 3): ngettext("{count} quarter", "{count} quarters", count),
        ("months", 12): ngettext("{count} year", "{count} years", count),
    }
    if text := texts.get((step.unit, int(step.size))):
        return text.format(count=count)
    plain = ngettext("{count} step", "{count} steps", count).format(count=count)
    if step.unit == "numbers":
        return plain
    sizes = [size for unit, size in texts if unit == step.unit and step.size % size == 0]
    seconds = _("{count} s").format(count=number_text(step.size))
    length = steps_text(Step(step.unit, sizes[-1]), int(step.size // sizes[-1])) if sizes else seconds
    return _("{steps} of {length}").format(steps=plain, length=length)
