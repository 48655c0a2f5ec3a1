"""Whole epochs against Keras, fed the same batches from the same first weights."""

import keras
import numpy as np
import pytest

from engine.data.choices import Task
from engine.encoders.transform import encode_inputs, encode_targets
from engine.training import epoch
from engine.training.trainer import Trainer
from tests.support.learning import NO_SPLIT, plan_of, separable

NAMES = ("weights", "bias", "scale", "shift")
ROWS, BATCH, RATE = 45, 19, 0.01


def learned(model):
    blocks = [model.weights.get(key, {}) for key in model.network.nodes]
    return [own[name] for own in blocks for name in NAMES if name in own]


def keras_twin(model, optimizer, widths):
    layers = [*(keras.layers.Dense(units, "tanh") for units in widths), keras.layers.BatchNormalization()]
    layers.append(keras.layers.Dense(1))
    twin = keras.Sequential([keras.Input((4,)), *layers])
    for variable, array in zip(twin.trainable_weights, learned(model), strict=True):
        variable.assign(array)
    optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
    twin.compile(optimizer, "mse")
    return twin


@pytest.mark.parametrize(
    ("name", "optimizer", "lanes", "widths"),
    [
        ("adam", lambda: keras.optimizers.Adam(RATE, weight_decay=0.5), 3, [9]),
        ("sgd", lambda: keras.optimizers.SGD(RATE, momentum=0.9), 1, [9]),
        ("rmsprop", lambda: keras.optimizers.RMSprop(RATE), 2, [9]),
        # The short batch shares out the neurons of two layers, and the full ones of only the larger.
        ("sgd", lambda: keras.optimizers.SGD(RATE, momentum=0.9, weight_decay=0.5), 3, [80, 75, 150, 6]),
    ],
)
def test_epochs_with_a_short_last_batch_agree_with_keras(name, optimizer, lanes, widths, monkeypatch):
    monkeypatch.setattr(epoch, "lane_count", lambda network, batch_size: lanes)
    dataset, optimizer = separable(ROWS, task=Task.REGRESSION, split=NO_SPLIT), optimizer()
    settings = {"optimizer": name, "learning_rate": RATE, "weight_decay": optimizer.weight_decay}
    net = str(["Input", *(f"Dense({units}, tanh)" for units in widths), "BatchNorm", "Output"])
    plan = plan_of(dataset, net, recipe="plain", epochs=3, batch_size=BATCH, **settings)
    x = encode_inputs(plan.schema, dataset.table, dataset.split.training).values
    y = encode_targets(plan.schema, dataset.table, dataset.split.training)
    with Trainer(plan) as trainer:
        twin, losses = keras_twin(trainer.model(), optimizer, widths), []
        for done in (1, 2, 3):
            list(trainer.run(done))
            order = trainer.first.training.order
            assert sorted(order) == list(range(ROWS)) != list(order)
            batches = np.split(order, range(BATCH, ROWS, BATCH))
            losses.append(sum(twin.train_on_batch(x[rows], y[rows]) * len(rows) for rows in batches) / ROWS)
        for ours, theirs in zip(learned(trainer.model()), twin.trainable_weights, strict=True):
            np.testing.assert_allclose(ours, theirs.numpy(), atol=2e-5)
        assert trainer.history().training_loss == pytest.approx(losses, rel=1e-4)
