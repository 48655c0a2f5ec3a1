"""Chooses the split whose score new data will repeat: one that keeps related rows on one side.

It looks at every column, input or not, and samples with a fixed seed. So only the data and the target sway it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from engine.arrays import Rows
from engine.data.choices import SplitSettings
from engine.data.copies import columns_of_copies, has_frequent_copies, most_varied, row_hashes, without_row_numbers
from engine.data.groups import Grouping, find_grouping
from engine.data.leaks import Values
from engine.data.near_duplicates import near_duplicates
from engine.data.profile import Column
from engine.data.row_sample import RowSample, sample_size
from engine.data.split_order import DEFAULT_CONTROL, DEFAULT_VALIDATION, FEWEST_TO_SPLIT
from engine.data.table import Table
from engine.data.timeline import Clock, find_clocks, read_moments, runs_in_file_order, strongest_clock
from engine.language import _


@dataclass(frozen=True, eq=False)
class SplitProblem:
    """A table and its labelled `rows`. `answers` holds the first target of every row; an autoencoder has none."""

    table: Table
    columns: Sequence[Column]
    targets: Sequence[str]
    rows: Rows
    answers: Values | None
    classifies: bool

    @property
    def others(self) -> list[Column]:
        files = self.table.files
        skipped = {*self.targets, *((files.column, *files.bookkeeping) if files else ())}
        return [column for column in self.columns if column.name not in skipped]

    def sample(self, rows: Rows) -> RowSample:
        assert self.answers is not None
        return RowSample(self.table, self.others, rows, self.answers, self.classifies)


def automatic_split(problem: SplitProblem, settings: SplitSettings) -> tuple[SplitSettings, list[str]]:
    """The settings with the method that was found. They come back as they are if the rows are unrelated."""
    table = problem.table
    if len(problem.rows) < FEWEST_TO_SPLIT:
        return settings, []
    compared, variants = _copy_columns(problem)
    settings = replace(settings, alike=variants)
    if problem.answers is None or (table.files and not problem.others) or table.folder:
        return settings, []
    sample = problem.sample(_without_copies(problem.sample(problem.rows), compared))
    grouping, clocks = find_grouping(sample), find_clocks(table, problem.others)
    clock = strongest_clock(sample, clocks)
    if grouping and clock:
        grouping, clock = _reconciled(problem, sample, grouping, clock)
    if grouping:
        name = grouping.column.name
        alike = (*variants, name) if table.files else (name,)
        settings = replace(settings, group=name) if grouping.is_key else replace(settings, alike=alike)
    if not clock and (clocks or grouping or not runs_in_file_order(sample)):
        return settings, []
    if problem.classifies and _parts_classes(sample, clock):
        message = _(
            "The classes follow one another in time, so the latest rows cannot test them all. "
            "The rows were shuffled instead, and later rows may score worse."
        )
        return settings, [message] if clock else []
    return _sorted_by(clock, settings), []


def _copy_columns(problem: SplitProblem) -> tuple[Sequence[Column], tuple[str, ...]]:
    """The columns in which copies agree, and their names if a shuffle would not keep those copies together."""
    table = problem.table
    if files := table.files:
        return [problem.columns[table.names.index(files.column)]], (files.column,) if _has_variants(problem) else ()
    compared = columns_of_copies(table, problem.columns, problem.targets)
    differ = len(compared) < len(without_row_numbers(table, problem.columns)) or has_frequent_copies(table, compared)
    return compared, tuple(column.name for column in compared) if differ else ()


def in_time_order(problem: SplitProblem, settings: SplitSettings) -> SplitSettings:
    """The settings with the likeliest time column to sort by, if there is any."""
    clocks = find_clocks(problem.table, problem.others)
    telling = len(clocks) > 1 and problem.answers is not None and strongest_clock(problem.sample(problem.rows), clocks)
    return _sorted_by(telling or next(iter(clocks), None), settings)


def _sorted_by(clock: Clock | None, settings: SplitSettings) -> SplitSettings:
    first, *parts = [column.name for column in clock] if clock else [""]
    return replace(settings, in_order=True, order=first or None, order_parts=tuple(parts))


def _has_variants(problem: SplitProblem) -> bool:
    rows = np.sort(np.random.default_rng(0).permutation(problem.rows)[: sample_size(len(problem.rows))])
    classes = problem.answers[rows] if problem.answers is not None and problem.classifies else np.zeros(len(rows))
    return bool((near_duplicates(problem.table, rows, classes.astype(np.int64)) != np.arange(len(rows))).any())


def _without_copies(sample: RowSample, compared: Sequence[Column]) -> Rows:
    """A copy shares its original's date and target and every key, and would pass for evidence of each."""
    cells = (sample.table.cells[column.name].gather(sample.rows) for column in most_varied(compared))
    originals = sample.rows[np.unique(row_hashes(cells, len(sample.rows)), return_index=True)[1]]
    return np.sort(originals if len(originals) >= FEWEST_TO_SPLIT else sample.rows)


def _reconciled(
    problem: SplitProblem, sample: RowSample, grouping: Grouping, clock: Clock
) -> tuple[Grouping | None, Clock | None]:
    """Groups that last, as stores do, are series to forecast. Groups that come and go are put in order whole."""
    moments, keys = read_moments(problem.table, clock, sample.rows), sample.values(grouping.column)
    _keys, firsts, group, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    starts, ends = np.full(len(firsts), np.inf), np.full(len(firsts), -np.inf)
    np.fmin.at(starts, group, moments)
    np.fmax.at(ends, group, moments)
    if np.median((ends - starts)[sizes > 1]) > (ends.max() - starts.min()) / 4:
        return (grouping, None) if grouping.is_certain else (None, clock)
    return grouping, strongest_clock(problem.sample(np.sort(sample.rows[firsts])), [clock])


def _parts_classes(sample: RowSample, clock: Clock | None) -> bool:
    """Whether the classes were collected one after another, so that training or control would lack them."""
    moments = read_moments(sample.table, clock, sample.rows) if clock else sample.rows
    classes = sample.answers[np.argsort(np.nan_to_num(moments, nan=-np.inf), kind="stable")]
    early = classes[: round((1 - DEFAULT_CONTROL - DEFAULT_VALIDATION) * len(classes))]
    late = classes[round((1 - DEFAULT_CONTROL) * len(classes)) :]
    return len(np.unique(early)) < 2 or len(np.unique(late)) < 2 or np.isin(late, early).mean() < 0.5
