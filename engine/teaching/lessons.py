"""Lessons as data. Each is a folder with lesson.toml, which holds no words, and a file of words for each language."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from engine.data.choices import DataSettings, SplitSettings, Task
from engine.errors import UserError
from engine.evaluation.assessment import Part
from engine.graph.notation import parse_notation
from engine.home import RESOURCES
from engine.language import _
from engine.samples import find_sample
from engine.settings import with_values
from engine.teaching import generated, toys
from engine.teaching.exercises import CLEAR_SETTINGS, WATCHED_SETTINGS, Exercise
from engine.teaching.toml_files import read_toml
from engine.training.recipe import TrainingSettings

FOLDER = RESOURCES / "lessons"
PLAN_FILE, FIRST_LANGUAGE = "lesson.toml", "en"

Settings = dict[str, str | int | float | bool]
Count = Annotated[int, Meta(ge=0)]
Tab = Literal["data", "training", "results", "predict", "inside", "play"]
InsideView = Literal["inside/network", "inside/update", "inside/surface", "inside/misses", "inside/filter"]


class Setup(Struct, frozen=True, forbid_unknown_fields=True):
    """The data is a `toy`, a `sample`, a `generated` table or a `file` in its folder. Toys get the clear settings."""

    network: str
    toy: str | None = None
    size: Annotated[int, Meta(ge=toys.FEWEST_POINTS, le=toys.MOST_POINTS)] | None = None
    noise: Annotated[float, Meta(ge=0, le=1)] | None = None
    sample: str | None = None
    generated: Literal["shifted_digits", "odd_or_even", "changed_minds"] | None = None
    file: Annotated[str, Meta(pattern=r"^[^/\\:]+$")] | None = None
    target: str | None = None
    task: Task | None = None
    split: SplitSettings = SplitSettings()
    settings: Settings = {}


class Check(Struct, frozen=True, forbid_unknown_fields=True):
    """Every condition that is given must hold. A score is the accuracy for classes, and else R²."""

    trained: bool = True
    """Whether the model must come from a run, rather than from weights set by hand."""
    rows: Part = "training"
    least_score: float | None = None
    most_mae: float | None = None
    least_gap: float | None = None
    """How far the training score must lie above that of `rows`."""
    most_gap: float | None = None
    hidden_layers: tuple[Count, Count] | None = None
    most_neurons: Count | None = None
    """In the widest hidden layer."""
    bottleneck: Count | None = None
    """The most neurons in the narrowest hidden layer."""
    activation: str | None = None
    block: str | None = None
    frozen: bool = False
    """Whether the network must have frozen blocks with weights."""
    asks: Literal["switch", "mae", "mse", "root_sum"] | None = None
    """The learner must type this number of their model."""


class Solution(Struct, frozen=True, forbid_unknown_fields=True):
    """`weights` are the bias and the weights of Output's first neuron. Without them, the solution is trained."""

    network: str | None = None
    settings: Settings = {}
    weights: tuple[float, ...] = ()
    reuse: bool = False
    """The hidden blocks of the latest run on other data go, frozen, before Output."""


class Step(Struct, frozen=True, forbid_unknown_fields=True):
    """A step without a setup goes on with the one before. `choice` is the right one of its choices, counted from 1."""

    name: str
    tab: Tab | InsideView = "inside/network"
    setup: Setup | None = None
    check: Check | None = None
    choice: Annotated[int, Meta(ge=1)] | None = None
    solution: Solution | None = None

    @property
    def needs_canvas(self) -> bool:
        """Whether it asks for edits. Without a solution there is no telling. Play has settings of its own."""
        if self.check is None or self.check.asks:
            return False
        solution = self.solution
        return solution is None or bool(
            solution.network or solution.reuse or (solution.settings and self.tab != "play")
        )


class StepWords(Struct, frozen=True, forbid_unknown_fields=True):
    task: str
    done: str
    choices: tuple[str, ...] = ()


