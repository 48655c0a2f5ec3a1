"""Joining a header of several rows, whose upper cells name groups of columns, into one name for each column."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import zip_longest


def join_names(rows: Sequence[list[str]]) -> list[str]:
    """If the last row names every column, only the names that it repeats take those of their groups."""
    joined, last = _with_groups(rows), rows[-1]
    if len(last) < len(joined) or any(name and not own for name, own in zip(joined, last, strict=False)):
        return joined
    copies = Counter(last)
    return [own if copies[own] == 1 else name for name, own in zip(joined, last, strict=True)]


def _with_groups(rows: Sequence[list[str]]) -> list[str]:
    """A group's name stands in its first column, and holds until the next one or the end of the group above it."""
    names: list[str] = []
    groups = [""] * len(rows)
    for cells in zip_longest(*rows, fillvalue=""):
        # A column is in the groups of its left neighbour, down to the first row in which it says something else.
        first = next((level for level, cell in enumerate(cells) if cell and cell != groups[level]), None)
        if first is None:
            names.append(" ".join(dict.fromkeys(filter(None, cells))))
            continue
        groups[first:] = cells[first:]
        names.append(" ".join(dict.fromkeys(filter(None, groups))))
    return names


def count_unnamed(names: list[str], columns: Collection[int]) -> int:
    """How many of these columns have no name, or share it with another."""
    written = [names[column] if column < len(names) else "" for column in columns]
    copies = Counter(written)
    return sum(not name or copies[name] > 1 for name in written)
