"""What exports need to know of an input column, besides its arithmetic."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from engine.encoders.base import Encoder
from engine.encoders.category import CategoryEncoder
from engine.encoders.media import MediaEncoder
from engine.encoders.number import NumberEncoder
from engine.encoders.schema import Schema
from engine.encoders.text import TextEncoder
from engine.errors import UserError
from engine.language import _
from engine.readers.cells.cell_format import KIND_TITLES, CellFormat
from engine.readers.cells.runtime import GAP_WORDS, UNKNOWN, key_in, label_indices, read_label
from engine.readers.cells.values import read_numbers

ColumnEncoder = NumberEncoder | CategoryEncoder
"""Those whose cells every export can read."""


def exported_columns(encoders: Iterable[Encoder]) -> list[ColumnEncoder]:
    """The encoders that read cells. Any of another kind is refused by name."""
    columns = []
    for encoder in encoders:
        if isinstance(encoder, ColumnEncoder):
            columns.append(encoder)
        elif not isinstance(encoder, MediaEncoder):
            message = _("This format cannot read the column {name} ({kind}). Export the model as .nbmodel instead.")
            raise UserError(message.format(name=encoder.name, kind=_(KIND_TITLES[encoder.kind])))
    return columns


def text_inputs(schema: Schema) -> dict[int, str]:
    """By each text encoder's place in `column_inputs`, a name for its values. Two Inputs may take the same column."""
    names: dict[int, str] = {}
    for place, encoder in enumerate(schema.column_inputs):
        if isinstance(encoder, TextEncoder):
            name = encoder.name
            while name in names.values() or (name != encoder.name and name in schema.input_names):
                name += "_"
            names[place] = name
    return names


def in_table_order(schema: Schema) -> list[ColumnEncoder]:
    """Each column but texts once, since a network may take them in another order, or in several Inputs."""
    cells = (encoder for encoder in schema.inputs if not isinstance(encoder, TextEncoder))
    columns = {column.name: column for column in exported_columns(cells)}
    order = sorted(columns, key=int) if schema.by_position else dict.fromkeys((*schema.file_columns, *columns))
    return [columns[name] for name in order if name in columns]


def gap_codes(column: Encoder) -> list[float]:
    """The numbers, such as -999, that stand for a gap in this column."""
    if not isinstance(column, NumberEncoder) or not column.cell_format.missing:
        return []
    codes = read_numbers(
        pl.Series(column.cell_format.missing), column.kind, CellFormat(order=column.cell_format.order)
    ).values
    return codes[np.isfinite(codes)].tolist()


def category_spellings(column: CategoryEncoder) -> dict[str, int]:
    """For formats that can only compare text: the categories as saved, then the other usual ways to write each key."""
    cell_format, gap = column.cell_format, len(column.categories)
    indices = label_indices(column.categories, cell_format)
    keys = [key_in(label, cell_format) for label in column.categories]
    keys += [*(word[:1] for word in cell_format.initials), *sorted(GAP_WORDS.union(cell_format.missing))]
    variants = (text for key in keys for text in (key, key.upper(), key.title(), key.capitalize()))
    found = {text: read_label(text, indices, cell_format) for text in (*column.categories, *variants, "NaN")}
    return {text: gap if index is None else index for text, index in found.items() if index != UNKNOWN}


def problem_sentences(column: Encoder) -> dict[str, str]:
    return {name: problem.sentence(column.name) for name, problem in column.problems().items()}
