"""The .nbproj file: the workspace, with its design, settings, runs and a reference to its data."""

import dataclasses
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from engine.data.choices import DataSettings
from engine.encoders.base import Encoder
from engine.encoders.tokenizer import TokenEncoder
from engine.evaluation.run import Run, RunRecord
from engine.files.container import Arrays, Damaged, read_container, reading, write_container
from engine.files.model_file import StoredModel, check_graph, restore_model, store_model
from engine.files.shared_arrays import ArrayFolder, Repeats
from engine.graph.graph import Graph
from engine.language import _
from engine.model import Model
from engine.training.recipe import TrainingSettings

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


@dataclass(frozen=True, eq=False, kw_only=True)
class _StoredRun(RunRecord):
    model: StoredModel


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
    repeats: dict[str, str] = {}
    """For a frozen array that is not stored under its own name, that of an equal one."""
    outside: dict[str, str] = {}
    """For an array that is in an `ArrayFolder`, its name there."""
    tokenizers: tuple[bytes, ...] = ()
    """Each once. In its place, an encoder has its number."""


def save_project(project: Project, path: Path, outside: ArrayFolder | None = None) -> None:
    """With `outside`, the large frozen arrays go there, and the file cannot be opened without it."""
    folder = Path(os.path.realpath(path)).parent
    arrays: dict[str, Any] = {}
    frozen: list[str] = []
    tokenizers: dict[bytes, bytes] = {}

    def store(model: Model, prefix: str) -> StoredModel:
        versions = {prefix: model} | ({prefix + _VALIDATED: model.validated} if model.validated_weights else {})
        kept = {key: own for key, own in model.weights.items() if model.graph.nodes[key].frozen}
        for start, version in versions.items():
            arrays.update(store_model(version, start)[1])
            frozen.extend(store_model(dataclasses.replace(model, weights=kept), start)[1])
        return _with_tokenizers(store_model(model)[0], lambda own: tokenizers.setdefault(own, b"%d" % len(tokenizers)))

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
    stored |= {"tokenizers": tuple(tokenizers), **_take_out_frozen(arrays, frozen, outside)}
    write_container(path, "nbproj", _StoredProject(**vars(project) | stored), arrays)


def _take_out_frozen(arrays: dict[str, Any], frozen: list[str], folder: ArrayFolder | None) -> dict[str, Any]:
    """The fields that say where to find the arrays that this removes."""
    seen, repeats, outside = Repeats(), {}, {}
    for name in frozen:
        if folder and arrays[name].nbytes >= folder.LEAST_BYTES:
            outside[name] = folder.write(arrays.pop(name))
        elif (first := seen.first_name(name, arrays[name])) != name:
            repeats[name] = first
            del arrays[name]
    return {"repeats": repeats, "outside": outside}


def _with_tokenizers(model: StoredModel, change: Callable[[bytes], bytes]) -> StoredModel:
    def changed(encoder: Encoder) -> Encoder:
        return replace(encoder, tokenizer=change(encoder.tokenizer)) if isinstance(encoder, TokenEncoder) else encoder

    blocks = tuple(replace(block, encoders=tuple(map(changed, block.encoders))) for block in model.schema.input_blocks)
    return replace(model, schema=replace(model.schema, input_blocks=blocks))


def load_project(path: Path, outside: ArrayFolder | None = None) -> Project:
    with reading(path):
        stored, own = read_container(path, "nbproj", _StoredProject)
        arrays = {name: own[first] for name, first in stored.repeats.items() if first in own} | dict(own)
        arrays |= {name: outside.read(there) for name, there in stored.outside.items()} if outside else {}
        tokenizers = {b"%d" % number: each for number, each in enumerate(stored.tokenizers)}

        def restore(model: StoredModel, prefix: str) -> Model:
            return _restore(_with_tokenizers(model, lambda number: tokenizers.get(number, b"")), arrays, prefix)

        folder = path.resolve().parent
        check_graph(stored.graph)
        ids = {run.id for run in stored.runs}
        if len(ids) < len(stored.runs) or stored.current_run not in {None, *ids}:
            raise Damaged(_("Its list of runs is not valid."))
        restored: dict[str, Any] = {
            "data_settings": _moved(stored.data_settings, folder, False),
            "data_path": _absolute(stored.data_path, folder) if stored.data_path else None,
            "runs": tuple(
                _restore_run(run, restore(run.model, f"runs/{index}/"), folder) for index, run in enumerate(stored.runs)
            ),
            "model": stored.model and restore(stored.model, "model/"),
            "start": stored.start and restore(stored.start, "start/"),
        }
        return Project(**{each.name: getattr(stored, each.name) for each in dataclasses.fields(Project)} | restored)


def _restore(stored: StoredModel, arrays: Arrays, prefix: str) -> Model:
    model = restore_model(stored, arrays, prefix)
    if not any(name.startswith(prefix + _VALIDATED) for name in arrays):
        return model
    return dataclasses.replace(model, validated_weights=restore_model(stored, arrays, prefix + _VALIDATED).weights)


def _restore_run(stored: _StoredRun, model: Model, folder: Path) -> Run:
    history = stored.history
    curves = (history.validation_loss, history.training_score, history.validation_score)
    if any(len(curve) not in (0, history.epochs) for curve in curves) or not 0 <= history.best_epoch <= history.epochs:
        raise Damaged(_("The curves of a run do not match its epochs."))
    own: dict[str, Any] = {"model": model, "data_settings": _moved(stored.data_settings, folder, False)}
    return Run(**vars(stored) | own)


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
