"""A table as it was read: named columns of text, and the guesses that the reading took."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.errors import UserError
from engine.language import _, ngettext
from engine.readers.cells.cell_format import Declaration, Kind
from engine.readers.cells.runtime import label_key

if TYPE_CHECKING:
    import polars as pl

LISTED = 5

Side = Literal["training", "validation", "control"]


class ReadOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    """How to read a file. None means "guess"."""

    missing: tuple[str, ...] = ()
    """Words or numbers that stand for a gap, besides the usual ones."""
    encoding: str | None = None
    separator: str | None = None
    """One character, or its name such as "tab". A space means columns lined up with spaces."""
    decimal: str | None = None
    sheet: str | None = None
    """A sheet's name, or else its 1-based position."""
    header: int | None = None
    """The 1-based line that holds the column names, or 0 if none does."""
    dates: Literal["dmy", "mdy"] | None = None
    """The order of dates such as 01/02/2024, in columns that do not show it themselves."""
    one_header_row: bool = False
    """Take the other rows of a tall header for data, as version 0.2 did. Its corrected labels are numbered so."""


@dataclass(frozen=True, eq=False)
class Overlong:
    """The rows that were set aside for having more cells than there are columns. The last column holds the rest."""

    cells: pl.DataFrame
    lines: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Files:
    """The pictures or sounds that a table's `column` names."""

    column: str
    kind: Kind
    paths: tuple[Path | None, ...]
    """Each row's file, or None if it was not found or cannot be read."""
    sides: tuple[Side, ...]
    """Where the data's author put each row, as by folders named train and test. All "training" if nothing says."""
    bookkeeping: tuple[str, ...] = ()
    """Columns that only say where a file is kept. They are neither inputs nor proposed as the target."""
    label_tables: tuple[Path, ...] = ()
    """The tables inside an opened folder that gave the rows."""


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    cells: pl.DataFrame
    """String columns with unique names. An empty cell is null."""
    lines: NDArray[np.int32]
    """The 1-based line of the source on which each row begins."""
    options: ReadOptions = field(default_factory=ReadOptions)
    """The options as they were taken, guesses included. To read the file again, pass `given`."""
    has_header: bool = True
    sheets: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    digest: str = ""
    folder: Path | None = None
    """Set if the table is no more than the listing of this folder."""
    given: ReadOptions = field(default_factory=ReadOptions)
    """The options that the user chose."""
    marks: str = ""
    """The decimal marks that the first rows show beyond doubt, commonest first."""
    path: Path | None = None
    overlong: Overlong | None = None
    fractions: frozenset[str] = frozenset()
    """The columns that a program gave as fractions, not as text. A point in them never groups digits."""
    files: Files | None = None
    declared: Mapping[str, Declaration] = field(default_factory=dict)
    """What the file or the program says of its columns."""
    short_names: Mapping[str, str] = field(default_factory=dict)
    """If the header has several rows: each column's name, by the one that the main row alone gives it."""
    totals: tuple[int, ...] = ()
    """Where the rows of totals that were set aside stood, among the rows and each other."""

    @cached_property
    def positions(self) -> NDArray[np.int64]:
        """Of each row, with totals counted. Saved corrections go by these, so finding totals cannot shift them."""
        return np.setdiff1d(np.arange(self.rows + len(self.totals)), self.totals, assume_unique=True)

    def by_row(self, labels: Mapping[int, str]) -> dict[int, str]:
        """Corrected labels by row, from the same by position."""
        rows = np.searchsorted(self.positions, list(labels)).tolist()
        found = zip(rows, labels.items(), strict=True)
        return {row: text for row, (place, text) in found if row < self.rows and self.positions[row] == place}

    @property
    def is_workbook(self) -> bool:
        """The tables of a zip archive are listed as `sheets` too."""
        return bool(self.sheets) and self.options.encoding is None

    @property
    def rows(self) -> int:
        return self.cells.height

    @property
    def names(self) -> list[str]:
        return self.cells.columns

    def column(self, name: str, rows: NDArray[np.integer[Any]] | None = None) -> pl.Series:
        """Indexing, unlike `gather`, runs no query."""
        return self.cells[name] if rows is None else self.cells[name][rows]

    def declaration(self, name: str) -> Declaration:
        return self.declared.get(name, Declaration())

    def place(self, rows: NDArray[np.integer[Any]] | Sequence[int]) -> str:
        """Where these rows are in the source, such as "lines 4, 9"."""
        return name_lines(self.lines[np.asarray(rows, dtype=np.int64)])

    def with_overlong(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, NDArray[np.int64]]:
        """`frame`, which has a row for each of the table's, with the overlong rows back in their places.

        Also gives the table's row for each row of the result, or -1 for an overlong one.
        """
        import polars as pl

        if self.overlong is None:
            return frame, np.arange(self.rows)
        cells = self.overlong.cells.rename(dict(zip(self.names, frame.columns, strict=False)))
        order = np.argsort(np.concatenate([self.lines, self.overlong.lines]), kind="stable")
        return pl.concat([frame, cells], how="diagonal")[order], np.where(order < self.rows, order, -1)


