"""Networks for tests: examples of every block, seeded random graphs, and models with random weights."""

import math
import random
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from engine.blocks.base import Context, ShapeFault
from engine.blocks.registry import BLOCKS
from engine.data.choices import Task
from engine.encoders.schema import positional_schema
from engine.graph.block_text import read_block
from engine.graph.graph import Graph, Group, Link, Node
from engine.graph.notation import parse_notation, write_notation
from engine.graph.shapes import check_network
from engine.graph.weights import initial_weights
from engine.model import Model

VECTOR, SEQUENCE, PICTURE = (19,), (11, 3), (7, 6, 3)
VOCABULARY = 9


class Example(NamedTuple):
    """`random_model(*example)` builds it."""

    notation: str
    shape: tuple[int, ...]


def around(block, shape):
    """The block after one that learns, so that its gradient for its input counts too."""
    before = {1: "Dense(19, tanh)", 2: "Conv1D(3, 1, tanh)", 3: "Conv2D(3, 1, tanh)"}[len(shape)]
    return Example(f'["Input", "{before}", "{block}", "Flatten", "Output"]', shape)


def on_words(*blocks, embedding="Embedding(6, 9)"):
    """The blocks on rows of differing lengths. Flatten would show anything that they leave in the padding."""
    return Example(str(["Input", embedding, *blocks, "Flatten", "Output"]), (11,))


def merging(merge):
    return [
        Example(
            f'["Input", "Dense(5, tanh)", {{"{merge}": [[], ["Dense(5)"], ["Dense(5, silu)"]]}}, "Output"]', VECTOR
        ),
        Example(f'["Input", {{"{merge}": [["Conv2D(3, 3, tanh, 1, same)"], []]}}, "Flatten", "Output"]', PICTURE),
    ]


