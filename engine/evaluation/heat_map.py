"""Where in a picture a network looked: occlusion sensitivity, on the last feature map that still has places.

The network runs once up to that map, and then only the rest of it runs again: with each patch in turn replaced by the
map's median, and with all the others replaced. The second finds evidence that other patches repeat, whose loss
would go unnoticed. Before global pooling and a linear head, both give the class activation map, up to a constant.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec
import numpy as np

from engine.arrays import Array, Shape
from engine.blocks.borders import Pad
from engine.blocks.output import Output
from engine.blocks.reshape import Reshape
from engine.data.choices import Task
from engine.data.table import Table
from engine.encoders.media import PictureEncoder
from engine.encoders.schema import Schema
from engine.encoders.transform import encode_inputs
from engine.graph.frozen import SplitNetwork
from engine.graph.rules import downstream
from engine.graph.shapes import CheckedNode, Network
from engine.model import Model
from engine.progress import ProgressCallback, ignore

_LEAST_SIDE, _GOOD_SIDE, _MOST_SIDE = 4, 8, 16
"""In patches along a side of the map."""
_MOST_WORK = 80e9
"""In multiplications for all the patches together, which is about a second."""


class Grid(NamedTuple):
    """The places of an output. In a sequence of patches, they begin after the `first` steps, such as a class token."""

    height: int
    width: int
    first: int = 0


@dataclass(frozen=True, eq=False)
class HeatMaps:
    """`evidence` is [answers, lines, columns]: what each patch adds to each answer's log-odds, or number."""

    evidence: Array

    def heat(self, answer: int) -> Array:
        """From 0 to 1. What speaks against the answer stays cold."""
        support = self.evidence[answer].clip(0)
        return support / (support.max() or 1)


def answers_pictures(schema: Schema) -> bool:
    takes_them = isinstance(schema.media, PictureEncoder) or schema.picture_shape is not None
    return takes_them and schema.task is not Task.AUTOENCODER


def has_heat_maps(schema: Schema) -> bool:
    """An imported model that keeps its channels first has no layer that knows it for a picture."""
    return answers_pictures(schema) and schema.picture_shape in (None, schema.shape)


def seen_share(schema: Schema, height: int, width: int) -> tuple[float, float]:
    """How much of the height and width of such a picture the network gets. That part lies in the middle."""
    media = schema.media
    if not isinstance(media, PictureEncoder) or media.crop is None:
        return 1.0, 1.0
    down, across = media.shape[0] / height, media.shape[1] / width
    return media.crop * down / max(down, across), media.crop * across / max(down, across)


