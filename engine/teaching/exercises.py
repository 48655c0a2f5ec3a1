"""An exercise: data, a network and training settings that are put in front of a learner together."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from engine.blocks.dense import Dense
from engine.data.choices import DataSettings
from engine.graph.graph import Graph
from engine.graph.layout import tidy
from engine.graph.notation import parse_notation
from engine.graph.shapes import check_network
from engine.graph.subgraphs import cut_points, extractor, next_site, put
from engine.language import _
from engine.samples import find_sample
from engine.teaching import toys
from engine.training.recipe import TrainingSettings

if TYPE_CHECKING:
    from engine.model import Model

DIGITS_NETWORK = '["Input(8, 8, 1)", "Conv2D(16, 3, relu)", "MaxPool(2)", "Flatten", "Dense(64)", "Output"]'
# Every epoch runs, and no hidden fit follows, so the model comes from the run that the learner watched.
WATCHED_SETTINGS = TrainingSettings(patience=0, last_fit=False)
# Each input neuron is then a column itself, and each weight means what the textbook says.
CLEAR_SETTINGS = TrainingSettings(
    recipe="plain", epochs=400, batch_size=16, learning_rate=0.01, scaling="none", bins=0, gap_flags=False
)


@dataclass(frozen=True)
class Exercise:
    """`data` is a file, or a table as text. None stands for no data at all."""

    data: Path | str | None
    data_settings: DataSettings
    graph: Graph
    settings: TrainingSettings
    start: "Model | None" = None
    """The model whose weights the frozen blocks have."""


@dataclass(frozen=True)
class Stack:
    """A chain of equal hidden layers."""

    depth: int = 2
    units: int = 8
    activation: str = "tanh"

    def graph(self) -> Graph:
        return parse_notation(
            json.dumps(["Input", *[f"Dense({self.units}, {self.activation})"] * self.depth, "Output"])
        )


def stack_of(graph: Graph) -> Stack | None:
    """None for a network that no stack describes in full."""
    hidden = [graph.nodes[key].block for key in graph.with_role("hidden")]
    first = hidden[0] if hidden else None
    stack = Stack(len(hidden), first.units, first.activation) if isinstance(first, Dense) and first.units else Stack(0)
    return stack if not graph.groups and stack.graph().design() == graph.design() else None


def points_exercise(
    points: toys.Points, graph: Graph | None, settings: TrainingSettings | None, features: Collection[str] = ()
) -> Exercise:
    """With `graph` if it can take the points, and else with a small network whose every neuron can be seen."""
    if graph is None or any(node.shape and len(node.shape) > 1 for node in check_network(graph, None).nodes.values()):
        graph = Stack().graph()
    text = toys.as_text(points, features) if len(points) else None
    return Exercise(text, toys.data_settings_for(points, features), graph, settings or CLEAR_SETTINGS)


def with_trained_blocks(exercise: Exercise, model: "Model") -> Exercise:
    """The model's hidden blocks go before Output, frozen, as they would from the palette."""
    piece = extractor(model.network, cut_points(model.network)[0], _("Features"))
    graph = put(exercise.graph, piece, next_site(exercise.graph, None, piece))
    return replace(exercise, graph=tidy(graph), start=model)


def digits_exercise() -> Exercise:
    return Exercise(find_sample("digits").path, DataSettings(), parse_notation(DIGITS_NETWORK), WATCHED_SETTINGS)
