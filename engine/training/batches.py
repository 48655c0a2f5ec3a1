"""One batch as a program: its rows are shared among lanes, which each run the network and the loss."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Shape
from engine.blocks.output import FittedOutput
from engine.encoders.expansion import FeatureExpansion
from engine.graph.lowering import lower_backward, lower_forward
from engine.graph.shapes import Network
from engine.graph.weights import NetworkWeights
from engine.jit.arena import Arena
from engine.jit.kernel import Flat, Floats, Integers, Sums, kernel
from engine.jit.simd import WIDTH, load, prefetch, store
from engine.kernels.layer import Lane
from engine.kernels.random import NEXT_ROW
from engine.training.losses import add_loss
from engine.training.recipe import LossName

MAX_LANES = 16
# Below this many multiplications in a forward pass, handing half to another core costs more than it gains.
SPLIT_WORK = 400_000
# Each lane keeps gradients of its own, so beyond two a lane must use each weight this often to be worth them.
USES_OF_A_WEIGHT = 256
# Shuffled rows lie where the processor cannot guess, so they are asked for this many values ahead.
GATHER_AHEAD = 1024


def lane_count(network: Network, batch_size: int) -> int:
    """It depends on the work alone, never on the machine, so that any number of threads gives the same weights."""
    work = network.work_per_row * batch_size
    lanes = 2 if work >= SPLIT_WORK and batch_size >= 16 else 1
    enough = max(USES_OF_A_WEIGHT * network.parameter_count, 16 * SPLIT_WORK)
    while 1 < lanes < MAX_LANES and work / (2 * lanes) >= enough and batch_size >= 8 * lanes:
        lanes *= 2
    return lanes


@dataclass(frozen=True)
class Examples:
    """Encoded rows, which are visited in `order`. An autoencoder has no targets."""

    values: Floats
    targets: Floats | None
    order: Integers

    @classmethod
    def of(cls, values: Floats, targets: Floats | None) -> "Examples":
        return cls(values, targets, np.arange(len(values), dtype=np.int64))


@dataclass(frozen=True)
class BatchMaker:
    network: Network
    expansions: list[FeatureExpansion]
    loss: LossName
    classifies: bool
    batch_size: int
    arena: Arena
    clock: Integers
    lookups: Mapping[str, int] = field(default_factory=dict)
    """The blocks that look their weights up, as `lookups_of` gives them."""
    word_dropout: float = 0.0

    def lanes(
        self,
        examples: Examples,
        rows: int,
        weights: NetworkWeights,
        totals: list[Sums],
        gradients: list[NetworkWeights] | None = None,
    ) -> list[Lane]:
        """The lanes for the next `rows` examples, one for each of `totals`. With `gradients` they train."""
        count = min(len(totals), rows)
        edges = [-(-rows * number // count) for number in range(count + 1)]
        lanes = []
        for number in range(count):
            first, end = edges[number : number + 2]
            lane = Lane(self.arena, self.clock, end - first, gradients is not None, number, count, first, rows)
            lane.is_remainder = rows < self.batch_size
            self._fill(lane, examples, weights, totals[number], gradients[number] if gradients else None)
            lanes.append(lane)
        return lanes

    def _fill(
        self, lane: Lane, examples: Examples, weights: NetworkWeights, totals: Sums, gradients: NetworkWeights | None
    ) -> None:
        def next_rows(name: str, table: Floats, width: int) -> Floats:
            _require_shape(name, table, (len(examples.order), width))
            rows = lane.take(name, (lane.rows, width))
            lane.add(gather(table, width, examples.order, self.clock, lane.first_row, rows))
            return rows

        output = self.network.output.block
        assert isinstance(output, FittedOutput)
        values, width, sparse = examples.values, self.expansions[0].slots, set(self.lookups.values())
        _require_shape("slots", values, (len(examples.order), width))
        slots = next_rows("slots", values, width) if len(sparse) < len(self.expansions) else values[:0]
        features = [
            each.bag(lane, values, examples.order, self.word_dropout) if number in sparse else each.expand(lane, slots)
            for number, each in enumerate(self.expansions)
        ]
        if examples.targets is None:
            targets = features[0]
            assert isinstance(targets, np.ndarray)
        else:
            targets = next_rows("targets", examples.targets, 1 if self.classifies else output.shape[0])
        layers = lower_forward(self.network, lane, features, weights, gradients)
        gradient = add_loss(layers[next(reversed(layers))], output, self.loss, targets, self.classifies, totals)
        if gradients is not None:
            lower_backward(self.network, layers, gradient)


def _require_shape(name: str, table: Floats, shape: Shape) -> None:
    if table.shape != shape:
        raise ValueError(f"The {name} do not fit the network.")


@kernel
def gather(table: Flat, width: int, order: Integers, clock: Integers, first_row: int, rows: Flat) -> None:
    chosen = order[clock[NEXT_ROW] + first_row :]
    ahead = -(-GATHER_AHEAD // width)
    for row in range(len(rows) // width):
        coming = chosen[min(row + ahead, len(chosen) - 1)] * width
        for j in range(0, width, WIDTH):
            prefetch(table, coming + j)
            store(rows, row * width + j, width - j, load(table, chosen[row] * width + j, width - j))
