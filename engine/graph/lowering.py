"""Turns a checked network into kernel calls, and runs its forward pass over any number of rows."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import numpy as np

from engine.blocks.composite import Layers, Part, add_backward, add_forward, source_layer
from engine.blocks.dense import Dense
from engine.blocks.embedding import Embedding
from engine.blocks.output import Output
from engine.encoders.expansion import FeatureExpansion
from engine.graph.shapes import Network
from engine.graph.weights import NetworkWeights, fits
from engine.jit.arena import Arena
from engine.jit.kernel import Floats
from engine.jit.runner import Runner, Section
from engine.jit.system import core_count
from engine.kernels.layer import Lane, Lookup, phases_of
from engine.kernels.lookup import Bag
from engine.kernels.random import CLOCK_SIZE, STEP
from engine.progress import ProgressCallback

# A chunk's activations should fit in a core's cache.
CHUNK_VALUES = 200_000
# Below this many multiplications, starting threads costs more than it gains.
THREADED_WORK = 2e9
USES_OF_A_WEIGHT = 192


def lookups_of(network: Network, expansions: Sequence[FeatureExpansion]) -> dict[str, int]:
    """The blocks that look their weights up, each with the number of its Input, which is sparse and feeds no others."""
    lookups: dict[str, int] = {}
    for number, (key, node) in enumerate(network.inputs.items()):
        fed = network.graph.targets(key)
        all_dense = all(isinstance(network.nodes[each].block, Dense | Output) for each in fed)
        if expansions[number].is_sparse and len(node.shape or ()) == 1 and all_dense:
            lookups |= dict.fromkeys(fed, number)
    return lookups


def lower_forward(
    network: Network,
    lane: Lane,
    features: Sequence[Floats | Bag],
    weights: NetworkWeights,
    gradients: NetworkWeights | None = None,
    recycles: bool = False,
) -> Layers:
    """Add every block's forward pass, from the features of each Input. Only the blocks in `gradients` learn."""
    layers, keys = {}, list(network.nodes)
    for (key, node), values in zip(network.inputs.items(), features, strict=True):
        if isinstance(values, Bag):
            lane.lookups |= {keys.index(target): Lookup(values) for target in network.graph.targets(key)}
            # The features are never written out, so this has their shape and no memory.
            layers[key] = source_layer(lane, np.broadcast_to(np.float32(0), (lane.rows, *node.inputs[0])))
        else:
            layers[_features_of(key)] = source_layer(lane, values.reshape(lane.rows, *node.inputs[0]))
    for key, node in network.nodes.items():
        assert node.shape, "only a whole network can be lowered"
        own = weights.get(key, {})
        if own.keys() != node.parameters.keys() or not all(fits(own[name], node.parameters[name]) for name in own):
            raise ValueError(f"The weights of {node.block.name} do not fit its shape.")
    add_forward(_parts(network), layers, weights, gradients or {}, recycles=recycles)
    return layers


def lower_backward(network: Network, layers: Layers, output_gradient: Floats) -> None:
    add_backward(_parts(network), layers, output_gradient)


def _parts(network: Network) -> dict[str, Part]:
    return {key: Part(node.block, node.sources or (_features_of(key),)) for key, node in network.nodes.items()}


def _features_of(input_key: str) -> str:
    return f"features of {input_key}"


