import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox

from designer.panels.play.panel import PlayPanel
from engine.graph.notation import parse_notation, write_notation
from tests.support.teaching import DIGITS, drag, seen
from tests.support.window import click, find, open_sample, show


@pytest.fixture
def panel(qtbot, document):
    return show(qtbot, PlayPanel(document), 1280, 300)


def paint(qtbot, panel, *places):
    chart, (x, y) = panel.points.map.chart(), np.array(places, float).T
    drag(panel.points.map, [QPointF(*point) for point in zip(chart.across(x), chart.down(y), strict=True)])
    return seen(qtbot, panel)


def test_a_toy_trains_with_two_clicks(qtbot, document, panel):
    click(find(panel, "Circles"))
    seen(qtbot, panel)
    QTest.keyClick(panel.transport.pace, Qt.Key.Key_End)
    click(find(panel, "Train"))
    assert seen(qtbot, panel).scores[0] > 0.95
    assert document.run.assessment.control.accuracy > 0.95


def test_noise_and_count_make_new_points_and_keep_the_network(qtbot, document, panel):
    document.set_graph(parse_notation('["Input", "Dense(3, sigmoid)", "Output"]'), "Network")
    graph = document.graph
    click(find(panel, "XOR"))
    assert len(np.unique(seen(qtbot, panel).probe_rows.values)) == 2
    QTest.keyClick(find(panel, "Count"), Qt.Key.Key_End)
    QTest.keyClick(find(panel, "Noise"), Qt.Key.Key_PageUp)
    assert len(np.unique(seen(qtbot, panel).probe_rows.values)) > 100
    assert document.table.rows == 1000 and document.graph is graph


def test_points_are_painted_relabelled_rubbed_out_and_undone(qtbot, document, panel):
    sheet = panel.points.map
    assert paint(qtbot, panel, (-2, -2), (-2, 0), (-2, 2)) is None
    assert panel.points.empty.text.text(), "one class cannot train, and the panel says why"
    click(find(panel, "Paint class 2"))
    assert paint(qtbot, panel, (2, -2), (2, 2)).model.schema.classes == ("0", "2")
    assert sheet.points == pytest.approx(
        np.array([[-2, -2, 0], [-2, 0, 0], [-2, 2, 0], [2, -2, 2], [2, 2, 2]]), abs=0.04
    )
    paint(qtbot, panel, (-2, 0))
    assert sheet.points[:, 2].tolist() == [0, 2, 0, 2, 2]
    click(find(panel, "Rub points out"))
    paint(qtbot, panel, (2, 2))
    assert document.table.rows == 4
    document.undo_stack.undo()
    seen(qtbot, panel)
    assert document.table.rows == len(sheet.points) == 5


def test_painting_leaves_a_real_table_alone_and_undo_brings_it_back_from_a_toy(qtbot, document, panel):
    open_sample(qtbot, document)
    seen(qtbot, panel)
    before = document.draft
    paint(qtbot, panel, (3, 1), (4, 2))
    assert document.draft is before
    click(find(panel, "Moons"))
    seen(qtbot, panel)
    document.undo_stack.undo()
    seen(qtbot, panel)
    assert document.draft is before and document.table.rows == 150


def test_the_enlarged_panel_reshapes_the_network(qtbot, document, panel):
    click(find(panel, "Moons"))
    panel.resize(1280, 640)
    seen(qtbot, panel)
    QTest.keyClick(find(panel, "Hidden layers"), Qt.Key.Key_Down)
    QTest.keyClick(find(panel, "Neurons", type(panel.points.form.units)), Qt.Key.Key_Up)
    assert write_notation(document.graph) == write_notation(parse_notation('["Input", "Dense(9, tanh)", "Output"]'))
    document.set_graph(parse_notation('["Input", "Dense(4)", "Dense(5)", "Output"]'), "Network")
    seen(qtbot, panel)
    assert not panel.points.form.layers.isEnabled()


def test_a_drawn_digit_is_read_by_a_network_trained_on_the_sample(qtbot, panel):
    click(find(panel, "Draw a digit"))
    click(find(panel, "Train on the digits sample"))
    seen(qtbot, panel)
    pad = panel.digit.pad
    for digit in "042":
        click(find(panel, "Clear"))
        for stroke in DIGITS[digit]:
            drag(pad, [pad.square.topLeft() + QPointF(*place) * pad.square.width() for place in stroke])
        seen(qtbot, panel)
        assert panel.digit.verdict.text() == f"It reads {digit}"
    assert panel.grab().width() == 1280


def test_squares_let_one_neuron_draw_a_circle_and_outlast_painting(qtbot, document, panel):
    document.set_graph(parse_notation('["Input", "Output"]'), "Network")
    click(find(panel, "Circles"))
    for feature in ("x1²", "x2²"):
        seen(qtbot, panel)
        click(find(panel, feature))
    seen(qtbot, panel)
    panel.resize(1280, 560)
    QTest.keyClick(find(panel, "Weight decay", QComboBox), Qt.Key.Key_Down)
    QTest.keyClick(panel.transport.pace, Qt.Key.Key_End)
    click(find(panel, "Train"))
    scene = seen(qtbot, panel)
    assert scene.scores[0] > 0.95 and document.run.recipe.weight_decay == 0.01
    assert panel.points.curve.curves == [document.run.history.training_loss, document.run.history.validation_loss]
    inner = scene.map.answers[..., 1] > 0.5
    assert inner[len(inner) // 2, len(inner) // 2] and not (inner[[0, -1]].any() or inner[:, [0, -1]].any())
    paint(qtbot, panel, (2.8, 2.8))
    assert list(document.table.names) == ["x1", "x2", "x1²", "x2²", "class"] and document.table.rows == 301
    document.undo_stack.setIndex(2)
    assert seen(qtbot, panel).model.schema.slot_count == 2 and not panel.points.features.chosen


@pytest.mark.parametrize(("toy", "features"), [("XOR", ["x1²", "x1·x2", "sin x2"]), ("Sine", ["sin x"])])
def test_each_extra_feature_is_one_more_input(qtbot, document, panel, toy, features):
    click(find(panel, toy))
    before = seen(qtbot, panel).model.schema.slot_count
    for feature in features:
        click(find(panel, feature))
    scene = seen(qtbot, panel)
    assert scene.model.schema.slot_count == before + len(features) and not scene.map.plane.is_slice
