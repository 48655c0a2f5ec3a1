from typing import get_args

import numpy as np
import pytest
from scipy.special import expit, ndtr, softmax

from engine.kernels.activations import ActivationName
from engine.teaching.neuron import SLOPE_FORMULAS, Neuron, with_weight, work_out
from engine.teaching.scene import Focus, SceneBuilder
from tests.support.teaching import toy_exercise, trained

TEXTBOOK = {
    "relu": lambda z: np.maximum(z, 0),
    "leaky_relu": lambda z: np.where(z > 0, z, 0.01 * z),
    "relu6": lambda z: np.clip(z, 0, 6),
    "hard_swish": lambda z: z * np.clip(z / 6 + 0.5, 0, 1),
    "hard_sigmoid": lambda z: np.clip(z / 6 + 0.5, 0, 1),
    "silu": lambda z: z * expit(z),
    "gelu": lambda z: z * ndtr(z),
    "softplus": lambda z: np.logaddexp(z, 0),
    "tanh": np.tanh,
    "sigmoid": expit,
    "sign": np.sign,
    "linear": lambda z: z,
    "softmax": softmax,
}


def scene_with(activation, row=7):
    model, dataset = trained(
        toy_exercise(network=f'["Input", "Dense(40)", "Dense(5, {activation})", "Output"]', epochs=2)
    )
    scene = SceneBuilder(model, dataset).scene(model, Focus(row=row))
    return scene, list(scene.layers)[2]


def test_every_activation_has_a_derivative_to_show():
    assert set(SLOPE_FORMULAS) == set(TEXTBOOK) == set(get_args(ActivationName))


@pytest.mark.parametrize("activation", TEXTBOOK)
def test_the_rounded_terms_add_up_and_give_the_engines_output(activation):
    scene, block = scene_with(activation)
    workings = [work_out(scene.model, scene.outputs, Neuron(block, unit)) for unit in range(5)]
    for working in workings:
        assert sum(working.products) == pytest.approx(working.total, abs=1e-9)
        assert working.products == pytest.approx(working.inputs * working.weights, abs=0.000501)
    totals = np.array([working.total for working in workings])
    assert TEXTBOOK[activation](totals) == pytest.approx(scene.outputs[block], abs=0.005, rel=0.005)


@pytest.mark.parametrize("activation", sorted(TEXTBOOK.keys() - {"sign"}))
def test_the_row_lies_on_the_plotted_curve_whose_slope_is_the_plotted_derivative(activation):
    scene, block = scene_with(activation)
    working = work_out(scene.model, scene.outputs, Neuron(block, 1))
    sums, values, slopes = working.curve()
    assert np.interp(working.weighted_sum, sums, values) == pytest.approx(working.output, abs=0.005)
    away = np.abs(sums - working.switch)
    smooth = (away > 0.05) & (np.abs(away - 3) > 0.1)  # The hard activations have corners at ±3.
    assert np.gradient(values, sums)[smooth] == pytest.approx(slopes[smooth], abs=0.02)


def test_a_bias_of_minus_two_switches_at_two_and_leaves_the_old_model_alone():
    scene, block = scene_with("sign")
    before = scene.model.weights[block]["bias"].copy()
    edited = with_weight(scene.model, Neuron(block, 3), 0, -2)
    assert work_out(edited, scene.outputs, Neuron(block, 3)).switch == 2
    assert np.array_equal(scene.model.weights[block]["bias"], before)
