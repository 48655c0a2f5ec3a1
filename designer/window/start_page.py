"""What the Data tab shows before there is data: a card for each job, a place to drop a file, and the recent files."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton, QWidget

from designer.document.document import Document
from designer.document.preferences import recent_files
from designer.look.theme import CENTRE, HUGE, LARGE, MEDIUM, SMALL, TINY, icon
from designer.widgets import file_dialogs
from designer.widgets.buttons import Slot, button
from designer.widgets.labels import IconLabel, label, tooltip
from designer.widgets.layouts import clear, column, row, scrolling
from engine.data.choices import DataSettings, Task
from engine.language import N_, _
from engine.samples import find_sample

RECENT_SHOWN = 5
_NAME_WIDTH = 190
_COLUMNS = 4


@dataclass(frozen=True)
class Job:
    """Its card opens a table for `task`, unless it names another of the window's commands."""

    title: str
    description: str
    icon: str
    samples: tuple[str, ...] = ()
    task: Task | None = None
    command: str = ""
    invitation: str = N_("Open a table…")


JOBS = (
    Job(
        N_("Predict a column"),
        N_("A class or a number, from the other columns."),
        "table-column",
        ("penguins", "diabetes"),
    ),
    Job(
        N_("Forecast the future"),
        N_("What comes next in a dated table."),
        "chart-timeline-variant",
        ("sales",),
        Task.FORECAST,
    ),
    Job(
        N_("Sort photos"),
        N_("From a folder of examples for each class."),
        "image-multiple-outline",
        ("digits",),
        command="open_folder",
        invitation=N_("Open a folder…"),
    ),
    Job(N_("Read text"), N_("Sort tickets, reviews or notes by their words."), "text-box-outline", ("reviews",)),
    Job(
        N_("Find odd rows"),
        N_("Errors and outliers, with no answers given."),
        "magnify-scan",
        ("orders",),
        Task.ANOMALIES,
    ),
    Job(N_("Find segments"), N_("Groups of similar rows, each described."), "chart-bubble", ("orders",), Task.SEGMENTS),
    Job(
        N_("Learn"),
        N_("See how a network learns, step by step."),
        "school-outline",
        command="lessons",
        invitation=N_("Choose a lesson"),
    ),
)


def _link(text: str, clicked: Slot, hint: str = "") -> QPushButton:
    made = button(text, clicked)
    made.setProperty("role", "link")
    made.setToolTip(tooltip(hint))
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    return made


class JobCard(QFrame):
    def __init__(self, document: Document, job: Job) -> None:
        super().__init__()
        self._document, self._job = document, job
        self.setProperty("role", "card")
        self.begin = button(_(job.invitation), self._begin)
        self.begin.setAccessibleName(_(job.title))
        samples = row(gap=0)
        if job.samples:
            samples.addWidget(label(_("Try:"), "muted"))
        for sample in map(find_sample, job.samples):
            hint = _("Try a sample. {description}").format(description=_(sample.description))
            samples.addWidget(_link(_(sample.title), partial(self._open, sample.local_path), hint))
        name = label(_(job.title), "heading", wrap=True)
        title = row(IconLabel(f"mdi6.{job.icon}", "accent"), name, grow=name)
        about = label(_(job.description), "muted", wrap=True)
        self.setLayout(
            column(title, about, None, row(samples, None), row(self.begin, None), gap=TINY // 2, margin=SMALL)
        )
        self.setContentsMargins(TINY, 0, 0, 0)

    def _begin(self) -> None:
        if self._job.command:
            self._document.requested.emit(self._job.command)
        elif path := file_dialogs.ask_open(self, _(self._job.title), file_dialogs.TABLES):
            self._open(path)

    def _open(self, path: Path) -> None:
        self._document.data.open(path, DataSettings(task=self._job.task))


class StartPage(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        cards = QGridLayout()
        cards.setSpacing(SMALL)
        for number, job in enumerate(JOBS):
            line, place = divmod(number, _COLUMNS)
            cards.addWidget(JobCard(document, job), line, place, 1, _COLUMNS - place if job is JOBS[-1] else 1)
            cards.setColumnStretch(place, 1)
        jobs = column(label(_("What do you want to do?"), "title"), cards, grow=cards)
        own = column(
            button(_("Open a file…"), partial(document.requested.emit, "open_data"), primary=True),
            button(_("Paste a table"), partial(document.requested.emit, "paste_data")),
            gap=TINY,
        )
        self._recent = column(gap=0)
        self._picture = IconLabel("mdi6.tray-arrow-down", "disabled", 2 * HUGE)
        words = (
            label(_("Drop your data here"), "heading", wrap=True),
            label(_("It stays on this computer."), "muted", True),
        )
        for text in words:
            text.setAlignment(CENTRE)
        side = QFrame()
        side.setProperty("role", "drop")
        side.setLayout(column(None, row(None, self._picture, None), *words, own, self._recent, None, margin=MEDIUM))
        side.setMinimumWidth(_NAME_WIDTH + 2 * HUGE)
        self.setLayout(column(scrolling(row(jobs, side, gap=LARGE, margin=MEDIUM, grow=jobs))))

    def showEvent(self, event: QShowEvent) -> None:
        clear(self._recent)
        paths = recent_files()[:RECENT_SHOWN]
        self._picture.setVisible(len(paths) < RECENT_SHOWN - 1)
        if paths:
            self._recent.addWidget(label(_("Recent"), "muted"))
        for path in paths:
            name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, _NAME_WIDTH)
            entry = _link(name, partial(self._document.open_requested.emit, path), str(path))
            entry.setIcon(icon("mdi6.vector-polyline" if path.suffix == ".nbproj" else "mdi6.table", "muted"))
            self._recent.addWidget(entry)
