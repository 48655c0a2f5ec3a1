"""The work of a search that an executor runs: one candidate, fitted on one fold or on all the open rows."""

import math
import threading
import time
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
import numpy as np

from engine.arrays import Array, Rows
from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.encoders.features import Rule
from engine.graph.graph import Graph
from engine.graph.shapes import check_network
from engine.graph.weights import NetworkWeights
from engine.jit.kernel import Floats
from engine.model import LEAST_PROBABILITY, Model
from engine.training.batches import Examples
from engine.training.fit import Fit
from engine.training.history import History
from engine.training.last_fit import measure_feature_gains
from engine.training.plan import Plan, plan_training
from engine.training.recipe import Recipe, TrainingSettings
from engine.tuning.cross_validation import open_rows
from engine.tuning.executors import Halted


@dataclass(frozen=True)
class Candidate:
    """`emphasis` is a multiple of the last fit's stress on the columns that matter; `bin_gain` is how loud bins are.

    Both end up in the first weights, so candidates that differ in them still share an encoding.
    """

    graph: Graph
    recipe: Recipe
    emphasis: float = 0.0
    bin_gain: float = 1.0


@dataclass(frozen=True)
class Job:
    """`fold` is None for a last fit. `importance` has gains for each slot and its bins, or else is measured."""

    candidate: Candidate
    fold: int | None
    importance: Floats | None = None
    seconds: float = math.inf
    give_up_above: float = math.inf
    """The validation loss that the fit must have got under by half of its epochs."""
    threads: int = 1


@dataclass(frozen=True)
class Answers:
    """On validation rows. `sums` are log-probabilities or scaled numbers: what an average takes the mean of."""

    sums: Array
    truth: Array
    classifies: bool

    def error(self) -> float:
        return float(self.row_errors().mean(dtype=np.float64))

    def row_errors(self) -> Array:
        """Squared errors, of probabilities or of scaled numbers."""
        answers = self.sums
        if self.classifies:
            answers = np.exp(answers - answers.max(axis=1, keepdims=True))
            answers /= answers.sum(axis=1, keepdims=True)
        return np.square(answers - self.truth).mean(axis=1)


@dataclass(frozen=True)
class Fitted:
    """`spread` is the error of a constant guess. Only the first fold and last fits send their weights back."""

    history: History
    seconds: float
    weights: NetworkWeights | None
    error: float = math.inf
    spread: float = 1.0
    rows: int = 0
    answers: Answers | None = None
    importance: Floats | None = None


