"""Saves the document as a project and opens one, and knows whether there is unsaved work."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from PySide6.QtCore import QObject, Signal

from designer.document.data_link import DataLink
from designer.document.document import Document
from designer.document.draft import Draft, LessonOverride, Source
from designer.document.exercises import as_reopened
from designer.document.lesson_session import lesson_session
from designer.document.preferences import remember_file
from designer.document.state import new_draft
from engine.filesystem import refuse_overwriting
from engine.language import _
from engine.progress import ProgressCallback
from engine.teaching.hand_ins import HOMEWORK_KEY, LESSON_KEY
from engine.training.history import History
from engine.training.recipe import TrainingSettings

if TYPE_CHECKING:
    from engine.evaluation.run import Run
    from engine.files.project_file import Project
    from engine.files.shared_arrays import ArrayFolder
    from engine.model import Model
    from engine.teaching.homework import Homework


@dataclass(frozen=True)
class Contents:
    """The document at one moment. Nothing in it changes, so a worker can write it while the user goes on."""

    draft: Draft
    runs: tuple[Run, ...]
    run: Run | None
    model: Model | None
    extras: dict[str, Any]

    def write(self, path: Path, digest: str, outside: ArrayFolder | None = None) -> None:
        from engine.files.project_file import Project, save_project

        draft, source = self.draft, self.draft.source or Source()
        refuse_overwriting(path, source.path)
        project = Project(
            graph=draft.graph,
            settings=draft.settings,
            data_settings=draft.data_settings,
            data_path=source.path,
            data_digest=digest,
            pasted=source.pasted,
            runs=self.runs,
            current_run=self.run.id if self.run else None,
            model=None if self.run else self.model,
            start=draft.start,
            extras=self.extras,
        )
        save_project(project, path, outside)


class Storage(QObject):
    changed = Signal()
    """The name, or anything that a save would write."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.link = DataLink(document)
        self.path: Path | None = None
        self._began = 0
        self._saved: Contents | None = self.contents()
        for signal in (document.undo_stack.indexChanged, document.run_changed, document.training.phase_changed):
            signal.connect(self._announce)
        lesson_session(document).changed.connect(self._announce)

    @property
    def name(self) -> str:
        named, lesson = self.path or self._document.data.path, lesson_session(self._document)
        if lesson.homework and not named:
            return " - ".join(filter(None, (lesson.student, lesson.homework.title)))
        return named.stem if named else _("Untitled")

    @property
    def has_unsaved_work(self) -> bool:
        """A file that was only opened, or a model that was only imported, is not work."""
        if self._document.training.active or self._document.jobs.wrap_ups:
            return True
        now = self.contents()
        return now != self._saved and (self.path is not None or not self._only_opened(now))

    @property
    def displaced(self) -> bool:
        """Whether an exercise has taken the place of the design and the data that the project file holds."""
        was_exercise = self._saved is not None and self._saved.draft.lesson_override is not None
        return self.path is not None and self._document.draft.lesson_override is not None and not was_exercise

    def contents(self) -> Contents:
        document = self._document
        return Contents(document.draft, document.runs, document.run, document.model, deepcopy(document.extras))

    def new(self) -> None:
        self._document.jobs.cancel(self)
        self._document.reset(new_draft())
        self._begin(None, "")

    def open(self, path: Path) -> None:
        def done(project: Project) -> None:
            self.show(project, path.absolute())
            remember_file(path)

        self.read(path, done)

    def open_homework(self, path: Path) -> None:
        """Begins a new project with it."""

        def work(report: ProgressCallback) -> Homework:
            from engine.teaching.homework import load_homework

            return load_homework(path)

        def done(homework: Homework) -> None:
            from engine.teaching.homework import as_lesson

            document = self._document
            self.new()
            lesson_session(document).begin(as_lesson(homework))
            document.training.playback.set_pace(None)
            document.undo_stack.clear()
            self._saved = self.contents()
            self.changed.emit()
            document.tell(_("Type your name and work towards the goal. You can save the project and go on later."))

        self._document.jobs.start(_("Opening {name}…").format(name=path.name), work, done, key=self)

    def read(
        self, path: Path, done: Callable[[Project], object], load: Callable[[Path], Project] | None = None
    ) -> None:
        def work(report: ProgressCallback) -> Project:
            from engine.files.project_file import load_project

            return (load or load_project)(path)

        self._document.jobs.start(_("Opening {name}…").format(name=path.name), work, done, key=self)

    def show(self, project: Project, path: Path | None, saved: bool = True) -> None:
        """Put `project` in the document's place. `path` is where Save writes."""
        document = self._document
        source = Source(project.data_path, project.pasted) if project.data_path or project.pasted else None
        draft = Draft(project.graph, project.settings, project.data_settings, source, project.start)
        if project.extras.keys() & {LESSON_KEY, HOMEWORK_KEY}:
            draft = replace(draft, lesson_override=LessonOverride(TrainingSettings()))
        document.reset(as_reopened(draft))
        document.extras = dict(project.extras)
        document.set_runs(project.runs, project.run)
        if project.model:
            document.set_model(project.model)
        self._begin(path, project.data_digest, saved)

    def save(self, path: Path, then: Callable[[], object] | None = None) -> None:
        """`then` is called only if the file was written."""
        contents, digest, began = self.contents(), self.link.digest, self._began

        def done(nothing: None) -> None:
            if began == self._began:  # Or else another project is open by now.
                self.path, self._saved = path.absolute(), contents
                self.changed.emit()
            remember_file(path)
            self._document.tell(_("Saved {name}.").format(name=path.name))
            if then:
                then()

        title = _("Saving {name}…").format(name=path.name)
        self._document.jobs.start(title, lambda report: contents.write(path, digest), done, key=self, must_finish=True)

    def _begin(self, path: Path | None, digest: str, saved: bool = True) -> None:
        self.path, self._saved = path, self.contents() if saved else None
        self._began += 1
        self.link.expect(digest)
        self._document.replaced.emit()
        self.changed.emit()

    def _only_opened(self, now: Contents) -> bool:
        fresh = new_draft()
        as_opened = now.draft.untouched if now.model is None else now.model.graph == now.draft.graph
        pasted = now.draft.source is not None and now.draft.source.path is None
        edited = now.model in self._document.set_by_hand
        defaults = (now.draft.settings, now.draft.data_settings) == (fresh.settings, fresh.data_settings)
        return self._saved is not None and as_opened and defaults and not (now.runs or pasted or edited)

    def _announce(self) -> None:
        self.changed.emit()


class InterruptedRun(QObject):
    """Waits for the restored document's plan. Without the same data, the weights stay as a plain model."""

    def __init__(self, document: Document, curves: object) -> None:
        super().__init__(document)
        self._document, self._draft, self._model = document, document.draft, document.model
        self._history = msgspec.structs.replace(msgspec.convert(curves, History), ending="stopped")
        document.plan_changed.connect(self._score)

    def _score(self) -> None:
        from engine.evaluation.run import make_run

        document, model, history = self._document, self._model, self._history
        if (plan := document.plan) is None:
            return
        document.plan_changed.disconnect(self._score)
        self.deleteLater()
        if model and document.draft is self._draft and model.origin == plan.origin:
            document.jobs.start(
                _("Scoring the restored weights…"),
                lambda report: make_run(plan, model, history, report),
                lambda run: document.set_run(run) if document.model is model else document.add_run(run),
            )
