"""The overview of the split and the target, and the list of notices."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QTabWidget, QWidget

from designer.document.document import Document
from designer.look.theme import LARGE, MEDIUM, RIGHT, TINY, icon_font
from designer.panels.data import edits
from designer.panels.data.forecast import ForecastForm
from designer.panels.data.sides import SIDES
from designer.panels.data.split_form import SplitForm
from designer.widgets.buttons import button
from designer.widgets.labels import label, named
from designer.widgets.layouts import clear, column, holding, row, scrolling
from designer.widgets.reading_form import ReadingForm
from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.evaluation.verdict import PART_MEANINGS
from engine.language import _, grouped

if TYPE_CHECKING:
    from designer.panels.data.charts import TargetSpread

MOST_NOTICES = 100
DETAILS_WIDTH = 310


class Overview(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._spread: TargetSpread | None = None
        self._sides = QGridLayout()
        self._sides.setContentsMargins(0, 0, 0, 0)
        self._sides.setVerticalSpacing(TINY)
        self._sides.setColumnStretch(1, 1)
        self._split = named(holding(self._sides), _("Rows in each split"))
        self._held_out = label(wrap=True)
        self._held_out.setMinimumWidth(1)
        self._override = button("", self._override_split)
        split = column(self._split, self._held_out, row(self._override, None))
        self._parts = column(split, None, gap=LARGE, margin=MEDIUM)
        self.setLayout(self._parts)

    def refresh(self) -> None:
        dataset = self._document.dataset
        self._show_sides(dataset)
        self._show_held_out(dataset)
        has_target = dataset is not None and dataset.task in (Task.CLASSIFICATION, Task.REGRESSION)
        if self._spread:
            self._spread.setVisible(has_target)
            if dataset and has_target:
                self._spread.show_target(dataset)
        elif has_target:
            # A file given at launch is read before pyqtgraph has been imported, and its table must not wait for that.
            charts = "designer.panels.data.charts"
            self._document.jobs.start("", lambda _report: import_module(charts), self._add_chart, key=self)

    def _add_chart(self, charts: ModuleType) -> None:
        self._spread = spread = charts.TargetSpread(self._document)
        self._parts.insertWidget(1, spread)
        self.refresh()

    def _show_sides(self, dataset: Dataset | None) -> None:
        """It is also the legend of the marks beside the table's rows."""
        counts = {side: len(side.rows(dataset.split)) for side in SIDES if dataset}
        counts = {side: count for side, count in counts.items() if count or side.field in PART_MEANINGS}
        self._split.setAccessibleDescription(", ".join(f"{_(side.title)}: {count}" for side, count in counts.items()))
        clear(self._sides)
        for place, (side, count) in enumerate(counts.items()):
            mark = QLabel(pixmap=icon_font().icon(side.icon, color=side.colour()).pixmap(LARGE))
            share = label(f"{grouped(count)} ({count / sum(counts.values()):.0%})")
            share.setAlignment(RIGHT)
            for at, part in enumerate((mark, label(_(side.title), "heading"), share)):
                self._sides.addWidget(part, 2 * place, at)
            if meaning := PART_MEANINGS.get(side.field):
                self._sides.addWidget(label(_(meaning), "muted", wrap=True), 2 * place + 1, 1, 1, 2)

    def _show_held_out(self, dataset: Dataset | None) -> None:
        held_out, asked = dataset and dataset.held_out, self._document.data_settings.split
        self._held_out.setText(held_out.sentence if held_out else "")
        self._held_out.setVisible(held_out is not None)
        title = _("Shuffle instead") if asked.automatic else _("Split automatically")
        self._override.setText(title)
        self._override.setAccessibleName(title)
        self._override.setVisible(bool(dataset and held_out and dataset.resolved_split.shuffle == asked.shuffle))

    def _override_split(self) -> None:
        asked = self._document.data_settings.split
        edits.set_split(self._document, replace(asked.without_method(), shuffle=asked.automatic))


class NoticeList(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._list = column(margin=MEDIUM)
        self.setLayout(self._list)

    def notices(self) -> tuple[str, ...]:
        source = self._document.dataset or self._document.table
        return source.notices if source else ()

    def refresh(self) -> None:
        clear(self._list)
        notices = self.notices()
        for text in notices[:MOST_NOTICES]:
            sentence = label(text, wrap=True)
            sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            sentence.setMinimumWidth(1)
            self._list.addWidget(sentence)
        if len(notices) > MOST_NOTICES:
            self._list.addWidget(label(_("More notices: {count}").format(count=len(notices) - MOST_NOTICES), "muted"))
        if not notices:
            self._list.addWidget(label(_("Nothing was guessed or set aside."), "muted"))
        self._list.addStretch(1)


class Details(QTabWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._overview, self._split, self._notices = Overview(document), SplitForm(document), NoticeList(document)
        self._reading = ReadingForm(lambda options: edits.set_reading(document, options))
        self.forecast = ForecastForm(document)
        self._pages = self.forecast, self._overview, self._split, self._reading, self._notices
        self.tabBar().setAccessibleName(_("Details of the data"))
        self.setStyleSheet("QTabBar::tab { padding-left: 8px; padding-right: 8px; }")
        self.setUsesScrollButtons(False)
        titles = _("Forecast"), _("Overview"), _("Split"), _("Reading"), _("Notices")
        for page, title in zip(self._pages, titles, strict=True):
            self.addTab(scrolling(page), title)
        self._show_forecast(False)

    def _show_forecast(self, shown: bool) -> None:
        """Its page takes the place of the overview and the split."""
        for page in (self.forecast, self._overview, self._split):
            self.setTabVisible(self._pages.index(page), shown == (page is self.forecast))
        self.setCurrentIndex(self._pages.index(self.forecast if shown else self._overview))

    def sizeHint(self) -> QSize:
        return QSize(max(DETAILS_WIDTH, self.tabBar().sizeHint().width()), 0)

    def refresh(self) -> None:
        forecasts = self._document.data_settings.task is Task.FORECAST
        if forecasts != self.isTabVisible(0):
            self._show_forecast(forecasts)
        for page in (self.forecast, self._notices) if forecasts else (self._overview, self._split, self._notices):
            page.refresh()
        self._reading.show_options(self._document.data_settings.read, self._document.table)
        table, count = self._document.table, len(self._notices.notices())
        self.setTabVisible(self._pages.index(self._reading), not (table and table.folder))
        title = _("Notices ({count})").format(count=count) if count else _("Notices")
        self.setTabText(self._pages.index(self._notices), title)
