"""Drop-down lists of values, and forms of them."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QFormLayout, QStyle, QStyleOptionComboBox, QStylePainter, QWidget

from designer.look.theme import SMALL
from designer.widgets.labels import label
from engine.language import _

_LEAST_LETTERS, _MOST_LETTERS = 6, 22


class Choice(QComboBox):
    """A drop-down list that can be narrow, and that scrolling past does not change."""

    def __init__(self, name: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(_LEAST_LETTERS)

    def fit_to_text(self) -> None:
        """Be as wide as the current text, up to a point. Qt can only fit the longest."""
        width_of = self.fontMetrics().horizontalAdvance
        letters = width_of(self.currentText()) // width_of("X") + 1
        self.setMinimumContentsLength(min(max(letters, _LEAST_LETTERS), _MOST_LETTERS))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def shown_text(self) -> str:
        """Qt would cut a letter in half. "auto (huber)" becomes "auto" here, and other text ends in an ellipsis."""
        look, combo = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(look)
        room = self.style().subControlRect(combo, look, QStyle.SubControl.SC_ComboBoxEditField, self).width()
        text, metrics = look.currentText, self.fontMetrics()
        if metrics.horizontalAdvance(text) > room and text.startswith(f"{_('auto')} ("):
            text = _("auto")
        return metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)

    def paintEvent(self, event: QPaintEvent) -> None:
        look, combo = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(look)
        look.currentText = self.shown_text()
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
