"""Reading a column's cells as numbers or labels, by a spelling that is already decided."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.data.table import Table
from engine.language import _
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.dates import parse_dates
from engine.readers.cells.durations import parse_durations
from engine.readers.cells.numbers import parse_numbers
from engine.readers.cells.runtime import GAP_WORDS, NUMBER_GAP_WORDS, gap_codes, key_in, label_key

SAMPLE = 2000
_STRETCHES = 10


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


def read_numbers(cells: pl.Series, kind: Kind, cell_format: CellFormat) -> Numbers:
    """Read dates if `kind` is DATE, and otherwise numbers."""
    if kind is Kind.DATE:
        values = parse_dates(cells, cell_format.order)
    else:
        values = parse_durations(cells, cell_format)[0] if cell_format.duration else parse_numbers(cells, cell_format)
    unreadable = np.isnan(values)
    if np.count_nonzero(unreadable) == cells.null_count():
        unreadable[:] = False
    else:
        rows = np.flatnonzero(unreadable)
        unreadable[rows] = ~_among(cells.gather(rows), NUMBER_GAP_WORDS.union(cell_format.missing))
    if cell_format.missing and kind is Kind.DATE:
        values = np.where(_among(cells, cell_format.missing), np.nan, values)
    elif cell_format.missing:
        values = np.where(np.isin(values, gap_codes(cell_format)), np.nan, values)
    return Numbers(values, unreadable)


def read_labels(cells: pl.Series, cell_format: CellFormat) -> Labels:
    """Cells with the same key are one label."""
    distinct, found = number_cells(cells)
    tallies = np.bincount(found, minlength=len(distinct))[: len(distinct)].tolist()
    texts = distinct.to_list()
    keys = [key_in(text, cell_format) for text in texts]
    gap_words = GAP_WORDS.union(cell_format.missing)
    totals: Counter[str] = Counter()
    commonest: dict[str, tuple[int, str]] = {}
    for text, key, tally in zip(texts, keys, tallies, strict=True):
        if key.casefold() not in gap_words:
            totals[key] += tally
            if tally > commonest.get(key, (0,))[0]:
                commonest[key] = tally, text.strip()
    order = sorted(totals, key=_natural_order)
    code_of = {key: code for code, key in enumerate(order)}
    codes = np.array([*(code_of.get(key, -1) for key in keys), -1], dtype=np.int32)
    return Labels(codes[found], tuple(commonest[key][1] for key in order), tuple(totals[key] for key in order))


def gaps(cells: pl.Series, kind: Kind, cell_format: CellFormat) -> NDArray[np.bool_]:
    """True where a cell gives no value, whether it is blank, a word for a gap, or unreadable."""
    if kind in (Kind.NUMBER, Kind.DATE):
        return np.isnan(read_numbers(cells, kind, cell_format).values)
    return _among(cells, GAP_WORDS.union(cell_format.missing))


def doubt_notice(name: str, kind: Kind, cell_format: CellFormat) -> str | None:
    """The sentence that names the guess in a doubtful spelling."""
    if not cell_format.doubtful:
        return None
    if kind is Kind.DATE and cell_format.order == "mdy":
        message = _("Dates in {name} could be read either way, and were read month first: 01/02 is January 2.")
    elif kind is Kind.DATE:
        message = _("Dates in {name} could be read either way, and were read day first: 01/02 is 1 February.")
    else:
        message = _("Numbers in {name} could be read either way, and “{mark}” was taken for the decimal mark.")
    return message.format(name=name, mark=cell_format.decimal)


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


def number_cells(cells: pl.Series) -> tuple[pl.Series, NDArray[np.int32]]:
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


def _natural_order(key: str) -> tuple[int, float, str, str]:
    try:
        return (0, float(key), key, key) if key[-1].isdigit() else (1, 0.0, key.casefold(), key)
    except ValueError:
        return 1, 0.0, key.casefold(), key
