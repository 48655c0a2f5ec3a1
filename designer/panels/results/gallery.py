"""Rows that are pictures or sounds, as thumbnails with captions."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from designer.look.theme import LARGE, SMALL, TINY
from designer.widgets.labels import tooltip
from designer.widgets.pictures import image_of
from engine.analysis.scores import Array
from engine.data.previews import slots_preview
from engine.data.schema import Schema

_SIDE = 64
_WIDEST_CAPTION = 180


def strips(schema: Schema, *versions: Array) -> list[QImage]:
    """For each row, its versions side by side. Each version is [rows, ...]. Safe off the GUI thread."""
    made = []
    for row in zip(*versions, strict=True):
        previews = (slots_preview(schema, version.ravel()) for version in row)
        pictures = [image_of(levels) for levels in previews if levels is not None]
        size = pictures[0].size().scaled(2 * _SIDE, _SIDE, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(QSize(1, 1))
        # Twice the size, to be sharp on any screen.
        width, height, step = 2 * size.width(), 2 * size.height(), 2 * size.width() + TINY
        strip = QImage(step * len(pictures) - TINY, height, QImage.Format.Format_ARGB32_Premultiplied)
        strip.fill(0)
        with QPainter(strip) as painter:
            for place, picture in enumerate(pictures):
                painter.drawImage(QRect(place * step, 0, width, height), picture)
        made.append(strip)
    return made


class Gallery(QListWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setMovement(QListWidget.Movement.Static)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)

    def show_pictures(self, pictures: Sequence[QImage], captions: Sequence[str], tips: Sequence[str]) -> None:
        self.clear()
        if pictures:
            size = pictures[0].size() / 2
            self.setIconSize(size)
            longest = max(map(self.fontMetrics().horizontalAdvance, captions))
            width = max(size.width(), min(longest, _WIDEST_CAPTION)) + LARGE
            self.setGridSize(QSize(width, size.height() + self.fontMetrics().height() + SMALL + TINY))
        for picture, text, tip in zip(pictures, captions, tips, strict=True):
            item = QListWidgetItem(QIcon(QPixmap.fromImage(picture)), text, self)
            item.setToolTip(tooltip(tip))
