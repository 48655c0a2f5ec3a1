"""A searchable list of things to add, for the palette and for the canvas's type-to-add list."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import groupby

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPainter
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from designer.document.palette_items import PaletteItem
from designer.look.theme import RADIUS, SMALL, TINY, colours, icon
from designer.widgets.labels import tooltip
from designer.widgets.tables import Index
from engine.language import _, folded

_PALETTE_ITEM = Qt.ItemDataRole.UserRole
_ROW_HEIGHT, _HEADING_HEIGHT, _CHIP = 28, 24, 22
_LIKENESS = 0.8
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class PaletteList(QListWidget):
    """Emits `chosen(offer)` on Enter. `search` is its field, for the owner to place."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.search = _SearchField(self)
        self._palette_items: Sequence[PaletteItem] = ()
        self.setAccessibleName(_("Blocks"))
        self.setItemDelegate(_Rows(self))
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.search.textChanged.connect(self._fill)

    def show_items(self, palette_items: Sequence[PaletteItem]) -> None:
        self._palette_items = palette_items
        scrolled = self.verticalScrollBar().value()
        self._fill()
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    def palette_item_of(self, item: QListWidgetItem | None) -> PaletteItem | None:
        index = item.data(_PALETTE_ITEM) if item else None
        return None if index is None else self._palette_items[index]

    def choose(self, item: QListWidgetItem | None) -> None:
        if palette_item := self.palette_item_of(item):
            self.chosen.emit(palette_item)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ENTER:
            self.choose(self.currentItem())
        else:
            super().keyPressEvent(event)

    def _fill(self) -> None:
        self.clear()
        query = folded(self.search.text().strip())
        if not query:
            for section, palette_items in groupby(self._palette_items, key=lambda palette_item: palette_item.section):
                self._add_heading(_(section))
                self._add_items(list(palette_items))
            return
        ranks = {
            palette_item: rank
            for palette_item in self._palette_items
            if (rank := _rank(palette_item, query)) is not None
        }
        self._add_items(sorted(ranks, key=ranks.__getitem__))
        if ranks:
            self.setCurrentRow(0)
        else:
            self._add_heading(_("Nothing matches"))

    def _add_heading(self, text: str) -> None:
        QListWidgetItem(text, self).setFlags(Qt.ItemFlag.NoItemFlags)

    def _add_items(self, palette_items: list[PaletteItem]) -> None:
        for palette_item in palette_items:
            item = QListWidgetItem(palette_item.name, self)
            item.setData(_PALETTE_ITEM, self._palette_items.index(palette_item))
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, palette_item.help)
            item.setToolTip(tooltip(f"{palette_item.name}\n{palette_item.help}"))


def _rank(palette_item: PaletteItem, query: str) -> int | None:
    """Matches in the name come first, then those in the help, then other spellings and endings of their words."""
    name = folded(palette_item.name)
    text = folded(f"{name} {_(palette_item.section)} {palette_item.help}")
    absent = [word for word in query.split() if word not in text]
    alike = all(get_close_matches(word, re.findall(r"\w+", text), 1, _LIKENESS) for word in absent)
    tests = [name == query, name.startswith(query), query in name, not absent, alike]
    return tests.index(True) if any(tests) else None


class _SearchField(QLineEdit):
    """Passes the arrows and Enter to the list, so that the hands stay where they are."""

    def __init__(self, palette_items: PaletteList) -> None:
        super().__init__()
        self._list = palette_items
        self.setPlaceholderText(_("Find"))
        self.setAccessibleName(_("Search blocks"))
        self.setClearButtonEnabled(True)
        self.addAction(icon("mdi6.magnify", "muted"), QLineEdit.ActionPosition.LeadingPosition)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (*_ENTER, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self._list.keyPressEvent(event)
        else:
            super().keyPressEvent(event)


class _Rows(QStyledItemDelegate):
    def __init__(self, palette_items: PaletteList) -> None:
        super().__init__(palette_items)
        self._list = palette_items

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, _HEADING_HEIGHT if index.data(_PALETTE_ITEM) is None else _ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        palette_item, area = (
            self._list.palette_item_of(self._list.item(index.row())),
            option.rect.adjusted(TINY, 0, -TINY, 0),
        )
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if palette_item:
            self._paint_item(painter, option, palette_item)
            area.setLeft(area.left() + _CHIP + SMALL)
        else:
            font = QFont(option.font)
            font.setPointSizeF(font.pointSizeF() * 0.88)
            font.setWeight(QFont.Weight.DemiBold)
            painter.setFont(font)
            area.setTop(area.top() + TINY)
        painter.setPen(QColor(colours().text if palette_item else colours().muted))
        text = painter.fontMetrics().elidedText(index.data(), Qt.TextElideMode.ElideRight, area.width())
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
        painter.restore()

    def _paint_item(self, painter: QPainter, option: QStyleOptionViewItem, palette_item: PaletteItem) -> None:
        theme, area = colours(), option.rect
        current = option.state & QStyle.StateFlag.State_Selected
        painter.setPen(Qt.PenStyle.NoPen)
        if current or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setBrush(QColor(theme.accent_soft if current else theme.hover))
            painter.drawRoundedRect(area, RADIUS, RADIUS)
        chip = QRect(area.left() + TINY, area.top() + (_ROW_HEIGHT - _CHIP) // 2, _CHIP, _CHIP)
        painter.setBrush(QColor(getattr(theme, palette_item.role or "border")))
        painter.drawRoundedRect(chip, RADIUS, RADIUS)
        icon(palette_item.icon, "on_block" if palette_item.role else "text").paint(painter, chip.adjusted(3, 3, -3, -3))
