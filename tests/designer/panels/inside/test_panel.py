from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from designer.document.exercises import set_exercise
from designer.look.theme import theme
from designer.panels.inside.neuron_card import INPUT, PRODUCT, WEIGHT
from designer.panels.inside.panel import STEPS, InsidePanel
from engine.data.choices import DataSettings, Task
from engine.encoders.transform import encode_inputs
from engine.graph.notation import parse_notation
from engine.teaching.exercises import digits_exercise
from engine.teaching.neuron import Neuron
from engine.training.recipe import TrainingSettings
from tests.support.teaching import click_neuron, drag, seen, toy_exercise, type_weight
from tests.support.window import PATIENCE, click, find, open_sample, said_by, show, train


@pytest.fixture
def panel(qtbot, document):
    return show(qtbot, InsidePanel(document), 1280, 300)


def learn(qtbot, panel, exercise):
    set_exercise(panel.document, exercise, "Exercise")
    panel.document.training.playback.set_pace(None)
    seen(qtbot, panel)
    click(panel.transport.play)
    return seen(qtbot, panel)


def shown_number(text):
    return Decimal(text.split()[-1].replace("−", "-"))


def test_the_arithmetic_on_the_screen_adds_up_to_the_engines_output(qtbot, document, panel):
    open_sample(qtbot, document, "penguins")
    document.set_graph(parse_notation('["Input", "Dense(6, tanh)", "Output"]'), "Network")
    model = train(qtbot, document).model
    seen(qtbot, panel)
    click_neuron(panel, 1, 4)
    block, card = panel.network.diagram.chosen.block, panel.network.card
    for row in (1, 4, 200):  # The fourth penguin has gaps.
        panel.row.setValue(row)
        seen(qtbot, panel)
        cells = {
            column: [shown_number(card.terms.index(term, column).data()) for term in range(card.terms.rowCount())]
            for column in (INPUT, WEIGHT, PRODUCT)
        }
        total, output = shown_number(card.total.plain), float(shown_number(card.output.plain))
        assert len(cells[WEIGHT]) == model.context.input_shapes[0][0] + 1
        assert sum(cells[PRODUCT]) == total
        for x, w, product in zip(*cells.values(), strict=True):
            assert (x * w).quantize(product, ROUND_HALF_UP) == product
        values = encode_inputs(model.schema, document.table, np.array([row - 1])).values
        assert output == pytest.approx(model.activations(values)[block][0, 4], abs=0.00051)
        assert output == pytest.approx(np.tanh(float(total)), abs=0.0055)


def test_a_typed_weight_changes_the_model_and_the_map_until_it_is_undone(qtbot, document, panel):
    before = learn(qtbot, panel, toy_exercise())
    run = document.run
    click_neuron(panel, -1)
    type_weight(qtbot, panel, 0, "50,5")
    assert document.run is None and document.runs == (run,)
    assert document.model.weights[panel.network.diagram.chosen.block]["bias"][0] == 50.5
    assert (panel.observer.scene.map.answers[..., 1] > 0.99).all()
    assert panel.transport.moment.text() == "Set by hand"
    document.undo_stack.undo()
    assert np.array_equal(seen(qtbot, panel).map.answers, before.map.answers)
    assert document.run is run


def test_one_drag_of_the_weight_slider_is_one_step_to_undo(qtbot, document, panel):
    learn(qtbot, panel, toy_exercise())
    click_neuron(panel, -1)
    slider, steps = panel.network.card.slider, document.undo_stack.count()
    handle = QPointF(slider.rect().center()) + QPointF(slider.value() / slider.maximum() * slider.width() / 2, 0)
    drag(slider, [handle + QPointF(shift, 0) for shift in (0, 10, 20, 30)])
    assert document.undo_stack.count() == steps + 1
    assert seen(qtbot, panel).model.weights[panel.network.diagram.chosen.block]["bias"][0] * 100 == pytest.approx(
        slider.value()
    )


@pytest.mark.parametrize("typed", ["many", "nan", "1e30"])
def test_a_bad_weight_is_refused(qtbot, document, panel, typed):
    learn(qtbot, panel, toy_exercise(epochs=1))
    messages = said_by(document)
    click_neuron(panel, -1)
    type_weight(qtbot, panel, 1, typed)
    assert document.run and "Type a weight" in messages[-1]


def test_opening_a_weight_and_leaving_it_changes_nothing(qtbot, document, panel):
    learn(qtbot, panel, toy_exercise(epochs=1))
    click_neuron(panel, -1)
    type_weight(qtbot, panel, 1, "")
    assert document.run is not None


def test_steps_move_the_map_and_the_slider_goes_back(qtbot, document, panel):
    set_exercise(document, toy_exercise(), "Points")
    maps = [seen(qtbot, panel).map.answers]
    assert panel.transport.moment.text() == "Not trained yet"
    for epoch in (1, 2):
        click(panel.transport.step)
        words = f"Epoch {epoch} of 20"
        qtbot.waitUntil(lambda words=words: panel.transport.moment.text() == words, timeout=PATIENCE)
        qtbot.waitUntil(panel.transport.step.isEnabled)
        maps.append(panel.observer.scene.map.answers)
    assert not np.array_equal(maps[1], maps[2])
    click(find(panel, "Resume"))
    final = seen(qtbot, panel)
    QTest.keyClick(panel.transport.slider, Qt.Key.Key_Home)
    assert np.array_equal(seen(qtbot, panel).map.answers, maps[0])
    QTest.keyClick(panel.transport.slider, Qt.Key.Key_Right)
    assert np.array_equal(seen(qtbot, panel).map.answers, maps[1])
    QTest.keyClick(panel.transport.slider, Qt.Key.Key_End)
    assert seen(qtbot, panel).model is final.model is document.model


