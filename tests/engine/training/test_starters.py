from types import SimpleNamespace

import pytest

from engine.blocks.base import Context
from engine.data.choices import DataSettings, Task
from engine.graph.shapes import check_network
from engine.training.starters import starter_network

SHAPES = [(2, 2, 1), (8, 8, 1), (28, 28, 1), (48, 48, 3), (5, 300, 1), (224, 224, 3), (3, 1), (100, 1), (16000, 1)]


@pytest.mark.parametrize("task", [Task.CLASSIFICATION, Task.AUTOENCODER])
@pytest.mark.parametrize("shape", [None, *SHAPES], ids=str)
def test_a_starter_is_whole_for_any_shape(shape, task):
    columns = {"inputs": tuple("abcdefghi"), "text_inputs": (), "media": None}
    graph = starter_network(SimpleNamespace(proposed_shape=shape, task=task, settings=DataSettings(), **columns))
    shape, classifies = shape or (9,), task is Task.CLASSIFICATION
    assert check_network(graph, Context((shape,), (4,) if classifies else shape, classifies)).problem() is None
