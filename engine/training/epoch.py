"""A whole epoch as one program: shuffle, train, validate, record the curves and keep the best weights."""

import numpy as np

from engine.blocks.embedding import Embedding
from engine.encoders.expansion import expansions_of
from engine.graph.lowering import lookups_of
from engine.graph.shapes import Network
from engine.graph.weights import NetworkWeights, WeightLayout
from engine.jit.arena import Arena
from engine.jit.kernel import Flat, Floats, Integers, Sums, SumTable, kernel
from engine.jit.runner import Section, alone
from engine.kernels.elementwise import copy
from engine.kernels.layer import Lane, phases_of
from engine.kernels.random import CLOCK_SIZE, EPOCH, NEXT_ROW, SEED, STEP, shuffle
from engine.training.batches import BatchMaker, Examples, lane_count
from engine.training.optimizers import Optimizer
from engine.training.plan import Plan
from engine.training.sparse_updates import PanelOptimizer

# An epoch's record holds the summed loss and score of the training rows, then of the validation rows.
TRAINING, VALIDATION, RECORD_SIZE = 0, 2, 4
# The standing is what the epochs so far have come to.
BEST_EPOCH, BEST_LOSS = range(2)
# Why the program halted before its last epoch.
DIVERGED, OUT_OF_PATIENCE = 1, 2
# A loss this many times that of answering zero has blown up, even if it is still finite.
BLOW_UP = 1e6
LEAST_VALIDATION_BATCH = 64
# Below this many weights, an Embedding's gradient is quicker to sum in full than to keep by panel.
LARGE_TABLE = 250_000


def add_updates(network: Network, optimizer: Optimizer, lane: Lane) -> None:
    layout, keys = optimizer.layout, list(network.nodes)
    every_lane, this_lane = slice(lane.count), slice(lane.number, lane.number + 1)
    split = {layout.extent(keys[position], "weights"): owned for position, owned in lane.owned.items()}
    lane.barrier()
    reached = 0
    for (start, end), owned in sorted(split.items()):
        lane.add(*optimizer.move(lane.share_of(reached, start), every_lane))
        lane.add(*optimizer.move(slice(start + owned.start, start + owned.stop), this_lane))
        reached = end
    lane.add(*optimizer.move(lane.share_of(reached, layout.decayed), every_lane))
    lane.add(*optimizer.move(lane.share_of(layout.decayed, layout.trained), every_lane))


def _large_embeddings(network: Network) -> dict[str, str]:
    return {
        key: "table"
        for key, node in network.nodes.items()
        if isinstance(node.block, Embedding)
        and node.parameter_count >= LARGE_TABLE
        and not network.graph.nodes[key].frozen
    }


