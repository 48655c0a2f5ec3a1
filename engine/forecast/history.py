"""Reads a table as series on a grid of steps, in the same way for training and for every later forecast."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
import polars as pl

from engine.data.choices import Combine, Gaps
from engine.data.matching import missing_message
from engine.data.profile import profile_column
from engine.data.table import Table, list_some
from engine.data.timeline import read_moments, tells_days
from engine.errors import UserError
from engine.forecast.grid import MOST_STEPS, Grid, Places, Step, Values, lay_out
from engine.forecast.steps import pauses_within, period_starts, steps_text
from engine.language import _, ngettext
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.runtime import OTHER_ORDER, date_text, match_names
from engine.readers.cells.saved import Saved, adapt_formats, label_column, read_column
from engine.readers.cells.values import doubt_notice, read_labels

_LEAST_FILLED = 0.4
"""Of the steps between the first and last dates of the series."""


class HistoryColumn(msgspec.Struct, frozen=True, omit_defaults=True):
    """A known column of labels gives a 0 or 1 for each of `labels`. `size` is about that of its numbers."""

    name: str
    kind: Kind
    cell_format: CellFormat
    labels: tuple[str, ...] = ()
    size: float = 0.0

    @property
    def saved(self) -> Saved:
        return Saved(self.kind, self.cell_format, self.size)

    @property
    def width(self) -> int:
        return len(self.labels) or 1


class HistoryFormat(msgspec.Struct, frozen=True):
    """Which columns hold what. `time` is one column, or a year and its finer parts."""

    target: HistoryColumn
    time: tuple[HistoryColumn, ...]
    series: tuple[HistoryColumn, ...]
    known: tuple[HistoryColumn, ...]
    step: Step
    horizon: int
    combine: Combine
    gaps: Gaps

    @property
    def columns(self) -> tuple[HistoryColumn, ...]:
        return self.target, *self.time, *self.series, *self.known

    @property
    def description(self) -> str:
        message = _("Forecasts “{target}” {steps} ahead.")
        if self.series:
            message = _("Forecasts “{target}” {steps} ahead, for each {series}.")
        series = ", ".join(column.name for column in self.series)
        return message.format(target=self.target.name, steps=steps_text(self.step, self.horizon), series=series)

    def time_text(self, moment: float) -> str:
        return f"{moment:.12g}" if self.step.unit == "numbers" else date_text(moment)


@dataclass(frozen=True, eq=False)
class History:
    """`keys` has a row of the series columns for each series. `places` has each row's place on the grid, or -1."""

    format: HistoryFormat
    grid: Grid
    keys: pl.DataFrame
    places: Places
    notices: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        return [" · ".join(cell or "–" for cell in row) for row in self.keys.rows()] or [self.format.target.name]


def read_times(table: Table, columns: Sequence[HistoryColumn]) -> tuple[Values, bool, CellFormat]:
    """Each row's moment, whether moments are days, and how the dates were spelled."""
    first = columns[0]
    if first.kind is Kind.CATEGORY:
        labels = read_labels(table.cells[first.name], first.cell_format)
        return period_starts([*labels.names, None])[labels.codes], True, first.cell_format
    if first.kind is not Kind.DATE:
        clock = tuple(profile_column(table.cells[column.name], table, column.kind) for column in columns)
        moments = read_moments(table, clock, np.arange(table.rows))
        years, months = np.divmod(moments, 100)
        if len(clock) == 1 and not ((years < 1900) | (years > 2100) | (months < 1) | (months > 12)).any():
            firsts = np.nan_to_num((years - 1970) * 12 + months - 1).astype(np.int64).astype("datetime64[M]")
            return firsts.astype("datetime64[D]").astype(np.float64) + 0 * moments, True, first.cell_format
        return moments, tells_days(clock), first.cell_format
    cells = table.cells[first.name]
    [cell_format] = adapt_formats(table, [first.name], [Saved(Kind.DATE, first.cell_format)])
    moments = read_column(cells, Kind.DATE, cell_format).values
    if cell_format.order in OTHER_ORDER and not table.given.dates:
        # Only the regular step tells the first of each month from twelve days of each January.
        swapped = msgspec.structs.replace(cell_format, order=OTHER_ORDER[cell_format.order], doubtful=False)
        other = read_column(cells, Kind.DATE, swapped)
        ours, theirs = _unevenness(moments), _unevenness(other.values)
        if theirs < ours / 2 and not other.misfit.any():
            return other.values, True, swapped
        cell_format = msgspec.structs.replace(cell_format, doubtful=cell_format.doubtful and ours > theirs / 2)
    return moments, True, cell_format


def _unevenness(moments: Values) -> float:
    pauses = np.diff(np.unique(moments[~np.isnan(moments)]))
    return float(pauses.max() / np.median(pauses)) if len(pauses) else 1.0


def series_codes(table: Table, columns: Sequence[HistoryColumn]) -> Places:
    """Numbers the rows' series in the order of their labels. A blank is a label too."""
    codes = np.zeros(table.rows, np.int64)
    for column in columns:
        labels = read_labels(table.cells[column.name], column.cell_format)
        codes = np.unique(codes * (len(labels.names) + 1) + labels.codes + 1, return_inverse=True)[1]
    return codes


