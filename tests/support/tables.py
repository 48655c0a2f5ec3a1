"""Writing small tables to disk, and reading them back as plain values."""

import math

import polars as pl

from engine.data.profile import profile_columns
from engine.data.table import ReadOptions, table_from_columns
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.values import read_labels, read_numbers
from engine.readers.read import read_table


def read(folder, content, name="table.csv", **options):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, ReadOptions(**options))


def series(*cells):
    return pl.Series("cells", cells, dtype=pl.String)


def values_in(cells, column):
    """Numbers or labels, with None for a gap."""
    if column.reads_as is Kind.CATEGORY:
        labels = read_labels(cells, column.cell_format)
        return [labels.names[code] if code >= 0 else None for code in labels.codes]
    return [
        None if math.isnan(value) else value
        for value in read_numbers(cells, column.reads_as, column.cell_format).values
    ]


def values_of(table):
    return {column.name: values_in(table.cells[column.name], column) for column in profile_columns(table)}


def profiled(*cells, name="cells", kind=None):
    """The profile of one column, and its values."""
    table = table_from_columns({name: cells})
    (column,) = profile_columns(table, {name: kind} if kind else None)
    return column, values_in(table.cells[name], column)
