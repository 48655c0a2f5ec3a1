"""Reads new cells by the formats that training saved, so that no other row and no unused column changes a value.

First `adapt_formats` or `adapt_to_row` settles each column's format. Then `read_column` and `label_column` read a
table's cells by it, as the runtime's `read_value` and `read_label` read single ones.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray

from engine.data.table import Table
from engine.readers.cells.cell_format import CellFormat, DateOrder, Kind
from engine.readers.cells.dates import parse_dates
from engine.readers.cells.durations import parse_durations
from engine.readers.cells.numbers import take_apart
from engine.readers.cells.runtime import (
    OTHER_MARK,
    OTHER_ORDER,
    date_order_of,
    decimal_marks_of,
    label_indices,
    read_label,
)
from engine.readers.cells.values import missing_keys, read_labels, read_numbers, sample

_LARGEST_SHARE = 3.0
_SPELLED = (Kind.NUMBER, Kind.DATE)
_DAY_FIRST = r"^\s*\d\d?[-/.]"


class Saved(NamedTuple):
    """What training knew of a column. `kind` is NUMBER, DATE or CATEGORY."""

    kind: Kind
    cell_format: CellFormat
    largest: float = math.inf
    """The largest size of its numbers, which tells whether 5% is 0.05 or 5 among them."""

    @property
    def format(self) -> CellFormat:
        """The format for new cells, unless their file is in another."""
        percent = 1.0 if _LARGEST_SHARE < self.largest < math.inf else 0.01
        return replace(self.cell_format, doubtful=False, percent=percent)


class NewValues(NamedTuple):
    values: NDArray[np.float64]
    """NaN for a gap or an unreadable cell; dates are days since 1970. May be read-only."""
    unreadable: NDArray[np.bool_]
    misfit: NDArray[np.bool_]
    """True where a cell has a value, but is not spelled as its column is."""


def adapt_formats(table: Table, names: Sequence[str], saved: Sequence[Saved]) -> list[CellFormat]:
    """The format for each named column: the saved one, unless the options or these columns as a whole show another."""
    formats = [column.format for column in saved]
    if extra := missing_keys(table):
        formats = [replace(own, missing=tuple(dict.fromkeys((*own.missing, *extra)))) for own in formats]
    written = []
    for place, (name, column) in enumerate(zip(names, saved, strict=True)):
        cells, own = table.cells[name], formats[place]
        if column.kind is Kind.DATE:
            formats[place] = with_date_order(cells, own, table)
        elif column.kind is Kind.NUMBER and table.given.decimal and name not in table.fractions:
            formats[place] = replace(own, decimal=table.given.decimal)
        elif column.kind is Kind.NUMBER and (table.is_workbook or name in table.fractions):
            # True numbers are spelled with a point, and say nothing of the columns that hold text.
            formats[place] = replace(own, decimal=decimal_marks_of([sample(cells).to_list()], ["."])[0])
        elif column.kind is Kind.NUMBER and not own.mixed:
            written.append(place)
    return _with_marks(formats, {place: sample(table.cells[names[place]]).to_list() for place in written})


def adapt_to_row(cells: Sequence[object], kinds: Sequence[Kind], formats: Sequence[CellFormat]) -> list[CellFormat]:
    """As `adapt_formats` for a file of this one row. Pass each column's `Saved.format`."""
    adapted, written = list(formats), {}
    texts = {place: cell for place, cell in enumerate(cells) if isinstance(cell, str) and kinds[place] in _SPELLED}
    if all(_is_plain(cell, formats[place].decimal) for place, cell in texts.items()):
        return adapted
    for place, cell in texts.items():
        if kinds[place] is Kind.NUMBER and not formats[place].mixed:
            written[place] = [cell]
        elif kinds[place] is Kind.DATE and not cell[:4].isdecimal():
            order = date_order_of([cell], formats[place].order)[0]
            adapted[place] = replace(formats[place], order=cast(DateOrder | None, order))
    return _with_marks(adapted, written)


def with_date_order(cells: pl.Series, cell_format: CellFormat, table: Table) -> CellFormat:
    """The order that prevails in the cells; failing that the user's, the one in `cell_format`, or the customary one."""
    short = cells.filter(cells.str.contains(_DAY_FIRST))
    # Rows from all over, since a file that is sorted by date may show its order late.
    some = short.gather_every(1 + len(short) // 1000).to_list()
    order, doubtful = date_order_of(some, cell_format.order and (table.given.dates or cell_format.order))
    if doubtful and table.given.dates:
        order, doubtful = table.given.dates, False
    return replace(cell_format, order=cast(DateOrder | None, order), doubtful=doubtful)


def read_column(cells: pl.Series, kind: Kind, cell_format: CellFormat) -> NewValues:
    """Numbers or dates. A cell that only another spelling can read gets that value, and is a misfit."""
    values, unreadable = read_numbers(cells, kind, cell_format)
    if kind is not Kind.DATE:
        return NewValues(values, unreadable, _misfit_numbers(cells, values, cell_format))
    if not unreadable.any() or cell_format.order not in OTHER_ORDER:
        return NewValues(values, unreadable, np.zeros(len(cells), bool))
    values = values.copy()
    values[unreadable] = parse_dates(cells.filter(unreadable), cast(DateOrder, OTHER_ORDER[cell_format.order]))
    return NewValues(values, unreadable & np.isnan(values), unreadable & ~np.isnan(values))


def label_column(cells: pl.Series, known: Sequence[str], cell_format: CellFormat, gap: float) -> NDArray[np.float32]:
    """Each cell's index among the `known` labels, UNKNOWN for another label, or `gap`."""
    labels, indices = read_labels(cells, cell_format), label_indices(known, cell_format)
    # The code of a gap is -1, which picks the last entry.
    return np.array([*(read_label(name, indices, cell_format) for name in labels.names), gap], np.float32)[labels.codes]


def _is_plain(cell: str, decimal: str) -> bool:
    return cell.replace(decimal, "", 1).lstrip("-").isdecimal()


def _with_marks(formats: list[CellFormat], cells: dict[int, list[str]]) -> list[CellFormat]:
    marks = decimal_marks_of(list(cells.values()), [formats[place].decimal for place in cells])
    for place, mark in zip(cells, marks, strict=True):
        if mark != formats[place].decimal:
            formats[place] = replace(formats[place], decimal=mark)
    return formats


def _misfit_numbers(cells: pl.Series, values: NDArray[np.float64], cell_format: CellFormat) -> NDArray[np.bool_]:
    if cell_format.duration:
        return ~parse_durations(cells, cell_format)[1] & ~np.isnan(values)
    misfit = np.zeros(len(cells), bool)
    mark, other = cell_format.decimal, OTHER_MARK[cell_format.decimal]
    # Plain numbers, which most columns hold, are quicker to cast than to search.
    if mark == "." and not cell_format.unit and cells.cast(pl.Float64, strict=False).null_count() == cells.null_count():
        return misfit
    suspects = cells.filter(cells.str.contains(f"[{other}]|[{mark}].*[{mark}]"))
    if len(suspects) and not cell_format.mixed:
        distinct = suspects.unique()
        misfit |= (
            cells.is_in(distinct.filter(take_apart(distinct)[mark].is_null()).implode()).fill_null(False).to_numpy()
        )
    if cell_format.percent == 1 and cell_format.unit in ("", "%"):
        signed = cells.str.contains("%", literal=True).fill_null(False).to_numpy()
        misfit |= ~signed & (values != 0) & (np.abs(values) < 1) if cell_format.unit else signed
    return misfit & ~np.isnan(values)