class Words(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    summary: str
    steps: dict[str, StepWords]


class Plan(Struct, frozen=True, forbid_unknown_fields=True):
    steps: Annotated[tuple[Step, ...], Meta(min_length=1)]


@dataclass(frozen=True)
class Lesson:
    folder: Path
    steps: tuple[Step, ...]
    words: Words

    @property
    def name(self) -> str:
        return self.folder.name

    def setup_of(self, step: int) -> Setup:
        return next(earlier.setup for earlier in reversed(self.steps[: step + 1]) if earlier.setup)

    def shows_a_map(self, step: int) -> bool:
        return self.steps[step].tab in ("inside", "inside/network", "play") and self.setup_of(step).toy is not None

    def exercise(self, step: int) -> Exercise:
        setup = self.setup_of(step)
        data: Path | str
        if setup.toy:
            points = toys.TOYS[setup.toy].points(setup.size, setup.noise)
            data, data_settings, settings = toys.as_text(points), toys.data_settings_for(points), CLEAR_SETTINGS
        else:
            if setup.generated:
                data = getattr(generated, setup.generated)()
            else:
                data = self.folder / setup.file if setup.file else find_sample(setup.sample or "").path
            data_settings = DataSettings(targets=(setup.target,) if setup.target else None, task=setup.task)
            settings = WATCHED_SETTINGS
        data_settings = msgspec.structs.replace(data_settings, split=setup.split)
        return Exercise(data, data_settings, parse_notation(setup.network), with_values(settings, setup.settings))


def find_lessons(folders: list[Path], language: str) -> tuple[list[Lesson], list[str]]:
    """The lessons in these folders in the order of their names, and what is wrong with those that cannot be read."""
    lessons, problems = [], []
    for plan in (plan for folder in folders for plan in sorted(folder.glob(f"*/{PLAN_FILE}"), key=_natural_order)):
        try:
            lessons.append(read_lesson(plan.parent, language))
        except UserError as error:
            words = _("The lesson {name} cannot be used. {problem}")
            problems.append(words.format(name=plan.parent.name, problem=error))
    return lessons, problems


def _natural_order(plan: Path) -> str:
    """Lesson 10 comes after lesson 9."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), str(plan))


def read_lesson(folder: Path, language: str) -> Lesson:
    """In `language` if the lesson has it, else in English, else in whatever language it has."""
    written = sorted(path for path in folder.glob("*.toml") if path.name != PLAN_FILE)
    wanted = [folder / f"{code}.toml" for code in (language, FIRST_LANGUAGE)]
    words = next((path for path in (*wanted, *written) if path in written), wanted[-1])
    lesson = Lesson(folder, read_toml(folder / PLAN_FILE, Plan).steps, read_toml(words, Words))
    if lesson.steps[0].setup is None:
        raise UserError(_("Give its first step a setup."))
    for number in range(len(lesson.steps)):
        _check_step(lesson, number, words.name)
    return lesson


def _check_step(lesson: Lesson, number: int, words_file: str) -> None:
    step = lesson.steps[number]
    words = lesson.words.steps.get(step.name)
    if words is None:
        raise UserError(_("Add the words of the step {step} to {file}.").format(step=step.name, file=words_file))
    if (step.check is None) == (step.choice is None) or (step.choice or 0) > len(words.choices):
        message = _("The step {step} needs either a check, or a choice that is among its choices.")
        raise UserError(message.format(step=step.name))
    if setup := step.setup:
        sources = (setup.toy, setup.sample, setup.generated, setup.file)
        if sum(map(bool, sources)) != 1 or (setup.toy and setup.toy not in toys.TOYS):
            message = _("The setup of the step {step} needs one sample, one file, or one of the toys {toys}.")
            raise UserError(message.format(step=step.name, toys=", ".join(toys.TOYS)))
        lesson.exercise(number)
    if solution := step.solution:
        with_values(TrainingSettings(), solution.settings)
        parse_notation(solution.network or lesson.setup_of(number).network)
