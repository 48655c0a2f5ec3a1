"""Blocks made of blocks, and the forward and backward passes over any graph of blocks."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from engine.arrays import Shape
from engine.blocks.base import Block, Parameter
from engine.blocks.operations import Operations, Value, Weights
from engine.jit.kernel import Floats, Integers
from engine.kernels.elementwise import add_to, copy
from engine.kernels.layer import Lane, Layer
from engine.kernels.padding import add_steps

INPUT = "input"
"""The source that stands for what arrives at a composite block."""
# A part's position names its arrays and its random numbers, so it must differ from every other block's.
_POSITIONS = 1024

Item = TypeVar("Item")
Layers = dict[str, Layer]
WeightsByBlock = Mapping[str, Mapping[str, Floats]]


class Part(NamedTuple):
    """A block with its automatic settings filled in, and the names of the parts that feed it."""

    block: Block
    sources: tuple[str, ...]


class Composite(Block, frozen=True):
    """A block that states only its `parts`. Its shape, weights, gradient and exports follow from theirs."""

    def parts(self, shape: Shape) -> dict[str, Part]:
        """The parts for an input of that shape, each after its sources. The last gives the output."""
        raise NotImplementedError

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        block, arriving = list(self._with_inputs(inputs[0]).values())[-1]
        return block.output_shape(arriving)

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        return {
            f"{part}.{name}": parameter
            for part, (block, arriving) in self._with_inputs(inputs[0]).items()
            for name, parameter in block.parameters(arriving).items()
        }

    def work(self, inputs: Sequence[Shape]) -> int:
        return sum(block.work(arriving) for block, arriving in self._with_inputs(inputs[0]).values())

    def forward(self, layer: Layer) -> None:
        parts, first = self.parts(layer.x.shape[1:]), (layer.position + 1) * _POSITIONS
        if not layer.training:
            # No gradient will need the parts' arrays, so equal blocks share them, and they stay in the cache.
            first = layer.lane.first_parts.setdefault((self, layer.x.shape[1:]), first)
        layer.parts = {INPUT: source_layer(layer.lane, layer.x, layer.follows_learning, layer.lengths)}
        add_forward(parts, layer.parts, by_part(layer.weights), by_part(layer.gradients), first)
        y = layer.parts[next(reversed(parts))].y
        if layer.training:
            layer.y = y
        elif layer.output_lengths is None:
            layer.add(copy(y, layer.y))
        else:
            layer.add(add_steps(y, y[:0], layer.output_lengths, y.shape[-1], layer.y))

    def backward(self, layer: Layer) -> None:
        add_backward(self.parts(layer.x.shape[1:]), layer.parts, layer.dy)
        if layer.dx is not None:
            layer.input_gradients[0] = layer.parts[INPUT].dy

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        values, own = {INPUT: inputs[0]}, by_part(weights)
        for name, (block, sources) in self.parts(ops.shape(inputs[0])).items():
            values[name] = ops.let(block.describe(ops, [values[each] for each in sources], own.get(name, {})), name)
        return values[next(reversed(values))]

    def _with_inputs(self, shape: Shape) -> dict[str, tuple[Block, list[Shape]]]:
        shapes, found = {INPUT: shape}, {}
        for name, (block, sources) in self.parts(shape).items():
            found[name] = block, [shapes[source] for source in sources]
            shapes[name] = block.output_shape(found[name][1])
        return found


def by_part(named: Mapping[str, Item]) -> dict[str, dict[str, Item]]:
    """A composite's arrays, which are named "part.array", as those of each part."""
    parts: dict[str, dict[str, Item]] = {}
    for name, item in named.items():
        part, dot, rest = name.partition(".")
        if dot:
            parts.setdefault(part, {})[rest] = item
    return parts


def source_layer(lane: Lane, values: Floats, needs_gradient: bool = False, lengths: Integers | None = None) -> Layer:
    """Stands for values that come from outside the graph."""
    return Layer(lane, -1, [values], values, {}, {}, needs_gradient, lengths=lengths)


class _Recycler:
    """Gives blocks the memory of outputs that are done with, which is likely to be in the cache still."""

    def __init__(self, parts: Mapping[str, Part]) -> None:
        self._parts, self._arrays = parts, list[Floats]()
        self._last_user = {source: key for key, part in parts.items() for source in part.sources}

    def take(self, key: str, shape: Shape, layers: Layers) -> Floats:
        # An output may be a view of its block's input, so arrays are told apart by their memory.
        needed = [layer.y for name, layer in layers.items() if self._last_user.get(name, name) not in layers]
        size = math.prod(shape)
        for array in self._arrays:
            if len(array) >= size and not any(np.may_share_memory(array, y) for y in needed):
                return array[:size].reshape(shape)
        lane = layers[self._parts[key].sources[0]].lane
        self._arrays.append(lane.take(("recycled", len(self._arrays)), (size,)))
        return self._arrays[-1].reshape(shape)


def add_forward(
    parts: Mapping[str, Part],
    layers: Layers,
    weights: WeightsByBlock,
    gradients: WeightsByBlock,
    first: int = 0,
    recycles: bool = False,
) -> None:
    """Add each block's forward pass, and its layer to `layers`, which holds the sources. Those in `gradients` learn.

    With `recycles`, an output's memory serves again once no block needs it, so only the last output can be read.
    """
    recycler = _Recycler(parts) if recycles else None
    for position, (key, (block, sources)) in enumerate(parts.items(), first):
        if key in layers:
            continue
        lane, inputs = layers[sources[0]].lane, [layers[source].y for source in sources]
        shape = (lane.rows, *block.output_shape([x.shape[1:] for x in inputs]))
        y = recycler.take(key, shape, layers) if recycler else lane.take((position, "y"), shape)
        follows_learning = any(layers[source].needs_dy for source in sources)
        own = weights.get(key, {}), gradients.get(key, {})
        layers[key] = Layer(lane, position, inputs, y, *own, follows_learning, is_part=first > 0)
        arriving = (layers[source].output_lengths for source in sources)
        layers[key].lengths = next((lengths for lengths in arriving if lengths is not None), None)
        block.forward(layers[key])
        # Other blocks see padding as zeros. The parts of a composite must not let it reach a real step.
        if not layers[key].is_part:
            layers[key].clear_padding(layers[key].y)


def add_backward(parts: Mapping[str, Part], layers: Layers, output_gradient: Floats) -> None:
    """Add the backward pass of each block that learns or that follows one which does."""
    arriving: dict[str, list[Floats]] = defaultdict(list, {next(reversed(layers)): [output_gradient]})
    for key in (key for key in reversed(layers) if layers[key].needs_dy):
        layer = layers[key]
        layer.dy, *from_other_branches = arriving[key]
        layer.add(*(add_to(layer.dy, gradient, 1) for gradient in from_other_branches))
        if key not in parts:
            continue
        block, sources = parts[key]
        layer.input_gradients = [
            layer.scratch(f"dx{port}", x.shape) if layers[source].needs_dy else None
            for port, (source, x) in enumerate(zip(sources, layer.inputs, strict=True))
        ]
        layer.clear_padding(layer.dy)
        block.backward(layer)
        for source, gradient in zip(sources, layer.input_gradients, strict=True):
            if gradient is not None:
                arriving[source].append(gradient)
