import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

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


def test_noise_and_size_make_new_points_and_keep_the_network(qtbot, document, panel):
    document.set_graph(parse_notation('["Input", "Dense(3, sigmoid)", "Output"]'), "Network")
    graph = document.graph
    click(find(panel, "XOR"))
    assert len(np.unique(seen(qtbot, panel).specimens.values)) == 2
    QTest.keyClick(find(panel, "Size"), Qt.Key.Key_End)
    QTest.keyClick(find(panel, "Noise"), Qt.Key.Key_PageUp)
    assert len(np.unique(seen(qtbot, panel).specimens.values)) > 100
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
