"""The tabs beside the table."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QTabWidget

from designer.panels.data.options import ReadingForm, SplitForm
from designer.panels.data.summary import NoticeList, Overview
from designer.state.document import Document
from engine.language import _

DETAILS_WIDTH = 310


class Details(QTabWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._reading, self._notices = ReadingForm(document), NoticeList(document)
        self._pages = Overview(document), SplitForm(document), self._reading, self._notices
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
        for page in self._pages:
            page.refresh()
        table, count = self._document.table, len(self._notices.notices())
        self.setTabVisible(self._pages.index(self._reading), not (table and table.folder))
        title = _("Notices ({count})").format(count=count) if count else _("Notices")
        self.setTabText(self._pages.index(self._notices), title)
