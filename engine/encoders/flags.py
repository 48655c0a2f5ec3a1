"""What makes a row's answer less sure, and the words for it."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import polars as pl

from engine.arrays import Rows
from engine.data.table import Table, list_some
from engine.language import N_, _, ngettext, quoted

_MOST_NAMED = 20


class Problem(Enum):
    UNSEEN = N_("{column} has a value that training never saw.")
    RARE = N_("{column} has a value that training saw rarely or never.")
    FOREIGN = N_("{column} has no word that the model knows.")
    UNREADABLE = N_("{column} cannot be read, and counts as a gap.")
    MISFIT = N_("{column} is not written as it was in training. Check that it was read right.")
    GAP = N_("{column} is empty, and it never was in training.")
    FAR = N_("{column} is far outside the training range.")

    def sentence(self, column: str) -> str:
        return _(self.value).format(column=column)


class Flag(NamedTuple):
    """`rows` are positions among the encoded rows, and `column` is named as in their table."""

    problem: Problem
    column: str
    rows: Rows


def flag_notices(flags: Sequence[Flag], table: Table, rows: Rows | None) -> list[str]:
    """One sentence for each flag, with examples and their place in the file."""
    notices = []
    for flag in flags[:_MOST_NAMED]:
        places = flag.rows if rows is None else rows[flag.rows]
        cells = table.cells[flag.column].gather(places[:200]).drop_nulls().unique(maintain_order=True)
        where = ngettext(
            "{problem} This affects {count} row ({place}).",
            "{problem} This affects {count} rows ({place}).",
            len(places),
        )
        notice = where.format(problem=flag.problem.sentence(flag.column), count=len(places), place=table.place(places))
        if len(cells):
            examples = list_some([quoted(text[:30]) for text in cells.head(3)])
            notice = _("{notice} For example: {cells}.").format(notice=notice, cells=examples)
        notices.append(notice)
    if rest := list(dict.fromkeys(flag.column for flag in flags[_MOST_NAMED:])):
        notices.append(_("Rows are also flagged for {names}.").format(names=list_some(rest)))
    return notices


def row_notices(flags: Sequence[Flag], rows: int) -> pl.Series:
    """Each row's sentences, or null if it has none."""
    notices = pl.Series("notice", [None], dtype=pl.String).new_from_index(0, rows)
    for flag in flags:
        earlier = (notices.gather(flag.rows) + " ").fill_null("")
        notices.scatter(flag.rows, earlier + flag.problem.sentence(flag.column))
    return notices