def test_a_changed_network_shows_at_once_with_its_starting_weights(qtbot, document, panel):
    learn(qtbot, panel, toy_exercise(epochs=1))
    click_neuron(panel, 1)
    document.set_graph(parse_notation('["Input", "Dense(3)", "Dense(2)", "Output"]'), "Network")
    assert [layer.units for layer in seen(qtbot, panel).layers.values()] == [2, 3, 2, 1]
    assert panel.observer.is_untrained and not panel.network.card.isVisible()
    document.set_graph(parse_notation('["Input", "Dense(3)"]'), "Network")
    assert seen(qtbot, panel) is None and "Output" in panel.empty.text.text()


def test_a_click_on_the_map_chooses_that_row(qtbot, panel):
    learn(qtbot, panel, toy_exercise("xor"))
    chart = panel.network.map.chart()
    place = QPoint(int(chart.across(np.array(1.0))), int(chart.down(np.array(0.0))))
    QTest.mouseClick(panel.network.map, Qt.MouseButton.LeftButton, pos=place)
    assert panel.row.value() == 3
    assert seen(qtbot, panel).values.tolist() == [1, 0]


def test_every_neuron_of_a_large_layer_can_be_reached(qtbot, panel):
    learn(qtbot, panel, toy_exercise(network='["Input", "Dense(500)", "Output"]', epochs=1))
    diagram = panel.network.diagram
    block, column = list(diagram.columns().items())[1]
    QTest.mouseClick(diagram, Qt.MouseButton.LeftButton, pos=column.rest.center().toPoint())
    assert min(diagram.columns()[block].boxes) == len(column.boxes) < 20
    for key in (Qt.Key.Key_Left, Qt.Key.Key_Left, *[Qt.Key.Key_Down] * 40):
        QTest.keyClick(diagram, key)
    assert diagram.chosen == Neuron(block, 40) and 40 in diagram.columns()[block].boxes


def test_a_convolution_shows_its_filters_and_each_blocks_output(qtbot, panel):
    learn(qtbot, panel, replace(digits_exercise(), settings=TrainingSettings(epochs=1)))
    click(find(panel, "Pictures"))
    tiles = {group.title: group.tiles for group in panel.pictures.groups()}
    assert [tiles[title].shape[:3] for title in ("Input", "Filters", "Conv2D", "MaxPool")] == [
        (1, 8, 8),
        (16, 3, 3),
        (16, 6, 6),
        (16, 3, 3),
    ]


BRANCHES = (
    '["Input", {"Concat": [["Dense(3, sign)"], ["Dense(40)", "Dropout(0.2)"]]}, {"Add": [[], ["Dense(43)"]]}, "Output"]'
)


@pytest.mark.parametrize(
    "exercise",
    [
        toy_exercise(network=BRANCHES, epochs=1),
        toy_exercise("sine", epochs=1),
        toy_exercise("sine", '["Input", "Dense(8)", "Output"]', optimizer="sgd", learning_rate=1000),
        replace(toy_exercise(epochs=1), data_settings=DataSettings(targets=("x2",))),
        replace(toy_exercise(epochs=1), data_settings=DataSettings(targets=("class",), ignored=("x1",))),
        replace(toy_exercise(epochs=1), data_settings=DataSettings(task=Task.AUTOENCODER)),
        replace(toy_exercise(epochs=1), data="colour,<b>kind\n" + "red,a\nblue,b\n" * 3, data_settings=DataSettings()),
        replace(digits_exercise(), settings=TrainingSettings(epochs=1)),
    ],
    ids=["branches", "curve", "diverged", "numbers", "one column", "autoencoder", "categories", "pictures"],
)
def test_every_view_draws_for_every_kind_of_network(qtbot, panel, exercise):
    scene = learn(qtbot, panel, exercise)
    for height, mode in ((300, "light"), (640, "dark")):
        panel.resize(1280, height)
        theme.choose(mode)
        for place in range(len(scene.layers)):
            click_neuron(panel, place)
            assert panel.network.card.isVisible() and panel.grab().width() == 1280
    for view in filter(lambda button: button.isVisible(), panel.views.buttons + panel.learning.switch.buttons):
        click(view)
        seen(qtbot, panel)
        assert panel.grab().width() == 1280


def test_a_model_without_data_is_shown_for_a_row_of_zeros(qtbot, document, panel):
    model = learn(qtbot, panel, toy_exercise(epochs=1)).model
    document.reset(replace(document.draft, source=None, lesson_override=None))
    document.set_model(model)
    scene = seen(qtbot, panel)
    assert scene.model is model and scene.map is None and not scene.values.any()
    assert not panel.row.isVisible()


def test_steps_shows_a_state_and_an_attention_map_and_reads_out_a_cell(qtbot, document, panel):
    open_sample(qtbot, document)
    seen(qtbot, panel)
    assert not panel.views.buttons[STEPS].isVisible()
    document.set_graph(parse_notation('["Input(4, 1)", "LSTM(6, true)", "Attention(2)", "Max", "Output"]'), "Network")
    seen(qtbot, panel)
    click(panel.views.buttons[STEPS])
    scene, view = seen(qtbot, panel), panel.steps
    np.testing.assert_array_equal(view.map.values.T, list(scene.outputs.values())[1])
    QTest.keyClick(view.block, Qt.Key.Key_Down)
    scene = seen(qtbot, panel)
    QTest.keyClick(view.head, Qt.Key.Key_End)
    view.map.repaint()
    QTest.mouseMove(view.map, QPoint(40, view.map.height() - 30))
    assert view.map.reading == f"“4” takes {scene.steps.values[1, 3, 0]:.0%} from “1”"
