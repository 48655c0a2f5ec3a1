"""The random walk's moves for the classroom. Each takes the steps that chance alone would seldom string together."""

import shutil

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from designer.document.lesson_session import lesson_session
from designer.panels.inside.learning_page import VIEW_NAMES
from designer.panels.inside.worked_view import WorkedView
from designer.panels.lessons.homework_dialog import HomeworkDialog
from designer.panels.lessons.panel import LessonCard
from tests.support import poking
from tests.support.window import drop_file

STUDENTS = ("Ann Lee", "<b>Bob</b>", "=1+1", " ")


class ClassroomMoves:
    def __init__(self, walk):
        self.walk, self.chance, self.hand_ins = walk, walk.chance, walk.folder / "hand-ins"
        self.hand_ins.mkdir()
        self.weights = {
            self.see_how_it_learns: 3,
            self.play: 1,
            self.begin_a_lesson: 0.5,
            self.use_the_guide: 3,
            self.set_homework: 0.6,
            self.open_homework: 0.6,
            self.hand_in: 0.8,
            self.resume_homework: 0.5,
            self.mark_homework: 0.5,
        }

    def see_how_it_learns(self):
        self.walk.document.requested.emit(f"inside/{(view := self.chance.choice(VIEW_NAMES))}")
        self.walk.come_to_rest()
        page = self.walk.panel("inside").learning
        self.walk.done[f"views: {view}"] += any(
            each.isVisible() and each.unsuited.isHidden() for each in page.findChildren(WorkedView)
        )
        return view, self._poke(page, 4)

    def play(self):
        return self._poke(self.walk.panel("play"), 3)

    def begin_a_lesson(self):
        card = self.chance.choice(self.walk.panel("lessons").findChildren(LessonCard))
        name = card.accessibleName()
        card.click()
        return name

    def use_the_guide(self):
        return poking.use_a_control(self.chance, self.walk.window.guide, self.walk.used)

    def set_homework(self):
        self.walk.come_to_rest()
        self.walk.command("set_homework")
        if (dialog := self.walk.window.findChild(HomeworkDialog)) is None or dialog.isHidden():
            return None
        QTest.keyClicks(dialog.title, "Homework")
        dialog.show_me.setChecked(self.chance.random() < 0.7)
        if self.chance.random() < 0.5:
            for field in dialog.findChildren(QLineEdit):
                if field.placeholderText():
                    QTest.keyClicks(field, field.accessibleName())
            self.chance.choice(dialog.choices)[0].click()
        told = poking.use_a_control(self.chance, dialog, self.walk.used)
        if dialog.isVisible():
            dialog.save.click()
            self.walk.wait_for_jobs()
        return told

    def open_homework(self):
        if lessons := sorted(self.walk.folder.glob("*.nblesson")):
            drop_file(self.walk.window, lesson := self.chance.choice(lessons))
            shutil.copy(lesson, self.hand_ins / "given.nblesson")
            self.walk.come_to_rest()
            return self.hand_in()
        return self.set_homework()

    def hand_in(self):
        window = self.walk.window
        if lesson_session(window.document).homework is None:
            return None
        if window.guide.solve.isVisible() and self.chance.random() < 0.5:
            window.guide.solve.click()
            self.walk.come_to_rest(patience=1)
        if self.walk.window is window:
            window.guide.student.selectAll()
            QTest.keyClicks(window.guide.student, name := self.chance.choice(STUDENTS))
            self.walk.next_file = self.hand_ins / f"{STUDENTS.index(name)}.nbproj"
            self.walk.done["hand-ins"] += 1
        return self.walk.command("save_as")

    def resume_homework(self):
        if projects := sorted(self.hand_ins.glob("*.nbproj")):
            drop_file(self.walk.window, self.chance.choice(projects))
            self.walk.come_to_rest()
            self.walk.done["resumed homework"] += lesson_session(self.walk.document).homework is not None

    def mark_homework(self):
        if self.chance.random() < 0.5:
            self.walk.command("mark_homework")
        elif any(self.hand_ins.iterdir()):
            drop_file(self.walk.window, self.hand_ins)
        self.walk.come_to_rest()

    def _poke(self, area, times):
        gestures = self.chance.choices((poking.use_a_control, poking.point_at_a_view), (2, 1), k=times)
        return [gesture(self.chance, area, self.walk.used) for gesture in gestures]
