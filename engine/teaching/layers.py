"""A network as layers of units: the neurons of a vector, or the channels of a picture or a sound."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Shape
from engine.blocks.base import Role
from engine.data.choices import Task
from engine.encoders.features import Rule
from engine.encoders.schema import InputSchema
from engine.jit.kernel import Floats
from engine.model import Model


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
        order = order or tuple(range(shape[-1]))
        layers[key] = UnitLayer(key, title, block.role, depth, node.sources, shape, activation, names, order)
    return layers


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
    if len(schema.classes) == 2:
        return (f"{schema.target_names[0]} = {schema.classes[1]}",)
    return schema.classes or schema.target_names


def _input_order(taken: InputSchema) -> tuple[int, ...]:
    """Bins and gap flags come last, so that the few inputs on show are the columns themselves."""
    features = taken.features() or ()
    return tuple(sorted(range(len(features)), key=lambda index: features[index].rule in (Rule.BIN, Rule.GAP)))
