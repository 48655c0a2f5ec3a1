"""Finds rows that copy each other, also under a new key. Each function gives equal rows one number."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from engine.arrays import Rows, evenly
from engine.data.profile import Column, is_saved_index, names_rows
from engine.data.row_sample import column_values
from engine.data.split_order import NATURAL_SHARE
from engine.data.table import Table
from engine.readers.cells.cell_format import Kind

_MOST_KEYS = 3
_ROWS_JUDGED, _COLUMNS_JUDGED = 2000, 40
_FEWEST_COPIES = 0.005
_MANY_TWINS, _AGREEING_TWINS = 0.05, 0.95
_BY_CHANCE = 0.005
"""The most of the repeats that independent columns may explain. Real columns are correlated, so the bar is low."""


def row_hashes(columns: Iterable[pl.Series], rows: int) -> Rows:
    """Hashed a column at a time, since hashing whole rows copies all their text."""
    hashes = np.zeros(rows, np.uint64)
    for cells in columns:
        hashes = hashes * np.uint64(1_000_003) + cells.hash().to_numpy()
    return hashes.view(np.int64)


def without_row_numbers(table: Table, columns: Sequence[Column]) -> list[Column]:
    """The name tells such a column, as kinds must not change a shuffled split."""
    return [
        column
        for column in columns
        if column.distinct <= table.rows / 2 or not (names_rows(column.name) or is_saved_index(column.name, table))
    ]


def columns_of_copies(table: Table, columns: Sequence[Column], targets: Sequence[str]) -> list[Column]:
    """The columns that a copy shares with its original: all but the keys and time stamps that it got anew."""
    compared = without_row_numbers(table, columns)
    keys = [column for column in compared if _could_be_key(column, table.rows) and column.name not in targets]
    keys = sorted(keys, key=lambda column: -column.distinct)[:_MOST_KEYS]
    rest = [column for column in compared if not any(column is key for key in keys)]
    if not keys:
        return compared
    hashes = row_hashes((table.cells[column.name] for column in rest), table.rows)
    # Take the keys back one by one, for as long as the copies stay copies.
    while keys:
        different = pl.Series(hashes).n_unique()
        if different > (1 - _FEWEST_COPIES) * table.rows:
            break
        with_key = row_hashes([pl.Series(hashes), table.cells[keys[-1].name]], table.rows)
        lost = pl.Series(with_key).n_unique() - different
        if lost > (table.rows - different) / 2 and not _repeat_by_chance(table, rest, 1 - different / table.rows):
            return [column for column in compared if not any(column is key for key in keys)]
        hashes = with_key
        rest.append(keys.pop())
    return compared


def has_frequent_copies(table: Table, columns: Sequence[Column]) -> bool:
    """Whether many rows have so many copies that a shuffle would take them for natural repeats, which they are not."""
    if max((column.distinct for column in columns), default=0) > table.rows / 5:
        return False
    some = evenly(np.arange(table.rows), _ROWS_JUDGED)
    hashes = row_hashes((table.cells[column.name].gather(some) for column in most_varied(columns)), len(some))
    shares = np.unique(hashes, return_counts=True)[1] / len(some)
    frequent = shares[shares > max(10 / table.rows, NATURAL_SHARE)].sum()
    return bool(frequent > 0.1) and not _repeat_by_chance(table, columns, 1)


def are_chance_repeats(table: Table, columns: Sequence[Column], targets: Sequence[str]) -> bool:
    """Whether rows with equal inputs are separate cases, as shows in their often having other targets.

    Keeping the equal ones together would leave each control row only those twins in training that contradict it.
    """
    inputs = [column for column in without_row_numbers(table, columns) if column.name not in targets]
    if table.rows < 2 or not _repeat_by_chance(table, inputs, 1):
        return False
    of_inputs = pl.Series(row_hashes((table.cells[column.name] for column in inputs), table.rows))
    of_rows = pl.Series(row_hashes([of_inputs, *(table.cells[name] for name in targets)], table.rows))
    twins, copies = table.rows - of_inputs.n_unique(), table.rows - of_rows.n_unique()
    return twins > _MANY_TWINS * table.rows and copies < _AGREEING_TWINS * twins


def copies_across_files(table: Table, columns: Sequence[Column], targets: Sequence[str]) -> Rows:
    """By value, since another file may spell numbers otherwise. No row is a copy where rows agree by chance."""
    kept = (Kind.NUMBER, Kind.DATE, Kind.CATEGORY, Kind.CHOICES, Kind.TEXT)
    compared = [column for column in columns_of_copies(table, columns, targets) if column.kind in kept]
    if _repeat_by_chance(table, compared, 1):
        return np.arange(table.rows)
    return row_hashes((pl.Series(column_values(table.cells[one.name], one)) for one in compared), table.rows)


def most_varied(columns: Sequence[Column]) -> list[Column]:
    """Enough of a wide table's columns to tell its rows apart."""
    return sorted(columns, key=lambda column: -column.distinct)[:_COLUMNS_JUDGED]


def _could_be_key(column: Column, rows: int) -> bool:
    is_measured = column.reads_as is Kind.NUMBER and not column.whole
    return column.distinct > rows / 2 and not is_measured


def _repeat_by_chance(table: Table, columns: Sequence[Column], share: float) -> bool:
    """Whether such a share of unrelated rows could agree in all these columns, as in a few yes-or-no answers."""
    some = evenly(np.arange(table.rows), _ROWS_JUDGED)
    matches = float(table.rows)
    for column in most_varied(columns):
        counts = table.cells[column.name].gather(some).unique_counts().to_numpy().astype(np.float64)
        matches *= counts @ (counts - 1) / (len(some) * (len(some) - 1))
        if matches < _BY_CHANCE * share:
            return False
    return True
