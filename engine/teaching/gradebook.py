"""Marks a folder of students' projects. Scores come from their weights, on the teacher's data and split."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from engine.data.dataset import Dataset
from engine.data.table import list_some
from engine.data.writing import write_table
from engine.encoders.transform import input_names
from engine.errors import UserError
from engine.evaluation.assessment import PARTS, Part
from engine.evaluation.evaluate import predict_splits
from engine.files.project_file import Project, load_project
from engine.language import N_, _, folded
from engine.model import Model
from engine.progress import ProgressCallback, ignore
from engine.teaching.checks import mark
from engine.teaching.hand_ins import HOMEWORK_KEY, find_projects
from engine.teaching.homework import Homework, Progress, as_lesson, progress_in
from engine.training.warm_start import origin_of

LONGEST_NAME = 100
_ACCURACY = {
    "training": N_("Training accuracy"),
    "validation": N_("Validation accuracy"),
    "control": N_("Control accuracy"),
}
_R_SQUARED = {"training": N_("Training R²"), "validation": N_("Validation R²"), "control": N_("Control R²")}


@dataclass(frozen=True)
class Grade:
    """Steps count from 1. `shown` are those at which "Show me" was used. A score is the accuracy, or else R²."""

    file: str
    student: str = ""
    passed: tuple[int, ...] = ()
    shown: tuple[int, ...] = ()
    scores: dict[Part, float] = field(default_factory=dict)
    note: str = ""


@dataclass(frozen=True)
class Gradebook:
    title: str
    steps: int
    classifies: bool
    parts: tuple[Part, ...]
    grades: tuple[Grade, ...]

    @property
    def frame(self) -> pl.DataFrame:
        grades, titles = self.grades, _ACCURACY if self.classifies else _R_SQUARED
        scores = [
            pl.Series(_(titles[part]), [grade.scores.get(part) for grade in grades], pl.Float64).round(4)
            for part in self.parts
        ]
        return pl.DataFrame(
            [
                pl.Series(_("Student"), [grade.student for grade in grades]),
                pl.Series(_("File"), [grade.file for grade in grades]),
                pl.Series(_("Steps passed, of {count}").format(count=self.steps), [len(one.passed) for one in grades]),
                pl.Series(_("“Show me” at step"), [", ".join(map(str, grade.shown)) for grade in grades]),
                *scores,
                pl.Series(_("Note"), [grade.note for grade in grades]),
            ]
        )

    def as_text(self) -> list[list[str]]:
        """The header, then a line for each project."""

        def text(cell: object) -> str:
            if isinstance(cell, float):
                return f"{cell:.1%}" if self.classifies else f"{cell:.3f}"
            return "" if cell is None else str(cell)

        frame = self.frame
        return [frame.columns, *([text(cell) for cell in line] for line in frame.rows())]

    def save(self, path: Path) -> None:
        write_table(self.frame, path)


def mark_folder(folder: Path, homework: Homework, report: ProgressCallback = ignore) -> Gradebook:
    """A project that cannot be marked gets a note in its row. No path that a project names is read."""
    paths = find_projects(folder)
    if not paths:
        raise UserError(_("{name} holds no projects. Put the students' .nbproj files in it.").format(name=folder))
    dataset, grades = homework.dataset(), []
    for done, path in enumerate(paths):
        report(done / len(paths))
        grade = Grade(_one_line(path.relative_to(folder).as_posix()))
        try:
            grades.append(_mark_project(grade, load_project(path), homework, dataset))
        except UserError as error:
            grades.append(replace(grade, note=_one_line(str(error))))
        except Exception:  # Whatever one file does, the rest of the class is still marked.
            grades.append(replace(grade, note=_("This project could not be marked. Ask for another copy.")))
    grades.sort(key=lambda grade: (not grade.student, folded(grade.student)))
    parts = tuple(part for part in PARTS if len(getattr(dataset.split, part)))
    classifies = homework.data_settings.task == "classification"
    return Gradebook(homework.title, len(as_lesson(homework).steps), classifies, parts, tuple(grades))


def _mark_project(grade: Grade, project: Project, homework: Homework, dataset: Dataset) -> Grade:
    progress = progress_in(project.extras, HOMEWORK_KEY) or Progress()
    is_ours = progress.homework == homework
    model, note = _best_model(project, homework, dataset)
    splits = predict_splits(model, dataset) if model else {}
    # Only the answer to the question is taken from the student's record.
    passed = {1: not note, 2: is_ours and homework.question is not None and 1 in progress.passed}
    notes = ["" if is_ours else _("It was not made from this lesson file."), note]
    return replace(
        grade,
        student=_one_line(progress.student)[:LONGEST_NAME],
        passed=tuple(step for step, is_passed in passed.items() if is_passed),
        shown=(1,) if 0 in progress.shown else (),
        scores={part: float(predicted.scores().headline) for part, predicted in splits.items()},
        note=" ".join(filter(None, notes)),
    )


def _best_model(project: Project, homework: Homework, dataset: Dataset) -> tuple[Model | None, str]:
    """The current model or else the latest that meets the goal. If none does, the nearest and what it lacks."""
    models: Sequence[Model] = list(
        dict.fromkeys(filter(None, [project.current_model, *(run.model for run in reversed(project.runs))]))
    )
    found: list[tuple[Model | None, str]] = []
    for model in models:
        if _learned_from(model, dataset):
            trained = model is not project.model
            note = _leak(model, dataset) or mark(homework.goal, model, trained, dataset).missing
            if not note:
                return model, ""
            found.append((model, note))
    nothing = _("It was trained on other data, or for another target.") if models else _("It has no trained network.")
    return found[0] if found else (None, nothing)


def _learned_from(model: Model, dataset: Dataset) -> bool:
    origin, wanted = model.origin, (dataset.table.digest, dataset.named_task, dataset.targets)
    return origin is not None and (origin.digest, origin.task, origin.targets) == wanted


def _leak(model: Model, dataset: Dataset) -> str:
    """Why the model may know answers that it should not, if there is a reason."""
    assert model.origin
    if model.origin.split != origin_of(dataset, None).split:
        return _("It was trained on another split, so these scores may flatter it.")
    allowed = {*dataset.inputs, *dataset.constants}
    if extra := [name for name in input_names(model.schema, dataset.table) if name not in allowed]:
        return _("It uses columns that were left out: {names}.").format(names=list_some(extra))
    if model.origin.saw_other_data:
        return _("Its weights began on other data, so these scores may flatter it.")
    return ""


def _one_line(text: str) -> str:
    """A file's name may hold bytes that are no letters, which a table cannot."""
    return " ".join(text.encode(errors="replace").decode().split())