def name_lines(lines: NDArray[np.integer[Any]] | Sequence[int]) -> str:
    # No count is shown, so 21 lines must not take the form that Russian shares between 1 and 21.
    return ngettext("line {numbers}", "lines {numbers}", min(len(lines), 2)).format(numbers=list_some(lines))


def list_some(items: NDArray[Any] | Sequence[object]) -> str:
    """The first few items, and how many more there are."""
    first = ", ".join(str(item) for item in items[:LISTED])
    if len(items) <= LISTED:
        return first
    return _("{items} and {count} more").format(items=first, count=len(items) - LISTED)


def unique_names(written: Iterable[str]) -> list[str]:
    """Names that differ by more than padding. A nameless column is named by its position."""
    names = [" ".join(name.split()) or str(position) for position, name in enumerate(written, 1)]
    # polars takes these for patterns that match other columns.
    names = [f"({name})" if name == "*" or (name[0], name[-1]) == ("^", "$") else name for name in names]
    taken = {label_key(name, cased=True) for name in names}
    copies: dict[str, int] = {}
    for index, name in enumerate(names):
        key = label_key(name, cased=True)
        copies[key] = copies.get(key, 0) + 1
        if copies[key] > 1:
            while label_key(f"{name} ({copies[key]})", cased=True) in taken:
                copies[key] += 1
            names[index] = f"{name} ({copies[key]})"
            taken.add(label_key(names[index], cased=True))
    return names


def table_from_typed(columns: Mapping[Any, Iterable[object]], name: str) -> Table:
    """A table, without a digest, from series, arrays, or lists of text, numbers, dates and None for a gap."""
    import polars as pl

    from engine.readers.typed_columns import typed_columns

    found = typed_columns(columns)
    kept = [(column, column.cells) for column in found if column.cells is not None]
    if len({len(cells) for _column, cells in kept}) > 1:
        raise UserError(_("The columns differ in length. Give every column one value for each row."))
    named = dict(zip(unique_names(column.name for column, _cells in kept), kept, strict=True))
    frame = pl.DataFrame([cells.alias(key) for key, (_column, cells) in named.items()])
    binary = [column.name for column in found if column.cells is None]
    return Table(
        name,
        frame,
        np.arange(1, frame.height + 1, dtype=np.int32),
        notices=(_("Columns of binary data were left out: {names}.").format(names=list_some(binary)),) * bool(binary),
        fractions=frozenset(key for key, (column, _cells) in named.items() if column.fractions),
        declared={key: Declaration(column.kind) for key, (column, _cells) in named.items() if column.kind},
    )


def table_from_columns(columns: Mapping[Any, Iterable[object]], name: str = "table") -> Table:
    """A table from values in memory. Its digest, which models save, is that of the JSON [names, columns]."""

    table = table_from_typed(columns, name)
    digest = hashlib.sha256(b"[%s,[" % msgspec.json.encode(table.names))
    for place, cells in enumerate(table.cells):
        line = cells.implode().to_frame("").write_ndjson()
        digest.update(b"," * bool(place) + line.removeprefix('{"":').removesuffix("}\n").encode())
    digest.update(b"]]")
    return replace(table, digest=digest.hexdigest())


def table_from_rows(rows: Iterable[object], name: str = "table") -> Table:
    """Each row is a dict of cells, or its cells in order, as in a file without a header. What a row lacks is a gap."""
    if isinstance(rows, np.ndarray) and rows.ndim in (1, 2) and rows.dtype != object and rows.size:
        if rows.dtype.names:
            return table_from_columns({key: rows[key] for key in rows.dtype.names}, name)
        array = np.asarray(rows) if isinstance(rows, np.matrix) else rows
        return replace(table_from_columns(dict(enumerate(array.reshape(len(rows), -1).T, 1)), name), has_header=False)
    rows = list(rows)
    keyed = [row if isinstance(row, Mapping) else dict(enumerate(as_cells(row), 1)) for row in rows]
    names = dict.fromkeys(key for row in keyed for key in row)
    table = table_from_columns({key: [row.get(key) for row in keyed] for key in names}, name)
    return replace(table, has_header=all(isinstance(row, Mapping) for row in rows))


def as_cells(values: object) -> Iterable[object]:
    """A lone value is one cell. So is a text, which would otherwise be taken letter by letter."""
    return values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