class EpochProgram:
    """`frozen` are weights that it reads where they are, without a copy."""

    def __init__(
        self, plan: Plan, training: Examples, validation: Examples, frozen: NetworkWeights | None = None
    ) -> None:
        recipe, arena = plan.recipe, Arena()
        self._training, self._validation = training, validation
        self.steps = -(-len(training.order) // recipe.batch_size)
        lanes = lane_count(plan.network, recipe.batch_size)
        expansions = expansions_of(plan.schema, plan.feature_gains)
        # An autoencoder needs its features in full, as its targets.
        lookups = lookups_of(plan.network, expansions) if training.targets is not None else {}
        tables = dict.fromkeys(lookups, "weights") | _large_embeddings(plan.network)
        self._frozen = {key: own for key, own in (frozen or {}).items() if key not in tables}
        self.layout = WeightLayout(plan.network, tables, lanes, outside=self._frozen)
        self._panels: dict[tuple[int, int], PanelOptimizer] = {}
        self.optimizer = Optimizer(recipe, self.layout, lanes, self.steps * recipe.epochs, arena)
        self.best = arena.take("best", (self.layout.size,))
        self.clock = arena.take("clock", (CLOCK_SIZE,), np.int64)
        self.clock[SEED] = recipe.seed
        self.records = arena.take("records", (recipe.epochs, RECORD_SIZE), np.float64)
        self.standing = arena.take("standing", (2,), np.float64)
        self.halt = arena.take("halt", (1,), np.int64)
        # A row of 16 keeps each lane's totals on cache lines of their own.
        self._totals = arena.take("totals", (lanes, 16), np.float64)
        self._maker = BatchMaker(
            plan.network,
            expansions,
            recipe.loss,
            plan.context.classifies,
            recipe.batch_size,
            arena,
            self.clock,
            lookups,
            recipe.word_dropout,
        )

        weights, average = self.optimizer.weights, self.optimizer.average
        fixed = slice(self.layout.trained, self.layout.fixed)
        keeps_best = recipe.keep == "best" and len(validation.order) > 0
        largest = 1.0 if training.targets is None else float(np.nanmax(np.abs(training.targets), initial=1))
        limit = min(BLOW_UP * len(training.order) * largest**2, float(np.finfo(np.float32).max))
        state = (self._totals, self.records, self.clock, self.standing, self.halt)
        closing = close_epoch(*state, limit, keeps_best, recipe.patience, average, self.best)
        self.sections = [
            Section([alone(shuffle(training.order, self.clock))]),
            *(self._step(*each) for each in _batches(len(training.order), recipe.batch_size)),
            Section([[panel.end_epoch(self.clock) for panel in self._panels.values()]], int(bool(self._panels))),
            # Batch statistics are not averaged, but validation needs them.
            Section([alone(rewind(self.clock), copy(weights[fixed], average[fixed]))]),
            *(
                self._check(*each)
                for each in _batches(len(validation.order), max(recipe.batch_size, LEAST_VALIDATION_BATCH))
            ),
            Section([alone(rewind(self.clock), closing)]),
        ]

    def _views(self, span: Floats) -> NetworkWeights:
        return {**self.layout.views(span), **self._frozen}

    def _step(self, rows: int, repeats: int) -> Section:
        optimizer = self.optimizer
        totals = [row[TRAINING:] for row in self._totals]
        gradients = [self.layout.gradient_views(span) for span in optimizer.gradients]
        lanes = self._maker.lanes(self._training, rows, self._views(optimizer.weights), totals, [*gradients])
        lanes[0].add(optimizer.set_rates(self.clock))
        for lane in lanes:
            add_updates(self._maker.network, optimizer, lane)
            self._add_table_updates(lane)
        lanes[0].add(advance(self.clock, rows, 1))
        return Section(phases_of(lanes), repeats)

    def _add_table_updates(self, lane: Lane) -> None:
        keys = list(self._maker.network.nodes)
        # From the last to the first, so that the calls that are put in move no place that is yet to come.
        for position, lookup in sorted(lane.lookups.items(), reverse=True):
            phase, place = lookup.place
            for number in lane.own_panels(len(lookup.dy)):
                if (position, number) not in self._panels:
                    made = PanelOptimizer(self.optimizer, keys[position], number, lookup, self.steps, lane.arena)
                    self._panels[position, number] = made
                panel = self._panels[position, number]
                lane.phases[phase][place:place] = panel.before_lookup(lookup, self.clock)
                lane.add(*panel.update(lookup))

    def _check(self, rows: int, repeats: int) -> Section:
        totals = [row[VALIDATION:] for row in self._totals]
        lanes = self._maker.lanes(self._validation, rows, self._views(self.optimizer.average), totals)
        return Section([*phases_of(lanes), alone(advance(self.clock, rows, 0))], repeats)


def _batches(rows: int, size: int) -> list[tuple[int, int]]:
    """(rows, repeats) of the full batches and of a short last one."""
    return [(count, repeats) for count, repeats in ((size, rows // size), (rows % size, 1)) if count and repeats]


@kernel
def advance(clock: Integers, rows: int, steps: int) -> None:
    clock[NEXT_ROW] += rows
    clock[STEP] += steps


@kernel
def rewind(clock: Integers) -> None:
    clock[NEXT_ROW] = 0


@kernel
def close_epoch(
    totals: SumTable,
    records: SumTable,
    clock: Integers,
    standing: Sums,
    halt: Integers,
    loss_limit: float,
    keeps_best: int,
    patience: int,
    weights: Flat,
    best: Flat,
) -> None:
    epoch = clock[EPOCH]
    for lane in range(len(totals)):
        for column in range(RECORD_SIZE):
            records[epoch, column] += totals[lane, column]
            totals[lane, column] = 0
    wild = 0
    for i in range(len(weights)):
        wild += not abs(weights[i]) < np.inf
    if wild or not records[epoch, TRAINING] < loss_limit:
        halt[0] = DIVERGED
        return
    clock[EPOCH] += 1
    if not keeps_best or not standing[BEST_EPOCH] or not records[epoch, VALIDATION] >= standing[BEST_LOSS]:
        standing[BEST_EPOCH], standing[BEST_LOSS] = epoch + 1, records[epoch, VALIDATION]
        for i in range(len(weights)):
            best[i] = weights[i]
    elif 0 < patience <= epoch + 1 - standing[BEST_EPOCH]:
        halt[0] = OUT_OF_PATIENCE
