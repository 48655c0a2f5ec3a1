"""Searching, filtering and sorting the rows of a table or of predictions. It gives rows' numbers, and moves no cell."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from engine.arrays import Array, Rows
from engine.data.matching import find_columns
from engine.data.profile import Column, profile_column
from engine.data.table import Table
from engine.errors import UserError
from engine.language import _
from engine.progress import ProgressCallback, ignore
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.runtime import read_value
from engine.readers.cells.saved import adapt_to_row
from engine.readers.cells.values import read_numbers, sample

_SIGNS = {
    ">=": operator.ge,
    "<=": operator.le,
    "!=": operator.ne,
    "=": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}
_MOST_SUGGESTED = 30
_SIGN = re.compile("|".join([*_SIGNS, "~"]))


class Filter(NamedTuple):
    """`sign` is a comparison, or ~ for "contains". An empty `value` stands for a gap."""

    column: str
    sign: str
    value: str

    @classmethod
    def on(cls, column: str, condition: str) -> Filter:
        """From text such as "> 100", "= yes" or "smith"."""
        sign = _SIGN.match(condition := condition.strip())
        return cls(column, sign[0], condition[sign.end() :].strip()) if sign else cls(column, "~", condition)

    @classmethod
    def parse(cls, text: str, names: Sequence[str]) -> Filter:
        """From text such as "age > 30". One of the `names` may hold a sign itself."""
        starts = [sign.start() for sign in _SIGN.finditer(text)]
        if not starts:
            raise UserError(
                _("Write a filter as in “age>30”, “plan=pro” or “name~smith”, not “{text}”.").format(text=text)
            )
        start = next((start for start in starts if text[:start].strip() in names), starts[0])
        return cls.on(text[:start].strip(), text[start:])

    def __str__(self) -> str:
        return f"{self.column} {sign_text(self.sign)} {self.value or _('(gap)')}"


def sign_text(sign: str) -> str:
    return _("contains") if sign == "~" else {">=": "≥", "<=": "≤", "!=": "≠"}.get(sign, sign)


@dataclass(frozen=True)
class RowQuery:
    """The rows that hold `search` in some cell and pass all `filters`, in order, and of those the first `top`."""

    search: str = ""
    filters: tuple[Filter, ...] = ()
    sort: str | None = None
    descending: bool = False
    top: int | None = None

    @classmethod
    def parse(
        cls, names: Sequence[str], where: Sequence[str], search: str, sort: object, descending: bool, top: int | None
    ) -> RowQuery:
        """From a command's options, for a table with these column `names`."""
        filters = tuple(Filter.parse(text, names) for text in where)
        return cls(search, filters, None if sort is None else str(sort), descending, top)

    def within(self, names: Sequence[str]) -> RowQuery:
        """Without what it asks of other columns than these."""
        kept = replace(self, filters=tuple(one for one in self.filters if one.column in names))
        return kept if self.sort in names else replace(kept, sort=None, descending=False)


class RowFinder:
    """Answers queries on `frame`, whose text is read as the cells of `table` are. `profiles` spare it the guessing."""

    def __init__(self, frame: pl.DataFrame, table: Table, profiles: Sequence[Column] = ()) -> None:
        self.frame, self._table = frame, table
        self._profiles = {profile.name: profile for profile in profiles}

    def find(self, query: RowQuery, among: Rows | None = None, report: ProgressCallback = ignore) -> Rows:
        """Equal rows keep their order, and gaps come last either way."""
        if query.top is not None and query.top < 1:
            raise UserError(_("Ask for at least one row, not {count}.").format(count=query.top))
        wanted = self._holding(query.search, report) if query.search.strip() else np.ones(self.frame.height, bool)
        for condition in query.filters:
            report(0.6)
            wanted &= self._passing(condition)
        rows = np.flatnonzero(wanted) if among is None else among[wanted[among]]
        if query.sort is not None:
            report(0.8)
            cells = self._cells(query.sort)
            numbers = self.numbers(cells.name)
            keys = _plain(cells) if numbers is None else pl.Series(numbers, nan_to_null=True)
            order = pl.arg_sort_by("key", descending=query.descending, nulls_last=True, maintain_order=True)
            rows = rows[keys[rows].to_frame("key").select(order).to_series().to_numpy()]
        return rows[: query.top]

    def suggest(self, name: str) -> tuple[str, list[str]]:
        """The likeliest sign for a filter on this column, and values to pick from. Only a sample is looked at."""
        cells = sample(self.frame[name])
        if cells.dtype.is_float():
            return ">", []
        if len(distinct := cells.cast(pl.String).unique().sort()) <= _MOST_SUGGESTED:
            return "=", distinct.to_list()
        return "~" if profile_column(cells.cast(pl.String), self._table).reads_as is Kind.CATEGORY else ">", []

    def numbers(self, name: str) -> Array | None:
        """A column's numbers or day counts, with NaN for a gap. None if it holds labels or text."""
        cells = self.frame[name]
        if cells.dtype.is_numeric():
            return cells.cast(pl.Float64).to_numpy()
        kind, cell_format = self._reading(name)
        return None if kind is Kind.CATEGORY else read_numbers(cells, kind, cell_format).values

    def _reading(self, name: str) -> tuple[Kind, CellFormat]:
        if self.frame[name].dtype.is_numeric():
            return Kind.NUMBER, CellFormat()
        if name not in self._profiles:
            self._profiles[name] = profile_column(self.frame[name].cast(pl.String), self._table)
        return self._profiles[name].reads_as, self._profiles[name].cell_format

    def _cells(self, name: str) -> pl.Series:
        return self.frame[find_columns(replace(self._table, cells=self.frame), [name])[0]]

    def _holding(self, text: str, report: ProgressCallback) -> Array:
        """Worked-out numbers are left out: their many digits would match nearly any identifier."""
        found = np.zeros(self.frame.height, bool)
        for done, cells in enumerate(self.frame):
            report(0.6 * done / self.frame.width)
            if not cells.dtype.is_float():
                found |= _containing(cells, text)
        return found

    def _passing(self, condition: Filter) -> Array:
        cells = self._cells(condition.column)
        if condition.sign == "~":
            return _containing(cells, condition.value)
        compare, numbers = _SIGNS[condition.sign], self.numbers(cells.name)
        if numbers is None:
            return compare(_plain(cells).fill_null(""), condition.value.lower()).to_numpy()
        if not condition.value:
            return compare(np.isnan(numbers), True)
        return compare(numbers, self._bound(cells, condition.value))

    def _bound(self, cells: pl.Series, text: str) -> float:
        """It may be typed as the column spells its values, or plainly. A probability may be a percentage."""
        kind, cell_format = self._reading(cells.name)
        percent = cells.dtype.is_float() and text.endswith("%")
        typed = text.removesuffix("%") if percent else text
        value = read_value(typed, kind, *adapt_to_row([typed], [kind], [cell_format]))[0]
        if math.isnan(value):
            message = _("“{text}” cannot be compared with {column}. Write it as that column's cells are written.")
            raise UserError(message.format(text=text, column=cells.name))
        return value / 100 if percent else value


def _plain(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).str.strip_chars().str.to_lowercase()


def _containing(cells: pl.Series, text: str) -> Array:
    return cells.cast(pl.String).str.contains("(?i)" + pl.escape_regex(text.strip())).fill_null(False).to_numpy()
