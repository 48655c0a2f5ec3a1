from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, softmax

from engine.data.choices import DataSettings
from engine.errors import UserError
from engine.evaluation.evaluate import predict_splits
from engine.graph.notation import parse_notation
from engine.samples import find_sample
from engine.teaching.checks import plan_of, starting_model
from engine.teaching.descent import ErrorSurface, Weight, one_update
from engine.teaching.exercises import CLEAR_SETTINGS, Exercise
from engine.teaching.misses import find_misses
from engine.teaching.neuron import Neuron, slope_at
from engine.teaching.probe_rows import TRAINING
from engine.teaching.scene import Focus, SceneBuilder
from engine.teaching.sliding_filter import filter_stop
from tests.support.teaching import toy_exercise

SMALL = '["Input", "Dense(4, tanh, 0.5)", "Output"]'
"""With dropout, which the arithmetic must leave out."""


def scene_of(data, network=SMALL):
    if data in ("moons", "sine"):
        plan = plan_of(toy_exercise(data, network))
    else:
        plan = plan_of(Exercise(find_sample(data).path, DataSettings(), parse_notation(network), CLEAR_SETTINGS))
    model = starting_model(plan)
    return SceneBuilder(model, plan.dataset).scene(model, Focus(row=7), plan.recipe.loss)


def textbook_error(weights, inputs, wanted, activation):
    hidden, last = weights.values()
    sums = np.tanh(inputs @ hidden["weights"] + hidden["bias"]) @ last["weights"] + last["bias"]
    if activation == "linear":
        return np.mean((sums - wanted) ** 2)
    if activation == "sigmoid":
        return -np.mean(np.log(np.where(wanted, expit(sums), expit(-sums))))
    return -np.sum(wanted * np.log(softmax(sums)))


def in_doubles(model):
    return {key: {name: array.astype(float) for name, array in own.items()} for key, own in model.weights.items()}


@pytest.mark.parametrize("data", ["moons", "sine", "iris"])
def test_an_update_steps_against_the_gradient_that_finite_differences_give(data):
    scene = scene_of(data)
    update, weights, (first, hidden, last) = one_update(scene, 0.05), in_doubles(scene.model), scene.layers

    def error(weights):
        return textbook_error(weights, scene.outputs[first], update.wanted, scene.model.output.activation)

    assert update.error == pytest.approx(error(weights), rel=1e-4)
    assert update.error > update.error_after == pytest.approx(error(in_doubles(update.after)), rel=1e-4)
    for key, own in weights.items():
        for name, array in own.items():
            for place, value in np.ndenumerate(array.copy()):
                array[place] = value + 1e-5
                above = error(weights)
                array[place] = value - 1e-5
                gradient = (above - error(weights)) / 2e-5
                array[place] = value
                assert update.gradients[key][name][place] == pytest.approx(gradient, rel=1e-4, abs=1e-5)
                assert update.after.weights[key][name][place] == pytest.approx(value - 0.05 * gradient, abs=1e-5)
    arriving = weights[last]["weights"][2] @ update.deltas(last)
    slope = slope_at(scene.model, scene.outputs, Neuron(hidden, 2))
    assert update.deltas(hidden)[2] == pytest.approx(slope * arriving, abs=1e-5)


def test_the_surface_is_the_mean_error_and_only_too_large_a_rate_climbs_it():
    scene = scene_of("sine")
    last, weights, probe_rows = list(scene.layers)[-1], in_doubles(scene.model), scene.probe_rows
    surface = ErrorSurface(scene, (Weight(Neuron(last, 0), 2), Weight(Neuron(last, 0), 0)))
    weights[last]["weights"][1, 0], weights[last]["bias"][0] = surface.axes[0][3], surface.axes[1][30]
    rows = probe_rows.parts == TRAINING
    wanted = textbook_error(weights, scene.model.features(probe_rows.values[rows]), probe_rows.targets[rows], "linear")
    assert surface.errors[30, 3] == pytest.approx(wanted, rel=1e-4)
    # The squared error bends by 2 along a bias, so a rate over 1 overshoots.
    gentle, rash, wild = map(surface.descend, (0.3, 1.5, 100))
    assert gentle.rises == 0 and gentle.errors[-1] < gentle.errors[0] / 2
    assert rash.rises and rash.errors[-1] > rash.errors[0]
    assert wild.rises and np.isfinite(wild.errors).all()


def test_a_network_that_cannot_be_followed_is_told_why():
    with pytest.raises(UserError, match="also has Dropout"):
        one_update(scene_of("moons", '["Input", "Dense(4)", "Dropout", "Output"]'), 0.1)


@pytest.mark.parametrize("data", ["moons", "sine", "iris"])
def test_the_misses_add_up_to_the_scores_in_results(data):
    scene = scene_of(data)
    found = find_misses(scene, "training")
    scores = predict_splits(scene.model, scene.dataset)["training"].scores()
    (rows, outputs), misses = found.misses.shape, found.misses
    assert (rows, outputs) == (scores.rows, 3 if data == "iris" else 1)
    assert np.abs(misses).mean() == pytest.approx(scores.mae, rel=1e-5)
    assert np.sqrt((misses**2).sum() / outputs) / rows == pytest.approx(scores.root_sum, rel=1e-5)


def test_rows_without_the_models_target_have_no_miss():
    scene = scene_of("sine")
    dataset, [target] = scene.dataset, scene.model.schema.target_names
    gap, *rest = dataset.split.training.tolist()
    cells = dataset.table.cells.with_columns(dataset.table.cells[target].clone().scatter(gap, None))
    found = find_misses(replace(scene, dataset=replace(dataset, table=replace(dataset.table, cells=cells))), "training")
    assert found.rows.tolist() == rest and np.isfinite(found.scores.mae)


def test_a_filters_sum_is_the_engines_output_at_every_place():
    second = '"Conv2D(4, 3, linear, 2, same)"'
    scene = scene_of("digits", f'["Input(8, 8, 1)", "Conv2D(2)", {second}, "Flatten", "Output"]')
    block = list(scene.layers)[2]
    for place in np.ndindex(3, 3):
        stop = filter_stop(scene, Neuron(block, 3), 1, place)
        assert stop.total == pytest.approx(scene.outputs[block][(*place, 3)], abs=0.03)
        assert stop.output == pytest.approx(stop.total)
        assert stop.products == pytest.approx(stop.patch * stop.weights, abs=0.00501)
    assert np.ptp(stop.feature_map) > 0.1
