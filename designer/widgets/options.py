"""Drop-down lists of values, and forms of them."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QFormLayout, QStyle, QStyleOptionComboBox, QStylePainter, QWidget

from designer.look.theme import SMALL
from designer.widgets.labels import label


class Choice(QComboBox):
    """A drop-down list that can be narrow, and that scrolling past does not change."""

    def __init__(self, name: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Text that does not fit ends in an ellipsis, where Qt would cut a letter in half."""
        look, combo = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(look)
        room = self.style().subControlRect(combo, look, QStyle.SubControl.SC_ComboBoxEditField, self).width()
        look.currentText = self.fontMetrics().elidedText(look.currentText, Qt.TextElideMode.ElideRight, room)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(combo, look)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, look)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 2 * SMALL)
        super().showPopup()


class Options(Choice):
    """A drop-down list of values, each with a title."""

    def __init__(self, name: str, chosen: Callable[[Any], object]) -> None:
        super().__init__(name)
        self._titles: Mapping[Any, str] = {}
        self.activated.connect(lambda index: chosen(list(self._titles)[index]))

    def offer(self, titles: Mapping[Any, str], current: object) -> None:
        titles = titles if current in titles else {**titles, current: str(current)}
        if list(titles.items()) != list(self._titles.items()):
            self._titles = titles
            self.clear()
            self.addItems(list(titles.values()))
        self.setCurrentIndex(list(titles).index(current))


def form_of(*editors: QWidget) -> QFormLayout:
    form = QFormLayout()
    form.setSpacing(SMALL)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for editor in editors:
        form.addRow(label(editor.accessibleName(), "muted"), editor)
    return form
