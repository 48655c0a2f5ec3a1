"""The verdict, with its next step as a button."""

import dataclasses

from msgspec.structs import replace
from PySide6.QtCore import Signal

from designer.document.document import Document
from designer.document.suggestions import try_step
from designer.widgets.buttons import tool_button
from designer.widgets.labels import tooltip
from designer.widgets.notices import Banner
from engine.data.choices import Task
from engine.data.split_order import DEFAULT_CONTROL
from engine.evaluation.assessment import Assessment, NextStep
from engine.evaluation.verdict import PART_MEANINGS, STEP_TITLES, verdict_of
from engine.language import _

_REQUESTS = {NextStep.CHECK_DATA: "data", NextStep.ADD_ROWS: "open_data", NextStep.USE: "predict/file"}


class VerdictBanner(Banner):
    threshold_wanted = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._step: NextStep | None = None
        self.button = self.add_button("", self._take_step)
        self._all_rows = self.add_button(_("Learn from all rows"), self._learn_from_all_rows)
        self._all_rows.setToolTip(
            tooltip(_("The latest rows matter most. Train again with them, and without control rows."))
        )
        self._other_finding = self.add_button("", self._find_the_other)
        self.row.addWidget(
            tool_button("mdi6.file-chart-outline", _("Save a report…"), lambda: document.requested.emit("report"))
        )

    def show_assessment(self, assessment: Assessment) -> None:
        """A step that changes the design is offered only for a run that the design still describes."""
        document, verdict = self._document, verdict_of(assessment)
        self._step = None if document.stale else verdict.step if document.run else NextStep.USE
        if document.stale:
            self.say(_("Out of date: the design or the data has changed since.") + " " + verdict.text, "note")
        else:
            self.say(verdict.text, verdict.tone)
        self.text.setToolTip("" if assessment.backtest else tooltip(_(PART_MEANINGS[assessment.judged])))
        title = _(STEP_TITLES[self._step]) if self._step else _("Train again")
        self.button.setText(title)
        self.button.setAccessibleName(title)
        self.button.setEnabled(self._step in _REQUESTS or not document.training.active)
        latest_held_out = assessment.control and assessment.held_out and assessment.held_out.latest
        self._all_rows.setVisible(bool(latest_held_out and document.run and not document.stale))
        self._all_rows.setEnabled(not document.training.active)
        self._other_finding.setVisible(bool(assessment.discovery and document.run and not document.stale))
        self._other_finding.setEnabled(not document.training.active)
        title = _("Find odd rows") if self._other_task is Task.ANOMALIES else _("Find segments")
        self._other_finding.setText(title)
        self._other_finding.setAccessibleName(title)

    @property
    def _other_task(self) -> Task:
        return Task.SEGMENTS if self._document.data_settings.task is Task.ANOMALIES else Task.ANOMALIES

    def _find_the_other(self) -> None:
        """Whoever looks for odd rows in a table often wants its segments too."""
        document = self._document
        document.set_data_settings(replace(document.data_settings, task=self._other_task), _("Choose the task"))
        document.training.train()

    def _learn_from_all_rows(self) -> None:
        """Without control rows the latest rows are the validation rows, and the last fit learns from those too."""
        document, draft = self._document, self._document.draft
        data_settings = replace(draft.data_settings, split=replace(draft.data_settings.split, control=0.0))
        settings = replace(draft.settings, last_fit=True)
        document.edit(dataclasses.replace(draft, data_settings=data_settings, settings=settings), self._all_rows.text())
        document.training.train()

    def _take_step(self) -> None:
        document, step, run = self._document, self._step, self._document.run
        if step in _REQUESTS:
            document.requested.emit(_REQUESTS[step])
        elif step is NextStep.MOVE_THRESHOLD:
            self.threshold_wanted.emit()
        elif step is NextStep.HOLD_OUT:
            settings = document.data_settings
            split = replace(settings.split, control=DEFAULT_CONTROL)
            document.set_data_settings(replace(settings, split=split), _(STEP_TITLES[step]))
            document.training.train()
        elif step and run:
            try_step(document, run, step)
        else:
            document.training.train()
