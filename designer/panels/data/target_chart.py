"""The chart of the target against one column, for the rows on show."""

import html

import numpy as np

from designer.charts.bars import bars_item, name_rows, unname_rows, write_ticks
from designer.charts.plot import Figure, series_pen
from designer.document.document import Document
from designer.look.theme import SMALL, TINY, series_colour, theme
from designer.widgets.labels import label
from designer.widgets.layouts import column, holding, row
from designer.widgets.options import Options
from engine.arrays import Rows
from engine.data.dataset import Dataset
from engine.data.target_groups import TargetGroups, group_target
from engine.language import _, grouped
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.runtime import date_text

WIDTH = 420
_LEGEND_COLUMNS, _LEGEND_LETTERS = 2, 22


class TargetChart(Figure):
    """Put `pane` in the layout."""

    def __init__(self, document: Document) -> None:
        super().__init__(document, _("The target against a column"))
        self.groups: TargetGroups | None = None
        self._dataset: Dataset | None = None
        self._rows: Rows | None = None
        self._name = ""
        self.choice = Options(_("Column of the chart"), self.show_column)
        self._legend = self.add_legend_below(_LEGEND_COLUMNS)
        top = row(label(_("Column"), "muted"), self.choice, grow=self.choice)
        self.pane = holding(column(top, self.frame, gap=TINY, grow=self.frame))
        self.pane.setContentsMargins(0, TINY, SMALL, SMALL)
        theme.changed.connect(self._draw)

    def show_rows(self, dataset: Dataset, rows: Rows | None) -> None:
        self._dataset, self._rows = dataset, rows
        self.pane.setFixedWidth(max(WIDTH, self.window().width() * 3 // 10))
        self.show_column(self._name if self._name in dataset.table.names else (*dataset.inputs, *dataset.targets)[0])

    def show_column(self, name: str) -> None:
        dataset, rows, self._name = self._dataset, self._rows, name
        # The grid may show a new table before its dataset is ready.
        if dataset and name in dataset.table.names:
            self.choice.offer({own: own for own in dataset.table.names}, name)
            self._document.jobs.start("", lambda _report: group_target(dataset, name, rows), self._take, key=self)

    def _take(self, groups: TargetGroups) -> None:
        self.groups = groups
        self._draw()

    def _draw(self) -> None:
        groups = self.groups
        if groups is None:
            return
        self.plotItem.clear()
        self._legend.setVisible(len(groups.classes) > 1)
        self.plotItem.enableAutoRange()
        if len(groups.classes) == 1:
            amount = _("Share of “{label}”").format(label=groups.classes[0])
        else:
            amount = _("Share of each class") if groups.classes else _("Mean {name}").format(name=groups.target)
        self.caption.setText(_("{amount} by {column}").format(amount=amount, column=groups.column))
        in_percent = bool(groups.classes)
        self.use_percent_axes(in_percent and groups.centres is None, in_percent and groups.centres is not None)
        if groups.centres is None:
            self._draw_bars(groups)
            write_ticks(self, "bottom", None)
        else:
            self._draw_lines(groups)
            is_date = self._dataset is not None and _is_date(self._dataset, groups.column)
            write_ticks(self, "bottom", (lambda day: date_text(round(day))) if is_date else None)
        self.restyle()

    def _draw_bars(self, groups: TargetGroups) -> None:
        """The classes' shares lie end to end."""
        self.set_labels("", "")
        names = [f"{name} ({grouped(int(count))})" for name, count in zip(groups.names, groups.counts, strict=True)]
        name_rows(self, names, WIDTH * 2 // 5)
        ends = groups.means.cumsum(axis=1)
        for series in range(ends.shape[1] if names else 0):
            colours, name = [series_colour(series)] * len(names), _series_name(groups, series)
            self.addItem(bars_item(ends[:, series] - groups.means[:, series], ends[:, series], colours, name))

    def _draw_lines(self, groups: TargetGroups) -> None:
        self.set_labels(groups.column, "" if groups.classes else groups.target)
        unname_rows(self)
        if groups.points is not None:
            self.points(*groups.points.T)
        for series, means in enumerate(groups.means.T):
            look = series if groups.classes else 1
            dots = {"symbol": "o", "symbolSize": 5, "symbolPen": None, "symbolBrush": series_colour(look)}
            self.plot(groups.centres, means, pen=series_pen(look), name=_series_name(groups, series), **dots)
        if groups.classes:
            self.setYRange(0, float(np.max(groups.means, initial=0.01)))


def _series_name(groups: TargetGroups, series: int) -> str | None:
    return html.escape(groups.classes[series][:_LEGEND_LETTERS]) if len(groups.classes) > 1 else None


def _is_date(dataset: Dataset, name: str) -> bool:
    return name in dataset.table.names and dataset.column(name).reads_as is Kind.DATE
