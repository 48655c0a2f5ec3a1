"""The Runs tab: its three pages, and the row of controls above them."""

from PySide6.QtWidgets import QStackedWidget

from designer.document.document import Document
from designer.look.theme import MEDIUM, SMALL
from designer.panels.runs.folds_page import FoldsPage
from designer.panels.runs.page import scheduler_field
from designer.panels.runs.runs_page import RunsPage
from designer.panels.runs.search_page import SearchPage
from designer.widgets.buttons import Switch
from designer.widgets.labels import label
from designer.widgets.layouts import column, holding, row
from designer.widgets.panel import Panel
from engine.language import _


class RunsPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.scheduler = scheduler_field()
        self.runs = RunsPage(document)
        self.search = SearchPage(document, self.scheduler.text)
        self.folds = FoldsPage(document, self.scheduler.text)
        self._pages = (self.runs, self.search, self.folds)
        self.switch = Switch(
            [
                ("mdi6.format-list-bulleted", _("Compare")),
                ("mdi6.creation-outline", _("Search")),
                ("mdi6.table-split-cell", _("Cross-validation")),
            ]
        )
        self._where = holding(row(label(_("Run on"), "muted"), self.scheduler))
        header = row(self.switch, gap=MEDIUM)
        header.addStrut(self.search.start.sizeHint().height())
        self._stack = QStackedWidget()
        for page in self._pages:
            header.addWidget(page.controls, 1)
            self._stack.addWidget(page)
        header.addWidget(self._where)
        self.setLayout(column(header, self._stack, grow=self._stack))
        self.layout().setContentsMargins(MEDIUM, SMALL, MEDIUM, SMALL)  # type: ignore[union-attr]
        self.switch.changed.connect(self.refresh)
        self.runs.empty.add_button(_("Search instead"), self.switch.buttons[1].click, "mdi6.creation-outline")

    def refresh(self) -> None:
        shown = self._pages[self.switch.index]
        self._stack.setCurrentWidget(shown)
        for page in self._pages:
            page.controls.setVisible(page is shown)
        self._where.setVisible(shown is not self.runs)
