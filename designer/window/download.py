"""Asks before a pretrained network is downloaded, and shows the download's progress."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QFormLayout, QLayout, QProgressBar, QWidget

from designer.document.document import Document
from designer.document.jobs import Job
from designer.look.theme import HUGE, LARGE, TINY
from designer.widgets import file_dialogs
from designer.widgets.buttons import button
from designer.widgets.labels import label, named, set_role
from designer.widgets.layouts import column, row
from engine.language import _
from engine.pretrained import store
from engine.pretrained.base import Pretrained
from engine.progress import ProgressCallback
from engine.training.starters import starter_network
from engine.training.transfer import scratch_notice

POLL_MILLISECONDS = 100
TEXT_WIDTH = 540


class DownloadDialog(QDialog):
    """`then` is called once the canvas can train, with the network or from scratch. Cancel changes nothing."""

    def __init__(self, parent: QWidget, document: Document, network: Pretrained, then: Callable[[], object]) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(_("Pretrained network"))
        self._document, self._network, self._then = document, network, then
        self._job: Job | None = None
        self.download = button(_("Download"), self._download, "mdi6.download", primary=True)
        self.from_folder = button(_("From a folder…"), self._copy)
        self.decline = button(_("Do without"), self._decline)
        self.cancel = button(_("Cancel"), self.reject)
        self.download.setDefault(True)
        self.bar = named(QProgressBar(), _("Progress"))
        self.note = label(wrap=True)
        promise = _("It is downloaded once and stays on this computer. None of your data is sent.")
        about = label(f"{_(network.help)} {promise}", wrap=True)
        about.setMinimumWidth(TEXT_WIDTH)
        layout = column(
            label(_("Download {network}?").format(network=network.title), "title"),
            about,
            _facts(network),
            self.note,
            self.bar,
            row(self.from_folder, self.decline, None, self.cancel, self.download),
            gap=LARGE,
            margin=HUGE,
        )
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self._poll = QTimer(self, interval=POLL_MILLISECONDS)
        self._poll.timeout.connect(self._show_progress)
        self.rejected.connect(lambda: document.jobs.cancel(self))
        self._show(_("You can also do without it.") + " " + scratch_notice(network), "muted")
        self.download.setFocus()

    def _download(self) -> None:
        self._start(partial(store.download, self._network))

    def _copy(self) -> None:
        title = _("Choose the folder with the files of {repo}").format(repo=self._network.repo)
        if folder := file_dialogs.ask_folder(self, title):
            self._start(partial(store.copy_from, folder, self._network))

    def _start(self, fetch: Callable[[ProgressCallback], None]) -> None:
        self._job = self._document.jobs.start("", fetch, lambda _nothing: self._fetched(), self._failed, key=self)
        self._show("", "muted")
        self._show_progress()
        self._poll.start()

    def _show(self, note: str, role: str) -> None:
        self.note.setText(note)
        set_role(self.note, role)
        self.bar.setVisible(self._job is not None)
        for choice in (self.download, self.from_folder, self.decline):
            choice.setEnabled(self._job is None)

    def _show_progress(self) -> None:
        share = (self._job and self._job.fraction) or 0
        self.bar.setValue(round(100 * share))
        self.note.setText(_("{share:.0%} of {size}").format(share=share, size=self._network.size_text))

    def _failed(self, problem: str) -> None:
        self._job = None
        self._poll.stop()
        self._show(_("{problem} Try again, take it from a folder, or do without.").format(problem=problem), "problem")

    def _fetched(self) -> None:
        self.accept()
        self._document.planner.retry()
        self._then()

    def _decline(self) -> None:
        self.accept()
        self._document.set_graph(starter_network(self._document.dataset), _("Do without the pretrained network"))
        self._then()
        self._document.tell(scratch_notice(self._network))


def _facts(network: Pretrained) -> QFormLayout:
    facts = QFormLayout(horizontalSpacing=LARGE, verticalSpacing=TINY)
    for name, text in (
        (_("Size"), network.size_text),
        (_("Licence"), network.licence),
        (_("Made by"), network.credit),
        (_("Source"), f"{store.HUB}/{network.repo}"),
    ):
        value = label(text, wrap=True)
        value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        facts.addRow(label(name, "muted"), value)
    return facts
