"""The lesson in progress: its step, and whether the learner's work passes its check, and what the project keeps."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from PySide6.QtCore import QObject, Signal

from designer.document.document import Document
from designer.document.exercises import reusing_earlier_run, set_exercise, source_of, train_anew
from designer.document.preferences import preferences
from engine.errors import UserError
from engine.graph.notation import parse_notation
from engine.home import home
from engine.language import _, current_language
from engine.settings import with_values
from engine.teaching.hand_ins import HOMEWORK_KEY, LESSON_KEY

if TYPE_CHECKING:
    from engine.model import Model
    from engine.teaching.checks import Marking
    from engine.teaching.exercises import Exercise
    from engine.teaching.homework import Homework, Progress
    from engine.teaching.lessons import Lesson, Step, StepWords


def lesson_session(document: Document) -> LessonSession:
    return document.findChild(LessonSession) or LessonSession(document)


def own_lessons() -> Path:
    return home() / "lessons"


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
        self.shown: set[int] = set()
        """The steps at which "Show me" was used."""
        self.student = ""
        self._kept: Progress | None = None
        self.hint = ""
        self.marking: Marking | None = None
        self._exercise: Exercise | None = None
        self._earlier: list[Model] = []
        for signal in (document.run_changed, document.data_changed, document.graph_changed):
            signal.connect(self._mark)
        document.replaced.connect(self._resume)

    @property
    def step(self) -> Step:
        assert self.lesson
        return self.lesson.steps[self.number]

    @property
    def words(self) -> StepWords:
        assert self.lesson
        return self.lesson.words.steps[self.step.name]

    @property
    def homework(self) -> Homework | None:
        return getattr(self.lesson, "homework", None)

    @property
    def has_its_data(self) -> bool:
        return self._exercise is not None and self._document.draft.source == source_of(self._exercise.data)

    def begin(self, lesson: Lesson) -> None:
        document = self._document
        had_work = document.draft.source is not None and document.draft.lesson_override is None
        self.lesson, self._exercise, self._kept = lesson, None, None
        self.passed, self.shown, self.student = set(), set(), ""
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
        self._keep()
        self._document.requested.emit(self.step.tab)
        self._mark()

    def set_up(self) -> None:
        assert self.lesson
        self._exercise = self.lesson.exercise(self.number)
        set_exercise(self._document, self._exercise, _("Set up the lesson"))

    def leave(self) -> None:
        """Homework stays in the project, so that it can still be marked, and resumes when that is opened."""
        self._document.extras.pop(LESSON_KEY, None)
        self._end()

    def set_student(self, name: str) -> None:
        self.student = " ".join(name.split())
        self._keep()
        self.changed.emit()

    def _end(self) -> None:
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
        self.shown.add(self.number)
        self._keep()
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

    def _keep(self) -> None:
        """Puts the progress where Save finds it."""
        from engine.teaching.homework import Progress

        if (lesson := self.lesson) is None:
            return
        progress = Progress(
            lesson.name,
            lesson.folder.parent == own_lessons(),
            self.number,
            tuple(sorted(self.passed)),
            tuple(sorted(self.shown)),
            tuple(run.id for run in self._document.runs if run.model in self._earlier),
            self.student,
            self.homework,
        )
        if progress != self._kept:
            self._kept, key = progress, HOMEWORK_KEY if self.homework else LESSON_KEY
            self._document.extras[key] = msgspec.to_builtins(progress, str_keys=True)

    def _resume(self) -> None:
        """Goes on with the lesson that the project was saved in. Its data and network stay as they were saved."""
        document = self._document
        self._end()
        if (saved := _saved_lesson(document)) is None:
            return
        self.lesson, progress = saved
        steps = range(len(self.lesson.steps))
        self.number, self.hint, self.marking = min(progress.step, steps[-1]), "", None
        self.passed, self.shown = set(progress.passed).intersection(steps), set(progress.shown).intersection(steps)
        self.student, self._kept = progress.student, progress
        self._earlier = [run.model for run in document.runs if run.id in progress.earlier]
        self._exercise = self.lesson.exercise(self.number)
        document.requested.emit(self.step.tab)
        self._mark()

    def _is_as_set(self) -> bool:
        """Whether homework is being done on the rows, columns and target that its teacher will mark it on."""
        if self.homework is None:
            return True
        own, given = self._document.data_settings, self.homework.data_settings
        same = all(getattr(own, name) == getattr(given, name) for name in ("targets", "task", "split", "labels"))
        return same and set(given.ignored) <= set(own.ignored) and set(own.included) <= set(given.included)

    def _learners_model(self) -> Model | None:
        model, homework = self._document.model, self.homework
        if homework and model and model.origin and model.origin.split != homework.data_settings.split.taken_literally():
            return None
        return None if model in self._earlier else model

    def _mark(self) -> None:
        document = self._document
        document.jobs.cancel(self)
        if self.lesson is None:
            return
        check, dataset, trained = self.step.check, document.dataset, document.run is not None
        if not self.has_its_data:
            self.hint = _("This is not the lesson's data. Reset the step to bring it back.")
        elif not self._is_as_set():
            self.hint = _(
                "The homework is marked on its own columns and split. Undo your change to them, or reset the step."
            )
        elif check and dataset and document.data.ready:
            from engine.teaching.checks import mark

            model = self._learners_model()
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
            self._keep()
            if len(self.passed) == len(self.lesson.steps) and not self.homework:
                preferences().setValue(f"lessons/{self.lesson.name}", True)
        self.changed.emit()


def _saved_lesson(document: Document) -> tuple[Lesson, Progress] | None:
    extras = document.extras
    if extras.keys().isdisjoint((LESSON_KEY, HOMEWORK_KEY)):
        return None
    from engine.teaching.homework import as_lesson, progress_in
    from engine.teaching.lessons import FOLDER, read_lesson

    if progress := progress_in(extras, LESSON_KEY):
        # The name comes from a file, so it is only looked for among the lessons, and never made into a path.
        folders = (own_lessons() if progress.is_own else FOLDER).glob("*")
        with suppress(UserError):
            if folder := next((one for one in folders if one.name == progress.lesson), None):
                return read_lesson(folder, current_language()), progress
        words = _("This project was saved in the lesson {name}, which cannot be opened here.")
        document.complain(words.format(name=progress.lesson))
    progress = progress_in(extras, HOMEWORK_KEY)
    return (as_lesson(progress.homework), progress) if progress and progress.homework else None
