"""What differs between runs, and whether the gap between them is more than noise."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.analysis.assessing import outcomes_by_part
from engine.analysis.assessment import Standing
from engine.analysis.comparison import standing
from engine.analysis.outcome import Outcome
from engine.analysis.run import Run
from engine.data.dataset import Dataset, prepare_dataset
from engine.experiments.shelf import incomparable
from engine.language import _
from engine.progress import Report, ignore


@dataclass(frozen=True)
class Gap:
    """How a run stands against the reference on the same `rows` validation rows, or else the `reason` why not."""

    standing: Standing | None = None
    difference: float = 0.0
    """In accuracy or R²."""
    rows: int = 0
    reason: str = ""


def gaps_to(reference: Run, others: Sequence[Run], dataset: Dataset | None, report: Report = ignore) -> list[Gap]:
    """`dataset` is the open data. Each run answers with the weights that never learned from the validation rows."""
    origin = reference.model.origin
    if dataset is None or origin is None or origin.digest != dataset.table.digest:
        missing = _("Open the data that these runs trained on to test the gap.")
        return [Gap(reason=incomparable(run, reference) or missing) for run in others]
    if dataset.settings != reference.data_settings:
        dataset = prepare_dataset(dataset.table, reference.data_settings, lambda done: report(0))
    ours = _validation_outcome(reference, dataset)
    gaps = []
    for done, run in enumerate(others):
        report(done / len(others))
        if reason := incomparable(run, reference):
            gaps.append(Gap(reason=reason))
        elif ours is None or (theirs := _validation_outcome(run, dataset)) is None:
            gaps.append(Gap(reason=_("There are no validation rows that are new to both runs.")))
        else:
            gaps.append(Gap(standing(theirs, ours), theirs.scores().headline - ours.scores().headline, len(ours.rows)))
    return gaps


def _validation_outcome(run: Run, dataset: Dataset) -> Outcome | None:
    origin = run.model.validated.origin
    if not len(dataset.split.validation) or (origin and origin.saw_validation):
        return None
    return outcomes_by_part(run.model, dataset, wanted=["validation"])["validation"]
