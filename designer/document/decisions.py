"""Gives the current run another threshold, by hand, by costs or by capacity."""

from designer.document.document import Document
from engine.decision import DecisionSettings
from engine.errors import UserError
from engine.evaluation.evaluate import rebuild_evaluation_data
from engine.evaluation.run import Run, with_decision
from engine.language import _
from engine.progress import ProgressCallback, part


def apply_decision(document: Document, decision: DecisionSettings) -> None:
    """The run is judged anew in a job, whose key is this function. A later call replaces an unfinished one."""
    run, table, known = document.run, document.table, document.dataset
    if run is None or table is None:
        return

    def judge(report: ProgressCallback) -> Run:
        own = rebuild_evaluation_data(run.model, run.data_settings, table, known, part(report, 0, 0.2))
        if own is None:
            raise UserError(_("Open the data that this model was trained on to move its threshold."))
        return with_decision(run, own.dataset, decision, part(report, 0.2, 1))

    document.jobs.start("", judge, lambda judged: document.set_decision(run, judged), key=apply_decision)
