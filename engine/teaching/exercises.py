"""An exercise: data, a network and training settings that are put in front of a learner together."""

from dataclasses import dataclass
from pathlib import Path

from engine.data.choices import DataSettings
from engine.network.graph import Graph
from engine.training.recipe import TrainingSettings

PLAY_NETWORK = '["Input", "Dense(8, tanh)", "Dense(6, tanh)", "Output"]'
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
