"""A finished training run: the model, how it was made, and how good it is."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

import msgspec

from engine.data.choices import FINDING_TASKS, DataSettings
from engine.data.dataset import Dataset
from engine.data.row_sketch import sketch_rows
from engine.decision import DecisionSettings
from engine.evaluation.assessment import Assessment, Scorecard
from engine.evaluation.calibration import calibrate_ranges
from engine.evaluation.discovery import discover
from engine.evaluation.evaluate import assess, predict_splits
from engine.evaluation.findings import with_tried
from engine.evaluation.split_predictions import answers_for
from engine.evaluation.threshold import choose_rule, seen_rows
from engine.evaluation.verdict import Verdict, verdict_of
from engine.forecast.backtest import judge_forecast
from engine.graph.graph import new_id
from engine.model import Model
from engine.prediction.background import make_background
from engine.progress import ProgressCallback, ignore, part
from engine.training.history import History, summarise_training
from engine.training.plan import Plan
from engine.training.recipe import Recipe, TrainingSettings
from engine.training.trainer import Trainer


@dataclass(frozen=True, eq=False, kw_only=True)
class RunRecord:
    """All of a run but its model. A project saves these fields as they are."""

    id: str
    name: str
    created: datetime
    settings: TrainingSettings
    recipe: Recipe
    data_settings: DataSettings
    history: History
    assessment: Assessment
    notices: tuple[str, ...] = ()
    pinned: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Run(RunRecord):
    model: Model

    @property
    def is_textbook(self) -> bool:
        return self.settings.recipe == "plain"

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.assessment)


def finish_run(plan: Plan, trainer: Trainer, report: ProgressCallback = ignore) -> Run:
    """Choose the decision rule, then score the best weights. A run that had not ended counts as stopped."""
    history = trainer.history()
    if history.ending == "running":
        history = msgspec.structs.replace(history, ending="stopped")
    return make_run(plan, trainer.model(), history, report)


def make_run(plan: Plan, model: Model, history: History, report: ProgressCallback = ignore) -> Run:
    dataset = plan.dataset
    model, assessment = _judge(model, dataset, plan.settings.decision, history, report)
    return Run(
        id=new_id(),
        name=dataset.table.name,
        created=datetime.now(UTC),
        model=replace(model, scorecard=Scorecard(assessment, summarise_training(plan.recipe, history))),
        settings=plan.settings,
        recipe=plan.recipe,
        data_settings=dataset.settings,
        history=history,
        assessment=assessment,
        notices=tuple(dict.fromkeys((*dataset.notices, *plan.notices))),
    )


def with_decision(run: Run, dataset: Dataset, decision: DecisionSettings, report: ProgressCallback = ignore) -> Run:
    """The run as it would be had it been trained with `decision`. `dataset` is the one that it trained on."""
    model, assessment = _judge(run.model, dataset, decision, run.history, report)
    run = replace(run, model=model, settings=msgspec.structs.replace(run.settings, decision=decision))
    return with_assessment(run, with_tried(assessment, run.assessment.tried))


def with_assessment(run: Run, assessment: Assessment) -> Run:
    scorecard = Scorecard(assessment, summarise_training(run.recipe, run.history))
    return replace(run, model=replace(run.model, scorecard=scorecard), assessment=assessment)


def _judge(
    model: Model, dataset: Dataset, decision: DecisionSettings, history: History, report: ProgressCallback
) -> tuple[Model, Assessment]:
    """The model with its decision rule, its ranges and what it keeps in place of its rows, and how good it is."""
    if dataset.periods:
        return judge_forecast(model, dataset, history, report)
    splits = predict_splits(model, dataset, part(report, 0, 0.7))
    if classes := model.schema.classes:
        seen = seen_rows(splits["training"], splits.get("validation"))
        model = replace(model, rule=choose_rule(decision, classes, seen))
        splits = {name: predicted.with_rule(model.rule) for name, predicted in splits.items()}
    if origin := model.origin:
        learned = [name for name in splits if name == "training" or (name == "validation" and origin.saw_validation)]
        sketch = sketch_rows(*(splits[name].values for name in learned))
        model = replace(model, origin=msgspec.structs.replace(origin, sketch=sketch))
    training = splits["training"]
    background = make_background(model.schema, training.values, training.answers, partial(answers_for, training.model))
    model = replace(model, ranges=calibrate_ranges(model.schema, splits), background=background)
    assessment = assess(splits, history, part(report, 0.7, 0.8), dataset)
    if dataset.named_task in FINDING_TASKS:
        return discover(model, dataset, list(splits.values()), assessment, part(report, 0.8, 1))
    return model, assessment
