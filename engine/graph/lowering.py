"""Turns a checked network into kernel calls, and runs its forward pass over any number of rows."""

import math
import threading
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from engine.encoders.expansion import FeatureExpansion
from engine.graph.shapes import Network
from engine.graph.weights import NetworkWeights
from engine.jit.arena import Arena
from engine.jit.kernel import Floats
from engine.jit.runner import Runner, Section
from engine.jit.system import core_count
from engine.kernels.elementwise import add_to
from engine.kernels.layer import Lane, Layer, phases_of
from engine.kernels.random import CLOCK_SIZE, STEP
from engine.progress import ProgressCallback

Layers = dict[str, Layer]

# A chunk's activations should fit in a core's cache.
CHUNK_VALUES = 200_000
# Below this many multiplications, starting threads costs more than it gains.
THREADED_WORK = 2e9


def lower_forward(
    network: Network, lane: Lane, features: Floats, weights: NetworkWeights, gradients: NetworkWeights | None = None
) -> Layers:
    """Add every block's forward pass. Only the blocks named in `gradients` learn."""
    layers: Layers = {}
    for position, (key, node) in enumerate(network.nodes.items()):
        assert node.shape, "only a whole network can be lowered"
        own = weights.get(key, {})
        if {name: array.shape for name, array in own.items()} != {n: p.shape for n, p in node.parameters.items()}:
            raise ValueError(f"The weights of {node.block.name} do not fit its shape.")
        inputs = [layers[source].y for source in node.sources] or [features.reshape(lane.rows, *node.inputs[0])]
        y = lane.take((position, "y"), (lane.rows, *node.shape))
        follows_learning = any(layers[source].needs_dy for source in node.sources)
        layers[key] = Layer(lane, position, inputs, y, own, (gradients or {}).get(key, {}), follows_learning)
        node.block.forward(layers[key])
    return layers


def lower_backward(network: Network, layers: Layers, output_gradient: Floats) -> None:
    """Add the backward pass of each block that learns or that follows one which does."""
    arriving: dict[str, list[Floats]] = defaultdict(list, {next(reversed(layers)): [output_gradient]})
    for key in (key for key in reversed(layers) if layers[key].needs_dy):
        node, layer = network.nodes[key], layers[key]
        layer.dy, *from_other_branches = arriving[key]
        layer.add(*(add_to(layer.dy, gradient, 1) for gradient in from_other_branches))
        layer.input_gradients = [
            layer.scratch(f"dx{port}", x.shape) if layers[source].needs_dy else None
            for port, (source, x) in enumerate(zip(node.sources, layer.inputs, strict=True))
        ]
        node.block.backward(layer)
        for source, gradient in zip(node.sources, layer.input_gradients, strict=True):
            if gradient is not None:
                arriving[source].append(gradient)


class Predictor:
    """Safe to share between threads. `disturbed` turns on what only training does, such as noise and dropout."""

    def __init__(
        self, network: Network, feed: FeatureExpansion, weights: NetworkWeights, disturbed: bool = False
    ) -> None:
        self._network, self._feed, self._weights, self._disturbed = network, feed, weights, disturbed
        self._shapes = {key: node.shape or () for key, node in network.nodes.items()}
        values_in_a_row = sum(math.prod(shape) for shape in self._shapes.values())
        self._chunk = min(max(CHUNK_VALUES // values_in_a_row // 8 * 8, 8), 2048)
        self._passes = threading.local()

    def outputs(self, values: Floats, nodes: Sequence[str], report: ProgressCallback) -> list[Floats]:
        """What each of `nodes` puts out for the encoded rows."""
        if values.shape[1:] != (self._feed.slots,):
            raise ValueError(f"A row must have {self._feed.slots} slots, not {values.shape[1:]}.")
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
            passes[str(size)] = _Pass(self._network, self._feed, self._weights, lane)
        return passes[str(size)]


class _Pass:
    def __init__(self, network: Network, feed: FeatureExpansion, weights: NetworkWeights, lane: Lane) -> None:
        self._clock = lane.clock
        self._slots = lane.take("slots", (lane.rows, feed.slots))
        layers = lower_forward(network, lane, feed.expand(lane, self._slots), weights)
        self._outputs = {key: layer.y for key, layer in layers.items()}
        self._runner = Runner([Section(phases_of([lane]))])

    def run(self, values: Floats, step: int) -> dict[str, Floats]:
        self._slots[: len(values)] = values
        self._clock[STEP] = step
        self._runner.run(self._runner.rounds + 1)
        return self._outputs
