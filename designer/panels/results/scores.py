"""Every score on each part of the data beside the baselines, with a chart of the chosen one and what the terms mean."""

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from designer.charts.bars import Bar, BarChart
from designer.document.document import Document
from designer.look.theme import HUGE, LARGE, MEDIUM, SMALL, colours
from designer.widgets.labels import caption, captioned, label
from designer.widgets.layouts import clear, column, holding, row, scrolling
from designer.widgets.tables import Index, ShortTable
from engine.evaluation.assessment import Assessment
from engine.evaluation.scores import Scores
from engine.evaluation.verdict import (
    CATCH_WORDS,
    PART_MEANINGS,
    PART_TITLES,
    SCORE_WORDS,
    TEXTBOOK_WORDS,
    assessment_table,
    score_columns,
    score_text,
)
from engine.language import N_, _

_COLUMN_MEANINGS = {
    **{title: PART_MEANINGS[part] for part, title in PART_TITLES.items()},
    N_("Linear"): N_("A plain weighted sum of the inputs, scored on the same rows as the first column."),
    N_("Constant"): N_("One answer for every row, whatever its inputs. A useful model must beat it."),
    N_("Backtest"): N_("Forecasts made from earlier dates, against what came. The saved model then learned those too."),
    N_("The same as last season"): N_("A simple rule: each step repeats the one a season earlier."),
    N_("The recent average"): N_("A simple rule: every step ahead gets the mean of the latest ones."),
}
_SERIES = {N_("Training"): 0, N_("Validation"): 1, N_("Control"): 2, N_("Backtest"): 1}
"""As on the Data tab and in the curves. The baselines are grey."""
_LOWEST_CHART = 120
_HIGHER_IS_BETTER = ("accuracy", "balanced_accuracy", "f1", "auc", "r2")


class Meanings(QStyledItemDelegate):
    """Muted, and set off from the figures on its left."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.palette.setColor(QPalette.ColorRole.Text, QColor(colours().muted))
        option.decorationSize.setWidth(LARGE)
        option.features |= QStyleOptionViewItem.ViewItemFeature.HasDecoration


class ScoresPage(QWidget):
    """It needs no data, so it also serves a model that was opened alone."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.table = ShortTable(_("Scores"), text_columns=(0, -1), stretch=-1)
        self.table.setWordWrap(True)
        self.table.setSelectionBehavior(ShortTable.SelectionBehavior.SelectRows)
        self.table.selectionModel().currentRowChanged.connect(self._choose)
        self.chart = BarChart(document, _("The chosen score"))
        self._title, self._meanings = caption(), Meanings()
        self._columns: dict[str, Scores] = {}
        self._names: dict[str, str] = {}
        self._chosen = ""
        self._glossary = QGridLayout()
        self._glossary.setHorizontalSpacing(MEDIUM)
        self._glossary.setVerticalSpacing(SMALL)
        self._glossary.setColumnStretch(1, 1)
        self.chart.setMinimumHeight(_LOWEST_CHART)
        self.chart.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        below = row(gap=HUGE)
        for part in (self.chart.frame, holding(column(self._glossary, None, margin=SMALL))):
            below.addWidget(part, 1)
        self.setLayout(column(scrolling(column(captioned(self._title, self.table), below, gap=LARGE, grow=below))))

    def show_assessment(self, assessment: Assessment, textbook: bool, has_data: bool) -> None:
        words = SCORE_WORDS | (TEXTBOOK_WORDS if textbook and not assessment.backtest else {})
        self._columns = score_columns(assessment)
        self._names = {_(title): name for name, (title, _meaning) in words.items()}
        meanings = {_(title): _(meaning) for title, meaning in (*words.values(), *CATCH_WORDS)}
        table = [[*cells, meanings.get(cells[0], "")] for cells in assessment_table(assessment, textbook)]
        self.table.show_table(table)
        self.table.setMinimumHeight(self.table.sizeHint().height())
        for place in range(len(table[0])):
            is_last = place == len(table[0]) - 1
            self.table.setItemDelegateForColumn(place, self._meanings if is_last else self.table.itemDelegate())
        no_data = _("Open the data that this model was trained on to see plots and rows.")
        self._title.setText(_("Click a score to chart it.") if has_data else no_data)
        self._explain_columns(assessment)
        titles = [cells[0] for cells in table[1:]]
        # The verdict's own measure comes first: accuracy says little of a rare class.
        leading = "cost", "balanced_accuracy" if assessment.catch else "accuracy", "mae" if assessment.amount else "r2"
        clicked = self._chosen
        choices = clicked, *(_(words[name][0]) for name in leading)
        self.table.selectRow(next((titles.index(title) for title in choices if title in titles), 0))
        self._chosen = clicked  # Only the user's own choice outlasts a run.

    def _explain_columns(self, assessment: Assessment) -> None:
        meanings = {_(title): _(meaning) for title, meaning in _COLUMN_MEANINGS.items()}
        if assessment.linear and assessment.linear.fitted_rows < assessment.training.rows:
            sampled = _("Training rows that the linear model was fitted on: {rows:,}.")
            meanings[_("Linear")] += " " + sampled.format(rows=assessment.linear.fitted_rows)
        clear(self._glossary)
        for place, title in enumerate(self._columns):
            self._glossary.addWidget(label(title), place, 0, Qt.AlignmentFlag.AlignTop)
            self._glossary.addWidget(label(meanings[title], "muted", wrap=True), place, 1)

    def _choose(self, index: QModelIndex) -> None:
        title = self.table.cells.table[index.row() + 1][0]
        if not (name := self._names.get(title)):
            return
        self._chosen, series = title, {_(part): number for part, number in _SERIES.items()}
        values = {part: getattr(scores, name) for part, scores in self._columns.items()}
        bars = [Bar(part, value or 0, score_text(name, value), series.get(part)) for part, value in values.items()]
        higher = name in _HIGHER_IS_BETTER
        self.chart.show_bars(bars, full_length=int(higher))
        advice = _("{score}: the longer, the better") if higher else _("{score}: the shorter, the better")
        self.chart.caption.setText(advice.format(score=title))
