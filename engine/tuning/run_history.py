"""The runs that a project keeps: what differs between them, and whether the gap is more than noise."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.data.prepare import prepare_dataset
from engine.evaluation.assessment import Standing
from engine.evaluation.evaluate import predict_splits
from engine.evaluation.run import Run
from engine.evaluation.significance import ranking_standing, standing
from engine.evaluation.split_predictions import SplitPredictions
from engine.evaluation.verdict import decision_text
from engine.language import _
from engine.progress import ProgressCallback, ignore
from engine.settings import choice_text, settings_of
from engine.tuning.ensemble import network_text

BYTES_OF_AN_EPOCH = 80


def size_of(run: Run) -> int:
    """About what its weights and curves take in a project file."""
    sets = (run.model.weights, run.model.validated_weights or {})
    weights = sum(array.nbytes for each in sets for own in each.values() for array in own.values())
    return weights + BYTES_OF_AN_EPOCH * run.history.epochs


def incomparable(run: Run, reference: Run) -> str:
    """Why the scores of two runs say nothing about which is better, or "" if they do."""
    ours, theirs = run.model.origin, reference.model.origin
    if (
        not (ours and theirs)
        or ours.digest != theirs.digest
        or run.data_settings.labels != reference.data_settings.labels
    ):
        return _("Not comparable: other data")
    reconstruct_differently = ours.task is Task.AUTOENCODER and run.model.schema.inputs != reference.model.schema.inputs
    if (ours.task, ours.targets) != (theirs.task, theirs.targets) or reconstruct_differently:
        return _("Not comparable: other target")
    if ours.split != theirs.split or run.data_settings.split.control_file != reference.data_settings.split.control_file:
        return _("Not comparable: other split")
    return ""


def differences(runs: Sequence[Run]) -> list[list[str]]:
    """For each thing in which the runs differ, its title and then its value in each run."""

    shared = set.intersection(*(set(run.model.schema.input_names) for run in runs))
    rows = [
        [_("Network"), *(network_text(run.model.graph, run.model.context) for run in runs)],
        [_("Target"), *(", ".join(run.model.schema.target_names) for run in runs)],
        [_("Further inputs"), *(", ".join(sorted(set(run.model.schema.input_names) - shared)) or "–" for run in runs)],
        [_("Threshold"), *(decision_text(run.settings.decision) for run in runs)],
    ]
    for structs in ([run.recipe for run in runs], [run.data_settings.split for run in runs]):
        for setting in settings_of(type(structs[0])):
            rows.append([_(setting.title), *(_value_text(getattr(struct, setting.name)) for struct in structs)])
    return [row for row in rows if len(set(row[1:])) > 1]


def _value_text(value: object) -> str:
    if isinstance(value, bool):
        return _("on") if value else _("off")
    return _("auto") if value is None else choice_text(value)


@dataclass(frozen=True)
class Gap:
    """How a run stands against the reference on the same `rows` validation rows, or else the `reason` why not."""

    standing: Standing | None = None
    difference: float = 0.0
    rows: int = 0
    reason: str = ""
    score: str = ""
    """The name of the score that `difference` is in."""


def gaps_to(
    reference: Run, others: Sequence[Run], dataset: Dataset | None, report: ProgressCallback = ignore
) -> list[Gap]:
    """`dataset` is the open data. Each run answers with the weights that never learned from the validation rows."""
    origin = reference.model.origin
    if dataset is None or origin is None or origin.digest != dataset.table.digest:
        missing = _("Open the data that these runs trained on to test the gap.")
        return [Gap(reason=incomparable(run, reference) or missing) for run in others]
    if dataset.settings != reference.data_settings:
        dataset = prepare_dataset(dataset.table, reference.data_settings, lambda done: report(0))
    ours = _validation_predictions(reference, dataset)
    gaps = []
    for done, run in enumerate(others):
        report(done / len(others))
        if reason := incomparable(run, reference):
            gaps.append(Gap(reason=reason))
        elif ours is None or (theirs := _validation_predictions(run, dataset)) is None:
            gaps.append(Gap(reason=_("There are no validation rows that are new to both runs.")))
        else:
            gaps.append(_gap(theirs, ours, reference.assessment.measure))
    return gaps


def _gap(run: SplitPredictions, reference: SplitPredictions, measure: str) -> Gap:
    """In cost if both have the same costs, in AUC if one of two classes is flagged, and else in accuracy or R²."""
    rule, scores, reference_scores = reference.model.rule, run.scores(), reference.scores()
    if rule.costs and rule.costs == run.model.rule.costs:
        score, found = "cost", standing(run.losses(), reference.losses())
    elif measure == "auc" and len(reference.model.schema.classes) == 2:
        score, found = "auc", ranking_standing(run, reference)
    else:
        score, found = "r2" if scores.accuracy is None else "accuracy", standing(run.errors(), reference.errors())
    difference = (getattr(scores, score) or 0) - (getattr(reference_scores, score) or 0)
    return Gap(found, difference, len(run.rows), score=score)


def _validation_predictions(run: Run, dataset: Dataset) -> SplitPredictions | None:
    origin = run.model.validated.origin
    if not len(dataset.split.validation) or (origin and origin.saw_validation):
        return None
    return predict_splits(run.model, dataset, wanted=["validation"])["validation"]
