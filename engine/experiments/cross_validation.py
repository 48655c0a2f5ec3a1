"""K-fold cross-validation: the whole of training, from the encoding on, is repeated without each fold."""

from concurrent.futures import wait
from dataclasses import dataclass

from engine.analysis.run import finish_run
from engine.analysis.scores import Scores
from engine.data.dataset import Dataset
from engine.errors import UserError
from engine.experiments.cluster import open_executor
from engine.experiments.executors import POLL_SECONDS, Halted
from engine.experiments.folds import cross_validation_folds
from engine.experiments.settings import DEFAULT_FOLDS
from engine.experiments.standings import CrossValidation
from engine.language import _
from engine.model import Model
from engine.network.graph import Graph
from engine.progress import Cancelled, Report, ignore
from engine.training.plan import Plan, plan_training
from engine.training.recipe import TrainingSettings
from engine.training.trainer import Trainer


@dataclass(frozen=True)
class _Study:
    folds: list[Dataset]
    graph: Graph
    settings: TrainingSettings
    start: Model | None


def cross_validate(
    plan: Plan, folds: int = DEFAULT_FOLDS, scheduler: str = "", report: Report = ignore
) -> CrossValidation:
    """Control rows stay out of every fold."""
    plan.require_trainable()
    if plan.start and plan.start.origin and plan.start.origin.digest == plan.dataset.table.digest:
        raise UserError(
            _("The starting weights have learned from these rows, so no fold is new to them. Train afresh.")
        )
    study = _Study(cross_validation_folds(plan.dataset, folds), plan.graph, plan.settings, plan.start)
    with open_executor(study, scheduler) as executor:
        futures = [executor.submit(_score_fold, fold) for fold in range(folds)]
        while waiting := wait(futures, POLL_SECONDS).not_done:
            executor.check()
            report(1 - len(waiting) / folds)
        return CrossValidation(tuple(future.result() for future in futures))


def _score_fold(study: _Study, fold: int, halted: Halted) -> Scores:
    plan = plan_training(study.folds[fold], study.graph, study.settings, study.start)
    with Trainer(plan, threads=1) as trainer:
        for _progress in trainer.run():
            if halted():
                raise Cancelled
        return finish_run(plan, trainer).assessment.scores
