"""Which of the original columns the model needs."""

from typing import Any

from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from designer.document.document import Document
from designer.look.theme import LARGE, TINY, blend, colours
from designer.panels.results.page import Page, Work, rows_of
from designer.widgets.labels import caption, captioned
from designer.widgets.tables import Index, TextTable
from engine.evaluation.evaluate import EvaluationData
from engine.evaluation.importance import Importance, permutation_importance
from engine.evaluation.verdict import score_text
from engine.language import N_, _

_BAR_COLUMN = 3


class Bars(QStyledItemDelegate):
    """A bar for the drop, with a whisker for its spread."""

    def __init__(self) -> None:
        super().__init__()
        self.found: list[Importance] = []

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        one, area = self.found[index.row()], QRectF(option.rect).adjusted(LARGE, TINY, -LARGE, -TINY)
        longest = max(other.drop + other.spread for other in self.found[:10])

        def x(drop: float) -> float:
            return area.left() + (area.width() * min(1, max(0, drop / longest)) if longest > 0 else 0)

        bar = QRectF(area.left(), area.top(), x(one.drop) - area.left(), area.height())
        low, high, middle = x(one.drop - one.spread), x(one.drop + one.spread), area.center().y()
        painter.save()
        painter.fillRect(bar, QColor(blend(colours().series[0], colours().surface, 0.7)))
        painter.setPen(QColor(colours().text))
        ends = [QLineF(end, middle - TINY / 2, end, middle + TINY / 2) for end in (low, high)]
        painter.drawLines([QLineF(low, middle, high, middle), *ends])
        painter.restore()


class ImportancePage(Page):
    job_title = N_("Shuffling each column…")

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.table = TextTable(_("Importance of each column"), stretch=_BAR_COLUMN)
        self._bars = Bars()
        self.table.setItemDelegateForColumn(_BAR_COLUMN, self._bars)
        self._title = caption()
        self.setLayout(captioned(self._title, self.table))

    def work(self, eval_data: EvaluationData) -> Work:
        self._title.setText(_(self.job_title))
        self.table.show_table([[]])
        return lambda report: permutation_importance(eval_data.predicted, report)

    def draw(self, eval_data: EvaluationData, numbers: Any) -> None:
        title = _("The longer the bar, the more the answers suffer when that column is shuffled ({rows})")
        title, columns = title.format(rows=rows_of(eval_data)), len(eval_data.model.schema.inputs)
        if len(numbers) < columns:
            title += ". " + _("Most needed columns shown: {shown} of {all}").format(shown=len(numbers), all=columns)
        self._title.setText(title)
        self._bars.found = numbers
        listed = [[one.column, score_text("r2", one.drop), f"± {one.spread:.3f}", ""] for one in numbers]
        self.table.show_table([[_("Column"), _("Fall in R²"), _("Spread"), ""], *listed])
