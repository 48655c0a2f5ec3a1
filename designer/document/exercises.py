"""Puts a teaching exercise in the document, as one step that Undo takes back."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt

from designer.document.document import Document
from designer.document.draft import Draft, LessonOverride, Source
from designer.document.playback import WATCHING_PACE
from engine.errors import UserError
from engine.graph.subgraphs import cut_points
from engine.language import _
from engine.teaching.exercises import Exercise, with_trained_blocks
from engine.teaching.toys import from_text
from engine.training.recipe import TrainingSettings


def source_of(data: Path | str | None) -> Source | None:
    return None if data is None else Source(data) if isinstance(data, Path) else Source(pasted=data, is_exercise=True)


def set_exercise(document: Document, exercise: Exercise, text: str, gesture: object = None) -> None:
    """A run in progress stops and keeps its best weights, since it no longer learns what is on show."""
    draft, session = document.draft, document.training
    session.stop()
    if draft.lesson_override is None and session.playback.pace is None:
        session.playback.set_pace(WATCHING_PACE)
    lesson_override = draft.lesson_override or LessonOverride(draft.settings, own_source=draft.source)
    if exercise.graph is not draft.graph:
        lesson_override = replace(lesson_override, graph=exercise.graph)
    draft = replace(
        draft, source=source_of(exercise.data), data_settings=exercise.data_settings, lesson_override=lesson_override
    )
    draft = replace(draft, graph=exercise.graph, settings=exercise.settings, start=exercise.start, untouched=False)
    document.edit(draft, text, gesture)


def reusing_earlier_run(document: Document, exercise: Exercise) -> Exercise:
    """With the trained blocks of the latest run that learned from other data of the same shape."""
    table, context = document.table, document.context
    for model in (run.model for run in reversed(document.runs)):
        is_other = table and model.origin and model.origin.digest != table.digest
        if is_other and context and model.context.input_shapes == context.input_shapes and cut_points(model.network):
            return with_trained_blocks(exercise, model)
    raise UserError(_("There is no trained network to take blocks from. Go back a step and train one."))


def as_reopened(draft: Draft) -> Draft:
    """A saved project of unscaled points is still an exercise, whose settings must not reach a real table."""
    points = from_text(draft.source.pasted) if draft.source and draft.settings.scaling == "none" else None
    if points is None or draft.source is None:
        return draft
    override = LessonOverride(TrainingSettings(), draft.graph)
    return replace(draft, source=source_of(draft.source.pasted), lesson_override=override)


def train_anew(document: Document) -> None:
    """Train as soon as the run that an exercise stopped has ended."""
    session = document.training
    if session.active:
        session.ended.connect(session.train, Qt.ConnectionType.SingleShotConnection)
    else:
        session.train()
