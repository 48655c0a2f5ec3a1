"""Reading a column's cells as numbers or labels, by a spelling that is already decided."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray

from engine.data.table import Table
from engine.language import _
from engine.readers.cells.cell_format import GAP_WORDS, NUMBER_GAP_WORDS, CellFormat, Kind, label_key
from engine.readers.cells.dates import customary_order, fitting_orders, parse_dates
from engine.readers.cells.numbers import decimal_marks, parse_numbers, take_apart

SAMPLE = 2000
_STRETCHES = 10
_LARGEST_SHARE = 0.03


class Numbers(NamedTuple):
    values: NDArray[np.float64]
    """NaN for a gap or an unreadable cell; dates are days since 1970. May be read-only."""
    unreadable: NDArray[np.bool_]
    """True where a cell is neither a value nor a known way to write a gap."""


class Labels(NamedTuple):
    codes: NDArray[np.int32]
    """Each cell's index into `names`, or -1 for a gap."""
    names: tuple[str, ...]
    """Each label in its commonest spelling; numbers in order of size, then words in alphabetical order."""
    counts: tuple[int, ...]


def read_numbers(cells: pl.Series, kind: Kind, spelling: CellFormat) -> Numbers:
    """Read dates if `kind` is DATE, and otherwise numbers."""
    values = parse_dates(cells, spelling.order) if kind is Kind.DATE else parse_numbers(cells, spelling)
    unreadable = np.isnan(values)
    if np.count_nonzero(unreadable) == cells.null_count():
        unreadable[:] = False
    else:
        rows = np.flatnonzero(unreadable)
        unreadable[rows] = ~_among(cells.gather(rows), NUMBER_GAP_WORDS.union(spelling.missing))
    if spelling.missing and kind is Kind.DATE:
        values = np.where(_among(cells, spelling.missing), np.nan, values)
    elif spelling.missing:
        # A code such as -200 is a gap however it is written: -200,0 too.
        codes = parse_numbers(pl.Series(spelling.missing), CellFormat())
        values = np.where(np.isin(values, codes), np.nan, values)
    return Numbers(values, unreadable)


def read_labels(cells: pl.Series, spelling: CellFormat) -> Labels:
    """Cells with the same `label_key` are one label."""
    distinct, found = _number_cells(cells)
    tallies = np.bincount(found, minlength=len(distinct))[: len(distinct)].tolist()
    texts = distinct.to_list()
    keys = [label_key(text) for text in texts]
    gap_words = GAP_WORDS.union(spelling.missing)
    totals: Counter[str] = Counter()
    commonest: dict[str, tuple[int, str]] = {}
    for text, key, tally in zip(texts, keys, tallies, strict=True):
        if key not in gap_words:
            totals[key] += tally
            if tally > commonest.get(key, (0,))[0]:
                commonest[key] = tally, text.strip()
    order = sorted(totals, key=_natural_order)
    code_of = {key: code for code, key in enumerate(order)}
    codes = np.array([*(code_of.get(key, -1) for key in keys), -1], dtype=np.int32)
    return Labels(codes[found], tuple(commonest[key][1] for key in order), tuple(totals[key] for key in order))


def gaps(cells: pl.Series, kind: Kind, spelling: CellFormat) -> NDArray[np.bool_]:
    """True where a cell gives no value, whether it is blank, a word for a gap, or unreadable."""
    if kind in (Kind.NUMBER, Kind.DATE):
        return np.isnan(read_numbers(cells, kind, spelling).values)
    return _among(cells, GAP_WORDS.union(spelling.missing))


def respell(cells: pl.Series, kind: Kind, saved: CellFormat, table: Table | None = None) -> CellFormat:
    """The spelling for a new file's column: the saved one, unless the file or its options prove another.

    Pass the `table` that the cells are from, so that its options and its other columns count too.
    """
    spelling = replace(saved, doubtful=False)
    if table and table.given.missing:
        spelling = replace(spelling, missing=tuple(dict.fromkeys((*saved.missing, *missing_keys(table)))))
    if kind is Kind.DATE:
        return with_date_order(cells, spelling, table)
    if kind is not Kind.NUMBER:
        return spelling
    if table and table.given.decimal:
        return replace(spelling, decimal=table.given.decimal)
    if table and (table.sheets or cells.name in table.fractions):
        return replace(spelling, decimal="," if _prove_decimal_comma(sample(cells)) else ".")
    marks = table.marks if table else ""
    if saved.mixed or marks == saved.decimal:
        return spelling
    if cells.str.contains(r"[.,][0-9]{3}(?:[^0-9]|$)").any():
        marks = decimal_marks(take_apart(sample(cells))) or marks
    return replace(spelling, decimal=marks) if len(marks) == 1 else spelling


