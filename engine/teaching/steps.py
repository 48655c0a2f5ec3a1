"""One row on its way through a sequence: a recurrent block's state after each step, and where attention looks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec import structs

from engine.blocks.attention import Attention
from engine.blocks.composite import INPUT, Composite, Part, add_forward, source_layer
from engine.blocks.recurrent import Recurrent
from engine.encoders.text import WordSequenceEncoder
from engine.jit.arena import Arena
from engine.jit.kernel import Floats
from engine.jit.runner import Runner, Section
from engine.kernels.layer import Lane, Layer, phases_of
from engine.kernels.random import CLOCK_SIZE
from engine.model import Model


class Stepper(NamedTuple):
    """A recurrent or attention block of the network. Inside a composite block it is that block's `part`."""

    key: str
    block: Recurrent | Attention
    part: str = ""


@dataclass(frozen=True, eq=False)
class Steps:
    """Only the row's real steps. `values` is [1, neuron, step] for a state, and [head, query, key] for attention."""

    stepper: Stepper
    values: Floats
    words: tuple[str, ...] = ()


def steppers(model: Model) -> Iterator[Stepper]:
    for key, node in model.network.nodes.items():
        parts = node.block.parts(node.inputs[0]) if isinstance(node.block, Composite) else {"": Part(node.block, ())}
        for name, (block, _sources) in parts.items():
            if isinstance(block, Recurrent | Attention):
                yield Stepper(key, block, name)


def follow_steps(model: Model, outputs: Mapping[str, Floats], stepper: Stepper) -> Steps:
    """`outputs` is what each block puts out for the row."""
    arriving = _predicted(model, outputs, stepper.key)
    arriving = arriving.parts[stepper.part] if stepper.part else arriving
    count = int(arriving.step_counts[0])
    # Only while it trains does Attention keep each head's map.
    block = stepper.block if isinstance(stepper.block, Attention) else structs.replace(stepper.block, sequence=True)
    lane = _lane(training=True)
    layers = {INPUT: source_layer(lane, arriving.x[:, :count].copy())}
    add_forward({stepper.key: Part(block, (INPUT,))}, layers, {stepper.key: arriving.weights}, {})
    _run(lane)
    words = _words(model, outputs, stepper.key)
    words = words if len(words) == count else ()
    if isinstance(block, Attention):
        by_key = block.maps(layers[stepper.key]).reshape(block.heads, count, -1)
        return Steps(stepper, by_key[:, :, :count].swapaxes(1, 2), words)
    return Steps(stepper, layers[stepper.key].y.swapaxes(1, 2), words)


def _words(model: Model, outputs: Mapping[str, Floats], key: str) -> tuple[str, ...]:
    """The row's words as the block's Input knows them, if it takes a text."""
    while sources := model.network.nodes[key].sources:
        key = sources[0]
    encoder = model.schema.input_blocks[list(model.network.inputs).index(key)].encoders[0]
    if not isinstance(encoder, WordSequenceEncoder):
        return ()
    return tuple(encoder.words[int(index) - 1] for index in outputs[key] if index)


def _predicted(model: Model, outputs: Mapping[str, Floats], last: str) -> Layer:
    """A block's layer after a forward pass up to it. That tells the row's length, and holds a composite's parts."""
    lane, network = _lane(training=False), model.network
    layers = {key: source_layer(lane, outputs[key][np.newaxis]) for key in network.inputs}
    nodes = list(network.nodes.items())[: list(network.nodes).index(last) + 1]
    parts = {key: Part(node.block, node.sources) for key, node in nodes if node.sources}
    add_forward(parts, layers, model.weights, {})
    _run(lane)
    return layers[last]


def _lane(training: bool) -> Lane:
    return Lane(Arena(), np.zeros(CLOCK_SIZE, np.int64), 1, training)


def _run(lane: Lane) -> None:
    Runner([Section(phases_of([lane]))]).run(1)
