import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtTest import QTest

from designer.document.exercises import set_exercise
from designer.panels.inside.filter_view import FEATURE_MAP
from designer.panels.inside.panel import LEARNING, InsidePanel
from designer.widgets.formulas import typeset
from engine.evaluation.evaluate import predict_splits
from engine.evaluation.verdict import score_text
from engine.teaching.exercises import digits_exercise
from tests.support.teaching import drag, seen, toy_exercise
from tests.support.window import click, show


def opened(qtbot, document, exercise, view):
    panel = show(qtbot, InsidePanel(document), 1280, 480)
    set_exercise(document, exercise, "Exercise")
    seen(qtbot, panel)
    click(panel.views.buttons[LEARNING])
    click(panel.learning.switch.buttons[view])
    seen(qtbot, panel)
    return panel


def test_stepping_through_an_update_changes_the_clicked_weight_as_shown(qtbot, document):
    panel = opened(qtbot, document, toy_exercise(), 0)
    view, titles = panel.learning.one_update, []
    weight, line = list(view.diagram.links().items())[-1]
    drag(view.diagram, [line.center()])
    for _step in range(6):
        click(view.next)
        titles.append(view.title.text().split()[0])
        assert not view.diagram.grab().isNull()
    assert titles == ["Forward", "Forward", "The", "Back", "Back", "The"]
    assert all(title in view.earlier.plain for title in ("Forward through Output", "Back through Dense"))
    old, *_middle, new = view.formulas[2].plain.replace("−", "-").split()
    assert old != new and float(old) == pytest.approx(weight.within(panel.observer.scene.model.weights), abs=6e-5)
    click(view.next)
    assert float(new) == pytest.approx(weight.within(document.model.weights), abs=6e-5)
    document.undo_stack.undo()
    assert document.model is None


def test_the_surface_says_when_the_rate_is_too_large_and_starts_where_it_is_clicked(qtbot, document):
    panel = opened(qtbot, document, toy_exercise("sine", '["Input", "Output"]'), 1)
    view = panel.learning.surface
    for key, words in ((Qt.Key.Key_Home, "too short"), (Qt.Key.Key_End, "too large")):
        QTest.keyClick(view.rate.slider, key)
        seen(qtbot, panel)
        assert words in view.verdict.text.text() and not view.grab().isNull()
    drag(view.map, [view.map.square.center() + QPointF(1, -1) * view.map.square.width() / 4])
    seen(qtbot, panel)
    assert view.descent.places[0] == pytest.approx(view.surface.centre + view.surface.reach / 2, abs=0.05)


def test_the_table_of_misses_ends_in_the_score_of_results_and_a_filter_needs_pictures(qtbot, document):
    panel = opened(qtbot, document, toy_exercise(), 2)
    scores = predict_splits(panel.observer.scene.model, document.dataset)["training"].scores()
    _header, *lines = panel.learning.misses.table.cells.table
    assert sum(float(line[-1]) for line in lines) ** 0.5 / len(lines) == pytest.approx(scores.root_sum, rel=1e-3)
    assert panel.learning.misses.totals[2].plain.endswith(score_text("root_sum", scores.root_sum))
    click(panel.learning.switch.buttons[3])
    seen(qtbot, panel)
    assert "no Conv2D" in panel.learning.filter.unsuited.text.text()


def test_the_filter_follows_the_mouse_and_the_keys_and_stops_at_the_edge(qtbot, document):
    panel = opened(qtbot, document, digits_exercise(), 3)
    diagram = panel.learning.filter.diagram
    drag(diagram, [diagram.area(FEATURE_MAP, diagram.stop.feature_map).topRight() + QPointF(-3, 3)])
    seen(qtbot, panel)
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Down):
        QTest.keyClick(diagram, key)
        seen(qtbot, panel)
    assert diagram.stop.place == (1, diagram.stop.feature_map.shape[1] - 1) and not diagram.grab().isNull()


def test_the_steps_begin_again_for_another_network_and_take_no_height_from_other_views(qtbot, document):
    panel = opened(qtbot, document, toy_exercise(), 0)
    view = panel.learning.one_update
    click(view.next)
    set_exercise(document, toy_exercise(network='["Input", "Output"]'), "Exercise")
    seen(qtbot, panel)
    assert view.count.text() == "1 / 5"
    click(panel.views.buttons[0])
    seen(qtbot, panel)
    assert panel.minimumSizeHint().height() < 230


def test_a_lesson_can_ask_for_a_view(window):
    window.document.requested.emit("inside/surface")
    panel = window.workspace.tabs.pages["inside"].panel
    assert panel.isVisible() and (panel.views.index, panel.learning.switch.index) == (LEARNING, 1)


def test_formulas_get_powers_indices_and_fractions_and_markup_stays_text():
    assert typeset("ln(1 + e^−z) + wi <b>") == "ln(1 + e<sup>−z</sup>) + w<sub>i</sub> &lt;b&gt;"
    assert QTextDocumentFragment.fromHtml(typeset("y = 1 / (1 + z)")).toPlainText().split("\n")[-2] == "1 + z"
    assert "table" not in typeset("y + 1 / z")
