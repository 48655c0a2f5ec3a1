"""Encodes one row in microseconds. Its cells are read exactly as a file of that row would be."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from engine.data.matching import missing_message
from engine.encoders.flags import Problem, usual_range
from engine.encoders.schema import OTHER, CategoryInput, NumberInput, Schema, cycle_position, scale_numbers
from engine.encoders.transform import saved_cells
from engine.errors import UserError
from engine.language import _
from engine.readers.cells.cell_format import CellFormat
from engine.readers.cells.runtime import label_indices, match_names, read_label, read_value
from engine.readers.cells.saved import adapt_to_row


class RowEncoder:
    """Make one for a schema and keep it. A row's *values* are one number, day count or category index per input."""

    def __init__(self, schema: Schema) -> None:
        if schema.media:
            raise UserError(_("This model takes files, not rows. Give it a file or a folder."))
        self._schema = schema
        self._columns = schema.column_inputs
        self._kinds = [saved_cells(column).kind for column in self._columns]
        self._formats = [saved_cells(column).format for column in self._columns]
        self._indices = {
            column.name: label_indices(column.categories, column.spelling)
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
        cells = self._cells(row)
        formats = adapt_to_row([cell for _name, cell in cells], self._kinds, self._formats)
        for column, (name, cell), spelling in zip(self._columns, cells, formats, strict=True):
            value, problems = (
                _number(column, cell, spelling) if isinstance(column, NumberInput) else self._index(column, cell)
            )
            values.append(value)
            if problems:
                notices += [problem.sentence(name) for problem in problems]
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
            given = {str(name): cell for name, cell in row.items()}
        found = match_names(tuple(dict.fromkeys((*self._schema.file_columns, *self._schema.input_names))), given)
        if missing := [column.name for column in self._columns if column.name not in found]:
            raise UserError(missing_message(_("The row"), missing, list(given)))
        return [(found[column.name], given[found[column.name]]) for column in self._columns]

    def _index(self, column: CategoryInput, cell: object) -> tuple[float, list[Problem]]:
        index = read_label(cell, self._indices[column.name], column.spelling)
        if index is None:
            return len(column.categories), [] if column.gap_flag else [Problem.GAP]
        return index, [] if index != OTHER else [Problem.RARE if column.pooled else Problem.UNSEEN]


def read_number(column: NumberInput, cell: object) -> tuple[float, Problem | None]:
    """A cell on its own, and the first of its problems."""
    value, problems = _number(column, cell, *adapt_to_row([cell], [column.kind], [saved_cells(column).format]))
    return value, next(iter(problems), None)


def _number(column: NumberInput, cell: object, spelling: CellFormat) -> tuple[float, list[Problem]]:
    value, fault = read_value(cell, column.kind, spelling)
    if fault == "unreadable":
        return value, [Problem.UNREADABLE]
    if fault == "gap":
        return value, [Problem.GAP] if column.complete else []
    low, high = usual_range(column)
    problems = [Problem.MISFIT] if fault else []
    return value, problems if low <= value <= high else [*problems, Problem.FAR]
