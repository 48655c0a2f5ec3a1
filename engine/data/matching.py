"""Finds columns in a table: by name in any letter case or padding, and by position where there are no names."""

import difflib
from collections.abc import Iterable, Sequence

from engine.data.table import Table, list_some
from engine.errors import UserError
from engine.language import _
from engine.readers.cells.runtime import label_key, match_names
from engine.readers.suffixes import CLASS_COLUMN


def find_columns(table: Table, wanted: Iterable[str]) -> tuple[str, ...]:
    """The table's names for columns that a user named by header, or else by 1-based position."""
    names = table.names
    by_position = {str(position): name for position, name in enumerate(names, 1)}
    exact, found = set(names), []
    for text in wanted:
        name = text if text in exact else match_names([text], names).get(text) or by_position.get(label_key(text))
        name = name or table.short_names.get(text)
        if name is None:
            raise UserError(missing_message(table.name, [text], names))
        found.append(name)
    return tuple(dict.fromkeys(found))


def align_columns(file_columns: Sequence[str], targets: Sequence[str], table: Table) -> dict[str, str]:
    """The table's columns, by the name of the training file's column that each stands for."""
    if table.folder and len(targets) == 1 and CLASS_COLUMN in table.names:
        # A folder's classes stand for the target, whatever a table of labels called it.
        return {targets[0]: CLASS_COLUMN} | match_names(file_columns, table.names)
    if table.has_header:
        by_short_name = {name: table.short_names[name] for name in file_columns if name in table.short_names}
        return max(match_names(file_columns, table.names), by_short_name, key=len)
    for layout in (file_columns, [name for name in file_columns if name not in targets]):
        if len(layout) == len(table.names):
            return dict(zip(layout, table.names, strict=True))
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
