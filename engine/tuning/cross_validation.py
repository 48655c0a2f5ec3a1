"""Folds of the rows that are not control rows, and k-fold cross-validation on them."""

from concurrent.futures import wait
from dataclasses import replace

import numpy as np

from engine.arrays import Rows
from engine.data.dataset import Dataset
from engine.data.split import fold_order
from engine.data.split_order import DEFAULT_VALIDATION, FEWEST_TO_SPLIT, Split, cut_in_order
from engine.errors import UserError
from engine.evaluation.run import finish_run
from engine.evaluation.scores import Scores
from engine.language import _
from engine.progress import Cancelled, ProgressCallback, ignore
from engine.training.plan import Plan, PlanRequest
from engine.training.trainer import Trainer
from engine.tuning.executors import POLL_SECONDS, Halted, open_executor
from engine.tuning.leaderboard import DEFAULT_FOLDS, MOST_FOLDS, CrossValidation


def open_rows(dataset: Dataset) -> Rows:
    """The rows that may inform a choice."""
    return np.union1d(dataset.split.training, dataset.split.validation)


def cross_validation_folds(dataset: Dataset, count: int) -> list[Dataset]:
    """Each fold is the control rows of its dataset, whose other rows are split into training and validation anew."""
    rows, own = open_rows(dataset), dataset.split
    if dataset.periods:
        raise UserError(_("A forecast needs no folds: its score already comes from several starting points."))
    if not 2 <= count <= MOST_FOLDS:
        raise UserError(_("The number of folds must be from 2 to {most}.").format(most=MOST_FOLDS))
    turns = _turns(dataset, rows)
    share = len(own.validation) / len(rows)
    folds = []
    for rest, held in _held_out(dataset, turns, count):
        ranks = np.unique(turns[rest], return_inverse=True)[1]
        training, validation, _control = cut_in_order(rows[rest], ranks, share if ranks.max() else 0, 0)
        folds.append(replace(dataset, split=Split(training, validation, rows[held], own.unlabelled)))
    return folds


def search_folds(dataset: Dataset, wanted_rows: int) -> list[Dataset]:
    """Datasets with different validation rows, about `wanted_rows` in all. The first is the user's, if it has any."""
    own, rows = dataset.split, open_rows(dataset)
    folds = [dataset] if len(own.validation) else []
    if folds and (len(own.validation) > wanted_rows / 1.5 or dataset.resolved_split.ordered):
        return folds
    share = max(len(own.validation) / len(rows), DEFAULT_VALIDATION)
    turns = _turns(dataset, rows)[np.isin(rows, own.training)]
    count = min(max(round(len(own.training) / len(rows) / share), 2), len(np.unique(turns)) - 1)
    for _rest, held in reversed(_held_out(dataset, turns, count) if count > 1 else []):
        validation = own.training[held]
        folds.append(
            replace(dataset, split=replace(own, training=np.setdiff1d(rows, validation), validation=validation))
        )
        if (
            dataset.resolved_split.ordered
            or sum(len(fold.split.validation) for fold in folds) > wanted_rows - len(validation) / 2
        ):
            break
    if not folds:
        raise _too_few(2)
    return folds


def _turns(dataset: Dataset, rows: Rows) -> Rows:
    if len(rows) < FEWEST_TO_SPLIT:
        message = _("{count} rows are too few to compare networks on. It takes {least} besides the control rows.")
        raise UserError(message.format(count=len(rows), least=FEWEST_TO_SPLIT))
    return fold_order(dataset.table, dataset.columns, dataset.targets, dataset.task, dataset.resolved_split, rows)


def _held_out(dataset: Dataset, turns: Rows, count: int) -> list[tuple[Rows, Rows]]:
    """For each fold, the places of the rows that may learn and of those held out. In order, only the past may learn."""
    in_order = dataset.resolved_split.ordered
    _values, which, sizes = np.unique(turns, return_inverse=True, return_counts=True)
    pieces = count + in_order
    if len(sizes) < pieces:
        raise _too_few(count)
    piece_of_turn = ((np.cumsum(sizes) - sizes / 2) * pieces / len(turns)).astype(np.int64)
    if len(np.unique(piece_of_turn)) < pieces:  # Very unequal groups would leave a piece empty.
        piece_of_turn = np.arange(len(sizes)) * pieces // len(sizes)
    piece = piece_of_turn[which]
    return [
        (np.flatnonzero(piece < held if in_order else piece != held), np.flatnonzero(piece == held))
        for held in range(in_order, pieces)
    ]


def _too_few(count: int) -> UserError:
    message = _("The rows fall into too few groups for {count} folds. Use fewer folds, or split them another way.")
    return UserError(message.format(count=count))


def cross_validate(
    plan: Plan, folds: int = DEFAULT_FOLDS, scheduler: str = "", report: ProgressCallback = ignore
) -> CrossValidation:
    """Control rows stay out of every fold."""
    plan.require_trainable()
    if plan.start and plan.start.origin and plan.start.origin.digest == plan.dataset.table.digest:
        raise UserError(
            _("The starting weights have learned from these rows, so no fold is new to them. Train afresh.")
        )
    plan.run_frozen_start(report)
    requests = [replace(plan.request, dataset=fold) for fold in cross_validation_folds(plan.dataset, folds)]
    with open_executor(requests, scheduler) as executor:
        futures = [executor.submit(_score_fold, fold) for fold in range(folds)]
        while waiting := wait(futures, POLL_SECONDS).not_done:
            executor.check()
            report(1 - len(waiting) / folds)
        return CrossValidation(tuple(future.result() for future in futures))


def _score_fold(requests: list[PlanRequest], fold: int, halted: Halted) -> Scores:
    plan = requests[fold].plan()
    with Trainer(plan, threads=1) as trainer:
        for _progress in trainer.run():
            if halted():
                raise Cancelled
        return finish_run(plan, trainer).assessment.scores
