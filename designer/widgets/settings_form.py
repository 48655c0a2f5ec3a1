"""A form made from a struct's declared settings."""

from collections.abc import Collection
from typing import Any

import msgspec
from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from designer.look.theme import SMALL
from designer.widgets.labels import label, tooltip
from designer.widgets.layouts import clear, column
from designer.widgets.options import Choice
from engine.errors import UserError
from engine.language import _
from engine.settings import Setting, choice_text, settings_of, value_text, with_values


class SettingsForm(QWidget):
    """Emits `edited(new struct, title of the setting)`. A refused value is explained under the form."""

    edited = Signal(object, str)

    def __init__(self) -> None:
        super().__init__()
        self.editors: dict[str, QWidget] = {}
        self.refusal = label(role="problem", wrap=True)
        self._values: Any = None
        self._settings: list[Setting] = []
        self._form = QFormLayout()
        self._form.setSpacing(SMALL)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.setLayout(column(self._form, self.refusal))
        self.refusal.hide()

    def show_values(self, values: msgspec.Struct, taken: object = None, only: Collection[str] | None = None) -> None:
        """`taken` has the same fields, holding what the automatic ones came to. `only` names the settings to show."""
        settings = [setting for setting in settings_of(type(values)) if only is None or setting.name in only]
        rebuilt = settings != self._settings
        if rebuilt:
            self._build(settings)
        before, self._values = self._values, values
        if values != before:
            self.refusal.hide()
        for setting in settings:
            value = getattr(values, setting.name)
            automatic = _automatic_text(getattr(taken, setting.name, None) if value is None else None)
            editor = self.editors[setting.name]
            if isinstance(editor, QLineEdit):
                editor.setPlaceholderText(automatic if setting.optional else "")
                if values != before or not editor.isModified():
                    editor.setText(value_text(value))
            elif isinstance(editor, QComboBox):
                if setting.optional:
                    editor.setItemText(0, automatic)
                editor.setCurrentIndex(_options(setting).index(value))
            elif isinstance(editor, QCheckBox):
                editor.setChecked(value)

    def _build(self, settings: list[Setting]) -> None:
        for editor in self.editors.values():
            editor.blockSignals(True)  # Losing the focus must not send typed text to another struct.
        clear(self._form)  # Not removeRow, which would delete an editor that is still sending its signal.
        while self._form.rowCount():
            self._form.removeRow(0)
        self._settings = settings
        self.editors = {setting.name: self._editor(setting) for setting in settings}
        for setting in settings:
            editor, title = self.editors[setting.name], label(_(setting.title), "muted")
            explanation = _(setting.help) if setting.help else ""
            editor.setAccessibleName(_(setting.title))
            editor.setAccessibleDescription(explanation)
            editor.setToolTip(tooltip(explanation))
            title.setToolTip(tooltip(explanation))
            self._form.addRow(title, editor)

    def _editor(self, setting: Setting) -> QWidget:
        if setting.type is bool and not setting.optional:
            box = QCheckBox()
            box.clicked.connect(lambda checked: self._change(setting, checked))
            return box
        if setting.choices or setting.type is bool:
            choice, options = Choice(), _options(setting)
            choice.addItems([choice_text(option) for option in options])
            choice.activated.connect(lambda index: self._change(setting, options[index]))
            return choice
        line = QLineEdit()
        line.setClearButtonEnabled(setting.optional)
        line.editingFinished.connect(lambda: self._typed(setting, line))
        return line

    def _typed(self, setting: Setting, line: QLineEdit) -> None:
        text = line.text().strip()
        if text == value_text(getattr(self._values, setting.name)):
            self.refusal.hide()
        elif not text and setting.optional:
            self._change(setting, None)
        else:
            self._change(setting, _number(text) if setting.type is float else text)

    def _change(self, setting: Setting, value: object) -> None:
        try:
            changed = with_values(self._values, {setting.name: value})
        except UserError:
            message = _("{title} must be {allowed}.")
            self.refusal.setText(message.format(title=_(setting.title), allowed=setting.allowed()))
            self.refusal.show()
            return
        self.refusal.hide()
        if changed != self._values:
            self.edited.emit(changed, _(setting.title))


def _number(text: str) -> float | str:
    """People type ".5" and "0,5" as well as "0.5". Anything else is left for the check to refuse."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return text


def _options(setting: Setting) -> list[object]:
    choices = list(setting.choices or (True, False))
    return [None, *choices] if setting.optional else choices


def _automatic_text(value: object) -> str:
    return _("auto") if value is None else _("auto ({value})").format(value=choice_text(value))