class Predictor:
    """Safe to share between threads. `training_mode` turns on what only training does, such as noise and dropout.

    With `last_only`, only the last block's output may be asked for, and the others share their memory.
    """

    def __init__(
        self,
        network: Network,
        expansions: Sequence[FeatureExpansion],
        weights: NetworkWeights,
        training_mode: bool = False,
        last_only: bool = False,
    ) -> None:
        self._last_only = last_only
        self._network, self._expansions, self._weights, self._training_mode = (
            network,
            expansions,
            weights,
            training_mode,
        )
        self._shapes = {key: node.shape or () for key, node in network.nodes.items()}
        self._inputs = dict(zip(network.inputs, expansions, strict=True))
        self._work, sizes = network.work_per_row, {key: math.prod(shape) for key, shape in self._shapes.items()}
        for key, number in lookups_of(network, expansions).items():
            sizes[network.nodes[key].sources[0]] = cost = expansions[number].cost
            self._work -= (expansions[number].width - cost) * sizes[key]
        values_in_a_row = sum(sizes.values())
        self.chunk = min(max(CHUNK_VALUES // values_in_a_row // 8 * 8, _fewest_rows(network)), 2048)
        self._idle_passes: dict[int, list[_Pass]] = {}

    def outputs(self, values: Floats, nodes: Sequence[str], report: ProgressCallback) -> list[Floats]:
        """What each of `nodes` puts out for the encoded rows."""
        if values.shape[1:] != (self._expansions[0].slots,):
            raise ValueError(f"A row must have {self._expansions[0].slots} slots, not {values.shape[1:]}.")
        inner = [key for key in nodes if key not in self._inputs]
        found = dict(zip(inner, self._run(values, inner, report) if inner else (), strict=True))
        for key in self._inputs.keys() & nodes:
            found[key] = self._inputs[key].features_of(values).reshape(len(values), *self._shapes[key])
        return [found[key] for key in nodes]

    def outputs_here(self, values: Floats, node: str) -> Floats:
        """The same for one hidden node, on the calling thread alone."""
        result = np.empty((len(values), *self._shapes[node]), np.float32)
        self._fill(values, [node], [result], 0, len(values))
        return result

    def _fill(self, values: Floats, nodes: Sequence[str], results: list[Floats], first: int, end: int) -> None:
        for start in range(first, end, self.chunk):
            rows = slice(start, min(start + self.chunk, end))
            with self._pass(rows.stop - start) as program:
                outputs = program.run(values[rows], start)
                for result, key in zip(results, nodes, strict=True):
                    result[rows] = outputs[key][: rows.stop - start]

    def _run(self, values: Floats, nodes: Sequence[str], report: ProgressCallback) -> list[Floats]:
        results = [np.empty((len(values), *self._shapes[key]), np.float32) for key in nodes]
        fill = partial(self._fill, values, nodes, results)
        share = self.chunk * min(max(len(values) // (4 * core_count() * self.chunk), 1), 16)
        starts = range(0, len(values), share)
        if len(values) * self._work < THREADED_WORK:
            fill(0, len(values))
            return results
        with ThreadPoolExecutor(core_count()) as pool:
            try:
                jobs = pool.map(lambda start: fill(start, min(start + share, len(values))), starts)
                for done, _ in enumerate(jobs, 1):
                    report(done / len(starts))
            finally:
                pool.shutdown(cancel_futures=True)
        return results

    @contextmanager
    def _pass(self, rows: int) -> Iterator["_Pass"]:
        """Borrow a program for so many rows. Sizes are rounded up, so that there are few of them."""
        size = min(1 << (rows - 1).bit_length(), self.chunk)
        idle = self._idle_passes.setdefault(size, [])
        try:
            program = idle.pop()
        except IndexError:
            lane = Lane(Arena(), np.zeros(CLOCK_SIZE, np.int64), size, self._training_mode)
            program = _Pass(self._network, self._expansions, self._weights, lane, self._last_only)
        yield program
        idle.append(program)


def _fewest_rows(network: Network) -> int:
    """A chunk must use each weight often enough to be worth fetching it. A padded row may be very short."""
    is_padded = any(isinstance(node.block, Embedding) and node.block.padding for node in network.nodes.values())
    rows = math.ceil(USES_OF_A_WEIGHT * network.parameter_count / max(network.work_per_row, 1))
    return 8 if is_padded else min(max(rows, 1), 8)


class _Pass:
    def __init__(
        self,
        network: Network,
        expansions: Sequence[FeatureExpansion],
        weights: NetworkWeights,
        lane: Lane,
        recycles: bool,
    ) -> None:
        self._clock = lane.clock
        self._slots = lane.take("slots", (lane.rows, expansions[0].slots))
        sparse, order = lookups_of(network, expansions).values(), np.arange(lane.rows, dtype=np.int64)
        features = [
            each.bag(lane, self._slots, order) if number in sparse else each.expand(lane, self._slots)
            for number, each in enumerate(expansions)
        ]
        layers = lower_forward(network, lane, features, weights, recycles=recycles)
        self._outputs = {key: layer.y for key, layer in layers.items()}
        self._runner = Runner([Section(phases_of([lane]))])

    def run(self, values: Floats, step: int) -> dict[str, Floats]:
        self._slots[: len(values)] = values
        self._clock[STEP] = step
        self._runner.run(self._runner.rounds + 1)
        return self._outputs