def read_history(table: Table, form: HistoryFormat) -> History:
    """Known columns may be missing. Anything else that is missing or does not fit the step raises `UserError`."""
    found = match_names([column.name for column in form.columns], table.names)
    if missing := [one.name for one in (form.target, *form.time, *form.series) if one.name not in found]:
        raise UserError(missing_message(table.name, missing, table.names))

    def here(columns: Sequence[HistoryColumn]) -> list[HistoryColumn]:
        return [msgspec.structs.replace(column, name=found.get(column.name, "")) for column in columns]

    moments, _are_days, cell_format = read_times(table, here(form.time))
    values, *known = _read_values(table, here([form.target, *form.known]))
    keyed = here(form.series)
    codes, dated = series_codes(table, keyed), ~np.isnan(moments)
    used = dated & np.isin(codes, codes[dated & ~np.isnan(values)])
    if not used.any():
        message = _("No row of {file} has both a date in {time} and a number in {target}.")
        raise UserError(message.format(file=table.name, time=form.time[0].name, target=form.target.name))
    rows = np.flatnonzero(used)
    _codes, first_rows, series = np.unique(codes[rows], return_index=True, return_inverse=True)
    moments, values = moments[rows], values[rows]
    columns = np.column_stack(known)[rows] if known else np.empty((len(rows), 0))
    try:
        rules = form.combine == "mean", form.gaps == "zero"
        grid = lay_out(form.step, series, moments, values, columns, form.horizon, *rules)
    except OverflowError:
        message = _("The series span more than {most:,} steps in all. Choose a longer step, or check the dates.")
        raise UserError(message.format(most=MOST_STEPS)) from None
    _require_regular(form, grid, series, moments)
    offsets = form.step.numbers(moments) - grid.firsts[series]
    places = np.full(table.rows, -1)
    places[rows] = np.where(
        (offsets >= 0) & (offsets < (grid.ends - grid.starts)[series]), grid.starts[series] + offsets, -1
    )
    keys = table.cells.select([column.name for column in keyed])
    keys = keys[rows[first_rows]].select(pl.all().str.strip_chars()) if keyed else keys
    keys.columns = [column.name for column in form.series]
    notices = [
        doubt_notice(form.time[0].name, form.time[0].kind, cell_format),
        _unused_notice(table, np.flatnonzero(~used)),
        *_grid_notices(form, grid, places[rows][~np.isnan(values)]),
    ]
    return History(form, grid, keys, places, tuple(filter(None, notices)))


def _read_values(table: Table, columns: Sequence[HistoryColumn]) -> list[Values]:
    """The values of each column in turn. One without a name is not in the table."""
    numeric = [column for column in columns if column.name and not column.labels]
    saved = [column.saved for column in numeric]
    formats = iter(adapt_formats(table, [column.name for column in numeric], saved))
    found: list[Values] = []
    for column in columns:
        if not column.name:
            found += [np.full(table.rows, np.nan)] * column.width
        elif column.labels:
            indices = label_column(table.cells[column.name], column.labels, column.cell_format, gap=-1)
            found += [(indices == index).astype(np.float64) for index in range(column.width)]
        else:
            found.append(read_column(table.cells[column.name], Kind.NUMBER, next(formats)).values)
    return found


def _require_regular(form: HistoryFormat, grid: Grid, series: Places, moments: Values) -> None:
    pauses, distinct = pauses_within(series, moments), np.unique(moments)
    steps, filled = int((grid.ends - grid.starts).sum()), np.count_nonzero(~np.isnan(grid.values))
    is_coarser = len(pauses) > 3 and pauses.min() > 2.5 * form.step.length and form.gaps == "zero"
    if filled < _LEAST_FILLED * steps or is_coarser:
        message = _(
            "The dates in {time} are too irregular for a step of {step}: most steps have no value. "
            "A forecast needs a value at most steps. Choose a longer step, or count missing dates as zero."
        )
        message = message.format(time=form.time[0].name, step=steps_text(form.step, 1))
        at = int(np.diff(distinct, prepend=distinct[0]).argmax())
        start, end = form.time_text(distinct[at - 1]), form.time_text(distinct[at])
        raise UserError(message + " " + _("The longest gap is from {start} to {end}.").format(start=start, end=end))


def _unused_notice(table: Table, rows: Places) -> str | None:
    message = ngettext(
        "{count} row has no readable date, or is of a series without values, and is not used ({place}).",
        "{count} rows have no readable date, or are of series without values, and are not used ({place}).",
        len(rows),
    )
    return message.format(count=len(rows), place=table.place(rows)) if len(rows) else None


def _grid_notices(form: HistoryFormat, grid: Grid, places: Places) -> list[str]:
    """`places` are those of the rows that have a value."""
    notices, counts = [], np.bincount(places[places >= 0])
    if shared := np.count_nonzero(counts > 1):
        message = (
            _("Dates with several rows: {count:,}. Their values are added up.")
            if form.combine == "sum"
            else _("Dates with several rows: {count:,}. Their values are averaged.")
        )
        notices.append(message.format(count=shared))
    if empty := int((grid.ends - grid.starts).sum()) - np.count_nonzero(counts):
        message = (
            _("Missing dates: {count:,}. They count as zero.")
            if form.gaps == "zero"
            else _("Missing dates: {count:,}. They count as unknown, not as zero.")
        )
        notices.append(message.format(count=empty))
    if partial := np.count_nonzero(places < 0):
        message = _("Rows in an incomplete first or last step, which is left out: {count:,}.")
        notices.append(message.format(count=partial))
    return notices


def ended_notices(history: History) -> list[str]:
    lasts = history.grid.numbers(history.grid.ends - 1)
    if not len(ended := np.flatnonzero(lasts < lasts.max())):
        return []
    names = history.names
    message = _("These series end before the others, and each is forecast from its own last date: {names}.")
    return [message.format(names=list_some([names[index] for index in ended]))]
