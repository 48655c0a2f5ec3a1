"""Pictures, pixel rows and sounds as thumbnails with their labels."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QContextMenuEvent, QDesktopServices

from designer.document.document import Document
from designer.document.labels import set_labels
from designer.panels.data import edits
from designer.panels.data.cells import CellsModel
from designer.widgets.buttons import action
from designer.widgets.labels import tooltip
from designer.widgets.tables import Index, Role
from designer.widgets.thumbnails import Thumbnails, ThumbnailView
from engine.arrays import Rows
from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.encoders.previews import row_preview
from engine.language import _
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.values import read_labels
from engine.readers.folders import name_rows

SIDE = 72
MOST_THUMBNAILS = 20_000


def has_pictures(dataset: Dataset | None) -> bool:
    return dataset is not None and dataset.proposed_shape is not None


class LabelledThumbnails(Thumbnails):
    def __init__(self, document: Document, cells: CellsModel) -> None:
        super().__init__(document)
        self._cells = cells
        self._shown: object = None

    def refresh(self) -> None:
        dataset = self._cells.dataset
        shown = dataset and (self._document.table, dataset.table.rows, dataset.inputs, dataset.sound_form)
        if shown == self._shown:
            return
        self._shown = shown
        rows = _classes_in_turn(dataset) if dataset and has_pictures(dataset) else np.arange(0)
        size = QSize(2 * SIDE if dataset and dataset.media is Kind.SOUND else SIDE, SIDE)
        self.show_rows(rows, size, partial(row_preview, dataset, side=2 * SIDE) if dataset else lambda row: None)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return self._cells.flags(self._cells.index(int(self.rows[index.row()]), self._cells.label_column))

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, cells = int(self.rows[index.row()]), self._cells
        if role in (Role.DisplayRole, Role.EditRole):
            return cells.cell(row, cells.label_column).text if cells.label_column >= 0 else ""
        if role == Role.ToolTipRole and cells.table:
            return tooltip(name_rows(cells.table, [row]))
        return super().data(index, role)

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        set_labels(self._document, {int(self.rows[index.row()]): str(value)})
        return True


def _classes_in_turn(dataset: Dataset) -> Rows:
    """Data is often sorted by class, and the first screen should show every class."""
    if dataset.task is not Task.CLASSIFICATION:
        return np.arange(min(dataset.table.rows, MOST_THUMBNAILS))
    codes = read_labels(dataset.table.cells[dataset.targets[0]], CellFormat()).codes
    by_class = np.argsort(codes, kind="stable")
    turns = np.arange(len(codes)) - np.searchsorted(codes[by_class], codes[by_class])
    return by_class[np.argsort(turns, kind="stable")[:MOST_THUMBNAILS]]


class Gallery(ThumbnailView):
    thumbnails: LabelledThumbnails

    def __init__(self, document: Document, cells: CellsModel) -> None:
        super().__init__(_("Thumbnails"), LabelledThumbnails(document, cells))
        self._document, self._cells = document, cells

    def refresh(self) -> None:
        self.thumbnails.refresh()
        self.viewport().update()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        table, rows = self._cells.table, self.selected_rows()
        if table is None or not rows:
            return
        menu = edits.new_menu(self)
        edits.add_label_actions(menu, self._document, self.selected_rows)
        if table.files and (path := table.files.paths[rows[0]]):
            address = QUrl.fromLocalFile(path)
            menu.addAction(action(menu, _("Open in another program"), lambda: QDesktopServices.openUrl(address)))
        menu.popup(event.globalPos())
