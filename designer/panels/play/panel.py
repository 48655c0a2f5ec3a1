"""The Play tab: points to generate or paint, and a pad on which to draw a digit."""

from PySide6.QtWidgets import QStackedWidget

from designer.document.document import Document
from designer.look.theme import MEDIUM, TINY
from designer.panels.play.digit_page import DigitPage
from designer.panels.play.points_page import PointsPage
from designer.widgets.buttons import Switch
from designer.widgets.layouts import column, row
from designer.widgets.panel import Panel
from designer.widgets.teaching.observer import Observer
from designer.widgets.teaching.transport import Transport
from engine.data.dataset import Dataset
from engine.language import _

POINTS, DIGIT = range(2)


class PlayPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._dataset: Dataset | None = None
        self.observer = Observer(self)
        self.transport = Transport(document, self.observer)
        self.games = Switch([("mdi6.scatter-plot-outline", _("Points")), ("mdi6.draw", _("Draw a digit"))])
        self.points, self.digit = PointsPage(document, self.observer), DigitPage(document, self.observer)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.points)
        self._pages.addWidget(self.digit)
        layout = column(row(self.transport, self.games, grow=self.transport), self._pages, gap=TINY, grow=self._pages)
        layout.setContentsMargins(MEDIUM, TINY, MEDIUM, TINY)
        self.setLayout(layout)
        self.watch(document.settings_changed)
        self.games.changed.connect(self._show)
        self.observer.seen.connect(self._show)

    def refresh(self) -> None:
        dataset = self.document.dataset
        if dataset and dataset is not self._dataset:
            self.games.buttons[DIGIT if dataset.proposed_shape else POINTS].setChecked(True)
        self._dataset = dataset
        self.points.follow_data()
        self.observer.look()

    def _show(self) -> None:
        self._pages.setCurrentIndex(self.games.index)
        (self.points, self.digit)[self.games.index].show_scene()
