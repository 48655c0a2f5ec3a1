"""Takes a step that the verdict suggests, and takes it back if the model gets no better."""

from PySide6.QtCore import Qt

from designer.document.document import Document
from designer.document.draft import Draft
from engine.evaluation.assessment import NextStep
from engine.evaluation.findings import with_tried
from engine.evaluation.run import Run, with_assessment
from engine.evaluation.suggested_fixes import helped, suggested_fix
from engine.evaluation.verdict import STEP_TITLES
from engine.language import _


def try_step(document: Document, run: Run, step: NextStep) -> None:
    """Change the design as `step` says and train, or train further. `run` is the current one."""
    before = document.draft
    if step is NextStep.TRAIN_FURTHER:
        document.training.further()
    else:
        document.edit(before.tailored_to(*suggested_fix(step, run, document.graph)), _(STEP_TITLES[step]))
        document.training.train()
    tried, known = document.draft, {kept.id for kept in document.runs}

    def judge() -> None:
        """Once the user has edited the design or cut the run short, the result is theirs to judge."""
        old, new = next((kept for kept in document.runs if kept.id == run.id), None), document.run
        if old and new and new.id not in known and new.history.ending != "stopped" and document.draft is tried:
            _keep_better(document, step, old, new, before)

    if document.training.active:
        document.training.ended.connect(judge, Qt.ConnectionType.SingleShotConnection)


def _keep_better(document: Document, step: NextStep, old: Run, new: Run, before: Draft) -> None:
    if helped(old, new):
        return
    title = _(STEP_TITLES[step])
    document.edit(before, _("Take back “{step}”").format(step=title))
    document.set_run(with_assessment(old, with_tried(old.assessment, (*old.assessment.tried, step))))
    document.tell(_("“{step}” did not help, so the earlier model is back. Runs has both.").format(step=title))
