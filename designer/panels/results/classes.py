"""The confusion matrix, or of many classes its largest mistakes, beside each class's precision and recall."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QRect, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from designer.document.document import Document
from designer.look.theme import HUGE, MEDIUM, SMALL, blend, colours
from designer.panels.results.page import Page, Work, rows_of
from designer.widgets.labels import caption, captioned, label, tooltip
from designer.widgets.layouts import column, holding, row
from designer.widgets.tables import ROOT, Index, Role, ShortTable, TextTable, compact
from engine.arrays import Array
from engine.evaluation.curves import class_scores, confusion_matrix
from engine.evaluation.evaluate import EvaluationData
from engine.evaluation.verdict import assessment_table, class_table
from engine.language import _, grouped

_LONGEST_NAME = 32
_MOST_NAMED_COLUMNS = 10
_MOST_IN_A_MATRIX, _MOST_MIX_UPS = 20, 200
_WIDEST_CELL = 1.5
"""Times its height."""


def cell_title(true_class: str, answer: str, count: int) -> str:
    return _("True class {truth}, answer {answer}. Rows: {count:,}.").format(
        truth=true_class, answer=answer, count=count
    )


class ConfusionModel(QAbstractTableModel):
    """A cell is shaded by its share of its true class, so that a rare class shows as clearly as a common one."""

    def __init__(self) -> None:
        super().__init__()
        self.counts: Array = np.zeros((0, 0), np.int64)
        self._classes: Sequence[str] = ()

    def show_counts(self, counts: Array, classes: Sequence[str]) -> None:
        self.beginResetModel()
        self.counts, self._classes = counts, classes
        self.endResetModel()
        # A header keeps its width through a reset that leaves the number of rows as it was.
        self.headerDataChanged.emit(Qt.Orientation.Vertical, 0, len(counts) - 1)

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.counts)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.counts)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        truth, answer = index.row(), index.column()
        count = int(self.counts[truth, answer])
        match role:
            case Role.DisplayRole:
                return grouped(count)
            case Role.TextAlignmentRole:
                return Qt.AlignmentFlag.AlignCenter
            case Role.ToolTipRole:
                return tooltip(cell_title(self._classes[truth], self._classes[answer], count))
            case Role.ForegroundRole if not count:
                return QColor(colours().disabled)
            case Role.BackgroundRole if count:
                tint = colours().series[int(truth != answer)]
                return QColor(blend(tint, colours().surface, 0.1 + 0.45 * count / self.counts[truth].sum()))
            case Role.FontRole if truth == answer:
                font = QFont()
                font.setBold(True)
                return font
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if not 0 <= section < len(self._classes):
            return None
        name = self._classes[section]
        if role == Role.DisplayRole and len(self._classes) > _MOST_NAMED_COLUMNS:
            # The columns are too narrow for names, so each row gives its class a number.
            name = f"{section + 1}" if orientation == Qt.Orientation.Horizontal else f"{section + 1}. {name}"
        if role == Role.DisplayRole:
            return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
        return tooltip(name) if role == Role.ToolTipRole else None


class Counts(QStyledItemDelegate):
    """A large cell has a large count, above its share of the true class."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, area, line = index.model(), QRect(option.rect), option.fontMetrics.height()
        assert isinstance(model, ConfusionModel)
        counts = model.counts[index.row()]
        if area.height() < 5 * line or not counts[index.column()]:
            super().paint(painter, option, index)
            return
        painter.save()
        painter.fillRect(area, index.data(Role.BackgroundRole))
        painter.setPen(QColor(colours().text))
        wording, part = _("{share:.0%} of the class"), counts[index.column()] / counts.sum()
        fits = option.fontMetrics.horizontalAdvance(wording.format(share=1)) + SMALL < area.width()
        share = wording.format(share=part) if fits else f"{part:.0%}"
        painter.drawText(area.translated(0, line + SMALL // 2), Qt.AlignmentFlag.AlignCenter, share)
        font = QFont(option.font)
        font.setPointSizeF(1.8 * font.pointSizeF())
        font.setBold(index.row() == index.column())
        painter.setFont(font)
        painter.drawText(area.translated(0, -SMALL), Qt.AlignmentFlag.AlignCenter, index.data())
        painter.restore()


class ConfusionView(QTableView):
    """Its cells fill the room, short of becoming slabs."""

    def reset(self) -> None:
        super().reset()
        self._size_cells()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._size_cells()

    def _size_cells(self) -> None:
        count, room = max(self.model().rowCount(), 1), self.viewport().size()
        width, height = max(room.width() // count, HUGE + MEDIUM), max(room.height() // count, HUGE)
        self.horizontalHeader().setDefaultSectionSize(min(width, max(round(_WIDEST_CELL * height), 5 * HUGE)))
        self.verticalHeader().setDefaultSectionSize(min(height, width))


class ClassesPage(Page):
    cell_chosen = Signal(int, int)
    """A true class and an answer."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._confusion = ConfusionModel()
        self.matrix = ConfusionView()
        self.matrix.setModel(self._confusion)
        self.matrix.setItemDelegate(Counts(self.matrix))
        compact(self.matrix, _("Confusion matrix"))
        self.matrix.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.matrix.setCornerButtonEnabled(False)
        self.matrix.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.matrix.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        for signal in (self.matrix.clicked, self.matrix.activated):
            signal.connect(self._choose)
        self.table, self.brief = ShortTable(_("Scores of each class")), ShortTable(_("Scores in brief"))
        self._title = caption()
        self.mix_ups = TextTable(_("Most often confused"), text_columns=(0, 1), stretch=1)
        self.mix_ups.setSelectionBehavior(TextTable.SelectionBehavior.SelectRows)
        self._pairs: list[tuple[int, int]] = []
        for signal in (self.mix_ups.clicked, self.mix_ups.activated):
            signal.connect(lambda index: self.cell_chosen.emit(*self._pairs[index.row()]))
        self._hint, self._views = caption(), QStackedWidget()
        self._views.addWidget(self.matrix)
        self._views.addWidget(self.mix_ups)
        matrix = captioned(self._hint, self._views)
        terms = _("Precision is how often this answer is right. Recall is how much of the class is found.")
        self._overall = holding(captioned(caption(_("All classes together")), self.brief))
        each = captioned(self._title, self.table)
        side = column(each, label(terms, "muted", wrap=True), self._overall, None, gap=MEDIUM)
        self._parts = row(gap=HUGE)
        self._parts.addLayout(matrix, 5)
        self._parts.addLayout(side, 4)
        self.setLayout(self._parts)

    def work(self, eval_data: EvaluationData) -> Work:
        predicted, classes = eval_data.predicted, len(eval_data.model.schema.classes)
        return lambda report: [
            count(predicted.truth, predicted.labels, classes) for count in (confusion_matrix, class_scores)
        ]

    def draw(self, eval_data: EvaluationData, numbers: Any) -> None:
        classes = eval_data.model.schema.classes
        run, scorecard = self.document.run, eval_data.model.scorecard
        if scorecard:
            table = assessment_table(scorecard.assessment, bool(run and run.is_textbook))
            self.brief.show_table([cells[: 2 + (scorecard.assessment.judged != "training")] for cells in table])
        self._parts.setStretch(0, 5 if len(classes) <= _MOST_IN_A_MATRIX else 4)
        if len(classes) <= _MOST_IN_A_MATRIX:
            self._confusion.show_counts(numbers[0], classes)
            self._hint.setText(_("True class down, answer across. Click a cell to see its rows."))
            self._views.setCurrentWidget(self.matrix)
        else:
            self._list_mix_ups(numbers[0], classes)
        self.table.show_table(class_table(numbers[1], classes))
        self._title.setText(_("Each class, rarest first ({rows})").format(rows=rows_of(eval_data)))
        self._offer_overall()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._offer_overall()

    def _offer_overall(self) -> None:
        """The Scores page has them too, so they take only room that the classes leave."""
        spare = self.height() - self.table.sizeHint().height() - 4 * HUGE
        self._overall.setVisible(self.brief.cells.rowCount() > 0 and spare >= 0.7 * self.brief.sizeHint().height())

    def _list_mix_ups(self, counts: Array, classes: Sequence[str]) -> None:
        """Only a corner of so large a matrix would be in view, and nearly all of it is zeros."""
        wrong = np.argwhere((counts > 0) & ~np.eye(len(counts), dtype=bool))
        commonest = np.argsort(-counts[tuple(wrong.T)], kind="stable")[:_MOST_MIX_UPS]
        self._pairs = [(truth, answer) for truth, answer in wrong[commonest].tolist()]
        listed = [[classes[truth], classes[answer], grouped(counts[truth, answer])] for truth, answer in self._pairs]
        self.mix_ups.show_table([[_("True class"), _("Answer"), _("Examples")], *listed])
        hint = (
            _("Most often confused. Click a pair to see its rows.") if listed else _("No class is taken for another.")
        )
        self._hint.setText(hint)
        self._views.setCurrentWidget(self.mix_ups)

    def _choose(self, index: Index) -> None:
        if self._confusion.counts[index.row(), index.column()]:
            self.cell_chosen.emit(index.row(), index.column())
