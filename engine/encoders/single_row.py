"""Encodes one row in microseconds. A plain cell is read directly, and any other exactly as it would be in a table."""

import datetime
import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.data.matching import missing_message
from engine.encoders.flags import Problem, usual_range
from engine.encoders.schema import OTHER, CategoryInput, NumberInput, Schema, cycle_position, scale_numbers
from engine.errors import UserError
from engine.language import _
from engine.readers.cells.cell_format import (
    GAP_WORDS,
    CellFormat,
    Kind,
    cell_text,
    is_fraction,
    label_indices,
    label_key,
)
from engine.readers.cells.values import read_numbers, respell

_PLAIN = {mark: re.compile(rf"-?[0-9]{{1,100}}(?:[{mark}][0-9]+)?") for mark in ".,"}
_PLAIN_DATE = re.compile(r"(?:19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}")
_EPOCH = datetime.date(1970, 1, 1)
_key = lru_cache(maxsize=65_536)(label_key)


class RowEncoder:
    """Make one for a schema and keep it. A row's *values* are one number, day count or category index per input."""

    def __init__(self, schema: Schema) -> None:
        if schema.media:
            raise UserError(_("This model takes files, not rows. Give it a file or a folder."))
        self._schema = schema
        self._columns = schema.column_inputs
        self._indices = {
            column.name: label_indices(column.categories)
            for column in self._columns
            if isinstance(column, CategoryInput)
        }
        slots = [
            (index, slot)
            for index, column in enumerate(self._columns)
            for slot in (column.slots if isinstance(column, NumberInput) else [None])
        ]
        self._sources = np.array([index for index, _slot in slots])
        self._centres = np.array([slot.centre if slot else 0.0 for _index, slot in slots])
        self._scales = np.array([slot.scale if slot else 1.0 for _index, slot in slots])
        self._cycles = [(place, slot.cycle) for place, (_index, slot) in enumerate(slots) if slot and slot.cycle]

    def read(self, row: Mapping[str, object]) -> tuple[list[float], list[str]]:
        """The row's values, and a sentence for each of its problems."""
        values, notices = [], []
        for column, (name, cell) in zip(self._columns, self._cells(row), strict=True):
            value, problem = read_number(column, cell) if isinstance(column, NumberInput) else self._index(column, cell)
            values.append(value)
            if problem:
                notices.append(problem.sentence(name))
        return values, notices

    def encode(self, values: Sequence[Sequence[float]] | NDArray[np.float64]) -> NDArray[np.float32]:
        """The slots of rows of values, as `encode_inputs` gives them."""
        numbers = np.asarray(values, np.float64)[:, self._sources]
        for place, cycle in self._cycles:
            numbers[:, place] = cycle_position(numbers[:, place], cycle)
        slots = scale_numbers(numbers, self._centres, self._scales).astype(np.float32, order="C")
        if self._schema.shape:
            slots[np.isnan(slots)] = 0
        return slots

    def _cells(self, row: Mapping[str, object]) -> list[tuple[str, object]]:
        if self._schema.by_position:
            if len(row) != len(self._columns):
                message = _("The model takes {needed} numbers, in order, and the row has {found}.")
                raise UserError(message.format(needed=len(self._columns), found=len(row)))
            return self._schema.by_slot(list(row.items()))
        try:
            return [(column.name, row[column.name]) for column in self._columns]
        except KeyError:
            by_key = {_key(str(name)): (name, cell) for name, cell in row.items()}
        if missing := [column.name for column in self._columns if _key(column.name) not in by_key]:
            raise UserError(missing_message(_("The row"), missing, [str(name) for name in row]))
        return [by_key[_key(column.name)] for column in self._columns]

    def _index(self, column: CategoryInput, cell: object) -> tuple[float, Problem | None]:
        key = _key(cell_text(cell))
        if key in GAP_WORDS or key in column.spelling.missing:
            return len(column.categories), None if column.gap_flag else Problem.GAP
        index = self._indices[column.name].get(key, OTHER)
        return index, None if index != OTHER else Problem.RARE if column.pooled else Problem.UNSEEN


def read_number(column: NumberInput, cell: object) -> tuple[float, Problem | None]:
    spelling, text = column.spelling, cell_text(cell)
    if is_fraction(cell):
        text = text.replace(".", spelling.decimal)
    if column.kind is Kind.NUMBER and not spelling.missing and _PLAIN[spelling.decimal].fullmatch(text):
        value, unreadable = float(text.replace(",", ".")), False
    else:
        value, unreadable = _read_cell(text, column.kind, spelling)
    if math.isnan(value):
        return value, Problem.UNREADABLE if unreadable else Problem.GAP if column.complete else None
    low, high = usual_range(column)
    return value, None if low <= value <= high else Problem.FAR


@lru_cache(maxsize=16_384)
def _read_cell(text: str, kind: Kind, spelling: CellFormat) -> tuple[float, bool]:
    if kind is Kind.DATE and not spelling.missing and _PLAIN_DATE.fullmatch(text):
        try:
            return (datetime.date.fromisoformat(text) - _EPOCH).days, False
        except ValueError:
            return math.nan, True
    cells = pl.Series([text or None], dtype=pl.String)
    values, unreadable = read_numbers(cells, kind, respell(cells, kind, spelling))
    return float(values[0]), bool(unreadable[0])
