"""The overview's chart of the target: the rows of each class, or a histogram of its numbers."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from designer.charts.bars import ROW_HEIGHT, Bar, BarChart, Histogram, write_ticks
from designer.document.document import Document
from designer.panels.data.cells import value_in_words
from designer.widgets.labels import set_role
from designer.widgets.layouts import column
from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.data.targets import label_format
from engine.language import _, grouped, ngettext
from engine.readers.cells.values import read_labels

MOST_CLASSES = 30
_HISTOGRAM_HEIGHT = 150


def count_classes(dataset: Dataset) -> list[tuple[str, int]]:
    """The commonest classes with their rows, and the rest as one."""
    target = dataset.column(dataset.targets[0])
    cells = dataset.table.cells[target.name]
    labels = read_labels(cells.clone().scatter(dataset.split.unlabelled, None), label_format(target))
    counted = list(zip(labels.names, labels.counts, strict=True))
    if len(counted) < MOST_CLASSES:
        return counted
    counted = [counted[index] for index in np.argsort(labels.counts)[::-1]]
    rest = counted[MOST_CLASSES - 1 :]
    title = ngettext("{count} other", "{count} others", len(rest)).format(count=len(rest))
    return [*counted[: MOST_CLASSES - 1], (title, sum(rows for _name, rows in rest))]


class TargetSpread(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._jobs = document.jobs
        self._counted: Dataset | None = None
        self._classes = BarChart(document, _("Class balance"))
        self._numbers = Histogram(document, _("Spread of the target"))
        self._numbers.setFixedHeight(_HISTOGRAM_HEIGHT)
        for chart in (self._classes, self._numbers):
            set_role(chart.caption, "heading")
        self.setLayout(column(self._classes.frame, self._numbers.frame))

    def show_target(self, dataset: Dataset) -> None:
        target = dataset.column(dataset.targets[0])
        self._classes.frame.setVisible(dataset.task is Task.CLASSIFICATION)
        self._numbers.frame.setVisible(dataset.task is Task.REGRESSION and not target.labels)
        if dataset.task is Task.REGRESSION:
            self._numbers.caption.setText(_("Spread of {name}").format(name=target.name))
            self._numbers.show_counts(target.histogram, target.low or 0, target.high or 0)
            as_duration = partial(value_in_words, profile=target) if target.cell_format.duration else None
            write_ticks(self._numbers, "bottom", as_duration)
        elif dataset is not self._counted:
            self._counted = dataset
            self._jobs.start("", lambda _report: count_classes(dataset), self._show_classes, key=self)

    def _show_classes(self, counts: list[tuple[str, int]]) -> None:
        total = sum(rows for _name, rows in counts) or 1
        self._classes.setFixedHeight((len(counts) + 1) * ROW_HEIGHT)
        bars = [Bar(name, rows, f"{grouped(rows)} ({rows / total:.0%})") for name, rows in counts]
        if len(bars) == MOST_CLASSES:  # The rest together would dwarf each class.
            bars[-1] = bars[-1]._replace(value=0)
        self._classes.show_bars(bars)
