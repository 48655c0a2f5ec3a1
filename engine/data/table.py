"""A table as it was read: named columns of text, and the guesses that the reading took."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.errors import UserError
from engine.language import _, ngettext
from engine.readers.cells.cell_format import Kind, cell_text, is_fraction, label_key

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

    @property
    def rows(self) -> int:
        return self.cells.height

    @property
    def names(self) -> list[str]:
        return self.cells.columns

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


def table_from_columns(columns: Mapping[Any, Iterable[object]], name: str = "table") -> Table:
    """A table from values in memory: text, numbers, dates, or None for a gap."""
    import hashlib

    import polars as pl

    given = [list(values) for _name, values in columns.items()]
    texts = [[cell_text(value) or None for value in values] for values in given]
    if len({len(column) for column in texts}) > 1:
        raise UserError(_("The columns differ in length. Give every column one value for each row."))
    names = unique_names(str(key) for key in columns)
    cells = pl.DataFrame([pl.Series(key, column, dtype=pl.String) for key, column in zip(names, texts, strict=True)])
    digest = hashlib.sha256(msgspec.json.encode([names, texts])).hexdigest()
    fractions = frozenset(key for key, values in zip(names, given, strict=True) if any(map(is_fraction, values)))
    return Table(name, cells, np.arange(1, cells.height + 1, dtype=np.int32), digest=digest, fractions=fractions)


def table_from_rows(rows: Iterable[object], name: str = "table") -> Table:
    """Each row is a dict of cells, or its cells in order, as in a file without a header. What a row lacks is a gap."""
    rows = list(rows)
    keyed = [row if isinstance(row, Mapping) else dict(enumerate(as_cells(row), 1)) for row in rows]
    names = dict.fromkeys(key for row in keyed for key in row)
    table = table_from_columns({key: [row.get(key) for row in keyed] for key in names}, name)
    return replace(table, has_header=all(isinstance(row, Mapping) for row in rows))


def as_cells(values: object) -> Iterable[object]:
    """A lone value is one cell. So is a text, which would otherwise be taken letter by letter."""
    return values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
