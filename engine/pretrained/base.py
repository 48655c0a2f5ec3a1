"""A pretrained network as data: a graph of our own blocks, where their weights are, and how its input is prepared."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.arrays import Array, Shape
from engine.blocks.base import Block
from engine.blocks.composite import INPUT
from engine.graph.graph import Graph, Group, Link, Node, new_id
from engine.graph.layout import tidy
from engine.language import _

if TYPE_CHECKING:
    from engine.data.dataset import Dataset
    from engine.encoders.base import Encoder, TrainingColumn
    from engine.readers.cells.cell_format import Kind

WEIGHTS_FILE = "model.safetensors"

Tensors = Callable[[str], Array]
"""Reads a tensor of the published file by its name, into an array that the caller may change."""
WeightSource = str | Callable[[Tensors], Array]
"""The name of the tensor that a parameter is, or a function that makes it from tensors."""


class File(NamedTuple):
    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Layer:
    """Without `sources` it follows the layer before it. `group` names its nested groups, outermost first."""

    block: Block
    weights: Mapping[str, WeightSource] = field(default_factory=dict)
    sources: tuple[str, ...] = ()
    group: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Pretrained:
    """`name` and the names of the layers are saved in projects, so they never change."""

    name: str
    title: str
    help: str
    kind: Kind
    """The kind of column that it takes."""
    repo: str
    revision: str
    files: tuple[File, ...]
    licence: str
    credit: str
    layers: Callable[[], dict[str, Layer]]
    """Each after its sources. The last gives a vector."""
    encoders: Callable[[Sequence[TrainingColumn], Path], tuple[Encoder, ...]]
    """Prepares the columns of its Input, given the folder that its files have once they are downloaded."""
    suits: Callable[[Dataset], bool]
    """Whether `auto` may choose it for data that has its kind of column."""
    input_shape: Shape = ()
    seconds_for_a_row: float = 0.0
    """On one core of a desktop processor, for a network that takes as long for every row."""

    @property
    def size_text(self) -> str:
        return _("{size:,.0f} MB").format(size=sum(file.size for file in self.files) / 1e6)

    @cached_property
    def layer_by_name(self) -> dict[str, Layer]:
        return self.layers()

    def group(self) -> Graph:
        """The network as one frozen group with new ids. The layers that its input enters have no wire yet."""
        layers = self.layer_by_name
        ids = {name: new_id() for name in layers}
        paths = {layer.group[:depth]: new_id() for layer in layers.values() for depth in range(len(layer.group) + 1)}
        nodes = {
            ids[name]: Node(layer.block, group=paths[layer.group], frozen=True, pretrained=f"{self.name}/{name}")
            for name, layer in layers.items()
        }
        links = tuple(
            Link(ids[source], ids[name])
            for (name, layer), before in zip(layers.items(), [INPUT, *layers], strict=False)
            for source in layer.sources or (before,)
            if source != INPUT
        )
        groups = {
            key: Group(path[-1], parent=paths[path[:-1]]) if path else Group(self.title) for path, key in paths.items()
        }
        return tidy(Graph(nodes, links, groups))


def transposed(name: str) -> WeightSource:
    """PyTorch keeps a matrix as [outputs, inputs]."""
    return lambda tensors: tensors(name).T


def side_by_side(attention: str, suffix: str) -> WeightSource:
    """The query's, key's and value's weights or biases, as the one array that Attention keeps."""
    names = [f"{attention}.{role}.{suffix}" for role in ("query", "key", "value")]
    return lambda tensors: np.concatenate([tensors(name) for name in names]).T
