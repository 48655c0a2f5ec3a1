"""Collecting the rows under the header: fitting ragged ones, and setting aside those that are not data."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.data.table import Overlong, list_some, name_lines, unique_names
from engine.language import N_, _
from engine.readers.cells.cell_format import Declaration
from engine.readers.cells.inference import file_marks
from engine.readers.cells.runtime import label_key
from engine.readers.dialect import Record
from engine.readers.layout import Layout, extent, is_value
from engine.readers.totals import fill_group_labels, find_totals

_BLANK = N_("Blank rows were skipped ({place}).")
_REPEATED_HEADER = N_("The header appears again among the rows, and was set aside ({place}).")
_NOTE = N_("Titles or notes among the rows were set aside ({place}).")
_TOTALS = N_("Rows of totals were set aside ({place}).")
_SHORT = N_("Rows with too few cells were filled up with gaps at the end ({place}).")
_PADDED = N_("Rows with extra empty cells were closed up to fit the columns ({place}).")
_LONG = N_(
    "Rows with more cells than there are columns were set aside ({place}). "
    "Put quotes around cells that hold the separator."
)
_BETWEEN_CELLS = " | "


class Contents(NamedTuple):
    cells: pl.DataFrame
    lines: NDArray[np.int32]
    overlong: Overlong | None
    marks: str
    """The decimal marks that the first rows show beyond doubt."""
    declared: dict[str, Declaration]
    short_names: dict[str, str]
    totals: tuple[int, ...]
    notices: list[str]
    """What was mended or set aside."""


class Body:
    """Takes the rows piece by piece, as records or as frames of `schema`."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.schema = pl.Schema({str(index): pl.String() for index in range(layout.width)})
        self._frames: list[pl.DataFrame] = []
        self._lines: list[NDArray[np.int32]] = []
        self._events: dict[str, list[int]] = {}
        self._overlong: list[pl.DataFrame] = []
        first_cells = [row.cells[0] for row in layout.body if extent(row.cells) > 1 and row.cells[0]]
        self._starts_with_values = 2 * sum(map(is_value, first_cells)) > len(first_cells)
        self.add_records(layout.body)

    def add_frame(self, frame: pl.DataFrame, lines: NDArray[np.int32]) -> None:
        self._frames.append(frame)
        self._lines.append(lines)

    def add_records(self, records: list[Record]) -> None:
        width = self.layout.width
        overlong: list[Record] = []
        fitted = (record if len(record.cells) == width else self._fit(record, overlong) for record in records)
        kept = [record for record in fitted if record]
        self.add_frame(self._frame_of(kept), np.array([record.line for record in kept], dtype=np.int32))
        if overlong:
            self._overlong.append(self._frame_of(overlong))

    def finish(self, decimal: str | None) -> Contents:
        """`decimal` is the user's choice of the decimal mark, if any."""
        frame, lines = pl.concat(self._frames, rechunk=False), np.concatenate(self._lines)
        self._frames.clear()
        keep = np.ones(len(lines), dtype=bool)
        for event, rows in self._rows_that_are_not_data(frame).items():
            self._events.setdefault(event, []).extend(lines[rows].tolist())
            keep[rows] = False
        if not keep.all():
            frame, lines = frame.filter(keep), lines[keep]
        marks = file_marks(frame)
        places: tuple[int, ...] = ()
        if not self.layout.declarations and (totals := find_totals(frame, decimal or marks[:1] or ".")).any():
            self._events[_TOTALS] = lines[totals].tolist()
            places = tuple(np.flatnonzero(totals).tolist())
            frame, lines = fill_group_labels(frame, totals).filter(~totals), lines[~totals]
        last_line = lines[-1] if len(lines) else 0
        self._events[_BLANK] = [line for line in self._events.get(_BLANK, []) if line < last_line]
        notices = [_(event).format(place=name_lines(sorted(found))) for event, found in self._events.items() if found]
        names, renamed = self._names(frame, self.layout.header)
        short = self._names(frame, self.layout.main_row)[0] if self.layout.main_row else {}
        short_names = {name: names[key] for key, name in short.items() if key in names}
        overlong = None
        if self._overlong:
            cells = _with_rest_in_last(pl.concat(self._overlong), names)
            overlong = Overlong(cells, np.array(self._events[_LONG], dtype=np.int32))
        frame = pl.DataFrame([frame[key].alias(name) for key, name in names.items()])
        declared = {
            names[key]: one for key, one in zip(self.schema, self.layout.declarations, strict=False) if key in names
        }
        return Contents(
            frame, lines, overlong, marks, declared, short_names, places, [*self.layout.notices, *renamed, *notices]
        )

    def _frame_of(self, records: list[Record]) -> pl.DataFrame:
        columns = zip(*(record.cells for record in records), strict=True) if records else [()] * self.layout.width
        series = [
            pl.Series(name, [cell or None for cell in column], dtype=pl.String)
            for name, column in zip(self.schema, columns, strict=True)
        ]
        return pl.DataFrame(series)

    def _fit(self, record: Record, overlong: list[Record]) -> Record | None:
        cells, width = record.cells, self.layout.width
        used = extent(cells)
        named = extent(self.layout.header.cells) if self.layout.header else width
        fitted, event = (cells + [""] * width)[:width], None
        if not used:
            event = _BLANK
        elif len(cells) == 1 and not is_value(cells[0]):
            event = _NOTE
        elif len(cells) < named:
            event = _SHORT
        elif used > width:
            fitted = [cell for cell in cells if cell]
            event = _PADDED if len(fitted) == width else _LONG
        if event:
            self._events.setdefault(event, []).append(record.line)
        if event == _LONG:
            overlong.append(Record(record.line, [*cells[: width - 1], _BETWEEN_CELLS.join(cells[width - 1 : used])]))
        return None if event in (_BLANK, _NOTE, _LONG) else Record(record.line, fitted)

    def _rows_that_are_not_data(self, frame: pl.DataFrame) -> dict[str, list[int]]:
        first, *others = frame.get_columns()
        bare = np.zeros(frame.height, dtype=bool)
        if all(column.has_nulls() for column in others):
            bare = ~bare
            for column in others:
                bare &= column.is_null().to_numpy()
        blank = bare & first.is_null().to_numpy()
        repeats = [row for header in self.layout.header_rows for row in _repeats(header, frame)]
        lone = np.flatnonzero(bare & ~blank).tolist() if len(others) > 1 else []
        before_headers = {row - 1 for row in repeats}
        notes = [
            row
            for row, text in zip(lone, first.gather(lone), strict=True)
            if not is_value(text)
            and (self._starts_with_values or row in before_headers or (row and blank[row - 1] and " " in text))
        ]
        if not others and len(first) and first[-1] == "```":
            notes.append(len(first) - 1)
        return {_BLANK: np.flatnonzero(blank).tolist(), _REPEATED_HEADER: repeats, _NOTE: notes}

    def _names(self, frame: pl.DataFrame, header: Record | None) -> tuple[dict[str, str], list[str]]:
        """The name of each column of `schema`, but for those with neither name nor cells."""
        written = ((header.cells if header else []) + [""] * frame.width)[: frame.width]
        used = [bool(name) or cells.null_count() < len(cells) for name, cells in zip(written, frame, strict=True)]
        if not header:
            last = max((index for index, filled in enumerate(used) if filled), default=0)
            used = [index <= last for index in range(frame.width)]
        kept = [name for name, keep in zip(written, used, strict=True) if keep]
        names = unique_names(kept)
        keys = (key for key, keep in zip(self.schema, used, strict=True) if keep)
        changed = [new for old, new in zip(kept, names, strict=True) if label_key(old) != label_key(new)]
        message = _("Columns whose name was empty, repeated or unusable were named: {names}.")
        notices = [message.format(names=list_some(changed))] if changed and header else []
        return dict(zip(keys, names, strict=True)), notices


def _with_rest_in_last(frame: pl.DataFrame, names: dict[str, str]) -> pl.DataFrame:
    """Cells keep their order under the named columns, and the last of those takes all that are left."""
    last = len(names) - 1
    rest = frame.select(pl.concat_str(frame.columns[last:], separator=_BETWEEN_CELLS, ignore_nulls=True))
    columns = [*frame.get_columns()[:last], rest.to_series()]
    return pl.DataFrame([cells.alias(name) for cells, name in zip(columns, names.values(), strict=False)])


def _repeats(header: Record, frame: pl.DataFrame) -> list[int]:
    names = [(column, name) for column, name in enumerate(header.cells[: frame.width]) if name]
    # A header of numbers could equal a real row.
    if all(is_value(name) for _column, name in names):
        return []
    rows = pl.Series(dtype=pl.UInt32)
    for step, (column, name) in enumerate(names):
        cells = frame.to_series(column)
        rows = rows.filter(cells.gather(rows) == name) if step else (cells == name).arg_true()
        if rows.is_empty():
            break
    return rows.to_list()
