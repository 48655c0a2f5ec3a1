"""What the Data tab shows before there is data: an invitation to drop a file, and the samples."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from designer.document.document import Document
from designer.look.theme import HUGE, LARGE, MEDIUM, SMALL, TINY
from designer.widgets.labels import ElidedLabel, IconLabel, label
from designer.widgets.layouts import column, row
from designer.widgets.notices import EmptyState
from engine.language import _
from engine.samples import SAMPLES, Sample


class SampleButton(QPushButton):
    def __init__(self, sample: Sample) -> None:
        super().__init__()
        self.setAccessibleName(_(sample.title))
        self.setAccessibleDescription(_(sample.description))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        title, description = label(_(sample.title), "heading"), ElidedLabel(_(sample.description), "muted")
        title.setMinimumWidth(3 * HUGE)
        self._row = row(title, description, IconLabel("mdi6.chevron-right"), grow=description)
        self._row.setContentsMargins(MEDIUM, SMALL, SMALL, SMALL)
        self.setLayout(self._row)

    def sizeHint(self) -> QSize:
        return self._row.sizeHint()


class Welcome(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        invitation = EmptyState(
            "mdi6.tray-arrow-down",
            _("Drop your data here"),
            _("A CSV or Excel file, or a folder of pictures or sounds. It stays on this computer."),
        )
        invitation.add_button(_("Open a file…"), partial(document.requested.emit, "open_data"), primary=True)
        invitation.add_button(_("Open a folder…"), partial(document.requested.emit, "open_folder"))
        invitation.add_button(_("Paste a table"), partial(document.requested.emit, "paste_data"))
        target = QFrame()
        target.setProperty("role", "drop")
        target.setLayout(column(invitation))
        samples = column(None, label(_("Or try a sample"), "muted"), gap=TINY)
        for sample in SAMPLES:
            choice = SampleButton(sample)
            choice.clicked.connect(lambda checked, path=sample.path: document.data.open(path))
            samples.addWidget(choice)
        samples.addStretch(1)
        halves = row(gap=HUGE, margin=LARGE)
        halves.addWidget(target, 4)
        halves.addLayout(samples, 3)
        self.setLayout(halves)
