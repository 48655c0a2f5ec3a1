"""One pass through a plan's epochs, a slice of time at a time."""

import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import cache, partial

import numpy as np

from engine.arrays import Rows, evenly
from engine.blocks.standardise import Standardise
from engine.data.choices import Task
from engine.discovery.masking import Masks
from engine.encoders.expansion import expansions_of
from engine.encoders.transform import encode_inputs, encode_targets
from engine.errors import UserError
from engine.graph.lowering import Predictor
from engine.graph.weights import NetworkWeights, initial_weights
from engine.jit.kernel import Floats
from engine.jit.runner import Runner
from engine.jit.system import core_count
from engine.kernels.random import EPOCH, STEP
from engine.language import _
from engine.model import Model
from engine.progress import ignore
from engine.training.batches import Examples
from engine.training.epoch import BEST_EPOCH, DIVERGED, OUT_OF_PATIENCE, TRAINING, VALIDATION, EpochProgram
from engine.training.extrapolation import with_extrapolated_rows
from engine.training.history import Ending, History, Progress
from engine.training.losses import LOSS, SCORE
from engine.training.plan import Plan
from engine.training.warm_start import is_measured

# The compiled loop comes back this often, which keeps pausing and stopping prompt.
SLICE_SECONDS = 0.02
LARGEST_PLOTTED = 1e30
# Standardise is measured on as many rows as these allow, in values and in multiplications.
MEASURED_VALUES, MEASURED_WORK, FEWEST_MEASURED = 2**23, 1e11, 32

Encode = Callable[[Plan, Rows], Examples]


def encode_examples(plan: Plan, rows: Rows) -> Examples:
    """The rows as the plan's head takes them."""
    schema, table = plan.schema, plan.dataset.table
    if schema.history and (periods := plan.dataset.periods):
        windows, scale = schema.history.encode(periods.history.grid, rows)
        return Examples.of(windows, schema.history.targets(scale, periods.truth(rows)))
    values = (plan.split.encode(table, rows) if plan.split else encode_inputs(schema, table, rows)).values
    targets = None if schema.task is Task.AUTOENCODER else encode_targets(schema, table, rows)
    if np.isinf(values).any() or (targets is not None and not np.isfinite(targets).all()):
        raise UserError(_("The data holds numbers too large to train on. Turn scaling on, or correct them."))
    return Examples.of(*Masks(schema).examples(values)) if schema.mask_groups else Examples.of(values, targets)


def encoding_once(plan: Plan) -> Encode:
    """Encodes the training and validation rows together on first use, for the fits that share the plan's schema."""
    if plan.schema.history:
        return encode_examples  # What a window may be told depends on the fit.
    known = np.sort(np.concatenate([plan.dataset.split.training, plan.dataset.split.validation]))
    whole = cache(partial(encode_examples, plan, known))

    def encode(_plan: Plan, rows: Rows) -> Examples:
        places = np.searchsorted(known, rows)
        if np.array_equal(rows, known):
            return Examples.of(whole().values, whole().targets)
        targets = whole().targets
        return Examples.of(whole().values[places], None if targets is None else targets[places])

    return encode


def _warmed_up(plan: Plan, threads: int | None) -> NetworkWeights:
    """The weights that do not start random."""
    if plan.warm_up is None:
        return plan.reusable_weights
    with closing(Fit(plan.warm_up, threads)) as fit:
        while fit.ending == "running":
            fit.advance()
    return fit.model().weights


def _starting_weights(plan: Plan, reused: NetworkWeights, values: Floats) -> dict[str, dict[str, Floats]]:
    """`values` are the training rows, on which each new Standardise block is measured."""
    network = plan.network
    weights = initial_weights(network, plan.recipe.seed, reused)
    for key in plan.graph.with_role("output") if plan.schema.history else ():
        if key not in reused:  # So an untrained forecast is "as before".
            weights[key]["weights"][:] = 0
    for key, node in network.nodes.items():
        if is_measured(node) and key not in reused:
            affordable = min(MEASURED_VALUES / math.prod(node.inputs[0]), MEASURED_WORK / network.work_per_row)
            predictor = Predictor(network, expansions_of(plan.schema), weights)
            [x] = predictor.outputs(evenly(values, max(int(affordable), FEWEST_MEASURED)), node.sources, ignore)
            weights[key] |= Standardise.statistics(x)
    return weights


