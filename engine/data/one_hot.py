"""Sibling 0/1 columns that spell one class, such as grade_a, grade_b and grade_c, as a single target."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.data.profile import Column
from engine.data.split_order import FEWEST_TO_SPLIT
from engine.data.table import Table
from engine.readers.cells.runtime import label_key

_SEPARATORS = "_-.:= "
_UNNAMED = "class"
_ON = ("1", "1.0", "1,0", "true", "истина")
_FEWEST_OVERLAPS = 10
"""Columns that independence would set together less often than this may exclude each other by chance."""


def find_siblings(table: Table, columns: Sequence[Column], name: str) -> tuple[list[str], bool]:
    """The 0/1 columns, `name` among them, of which no row sets two, and whether each labelled row sets one.

    They share the start of their names, or else stand side by side. The list is empty if there are no others.
    """
    at = table.names.index(name)
    if table.rows < FEWEST_TO_SPLIT or not _is_flag(columns[at]):
        return [], False
    for stem in _stems(name):
        named = [column.name for column in columns if column.name.startswith(stem) and _is_flag(column)]
        flags = [_is_set(table, one) for one in named]
        if len(named) > 1 and (count := sum(flags, np.zeros(table.rows, np.int32))).max() == 1:
            own = _is_set(table, name)
            whole = _covers(table, name, count > 0)
            if whole or own.mean() * (count.sum() - own.sum()) >= _FEWEST_OVERLAPS:
                return named, whole
    taken, ends = _is_set(table, name), []
    for side in (columns[:at][::-1], columns[at + 1 :]):
        ends.append(0)
        for column in side:
            if not _is_flag(column) or ((flag := _is_set(table, column.name)) & taken).any():
                break
            taken, ends[-1] = taken | flag, ends[-1] + 1
    whole = any(ends) and _covers(table, name, taken)
    return (table.names[at - ends[0] : at + ends[1] + 1], True) if whole else ([], False)


def class_names(siblings: Sequence[str]) -> tuple[str, list[str]]:
    """The name of the one column that the siblings stand for, and the class of each."""
    stem = max((stem for stem in ("", *_stems(siblings[0])) if all(one.startswith(stem) for one in siblings)), key=len)
    name, classes = stem.rstrip(_SEPARATORS), [one[len(stem) :] for one in siblings]
    return (name, classes) if len(name) > 2 and all(classes) else (_UNNAMED, list(siblings))


def siblings_called(table: Table, columns: Sequence[Column], name: str) -> list[str]:
    """The siblings that stand for a column of this name, which the table itself lacks."""
    judged: set[str] = set()
    for column in reversed(columns):
        if column.name not in judged and (name == _UNNAMED or column.name.startswith(name)):
            siblings, whole = find_siblings(table, columns, column.name)
            if whole and class_names(siblings)[0] == name:
                return siblings
            judged.update(siblings)
    return []


def with_class_column(table: Table, name: str, classes: Sequence[str]) -> Table:
    """The table with the column `name` added, if it lacks that and has a 0/1 column for each class instead."""
    by_key = {label_key(one): one for one in table.names}
    if label_key(name) in by_key or not classes:
        return table
    for one in table.names:
        if one.startswith(name) and (rest := one[len(name) :].lstrip(_SEPARATORS)) != one[len(name) :]:
            by_key[label_key(rest)] = one
    # New data may have no row, and so no column, of some class.
    present = [label for label in classes if label_key(label) in by_key]
    if len(present) < 2:
        return table
    flags = np.array([_is_set(table, by_key[label_key(label)]) for label in present])
    labels = pl.Series(name, present).gather(flags.argmax(axis=0)).set(pl.Series(flags.sum(axis=0) != 1), None)
    return replace(table, cells=table.cells.with_columns(labels))


def _stems(name: str) -> list[str]:
    return [name[:end] for end, letter in enumerate(name, 1) if letter in _SEPARATORS]


def _is_flag(column: Column) -> bool:
    words = {label.casefold() for label in column.labels}
    is_word = words in ({"true", "false"}, {"истина", "ложь"})
    return column.distinct == 2 and (is_word or (column.low, column.high) == (0, 1))


def _is_set(table: Table, name: str) -> NDArray[np.bool_]:
    cells = table.cells[name]
    on = [text for text in cells.drop_nulls().unique() if re.sub(r"0+$", "0", text.strip().casefold()) in _ON]
    return cells.is_in(on).fill_null(False).to_numpy()


def _covers(table: Table, name: str, any_set: NDArray[np.bool_]) -> bool:
    return bool((any_set | table.cells[name].is_null().to_numpy()).all())
