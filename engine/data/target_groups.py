"""How the target goes with one column of the data, before any network: its mean, or its classes' shares, by group."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Rows, evenly
from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.data.targets import label_format
from engine.language import _
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.values import read_labels, read_numbers

MOST_LABELS, MOST_CLASSES, MOST_BINS, MOST_POINTS = 10, 6, 20, 2000
_MOST_ROWS, _ROWS_IN_A_BIN = 200_000, 25


@dataclass(frozen=True, eq=False)
class TargetGroups:
    """`means` [groups, series] are the target's, or the share of each of the `classes`.

    A column of labels has `names` for its groups. One of numbers or dates has `centres`, and for a numeric target also
    some rows' own `points` [rows, 2].
    """

    column: str
    target: str
    classes: tuple[str, ...]
    means: Array
    counts: Array
    names: tuple[str, ...] = ()
    centres: Array | None = None
    points: Array | None = None


def group_target(dataset: Dataset, name: str, rows: Rows | None = None) -> TargetGroups:
    """For these rows, or all. A long table is sampled."""
    rows = evenly(np.arange(dataset.table.rows) if rows is None else np.sort(rows), _MOST_ROWS)
    rows = rows[~np.isin(rows, dataset.split.unlabelled)]
    classes, answers = _answers(dataset, rows)
    column, cells = dataset.column(name), dataset.table.column(name, rows)
    names: tuple[str, ...] = ()
    centres = points = None
    if column.reads_as is Kind.CATEGORY or column.kind is Kind.CATEGORY:
        labels = read_labels(cells, label_format(column))
        names, groups = _commonest((*labels.names, _("(gap)")), labels.codes % (len(labels.names) + 1), MOST_LABELS)
    else:
        values = read_numbers(cells, column.reads_as, column.cell_format).values
        values, answers = values[np.isfinite(values)], answers[np.isfinite(values)]
        groups = _bins(values)
        centres = np.bincount(groups, values) / np.bincount(groups)
        points = None if classes else np.column_stack([values, answers])[evenly(np.arange(len(values)), MOST_POINTS)]
    counts = np.bincount(groups)
    means = np.column_stack([np.bincount(groups, series) / counts for series in answers.T])
    return TargetGroups(name, dataset.targets[0], classes, means, counts, names, centres, points)


def _answers(dataset: Dataset, rows: Rows) -> tuple[tuple[str, ...], Array]:
    """The target's numbers, or a column of 0 and 1 for each class. Of two classes, the rarer tells it all."""
    target = dataset.column(dataset.targets[0])
    if dataset.task is not Task.CLASSIFICATION:
        return (), read_numbers(dataset.table.column(target.name, rows), Kind.NUMBER, target.cell_format).values[
            :, None
        ]
    labels = read_labels(dataset.table.cells[target.name], label_format(target))
    if len(labels.names) == 2:
        rarer = int(labels.counts[1] <= labels.counts[0])
        return (labels.names[rarer],), (labels.codes[rows] == rarer)[:, None]
    classes, codes = _commonest(labels.names, labels.codes[rows].clip(0), MOST_CLASSES)
    return classes or labels.names[:1], codes[:, None] == np.arange(max(len(classes), 1))


def _commonest(names: tuple[str, ...], codes: Array, most: int) -> tuple[tuple[str, ...], Array]:
    """The names that occur, in their order, and the new codes. Past `most`, the rarer ones become one."""
    counts = np.bincount(codes, minlength=len(names))
    kept = np.flatnonzero(counts)
    is_cut = len(kept) > most
    if is_cut:
        kept = np.sort(np.argsort(-counts, kind="stable")[: most - 1])
    places = np.full(len(names), len(kept))
    places[kept] = np.arange(len(kept))
    return (*(names[own] for own in kept), *[_("(other)")] * is_cut), places[codes]


def _bins(values: Array) -> Array:
    """A bin for each value if they are few, or else bins of about equally many rows."""
    distinct, groups = np.unique(values, return_inverse=True)
    if len(distinct) <= MOST_BINS:
        return groups
    count = int(np.clip(len(values) // _ROWS_IN_A_BIN, 2, MOST_BINS))
    edges = np.quantile(values, np.arange(1, count) / count)
    return np.unique(np.searchsorted(edges, values), return_inverse=True)[1]