class Fit:
    """Every network trains here: in Train, in a search and in a last fit. Close it; it can still be read then."""

    def __init__(self, plan: Plan, threads: int | None, encode: Encode = encode_examples) -> None:
        plan.require_trainable()
        self.plan, self._head = plan, plan.head()
        split = plan.dataset.split
        self.training, self.validation = training, validation = (
            encode(plan, split.training),
            encode(plan, split.validation),
        )
        if plan.start is None:
            training = with_extrapolated_rows(training, self._head.schema, plan.recipe.seed)
        self._rows = {TRAINING: len(training.order), VALIDATION: len(validation.order)}
        self.starting_weights = weights = _starting_weights(self._head, _warmed_up(plan, threads), training.values)
        # Every epoch and every model shares these arrays.
        self._frozen = {
            key: own for key, own in {**plan.reusable_weights, **weights}.items() if plan.graph.nodes[key].frozen
        }
        self._program = program = EpochProgram(self._head, training, validation, self._frozen)
        program.layout.fill(program.best, weights)
        program.optimizer.weights[:] = program.optimizer.average[:] = program.best
        self._spreads = {TRAINING: self._spread(self.training), VALIDATION: self._spread(validation)}
        parts = {TRAINING: training.targets, VALIDATION: validation.targets} if plan.schema.history else {}
        self._told = {part: np.isfinite(own).mean() for part, own in parts.items() if own is not None and len(own)}
        self._runner = Runner(program.sections, threads or core_count(), halt=program.halt)
        self._seconds, self._slice = 0.0, 1

    def close(self) -> None:
        self._runner.close()

    def advance(self, until_epoch: int | None = None) -> None:
        """Train for a moment, but not past the end of that epoch."""
        last = min(until_epoch or self.plan.recipe.epochs, self.plan.recipe.epochs)
        start = time.perf_counter()
        self._runner.run(last, self._slice)
        took = time.perf_counter() - start
        self._seconds += took
        if self._runner.rounds < last:
            self._slice = math.ceil(self._slice * min(SLICE_SECONDS / max(took, 1e-9), 4))

    @property
    def epoch(self) -> int:
        return int(self._program.clock[EPOCH])

    @property
    def ending(self) -> Ending:
        halt = self._program.halt[0]
        if halt == DIVERGED:
            return "diverged"
        return "finished" if halt == OUT_OF_PATIENCE or self.epoch == self.plan.recipe.epochs else "running"

    def progress(self) -> Progress:
        epochs = self.plan.recipe.epochs
        step, steps = int(self._program.clock[STEP]), epochs * self._program.steps
        return Progress(
            self.epoch, epochs, step, steps, 1.0 if self.ending == "finished" else step / steps, self._seconds
        )

    def history(self) -> History:
        progress = self.progress()
        training, validation = (self._curves(part, progress.epoch) for part in (TRAINING, VALIDATION))
        return History(
            training_loss=training[LOSS],
            validation_loss=validation[LOSS],
            training_score=training[SCORE],
            validation_score=validation[SCORE],
            best_epoch=int(self._program.standing[BEST_EPOCH]),
            loss=self.plan.recipe.loss,
            score="accuracy" if self.plan.context.classifies else "r2",
            steps=progress.step,
            seconds=self._seconds,
            ending=self.ending,
        )

    def model(self) -> Model:
        """The weights of the epoch kept. Before the first has finished they are the latest, unless those diverged."""
        program = self._program
        latest = program.optimizer.weights
        if program.standing[BEST_EPOCH] or self.ending == "diverged" or not np.isfinite(latest).all():
            return self._model_of(program.best)
        return self._model_of(latest)

    def head_model(self) -> Model:
        """`model` for the rows that `encode_examples` gives."""
        head = self._head
        return replace(self.model(), graph=head.graph, context=head.context, schema=head.schema)

    def current_model(self) -> Model:
        """The weights that training is moving right now, or the last good ones."""
        latest = self._program.optimizer.weights
        return self._model_of(latest) if np.isfinite(latest).all() else self.model()

    def _model_of(self, span: Floats) -> Model:
        plan = self.plan
        weights = self._program.layout.read(span) | self._frozen
        if plan.feature_gains is not None:
            for key, features in plan.fed_by_input.items():
                gained = weights[key]["weights"] * plan.feature_gains[features, np.newaxis]
                weights[key] = {**weights[key], "weights": gained}
        return Model(plan.graph, plan.context, plan.schema, weights, origin=plan.origin)

    def _spread(self, examples: Examples) -> float:
        """The mean squared error of always answering the mean, which R² compares with."""
        if self.plan.context.classifies or not len(examples.order):
            return 0.0
        wanted = examples.targets
        if self.plan.schema.mask_groups and wanted is not None:
            known = np.ma.masked_invalid(wanted)  # The loss counts the others as no miss.
            return float((known.var(axis=0).filled(0) * known.count(axis=0)).mean() / len(wanted))
        if wanted is None:
            wanted = self.model().features(examples.values[:: math.ceil(examples.values.size / 4e6)])
        if self.plan.schema.history:
            return float(wanted[told].var(dtype=np.float64)) if (told := np.isfinite(wanted)).any() else 0.0
        return float(wanted.var(axis=0, dtype=np.float64).mean())

    def _curves(self, part: int, epochs: int) -> list[list[float]]:
        rows = self._rows[part]
        if not rows:
            return [[], []]
        curves = self._program.records[:epochs, part : part + 2].T / rows
        if self.plan.schema.history:  # The loss counts a step that is not told as no miss.
            curves /= self._told[part] or 1
        if not self.plan.context.classifies:
            errors = curves[LOSS if self.plan.recipe.loss == "mse" else SCORE]
            curves[SCORE] = 1 - errors / (self._spreads[part] or 1)
        return np.nan_to_num(curves, nan=LARGEST_PLOTTED).clip(-LARGEST_PLOTTED, LARGEST_PLOTTED).tolist()
