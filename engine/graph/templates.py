"""Whole networks to start from."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.arrays import Shape
from engine.blocks.input import Input
from engine.data.choices import Task
from engine.graph.edits import change_nodes
from engine.graph.graph import Graph
from engine.graph.notation import parse_notation
from engine.language import N_

if TYPE_CHECKING:
    from engine.data.dataset import Dataset

SHORT_SEQUENCE = 128


@dataclass(frozen=True)
class Template:
    name: str
    help: str
    icon: str
    notation: str
    task: Task | None = None
    """The task that the network is meant for, if it suits only one."""
    for_pictures: bool = False
    for_sequences: bool = False

    def graph(self, dataset: Dataset | None = None) -> Graph:
        """It begins in the way that suits the data."""
        graph, picture = parse_notation(self.notation), dataset.proposed_shape if dataset else None
        if self.for_sequences and dataset:
            _input, *blocks, output = json.loads(self.notation)
            if dataset.text_inputs:
                return parse_notation(json.dumps([*_on_words(dataset, blocks), output]))
            return parse_notation(json.dumps([*_as_sequence(picture or (len(dataset.inputs), 1)), *blocks, output]))
        if self.for_pictures and picture:
            return change_nodes(graph, graph.with_role("input"), block=Input.of_shape(picture))
        return graph


def _on_words(dataset: Dataset, blocks: list[str]) -> list[object]:
    """Embedding makes each step's vector, which for other data takes a convolution. Other columns go beside it."""
    reading = ["Embedding", *(block for block in blocks if not block.startswith("Conv1D"))]
    if len(dataset.text_inputs) == len(dataset.inputs):
        return ["Input", *reading]
    return [{"Concat": [[{"Input": dataset.text_inputs}, *reading], ["Input", "Dense"]]}]


def _as_sequence(shape: Shape) -> list[str]:
    """A picture is read line by line. A long sound is first cut into fewer steps by a strided convolution."""
    blocks = [f"Input({', '.join(map(str, shape))})"]
    if len(shape) == 3:
        return [*blocks, f"Reshape({shape[0]}, {shape[1] * shape[2]})"]
    if (stride := min(math.ceil(shape[0] / SHORT_SEQUENCE), 512)) > 1:
        blocks.append(f"Conv1D(32, {2 * stride}, relu, {stride}, same)")
    return blocks


TEMPLATES = (
    Template(
        N_("Perceptron"),
        N_("No hidden layer: it separates classes by a straight line."),
        "mdi6.ray-start-arrow",
        '["Input", "Output"]',
    ),
    Template(
        N_("Feed forward"),
        N_("One hidden layer: enough for most tables."),
        "mdi6.ray-start-vertex-end",
        '["Input", "Dense", "Output"]',
    ),
    Template(
        N_("Deep feed forward"),
        N_("Two hidden layers, for large tables with tangled patterns."),
        "mdi6.layers-triple-outline",
        '["Input", "Dense", "Dense", "Output"]',
    ),
    Template(
        N_("Convolutional"),
        N_("For pictures: convolutions find the features, and a fully connected layer classifies them."),
        "mdi6.image-filter-center-focus",
        '["Input", "Conv2D(16, 3, relu, 1, same)", "MaxPool(2)", "Conv2D(32, 3, relu, 1, same)", "MaxPool(2)",'
        ' "Flatten", "Dense", "Output"]',
        for_pictures=True,
    ),
    Template(
        N_("Recurrent"),
        N_("For sequences: an LSTM reads the steps in order, and answers from what it remembers."),
        "mdi6.repeat-variant",
        '["Input", "LSTM(64)", "Output"]',
        for_sequences=True,
    ),
    Template(
        N_("Transformer encoder"),
        N_("For sequences: each step looks at all the others, and the answer comes from their average."),
        "mdi6.transit-connection-variant",
        '["Input", "Conv1D(32, 1, linear)", "Position", "Transformer(4, 64)", "GlobalAvgPool", "Output"]',
        for_sequences=True,
    ),
    Template(
        N_("Residual"),
        N_("A skip connection lets values pass a hidden layer unchanged, which helps deep networks learn."),
        "mdi6.debug-step-over",
        '["Input", "Dense", {"Add": [[], ["Dense"]]}, "Output"]',
    ),
    Template(
        N_("Autoencoder"),
        N_("Squeezes each row through two neurons and rebuilds it, with no target column."),
        "mdi6.arrow-collapse-horizontal",
        '["Input", {"group": "Encoder", "blocks": ["Dense(64)", "Dense(2, linear, 0)"]}, "Dense(64)", "Output"]',
        Task.AUTOENCODER,
    ),
)
