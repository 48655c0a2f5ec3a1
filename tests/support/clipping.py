"""Finds text that does not fit its widget. Long tables' cells are left out: they hold the user's data."""

import re
from itertools import filterfalse, product

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QStyle,
    QStyleOptionComboBox,
    QStyleOptionFrame,
    QTabBar,
    QToolButton,
    QWidget,
)

from designer.canvas.view import CanvasView
from designer.widgets.labels import ElidedLabel
from designer.widgets.options import Choice
from designer.widgets.tables import ShortTable
from engine.language import _

SLACK = 2
"""Pixels. Size hints are rounded up."""
CELL_MARGINS, FIRST_ROWS = 12, 20


def clipped_texts(window):
    """Each visible text that is cut short, after the class of its widget."""
    return {
        f"{type(widget).__name__}: {text}"
        for widget in window.findChildren(QWidget)
        if widget.isVisible()
        for text, fits in _texts(widget)
        if text and not (fits and _is_within_its_parents(widget))
    }


def _texts(widget):
    """Each text that the widget shows, and whether it has the room."""
    width_of = widget.fontMetrics().horizontalAdvance
    if isinstance(widget, ElidedLabel):
        # It drops whole sentences by design, so only its first must fit.
        first, stop, _rest = widget.text().partition(". ")
        yield widget.text(), width_of(first + (". …" if stop else "")) <= widget.contentsRect().width()
    elif isinstance(widget, QLabel) and widget.wordWrap():
        longest_word = max(map(width_of, re.split(r"[\s/-]", widget.text())))
        tall_enough = widget.heightForWidth(widget.width()) <= widget.height() + SLACK
        yield widget.text(), tall_enough and longest_word <= widget.width() + SLACK
    elif isinstance(widget, QLabel):
        needed = widget.sizeHint().shrunkBy(widget.contentsMargins())
        yield widget.text(), needed.width() <= widget.width() + SLACK and needed.height() <= widget.height() + SLACK
    elif isinstance(widget, QAbstractButton):
        if not (isinstance(widget, QToolButton) and widget.toolButtonStyle() == Qt.ToolButtonStyle.ToolButtonIconOnly):
            yield widget.text(), widget.sizeHint().width() <= widget.width() + SLACK
    elif isinstance(widget, Choice):
        yield widget.currentText(), widget.shown_text() in (widget.currentText(), _("auto"))
    elif isinstance(widget, QComboBox):
        widget.initStyleOption(option := QStyleOptionComboBox())
        parts = QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField
        text = widget.currentText() or widget.placeholderText()
        yield text, width_of(text) <= widget.style().subControlRect(*parts, widget).width()
    elif isinstance(widget, QLineEdit) and not widget.text():
        widget.initStyleOption(option := QStyleOptionFrame())
        room = widget.style().subElementRect(QStyle.SubElement.SE_LineEditContents, option, widget).width()
        icons = sum(each.width() + 6 for each in widget.findChildren(QToolButton) if each.isVisible())
        yield widget.placeholderText(), width_of(widget.placeholderText()) <= room - icons - 2 * SLACK
    else:
        yield from _titles(widget)


def _titles(widget):
    if isinstance(widget, CanvasView):
        yield from ((card.face.line, card.line_fits()) for card in widget.sheet.cards.values())
    elif isinstance(widget, ShortTable):
        yield from _cells(widget)
    elif isinstance(widget, QTabBar):
        for tab in filter(widget.isTabVisible, range(widget.count())):
            place = widget.tabRect(tab)
            whole = place.width() + SLACK >= widget.tabSizeHint(tab).width()
            yield widget.tabText(tab), whole and place.left() >= 0 and place.right() <= widget.width()
    elif isinstance(widget, QHeaderView):
        is_across = widget.orientation() == Qt.Orientation.Horizontal
        for section in filterfalse(widget.isSectionHidden, range(widget.count())[: None if is_across else FIRST_ROWS]):
            title = str(widget.model().headerData(section, widget.orientation()) or "")
            room = widget.sectionSize(section) if is_across else widget.width()
            yield title, widget.fontMetrics().size(0, title).width() <= room


def _cells(table):
    wrap = Qt.TextFlag.TextWordWrap if table.wordWrap() else Qt.TextFlag.TextSingleLine
    for row, column in product(range(table.cells.rowCount()), range(table.cells.columnCount())):
        index = table.cells.index(row, column)
        room = table.visualRect(index).adjusted(0, 0, -CELL_MARGINS, 0)
        needed = table.fontMetrics().boundingRect(room, wrap, index.data())
        yield index.data(), needed.width() <= room.width() and needed.height() <= room.height()


def _is_within_its_parents(widget):
    """What lies above or below in a scroll area can be scrolled to, and so can the columns of a table."""
    parent, scrolls = widget, False
    while not parent.isWindow() and not isinstance(widget, QHeaderView):
        parent = parent.parentWidget()
        area = parent.parentWidget()
        if isinstance(area, QAbstractScrollArea):
            if area.horizontalScrollBar().isVisible():
                return True
            scrolls = True
        place = QRect(widget.mapTo(parent, QPoint()), widget.size()).adjusted(SLACK, SLACK, -SLACK, -SLACK)
        if place.left() < 0 or place.right() > parent.width():
            return False
        if not scrolls and (place.top() < 0 or place.bottom() > parent.height()):
            return False
    return True
