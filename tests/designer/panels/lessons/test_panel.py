import shutil

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from designer.document.lesson_session import is_finished, lesson_session
from designer.panels.inside.panel import InsidePanel
from designer.panels.lessons.guide import LessonGuide
from designer.panels.lessons.panel import LessonsPanel
from designer.window.main_window import MainWindow
from engine.samples import find_sample
from engine.teaching.lessons import FOLDER, find_lessons
from tests.support.manual import examples
from tests.support.teaching import click_neuron, seen, type_weight
from tests.support.window import click, find, open_sample, settle, show

LESSONS, _problems = find_lessons([FOLDER], "en")


@pytest.fixture
def guide(qtbot, document):
    guide = LessonGuide(document)
    qtbot.addWidget(guide)
    guide.resize(1280, 90)
    return guide


def begin(qtbot, document, title):
    panel = show(qtbot, LessonsPanel(document))
    settle(qtbot, document)
    click(find(panel, title))
    document.training.playback.set_pace(None)
    settle(qtbot, document)


def worked_by_hand(model, asked):
    """What a learner gets on the AND table from the formulas in the lesson."""
    [weights] = model.weights.values()
    sums = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) @ weights["weights"][:, 0] + weights["bias"][0]
    misses = np.array([0, 0, 0, 1]) - (1 / (1 + np.exp(-sums))).round(3)
    answers = {"switch": -weights["bias"][0], "mae": abs(misses).sum() / 4, "mse": (misses**2).sum() / 4}
    return (answers | {"root_sum": np.sqrt((misses**2).sum()) / 4})[asked]


def answer(guide, number):
    field = find(guide, "Your answer")
    field.selectAll()
    QTest.keyClicks(field, f"{number:.3f}")
    QTest.keyClick(field, Qt.Key.Key_Return)


def complete(qtbot, document, guide):
    lessons = lesson_session(document)
    lesson = lessons.lesson
    for step in lesson.steps:
        settle(qtbot, document)
        assert lessons.step is step and not guide.forward.isEnabled(), f"{step.name} passed with nothing done"
        if step.choice:
            click(find(guide, lessons.words.choices[step.choice - 2]))
            assert not guide.forward.isEnabled()
            click(find(guide, lessons.words.choices[step.choice - 1]))
        elif step.check.asks:
            wanted = worked_by_hand(document.model, step.check.asks)
            answer(guide, wanted * 1.2)
            assert not guide.forward.isEnabled()
            answer(guide, wanted)
        else:
            click(guide.solve)
            settle(qtbot, document)
        assert guide.result.text() == lessons.words.done, step.name
        click(guide.forward)
    assert is_finished(lesson) and not guide.isVisible()


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_each_lesson_can_be_completed_and_no_step_passes_by_itself(qtbot, document, guide, lesson):
    begin(qtbot, document, lesson.words.title)
    complete(qtbot, document, guide)


def test_the_first_step_is_passed_by_typing_the_weights_of_and(qtbot, document, guide):
    inside = show(qtbot, InsidePanel(document))
    begin(qtbot, document, LESSONS[0].words.title)
    seen(qtbot, inside)
    click_neuron(inside, -1)
    for term, weight in ((1, "1"), (2, "1"), (0, "-0.5")):
        type_weight(qtbot, inside, term, weight)
    assert "score 50%" in guide.result.text() and not guide.forward.isEnabled()
    type_weight(qtbot, inside, 0, "-1.5")
    assert guide.forward.isEnabled()


def test_skipping_steps_does_not_finish_a_lesson(qtbot, document, guide):
    begin(qtbot, document, LESSONS[2].words.title)
    click(guide.skip)
    click(guide.skip)
    click(guide.solve)
    settle(qtbot, document)
    click(guide.forward)
    assert not guide.isVisible() and not is_finished(LESSONS[2])


def test_other_data_is_noticed_and_reset_brings_the_lessons_back(qtbot, document, guide):
    begin(qtbot, document, LESSONS[2].words.title)
    open_sample(qtbot, document)
    assert "not the lesson's data" in guide.result.text()
    click(guide.reset)
    settle(qtbot, document)
    assert document.table.rows == 4 and "Waiting" in guide.result.text()


def test_the_manuals_lesson_works_in_a_teachers_folder(qtbot, document, guide, private_home):
    folder = private_home / "lessons" / "wine"
    folder.mkdir(parents=True)
    for name, (_language, text) in zip(("lesson.toml", "en.toml"), examples("files.md", "toml"), strict=True):
        (folder / name).write_text(text, "utf-8")
    shutil.copy(find_sample("wine").path, folder / "wine.csv")
    begin(qtbot, document, "Three grapes")
    complete(qtbot, document, guide)


def test_a_lesson_stays_in_view_in_every_tab_of_the_window(qtbot):
    window = MainWindow()
    window.show()
    document = window.document
    document.requested.emit("lessons")
    settle(qtbot, document)
    click(find(window, LESSONS[0].words.title))
    settle(qtbot, document)
    assert window.workspace.tabs.pages["inside"].isVisible()
    for tab in ("data", "training", "play"):
        document.requested.emit(tab)
        assert window.guide.task.isVisible()
    window.close_without_asking()
    window.deleteLater()
