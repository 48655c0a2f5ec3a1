"""The lesson in progress: its step, and whether the learner's work passes that step's check."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from designer.document.document import Document
from designer.document.exercises import reusing_earlier_run, set_exercise, source_of, train_anew
from designer.document.preferences import preferences
from engine.graph.notation import parse_notation
from engine.language import _
from engine.settings import with_values

if TYPE_CHECKING:
    from engine.model import Model
    from engine.teaching.checks import Marking
    from engine.teaching.exercises import Exercise
    from engine.teaching.lessons import Lesson, Step, StepWords


def lesson_session(document: Document) -> LessonSession:
    return document.findChild(LessonSession) or LessonSession(document)


def is_finished(lesson: Lesson) -> bool:
    return bool(preferences().value(f"lessons/{lesson.name}", False, bool))


class LessonSession(QObject):
    """A step that has been passed stays passed, so that the learner can go on experimenting."""

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.lesson: Lesson | None = None
        self.number = 0
        self.passed: set[int] = set()
        self.hint = ""
        self.marking: Marking | None = None
        self._exercise: Exercise | None = None
        self._earlier: list[Model] = []
        for signal in (document.run_changed, document.data_changed, document.graph_changed):
            signal.connect(self._mark)
        document.replaced.connect(self.leave)

    @property
    def step(self) -> Step:
        assert self.lesson
        return self.lesson.steps[self.number]

    @property
    def words(self) -> StepWords:
        assert self.lesson
        return self.lesson.words.steps[self.step.name]

    @property
    def has_its_data(self) -> bool:
        return self._exercise is not None and self._document.draft.source == source_of(self._exercise.data)

    def begin(self, lesson: Lesson) -> None:
        document = self._document
        had_work = document.draft.source is not None and document.draft.lent is None
        self.lesson, self.passed, self._exercise = lesson, set(), None
        self._earlier = [model for model in (document.model, *(run.model for run in document.runs)) if model]
        self.go_to(0)
        if had_work:
            document.tell(_("The lesson took the place of your data and network. Undo brings them back."))

    def go_to(self, number: int) -> None:
        assert self.lesson
        other_setup = self._exercise is None or self.lesson.setup_of(number) is not self.lesson.setup_of(self.number)
        self.number, self.hint, self.marking = number, "", None
        if other_setup:
            self.set_up()
        self._document.requested.emit(self.step.tab)
        self._mark()

    def set_up(self) -> None:
        assert self.lesson
        self._exercise = self.lesson.exercise(self.number)
        set_exercise(self._document, self._exercise, _("Set up the lesson"))

    def leave(self) -> None:
        self.lesson = self._exercise = None
        self._earlier = []
        self._document.jobs.cancel(self)
        self.changed.emit()

    def choose(self, choice: int) -> None:
        """`choice` counts from 1."""
        self._judge(choice == self.step.choice, _("Not that one. Have another look."))

    def answer(self, typed: str) -> None:
        if self.marking and not self.marking.missing:
            self._judge(self.marking.accepts(typed), _("That is not the number for your network. Work it out again."))

    def show_solution(self) -> None:
        """Does the step for the learner, as edits that can be undone."""
        solution, document = self.step.solution, self._document
        if solution is None or self._exercise is None:
            return
        graph = parse_notation(solution.network) if solution.network else self._exercise.graph
        settings = with_values(self._exercise.settings, solution.settings)
        solved = replace(self._exercise, graph=graph, settings=settings)
        with document.explaining():
            solved = reusing_earlier_run(document, solved) if solution.reuse else solved
            set_exercise(document, solved, _("Show the solution"))
            if solution.weights:
                self._set_weights(solved, solution.weights)
            else:
                train_anew(document)

    def _set_weights(self, exercise: Exercise, weights: tuple[float, ...]) -> None:
        from engine.teaching.checks import model_by_hand

        document = self._document
        document.jobs.start(
            "",
            lambda report: model_by_hand(exercise, weights),
            lambda model: document.edit_model(model, _("Show the solution")),
        )

    def _mark(self) -> None:
        document = self._document
        document.jobs.cancel(self)
        if self.lesson is None:
            return
        check, dataset, trained = self.step.check, document.dataset, document.run is not None
        if not self.has_its_data:
            self.hint = _("This is not the lesson's data. Reset the step to bring it back.")
        elif check and dataset and document.data.ready:
            from engine.teaching.checks import mark

            model = None if document.model in self._earlier else document.model
            canvas = document.network
            document.jobs.start("", lambda report: mark(check, model, trained, dataset, canvas), self._marked, key=self)
        else:
            self.hint = document.data.problem
        self.changed.emit()

    def _marked(self, marking: Marking) -> None:
        self.marking = marking
        self._judge(not marking.missing and marking.wanted is None, marking.missing)

    def _judge(self, right: bool, hint: str) -> None:
        self.hint = "" if right else hint
        if right and self.lesson:
            self.passed.add(self.number)
            if len(self.passed) == len(self.lesson.steps):
                preferences().setValue(f"lessons/{self.lesson.name}", True)
        self.changed.emit()
