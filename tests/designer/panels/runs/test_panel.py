import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from designer.document.storage import Storage
from designer.panels.runs.panel import RunsPanel
from engine.files.project_file import load_project
from engine.tuning.ensemble import member_groups
from tests.support.searching import dead_address
from tests.support.window import (
    PATIENCE,
    answer,
    click,
    find,
    open_sample,
    press,
    said_by,
    set_training,
    settle,
    show,
    train,
)

LEFT, CONTROL, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.NoModifier


@pytest.fixture
def panel(qtbot, document):
    open_sample(qtbot, document)
    return show(qtbot, RunsPanel(document), height=300)


def pick(qtbot, panel, table, row, modifier=PLAIN):
    QTest.mouseClick(table.viewport(), LEFT, modifier, table.visualRect(table.cells.index(row, 0)).center())
    settle(qtbot, panel.document)


def column(table, place):
    return [row[place] for row in table.cells.table[1:]]


def test_runs_are_sorted_compared_and_marked_when_they_do_not_compare(qtbot, document, panel):
    train(qtbot, document, 40), train(qtbot, document, 1)
    table, header = panel.runs.table, panel.runs.table.horizontalHeader()
    assert column(table, 0) == ["2", "1"] and column(table, 1) == ["iris.csv (2)", "iris.csv"]
    assert not table.horizontalScrollBar().maximum()
    QTest.mouseClick(header.viewport(), LEFT, PLAIN, QPoint(header.sectionViewportPosition(0) + 15, 8))
    settle(qtbot, document)
    assert column(table, 0) == ["1", "2"]
    pick(qtbot, panel, table, 0, CONTROL)
    compared = {row[0]: row[1:] for row in panel.runs.comparison.table.cells.table}
    assert compared["Epochs"] == ["40", "1"] and compared["Verdict"][1] in ("clearly worse", "within noise")
    assert len(panel.runs.comparison.plot.listDataItems()) == 2
    open_sample(qtbot, document, "wine")
    train(qtbot, document, 1)
    assert column(table, 3) == ["Not comparable: other data"] * 2 + ["current"]


def test_renaming_pinning_deleting_and_restoring_can_be_undone(qtbot, document, panel):
    first, second = train(qtbot, document, 2), train(qtbot, document, 3)
    page, undo = panel.runs, document.undo_stack.undo
    pick(qtbot, panel, page.table, 1)
    click(page.rename_button)
    QTest.keyClicks(page.editor, "<b>short</b>")
    QTest.keyClick(page.editor, Qt.Key.Key_Return)
    click(page.pin_button)
    assert [(run.name, run.pinned) for run in document.runs] == [("<b>short</b>", True), (second.name, False)]
    assert document.run.id == second.id
    click(page.restore_button)
    assert (document.run.id, document.settings.epochs, document.stale) == (first.id, 2, False)
    click(page.delete_button)
    assert len(document.runs) == 2
    click(page.pin_button)
    click(page.delete_button)
    assert [run.id for run in document.runs] == [second.id] and document.model is None
    undo(), undo()
    assert [run.id for run in document.runs] == [first.id, second.id] and document.run.id == first.id
    undo()
    assert (document.run.id, document.settings.epochs) == (second.id, 3)
    undo(), undo()
    assert (document.runs[0].name, document.runs[0].pinned) == (first.name, False)


def test_undoing_a_deletion_keeps_a_run_that_ended_since(qtbot, document, panel):
    first = train(qtbot, document, 2)
    click(panel.runs.delete_button)
    second = train(qtbot, document, 2)
    document.undo_stack.undo()
    assert document.runs == (first, second) and document.run is second


def start_search(qtbot, panel, seconds=600):
    set_training(panel.document, epochs=10)
    click(find(panel, "Search"))
    panel.search.seconds.setValue(seconds)
    click(panel.search.start)


