"""The page of Find odd rows: the whole table, oddest row first, with the odd cells marked."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView

from designer.document.document import Document
from designer.look.theme import LEFT, MEDIUM, RIGHT, colours
from designer.panels.results.autoencoder import save_table
from designer.panels.results.page import Page, Work
from designer.widgets.buttons import tool_button
from designer.widgets.labels import caption, captioned, tooltip
from designer.widgets.tables import ROOT, Index, Role, compact
from engine.discovery.oddness import OddRowFinder
from engine.evaluation.evaluate import EvaluationData
from engine.evaluation.odd_row_list import OddRowList
from engine.language import N_, _
from engine.progress import ProgressCallback, part
from engine.readers.cells.cell_format import Kind

ODDNESS, ODD_CELL, FIRST_CELL = 1, 2, 3
_ALIGNMENTS = {ODDNESS: Qt.AlignmentFlag.AlignCenter, ODD_CELL: LEFT}
_WIDEST_COLUMN, _WIDEST_SENTENCE = 200, 460


class OddRowsModel(QAbstractTableModel):
    """Rows up to the `bar` are no odder than chance, so their marks are fainter."""

    def __init__(self, rows: OddRowList, bar: float, keys: list[str]) -> None:
        super().__init__()
        self.rows, self._bar = rows, bar
        self._header = [*rows.header(), *rows.columns(keys)]

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.rows.table.rows

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self._header)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return section + 1 if role == Role.DisplayRole else None
        if role == Role.TextAlignmentRole:
            return _ALIGNMENTS.get(section, RIGHT)
        return self._header[section] if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        rank, column = index.row(), index.column()
        name = self._header[column] if column >= FIRST_CELL else ""
        if role == Role.DisplayRole:
            return self.rows.cell(rank, name) if name else self.rows.summary(rank)[column]
        if role == Role.TextAlignmentRole:
            return _ALIGNMENTS.get(column, RIGHT)
        if role == Role.ToolTipRole:
            return tooltip(self.rows.marked(rank).get(name) or self.data(index))
        stands_out = self.rows.oddness(rank) > self._bar
        if role == Role.BackgroundRole and name in self.rows.marked(rank):
            mark = QColor(colours().problem if stands_out else colours().muted)
            mark.setAlphaF(0.3 if stands_out else 0.2)
            return mark
        if role == Role.ForegroundRole and column in (ODDNESS, ODD_CELL) and not stands_out:
            return QColor(colours().muted)
        return None


class OddRowsPage(Page):
    job_title = N_("Ranking the rows")

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.table = QTableView()
        compact(self.table, _("Odd rows"))
        self.table.setShowGrid(False)
        self.table.setAlternatingRowColors(True)
        self.save = tool_button("mdi6.tray-arrow-down", _("Save the list…"), self._save, show_name=True)
        title = caption(_("Every row, oddest first. Grey ones are no odder than chance."))
        self.setLayout(captioned(title, self.table, self.save))
        self.cells: OddRowsModel | None = None

    def work(self, eval_data: EvaluationData) -> Work:
        return lambda report: OddRowList(eval_data.model, eval_data.dataset.table, report)

    def draw(self, eval_data: EvaluationData, numbers: Any) -> None:
        assert isinstance(eval_data.model.finder, OddRowFinder)
        keys = [column.name for column in eval_data.dataset.columns if column.kind is Kind.IDENTIFIER]
        cells, selection = OddRowsModel(numbers, eval_data.model.finder.bar, keys[:1]), self.table.selectionModel()
        self.table.setModel(cells)
        self.cells = cells
        if selection:
            selection.deleteLater()
        self.table.resizeColumnsToContents()
        for column in range(cells.columnCount()):
            widest = _WIDEST_SENTENCE if column == ODD_CELL else _WIDEST_COLUMN
            self.table.setColumnWidth(column, min(self.table.columnWidth(column) + MEDIUM, widest))

    def _save(self) -> None:
        def write(eval_data: EvaluationData, path: Path, report: ProgressCallback) -> None:
            from engine.data.row_query import RowQuery
            from engine.prediction.action_list import action_list
            from engine.prediction.predictions import predict_table, save_predictions

            predictions = predict_table(eval_data.model, eval_data.dataset.table, part(report, 0, 0.3))
            ranked = action_list(predictions, RowQuery(descending=True), 1, part(report, 0.3, 0.8))
            save_predictions(ranked, path, part(report, 0.8, 1))

        save_table(self, _("Save the rows, oddest first"), "oddness", write)
