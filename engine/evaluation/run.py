"""A finished training run: the model, how it was made, and how good it is."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import msgspec

from engine.evaluation.assessment import Assessment, at_new_threshold
from engine.evaluation.evaluate import assess, predict_splits, score_parts
from engine.evaluation.threshold import DEFAULT_THRESHOLD, choose_threshold
from engine.evaluation.verdict import Verdict, verdict_of
from engine.graph.graph import new_id
from engine.progress import ProgressCallback, ignore, part
from engine.training.history import TrainingSummary, summarise_training

if TYPE_CHECKING:
    from engine.data.choices import DataSettings
    from engine.data.dataset import Dataset
    from engine.model import Model
    from engine.training.history import History
    from engine.training.plan import Plan
    from engine.training.recipe import Recipe, TrainingSettings
    from engine.training.trainer import Trainer


@dataclass(frozen=True, eq=False)
class Run:
    id: str
    name: str
    created: datetime
    model: Model
    settings: TrainingSettings
    recipe: Recipe
    data_settings: DataSettings
    history: History
    assessment: Assessment
    notices: tuple[str, ...] = ()
    pinned: bool = False

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.assessment)


def finish_run(plan: Plan, trainer: Trainer, report: ProgressCallback = ignore) -> Run:
    """Set the threshold on validation rows, then score the best weights. A run that had not ended counts as stopped."""
    history = trainer.history()
    if history.ending == "running":
        history = msgspec.structs.replace(history, ending="stopped")
    return make_run(plan, trainer.model(), history, report)


def make_run(plan: Plan, model: Model, history: History, report: ProgressCallback = ignore) -> Run:
    dataset = plan.dataset
    outcomes = predict_splits(model, dataset, part(report, 0, 0.7))
    threshold = DEFAULT_THRESHOLD
    if len(model.schema.classes) == 2 and (validation := outcomes.get("validation")):
        threshold = choose_threshold(validation.truth, validation.answers[:, 1])
    outcomes = {name: outcome.at_threshold(threshold) for name, outcome in outcomes.items()}
    assessment = msgspec.structs.replace(assess(outcomes, history, part(report, 0.7, 1)), held_out=dataset.held_out)
    return Run(
        id=new_id(),
        name=dataset.table.name,
        created=datetime.now(UTC),
        model=_with_scores(model, assessment, summarise_training(plan.recipe, history)),
        settings=plan.settings,
        recipe=plan.recipe,
        data_settings=dataset.settings,
        history=history,
        assessment=assessment,
        notices=tuple(dict.fromkeys((*dataset.notices, *plan.notices))),
    )


def with_threshold(run: Run, dataset: Dataset, threshold: float, report: ProgressCallback = ignore) -> Run:
    """The run at a threshold that the user wants, scored anew. `dataset` is the one that it trained on.

    The linear model gets the same threshold.
    """
    outcomes = predict_splits(replace(run.model, threshold=threshold), dataset, part(report, 0, 0.7))
    assessment = at_new_threshold(score_parts(outcomes, threshold, part(report, 0.7, 1)), run.assessment)
    return replace(
        run,
        model=_with_scores(run.model, assessment, summarise_training(run.recipe, run.history)),
        assessment=assessment,
    )


def _with_scores(model: Model, assessment: Assessment, course: TrainingSummary) -> Model:
    scores = msgspec.to_builtins(assessment) | {"course": msgspec.to_builtins(course)}
    return replace(model, threshold=assessment.threshold, scores=scores)


def saved_assessment(model: Model) -> Assessment | None:
    """How good the model was found to be when it was trained, if it was trained here."""
    try:
        return msgspec.convert(model.scores, Assessment, strict=False)
    except msgspec.ValidationError:
        return None


def saved_training_summary(model: Model) -> TrainingSummary | None:
    """How the model was trained, if it was trained here."""
    try:
        return msgspec.convert(model.scores.get("course"), TrainingSummary, strict=False)
    except msgspec.ValidationError:
        return None
