"""An exercise: data, a network and training settings that are put in front of a learner together."""

from dataclasses import dataclass
from pathlib import Path

from engine.data.choices import DataSettings
from engine.network.graph import Graph
from engine.network.notation import parse_notation
from engine.network.shapes import check_network
from engine.samples import find_sample
from engine.teaching import toys
from engine.training.recipe import TrainingSettings

PLAY_NETWORK = '["Input", "Dense(8, tanh)", "Dense(6, tanh)", "Output"]'
DIGITS_NETWORK = '["Input(8, 8, 1)", "Conv2D(16, 3, relu)", "MaxPool(2)", "Flatten", "Dense(64)", "Output"]'
# Each input neuron is then a column itself, and each weight means what the textbook says.
CLEAR_SETTINGS = TrainingSettings(
    recipe="plain", epochs=300, batch_size=16, learning_rate=0.01, scaling="none", bins=0, gap_flags=False
)


@dataclass(frozen=True)
class Exercise:
    """`data` is a file, or a table as text. None stands for no data at all."""

    data: Path | str | None
    data_settings: DataSettings
    graph: Graph
    settings: TrainingSettings


def points_exercise(points: toys.Points, graph: Graph | None, settings: TrainingSettings | None) -> Exercise:
    """With `graph` if it can take the points, and else with a small network whose every neuron can be seen."""
    if graph is None or any(node.shape and len(node.shape) > 1 for node in check_network(graph, None).nodes.values()):
        graph = parse_notation(PLAY_NETWORK)
    text = toys.as_text(points) if len(points) else None
    return Exercise(text, toys.data_settings_for(points), graph, settings or CLEAR_SETTINGS)


def digits_exercise() -> Exercise:
    return Exercise(find_sample("digits").path, DataSettings(), parse_notation(DIGITS_NETWORK), TrainingSettings())
