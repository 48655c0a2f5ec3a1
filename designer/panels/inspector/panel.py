"""Shows the page that suits the selection."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from designer.document.document import Document
from designer.document.graph_editor import GraphEditor, graph_editor
from designer.look.theme import MEDIUM, SMALL
from designer.panels.inspector.selection_page import SelectionPage
from designer.widgets.buttons import button, tool_button
from designer.widgets.labels import ElidedLabel, IconLabel
from designer.widgets.layouts import column, holding, row
from designer.widgets.notices import Banner
from designer.widgets.panel import Panel
from designer.widgets.settings_form import SettingsForm
from engine.language import _
from engine.training.recipe import TrainingSettings


class TrainingPage(QWidget):
    def __init__(self, editor: GraphEditor) -> None:
        super().__init__()
        self.editor, self.document = editor, editor.document
        self.form = SettingsForm()
        self.form.edited.connect(self._change)
        self.reset = tool_button("mdi6.restore", _("Make all settings automatic"), self._reset)
        title = ElidedLabel(_("Training settings"), "heading")
        self.start = Banner()
        self.afresh = button(_("Start afresh"), lambda: self.document.set_start(None, _("Start afresh")))
        heading = row(IconLabel("mdi6.tune-variant"), title, self.reset, grow=title)
        self.setLayout(column(heading, self.start, self.afresh, self.form))

    def refresh(self) -> None:
        plan = self.document.plan
        self.form.show_values(self.document.settings, plan.recipe if plan else None)
        trained = self.editor.trained
        self.start.say(_("Some blocks start from trained weights.") if trained else "")
        self.afresh.setVisible(bool(trained) and not any(node.frozen for node in self.document.graph.nodes.values()))
        self.reset.setEnabled(self.document.settings != TrainingSettings())

    def focus_first(self) -> None:
        next(iter(self.form.editors.values())).setFocus()

    def _change(self, settings: TrainingSettings, title: str) -> None:
        self.document.set_settings(settings, _("Change {setting}").format(setting=title))

    def _reset(self) -> None:
        self.document.set_settings(TrainingSettings(), _("Make all settings automatic"))


class InspectorPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.editor = graph_editor(document)
        self.selection = SelectionPage(self.editor)
        self.training = TrainingPage(self.editor)
        scroller = QScrollArea()
        scroller.setWidgetResizable(True)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        pages = column(self.selection, self.training, None)
        pages.setContentsMargins(MEDIUM, SMALL, SMALL, SMALL)
        scroller.setWidget(holding(pages))
        self.setProperty("role", "surface")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setLayout(column(scroller))
        self.watch(document.selection_changed, document.network_changed, document.settings_changed)
        self.watch(self.editor.level_changed)
        self.editor.settings_wanted.connect(self._focus_settings)

    def refresh(self) -> None:
        units = self.editor.selected
        self.selection.setVisible(bool(units))
        self.training.setVisible(not units)
        if units:
            self.selection.show_units(units)
        else:
            self.training.refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """These keys arrive from a field that has just taken its value."""
        if event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if event.key() == Qt.Key.Key_Escape or not self.selection.form.refusal.isVisible():
                self.editor.canvas_wanted.emit()
        else:
            super().keyPressEvent(event)

    def _focus_settings(self) -> None:
        self.refresh()
        (self.selection if self.editor.selected else self.training).focus_first()
