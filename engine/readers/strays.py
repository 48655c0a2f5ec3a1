"""Stray cells: the few that a slip of the hand leaves far below a sheet's table, or far to its right."""

from collections.abc import Sequence
from itertools import pairwise

GAP = 1000
"""So many empty rows or columns part a table from strays."""
MOST_STRAYS = 10


def table_end(places: Sequence[int]) -> int:
    """The last row or column of the table, given that of each filled cell."""
    last = sorted(places)[max(len(places) // 2, len(places) - MOST_STRAYS - 1) :]
    return next((place for place, after in pairwise(last) if after - place > GAP), max(last, default=0))
