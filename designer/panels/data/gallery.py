"""Pictures, pixel rows and sounds as thumbnails with their labels. Only those in view are loaded."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QRect, QSize, Qt, QTimer, QUrl
from PySide6.QtGui import QColor, QContextMenuEvent, QDesktopServices, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from designer.document.document import Document
from designer.look.theme import MEDIUM, SMALL, TINY, colours
from designer.panels.data import edits
from designer.panels.data.cells import CellsModel
from designer.widgets.buttons import action
from designer.widgets.labels import tooltip
from designer.widgets.pictures import image_of
from designer.widgets.tables import ROOT, Index, Role
from engine.arrays import Rows
from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.encoders.previews import Image, row_preview
from engine.language import _
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.values import read_labels
from engine.readers.folders import name_rows

SIDE = 72
MOST_THUMBNAILS = 20_000
_KEPT, _AT_ONCE = 1000, 24


def has_pictures(dataset: Dataset | None) -> bool:
    return dataset is not None and dataset.proposed_shape is not None


class Thumbnails(QAbstractListModel):
    def __init__(self, document: Document, cells: CellsModel) -> None:
        super().__init__()
        self._document, self._cells = document, cells
        self.rows: Rows = np.arange(0)
        self.loaded: dict[int, QIcon] = {}
        self.size = QSize(SIDE, SIDE)
        self._shown: object = None
        self._wanted: dict[int, None] = {}
        self._blank = QIcon()
        self._load_soon = QTimer(self, singleShot=True, interval=0)
        self._load_soon.timeout.connect(self._load)

    def refresh(self) -> None:
        dataset = self._cells.dataset
        shown = dataset and (self._document.table, dataset.table.rows, dataset.inputs, dataset.sound_form)
        if shown == self._shown:
            return
        self.beginResetModel()
        self._document.jobs.cancel(self)
        self._shown, self.loaded, self._wanted = shown, {}, {}
        self.rows = _classes_in_turn(dataset) if dataset and has_pictures(dataset) else np.arange(0)
        self.size = QSize(2 * SIDE if dataset and dataset.media is Kind.SOUND else SIDE, SIDE)
        blank = QPixmap(self.size)
        blank.fill(QColor(128, 128, 128, 40))
        self._blank = QIcon(blank)
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return self._cells.flags(self._cells.index(int(self.rows[index.row()]), self._cells.label_column))

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, cells = int(self.rows[index.row()]), self._cells
        if role in (Role.DisplayRole, Role.EditRole):
            return cells.cell(row, cells.label_column).text if cells.label_column >= 0 else ""
        if role == Role.ToolTipRole and cells.table:
            return tooltip(name_rows(cells.table, [row]))
        if role == Role.DecorationRole and row not in self.loaded:
            self._wanted[row] = None
            self._load_soon.start()
        return self.loaded.get(row, self._blank) if role == Role.DecorationRole else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        edits.set_labels(self._document, {int(self.rows[index.row()]): str(value)})
        return True

    def _load(self) -> None:
        dataset, rows = self._cells.dataset, list(self._wanted)[-_AT_ONCE:]
        if dataset and rows and not self._document.jobs.running(self):
            self._document.jobs.start(
                "", lambda _report: {row: row_preview(dataset, row, 2 * SIDE) for row in rows}, self._take, key=self
            )

    def _take(self, images: dict[int, Image | None]) -> None:
        for row in list(self.loaded)[:-_KEPT]:
            del self.loaded[row]
        self.loaded |= {row: self._blank if image is None else self._icon(image) for row, image in images.items()}
        # Repainting asks again for those that are still in view.
        self._wanted.clear()
        self.headerDataChanged.emit(Qt.Orientation.Vertical, 0, 0)

    def _icon(self, image: Image) -> QIcon:
        picture, width = image_of(image), image.shape[1]
        # Twice the size keeps it sharp on any screen, and small pictures keep their square pixels.
        smooth = (
            Qt.TransformationMode.SmoothTransformation if width > SIDE else Qt.TransformationMode.FastTransformation
        )
        pixmap = QPixmap.fromImage(picture.scaled(self.size * 2, Qt.AspectRatioMode.KeepAspectRatio, smooth))
        return QIcon(pixmap)


def _classes_in_turn(dataset: Dataset) -> Rows:
    """Data is often sorted by class, and the first screen should show every class."""
    if dataset.task is not Task.CLASSIFICATION:
        return np.arange(min(dataset.table.rows, MOST_THUMBNAILS))
    codes = read_labels(dataset.table.cells[dataset.targets[0]], CellFormat()).codes
    by_class = np.argsort(codes, kind="stable")
    turns = np.arange(len(codes)) - np.searchsorted(codes[by_class], codes[by_class])
    return by_class[np.argsort(turns, kind="stable")[:MOST_THUMBNAILS]]


class Gallery(QListView):
    def __init__(self, document: Document, cells: CellsModel) -> None:
        super().__init__()
        self._document, self._cells = document, cells
        self.thumbnails = Thumbnails(document, cells)
        self.setModel(self.thumbnails)
        self.setAccessibleName(_("Thumbnails"))
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(500)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setItemDelegate(_Tiles(self))
        self.setUniformItemSizes(True)
        self.thumbnails.headerDataChanged.connect(self._repaint)

    def refresh(self) -> None:
        self.thumbnails.refresh()
        self.setIconSize(self.thumbnails.size)
        self._repaint()

    def selected_rows(self) -> list[int]:
        return [int(self.thumbnails.rows[index.row()]) for index in self.selectedIndexes()]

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

    def _repaint(self) -> None:
        self.viewport().update()


class _Tiles(QStyledItemDelegate):
    """Every tile is as large as the largest thumbnail with one line of text."""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return option.decorationSize + QSize(SMALL, option.fontMetrics.height() + MEDIUM)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours().accent_soft))
        inside = option.rect.adjusted(TINY, TINY, -TINY, -TINY)
        index.data(Role.DecorationRole).paint(painter, QRect(inside.topLeft(), option.decorationSize))
        text = option.fontMetrics.elidedText(index.data(), Qt.TextElideMode.ElideRight, inside.width())
        painter.setPen(QColor(colours().text))
        painter.drawText(inside, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom, text)
