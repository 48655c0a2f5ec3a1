"""The scrolling table, with its selection, keys and menus."""

from PySide6.QtCore import QEvent, QItemSelection, QItemSelectionModel, QItemSelectionRange, QPoint, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QKeySequence, QPainter
from PySide6.QtWidgets import (
    QApplication,
    QCompleter,
    QLineEdit,
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from designer.document.document import Document
from designer.document.labels import set_labels
from designer.look.theme import LEFT, RIGHT, SMALL, blend, colours
from designer.panels.data import edits
from designer.panels.data.cells import SHOWN_LENGTH, CellsModel
from designer.panels.data.headers import ColumnHeader, RowHeader
from designer.widgets.tables import Index
from engine.data.writing import as_text
from engine.language import _
from engine.readers.cells.cell_format import Kind

MOST_SELECTED_CELLS = 100_000
_FITTED_COLUMNS = 60
Keys = QKeySequence.StandardKey
Select = QItemSelectionModel.SelectionFlag


class CellPainter(QStyledItemDelegate):
    """Draws each cell in one go: the stock delegate asks the model seven questions for each."""

    def __init__(self, cells: CellsModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._cells = cells

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        palette, column, area = colours(), index.column(), option.rect
        cell, profile = self._cells.cell(index.row(), column), self._cells.profile(column)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, QColor(palette.accent_soft))
        elif cell.gap or cell.corrected:
            tint = palette.good if cell.corrected else palette.warning
            painter.fillRect(area, QColor(blend(tint, palette.surface, 0.1)))
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(QColor(palette.accent))
            painter.drawRect(area.adjusted(0, 0, -1, -1))
        mark = "✎ " if cell.corrected else "⚠ " if cell.unreadable else ""
        text = mark + " ".join(cell.text[:SHOWN_LENGTH].split())
        painter.setPen(QColor(palette.muted if cell.gap or self._cells.is_left_out(column) else palette.text))
        area = area.adjusted(SMALL, 0, -SMALL, 0)
        align = RIGHT if profile and profile.reads_as is Kind.NUMBER else LEFT
        painter.drawText(area, align, option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width()))

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        editor, profile = QLineEdit(parent), self._cells.profile(index.column())
        editor.setAccessibleName(_("Label"))
        editor.setStyleSheet("padding: 0 4px; border-radius: 0;")
        completer = QCompleter(list(profile.labels) if profile else [], editor)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        editor.setCompleter(completer)
        editor.returnPressed.connect(lambda: self._finish_under_list(editor))
        return editor

    def _finish_under_list(self, editor: QLineEdit) -> None:
        """While the list of labels is open, Enter reaches the editor but not the delegate."""
        if (labels := editor.completer().popup()) and labels.isVisible():
            self.commitData.emit(editor)
            self.closeEditor.emit(editor, QStyledItemDelegate.EndEditHint.SubmitModelCache)


