"""The runs that a project keeps: how much room they get, and which can be set side by side."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from engine.data.choices import Task
from engine.language import _
from engine.settings import settings_of

if TYPE_CHECKING:
    from engine.analysis.run import Run

BUDGET_BYTES = 200_000_000
BYTES_OF_AN_EPOCH = 80


def size_of(run: Run) -> int:
    """About what its weights and curves take in a project file."""
    sets = (run.model.weights, run.model.validated_weights or {})
    weights = sum(array.nbytes for each in sets for own in each.values() for array in own.values())
    return weights + BYTES_OF_AN_EPOCH * run.history.epochs


def within_budget(runs: Iterable[Run], spared: Collection[Run | None], budget: int = BUDGET_BYTES) -> list[Run]:
    """The runs without the oldest ones that do not fit. Pinned runs and the `spared` ones always stay."""
    runs = list(runs)
    excess = sum(map(size_of, runs)) - budget
    kept = []
    for run in runs:
        if excess > 0 and not run.pinned and run not in spared:
            excess -= size_of(run)
        else:
            kept.append(run)
    return kept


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
    from engine.experiments.describing import network_text

    shared = set.intersection(*(set(run.model.schema.input_names) for run in runs))
    rows = [
        [_("Network"), *(network_text(run.model.graph, run.model.context) for run in runs)],
        [_("Target"), *(", ".join(run.model.schema.target_names) for run in runs)],
        [_("Further inputs"), *(", ".join(sorted(set(run.model.schema.input_names) - shared)) or "–" for run in runs)],
    ]
    for structs in ([run.recipe for run in runs], [run.data_settings.split for run in runs]):
        for setting in settings_of(type(structs[0])):
            rows.append([_(setting.title), *(_value_text(getattr(struct, setting.name)) for struct in structs)])
    return [row for row in rows if len(set(row[1:])) > 1]


def _value_text(value: object) -> str:
    if isinstance(value, bool):
        return _("on") if value else _("off")
    return _("auto") if value is None else str(value)
