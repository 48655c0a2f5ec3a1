"""The status line: what to do next or what is wrong, and the progress of the newest job."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QProgressBar

from designer.document.document import Document
from designer.look.theme import MEDIUM, TINY
from designer.widgets.buttons import tool_button
from designer.widgets.labels import IconLabel, label, named, set_role
from designer.widgets.layouts import row
from designer.widgets.notices import TONES, Tone
from engine.language import N_, _
from engine.pretrained.catalogue import wait_notice

if TYPE_CHECKING:
    from engine.evaluation.run import Run

MESSAGE_MILLISECONDS = 6000
_ANY_HEIGHT = 2**24 - 1
POLL_MILLISECONDS = 100
PHASES = {
    "preparing": N_("Getting ready to train…"),
    "running": N_("Training. You can stop at any time, and the best weights are kept."),
    "paused": N_("Paused. Resume, step one epoch, or stop to keep the best weights."),
    "scoring": N_("Scoring the kept weights…"),
}


def next_step(document: Document) -> tuple[str, Tone]:
    if document.training.active:
        return _(PHASES[document.training.phase]), "note"
    if problem := document.data.problem or document.network.problem() or document.planner.problem:
        return problem, "warning"
    if document.stale:
        return _("The results are from before your last change. Press Train to bring them up to date."), "warning"
    if document.run:
        return _after_run(document.run, is_exercise=document.draft.lesson_override is not None)
    if document.model:
        return _("The model is ready. Use it on new data in the Predict tab."), "good"
    if document.dataset is None:
        return _("Drop a data file anywhere in this window, or try a sample."), "note"
    if not document.dataset.targets:
        return _("The data is ready. Press Train."), "note"
    words = _("The network will learn to predict {targets}. If that is right, press Train.")
    wait = wait_notice(document.graph, document.dataset) if document.draft.untouched else ""
    return f"{words.format(targets=', '.join(document.dataset.targets))} {wait}".strip(), "note"


def _after_run(run: Run, is_exercise: bool) -> tuple[str, Tone]:
    if run.history.ending == "diverged":
        return _("Training diverged. Lower the learning rate and train again."), "warning"
    if is_exercise:
        return _("The network is trained."), "good"
    if run.verdict.tone != "good":
        return _("The model is trained, but read the Results before you rely on it."), "warning"
    return _("The model is trained. Check the Results, predict on new data, or export it."), "good"


class StatusLine(QFrame):
    """News fades after a few seconds. A complaint stays until the user does something else."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setProperty("role", "status")
        self._document = document
        self._message: tuple[str, Tone] | None = None
        self._icon = IconLabel(*TONES["note"])
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.job_title = label(role="muted")
        self.job_bar = named(QProgressBar(), _("Progress"))
        self.job_bar.setFixedWidth(120)
        self.cancel = tool_button("mdi6.close", _("Cancel"), self._cancel_job)
        line = row(self._icon, self.text, self.job_title, self.job_bar, self.cancel, grow=self.text)
        line.setContentsMargins(MEDIUM, 0, TINY, 0)
        line.addStrut(self.cancel.sizeHint().height())
        self.setLayout(line)
        self._fade = QTimer(self, singleShot=True, interval=MESSAGE_MILLISECONDS)
        self._fade.timeout.connect(self._forget)
        self._poll = QTimer(self, interval=POLL_MILLISECONDS)
        self._poll.timeout.connect(self._show_job)
        document.said.connect(self._say)
        document.jobs.changed.connect(self._show_job)
        for signal in (document.undo_stack.indexChanged, document.training.started, document.replaced):
            signal.connect(self._forget)
        for signal in (document.network_changed, document.data_changed, document.stale_changed):
            signal.connect(self._show_text)
        document.training.phase_changed.connect(self._show_text)
        self._show_text()
        self._show_job()

    def _say(self, text: str, is_problem: bool) -> None:
        self._message = (text, "problem" if is_problem else "note") if text else None
        if is_problem:
            self._fade.stop()
        else:
            self._fade.start()
        self._show_text()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def _forget(self) -> None:
        self._message = None
        self._show_text()

    def _show_text(self) -> None:
        text, tone = self._message or next_step(self._document)
        if text != self.text.text():
            self.text.setMaximumHeight(_ANY_HEIGHT)
        self.text.setText(text)
        self._icon.set_icon(*TONES[tone])
        set_role(self.text, "problem" if tone == "problem" else "")

    def _show_job(self) -> None:
        job = self._document.jobs.shown
        if job is None:
            self.text.setMaximumHeight(_ANY_HEIGHT)
        elif self.job_bar.isHidden() and self.isVisible():
            # A job leaves the text less room. One more line of it would shift the whole window, for an instant.
            self.text.setMaximumHeight(self.text.height())
        self.job_title.setVisible(job is not None)
        self.job_bar.setVisible(job is not None)
        self.cancel.setVisible(job is not None and not job.must_finish)
        if job is None:
            self._poll.stop()
            return
        self.job_title.setText(job.title)
        self.job_bar.setMaximum(100 if job.fraction else 0)
        self.job_bar.setValue(round(100 * (job.fraction or 0)))
        self._poll.start()

    def _cancel_job(self) -> None:
        if job := self._document.jobs.shown:
            job.cancel()
            self._show_job()
            self._document.tell(_("Cancelled."))