class Grid(QTableView):
    column_menu_built = Signal(QMenu, str)
    """The menu of this column's header is about to get its items on the column's use."""
    column_picked = Signal(str)

    def __init__(self, document: Document, cells: CellsModel) -> None:
        super().__init__()
        self._document, self._cells = document, cells
        self._anchor = 0
        self.header = ColumnHeader(cells)
        self.setHorizontalHeader(self.header)
        self.setVerticalHeader(RowHeader(cells))
        self.setModel(cells)
        self.setItemDelegate(CellPainter(cells, self))
        self.setAccessibleName(_("Table"))
        self.setCornerButtonEnabled(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.header.picked.connect(self._pick)
        self.header.menu_asked.connect(self._open_column_menu)
        self.selectionModel().selectionChanged.connect(self._mark_columns)
        cells.modelReset.connect(self._mark_columns)

    def refresh(self, other_rows: bool) -> None:
        if other_rows:
            for column in range(min(_FITTED_COLUMNS, self._cells.columnCount())):
                self.setColumnWidth(column, self.header.fitting_width(column))
        for part in (self, self.header, self.verticalHeader()):
            part.viewport().update()

    def selected_names(self) -> list[str]:
        return [self._cells.names[column] for column in sorted(self.header.selected)]

    def selected_rows(self) -> list[int]:
        """The table's rows, in the order shown. Empty, with a complaint, if there are too many to work on."""
        spans = self._spans()
        if sum(span.width() * span.height() for span in spans) > MOST_SELECTED_CELLS:
            message = _("Select at most {limit:,} cells for this.")
            self._document.complain(message.format(limit=MOST_SELECTED_CELLS))
            return []
        in_view = sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})
        return [self._cells.table_row(row) for row in in_view]

    def go_to(self, row: int, column: int) -> None:
        index = self._cells.index(row, column)
        self.setCurrentIndex(index)
        self.scrollTo(index, QTableView.ScrollHint.PositionAtCenter)
        self.setFocus()

    def event(self, event: QEvent) -> bool:
        # These keys belong to the table while it has the focus, not to the window's Edit menu.
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(any(map(event.matches, (Keys.Copy, Keys.Paste, Keys.Delete, Keys.SelectAll))))
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(Keys.Copy):
            self._copy()
        elif event.matches(Keys.Paste):
            self._paste()
        elif event.matches(Keys.Delete) and self.header.selected == {self._cells.label_column}:
            set_labels(self._document, dict.fromkeys(self.selected_rows(), ""))
        else:
            super().keyPressEvent(event)

    def closeEditor(self, editor: QWidget, hint: QStyledItemDelegate.EndEditHint) -> None:
        """Enter goes on to the row below, as in a spreadsheet."""
        super().closeEditor(editor, hint)
        below = self.currentIndex().siblingAtRow(self.currentIndex().row() + 1)
        if hint == QStyledItemDelegate.EndEditHint.SubmitModelCache and below.isValid():
            self.setCurrentIndex(below)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = edits.new_menu(self)
        edits.add_column_actions(menu, self._document, self.selected_names())
        if self._cells.label_column in self.header.selected:
            menu.addSeparator()
            edits.add_label_actions(menu, self._document, self.selected_rows)
        menu.popup(event.globalPos())

    def _open_column_menu(self, column: int, place: QPoint) -> None:
        if column not in self.header.selected:
            self._pick(column, Qt.KeyboardModifier.NoModifier)
        menu = edits.new_menu(self)
        self.column_menu_built.emit(menu, self._cells.names[column])
        edits.add_column_actions(menu, self._document, self.selected_names())
        menu.popup(place)

    def _pick(self, column: int, modifiers: Qt.KeyboardModifier) -> None:
        if not modifiers & Qt.KeyboardModifier.ShiftModifier or not self.header.selected:
            self._anchor = column
        first, last = sorted((min(self._anchor, self._cells.columnCount() - 1), column))
        span = QItemSelection(self._cells.index(0, first), self._cells.index(self._cells.rowCount() - 1, last))
        command = Select.ClearAndSelect
        if modifiers & Qt.KeyboardModifier.ControlModifier:
            command = Select.Deselect if column in self.header.selected else Select.Select
        self.selectionModel().setCurrentIndex(self._cells.index(max(0, self.rowAt(0)), column), Select.NoUpdate)
        self.selectionModel().select(span, command)
        self.setFocus()
        self.column_picked.emit(self._cells.names[column])

    def _spans(self) -> list[QItemSelectionRange]:
        selection = self.selectionModel().selection()
        return [selection.at(place) for place in range(selection.count())]

    def _mark_columns(self) -> None:
        spans = self._spans()
        self.header.selected = {column for span in spans for column in range(span.left(), span.right() + 1)}
        self.header.viewport().update()

    def _copy(self) -> None:
        table, rows = self._cells.table, self.selected_rows()
        if table and rows:
            QApplication.clipboard().setText(as_text(table.cells[rows, self.selected_names()], "\t"))

    def _paste(self) -> None:
        """Several columns are a new table. One column goes into the labels, from the selected cell down."""
        text = QApplication.clipboard().text()
        lines = text.splitlines()
        if self.header.selected == {self._cells.label_column} and lines and "\t" not in text:
            rows = self.selected_rows()
            if len(lines) == 1 or not rows:
                labels = dict.fromkeys(rows, lines[0])
            else:
                below = range(min(span.top() for span in self._spans()), self._cells.rowCount())
                labels = dict(zip(map(self._cells.table_row, below), lines, strict=False))
            set_labels(self._document, labels)
        else:
            self._document.data.paste(text)
