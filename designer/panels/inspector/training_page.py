"""The training settings, shown while nothing is selected."""

from PySide6.QtWidgets import QWidget

from designer.state.workbench import Workbench
from designer.widgets.banner import Banner
from designer.widgets.buttons import button, tool_button
from designer.widgets.labels import ElidedLabel, IconLabel
from designer.widgets.layouts import column, row
from designer.widgets.settings_form import SettingsForm
from engine.language import _
from engine.training.recipe import TrainingSettings


class TrainingPage(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench, self.document = bench, bench.document
        self.form = SettingsForm()
        self.form.edited.connect(self._change)
        self.reset = tool_button("mdi6.restore", _("Make all settings automatic"), self._reset)
        title = ElidedLabel(_("Training"), "heading")
        self.start = Banner()
        self.afresh = button(_("Start afresh"), lambda: self.document.set_start(None, _("Start afresh")))
        heading = row(IconLabel("mdi6.tune-variant"), title, self.reset, grow=title)
        self.setLayout(column(heading, self.start, self.afresh, self.form))

    def refresh(self) -> None:
        plan = self.document.plan
        self.form.show_values(self.document.settings, plan.recipe if plan else None)
        trained = self.bench.trained
        self.start.say(_("Some blocks start from trained weights.") if trained else "")
        self.afresh.setVisible(bool(trained) and not any(node.frozen for node in self.document.graph.nodes.values()))
        self.reset.setEnabled(self.document.settings != TrainingSettings())

    def focus_first(self) -> None:
        next(iter(self.form.editors.values())).setFocus()

    def _change(self, settings: TrainingSettings, title: str) -> None:
        self.document.set_settings(settings, _("Change {setting}").format(setting=title))

    def _reset(self) -> None:
        self.document.set_settings(TrainingSettings(), _("Make all settings automatic"))
