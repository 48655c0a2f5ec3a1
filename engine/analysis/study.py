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
    """`outcome` is on the rows of `part`. `tuning` is on the rows that may set a threshold, never control rows."""

    dataset: Dataset
    part: Part
    outcome: Outcome
    tuning_part: Part
    tuning: Outcome

    @property
    def model(self) -> Model:
        return self.outcome.model

    def of(self, model: Model) -> "Study":
        """The same answers, for a model that differs only in its threshold."""
        return replace(self, outcome=replace(self.outcome, model=model), tuning=replace(self.tuning, model=model))


def study_model(model: Model, dataset: Dataset, report: Report = ignore) -> Study:
    """`dataset` is the one that the model trained on."""
    tuning: Part = "validation" if len(dataset.split.validation) else "training"
    judged: Part = "control" if len(dataset.split.control) else tuning
    outcomes = outcomes_by_part(model, dataset, report, (judged, tuning))
    return Study(dataset, judged, outcomes[judged], tuning, outcomes[tuning])


def study_again(
    model: Model, settings: DataSettings | None, table: Table, known: Dataset | None = None, report: Report = ignore
) -> Study | None:
    """Split `table` as it was for the model's training. None if it is other data.

    `settings` are those of the model's run, if it has one. `known` is a dataset of `table` that may save the work.
    """
    origin = model.origin
    if origin is None or (settings and settings.read != table.given):
        return None
    settings = settings or DataSettings(table.given, origin.targets or None, origin.task, split=origin.split)
    if origin.digest != table.digest and not (settings.labels or settings.split.control_file):
        return None
    dataset = known if known and known.settings == settings else prepare_dataset(table, settings, part(report, 0, 0.4))
    if dataset.table.digest != origin.digest:
        return None
    return study_model(model, with_earlier_split(dataset, origin), part(report, 0.4, 1))
