"""Whole networks to start from."""

from dataclasses import dataclass

from engine.data.choices import Task
from engine.language import N_


@dataclass(frozen=True)
class Template:
    name: str
    help: str
    icon: str
    notation: str
    task: Task | None = None
    """The task that the network is meant for, if it suits only one."""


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
        N_("Autoencoder"),
        N_("Squeezes each row through two neurons and rebuilds it, with no target column."),
        "mdi6.arrow-collapse-horizontal",
        '["Input", {"group": "Encoder", "blocks": ["Dense(64)", "Dense(2, linear, 0)"]}, "Dense(64)", "Output"]',
        Task.AUTOENCODER,
    ),
)
