"""What exports need to know of an input column, besides its arithmetic."""

import numpy as np
import polars as pl

from engine.encoders.flags import Problem
from engine.encoders.schema import CategoryInput, ColumnInput, NumberInput, Schema
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.runtime import GAP_WORDS, UNKNOWN, key_in, label_indices, read_label
from engine.readers.cells.values import read_numbers


def in_table_order(schema: Schema) -> list[ColumnInput]:
    """An imported model's inputs are named by position, and its network may take them in another order."""
    columns = list(schema.column_inputs)
    return sorted(columns, key=lambda column: int(column.name)) if schema.by_position else columns


def is_date(column: ColumnInput) -> bool:
    return isinstance(column, NumberInput) and column.kind is Kind.DATE


def gap_codes(column: ColumnInput) -> list[float]:
    """The numbers, such as -999, that stand for a gap in this column."""
    if isinstance(column, CategoryInput) or not column.spelling.missing:
        return []
    codes = read_numbers(
        pl.Series(column.spelling.missing), column.kind, CellFormat(order=column.spelling.order)
    ).values
    return codes[np.isfinite(codes)].tolist()


def category_spellings(column: CategoryInput) -> dict[str, int]:
    """For formats that can only compare text: the categories as saved, then the other usual ways to write each key."""
    spelling, gap = column.spelling, len(column.categories)
    indices = label_indices(column.categories, spelling)
    keys = [key_in(label, spelling) for label in column.categories]
    keys += [*(word[:1] for word in spelling.initials), *sorted(GAP_WORDS.union(spelling.missing))]
    variants = (text for key in keys for text in (key, key.upper(), key.title(), key.capitalize()))
    found = {text: read_label(text, indices, spelling) for text in (*column.categories, *variants, "NaN")}
    return {text: gap if index is None else index for text, index in found.items() if index != UNKNOWN}


def problem_sentences(column: ColumnInput) -> dict[str, str]:
    """The notices that `predict` can give for this column."""
    if isinstance(column, CategoryInput):
        problems = {"unknown": Problem.RARE if column.pooled else Problem.UNSEEN}
        expects_gaps = column.gap_flag
    else:
        problems = {"unknown": Problem.UNREADABLE, "misfit": Problem.MISFIT, "far": Problem.FAR}
        expects_gaps = not column.complete
    problems |= {} if expects_gaps else {"gap": Problem.GAP}
    return {name: problem.sentence(column.name) for name, problem in problems.items()}
