"""A network as layers of units: the neurons of a vector, or the channels of a picture or a sound."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Shape
from engine.blocks.attention import Attention
from engine.blocks.base import Role
from engine.blocks.embedding import Embedding
from engine.blocks.recurrent import Recurrent
from engine.data.choices import Task
from engine.encoders.features import Rule
from engine.encoders.schema import InputSchema
from engine.graph.graph import Graph
from engine.jit.kernel import Floats
from engine.model import Model

MOST_SHOWN = 20
"""A network of more blocks is shown group by group."""


@dataclass(frozen=True)
class UnitLayer:
    """`depth` counts the blocks on the longest way from Input. `order` lists the units, the most telling first."""

    key: str
    title: str
    role: Role
    depth: int
    sources: tuple[str, ...]
    shape: Shape
    activation: str
    names: tuple[str, ...]
    order: tuple[int, ...]
    mixes: bool
    """Whether each unit depends on all the units before it."""
    is_group: bool = False
    """Whether it stands for a whole group, of which it is the last block."""

    @property
    def units(self) -> int:
        return self.shape[-1]

    @property
    def is_flat(self) -> bool:
        return len(self.shape) == 1


def unit_layers(model: Model) -> dict[str, UnitLayer]:
    layers: dict[str, UnitLayer] = {}
    nodes = model.network.nodes
    inputs = dict(zip(model.network.inputs, model.schema.input_blocks, strict=True))
    kinds = [node.block.name for node in nodes.values()]
    for place, (key, node) in enumerate(nodes.items()):
        block, shape = node.block, node.shape or ()
        title = block.name if kinds.count(block.name) == 1 else f"{block.name} {kinds[: place + 1].count(block.name)}"
        depth = max((layers[source].depth + 1 for source in node.sources), default=0)
        names = _names(model, block.role, inputs.get(key)) if len(shape) == 1 else ()
        order = _input_order(inputs[key]) if key in inputs else ()
        activation = getattr(block, "activation", "")
        mixes = isinstance(block, Recurrent | Attention | Embedding)
        order = order or tuple(range(shape[-1]))
        layers[key] = UnitLayer(key, title, block.role, depth, node.sources, shape, activation, names, order, mixes)
    return layers


def folded(layers: dict[str, UnitLayer], graph: Graph) -> dict[str, UnitLayer]:
    """The layers of a large network, with its innermost groups folded until there are few enough to see."""
    paths = {key: _groups_around(graph, key) for key in layers}
    shown = layers
    for depth in reversed(range(max(map(len, paths.values())))):
        if len(shown) > MOST_SHOWN:
            shown = _fold(layers, graph, {key: path[depth] for key, path in paths.items() if len(path) > depth})
    return shown


def _groups_around(graph: Graph, key: str) -> list[str]:
    """The outermost first."""
    path, group = list[str](), graph.nodes[key].group
    while group:
        path.insert(0, group)
        group = graph.groups[group].parent
    return path


def _fold(layers: dict[str, UnitLayer], graph: Graph, groups: dict[str, str]) -> dict[str, UnitLayer]:
    """`groups` gives the group to fold for each block that is in one. Only the blocks that lead out of it stay."""
    leading_out = {link.source for link in graph.links if groups.get(link.source) != groups.get(link.target)}
    shown: dict[str, UnitLayer] = {}
    fed_by: dict[str, tuple[str, ...]] = {}
    for key, layer in layers.items():
        sources = tuple(dict.fromkeys(each for source in layer.sources for each in fed_by[source]))
        is_folded = key in groups and layer.role == "hidden"
        fed_by[key] = sources if is_folded and key not in leading_out else (key,)
        if fed_by[key] == (key,):
            shown[key] = replace(
                layer, sources=sources, depth=max((shown[each].depth + 1 for each in sources), default=0)
            )
            if is_folded:
                shown[key] = replace(shown[key], title=graph.groups[groups[key]].name or layer.title, is_group=True)
    return shown


def link_weights(model: Model, key: str, sources: list[int], units: list[int]) -> Floats | None:
    """[sources, units], or None unless the units are neurons or ungrouped filters. A link is its strongest weight."""
    node = model.network.nodes[key]
    if not node.block.has_neurons or len(node.inputs[0]) != len(node.shape or ()):
        return None
    weights = model.weights[key]["weights"]
    if weights.shape[-2] != node.inputs[0][-1]:
        return None
    windows = weights.reshape(-1, *weights.shape[-2:])[:, np.array(sources)[:, None], units]
    return np.take_along_axis(windows, np.abs(windows).argmax(axis=0)[None], axis=0)[0]


def _names(model: Model, role: Role, taken: InputSchema | None) -> tuple[str, ...]:
    schema = model.schema
    if role == "hidden":
        return ()
    if role == "input" or schema.task is Task.AUTOENCODER:
        return (taken or schema).feature_names()
    if schema.history:
        return tuple(f"{schema.history.name} +{step + 1}" for step in range(schema.history.window.horizon))
    if len(schema.classes) == 2:
        return (f"{schema.target_names[0]} = {schema.classes[1]}",)
    return schema.classes or schema.target_names


def _input_order(taken: InputSchema) -> tuple[int, ...]:
    """Bins and gap flags come last, so that the few inputs on show are the columns themselves."""
    features = taken.features() or ()
    return tuple(sorted(range(len(features)), key=lambda index: features[index].rule in (Rule.BIN, Rule.GAP)))
