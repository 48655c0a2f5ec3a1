"""The overview of the split and the target, and the list of notices."""

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QTabWidget, QWidget

from designer.document.document import Document
from designer.look.theme import MEDIUM, SMALL, TINY, colours
from designer.panels.data import edits
from designer.panels.data.cells import value_in_words
from designer.panels.data.charts import Histogram, Share, Shares
from designer.panels.data.forecast import ForecastForm
from designer.panels.data.sides import SIDES
from designer.panels.data.split_form import SplitForm
from designer.widgets.buttons import button
from designer.widgets.labels import ElidedLabel, label, tooltip
from designer.widgets.layouts import clear, column, row
from designer.widgets.reading_form import ReadingForm
from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.data.targets import label_spelling
from engine.evaluation.verdict import PART_MEANINGS
from engine.language import _, ngettext
from engine.readers.cells.values import read_labels

MOST_CLASSES = 30
MOST_NOTICES = 100

DETAILS_WIDTH = 310


def count_classes(dataset: Dataset) -> list[tuple[str, int]]:
    """The commonest classes with their rows, and the rest as one."""
    target = dataset.column(dataset.targets[0])
    cells = dataset.table.cells[target.name]
    labels = read_labels(cells.clone().scatter(dataset.split.unlabelled, None), label_spelling(target))
    counted = list(zip(labels.names, labels.counts, strict=True))
    if len(counted) <= MOST_CLASSES:
        return counted
    counted = [counted[index] for index in np.argsort(labels.counts)[::-1]]
    rest = counted[MOST_CLASSES - 1 :]
    title = ngettext("{count} other", "{count} others", len(rest)).format(count=len(rest))
    return [*counted[: MOST_CLASSES - 1], (title, sum(rows for _name, rows in rest))]


class Overview(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._counted: Dataset | None = None
        self._counts: list[tuple[str, int]] = []
        self._sides, self._classes = Shares(_("Rows in each split")), Shares(_("Class balance"))
        self._sides.setToolTip(tooltip("\n".join(map(_, PART_MEANINGS.values()))))
        self._title = ElidedLabel(role="heading")
        self._spread, self._low, self._high = (
            Histogram(_("Spread of the target")),
            label(role="muted"),
            label(role="muted"),
        )
        target = column(self._title, self._classes, self._spread, row(self._low, None, self._high), gap=TINY)
        self._held_out = label(wrap=True)
        self._held_out.setMinimumWidth(1)
        self._override = button("", self._override_split)
        split = column(self._sides, self._held_out, row(self._override, None), gap=TINY)
        self.setLayout(column(split, target, None, gap=SMALL, margin=MEDIUM))

    def refresh(self) -> None:
        dataset = self._document.dataset
        task = dataset.task if dataset else None
        sides = [
            Share(_(side.title), len(side.rows(dataset.split)), side.colour(), side.icon) for side in SIDES if dataset
        ]
        self._sides.show_shares(sides if sides and sides[-1].rows else sides[:-1])
        self._show_held_out(dataset)
        self._classes.setVisible(task is Task.CLASSIFICATION)
        for part in (self._spread, self._low, self._high):
            part.setVisible(task is Task.REGRESSION)
        if dataset is None or not dataset.targets:
            self._title.setText("")
            return
        target = dataset.column(dataset.targets[0])
        if task is Task.REGRESSION:
            self._title.setText(_("Spread of {name}").format(name=target.name))
            self._spread.counts = () if target.labels else target.histogram
            self._spread.update()
            for end, value in ((self._low, target.low), (self._high, target.high)):
                end.setText("" if value is None else value_in_words(value, target))
            return
        self._title.setText(_("Class balance"))
        self._show_classes(self._counts)
        if dataset is not self._counted:
            self._counted = dataset
            self._document.jobs.start("", lambda _report: count_classes(dataset), self._show_classes, key=self)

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

    def _show_classes(self, counts: list[tuple[str, int]]) -> None:
        self._counts = counts
        self._classes.show_shares([Share(name, rows, colours().output) for name, rows in counts])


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
            scroller = QScrollArea(widgetResizable=True)
            scroller.setFrameShape(QFrame.Shape.NoFrame)
            scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            scroller.setWidget(page)
            page.setAutoFillBackground(False)
            scroller.viewport().setAutoFillBackground(False)
            self.addTab(scroller, title)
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
