"""Who gets the room in the window, and whether what is shown can be read."""

import os

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest

from designer.canvas.viewport import READABLE_ZOOM
from designer.document.lesson_session import lesson_session
from designer.panels.lessons.panel import LessonCard
from designer.window import preferences
from designer.window.tabs import TABS
from engine.data.choices import Task
from engine.graph.notation import parse_notation
from engine.samples import find_sample
from engine.teaching.lessons import FOLDER, find_lessons
from tests.support.languages import speaking
from tests.support.window import click, find, open_sample, press, settle, train


def click_tab(window, name):
    bar = window.workspace.tabs.tabBar()
    place = bar.tabRect([tab.name for tab in TABS].index(name)).center()
    QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=place)


def chain_of(count):
    return parse_notation('["Input", ' + '"Dense(4)", ' * count + '"Output"]')


def test_the_canvas_collapses_to_a_strip_for_reading_and_one_click_brings_it_back(qtbot, window):
    workspace = window.workspace
    bar = workspace.tabs.tabBar()
    assert workspace.canvas.isVisible() and not workspace.strip.isVisible()
    tabs_at, height = bar.mapTo(window, bar.rect().center()), workspace.tabs.height()
    open_sample(qtbot, window.document)
    assert not workspace.canvas.isVisible() and workspace.tabs.height() > 1.5 * height
    assert bar.mapTo(window, bar.rect().center()) == tabs_at
    chips = workspace.strip.chips()
    assert [chip.role for chip in chips] == ["input", "hidden", "hidden", "output"] and "species" in chips[-1].text
    click(workspace.strip)
    settle(qtbot, window.document)
    assert workspace.canvas.hasFocus() and workspace.tabs.height() == height


def test_each_tab_remembers_whether_the_user_wanted_the_canvas(qtbot, window):
    open_sample(qtbot, window.document)
    click(window.workspace.strip)
    click_tab(window, "training")
    press(window, "Ctrl+J")
    seen = {}
    for name in ("results", "data", "training", "inside"):
        click_tab(window, name)
        seen[name] = window.workspace.canvas.isVisible()
    assert seen == {"results": False, "data": True, "training": False, "inside": False}
    train(qtbot, window.document, epochs=1)
    click_tab(window, "data")
    assert not window.workspace.canvas.isVisible()


def test_a_lesson_shows_the_canvas_while_a_step_needs_it(qtbot, window):
    document, canvas, session = window.document, window.workspace.canvas, lesson_session(window.document)
    height = canvas.height()
    session.begin(find_lessons([FOLDER], "en")[0][2])
    document.training.playback.set_pace(None)
    session.show_solution()
    settle(qtbot, document)
    assert not canvas.isVisible()
    session.go_to(2)
    settle(qtbot, document)
    assert canvas.isVisible() and "Hidden layers: 0" in session.hint
    assert window.workspace.tabs.pages["inside"].panel.network.map.plot_area().height() > 220
    document.set_graph(chain_of(1), "")
    settle(qtbot, document)
    assert session.hint == "Now press Train."
    session.show_solution()
    settle(qtbot, document)
    assert not canvas.isVisible()
    session.leave()
    click_tab(window, "training")
    settle(qtbot, document)
    assert canvas.height() == height


def test_a_long_network_stays_readable_in_the_strip_and_on_the_canvas(qtbot, window):
    open_sample(qtbot, window.document)
    window.document.set_graph(chain_of(100), "")
    settle(qtbot, window.document)
    chips = window.workspace.strip.chips()
    assert (chips[0].text, chips[-1].text) == ("Input", "Output")
    assert chips[len(chips) // 2].text == f"{102 - (len(chips) - 1)} blocks"
    click(window.workspace.strip)
    settle(qtbot, window.document)
    canvas = window.workspace.canvas
    [first] = window.document.graph.inputs()
    assert canvas.zoom == pytest.approx(READABLE_ZOOM) and canvas.seen().contains(canvas.sheet.cards[first].body())
    press(window, "F")
    assert all(canvas.seen().contains(body) for body in canvas.sheet.bodies())


def test_ten_networks_side_by_side_open_readably_with_both_ends_in_view(qtbot, window):
    branches = ", ".join(['["Dense(4)"]'] * 10)
    window.document.set_graph(parse_notation(f'["Input", {{"Concat": [{branches}]}}, "Output"]'), "")
    settle(qtbot, window.document)
    canvas, graph = window.workspace.canvas, window.document.graph
    ends = [canvas.sheet.cards[key].body() for key in (*graph.inputs(), *graph.with_role("output"))]
    assert canvas.zoom >= 0.59 and all(map(canvas.seen().contains, ends))


@pytest.mark.parametrize(("typed", "found"), [("сверточный", "Conv2D"), ("персептрон", "Перцептрон")])
def test_the_palette_finds_other_spellings(open_window, typed, found):
    with speaking("ru"):
        blocks = open_window().workspace.block_palette.list
        blocks.search.setText(typed)
    assert found in [blocks.item(row).text() for row in range(blocks.count())]


def test_larger_text_is_remembered_and_scales_the_next_application_alone(window, monkeypatch):
    monkeypatch.delenv(preferences.QT_SCALE, raising=False)
    next(entry for entry in window.findChildren(QAction) if "150%" in entry.text()).trigger()
    assert window.notices.restart.isVisible()
    with preferences.scaled_text():
        assert os.environ[preferences.QT_SCALE] == "1.5"
    assert preferences.QT_SCALE not in os.environ


def test_a_card_of_the_start_page_opens_a_file_for_its_job(qtbot, window, files):
    files.append(find_sample("iris").path)
    click(find(window, "Find odd rows"))
    settle(qtbot, window.document)
    assert window.document.table.rows == 150 and window.document.data_settings.task is Task.ANOMALIES


def test_the_start_page_reopens_a_recent_project(qtbot, window, open_window, files, tmp_path):
    open_sample(qtbot, window.document, "wine")
    files.append(tmp_path / "R&D.nbproj")
    press(window, "Ctrl+S")
    settle(qtbot, window.document)
    second = open_window()
    qtbot.waitUntil(lambda: bool(find(second, "R&D.nbproj")))
    click(find(second, "R&D.nbproj"))
    settle(qtbot, second.document)
    assert second.storage.path == tmp_path / "R&D.nbproj" and second.document.table.rows == 178


def test_lesson_cards_keep_their_words_inside_when_they_appear_in_a_tall_panel(qtbot, window):
    window.resize(1366, 768)
    for name in ("play", "lessons"):
        click_tab(window, name)
        settle(qtbot, window.document)
    cards = window.findChildren(LessonCard)
    assert cards and all(card.rect().contains(card.childrenRect()) for card in cards)


def test_a_new_project_brings_the_start_page_back(qtbot, window):
    open_sample(qtbot, window.document)
    start = window.workspace.tabs.pages["data"].start
    assert not start.isVisible()
    window.storage.new()
    assert start.isVisible()


def test_the_strip_does_not_chain_parallel_branches(qtbot, window):
    open_sample(qtbot, window.document)
    window.document.set_graph(parse_notation('["Input", {"Add": [["Dense(4)"], ["Dense(4)"]]}, "Output"]'), "Draw")
    settle(qtbot, window.document)
    assert [chip.follows for chip in window.workspace.strip.chips()][1:] == [True, False, True, True]
