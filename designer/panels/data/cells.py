"""The table as a Qt model. It fetches only the pages in view, so a million rows cost no more than a hundred."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt

from designer.document.document import Document
from designer.document.labels import label_column, set_labels
from designer.panels.data.sides import side_of
from designer.widgets.labels import tooltip
from designer.widgets.tables import ROOT, Index, Role
from engine.arrays import Rows
from engine.data.dataset import Dataset
from engine.data.profile import Column
from engine.data.table import Table
from engine.formatting import precise_text
from engine.language import _, grouped
from engine.readers.cells.cell_format import KIND_TITLES, Kind
from engine.readers.cells.runtime import date_text, duration_text
from engine.readers.cells.values import gaps, read_numbers

PAGE = 128
SHOWN_LENGTH = 300
_READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable


class Cell(NamedTuple):
    text: str
    gap: bool = False
    unreadable: bool = False
    corrected: bool = False


class CellsModel(QAbstractTableModel):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._source: Table | None = None
        self.table: Table | None = None
        self.dataset: Dataset | None = None
        self.names: list[str] = []
        self.label_column = -1
        self.shown: Rows | None = None
        """The table's row for each row in view, unless they are all there in the file's order."""
        self._rows = 0
        self._page = lru_cache(maxsize=400)(self._read_page)

    def refresh(self) -> bool:
        """Catch up with the document. True if these are other rows, so that views start again from the top."""
        document = self._document
        table = document.dataset.table if document.dataset else document.table
        rows, names = (table.rows, table.names) if table else (0, [])
        other_rows = self._source is not document.table or (rows, len(names)) != (self._rows, len(self.names))
        if other_rows:
            self.beginResetModel()
            self.shown = None
        self._source, self.table, self.dataset, self._rows = document.table, table, document.dataset, rows
        self.names = names
        target = label_column(document)
        self.label_column = self.names.index(target) if target else -1
        self._page.cache_clear()
        if other_rows:
            self.endResetModel()
        return other_rows

    def show_rows(self, rows: Rows | None) -> None:
        if rows is not self.shown:
            self.beginResetModel()
            self.shown = rows
            self._page.cache_clear()
            self.endResetModel()

    def table_row(self, row: int) -> int:
        return row if self.shown is None else int(self.shown[row])

    def profile(self, column: int) -> Column | None:
        return self.dataset.columns[column] if self.dataset else None

    def role(self, column: int) -> str:
        if self.dataset is None:
            return ""
        name = self.names[column]
        return (
            _("Target") if name in self.dataset.targets else _("Left out") if self.is_left_out(column) else _("Input")
        )

    def is_left_out(self, column: int) -> bool:
        return self.dataset is not None and self.names[column] in self.dataset.left_out

    def describe(self, column: int) -> str:
        """All that is known of a column, in words."""
        profile = self.profile(column)
        if profile is None or self.dataset is None:
            return self.names[column]
        lines = [profile.name, f"{_(KIND_TITLES[profile.kind])} · {self.role(column)}"]
        lines.append(self.dataset.left_out.get(profile.name, ""))
        if profile.name in self.dataset.text_inputs:
            lines.append(_("The network gets its words and pieces of words. It keeps no rare word or long number."))
        lines.append(
            _("Different values: {distinct:,}. Gaps: {gaps:,}.").format(distinct=profile.distinct, gaps=profile.missing)
        )
        return "\n".join(filter(None, [*lines, _values_in_words(profile), *profile.notices]))

    def cell(self, row: int, column: int) -> Cell:
        labels, table = self._document.data_settings.labels, self._document.table
        if labels and table and column == self.label_column and (own := self.table_row(row)) < table.rows:
            label = labels.get(int(table.positions[own]))
            if label is not None:
                return Cell(label, corrected=True)
        return self._page(row // PAGE, column)[row % PAGE]

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._rows if self.shown is None else len(self.shown)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.names)

    def flags(self, index: Index) -> Qt.ItemFlag:
        is_label = index.isValid() and index.column() == self.label_column
        editable = is_label and self._source is not None and self.table_row(index.row()) < self._source.rows
        return _READ_ONLY | Qt.ItemFlag.ItemIsEditable if editable else _READ_ONLY

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.EditRole, Role.AccessibleTextRole):
            return self.cell(index.row(), index.column()).text
        return self._hint(index) if role == Role.ToolTipRole else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        set_labels(self._document, {self.table_row(index.row()): str(value)})
        return True

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal:
            if role == Role.DisplayRole:
                return self.names[section]
            if role == Role.AccessibleTextRole:
                return self.describe(section)
            return tooltip(self.describe(section)) if role == Role.ToolTipRole else None
        if section >= self.rowCount():
            return None
        row = self.table_row(section)
        if role == Role.DisplayRole and self.table:
            return str(self.table.lines[row])
        side = side_of(self.dataset.row_split, row) if self.dataset and role == Role.ToolTipRole else None
        return _(side.title) if side else None

    def _hint(self, index: Index) -> str:
        cell = self.cell(index.row(), index.column())
        if cell.corrected and self._source:
            written = self._source.cells[self.table_row(index.row()), index.column()] or ""
            return tooltip(_("Corrected. The file has “{text}”.").format(text=written))
        if cell.unreadable:
            return tooltip(_("“{text}” cannot be read, and counts as a gap.").format(text=cell.text[:SHOWN_LENGTH]))
        if index.column() == self.label_column:
            return tooltip(_("Double-click to correct this label."))
        return tooltip(cell.text[:SHOWN_LENGTH]) if len(cell.text) > 12 else ""

    def _read_page(self, page: int, column: int) -> list[Cell]:
        assert self.table
        span, whole = slice(page * PAGE, (page + 1) * PAGE), self.table.cells.to_series(column)
        cells, profile = whole[span] if self.shown is None else whole[self.shown[span]], self.profile(column)
        texts = cells.fill_null("").to_list()
        if profile is None:
            return [Cell(text) for text in texts]
        if profile.reads_as is Kind.CATEGORY:
            return list(map(Cell, texts, gaps(cells, Kind.CATEGORY, profile.cell_format).tolist()))
        values, unreadable = read_numbers(cells, profile.reads_as, profile.cell_format)
        return list(map(Cell, texts, np.isnan(values).tolist(), unreadable.tolist()))


def value_in_words(value: float, profile: Column) -> str:
    if profile.reads_as is Kind.DATE:
        return date_text(value)
    return (
        duration_text(value, profile.cell_format.duration) if profile.cell_format.duration else grouped(value, ".10g")
    )


def _values_in_words(profile: Column) -> str:
    if profile.low is None or profile.high is None:
        counted = [
            f"{label[:40]} ({grouped(count)})" for label, count in zip(profile.labels, profile.histogram, strict=True)
        ]
        return ", ".join(counted[:5])
    if profile.reads_as is Kind.DATE or profile.cell_format.duration:
        low, high = (value_in_words(end, profile) for end in (profile.low, profile.high))
        return _("From {low} to {high}.").format(low=low, high=high)
    words = _("From {low} to {high}, with a mean of {mean}.")
    low, high, mean = (precise_text(value or 0) for value in (profile.low, profile.high, profile.mean))
    return words.format(low=low, high=high, mean=mean)