# The first example of a block has its default settings.
_EXAMPLES = {
    "Input": [Example('["Input", "Output"]', VECTOR), Example('["Input(3, 2, 2)", "Flatten", "Output"]', (12,))],
    "Dense": [around("Dense", VECTOR), around("Dense(53, leaky_relu, 0.4)", VECTOR)],
    "Output": [Example('["Input", "Dense(4)", "Output"]', VECTOR), Example('["Input", "Output(tanh)"]', VECTOR)],
    "Conv2D": [
        around("Conv2D", PICTURE),
        around("Conv2D(5, 4, silu, 2, same)", PICTURE),
        around("Conv2D(17, 2, softmax, 3)", PICTURE),
        around('Conv2D(6, 3, relu6, 2, margin=1)", "Conv2D(4, 2, hard_swish, margin=2, groups=2)', PICTURE),
    ],
    "Conv1D": [around("Conv1D", SEQUENCE), around("Conv1D(6, 4, sigmoid, 2, same, 1, 3)", SEQUENCE)],
    "DepthwiseConv2D": [
        around("DepthwiseConv2D", PICTURE),
        # So many channels take every length of vector that the kernel has.
        around('Conv2D(251, 1, linear)", "DepthwiseConv2D(4, hard_swish, 3, same, 1)', PICTURE),
    ],
    "Activation": [around("Activation", PICTURE), around('Activation(softmax)", "Activation(hard_swish)', VECTOR)],
    "Pad": [around("Pad", SEQUENCE), around('Pad(0, 2, 3, 1)", "Crop(1, 0, 0, 2)', PICTURE)],
    "Crop": [around("Crop", SEQUENCE)],
    "MaxPool": [
        around("MaxPool", PICTURE),
        around('MaxPool(3, 2, margin=1)", "MaxPool(2, 2, same)', PICTURE),
        around("MaxPool(2, 3)", SEQUENCE),
    ],
    "AvgPool": [around("AvgPool", PICTURE), around("AvgPool(3, 1)", SEQUENCE), around("AvgPool(3, 2, same)", PICTURE)],
    "GlobalAvgPool": [around("GlobalAvgPool", PICTURE), on_words("Conv1D(9, 3, tanh, 1, same)", "GlobalAvgPool")],
    "Embedding": [
        on_words(embedding="Embedding"),
        on_words("Dense(21, gelu, 0.2)", "Conv1D(3, 2, silu)", "GlobalAvgPool"),
        on_words(embedding="Embedding(3, 9, false)"),
    ],
    "LSTM": [around("LSTM", SEQUENCE), on_words("LSTM(5, true, true)", "frozen LSTM(3)")],
    "GRU": [around("GRU", SEQUENCE), on_words("GRU(3, true)", "GRU(19, bidirectional=true)")],
    "Attention": [around("Attention", SEQUENCE), on_words("Position", "Attention(2, 19)")],
    "Position": [around("Position", SEQUENCE)],
    "Transformer": [around("Transformer", (35, 3)), on_words("Transformer(2, 20, before, epsilon=0.01)")],
    "LayerNorm": [around("LayerNorm", VECTOR), around("LayerNorm(0.1)", PICTURE)],
    "Flatten": [around("Flatten", PICTURE), around("Flatten", SEQUENCE)],
    "Reshape": [around("Reshape", VECTOR), around("Reshape(2, 9, 7)", PICTURE), around("Reshape(42, 3)", PICTURE)],
    "Upsample": [around("Upsample", PICTURE), around("Upsample(3)", SEQUENCE)],
    "Dropout": [around("Dropout", VECTOR), around("Dropout(0.5)", PICTURE)],
    "BatchNorm": [around("BatchNorm", VECTOR), around("BatchNorm(0.5, 0.02)", PICTURE), around("BatchNorm", SEQUENCE)],
    "Standardise": [around("Standardise", VECTOR), around("Standardise", PICTURE)],
    "Noise": [around("Noise", VECTOR), around("Noise(1.5)", PICTURE)],
    "Flip": [around("Flip", PICTURE), around("Flip(both)", PICTURE)],
    "Shift": [around("Shift", PICTURE)],
    "Rotate": [around("Rotate", PICTURE), around("Rotate(170)", PICTURE)],
    "Zoom": [around("Zoom", PICTURE)],
    "Max": [around("Max", PICTURE), around("Max", SEQUENCE), around("Max", VECTOR), on_words("Max")],
    "Min": [around("Min", PICTURE), around("Min", SEQUENCE), around("Min", VECTOR)],
    "Filter": [around("Filter", VECTOR), around("Filter(below, 0.25)", PICTURE)],
    "Brightness": [around("Brightness", PICTURE), around("Brightness(-0.4, fixed)", SEQUENCE)],
    "Contrast": [around("Contrast", PICTURE), around("Contrast(0.6, fixed)", VECTOR)],
    "Denoise": [
        around("Denoise", PICTURE),
        around("Denoise(gaussian, 5)", PICTURE),
        around("Denoise(median, 5)", SEQUENCE),
        around("Denoise(gaussian)", VECTOR),
    ],
    **{merge: merging(merge) for merge in ("Concat", "Add", "Multiply", "Average")},
}
_GATES = '[["GlobalAvgPool", "Dense(3, hard_sigmoid)"], [], ["Conv2D(1, 1, tanh)"], ["Flatten", "Dense(1, tanh)"]]'
_EXAMPLES["Multiply"].append(
    Example(f'["Input", "Conv2D(3, 1, tanh)", {{"Multiply": {_GATES}}}, "Flatten", "Output"]', PICTURE)
)


def block_examples():
    """{test id: Example} for every block of the registry."""
    missing = BLOCKS.keys() - _EXAMPLES.keys()
    assert not missing, f"Add an example of {', '.join(sorted(missing))} to {__name__}."
    return {f"{name}-{number}": example for name in BLOCKS for number, example in enumerate(_EXAMPLES[name])}


def random_model(notation, shape=None, outputs=3, classes=(), seed=0, schema=None):
    """An untrained model in which no weight has a value, such as 0 or 1, that would hide a mistake.

    Without a `schema` it takes unscaled numbers by position, and gives `outputs` numbers or one of `classes`.
    """
    schema = schema or positional_schema([shape], 1 if classes else outputs)
    if classes:
        schema = replace(schema, task=Task.CLASSIFICATION, classes=tuple(classes))
    graph = parse_notation(notation)
    context = Context(
        schema.input_shapes, schema.output_shape, schema.task is Task.CLASSIFICATION, vocabulary=VOCABULARY
    )
    network = check_network(graph, context)
    network.require_whole()
    weights, generator = initial_weights(network, seed), np.random.default_rng(seed)
    for key, node in network.nodes.items():
        for name, parameter in node.parameters.items():
            if parameter.kind != "matrix":
                weights[key][name] += generator.uniform(-0.5, 0.5, parameter.shape).astype(np.float32)
    return Model(graph, context, schema, weights)


