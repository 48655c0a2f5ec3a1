"""A block made of blocks must act exactly as its parts do when it is opened as a group."""

from dataclasses import replace

import numpy as np

from engine.blocks.composite import INPUT, Composite, Part
from engine.blocks.dense import Dense
from engine.blocks.merges import Add
from engine.graph.edits import open_composite, set_block
from engine.graph.rules import validate_graph
from engine.graph.shapes import check_network
from engine.graph.weights import initial_weights
from engine.teaching.backpropagation import gradients
from tests.support.networks import random_model, random_rows


class Residual(Composite, frozen=True):
    def parts(self, shape):
        return {
            "wide": Part(Dense(9, "tanh", 0.0), (INPUT,)),
            "back": Part(Dense(shape[-1], "linear", 0.0), ("wide",)),
            "sum": Part(Add(), (INPUT, "back")),
        }


def test_values_and_gradients_are_those_of_the_opened_group():
    plain = random_model('["Input", "Dense(5, tanh)", "Dropout", "Output"]', (4,))
    _input, first, key, _output = plain.graph.in_order()
    network = check_network(set_block(plain.graph, key, Residual()), plain.context)
    closed = replace(plain, graph=network.graph, weights=initial_weights(network, 0))
    opened = replace(closed, graph=open_composite(network, key), weights=closed.reusable_weights)
    validate_graph(opened.graph)
    assert opened.network.parameter_count == network.parameter_count
    assert opened.network.work_per_row == network.work_per_row

    rows, targets = random_rows(plain, 7), np.ones((7, 3), np.float32)
    np.testing.assert_array_equal(closed.answers(rows), opened.answers(rows))
    ours, theirs = (gradients(model, rows, targets, "mse") for model in (closed, opened))
    assert np.abs(ours[first]["weights"]).min() > 0
    np.testing.assert_array_equal(ours[first]["weights"], theirs[first]["weights"])
    np.testing.assert_array_equal(ours[key]["wide.weights"], theirs[f"{key}.wide"]["weights"])