class HeatMapper:
    """Make one for a model that `has_heat_maps`, and keep it."""

    def __init__(self, model: Model) -> None:
        self._schema, network = model.schema, model.network
        blocks = model.schema.input_blocks
        self._place = next((place for place, own in enumerate(blocks) if own.encoders[0] is model.schema.media), 0)
        entry = list(network.inputs)[self._place]
        cut, self._grid = _feature_map(network, entry)
        self._side = min(max(_affordable_side(network, cut), _LEAST_SIDE), _MOST_SIDE)
        before = [key for key in _picture_branch(network, entry) if key not in downstream(model.graph, [cut]) - {cut}]
        starts = {entry: before[1:]} if cut != entry else {}
        self._split = SplitNetwork.after(starts, network, model.context, model.schema, model.weights)
        # Probabilities near 1 would hide every change, so the head gives its sums.
        graph, [output] = self._split.head.graph, model.graph.with_role("output")
        nodes = {key: msgspec.structs.replace(node, frozen=False) for key, node in graph.nodes.items()}
        nodes[output] = msgspec.structs.replace(nodes[output], block=Output("linear"))
        graph = msgspec.structs.replace(graph, nodes=nodes)
        self._head = replace(model, graph=graph, context=self._split.head_context, schema=self._split.head_schema)
        self._output, self._competes = output, model.output.activation == "softmax" or model.context.classifies

    def maps(self, table: Table, row: int, report: ProgressCallback = ignore) -> HeatMaps:
        whole = self._split.head_values(encode_inputs(self._schema, table, np.array([row])).values)
        lines, columns = (np.array_split(np.arange(size), min(size, self._side)) for size in self._grid[:2])
        blank = whole.copy()
        # A mean would keep a trace of a small, telling thing.
        self._places(blank)[:] = np.median(self._places(whole), axis=(1, 2))
        changes: list[Array] = []
        for line in lines:
            report(len(changes) / len(lines))
            changes.append(self._swapped(blank, whole, line, columns) - self._swapped(whole, blank, line, columns))
        each = (np.array(changes) + self._scores(whole) - self._scores(blank)) / 2
        # Patches differ in size where the map does not divide evenly.
        sizes = np.outer([*map(len, lines)], [*map(len, columns)])
        evidence = np.moveaxis(each, -1, 0) * sizes.mean() / sizes
        evidence = np.repeat(np.repeat(evidence, [*map(len, lines)], 1), [*map(len, columns)], 2)
        return HeatMaps(np.nan_to_num(evidence, posinf=0, neginf=0))

    def _swapped(self, row: Array, donor: Array, line: Array, columns: list[Array]) -> Array:
        """The scores of the row with one patch taken from the donor, for each patch of a line."""
        rows = np.repeat(row, len(columns), axis=0)
        for own, column in zip(self._places(rows), columns, strict=True):
            own[np.ix_(line, column)] = self._places(donor)[0][np.ix_(line, column)]
        return self._scores(rows)

    def _places(self, rows: Array) -> Array:
        """A view of the head's rows, as [rows, lines, columns, channels]."""
        schema, (height, width, first) = self._split.head_schema, self._grid
        channels = schema.input_shapes[self._place][-1]
        steps = rows[:, schema.slot_spans[self._place]].reshape(len(rows), -1, channels)
        return steps[:, first : first + height * width].reshape(len(rows), height, width, channels)

    def _scores(self, rows: Array) -> Array:
        sums = self._head.activations(rows, [self._output])[self._output].astype(np.float64)
        if not self._competes:
            return sums
        if sums.shape[1] == 1:
            return np.hstack([-sums, sums])
        # Each class against all the others. For the winner, those are summed apart so that they are not lost.
        is_best = np.arange(sums.shape[1]) == sums.argmax(axis=1)[:, None]
        others = np.logaddexp.reduce(np.where(is_best, -np.inf, sums), axis=1, keepdims=True)
        total = np.logaddexp(others, sums.max(axis=1, keepdims=True))
        return sums - np.where(is_best, others, total + np.log1p(-np.exp(sums - total).clip(max=0.5)))


def _picture_branch(network: Network, entry: str) -> list[str]:
    """The Input, and the hidden blocks that depend on it alone, in order."""
    branch = {entry: None}
    for key, node in network.nodes.items():
        if node.block.role == "hidden" and branch.keys() >= set(node.sources):
            branch[key] = None
    return list(branch)


def _feature_map(network: Network, entry: str) -> tuple[str, Grid]:
    """The last picture that every wire passes through. A Transformer mixes its patches, so there earlier is better."""
    grids: dict[str, Grid | None] = {}
    cuts: list[tuple[str, Grid]] = []
    wires = 0
    for key in _picture_branch(network, entry):
        node = network.nodes[key]
        grid = grids[key] = _grid_of(node, grids[node.sources[0]] if node.sources else None)
        leaving = len(network.graph.targets(key))
        wires += leaving - len(node.sources)
        if grid and wires == leaving and (key == entry or min(grid[:2]) >= _LEAST_SIDE):
            cuts = [*cuts, (key, grid)] if len(node.shape or ()) == 2 else [(key, grid)]
    return next((cut for cut in cuts if _affordable_side(network, cut[0]) >= _GOOD_SIDE), cuts[-1])


def _grid_of(node: CheckedNode, before: Grid | None) -> Grid | None:
    shape: Shape = node.shape or ()
    if node.sources and before is None:
        return None
    if len(shape) == 3 and (not isinstance(node.block, Reshape) or shape == node.inputs[0]):
        return Grid(*shape[:2])
    if len(shape) != 2 or before is None:
        return None
    if isinstance(node.block, Pad):
        return before._replace(first=before.first + node.block.left)
    return before if shape[0] == math.prod(node.inputs[0][:-1]) else None


def _affordable_side(network: Network, cut: str) -> int:
    rest = (network.nodes[key] for key in downstream(network.graph, [cut]) - {cut})
    return math.isqrt(int(_MOST_WORK / 2 / sum(node.block.work(node.inputs) for node in rest)))
