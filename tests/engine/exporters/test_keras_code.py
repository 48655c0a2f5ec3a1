import keras
import numpy as np
import pytest

from engine.errors import UserError
from engine.exporters.keras_code import keras_code, layer_calls
from engine.training.recipe import Recipe
from tests.support.networks import random_model, random_rows


def run(code):
    names = {}
    exec(code, names)
    return names["model"]


@pytest.mark.parametrize(
    ("notation", "shape"),
    [
        ('["Input", "frozen Dense(5, tanh, 0.2)", "Dense(4, leaky_relu)", "Output"]', (4,)),
        ('["Input", {"Concat": [["Dense(3, sigmoid)"], ["Dense(2)"]]}, "Output"]', (4,)),
        ('["Input(6, 6, 1)", "Conv2D(2, 3, relu, 1, same)", "MaxPool(2)", "Flatten", "Output"]', (6, 6, 1)),
    ],
)
def test_keras_builds_the_same_network_from_the_code(notation, shape):
    model = random_model(notation, shape, classes=("a", "b", "c"))
    built = run(keras_code(model, Recipe(loss="cross_entropy", optimizer="sgd", learning_rate=0.25)))
    own = {call.weights[0].shape: call.weights for call in layer_calls(model) if call.weights}
    for layer in built.layers:
        if layer.weights:
            layer.set_weights(own[tuple(layer.weights[0].shape)])
    rows = random_rows(model, 3)
    np.testing.assert_allclose(built(rows.reshape(3, *shape)), model.answers(rows), atol=1e-5)
    assert bool(built.non_trainable_weights) == ("frozen" in notation)
    assert isinstance(built.optimizer, keras.optimizers.SGD) and float(built.optimizer.learning_rate) == 0.25
    assert built.loss == "categorical_crossentropy"


def test_a_chain_reads_as_in_a_textbook():
    code = keras_code(random_model('["Input", "Dense(6, tanh)", "Output"]', (4,), classes=("no", "yes")), Recipe())
    layers = 'keras.Input(shape=(4,)), layers.Dense(6, activation="tanh"), layers.Dense(1, activation="sigmoid"),'
    assert f"keras.Sequential([ {layers} ])" in " ".join(code.split())


def test_a_block_without_a_short_form_is_refused_by_name():
    with pytest.raises(UserError, match="Keras: Filter\\."):
        keras_code(random_model('["Input", "Dense(3)", "Filter(below, 0.3)", "Output"]', (4,)), Recipe())
