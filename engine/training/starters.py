"""The network that is offered for a data set until the user draws another."""

import json
import math
from typing import Any

from engine.arrays import Shape
from engine.data.choices import Task
from engine.data.dataset import Dataset
from engine.graph.graph import Graph
from engine.graph.notation import parse_notation
from engine.language import _
from engine.pretrained.photos import has_photos
from engine.training.without_target import finder_starter

TABLE_STARTER = ["Input", "Dense", "Dense", "Output"]
FORECAST_STARTER = ["Input", "Flatten", "Dense", "Dense", "Output"]
# Convolutions and pools alternate until a picture's side, or a sound's length, is about this small.
SMALL_SIDE = 7
SHORT_LENGTH = 64
FEW_CLASSES = 16


def starter_network(dataset: Dataset | None = None) -> Graph:
    return parse_notation(json.dumps(TABLE_STARTER if dataset is None else _blocks_for(dataset)))


def _blocks_for(dataset: Dataset) -> list[Any]:
    if blocks := finder_starter(dataset):
        return blocks
    shape = dataset.proposed_shape
    if dataset.task is Task.FORECAST:
        return FORECAST_STARTER
    if dataset.text_inputs == dataset.inputs and dataset.task is not Task.AUTOENCODER:
        return _text_network(dataset)
    if shape is None:
        return _table_autoencoder(len(dataset.inputs)) if dataset.task is Task.AUTOENCODER else TABLE_STARTER
    hidden = _shaped_autoencoder(shape) if dataset.task is Task.AUTOENCODER else _convolutional(shape)
    if dataset.task is Task.CLASSIFICATION and has_photos(dataset):
        # Not Flip, which would ruin classes that mirror each other.
        hidden = ["Shift", *hidden]
    sized = f"Input({', '.join(map(str, shape))})"
    if dataset.media and len(dataset.inputs) > 1:
        # Each branch ends in a Dense, so that a few columns are not drowned by a picture's many features.
        files = [{sized: [dataset.inputs[0]]}, {"group": _("Convolutions"), "blocks": hidden[:-1]}, hidden[-1]]
        return [{"Concat": [files, ["Input", "Dense"]]}, "Dense", "Output"]
    return [sized, *hidden, "Output"]


def _text_network(dataset: Dataset) -> list[str]:
    """Each neuron has a weight for every term, so the layer is no wider than the classes need."""
    is_wide = dataset.task is Task.CLASSIFICATION and dataset.column(dataset.targets[0]).distinct > FEW_CLASSES
    return ["Input", "Dense" if is_wide else "Dense(64)", "Output"]


def _table_autoencoder(columns: int) -> list[str]:
    bottleneck = min(max(columns // 3, 2), 32)
    return ["Input", "Dense", f"Dense({bottleneck}, linear)", "Dense", "Output"]


def _convolutional(shape: Shape) -> list[str]:
    if len(shape) == 2:
        stages = max(math.ceil(math.log(shape[0] / SHORT_LENGTH, 4)), 1)
        pairs = [
            (f"Conv1D({min(16 << n, 64)}, 9, relu, 1, same)", f"MaxPool({min(shape[0], 4)})") for n in range(stages)
        ]
    else:
        stages = max(round(math.log2(min(shape[:2]) / SMALL_SIDE)), 1)
        # The first layer has few channels to weigh, so a wider window costs little there.
        pairs = [(f"Conv2D({min(16 << n, 64)}, {3 if n else 5}, relu, 1, same)", "MaxPool(2)") for n in range(stages)]
    # Most of the weights follow Flatten, so that is where the network would learn its examples by heart.
    return [*(block for pair in pairs for block in pair), "Flatten", "Dropout(0.5)", "Dense"]


def _shaped_autoencoder(shape: Shape) -> list[str]:
    if len(shape) == 2 and shape[0] % 8 == 0:
        convolution = "Conv1D(16, 9, relu, 1, same)"
        return [convolution, "MaxPool(8)", "Conv1D(4, 9, linear, 1, same)", "Upsample(8)", convolution]
    return ["Flatten", "Dense(256)", f"Dense({min(max(math.prod(shape) // 6, 2), 32)}, linear)", "Dense(256)"]
