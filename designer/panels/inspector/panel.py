"""Shows the page that suits the selection."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QScrollArea

from designer.look.theme import MEDIUM, SMALL
from designer.panels.inspector.selection_page import SelectionPage
from designer.panels.inspector.training_page import TrainingPage
from designer.state.document import Document
from designer.state.workbench import workbench
from designer.widgets.layouts import column, holding
from designer.widgets.panel import Panel


class InspectorPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.bench = workbench(document)
        self.selection = SelectionPage(self.bench)
        self.training = TrainingPage(self.bench)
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
        self.watch(self.bench.level_changed)
        self.bench.settings_wanted.connect(self._focus_settings)

    def refresh(self) -> None:
        units = self.bench.selected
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
                self.bench.canvas_wanted.emit()
        else:
            super().keyPressEvent(event)

    def _focus_settings(self) -> None:
        self.refresh()
        (self.selection if self.bench.selected else self.training).focus_first()