@dataclass(eq=False)
class FoldCache:
    """What all jobs share. Each fold is encoded on its own training rows, once in each process."""

    folds: list[Dataset]
    graph: Graph
    settings: TrainingSettings
    start: Model | None
    plans: dict[tuple[int, int | None], Plan] = field(default_factory=dict)
    encoded: dict[tuple[int, int, bytes], Examples] = field(default_factory=dict)
    _lock: Any = field(default_factory=threading.Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        return FoldCache, (self.folds, self.graph, self.settings, self.start, self.plans, {})

    def plan(self, fold: int, bins: int | None = None) -> Plan:
        """The user's network on that fold."""
        with self._lock:
            if (fold, bins) not in self.plans:
                settings = self.settings if bins is None else msgspec.structs.replace(self.settings, bins=bins)
                plan = plan_training(self.folds[fold], self.graph, settings, self.start)
                self.plans[fold, bins] = self.plans[fold, plan.recipe.bins] = plan
            return self.plans[fold, bins]

    def plan_for(self, job: Job) -> Plan:
        candidate = job.candidate
        plan = self.plan(job.fold or 0, candidate.recipe.bins)
        if job.fold is None:
            rows = open_rows(plan.dataset)
            dataset = replace(plan.dataset, split=replace(plan.dataset.split, training=rows, validation=rows[:0]))
            plan = replace(plan, dataset=dataset)
        batch_size = min(candidate.recipe.batch_size, len(plan.dataset.split.training))
        recipe = msgspec.structs.replace(candidate.recipe, batch_size=batch_size)
        network = check_network(candidate.graph, plan.context)
        return replace(plan, graph=candidate.graph, recipe=recipe, network=network, emphasis=_gains(plan, job))


class _Fit(Fit):
    """Takes encoded rows from the bench, since encoding them can cost more than a small fit."""

    def __init__(self, bench: FoldCache, job: Job) -> None:
        self._bench, self._fold = bench, job.fold or 0
        super().__init__(bench.plan_for(job), job.threads)

    def _encode(self, rows: Rows) -> Examples:
        key = (self._fold, self.plan.recipe.bins, rows.tobytes())
        if key not in self._bench.encoded:
            self._bench.encoded[key] = super()._encode(rows)
        return Examples.of(self._bench.encoded[key].values, self._bench.encoded[key].targets)

    def validation(self) -> Examples:
        return self._encode(self.plan.dataset.split.validation)


def run_job(bench: FoldCache, job: Job, halted: Halted) -> Fitted:
    fit = _Fit(bench, job)
    began = time.perf_counter()
    try:
        halfway = math.ceil(fit.plan.recipe.epochs / 2)
        for until in (halfway, fit.plan.recipe.epochs):
            while fit.ending == "running" and fit.epoch < until:
                fit.advance(until)
                if halted() or time.perf_counter() - began > job.seconds:
                    return _results(fit, job, began)
            if until == halfway and job.give_up_above < halfway_loss(fit.history(), halfway) < math.inf:
                break
        return _results(fit, job, began)
    finally:
        fit.close()


def halfway_loss(history: History, halfway: int) -> float:
    return min(history.validation_loss[:halfway], default=math.inf)


def _results(fit: _Fit, job: Job, began: float) -> Fitted:
    model, history, plan = fit.model(), fit.history(), fit.plan
    if job.fold is None:
        return Fitted(history, time.perf_counter() - began, model.weights)
    examples = fit.validation()
    sums = model.answers(examples.values).reshape(len(examples.values), -1)
    truth = model.features(examples.values).reshape(sums.shape) if examples.targets is None else examples.targets
    if plan.context.classifies:
        sums, truth = (
            np.log(np.maximum(sums, LEAST_PROBABILITY)),
            (truth == np.arange(sums.shape[1])).astype(np.float32),
        )
    answers = Answers(sums, truth, plan.context.classifies)
    reconstructs = plan.schema.task is Task.AUTOENCODER
    return Fitted(
        history,
        time.perf_counter() - began,
        model.weights if job.fold == 0 else None,
        answers.error(),
        float(truth.var(axis=0, dtype=np.float64).mean()),
        len(truth),
        None if reconstructs else answers,
        None if job.importance is not None or reconstructs else _importance(plan, model),
    )


def _places(plan: Plan) -> list[int]:
    """Where each feature's importance is kept. Folds differ in their features, but not in their slots."""
    return [2 * feature.slot + (feature.rule is Rule.BIN) for feature in plan.schema.features() or ()]


def _importance(plan: Plan, model: Model) -> Floats:
    importance = np.ones(2 * plan.schema.slot_count, np.float32)
    if (gains := measure_feature_gains(plan, model)) is not None:
        importance[_places(plan)] = gains
    return importance


def _gains(plan: Plan, job: Job) -> Floats | None:
    candidate = job.candidate
    if job.importance is None or (candidate.emphasis, candidate.bin_gain) == (0, 1):
        return None
    # A date has more slots in a fold that spans more cycles, and then the columns cannot be told apart.
    fits = len(job.importance) == 2 * plan.schema.slot_count
    places = np.array(_places(plan))
    by_place = job.importance**candidate.emphasis if fits else np.ones(2 * plan.schema.slot_count)
    gains = by_place[places] / np.sqrt(np.mean(by_place[np.unique(places)] ** 2))
    gains[places % 2 == 1] *= candidate.bin_gain
    return gains.astype(np.float32)
