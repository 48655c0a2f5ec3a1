"""A file's predictions as a list to act on: sorted, filtered, and with the chosen row's reasons beside it."""

from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QModelIndex, QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QMenu, QPlainTextEdit, QSpinBox, QTableView, QTabWidget, QWidget

from designer.document.document import Document
from designer.look.theme import HUGE, LARGE, SMALL, TINY
from designer.panels.predict.reasons import ReasonsChart, explain
from designer.panels.predict.sheet import THUMBNAIL_SIDE, PredictionSheet
from designer.widgets.labels import label, named, tooltip
from designer.widgets.layouts import column, row
from designer.widgets.notices import Banner
from designer.widgets.options import Choice
from designer.widgets.row_filter import RowFilter
from engine.arrays import Rows
from engine.data.row_query import RowFinder, RowQuery
from engine.evaluation.prediction_summary import PredictionSummary, summarise_predictions
from engine.language import _
from engine.prediction.action_list import ranked, rows_acted_on, with_confidence
from engine.prediction.drift import drift_sentence
from engine.prediction.predictions import Predictions
from engine.prediction.reasons import score_of

_SIDE_WIDTH, _WIDEST_COLUMN, _COLUMNS_SIZED = 380, 320, 30


class Listed(NamedTuple):
    predictions: Predictions
    summary: PredictionSummary
    acted_on: Rows

    @classmethod
    def of(cls, predictions: Predictions) -> "Listed":
        """It takes time, so call it in a job."""
        if len(predictions.schema.classes) > 2:
            predictions = with_confidence(predictions)
        return cls(predictions, summarise_predictions(predictions), rows_acted_on(predictions))


