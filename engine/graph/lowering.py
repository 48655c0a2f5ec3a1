"""Turns a checked network into kernel calls, and runs its forward pass over any number of rows."""

import math
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from engine.blocks.composite import Layers, Part, add_backward, add_forward, source_layer
from engine.encoders.expansion import FeatureExpansion
from engine.graph.shapes import Network
from engine.graph.weights import NetworkWeights
from engine.jit.arena import Arena
from engine.jit.kernel import Floats
from engine.jit.runner import Runner, Section
from engine.jit.system import core_count
from engine.kernels.layer import Lane, phases_of
from engine.kernels.random import CLOCK_SIZE, STEP
from engine.progress import ProgressCallback

# A chunk's activations should fit in a core's cache.
CHUNK_VALUES = 200_000
# Below this many multiplications, starting threads costs more than it gains.
THREADED_WORK = 2e9


def lower_forward(
    network: Network,
    lane: Lane,
    features: Sequence[Floats],
    weights: NetworkWeights,
    gradients: NetworkWeights | None = None,
) -> Layers:
    """Add every block's forward pass, from the features of each Input. Only the blocks in `gradients` learn."""
    for key, node in network.nodes.items():
        assert node.shape, "only a whole network can be lowered"
        shapes = {name: array.shape for name, array in weights.get(key, {}).items()}
        if shapes != {name: parameter.shape for name, parameter in node.parameters.items()}:
            raise ValueError(f"The weights of {node.block.name} do not fit its shape.")
    layers = {
        _features_of(key): source_layer(lane, values.reshape(lane.rows, *node.inputs[0]))
        for (key, node), values in zip(network.inputs.items(), features, strict=True)
    }
    add_forward(_parts(network), layers, weights, gradients or {})
    return layers


def lower_backward(network: Network, layers: Layers, output_gradient: Floats) -> None:
    add_backward(_parts(network), layers, output_gradient)


def _parts(network: Network) -> dict[str, Part]:
    return {key: Part(node.block, node.sources or (_features_of(key),)) for key, node in network.nodes.items()}


def _features_of(input_key: str) -> str:
    return f"features of {input_key}"


class Predictor:
    """Safe to share between threads. `disturbed` turns on what only training does, such as noise and dropout."""

    def __init__(
        self, network: Network, expansions: Sequence[FeatureExpansion], weights: NetworkWeights, disturbed: bool = False
    ) -> None:
        self._network, self._expansions, self._weights, self._disturbed = network, expansions, weights, disturbed
        self._shapes = {key: node.shape or () for key, node in network.nodes.items()}
        values_in_a_row = sum(math.prod(shape) for shape in self._shapes.values())
        self._chunk = min(max(CHUNK_VALUES // values_in_a_row // 8 * 8, 8), 2048)
        self._passes = threading.local()

    def outputs(self, values: Floats, nodes: Sequence[str], report: ProgressCallback) -> list[Floats]:
        """What each of `nodes` puts out for the encoded rows."""
        if values.shape[1:] != (self._expansions[0].slots,):
            raise ValueError(f"A row must have {self._expansions[0].slots} slots, not {values.shape[1:]}.")
        results = [np.empty((len(values), *self._shapes[key]), np.float32) for key in nodes]

        def fill(first: int, end: int) -> None:
            for start in range(first, end, self._chunk):
                rows = slice(start, min(start + self._chunk, end))
                outputs = self._pass(rows.stop - start).run(values[rows], start)
                for result, key in zip(results, nodes, strict=True):
                    result[rows] = outputs[key][: rows.stop - start]

        share = self._chunk * 16
        starts = range(0, len(values), share)
        if len(values) * self._network.work_per_row < THREADED_WORK:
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

    def _pass(self, rows: int) -> "_Pass":
        """This thread's program for so many rows. Sizes are rounded up, so that there are few of them."""
        size = min(1 << (rows - 1).bit_length(), self._chunk)
        passes = vars(self._passes)
        if str(size) not in passes:
            lane = Lane(Arena(), np.zeros(CLOCK_SIZE, np.int64), size, self._disturbed)
            passes[str(size)] = _Pass(self._network, self._expansions, self._weights, lane)
        return passes[str(size)]


class _Pass:
    def __init__(
        self, network: Network, expansions: Sequence[FeatureExpansion], weights: NetworkWeights, lane: Lane
    ) -> None:
        self._clock = lane.clock
        self._slots = lane.take("slots", (lane.rows, expansions[0].slots))
        layers = lower_forward(network, lane, [each.expand(lane, self._slots) for each in expansions], weights)
        self._outputs = {key: layer.y for key, layer in layers.items()}
        self._runner = Runner([Section(phases_of([lane]))])

    def run(self, values: Floats, step: int) -> dict[str, Floats]:
        self._slots[: len(values)] = values
        self._clock[STEP] = step
        self._runner.run(self._runner.rounds + 1)
        return self._outputs
