"""Whole networks to start from."""

from dataclasses import dataclass

from engine.arrays import Shape
from engine.blocks.input import Input
from engine.data.choices import Task
from engine.graph.edits import change_nodes
from engine.graph.graph import Graph
from engine.graph.notation import parse_notation
from engine.language import N_


@dataclass(frozen=True)
class Template:
    name: str
    help: str
    icon: str
    notation: str
    task: Task | None = None
    """The task that the network is meant for, if it suits only one."""
    for_pictures: bool = False

    def graph(self, picture: Shape | None = None) -> Graph:
        """`picture` is the shape that the data's columns seem to have."""
        graph = parse_notation(self.notation)
        if self.for_pictures and picture:
            return change_nodes(graph, graph.with_role("input"), block=Input.of_shape(picture))
        return graph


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
