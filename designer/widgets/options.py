"""Drop-down lists of values, and forms of them."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtWidgets import QFormLayout, QWidget

from designer.look.theme import SMALL
from designer.widgets.labels import label
from designer.widgets.settings_form import Choice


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
