"""Read-only tables of text."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTableView

from designer.look.theme import LEFT, MEDIUM, RIGHT, TINY
from designer.widgets.labels import tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ROOT = QModelIndex()
_WIDEST_COLUMN = 260
_FIGURE = re.compile(r"[-−+$€£]?\d")


def holds_figures(cells: Iterable[object]) -> bool:
    """Whether a column of the user's own cells is best set flush right."""
    return any(_FIGURE.match(str(cell)) for cell in cells)


class TextModel(QAbstractTableModel):
    """`table[0]` is the header. `text_columns` are flush left, and the rest flush right; -1 is the last."""

    def __init__(self, text_columns: Collection[int]) -> None:
        super().__init__()
        self.table: list[list[str]] = [[]]
        self.text_columns = set(text_columns)

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.table) - 1

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.table[0])

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        return self._cell(index.row() + 1, index.column(), role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        known = orientation == Qt.Orientation.Horizontal and 0 <= section < self.columnCount()
        return self._cell(0, section, role) if known else None

    def _cell(self, row: int, column: int, role: int) -> Any:
        if role == Role.TextAlignmentRole:
            return LEFT if {column, column - self.columnCount()} & self.text_columns else RIGHT
        if role == Role.ToolTipRole:
            return tooltip(self.table[row][column])
        return self.table[row][column] if role == Role.DisplayRole else None


def compact(view: QTableView, name: str) -> None:
    view.setAccessibleName(name)
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    for header in (view.horizontalHeader(), view.verticalHeader()):
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(30)
    view.verticalHeader().setMinimumSectionSize(view.fontMetrics().height())
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + TINY)


class TextTable(QTableView):
    """`stretch` is the column that takes the spare width, if one does."""

    def __init__(self, name: str, text_columns: Collection[int] = (0,), stretch: int | None = 0) -> None:
        super().__init__()
        self.cells, self._stretch = TextModel(text_columns), stretch
        self._natural_width = 0
        self.setModel(self.cells)
        compact(self, name)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()

    def show_table(self, table: list[list[str]]) -> None:
        self.cells.beginResetModel()
        self.cells.table = table
        self.cells.endResetModel()
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.resizeColumnsToContents()
        for column in range(header.count()):
            header.resizeSection(column, min(header.sectionSize(column) + MEDIUM, _WIDEST_COLUMN))
        self._natural_width = header.length() + self.verticalScrollBar().sizeHint().width() + 2 * self.frameWidth()
        self.updateGeometry()
        self._space_rows()
        if self._stretch is not None and header.count():
            header.setSectionResizeMode(self._stretch % header.count(), QHeaderView.ResizeMode.Stretch)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._space_rows()

    def _space_rows(self) -> None:
        """A few rows in a tall view get more air."""
        tight = self.fontMetrics().height() + TINY
        share = self.viewport().height() // max(self.cells.rowCount(), 1)
        self.verticalHeader().setDefaultSectionSize(min(max(share, tight), self._airy_row()))

    def _airy_row(self) -> int:
        """It holds two lines."""
        return 2 * self.fontMetrics().height() + TINY

    def sizeHint(self) -> QSize:
        return QSize(self._natural_width, 0)


class ShortTable(TextTable):
    """No taller than its rows, so that what follows it gets the rest of the room."""

    def __init__(self, name: str, text_columns: Collection[int] = (0,), stretch: int | None = 0) -> None:
        super().__init__(name, text_columns, stretch)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)
        self.setMinimumHeight(self._airy_row())

    def sizeHint(self) -> QSize:
        rows = self.cells.rowCount() * self._airy_row()
        return QSize(self._natural_width, self.horizontalHeader().sizeHint().height() + rows)
