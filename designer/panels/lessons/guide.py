"""The strip above the workspace that holds a lesson's step, so that it stays in view in every tab."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLineEdit

from designer.document.document import Document
from designer.document.lesson_session import lesson_session
from designer.look.theme import MEDIUM, SMALL, TINY
from designer.widgets.buttons import button, tool_button
from designer.widgets.labels import ElidedLabel, IconLabel, label, named, set_role
from designer.widgets.layouts import clear, column, row
from engine.language import _

TITLE_WIDTH = 150


class LessonGuide(QFrame):
    """It is empty and hidden until a lesson begins, so that it costs the window's start nothing."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._course = document, lesson_session(document)
        self._asked: object = None
        self._course.changed.connect(self._show)
        self.hide()

    def _build(self) -> None:
        lessons = self._course
        self.title, self.place = label(role="heading", wrap=True), ElidedLabel(role="muted")
        self.title.setFixedWidth(TITLE_WIDTH)
        self.task, self.result, self._icon = label(wrap=True), label(wrap=True), IconLabel("mdi6.timer-sand")
        self.answers = QHBoxLayout()
        self.reset = tool_button("mdi6.restore", _("Reset the step"), lessons.set_up)
        self.solve = button(_("Show me"), lessons.show_solution)
        self.back = tool_button("mdi6.chevron-left", _("Previous step"), lambda: lessons.go_to(lessons.number - 1))
        self.skip = tool_button("mdi6.chevron-right", _("Skip this step"), self._go_on)
        self.forward = button(_("Next"), self._go_on, primary=True)
        self.leave = tool_button("mdi6.close", _("Leave the lesson"), lessons.leave)
        outcome = row(self.answers, self._icon, self.result, gap=TINY + 2, grow=self.result)
        outcome.addStrut(self.solve.sizeHint().height())
        words = column(self.task, outcome, gap=2)
        controls = row(self.reset, self.solve, self.back, self.skip, self.forward, self.leave, gap=TINY)
        heading = column(self.title, self.place, gap=0)
        heading.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        layout = row(heading, words, controls, gap=MEDIUM, grow=words)
        layout.setContentsMargins(MEDIUM, TINY + 2, SMALL, TINY)
        self.setLayout(layout)
        self.setStyleSheet("LessonGuide { border-radius: 0; }")

    def _show(self) -> None:
        lessons, lesson = self._course, self._course.lesson
        if lesson is None:
            self.hide()
            return
        if self.layout() is None:
            self._build()
        passed, last = lessons.number in lessons.passed, lessons.number == len(lesson.steps) - 1
        set_role(self, "good" if passed else "note", "tone")
        self.title.setText(lesson.words.title)
        self.place.setText(_("Step {number} of {count}").format(number=lessons.number + 1, count=len(lesson.steps)))
        self.task.setText(lessons.words.task)
        self.result.setText(lessons.words.done if passed else lessons.hint)
        set_role(self.result, "good" if passed else "muted")
        self._icon.set_icon(*(("mdi6.check-circle", "good") if passed else ("mdi6.progress-question", "muted")))
        self._icon.setVisible(bool(self.result.text()))
        self.solve.setVisible(lessons.step.solution is not None and not passed)
        self.back.setEnabled(lessons.number > 0)
        self.skip.setEnabled(not last)
        self.forward.setText(_("Finish") if last else _("Next"))
        self.forward.setAccessibleName(self.forward.text())
        self.forward.setEnabled(passed)
        if self._asked != (lessons.step, passed):
            self._asked = lessons.step, passed
            clear(self.answers)
            if not passed:
                self._ask()
        self.show()

    def _ask(self) -> None:
        lessons = self._course
        for number, choice in enumerate(lessons.words.choices if lessons.step.choice else (), 1):
            self.answers.addWidget(button(choice, partial(lessons.choose, number)))
        if lessons.step.check and lessons.step.check.asks:
            typed = named(QLineEdit(placeholderText=_("Your answer")), _("Your answer"))
            typed.setFixedWidth(110)
            typed.returnPressed.connect(lambda: lessons.answer(typed.text()))
            self.answers.addWidget(typed)
            self.answers.addWidget(button(_("Check"), typed.returnPressed.emit))

    def _go_on(self) -> None:
        lessons = self._course
        if lessons.lesson and lessons.number + 1 < len(lessons.lesson.steps):
            lessons.go_to(lessons.number + 1)
        else:
            lessons.leave()
            self._document.requested.emit("lessons")
