"""A network's weights: their first values, and their places in one span that an optimizer crosses in one pass."""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import Literal

import numpy as np

from engine.arrays import Shape
from engine.blocks.base import Parameter
from engine.graph.shapes import Network
from engine.jit.arena import LINE, whole_lines
from engine.jit.kernel import Floats
from engine.kernels.matmul import FEW_ROWS, NARROW

NetworkWeights = Mapping[str, Mapping[str, Floats]]
"""By node id, then by parameter name."""

DECAYED, UNDECAYED, FIXED, TABLES = range(4)


def initial_weights(network: Network, seed: int, given: NetworkWeights | None = None) -> dict[str, dict[str, Floats]]:
    """A block that is not `given` draws by its place in the network, not by its id, so equal designs start alike."""
    weights = {}
    for position, (key, node) in enumerate(network.nodes.items()):
        if given and key in given:
            weights[key] = dict(given[key])
        elif node.parameters:
            random = np.random.default_rng([seed, position])
            weights[key] = {name: _draw(parameter, random) for name, parameter in node.parameters.items()}
    return weights


def _draw(parameter: Parameter, random: np.random.Generator) -> Floats:
    if parameter.draw:
        return np.ascontiguousarray(parameter.draw(random, parameter.shape), np.float32)
    if parameter.kind != "matrix":
        return np.full(parameter.shape, parameter.fill, np.float32)
    # Glorot's uniform range, as in Keras.
    *window, inputs, outputs = parameter.shape
    limit = math.sqrt(6 / (math.prod(window) * (inputs + outputs)))
    return (random.random(parameter.shape, np.float32) * 2 - 1) * np.float32(limit)


class WeightLayout:
    """Matrices come first, up to `decayed`; then the other weights that train, up to `trained`; then those that do not,
    up to `fixed`; and last the tables that train.

    `tables` names, by node id, each array that is looked up. It lies as [panels, rows, columns], with a panel of its
    columns for each lane, so that no cache line is shared. The last panel is padded with zeros.
    The nodes that are `outside` have no place in the span.
    """

    def __init__(
        self, network: Network, tables: Mapping[str, str] | None = None, lanes: int = 1, outside: Collection[str] = ()
    ) -> None:
        self._network = network
        self._nodes = {key: node for key, node in network.nodes.items() if node.parameters and key not in outside}
        self._places: dict[tuple[str, str], tuple[int, tuple[int, ...]]] = {}
        self.tables = tables or {}
        ends, end = [], 0
        for part in (DECAYED, UNDECAYED, FIXED, TABLES):
            for key, node in self._nodes.items():
                for name, parameter in node.parameters.items():
                    is_table = self.tables.get(key) == name
                    if _part_of(parameter, network.graph.nodes[key].frozen, is_table) == part:
                        shape = _in_panels(parameter.shape, lanes) if is_table else parameter.shape
                        self._places[key, name] = (end, shape)
                        end = self.extent(key, name)[1]
            ends.append(end)
        self.decayed, self.trained, self.fixed, self.size = ends

    def extent(self, key: str, name: str) -> tuple[int, int]:
        """Where an array begins in the span, and where the next one does."""
        start, shape = self._places[key, name]
        return start, start + whole_lines(math.prod(shape))

    def decays(self, key: str, name: str) -> bool:
        return self._network.nodes[key].parameters[name].kind == "matrix"

    def views(self, span: Floats) -> dict[str, dict[str, Floats]]:
        """The arrays that lie in `span`. One of length `trained` holds only the weights that take dense gradients."""
        views: dict[str, dict[str, Floats]] = {}
        for (key, name), (start, shape) in self._places.items():
            if start < len(span):
                is_matrix = self._network.nodes[key].parameters[name].kind == "matrix"
                order: Literal["F", "C"] = "F" if is_matrix and _lies_by_neuron(shape) else "C"
                views.setdefault(key, {})[name] = span[start : start + math.prod(shape)].reshape(shape, order=order)
        return views

    def gradient_views(self, span: Floats) -> dict[str, dict[str, Floats]]:
        """`views`, in which an empty array marks each table that learns: its optimizer keeps the gradient."""
        views = self.views(span)
        for key, name in self.tables.items():
            if self._places[key, name][0] >= self.fixed:
                views.setdefault(key, {})[name] = span[:0]
        return views

    def fill(self, span: Floats, weights: NetworkWeights) -> None:
        for stored, plain in self._pieces(span, weights):
            stored[...] = plain

    def read(self, span: Floats) -> dict[str, dict[str, Floats]]:
        """A copy of the weights as a model holds them."""
        weights = {
            key: {name: np.empty(parameter.shape, np.float32) for name, parameter in node.parameters.items()}
            for key, node in self._nodes.items()
        }
        for stored, plain in self._pieces(span, weights):
            plain[...] = stored
        return weights

    def _pieces(self, span: Floats, weights: NetworkWeights) -> Iterator[tuple[Floats, Floats]]:
        """Each array or panel of the span, beside the part of `weights` that it stands for."""
        for key, arrays in self.views(span).items():
            for name, array in arrays.items():
                if self.tables.get(key) != name:
                    yield array, weights[key][name]
                    continue
                for number, panel in enumerate(array):
                    columns = weights[key][name][:, number * panel.shape[1] : (number + 1) * panel.shape[1]]
                    yield panel[:, : columns.shape[1]], columns


def fits(array: Floats, parameter: Parameter) -> bool:
    """Whether the array can be that parameter, as it is or as a table in panels."""
    if (array.ndim, len(parameter.shape)) == (3, 2):
        panels, rows, width = array.shape
        return (rows, panels) == (parameter.shape[0], -(-parameter.shape[1] // width))
    return array.shape == parameter.shape


def _in_panels(shape: Shape, lanes: int) -> Shape:
    features, neurons = shape
    width = whole_lines(-(-neurons // lanes))
    return -(-neurons // width), features, width


def _lies_by_neuron(shape: Shape) -> bool:
    """Whether a dense matrix trains as its transpose, whose gradient is dyᵀ·x.

    That product skips the zeros that relu leaves in dy, and lanes can share out the neurons. It suits a wide x, and
    also a layer of so few neurons that xᵀ·dy would leave its vectors almost empty.
    """
    if len(shape) != 2:
        return False
    inputs, neurons = shape
    return (inputs > NARROW and neurons >= LINE) or neurons <= FEW_ROWS < inputs


def _part_of(parameter: Parameter, frozen: bool, is_table: bool) -> int:
    if frozen or parameter.kind == "statistic":
        return FIXED
    if is_table:
        return TABLES
    return DECAYED if parameter.kind == "matrix" else UNDECAYED