def test_a_stopped_search_puts_its_winner_on_the_canvas(qtbot, document, panel):
    own, page = document.graph, panel.search
    start_search(qtbot, panel)
    qtbot.waitUntil(lambda: len(page.leaderboard.keys) > 8, timeout=PATIENCE)
    click(page.stop)
    settle(qtbot, document)
    assert document.graph == document.model.graph and not document.stale
    # Depending on the moment of stopping, trial 1, which is the user's own network, may win alone.
    assert document.graph != own or page.standings.members == (1,)
    assert len(member_groups(document.graph)) in (0, len(page.standings.members))
    assert any("in the winner" in note for note in column(page.leaderboard, 2)) and page.start.isVisible()
    document.undo_stack.undo()
    assert document.graph == own and len(document.runs) == 1
    pick(qtbot, panel, page.leaderboard, 0)
    click(page.use)
    best = page.standings.ranked()[0]
    assert (document.graph.design(), document.settings.bins) == (best.graph.design(), best.recipe.bins)


def test_a_winner_does_not_replace_edits_made_meanwhile(qtbot, document, panel):
    own = document.graph
    start_search(qtbot, panel, 1)
    set_training(document, seed=5)
    settle(qtbot, document)
    assert (document.graph, document.settings.seed, len(document.runs)) == (own, 5, 1)


def test_an_unreachable_scheduler_is_reported(qtbot, document, panel, monkeypatch):
    monkeypatch.setattr("engine.tuning.executors.CONNECT_SECONDS", 0.5)
    said = said_by(document)
    with dead_address() as address:
        QTest.keyClicks(panel.scheduler, address)
        start_search(qtbot, panel)
        settle(qtbot, document)
    assert "Cannot reach" in said[-1] and not document.runs
    qtbot.waitUntil(panel.search.start.isVisible)


def test_cross_validation_is_one_click_and_is_kept_in_the_project(qtbot, document, panel, tmp_path):
    storage = Storage(document)
    set_training(document, epochs=10)
    click(find(panel, "Cross-validation"))
    click(panel.folds.start)
    settle(qtbot, document)
    [shown] = panel.folds.table.cells.table[1:]
    assert shown[2] == "Epochs 10" and len(shown[-1].split()) == 5
    for step in (lambda: storage.save(tmp_path / "a.nbproj"), storage.new, lambda: storage.open(tmp_path / "a.nbproj")):
        step()
        settle(qtbot, document)
    assert panel.folds.table.cells.table[1:] == [shown]


def test_in_the_window_the_delete_key_removes_the_run_and_not_the_selected_block(qtbot, window):
    document, tabs = window.document, window.workspace.tabs
    open_sample(qtbot, document)
    train(qtbot, document, 1)
    graph = document.graph
    document.set_selection(graph.with_role("hidden"))
    tabs.show_tab("runs")
    panel = tabs.pages["runs"].panel
    pick(qtbot, panel, panel.runs.table, 0)
    panel.runs.table.setFocus()
    press(window, "Del")
    assert not document.runs and document.graph == graph


def test_closing_during_a_search_asks_and_saving_keeps_the_best_so_far(qtbot, window, open_window, files, tmp_path):
    open_sample(qtbot, window.document)
    window.workspace.tabs.show_tab("runs")
    panel = window.workspace.tabs.pages["runs"].panel
    click(find(panel, "Search"))
    click(panel.search.start)
    qtbot.waitUntil(lambda: len(panel.search.standings.entries) > 1, timeout=PATIENCE)
    files.append(tmp_path / "searched.nbproj")
    window.close()
    answer(window, "Save")
    qtbot.waitUntil(lambda: not window.isVisible(), timeout=PATIENCE)
    assert load_project(tmp_path / "searched.nbproj").run.name.startswith("Search")
    reopened = open_window()
    reopened.storage.open(tmp_path / "searched.nbproj")
    settle(qtbot, reopened.document)
    reopened.workspace.tabs.show_tab("runs")
    click(find(reopened.workspace.tabs.pages["runs"].panel, "Search"))
    settle(qtbot, reopened.document)
    assert column(find(reopened, "Leaderboard"), 0) == [str(entry.number) for entry in panel.search.standings.ranked()]
    assert not reopened.storage.has_unsaved_work
