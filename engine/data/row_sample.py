"""A random sample of a table's labelled rows, and how alike pairs of them are. The automatic split judges by it."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from engine.arrays import Rows, evenly
from engine.data.leaks import Values
from engine.data.profile import Column
from engine.data.table import Table
from engine.data.targets import label_format
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.values import read_labels, read_numbers

SIGNIFICANT = 4.5
"""Standard errors. Chance gets so far once in 300,000 tries, and a table offers some dozens."""
_FEWEST_SAMPLED = 3000
_MOST_COMPARED = 40


def sample_size(rows: int) -> int:
    """By the birthday problem, so many rows hold about 200 related pairs if each row has one relative."""
    return int(20 * math.sqrt(rows))


def column_values(cells: pl.Series, column: Column) -> Values:
    """Numbers, days or label codes, with NaN for a gap."""
    if column.reads_as is not Kind.CATEGORY:
        return read_numbers(cells, column.reads_as, column.cell_format).values
    codes = read_labels(cells, label_format(column)).codes
    return np.where(codes < 0, np.nan, codes)


def ranks(values: Values) -> Values:
    """Mid-ranks from 0 to 1, on which outliers weigh no more than other values. A gap gets the middle."""
    filled = ~np.isnan(values)
    _values, which, counts = np.unique(values[filled], return_inverse=True, return_counts=True)
    ranked = np.full(len(values), 0.5)
    ranked[filled] = (np.cumsum(counts) - counts / 2)[which] / len(which)
    return ranked


def distances(values: Values, are_labels: bool, first: Rows, second: Rows) -> Values:
    return (values[first] != values[second]).astype(np.float64) if are_labels else (values[first] - values[second]) ** 2


class RowSample:
    """`rows` are in random order, so that ties in a later sort owe nothing to the file's order.

    `columns` are all but the targets, whether or not they are inputs. Cells are parsed when first asked for.
    """

    def __init__(self, table: Table, columns: Sequence[Column], rows: Rows, answers: Values, classifies: bool) -> None:
        self.table, self.columns, self.classifies = table, columns, classifies
        self.rows = np.random.default_rng(0).permutation(rows)[: max(_FEWEST_SAMPLED, sample_size(table.rows))]
        self.answers = answers[self.rows]
        self._values: dict[str, Values] = {}
        self._scores: dict[str, Values] = {}

    def values(self, column: Column) -> Values:
        if column.name not in self._values:
            self._values[column.name] = column_values(self.table.cells[column.name].gather(self.rows), column)
        return self._values[column.name]

    def scores(self, column: Column) -> Values:
        """What `distances` compares: the ranks of numbers, or label codes."""
        if column.name not in self._scores:
            values = self.values(column)
            are_labels = column.reads_as is Kind.CATEGORY
            self._scores[column.name] = np.nan_to_num(values, nan=-1) if are_labels else ranks(values)
        return self._scores[column.name]

    @cached_property
    def answer_scores(self) -> Values:
        return self.answers if self.classifies else ranks(self.answers)

    @cached_property
    def features(self) -> list[Column]:
        """Numbers and categories from all over the table, few enough to compare quickly."""
        usable = [column for column in self.columns if column.kind in (Kind.NUMBER, Kind.CATEGORY)]
        return [usable[place] for place in evenly(np.arange(len(usable)), _MOST_COMPARED)]
