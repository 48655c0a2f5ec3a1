"""A model's answers on the rows that judge it: what every plot of a result starts from."""

from dataclasses import dataclass, replace

from engine.analysis.assessing import outcomes_by_part
from engine.analysis.assessment import Part
from engine.analysis.outcome import Outcome
from engine.data.choices import DataSettings
from engine.data.dataset import Dataset, prepare_dataset
from engine.data.table import Table
from engine.model import Model
from engine.progress import Report, ignore, part
from engine.training.reuse import with_earlier_split


@dataclass(frozen=True, eq=False)
class Study:
    """`outcome` is on the rows of `part`. `tuning` is on the rows that may set a threshold, never control rows.

    After a last fit, an outcome on validation rows has the earlier model, which never learned from them.
    """

    model: Model
    dataset: Dataset
    part: Part
    outcome: Outcome
    tuning_part: Part
    tuning: Outcome

    def of(self, model: Model) -> "Study":
        """The same answers, for a model that differs only in its threshold."""
        outcome, tuning = (one.at_threshold(model.threshold) for one in (self.outcome, self.tuning))
        return replace(self, model=model, outcome=outcome, tuning=tuning)


def study_model(model: Model, dataset: Dataset, report: Report = ignore) -> Study:
    """`dataset` is the one that the model trained on."""
    tuning: Part = "validation" if len(dataset.split.validation) else "training"
    judged: Part = "control" if len(dataset.split.control) else tuning
    outcomes = outcomes_by_part(model, dataset, report, (judged, tuning))
    return Study(model, dataset, judged, outcomes[judged], tuning, outcomes[tuning])


def study_again(
    model: Model, settings: DataSettings | None, table: Table, known: Dataset | None = None, report: Report = ignore
) -> Study | None:
    """Split `table` as it was for the model's training. None if it is other data, or has no rows to judge by.

    `settings` are those of the model's run, if it has one. `known` is a dataset of `table` that may save the work.
    """
    origin = model.origin
    if origin is None or (settings and settings.read != table.given):
        return None
    has_run = settings is not None
    settings = settings or DataSettings(table.given, origin.targets or None, origin.task, split=origin.split)
    if origin.digest != table.digest and not (settings.labels or settings.split.control_file):
        return None
    dataset = known if known and known.settings == settings else prepare_dataset(table, settings, part(report, 0, 0.4))
    if dataset.table.digest != origin.digest:
        return None
    dataset = with_earlier_split(dataset, origin)
    # A model file lacks the weights from before the last fit, so it has learned the validation rows.
    if not has_run and origin.saw_validation and not len(dataset.split.control):
        return None
    return study_model(model, dataset, part(report, 0.4, 1))
