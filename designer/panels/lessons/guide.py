"""The strip above the workspace that holds a lesson's step, so that it stays in view in every tab."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLineEdit, QWidget

from designer.document.document import Document
from designer.document.lesson_session import lesson_session
from designer.look.theme import MEDIUM, SMALL, TINY
from designer.widgets.buttons import button, tool_button
from designer.widgets.labels import ElidedLabel, IconLabel, label, named, set_role
from designer.widgets.layouts import clear, column, holding, row
from engine.language import _

TITLE_WIDTH, LONGEST_NAME = 150, 100
GAP = TINY + 2


class LessonGuide(QFrame):
    """It is empty and hidden until a lesson begins, so that it costs the window's start nothing."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._session = document, lesson_session(document)
        self._asked: object = None
        self._measured: object = None
        self._session.changed.connect(self._show)
        self.hide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._session.lesson and self.layout():
            self._keep_height()

    def _build(self) -> None:
        lessons = self._session
        self.title, self.place = label(role="heading", wrap=True), ElidedLabel(role="muted")
        self.title.setFixedWidth(TITLE_WIDTH)
        self.task, self.result, self._icon = label(wrap=True), label(wrap=True), IconLabel("mdi6.timer-sand")
        self.answers = QHBoxLayout()
        self.student = named(QLineEdit(placeholderText=_("Your name"), maxLength=LONGEST_NAME), _("Your name"))
        self.student.setFixedWidth(TITLE_WIDTH)
        self.student.textEdited.connect(lessons.set_student)
        self.reset = tool_button("mdi6.restore", _("Reset the step"), lessons.set_up)
        self.solve = button(_("Show me"), lessons.show_solution)
        self.back = tool_button("mdi6.chevron-left", _("Previous step"), lambda: lessons.go_to(lessons.number - 1))
        self.skip = tool_button("mdi6.chevron-right", _("Skip this step"), self._go_on)
        self.forward = button(_("Next"), self._go_on, primary=True)
        self.leave = tool_button("mdi6.close", _("Leave the lesson"), lessons.leave)
        feedback = row(self.answers, self._icon, self.result, gap=GAP, grow=self.result)
        feedback.addStrut(self.solve.sizeHint().height())
        self._words = holding(column(None, self.task, feedback, None, gap=2))
        controls = row(self.reset, self.solve, self.back, self.skip, self.forward, self.leave, gap=TINY)
        # The words get the same width at every step, so that their height can be known for all of them.
        self._controls = holding(controls)
        controls.insertStretch(0)
        heading = column(self.title, self.place, gap=0)
        heading.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        layout = row(heading, self.student, self._words, self._controls, gap=MEDIUM, grow=self._words)
        layout.setContentsMargins(MEDIUM, TINY + 2, SMALL, TINY)
        self.setLayout(layout)
        self.setStyleSheet("LessonGuide { border-radius: 0; }")

    def _show(self) -> None:
        lessons, lesson = self._session, self._session.lesson
        if lesson is None:
            self._asked = None  # The next lesson may have an equal step with other answers.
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
        self.forward.setText(self._last_word() if last else _("Next"))
        self.forward.setAccessibleName(self.forward.text())
        self.forward.setEnabled(passed or (last and lessons.homework is not None))
        self.student.setVisible(lessons.homework is not None)
        if self.student.text().split() != lessons.student.split():
            self.student.setText(lessons.student)
        if self._asked != (lessons.step, passed):
            if passed and self._asked == (lessons.step, False) and self.answers.count():
                self.forward.setFocus()
            self._asked = lessons.step, passed
            clear(self.answers)
            if not passed:
                self._ask()
        self.show()
        self._keep_height()

    def _last_word(self) -> str:
        return _("Hand in…") if self._session.homework else _("Finish")

    def _keep_height(self) -> None:
        """That of the lesson's tallest step, so that nothing below moves from one step to the next."""
        lesson, layout, metrics = self._session.lesson, self.layout(), self.fontMetrics()
        assert lesson and layout
        if self._measured == (lesson, self.width()):
            return
        self._measured = lesson, self.width()
        forward = max(button(text, primary=True).sizeHint().width() for text in (_("Next"), self._last_word()))
        self.forward.setFixedWidth(forward)
        tools: list[QWidget] = [self.reset, self.back, self.skip, self.leave]
        tools += [self.solve] if any(step.solution for step in lesson.steps) else []
        self._controls.setFixedWidth(forward + sum(one.sizeHint().width() + TINY for one in tools))
        layout.activate()
        width, probe = self._words.width(), label(wrap=True)

        def height(text: str, room: int) -> int:
            probe.setText(text)
            return probe.heightForWidth(room)

        least = max(self.solve.sizeHint().height(), 2 * metrics.lineSpacing())
        self._words.setMinimumHeight(
            max(
                height(words.task, width) + TINY + max(least, height(words.done, width - self._icon.width() - GAP))
                for words in lesson.words.steps.values()
            )
        )

    def _ask(self) -> None:
        lessons = self._session
        for number, choice in enumerate(lessons.words.choices if lessons.step.choice else (), 1):
            self.answers.addWidget(button(choice, partial(lessons.choose, number)))
        if lessons.step.check and lessons.step.check.asks:
            typed = named(QLineEdit(placeholderText=_("Your answer")), _("Your answer"))
            typed.setFixedWidth(110)
            typed.returnPressed.connect(lambda: lessons.answer(typed.text()))
            self.answers.addWidget(typed)
            self.answers.addWidget(button(_("Check"), typed.returnPressed.emit))

    def _go_on(self) -> None:
        lessons = self._session
        if lessons.lesson and lessons.number + 1 < len(lessons.lesson.steps):
            lessons.go_to(lessons.number + 1)
        elif lessons.homework and not lessons.student:
            self.student.setFocus()
            self._document.complain(_("Type your name first, so that your teacher knows whose work this is."))
        elif lessons.homework:
            self._document.requested.emit("save_as")
        else:
            lessons.leave()
            self._document.requested.emit("lessons")