def holds_shares(table: Table, name: str, spelling: CellFormat, largest: float) -> bool:
    """A spreadsheet shows 50% and saves 0.5. Its numbers are then far below the `largest` that training saw."""
    if not table.sheets or spelling.unit != "%" or table.cells[name].str.contains("%", literal=True).any():
        return False
    numbers = np.abs(read_numbers(table.cells[name], Kind.NUMBER, spelling).values)
    return bool((numbers > 0).any() and np.nanmax(numbers) < _LARGEST_SHARE * largest < np.inf)


def with_date_order(cells: pl.Series, spelling: CellFormat, table: Table | None) -> CellFormat:
    """Take the order that the cells prove; failing that the user's, the one in `spelling`, or the customary one."""
    orders = fitting_orders(cells)
    if not orders:
        return spelling
    for order in (table.given.dates if table else None, spelling.order):
        if order in orders:
            return replace(spelling, order=order)
    if orders[:2] == ["dmy", "mdy"]:
        return replace(spelling, order=customary_order(sample(cells)), doubtful=True)
    return replace(spelling, order=orders[0])


def doubt_notice(name: str, kind: Kind, spelling: CellFormat) -> str | None:
    """The sentence that names the guess in a doubtful spelling."""
    if not spelling.doubtful:
        return None
    if kind is Kind.DATE and spelling.order == "mdy":
        message = _("Dates in {name} could be read either way, and were read month first: 01/02 is January 2.")
    elif kind is Kind.DATE:
        message = _("Dates in {name} could be read either way, and were read day first: 01/02 is 1 February.")
    else:
        message = _("Numbers in {name} could be read either way, and “{mark}” was taken for the decimal mark.")
    return message.format(name=name, mark=spelling.decimal)


def missing_keys(table: Table) -> tuple[str, ...]:
    return tuple(label_key(word) for word in table.given.missing)


def sample(cells: pl.Series) -> pl.Series:
    """Filled cells from all over the column, few enough to look at closely."""
    filled = cells.drop_nulls()
    if len(filled) <= SAMPLE:
        return filled
    length = SAMPLE // _STRETCHES
    starts = ((len(filled) - length) * stretch // (_STRETCHES - 1) for stretch in range(_STRETCHES))
    return pl.concat([filled.slice(start, length) for start in starts], rechunk=True)


def _prove_decimal_comma(cells: pl.Series) -> bool:
    # Only a comma or several points can prove it. Each of these three tests is far quicker than the next.
    if not cells.cast(pl.Float64, strict=False).has_nulls():
        return False
    return bool(cells.str.contains(r",|\..*\.").any()) and decimal_marks(take_apart(cells)) == ","


def _number_cells(cells: pl.Series) -> tuple[pl.Series, NDArray[np.int32]]:
    """The different cells in order, and each cell's place among them. A blank's place is past the last."""
    # A sample usually holds every label, which saves a pass over the column.
    for source in (sample(cells), cells.drop_nulls()):
        distinct = source.unique().sort()
        places = cells.cast(pl.Enum(distinct), strict=False)
        if places.null_count() == cells.null_count():
            break
    return distinct, places.to_physical().cast(pl.Int32).fill_null(len(distinct)).to_numpy()


def _among(cells: pl.Series, keys: Collection[str]) -> NDArray[np.bool_]:
    """True where a cell is blank or has one of these label keys."""
    distinct = cells.drop_nulls().unique()
    found = [text for text in distinct.to_list() if label_key(text) in keys]
    return cells.is_in(found).fill_null(True).to_numpy()


def _natural_order(key: str) -> tuple[int, float, str]:
    try:
        return (0, float(key), key) if key[-1].isdigit() else (1, 0.0, key)
    except ValueError:
        return 1, 0.0, key
