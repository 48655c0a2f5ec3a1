import json
from dataclasses import replace

import numpy as np
import pytest

import engine
from engine.data.choices import DataSettings, Task
from engine.graph.notation import parse_notation
from engine.samples import find_sample
from engine.teaching.backpropagation import gradients
from engine.teaching.checks import model_by_hand, plan_of
from engine.teaching.exercises import Exercise
from engine.teaching.neuron import Neuron, with_weight
from engine.teaching.probe_rows import CONTROL, VALIDATION, take_probe_rows
from engine.teaching.scene import Focus, SceneBuilder
from engine.training.recipe import TrainingSettings
from tests.support.histories import rows_where, shop_sales
from tests.support.networks import random_model
from tests.support.runs import write_csv
from tests.support.teaching import toy_exercise, trained


def scene_of(model, dataset, **focus):
    return SceneBuilder(model, dataset).scene(model, Focus(**focus))


@pytest.mark.parametrize("activation", ["sigmoid", "sign"])
def test_the_border_is_the_line_that_the_weights_describe(activation):
    exercise = toy_exercise(network=f'["Input", "Output({activation})"]', scaling="none")
    found = scene_of(model_by_hand(exercise, [-1, 2, 0.5]), plan_of(exercise).dataset, window=(-3, 3)).map
    ends = found.border.reshape(-1, 2)
    x1, x2 = ends[:, 0] * 6 - 3, 3 - ends[:, 1] * 6
    assert len(ends) > 100
    assert -1 + 2 * x1 + 0.5 * x2 == pytest.approx(0, abs=0.001)
    assert found.answers[0, -1, 1] > 0.9 > found.answers[-1, 0, 1]


def test_a_real_table_is_sliced_through_its_most_telling_columns_in_their_own_units():
    graph = parse_notation('["Input", "Dense(8)", "Output"]')
    model, dataset = trained(Exercise(find_sample("iris").path, DataSettings(), graph, TrainingSettings(epochs=3)))
    scene = scene_of(model, dataset)
    across, upwards = scene.map.plane.axes
    assert (across.name, upwards.name) == ("petal_length_cm", "petal_width_cm")
    assert across.numbers(scene.values[None]) == pytest.approx([1.4])
    assert scene.truth == "setosa"
    inputs = next(iter(scene.layers.values()))
    assert [inputs.names[unit] for unit in inputs.order[:4]] == list(dataset.inputs)
    chosen = ("sepal_width_cm", "petal_length_cm")
    assert tuple(axis.name for axis in scene_of(model, dataset, axes=chosen).map.plane.axes) == chosen


def test_one_input_gives_a_curve():
    scene = scene_of(*trained(toy_exercise("sine")))
    assert scene.map.answers.shape[0] == 1
    assert [axis.name for axis in scene.map.plane.axes] == ["x"]


def test_control_rows_do_not_sway_the_live_scores():
    model, dataset = trained(toy_exercise())
    builder = SceneBuilder(model, dataset)
    scene = builder.scene(model, Focus())
    scene.probe_rows.targets[scene.probe_rows.parts == CONTROL] = 0
    assert builder.scene(model, Focus()).scores == scene.scores
    assert len(scene.scores) == 2


def test_gradients_agree_with_finite_differences():
    model, dataset = trained(toy_exercise(epochs=1))
    rows = take_probe_rows(model, dataset)
    found = gradients(model, rows.values, rows.targets, "cross_entropy")

    def loss(block, change):
        nudged = with_weight(model, Neuron(block, 0), 1, model.weights[block]["weights"][0, 0] + change)
        return -np.log(nudged.answers(rows.values)[np.arange(len(rows.values)), rows.targets[:, 0].astype(int)]).mean()

    for block in model.weights:
        assert found[block]["weights"][0, 0] == pytest.approx((loss(block, 0.01) - loss(block, -0.01)) / 0.02, abs=2e-4)


def test_stuck_neurons_are_counted():
    model, dataset = trained(toy_exercise(network='["Input", "Dense(4, relu)", "Dense(3, tanh)", "Output"]', epochs=1))
    _input, first, second, _output = model.network.nodes
    model = with_weight(with_weight(model, Neuron(first, 2), 0, -100), Neuron(second, 0), 0, 100)
    health = scene_of(model, dataset, health=True).health
    assert (health[first].dead, health[first].saturated) == (1, None)
    assert (health[second].dead, health[second].saturated) == (None, 1)
    assert health[first].weights.counts.sum() == 8


def test_examining_layers_leaves_batch_statistics_alone():
    model, dataset = trained(toy_exercise(network='["Input", "Dense(4)", "BatchNorm", "Output"]', epochs=1))
    before = scene_of(model, dataset, health=True)
    assert np.array_equal(scene_of(replace(model), dataset).map.answers, before.map.answers)


def test_rows_that_a_last_fit_learned_from_are_not_shown_as_held_back():
    scene = scene_of(*trained(toy_exercise(epochs=3, keep="best", last_fit=True)))
    assert len(scene.scores) == 1 and VALIDATION not in scene.probe_rows.parts


def test_a_large_network_is_shown_by_its_largest_groups_that_fit():
    def stage(name):
        return {"group": name, "blocks": [{"group": "Pair", "blocks": ["Dense(2)", {"Add": [[], ["Dense(2)"]]}]}] * 10}

    model = random_model(json.dumps(["Input", stage("Early"), stage("Late"), "Output"]), (2,))
    shown = list(scene_of(model, None).shown.values())
    assert [layer.title for layer in shown] == ["Input", "Early", "Late", "Output"]
    assert [layer.sources for layer in shown[1:]] == [(layer.key,) for layer in shown[:-1]]


def test_a_large_answer_is_written_without_an_exponent():
    table = engine.read({"area": range(40, 100), "price": [3000 * area + 500 for area in range(40, 100)]})
    plan = engine.plan(table, DataSettings(targets=("price",)), TrainingSettings(epochs=1))
    scene = scene_of(engine.fit(plan).model, plan.dataset, row=0)
    assert scene.truth == "120,500"
    assert "e" not in scene.answer


def test_a_model_of_rows_gets_no_rows_from_a_forecast_whose_split_counts_windows(tmp_path):
    sales = rows_where(shop_sales(), lambda date: date[-1] != "5")  # Missing dates are windows, but not rows.
    path = write_csv(tmp_path / "sales.csv", sales)
    settings = DataSettings(targets=("sales",))
    exercise = Exercise(path, settings, parse_notation('["Input", "Output"]'), TrainingSettings(epochs=1))
    model, _rows = trained(exercise)
    forecast = plan_of(replace(exercise, data_settings=DataSettings(targets=("sales",), task=Task.FORECAST))).dataset
    assert scene_of(model, forecast).probe_rows is None
