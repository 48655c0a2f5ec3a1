"""The work of a search that an executor runs: one candidate, fitted on one fold or given its last fit."""

import math
import threading
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
import numpy as np

from engine.arrays import Array, Rows
from engine.data.choices import Task
from engine.graph.graph import Graph
from engine.graph.shapes import check_network
from engine.graph.weights import NetworkWeights
from engine.model import LEAST_PROBABILITY
from engine.training.batches import Examples
from engine.training.fit import Fit, encode_examples
from engine.training.gains import ColumnEffects, feature_gains, measure_effects
from engine.training.history import History
from engine.training.last_fit import last_fit_plan
from engine.training.plan import Plan, PlanRequest
from engine.training.recipe import Recipe
from engine.training.trainer import Trainer
from engine.tuning.executors import Halted


@dataclass(frozen=True)
class Candidate:
    """The gains are those of `feature_gains`. They end up in the first weights, so they leave the encoding as it is."""

    graph: Graph
    recipe: Recipe
    gain_strength: float = 0.0
    bin_gain: float = 1.0


@dataclass(frozen=True)
class Job:
    """`fold` is None for a last fit, which follows the `validation_loss` and has at most `most_epochs`.

    Without `effects`, a fit on a fold measures them. It is given up if its validation loss is still over
    `give_up_above` after half of its epochs.
    """

    candidate: Candidate
    fold: int | None
    effects: ColumnEffects | None = None
    seconds: float = math.inf
    give_up_above: float = math.inf
    threads: int = 1
    validation_loss: Sequence[float] = ()
    most_epochs: int = 0


@dataclass(frozen=True)
class Fitted:
    """`spread` is the error of a constant guess. Only the first fold and last fits send their weights back.

    `outputs` are what an ensemble takes the mean of, on validation rows: log-probabilities or scaled numbers.
    """

    history: History
    seconds: float
    weights: NetworkWeights | None
    error: float = math.inf
    spread: float = 1.0
    rows: int = 0
    outputs: Array | None = None
    truth: Array | None = None
    effects: ColumnEffects | None = None


@dataclass(eq=False)
class FoldCache:
    """What all jobs share. Encoding can cost more than a small fit, so each process encodes a fold once."""

    folds: list[PlanRequest]
    plans: dict[tuple[int, int | None], Plan] = field(default_factory=dict)
    encoded: dict[tuple[int, bytes], Examples] = field(default_factory=dict)
    _lock: Any = field(default_factory=threading.Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        return FoldCache, (self.folds, self.plans)

    def plan(self, fold: int, bins: int | None = None) -> Plan:
        """The user's network on that fold."""
        with self._lock:
            if (fold, bins) not in self.plans:
                request = self.folds[fold]
                settings = request.settings if bins is None else msgspec.structs.replace(request.settings, bins=bins)
                plan = replace(request, settings=settings).plan()
                self.plans[fold, bins] = self.plans[fold, plan.recipe.bins] = plan
            return self.plans[fold, bins]

    def plan_for(self, job: Job) -> Plan:
        candidate = job.candidate
        plan = self.plan(job.fold or 0, candidate.recipe.bins)
        batch_size = min(candidate.recipe.batch_size, len(plan.dataset.split.training))
        recipe = msgspec.structs.replace(candidate.recipe, batch_size=batch_size)
        network = check_network(candidate.graph, plan.context)
        gains = feature_gains(plan.schema, job.effects, candidate.gain_strength, candidate.bin_gain)
        plan = replace(plan, graph=candidate.graph, recipe=recipe, network=network, feature_gains=gains)
        if job.fold is not None:
            return plan
        plan = last_fit_plan(plan, job.validation_loss, gains)
        epochs = min(plan.recipe.epochs, job.most_epochs)
        return replace(plan, recipe=msgspec.structs.replace(plan.recipe, epochs=epochs))

    def encode(self, plan: Plan, rows: Rows) -> Examples:
        key = id(plan.schema), rows.tobytes()  # `plans` keeps every schema alive.
        if key not in self.encoded:
            self.encoded[key] = encode_examples(plan, rows)
        return Examples.of(self.encoded[key].values, self.encoded[key].targets)


def run_job(cache: FoldCache, job: Job, halted: Halted) -> Fitted:
    with closing(Fit(cache.plan_for(job), job.threads, cache.encode)) as fit:
        began, halfway = time.perf_counter(), math.ceil(fit.plan.recipe.epochs / 2)
        while fit.ending == "running":
            fit.advance(halfway if fit.epoch < halfway else None)
            hopeless = fit.epoch == halfway and job.give_up_above < halfway_loss(fit.history(), halfway) < math.inf
            if hopeless or halted() or time.perf_counter() - began > job.seconds:
                break
        return _results(cache, fit, job, began)


def run_own_job(cache: FoldCache, job: Job, halted: Halted) -> tuple[Fitted, Fitted | None]:
    """The user's network as Train runs it: its first run, and on the first fold its last fit too, if time allows."""
    with Trainer(cache.plan_for(job), job.threads, cache.encode) as trainer:
        began, seconds = time.perf_counter(), 0.0
        for progress in trainer.run():
            seconds = seconds if progress.in_last_fit else time.perf_counter() - began
            if halted() or time.perf_counter() - began > job.seconds or (job.fold and trainer.version):
                break
        fitted = _results(
            cache, trainer.first, replace(job, effects=trainer.version.effects if trainer.version else None), began
        )
        history = trainer.history()
        last = Fitted(history, history.seconds, trainer.model().weights) if history.last_fit_epochs else None
        return replace(fitted, seconds=seconds), last


def halfway_loss(history: History, halfway: int) -> float:
    return min(history.validation_loss[:halfway], default=math.inf)


def squared_errors(outputs: Array, truth: Array, classifies: bool) -> Array:
    """Each row's error, of probabilities or of scaled numbers."""
    if classifies:
        outputs = np.exp(outputs - outputs.max(axis=1, keepdims=True))
        outputs /= outputs.sum(axis=1, keepdims=True)
    return np.square(outputs - truth).mean(axis=1, dtype=np.float64)


def _results(cache: FoldCache, fit: Fit, job: Job, began: float) -> Fitted:
    model, history, plan = fit.model(), fit.history(), fit.plan
    if job.fold is None:
        return Fitted(history, time.perf_counter() - began, model.weights)
    examples = cache.encode(plan, plan.dataset.split.validation)
    outputs = fit.head_model().answers(examples.values).reshape(len(examples.values), -1)
    truth = model.features(examples.values).reshape(outputs.shape) if examples.targets is None else examples.targets
    if plan.context.classifies:
        outputs = np.log(np.maximum(outputs, LEAST_PROBABILITY))
        truth = (truth == np.arange(outputs.shape[1])).astype(np.float32)
    if plan.schema.history:  # Steps past the validation period are not told.
        outputs, truth = np.where(np.isnan(truth), np.float32(0), outputs), np.nan_to_num(truth)
    error = float(squared_errors(outputs, truth, plan.context.classifies).mean())
    spread = float(truth.var(axis=0, dtype=np.float64).mean())
    weights = model.weights if job.fold == 0 else None
    fitted = Fitted(history, time.perf_counter() - began, weights, error, spread, len(truth))
    if plan.schema.task is Task.AUTOENCODER:
        return fitted
    return replace(fitted, outputs=outputs, truth=truth, effects=job.effects or measure_effects(fit))