def random_rows(model, count, seed=0):
    """Encoded rows for a model that takes plain numbers, or else padded indices, of which the second row has none."""
    generator, size = np.random.default_rng(seed), (count, model.schema.slot_count)
    if all(node.block.name != "Embedding" for node in model.graph.nodes.values()):
        return generator.standard_normal(size, np.float32)
    lengths = np.r_[size[1], 0, generator.integers(1, size[1], count)][:count, None]
    return (generator.integers(VOCABULARY, size=size) * (np.arange(size[1]) < lengths)).astype(np.float32)


_STEPS = (
    *("Dense(6)", "Dense(6, tanh, 0.3)", "Dense(17, silu)", "Dense(6, sigmoid)", "Dense(9, softmax)"),
    *("Conv2D(3, 3, tanh, 1, same)", "Conv2D(4, 2, leaky_relu)", "Conv2D(3, 3, linear, 2, same)", "Conv2D(3, 1)"),
    *("Conv1D(3, 3, tanh, 1, same)", "Conv1D(5, 2, silu, 2)", "Conv1D(3, 4, relu, 1, same)"),
    *("MaxPool", "AvgPool", "MaxPool(2, 1)", "Upsample", "Flatten", "Reshape", "Max", "Min"),
    *("Dropout", "BatchNorm", "Noise", "Filter(below, 0.3)", "Brightness", "Contrast(0.5, fixed)"),
    *("Denoise", "Denoise(gaussian)"),
)
_MERGES = ("Concat", "Add", "Multiply", "Average")
_MOST_VALUES = 600


def random_example(seed):
    """A valid network with branches, skips, crossing wires, frozen blocks and nested groups."""
    chance = random.Random(seed)
    shape = chance.choice([VECTOR, SEQUENCE, PICTURE])
    sketch = _Sketch(shape)
    size = chance.randint(7, 12)
    while len(sketch.nodes) < size:
        keys = list(sketch.nodes)
        if len(keys) > 2 and chance.random() < 0.5:
            sketch.add(chance.choice(_MERGES), chance.sample(keys, chance.choice([2, 2, 3])))
        else:
            step = ("frozen " if chance.random() < 0.15 else "") + chance.choice(_STEPS)
            sketch.add(step, [chance.choice(keys[-3:])])
    sketch.close()
    return Example(write_notation(sketch.grouped(chance)), shape)


class _Sketch:
    def __init__(self, shape):
        self.nodes, self.shapes, self.links = {"0": read_block("Input").node}, {"0": shape}, []

    def add(self, text, sources):
        """Add the block if it can take what its sources give."""
        node = read_block(text).node
        try:
            shape = node.block.output_shape([self.shapes[source] for source in sources])
        except ShapeFault:
            return None
        return self._attach(node, shape, sources) if math.prod(shape) <= _MOST_VALUES else None

    def close(self):
        """Lead every loose end into one Output."""
        loose = [key for key in self.nodes if all(link.source != key for link in self.links)]
        ends = [key if len(self.shapes[key]) == 1 else self.add("Flatten", [key]) for key in loose]
        if len(ends) > 1:
            ends = [self._attach(Node(BLOCKS["Concat"]()), (), ends)]
        self._attach(Node(BLOCKS["Output"]()), (), ends)

    def grouped(self, chance):
        hidden = list(self.nodes)[1:-1]
        outer = hidden[chance.randrange(2) :][: chance.randint(3, 5)]
        levels = dict.fromkeys(outer, "outer") | dict.fromkeys(outer[1:3], "inner")
        nodes = {key: replace(node, group=levels.get(key)) for key, node in self.nodes.items()}
        return Graph(nodes, tuple(self.links), {"outer": Group("Outer"), "inner": Group("", parent="outer")})

    def _attach(self, node, shape, sources):
        key = str(len(self.nodes))
        self.nodes[key], self.shapes[key] = node, shape
        self.links += [Link(source, key) for source in sources]
        return key
