"""A table's rows as thumbnails, each with a line of text. Only those in view are loaded, off the GUI thread."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QRect, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from designer.document.document import Document
from designer.look.theme import MEDIUM, SMALL, TINY, colours
from designer.widgets.labels import tooltip
from designer.widgets.pictures import image_of
from designer.widgets.tables import ROOT, Index, Role
from engine.arrays import Rows
from engine.data.table import Table
from engine.encoders.previews import Image, file_preview
from engine.readers.folders import name_rows

_KEPT, _AT_ONCE = 1000, 24


class Thumbnails(QAbstractListModel):
    """`rows` has the table's row for each place in the list. A subclass gives the texts."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.rows: Rows = np.arange(0)
        self.loaded: dict[int, QIcon] = {}
        self.size = QSize()
        self._preview: Callable[[int], Image | None] = lambda row: None
        self._wanted: dict[int, None] = {}
        self._blank = QIcon()
        self._load_soon = QTimer(self, singleShot=True, interval=0)
        self._load_soon.timeout.connect(self._load)

    def show_rows(self, rows: Rows, size: QSize, preview: Callable[[int], Image | None]) -> None:
        """`preview` is called in a job."""
        self.beginResetModel()
        self._document.jobs.cancel(self)
        self.rows, self.size, self._preview, self.loaded, self._wanted = rows, size, preview, {}, {}
        blank = QPixmap(size)
        blank.fill(QColor(128, 128, 128, 40))
        self._blank = QIcon(blank)
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role != Role.DecorationRole:
            return None
        if (row := int(self.rows[index.row()])) not in self.loaded:
            self._wanted[row] = None
            self._load_soon.start()
        return self.loaded.get(row, self._blank)

    def _load(self) -> None:
        preview, rows = self._preview, list(self._wanted)[-_AT_ONCE:]
        if rows and not self._document.jobs.running(self):
            self._document.jobs.start("", lambda _report: {row: preview(row) for row in rows}, self._take, key=self)

    def _take(self, images: dict[int, Image | None]) -> None:
        for row in list(self.loaded)[:-_KEPT]:
            del self.loaded[row]
        self.loaded |= {row: self._blank if image is None else self._icon(image) for row, image in images.items()}
        # Repainting asks again for those that are still in view.
        self._wanted.clear()
        self.headerDataChanged.emit(Qt.Orientation.Vertical, 0, 0)

    def _icon(self, image: Image) -> QIcon:
        # Twice the size keeps it sharp on any screen, and small pictures keep their square pixels.
        modes = Qt.TransformationMode
        mode = modes.SmoothTransformation if image.shape[1] > self.size.height() else modes.FastTransformation
        return QIcon(QPixmap.fromImage(image_of(image).scaled(self.size * 2, Qt.AspectRatioMode.KeepAspectRatio, mode)))


class FileThumbnails(Thumbnails):
    """The pictures that a table names."""

    def __init__(self, document: Document, size: QSize) -> None:
        super().__init__(document)
        self.size = size
        self._table: Table | None = None
        self._caption: Callable[[int], str] = str

    def show_files(self, table: Table, rows: Rows, caption: Callable[[int], str]) -> None:
        """`caption` takes a place in `rows`."""
        self._table, self._caption, side = table, caption, 2 * self.size.width()
        self.show_rows(rows, self.size, lambda row: file_preview(table, row, side=side))

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.ToolTipRole and self._table:
            return tooltip(f"{name_rows(self._table, [int(self.rows[index.row()])])}\n{self._caption(index.row())}")
        return self._caption(index.row()) if role == Role.DisplayRole else super().data(index, role)


class ThumbnailView(QListView):
    def __init__(self, name: str, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.thumbnails = thumbnails
        self.setModel(thumbnails)
        self.setAccessibleName(name)
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(500)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setItemDelegate(_Tiles(self))
        self.setUniformItemSizes(True)
        thumbnails.headerDataChanged.connect(self._repaint)
        thumbnails.modelReset.connect(self._resize_tiles)

    def selected_rows(self) -> list[int]:
        return [int(self.thumbnails.rows[index.row()]) for index in self.selectedIndexes()]

    def _resize_tiles(self) -> None:
        self.setIconSize(self.thumbnails.size)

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
        text = option.fontMetrics.elidedText(index.data(), Qt.TextElideMode.ElideMiddle, inside.width())
        painter.setPen(QColor(colours().text))
        painter.drawText(inside, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom, text)
