"""A forecast's chart beside the list of its series. Results and Predict both show it."""

from pathlib import Path

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView, QWidget

from designer.charts.plot import Figure, series_pen
from designer.document.document import Document
from designer.document.model_files import save_file
from designer.look.theme import MEDIUM, SMALL, colours, series_colour, theme
from designer.widgets import file_dialogs
from designer.widgets.buttons import button
from designer.widgets.labels import caption, captioned
from designer.widgets.layouts import holding, row
from designer.widgets.options import Options
from designer.widgets.tables import TextTable
from engine.data.table import Table
from engine.forecast.grid import DAY_SECONDS, Values
from engine.forecast.review import USUAL_SHARE, Chart, Line, Review
from engine.formatting import amount_text
from engine.language import N_, _
from engine.model import Model
from engine.prediction.predictions import forecast_predictions, save_predictions

SHARES = (0.5, USUAL_SHARE, 0.9, 0.95)
_KINDS = {N_("CSV table"): (".csv",), N_("Excel workbook"): (".xlsx",)}
_LIST_WIDTH = 300


class TimeAxis(pyqtgraph.DateAxisItem):
    """Dates in figures, which need no translation. It shows plain numbers if the time column holds those."""

    has_dates = True

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        owner = pyqtgraph.DateAxisItem if self.has_dates else pyqtgraph.AxisItem
        return owner.tickValues(self, low, high, size / 1.6)[:2]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if not self.has_dates:
            return [f"{value:.10g}" for value in values]
        unit = "M" if spacing > 27 * DAY_SECONDS else "D" if spacing >= DAY_SECONDS else "m"
        texts = np.datetime_as_string(np.array(values).astype("datetime64[s]"), unit)  # type: ignore[call-overload]
        return [text[:4] if spacing > 360 * DAY_SECONDS else text.rpartition("T")[2] for text in texts.tolist()]


class ForecastView(QWidget):
    share_chosen = Signal()
    shown = Signal(object)
    """The `Chart` that was drawn."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._subject: tuple[Model, Table, Review] | None = None
        self._listed: list[int | None] = []
        self.share = USUAL_SHARE
        self.series = TextTable(_("Series"))
        self.series.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.series.selectionModel().currentRowChanged.connect(self._draw)
        self._order = caption()
        self._list = holding(captioned(self._order, self.series))
        self._list.setMinimumWidth(_LIST_WIDTH // 2)
        self._list.setMaximumWidth(_LIST_WIDTH)
        self.figure = Figure(document, _("Forecast"))
        self._axis = TimeAxis(utcOffset=0)
        self._axis.setStyle(maxTickLevel=1, maxTextLevel=1)
        self.figure.setAxisItems({"bottom": self._axis})
        self.figure.add_legend((SMALL, 1)).setColumnCount(3)
        self._share = Options(_("Range"), self._choose_share)
        self._share.setMinimumContentsLength(12)
        self.save = button(_("Save the forecast…"), self._save, "mdi6.content-save-outline")
        self.controls = holding(row(self._share, self.save))
        """For the owner to place."""
        self.setLayout(row(self._list, self.figure.frame, gap=MEDIUM, grow=self.figure.frame))
        theme.changed.connect(self._draw)

    def show_review(self, model: Model, table: Table, review: Review) -> None:
        """The series that was chosen stays so. Without backtests the total has no range, so a series comes first."""
        place = self.series.currentIndex().row()
        before = self.series.cells.table[place + 1][0] if place >= 0 else None
        self._subject, cell_format = (model, table, review), model.schema.targets[0].cell_format
        several = len(review.names) > 1
        self._listed = [None, *review.worst_first.tolist()] if several else [0]
        rows = [[_("Series"), _("Usual miss"), "%"], *([[review.total_title, "", ""]] if several else [])]
        for index in review.worst_first:
            miss, share = (each[index] for each in review.misses)
            texts = amount_text(miss, cell_format) if miss >= 0 else "–", f"{share:.1%}" if share >= 0 else "–"
            rows.append([review.names[index], *texts])
        self.series.show_table(rows if review.trials else [cells[:1] for cells in rows])
        self._order.setText(_("Worst first") if review.trials else "")
        self._order.setVisible(bool(review.trials))
        self._list.setVisible(several)
        self._share.offer({share: _("{share:.0%} range").format(share=share) for share in SHARES}, self.share)
        self._share.setEnabled(bool(model.ranges))
        names = [cells[0] for cells in rows[1:]]
        self.series.selectRow(names.index(before) if before in names else int(several and not review.trials))

    def _draw(self) -> None:
        if self._subject is None or (place := self.series.currentIndex().row()) < 0:
            return
        model, _table, review = self._subject
        chart, figure = review.chart(self._listed[place]), self.figure
        self._axis.has_dates = review.forecast.history.format.step.unit != "numbers"
        figure.clear()
        figure.caption.setText(chart.title)
        figure.set_labels("", model.schema.targets[0].name)
        if chart.bounds:
            self._add_range(chart.future.moments, *chart.bounds)
        self._add_line(chart.past, pyqtgraph.mkPen(colours().muted, width=1.5), _("History"))
        for number, line in enumerate(chart.backtests):
            self._add_line(line, series_pen(1, 1.2), None if number else _("Backtests"))
        self._add_line(chart.future, series_pen(0), _("Forecast"))
        start = pyqtgraph.mkPen(colours().border, style=Qt.PenStyle.DashLine)
        figure.addItem(pyqtgraph.InfiniteLine(self._x(chart.past.moments)[-1], 90, start), ignoreBounds=True)
        figure.setYRange(*_with_room_for_legend(chart), padding=0)
        figure.restyle()
        self.shown.emit(chart)

    def _x(self, moments: Values) -> Values:
        return moments * DAY_SECONDS if self._axis.has_dates else moments

    def _add_line(self, line: Line, pen: object, name: str | None) -> None:
        dots = {"symbol": "o", "symbolSize": 5, "symbolPen": pen} if len(line.values) == 1 else {}
        self.figure.plot(self._x(line.moments), line.values, pen=pen, name=name, connect="finite", **dots)

    def _add_range(self, moments: Values, low: Values, high: Values) -> None:
        tint = QColor(series_colour(0))
        tint.setAlphaF(0.2)
        edges = [pyqtgraph.PlotCurveItem(self._x(moments), end) for end in (low, high)]
        self.figure.addItem(pyqtgraph.FillBetweenItem(*edges, brush=tint))

    def _choose_share(self, share: float) -> None:
        self.share = share
        self.share_chosen.emit()

    def _save(self) -> None:
        if self._subject is None:
            return
        model, table, review = self._subject
        name = _("{name} forecast").format(name=Path(table.name).stem) + ".csv"
        if path := file_dialogs.ask_save(self, _("Save the forecast"), name, _KINDS):
            predictions = forecast_predictions(model, table, review.forecast)
            saved = _("Saved {name}.").format(name=path.name)
            save_file(self._document, path, lambda report: save_predictions(predictions, path, report), saved=saved)


def _with_room_for_legend(chart: Chart) -> tuple[float, float]:
    lines = [chart.past, chart.future, *chart.backtests]
    values = np.concatenate([*(line.values for line in lines), *(chart.bounds or ())])
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    span = high - low or 1
    return low - 0.04 * span, high + 0.15 * span
