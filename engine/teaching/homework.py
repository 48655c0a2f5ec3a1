"""Homework: a lesson in one .nblesson file, which carries its data and names no path."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from engine.data.choices import DataSettings, Task
from engine.data.dataset import Dataset
from engine.data.prepare import prepare_dataset
from engine.data.table import ReadOptions, Table
from engine.errors import UserError
from engine.files.container import Damaged, read_container, reading, write_container
from engine.graph.notation import parse_notation, write_notation
from engine.language import N_, _
from engine.teaching.exercises import Exercise
from engine.teaching.lessons import Check, Lesson, Setup, Solution, Step, StepWords, Words
from engine.training.recipe import TrainingSettings

if TYPE_CHECKING:
    from engine.graph.graph import Graph

BARE_NETWORK = '["Input", "Output"]'
# A student's project holds the data twice, and must stay within the container's limit.
MOST_DATA_MEGABYTES = 10
# The answers stand side by side in the lesson strip, on a small screen too.
LONGEST_TITLE, LONGEST_TASK, LONGEST_CHOICE, MOST_CHOICES = 60, 400, 20, 4
GOALS = {
    "training": N_("Goal: {score} on the training rows."),
    "validation": N_("Goal: {score} on the validation rows."),
    "control": N_("Goal: {score} on the control rows."),
}


class Question(Struct, frozen=True):
    """`right` is the right one of `choices`, counted from 1."""

    text: str
    choices: tuple[str, ...]
    right: int


class Homework(Struct, frozen=True):
    """`data` is a table as text. `network` is where students start, and `solution` what "Show me" trains."""

    title: str
    task: str
    goal: Check
    data: str
    data_settings: DataSettings
    network: str
    settings: TrainingSettings
    solution: str | None = None
    question: Question | None = None

    def dataset(self) -> Dataset:
        from engine.readers.read import read_pasted

        return prepare_dataset(read_pasted(self.data, self.data_settings.read), self.data_settings)


@dataclass(frozen=True)
class HomeworkLesson(Lesson):
    homework: Homework

    def exercise(self, step: int) -> Exercise:
        own = self.homework
        return Exercise(own.data, own.data_settings, parse_notation(own.network), own.settings)


class Progress(Struct, frozen=True):
    """What a project keeps of a lesson, among its extras. Steps count from 0.

    `lesson` is the name of a lesson that ships or, with `is_own`, of one among the user's own.
    `shown` are the steps at which "Show me" was used. `earlier` are the ids of the runs from before the lesson.
    """

    lesson: str = ""
    is_own: bool = False
    step: Annotated[int, Meta(ge=0)] = 0
    passed: tuple[int, ...] = ()
    shown: tuple[int, ...] = ()
    earlier: tuple[str, ...] = ()
    student: str = ""
    homework: Homework | None = None


def progress_in(extras: dict[str, object], key: str) -> Progress | None:
    """None if there is none, or none that can be used."""
    try:
        progress = msgspec.convert(extras.get(key), Progress, strict=False, str_keys=True)
        if progress.homework:
            check_homework(progress.homework)
    except (ValueError, UserError):
        return None
    return progress


def make_homework(
    table: Table,
    dataset: Dataset,
    graph: Graph,
    settings: TrainingSettings,
    *,
    title: str,
    task: str,
    goal: Check,
    bare_start: bool = True,
    show_me: bool = False,
    question: Question | None = None,
) -> Homework:
    """`dataset` was prepared from `table`. With `bare_start`, students get only Input and Output."""
    if obstacle := homework_obstacle(dataset):
        raise UserError(obstacle)
    if not len(getattr(dataset.split, goal.rows)):
        raise UserError(_("This step scores rows that are held back. Set some aside in the Data tab."))
    given, notation = dataset.settings, write_notation(graph)
    # What was guessed or proposed is written down, so that every student gets the same columns and split.
    data_settings = replace(
        given,
        read=ReadOptions(table.given.missing, None, ",", table.options.decimal, None, 1, table.given.dates),
        targets=dataset.targets or None,
        task=dataset.named_task,
        split=dataset.resolved_split,
        kinds={name: dataset.column(name).kind for name in table.declared if name in dataset.inputs} | given.kinds,
        ignored=tuple(dict.fromkeys([*given.ignored, *(name for name in table.declared if name in dataset.left_out)])),
    )
    start, solution = BARE_NETWORK if bare_start else notation, notation if show_me else None
    data = table.cells.write_csv()
    homework = Homework(title.strip(), task.strip(), goal, data, data_settings, start, settings, solution, question)
    check_homework(homework)
    copy = homework.dataset()
    if (copy.inputs, copy.table.rows) != (dataset.inputs, dataset.table.rows):
        raise UserError(_("This table reads differently as plain text. Save it as CSV, open that, and try again."))
    return homework


def homework_obstacle(dataset: Dataset) -> str:
    """Why this data cannot travel in a lesson file, if there is a reason."""
    if dataset.table.files:
        return _("Homework carries a table. Pictures and sounds in files of their own cannot travel in it.")
    if dataset.named_task not in (Task.CLASSIFICATION, Task.REGRESSION, Task.AUTOENCODER):
        return _("Homework can ask for classes, numbers or an autoencoder. Choose one of these in the Data tab.")
    if dataset.settings.split.control_file:
        return _("Homework carries one table. Take the control rows from it, not from a file of their own.")
    return ""


def check_homework(homework: Homework) -> None:
    if not (0 < len(homework.title) <= LONGEST_TITLE and len(homework.task) <= LONGEST_TASK):
        message = _("Give the homework a title of up to {title} characters. Its task may have {task}.")
        raise UserError(message.format(title=LONGEST_TITLE, task=LONGEST_TASK))
    if len(homework.data.encode()) > MOST_DATA_MEGABYTES * 2**20:
        message = _("Homework carries up to {limit} MB of data. Use fewer rows or columns.")
        raise UserError(message.format(limit=MOST_DATA_MEGABYTES))
    if homework.data_settings.split.control_file:
        raise UserError(_("Homework carries one table. Take the control rows from it, not from a file of their own."))
    if (question := homework.question) and not (
        0 < len(question.text) <= LONGEST_TASK
        and 2 <= len(question.choices) <= MOST_CHOICES
        and 1 <= question.right <= len(question.choices)
        and all(0 < len(choice) <= LONGEST_CHOICE for choice in question.choices)
    ):
        message = _(
            "A question needs its text, and 2 to {count} answers of up to {length} characters, one marked right."
        )
        raise UserError(message.format(count=MOST_CHOICES, length=LONGEST_CHOICE))
    for network in (homework.network, homework.solution or BARE_NETWORK):
        parse_notation(network)


def save_homework(homework: Homework, path: Path) -> None:
    write_container(path, "nblesson", homework, {})


def load_homework(path: Path) -> Homework:
    with reading(path):
        homework, _arrays = read_container(path, "nblesson", Homework)
        try:
            check_homework(homework)
        except UserError as error:
            raise Damaged(str(error)) from error
    return homework


def as_lesson(homework: Homework) -> HomeworkLesson:
    """The goal is its first step, and the question its second."""
    solution = Solution(homework.solution) if homework.solution else None
    steps = [Step("goal", "training", Setup(homework.network), homework.goal, solution=solution)]
    words = {"goal": StepWords(f"{homework.task} {goal_text(homework)}".strip(), _("The goal is met."))}
    if question := homework.question:
        steps.append(Step("question", choice=question.right))
        words["question"] = StepWords(question.text, _("That is right."), question.choices)
    return HomeworkLesson(Path(), tuple(steps), Words(homework.title, homework.task, words), homework)


def goal_text(homework: Homework) -> str:
    goal, sentences = homework.goal, []
    if (least := goal.least_score) is not None:
        score = f"{least * 100:g}%" if homework.data_settings.task is Task.CLASSIFICATION else f"R² {least:g}"
        sentences.append(_(GOALS[goal.rows]).format(score=score))
    if goal.hidden_layers:
        sentences.append(_("Hidden layers allowed: {limit}.").format(limit=goal.hidden_layers[1]))
    if goal.most_neurons is not None:
        sentences.append(_("Neurons allowed in a hidden layer: {limit}.").format(limit=goal.most_neurons))
    return " ".join(sentences)
