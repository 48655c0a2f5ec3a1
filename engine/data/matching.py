"""Finds columns in a table: by name in any letter case or padding, and by position where there are no names."""

import difflib
from collections.abc import Iterable, Sequence

import numpy as np

from engine.data.cells.guessing import guess_values
from engine.data.cells.spelling import NUMBER_GAP_WORDS, Kind, Spelling, label_key
from engine.data.cells.values import gaps
from engine.data.schema import Schema
from engine.data.table import Table, list_some
from engine.errors import UserError
from engine.language import _


def find_columns(table: Table, wanted: Iterable[str]) -> tuple[str, ...]:
    """The table's names for columns that a user named by header, or else by 1-based position."""
    names = table.names
    by_key = {str(position): name for position, name in enumerate(names, 1)} | {label_key(name): name for name in names}
    found = []
    for text in wanted:
        if label_key(text) not in by_key:
            raise UserError(missing_message(table.name, [text], names))
        found.append(by_key[label_key(text)])
    return tuple(dict.fromkeys(found))


def match_columns(schema: Schema, table: Table, wanted: Sequence[str], are_targets: bool = False) -> list[str]:
    """The table's column for each of the model's `wanted` columns. Raises if one is missing."""
    if schema.by_position:
        return _numeric_columns(schema, table, wanted, are_targets)
    known = align_columns(schema.file_columns, schema.target_names, table)
    if missing := [name for name in wanted if label_key(name) not in known]:
        used = {known.get(label_key(name)) for name in (*schema.input_names, *schema.target_names)}
        raise UserError(missing_message(table.name, missing, [name for name in table.names if name not in used]))
    return [known[label_key(name)] for name in wanted]


def align_columns(file_columns: Sequence[str], targets: Sequence[str], table: Table) -> dict[str, str]:
    """The table's columns, by the label key of the training file's column that each stands for."""
    if table.has_header:
        return {label_key(name): name for name in table.names}
    for layout in (file_columns, [name for name in file_columns if name not in targets]):
        if len(layout) == len(table.names):
            return dict(zip(map(label_key, layout), table.names, strict=True))
    message = _(
        "{file} has no header and {found} columns, so they cannot be matched. "
        "Add a header, or give it the training file's {all} columns in their order, with or without the targets."
    )
    raise UserError(message.format(file=table.name, found=len(table.names), all=len(file_columns)))


def missing_message(file: str, missing: Sequence[str], present: Sequence[str]) -> str:
    by_key = {label_key(name): name for name in present}
    sentences = [_("{file} has no column named {names}.").format(file=file, names=list_some(missing))]
    for name in missing[:3]:
        for nearest in difflib.get_close_matches(label_key(name), by_key, n=1, cutoff=0.5):
            hint = _("The nearest match for {name} is {nearest}.")
            sentences.append(hint.format(name=name, nearest=by_key[nearest]))
    if len(sentences) == 1 and present:
        sentences.append(_("It has: {names}.").format(names=list_some(present)))
    return " ".join([*sentences, _("Correct the name, or add the column.")])


def _numeric_columns(schema: Schema, table: Table, wanted: Sequence[str], are_targets: bool) -> list[str]:
    """An imported model's inputs are the first numeric columns, and its targets the ones after them."""
    names = table.names
    if len(names) != len(schema.inputs):
        names = [name for name in names if _holds_numbers(table, name)]
    first = len(schema.inputs) if are_targets else 0
    if len(names) < first + len(wanted):
        message = _("The model needs {needed} numeric columns, in order, and {file} has {found}. Add the rest.")
        raise UserError(message.format(needed=first + len(wanted), file=table.name, found=len(names)))
    return names[first : first + len(wanted)] if first else schema.by_slot(names)


def _holds_numbers(table: Table, name: str) -> bool:
    """An empty column counts, or one row with a gap would shift every later column."""
    cells = table.cells[name]
    reading = guess_values(cells, table)
    if reading is None:
        return bool(np.all(gaps(cells, Kind.CATEGORY, Spelling(missing=tuple(NUMBER_GAP_WORDS)))))
    return reading.kind is Kind.NUMBER
