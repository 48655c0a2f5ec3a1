"""The .nbproj file: the workspace, with its design, settings, runs and a reference to its data."""

import dataclasses
import os
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from engine.data.choices import DataSettings
from engine.evaluation.assessment import Assessment
from engine.evaluation.run import Run
from engine.files.container import Arrays, Damaged, read_container, reading, write_container
from engine.files.model_file import StoredModel, check_graph, restore_model, store_model
from engine.graph.graph import Graph
from engine.language import _
from engine.model import Model
from engine.training.history import History
from engine.training.recipe import Recipe, TrainingSettings

_VALIDATED = "before last fit/"


@dataclass(frozen=True, eq=False)
class Project:
    graph: Graph
    settings: TrainingSettings = field(default_factory=TrainingSettings)
    data_settings: DataSettings = field(default_factory=DataSettings)
    data_path: Path | None = None
    """Saved relative to the project, so that the two can move together. Loading does not look for the file."""
    data_digest: str = ""
    pasted: str = ""
    """Pasted data has no file, so the project keeps its text."""
    runs: tuple[Run, ...] = ()
    current_run: str | None = None
    """The id of one of `runs`."""
    model: Model | None = None
    """A model that is no run's: an imported one, or the best weights of a run in progress."""
    start: Model | None = None
    """The model whose weights the frozen blocks keep."""
    extras: dict[str, Any] = field(default_factory=dict)
    """What views keep, as JSON values. They come back unchecked."""

    @property
    def run(self) -> Run | None:
        return next((run for run in self.runs if run.id == self.current_run), None)

    @property
    def current_model(self) -> Model | None:
        return self.model or (self.run.model if self.run else None)


class _StoredRun(msgspec.Struct, frozen=True):
    id: str
    name: str
    created: datetime
    model: StoredModel
    settings: TrainingSettings
    recipe: Recipe
    data_settings: DataSettings
    history: History
    assessment: Assessment
    notices: tuple[str, ...] = ()
    pinned: bool = False


class _StoredProject(msgspec.Struct, frozen=True):
    graph: Graph
    settings: TrainingSettings
    data_settings: DataSettings
    data_path: str | None = None
    data_digest: str = ""
    pasted: str = ""
    runs: tuple[_StoredRun, ...] = ()
    current_run: str | None = None
    model: StoredModel | None = None
    start: StoredModel | None = None
    extras: dict[str, Any] = {}


def save_project(project: Project, path: Path) -> None:
    folder = Path(os.path.realpath(path)).parent
    arrays: dict[str, Any] = {}

    def store(model: Model, prefix: str) -> StoredModel:
        stored, weights = store_model(model, prefix)
        arrays.update(weights)
        if model.validated_weights:
            arrays.update(store_model(model.validated, prefix + _VALIDATED)[1])
        return stored

    def store_run(run: Run, index: int) -> _StoredRun:
        own: dict[str, Any] = {
            "model": store(run.model, f"runs/{index}/"),
            "data_settings": _moved(run.data_settings, folder, True),
        }
        return _StoredRun(**vars(run) | own)

    stored: dict[str, Any] = {
        "data_settings": _moved(project.data_settings, folder, True),
        "data_path": project.data_path and _relative(project.data_path, folder),
        "runs": tuple(store_run(run, index) for index, run in enumerate(project.runs)),
        "model": project.model and store(project.model, "model/"),
        "start": project.start and store(project.start, "start/"),
    }
    write_container(path, "nbproj", _StoredProject(**vars(project) | stored), arrays)


def load_project(path: Path) -> Project:
    with reading(path):
        stored, arrays = read_container(path, "nbproj", _StoredProject)
        folder = path.resolve().parent
        check_graph(stored.graph)
        ids = {run.id for run in stored.runs}
        if len(ids) < len(stored.runs) or stored.current_run not in {None, *ids}:
            raise Damaged(_("Its list of runs is not valid."))
        restored: dict[str, Any] = {
            "data_settings": _moved(stored.data_settings, folder, False),
            "data_path": _absolute(stored.data_path, folder) if stored.data_path else None,
            "runs": tuple(_restore_run(run, arrays, index, folder) for index, run in enumerate(stored.runs)),
            "model": stored.model and _restore(stored.model, arrays, "model/"),
            "start": stored.start and _restore(stored.start, arrays, "start/"),
        }
        return Project(**msgspec.structs.asdict(stored) | restored)


def _restore(stored: StoredModel, arrays: Arrays, prefix: str) -> Model:
    model = restore_model(stored, arrays, prefix)
    if not any(name.startswith(prefix + _VALIDATED) for name in arrays):
        return model
    return dataclasses.replace(model, validated_weights=restore_model(stored, arrays, prefix + _VALIDATED).weights)


def _restore_run(stored: _StoredRun, arrays: Arrays, index: int, folder: Path) -> Run:
    history = stored.history
    curves = (history.validation_loss, history.training_score, history.validation_score)
    if any(len(curve) not in (0, history.epochs) for curve in curves) or not 0 <= history.best_epoch <= history.epochs:
        raise Damaged(_("The curves of a run do not match its epochs."))
    model = _restore(stored.model, arrays, f"runs/{index}/")
    own: dict[str, Any] = {"model": model, "data_settings": _moved(stored.data_settings, folder, False)}
    return Run(**msgspec.structs.asdict(stored) | own)


def _moved(settings: DataSettings, folder: Path, saving: bool) -> DataSettings:
    """The settings with their control file named relative to the project's folder, or back again."""
    name = settings.split.control_file
    if not name:
        return settings
    name = _relative(Path(name), folder) if saving else str(_absolute(name, folder))
    return replace(settings, split=replace(settings.split, control_file=name))


def _relative(path: Path, folder: Path) -> str:
    # The file's own name is kept even if it is a link, since its suffix says how to read it.
    whole = path.absolute().parent.resolve() / path.name
    return (Path(os.path.relpath(whole, folder)) if whole.drive == folder.drive else whole).as_posix()


def _absolute(name: str, folder: Path) -> Path:
    if "\0" in name:
        raise Damaged(_("The name of its data file is not valid."))
    return Path(os.path.normpath(folder / name))
