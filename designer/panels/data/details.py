"""The tabs beside the table."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QTabWidget

from designer.panels.data import edits
from designer.panels.data.split_form import SplitForm
from designer.panels.data.summary import NoticeList, Overview
from designer.state.document import Document
from designer.widgets.reading_form import ReadingForm
from engine.language import _

DETAILS_WIDTH = 310


class Details(QTabWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._overview, self._split, self._notices = Overview(document), SplitForm(document), NoticeList(document)
        self._reading = ReadingForm(lambda options: edits.set_reading(document, options))
        self._pages = self._overview, self._split, self._reading, self._notices
        self.tabBar().setAccessibleName(_("Details of the data"))
        self.setStyleSheet("QTabBar::tab { padding-left: 8px; padding-right: 8px; }")
        self.setUsesScrollButtons(False)
        for page, title in zip(self._pages, (_("Overview"), _("Split"), _("Reading"), _("Notices")), strict=True):
            scroller = QScrollArea(widgetResizable=True)
            scroller.setFrameShape(QFrame.Shape.NoFrame)
            scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            scroller.setWidget(page)
            page.setAutoFillBackground(False)
            scroller.viewport().setAutoFillBackground(False)
            self.addTab(scroller, title)

    def sizeHint(self) -> QSize:
        return QSize(max(DETAILS_WIDTH, self.tabBar().sizeHint().width()), 0)

    def refresh(self) -> None:
        for page in (self._overview, self._split, self._notices):
            page.refresh()
        self._reading.show_options(self._document.data_settings.read, self._document.table)
        table, count = self._document.table, len(self._notices.notices())
        self.setTabVisible(self._pages.index(self._reading), not (table and table.folder))
        title = _("Notices ({count})").format(count=count) if count else _("Notices")
        self.setTabText(self._pages.index(self._notices), title)
