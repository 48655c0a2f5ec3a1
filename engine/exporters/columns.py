"""What exports need to know of an input column, besides its arithmetic."""

import numpy as np
import polars as pl

from engine.encoders.flags import Problem
from engine.encoders.schema import CategoryInput, ColumnInput, NumberInput, Schema
from engine.readers.cells.cell_format import GAP_WORDS, CellFormat, Kind, label_key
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


def category_keys(column: CategoryInput) -> dict[str, int]:
    """The index for each `label_key` that the column knows, the words for a gap included."""
    known = {label_key(label): index for index, label in enumerate(column.categories)}
    return known | dict.fromkeys(sorted(GAP_WORDS.union(column.spelling.missing)), len(column.categories))


def category_spellings(column: CategoryInput) -> dict[str, int]:
    """For formats that can only compare text: the categories as saved, then the other usual ways to write each key."""
    keys = category_keys(column)
    variants = (text for key in keys for text in (key, key.upper(), key.title(), key.capitalize()))
    return {text: keys[key] for text in (*column.categories, *variants, "NaN") if (key := label_key(text)) in keys}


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
