"""The training settings, shown while nothing is selected."""

from PySide6.QtWidgets import QWidget

from designer.state.document import Document
from designer.widgets.buttons import tool_button
from designer.widgets.labels import ElidedLabel, IconLabel
from designer.widgets.layouts import column, row
from designer.widgets.settings_form import SettingsForm
from engine.language import _
from engine.training.recipe import TrainingSettings


class TrainingPage(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.form = SettingsForm()
        self.form.edited.connect(self._change)
        self.reset = tool_button("mdi6.restore", _("Make all settings automatic"), self._reset)
        title = ElidedLabel(_("Training"), "heading")
        self.setLayout(column(row(IconLabel("mdi6.tune-variant"), title, self.reset, grow=title), self.form))

    def refresh(self) -> None:
        plan = self.document.plan
        self.form.show_values(self.document.settings, plan.recipe if plan else None)
        self.reset.setEnabled(self.document.settings != TrainingSettings())

    def focus_first(self) -> None:
        next(iter(self.form.editors.values())).setFocus()

    def _change(self, settings: TrainingSettings, title: str) -> None:
        self.document.set_settings(settings, _("Change {setting}").format(setting=title))

    def _reset(self) -> None:
        self.document.set_settings(TrainingSettings(), _("Make all settings automatic"))