class Listing(QWidget):
    activated = Signal(int)
    """The row of the predictions' frame that was double-clicked."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.listed: Listed | None = None
        self.sheet: PredictionSheet | None = None
        self.filter = RowFilter(document, self)
        self.filter.found.connect(self._show_rows)
        self._kept_query = self.filter.query
        self._weights: object = None
        self._digest = ""
        self.only_flagged = named(QCheckBox(), _("Only flagged rows"))
        self.only_noticed = named(QCheckBox(), _("Only rows with a notice"))
        for box in (self.only_flagged, self.only_noticed):
            box.clicked.connect(self._restrict)
        self.top = named(QSpinBox(), _("First rows"))
        self.top.setSpecialValueText(_("all"))
        self.top.setKeyboardTracking(False)
        self.top.setRange(0, 10**7)
        self.top.setSingleStep(50)
        self.top.setToolTip(tooltip(_("How many rows to keep. Unless the list is sorted, the highest scores stay.")))
        self.top.valueChanged.connect(self._keep_top)
        self.banner = Banner()
        self._build_table()
        self.reasons, self.notices = ReasonsChart(document), named(QPlainTextEdit(readOnly=True), _("Notices"))
        self.reasons.pane.setContentsMargins(SMALL, 0, TINY, TINY)
        self.side = QTabWidget()
        self.side.tabBar().setAccessibleName(_("Details of the predictions"))
        self.side.setFixedWidth(_SIDE_WIDTH)
        self.side.addTab(self.reasons.pane, _("Reasons"))
        self.target = Choice(_("Target"))
        self.target.activated.connect(lambda: self._explain(self.view.currentIndex()))
        self.side.setCornerWidget(self.target)
        self.side.addTab(self.notices, _("Notices"))
        chips, first = self.filter.chips, label(_("First rows"), "muted")
        tools = row(self.filter.controls, self.only_flagged, self.only_noticed, chips, first, self.top, grow=chips)
        main = column(tools, self.banner, self.view, gap=TINY, grow=self.view)
        self.setLayout(row(main, self.side, grow=main))

    def _build_table(self) -> None:
        self.view = named(QTableView(wordWrap=False), _("Predictions"))
        self.view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.view.setTabKeyNavigation(False)
        self.view.setStyleSheet("QTableView::item { padding: 0 4px; }")
        self.view.activated.connect(self._activate)
        header = self.view.horizontalHeader()
        header.setResizeContentsPrecision(20)
        header.setHighlightSections(False)
        header.sectionClicked.connect(self._sort)
        header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header.customContextMenuRequested.connect(self._open_menu)

    def show_predictions(self, listed: Listed | None) -> None:
        """The order and the filters stay for the next predictions, as far as those have the same columns."""
        if self.listed:
            self._kept_query = replace(self.filter.query, search=self.filter.search.text().strip())
        else:
            self.only_flagged.setChecked(False)
            self.only_noticed.setChecked(False)
        self.listed, self.sheet = listed, PredictionSheet(listed.predictions) if listed else None
        self.view.setModel(self.sheet)
        self._document.jobs.cancel(self.reasons)
        if listed is None:
            self.filter.start(None)
            return
        predictions = listed.predictions
        self._describe(listed)
        self._size_cells(predictions)
        self.view.selectionModel().currentRowChanged.connect(self._explain)
        if predictions.model.weights is not self._weights or predictions.table.digest != self._digest:
            # A limit that was forgotten would silently cut the next saved file short.
            self._weights, self._digest = predictions.model.weights, predictions.table.digest
            self._kept_query = replace(self._kept_query, top=None)
            with QSignalBlocker(self.top):
                self.top.setValue(0)
        query = ranked(self._kept_query.within(predictions.frame.columns), predictions)
        self.filter.start(RowFinder(predictions.frame, predictions.table), query)
        if self.only_flagged.isChecked() or self.only_noticed.isChecked():
            self._restrict()

    def forget_query(self) -> None:
        self._kept_query = RowQuery()
        self.top.setValue(0)

    def shown_rows(self) -> Rows | None:
        """None if they are all, in the file's order."""
        return self.sheet.chosen if self.sheet else None

    def _describe(self, listed: Listed) -> None:
        predictions, summary = listed.predictions, listed.summary
        for box, words, count in (
            (self.only_flagged, _("Flagged ({count:,})"), len(listed.acted_on)),
            (self.only_noticed, _("With a notice ({count:,})"), len(predictions.flagged)),
        ):
            box.setChecked(box.isChecked() and count > 0)
            box.setText(words.format(count=count))
            box.setVisible(count > 0)
        self.only_flagged.setToolTip(tooltip(summary.count_sentence))
        drift = drift_sentence(predictions.drifted)
        self.banner.say(" ".join([drift, *summary.sentences]).strip(), "warning" if drift else "note")
        notices = [notice for notice in predictions.notices if notice != drift]
        self.notices.setPlainText("\n\n".join(notices))
        has_reasons, chosen = score_of(predictions.model) is not None, self.target.currentText()
        self.target.clear()
        self.target.addItems(predictions.schema.target_names)
        self.target.setCurrentText(chosen)
        self.target.setVisible(has_reasons and self.target.count() > 1)
        self.side.setTabText(1, _("Notices ({count})").format(count=len(notices)))
        self.side.setTabVisible(0, has_reasons)
        self.side.setTabVisible(1, bool(notices))
        self.side.setCurrentIndex(0 if has_reasons else 1)
        self.side.setVisible(has_reasons or bool(notices))

    def _size_cells(self, predictions: Predictions) -> None:
        pictured = predictions.table.files or predictions.are_files
        self.view.verticalHeader().setDefaultSectionSize(THUMBNAIL_SIDE + TINY if pictured else HUGE)
        for index in range(min(predictions.frame.width, _COLUMNS_SIZED)):
            self.view.resizeColumnToContents(index)
            self.view.setColumnWidth(index, min(self.view.columnWidth(index) + LARGE // 2, _WIDEST_COLUMN))

    def _show_rows(self, rows: Rows | None) -> None:
        if self.sheet:
            across = self.view.horizontalScrollBar().value()
            self.sheet.show_rows(rows)
            self.view.setCurrentIndex(self.sheet.index(0, 0))
            self.view.horizontalScrollBar().setValue(across)
            if not self.sheet.rowCount():
                self._explain(QModelIndex())

    def _sort(self, section: int) -> None:
        """Answers go highest first, and the file's own columns lowest first. A second click turns the order."""
        if self.sheet:
            name, query = self.sheet.names[section], self.filter.query
            is_answer = name in self.sheet.predictions.added
            self.filter.sort_by(name, not query.descending if query.sort == name else is_answer)

    def _open_menu(self, point: QPoint) -> None:
        header = self.view.horizontalHeader()
        if self.sheet and (section := header.logicalIndexAt(point)) >= 0:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self.filter.add_actions(menu, self.sheet.names[section])
            menu.popup(header.viewport().mapToGlobal(point))

    def _restrict(self) -> None:
        if listed := self.listed:
            each = (self.only_flagged, listed.acted_on), (self.only_noticed, listed.predictions.flagged)
            chosen = [rows for box, rows in each if box.isChecked()]
            self.filter.restrict(reduce(lambda one, other: one[np.isin(one, other)], chosen) if chosen else None)

    def _keep_top(self, count: int) -> None:
        if self.listed:
            query = replace(self.filter.query, top=count or None)
            self.filter.ask(ranked(query, self.listed.predictions))

    def _activate(self, index: QModelIndex) -> None:
        if self.sheet:
            self.activated.emit(int(self.sheet.rows[index.row()]))

    def _explain(self, index: QModelIndex) -> None:
        jobs, chart = self._document.jobs, self.reasons
        jobs.cancel(chart)
        if not (self.sheet and score_of(self.sheet.predictions.model)):
            return
        predictions, chosen = self.sheet.predictions, int(self.sheet.rows[index.row()]) if index.isValid() else None
        if chosen is None or predictions.rows[chosen] < 0:
            chart.show_reasons(None, _("Choose a row that has an answer."))
        else:
            target = max(self.target.currentIndex(), 0)
            jobs.start("", lambda _report: explain(predictions, chosen, target), chart.show_reasons, key=chart)
