"""Small generated data sets, and training on them."""

import numpy as np

from engine.data.choices import DataSettings, SplitSettings, Task
from engine.data.prepare import prepare_dataset
from engine.data.table import table_from_columns
from engine.graph.notation import parse_notation
from engine.training.plan import plan_training
from engine.training.recipe import TrainingSettings
from engine.training.trainer import Trainer

NO_SPLIT = SplitSettings(control=0, validation=0)
USUAL_SPLIT = SplitSettings()


def dataset_of(x, y, task=Task.CLASSIFICATION, split=USUAL_SPLIT):
    columns = {f"x{number}": column.tolist() for number, column in enumerate(np.transpose(x))}
    table = table_from_columns(columns | {"y": np.asarray(y).tolist()})
    return prepare_dataset(table, DataSettings(targets=("y",), task=task, included=tuple(columns), split=split))


def separable(rows=200, columns=4, task=Task.CLASSIFICATION, split=USUAL_SPLIT, seed=0):
    """The target is the first column less the second, or that difference's sign."""
    x = np.random.default_rng(seed).standard_normal((rows, columns)).round(3)
    y = x[:, 0] - x[:, 1]
    return dataset_of(x, np.where(y > 0, "yes", "no") if task is Task.CLASSIFICATION else y, task, split)


def plan_of(dataset, net, start=None, **settings):
    graph = parse_notation(net) if isinstance(net, str) else net
    return plan_training(dataset, graph, TrainingSettings(**settings), start)


def train(plan, threads=1):
    """The model and the history."""
    with Trainer(plan, threads) as trainer:
        for _progress in trainer.run():
            pass
        return trainer.model(), trainer.history()


def flat_weights(model):
    return np.concatenate([array.ravel() for key in model.network.nodes for array in _own(model, key)])


def _own(model, key):
    return [array for _name, array in sorted(model.weights.get(key, {}).items())]
