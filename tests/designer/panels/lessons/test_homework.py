from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from designer.document.lesson_session import lesson_session
from designer.panels.lessons.gradebook_dialog import GradebookDialog
from designer.panels.lessons.homework_dialog import HomeworkDialog
from engine.graph.notation import parse_notation
from engine.teaching.hand_ins import holds_hand_ins
from engine.teaching.lessons import FOLDER, read_lesson
from tests.support.window import click, drop_file, find, open_sample, said_by, set_training, settle


def reopen(qtbot, window, path):
    window.storage.new()
    assert not window.guide.isVisible()
    window.files.open_path(path)
    settle(qtbot, window.document)


def test_homework_is_set_done_in_two_sittings_and_marked(qtbot, window, files, tmp_path):
    document, guide, lesson = window.document, window.guide, tmp_path / "irises.nblesson"
    open_sample(qtbot, document)
    document.set_graph(parse_notation('["Input", "Dense(4, tanh)", "Output"]'), "")
    set_training(document, recipe="plain", epochs=20, learning_rate=0.05)
    window.commands["set_homework"].trigger()
    dialog = window.findChild(HomeworkDialog)
    for name, text in {"Title": "Irises", "Question": "Outputs?", "Answer 1": "one", "Answer 3": "three"}.items():
        QTest.keyClicks(find(dialog, name), text)
    dialog.score.setValue(80)
    dialog.show_me.click()
    click(dialog.save)
    settle(qtbot, document)
    assert "marked right" in dialog.problem.text.text()
    click(find(dialog, "Answer 3 is right"))
    files.append(lesson)
    click(dialog.save)
    settle(qtbot, document)

    window.storage.new()
    drop_file(window, lesson)
    settle(qtbot, document)
    assert len(document.graph.nodes) == 2 and "80%" in guide.task.text() and not window.storage.has_unsaved_work
    click(guide.solve)
    settle(qtbot, document)
    click(guide.forward)
    said = said_by(document)
    click(guide.forward)
    assert "your name" in said[-1]
    QTest.keyClicks(guide.student, "<b>Ann</b> Lee")
    files.append(tmp_path / "ann.nbproj")
    click(guide.forward)
    settle(qtbot, document)

    reopen(qtbot, window, tmp_path / "ann.nbproj")
    assert (guide.student.text(), guide.task.text()) == ("<b>Ann</b> Lee", "Outputs?")
    click(find(guide, "three"))
    assert window.isWindowModified()
    window.commands["save"].trigger()
    settle(qtbot, document)

    drop_file(window, tmp_path)
    settle(qtbot, document)
    marks = window.findChild(GradebookDialog)
    assert marks.table.cells.table[1][:4] == ["<b>Ann</b> Lee", "ann.nbproj", "2", "1"]
    files.append(tmp_path / "marks.csv")
    click(marks.save)
    settle(qtbot, document)
    assert "Ann" in (tmp_path / "marks.csv").read_text("utf-8")


def test_a_saved_lesson_resumes_at_its_step_until_it_is_left(qtbot, window, tmp_path):
    document, guide, path = window.document, window.guide, tmp_path / "lesson.nbproj"
    session, lesson = lesson_session(document), read_lesson(FOLDER / "3-xor", "en")
    question = next(number for number, step in enumerate(lesson.steps) if step.choice)
    session.begin(lesson)
    document.training.playback.set_pace(None)
    click(guide.solve)
    settle(qtbot, document)
    session.go_to(question)
    settle(qtbot, document)
    right = find(guide, session.words.choices[session.step.choice - 1])
    right.setFocus()
    QTest.keyClick(right, Qt.Key.Key_Space)
    assert window.focusWidget() is guide.forward
    window.storage.save(path)
    settle(qtbot, document)
    reopen(qtbot, window, path)
    assert (session.lesson, session.number, session.passed, session.shown) == (lesson, question, {0, question}, {0})
    assert session.has_its_data and not window.storage.has_unsaved_work
    click(guide.leave)
    window.storage.save(path)
    settle(qtbot, document)
    reopen(qtbot, window, path)
    assert session.lesson is None


def test_the_strip_keeps_its_height_between_steps(qtbot, window):
    session, heights = lesson_session(window.document), set()
    session.begin(read_lesson(next(FOLDER.glob("5-*")), "ru"))
    for number in range(len(session.lesson.steps)):
        for passed in (set(), {number}):
            session.passed = passed
            session.go_to(number)
            settle(qtbot, window.document)
            heights.add(window.guide.height())
    assert len(heights) == 1


def test_a_folder_of_pictures_with_a_project_in_it_is_still_data(tmp_path):
    (tmp_path / "mine.nbproj").touch()
    assert holds_hand_ins(tmp_path)
    (tmp_path / "cats").mkdir()
    (tmp_path / "cats" / "1.png").touch()
    assert not holds_hand_ins(tmp_path)
