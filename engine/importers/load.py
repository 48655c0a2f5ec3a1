"""Takes a model or a network from whichever kind of file holds one: ours, Keras's or ONNX's."""

import os
import zipfile
import zlib
from pathlib import Path

import chardet
import numpy as np

from engine.errors import UserError
from engine.evaluation.run import Run
from engine.files.container import Damaged, reading
from engine.files.model_file import load_model
from engine.files.project_file import load_project
from engine.graph.graph import Graph
from engine.graph.notation import MAX_LENGTH, parse_notation
from engine.importers.assembly import NotRunnable
from engine.importers.refusals import MAX_FILE_BYTES, NONSENSE, Unsupported, quoted
from engine.language import _
from engine.model import Model
from engine.readers.text import ENCODINGS
from engine.training.transfer import frozen_from_trained_model

FOREIGN_SUFFIXES = (".onnx", ".keras", ".h5", ".hdf5")
_HDF5_SIGNATURE = b"\x89HDF"
_BROKEN_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


class OnlyDrawn(UserError):
    """The model cannot be run, but `graph` shows it, with an Unknown block for each layer that is the cause."""

    def __init__(self, message: str, graph: Graph) -> None:
        super().__init__(message)
        self.graph = graph


def import_model(path: Path) -> Model:
    """Our own exports come back whole. Any other model takes numeric columns by position, and gives numbers."""
    suffix = path.suffix.lower()
    if suffix == ".nbmodel":
        return load_model(path)
    if suffix not in FOREIGN_SUFFIXES:
        raise UserError(_("Cannot import {name}. Choose a .onnx, .keras, .h5 or .nbmodel file.").format(name=path.name))
    with reading(path), np.errstate(all="ignore"):
        try:
            return _read(path)
        except Unsupported as error:
            message = _("Cannot import {name}. {reason} Change the model where it was made, and save it again.")
            message = message.format(name=path.name, reason=error)
            raise OnlyDrawn(message, error.graph) if isinstance(error, NotRunnable) else UserError(message) from error
        except NONSENSE as error:
            raise Damaged(_("Its description is not valid ({reason}).").format(reason=quoted(error))) from error
        except (*_BROKEN_ARCHIVE, OSError) as error:
            # HDF5 reports damage as an OSError that no system call raised.
            if isinstance(error, OSError) and error.filename:
                raise
            raise Damaged(_("It is cut short or was changed.")) from error


def _read(path: Path) -> Model:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise Unsupported(_("It is larger than {limit:,} bytes.").format(limit=MAX_FILE_BYTES))
    if path.suffix.lower() == ".onnx":
        from engine.importers.onnx_file import read_onnx

        return read_onnx(path)
    # Earlier releases of Keras 2 wrote HDF5 under the name .keras too.
    with path.open("rb") as file:
        is_hdf5 = file.read(len(_HDF5_SIGNATURE)) == _HDF5_SIGNATURE
    if is_hdf5:
        from engine.importers.keras_h5 import read_h5

        return read_h5(path)
    from engine.importers.keras_file import read_keras

    return read_keras(path)


def load_any_model(path: Path) -> Model:
    """A model file's model, or a project's current one, or one imported from Keras or ONNX."""
    if path.suffix.lower() in FOREIGN_SUFFIXES:
        return import_model(path)
    if path.suffix.lower() != ".nbproj":
        return load_model(path)
    if model := load_project(path).current_model:
        return model
    raise UserError(_("{name} has no trained model. Open it in the window and press Train.").format(name=path.name))


def load_any_run(path: Path) -> Run | None:
    """The run that made the model of `load_any_model`, if the file is a project that has it."""
    project = load_project(path) if path.suffix.lower() == ".nbproj" else None
    return project.run if project and not project.model else None


def load_design(notation_or_file: str) -> tuple[Graph, Model | None]:
    """A graph, and the model whose weights its frozen blocks keep, if it has any."""
    if "[" in notation_or_file and not names_a_file(notation_or_file):
        return parse_notation(notation_or_file), None
    path = Path(notation_or_file)
    match path.suffix.lower():
        case ".nbmodel":
            source_model: Model | None = (model := load_model(path))
            graph = model.graph
        case ".nbproj":
            project = load_project(path)
            graph, source_model = project.graph, project.start or project.current_model
        case _:
            return parse_notation(_notation_in(path)), None
    return graph, source_model if frozen_from_trained_model(graph) else None


def names_a_file(text: str) -> bool:
    # Unlike Path.exists, this is simply false for a notation that is too long to be a name.
    return os.path.exists(text)  # noqa: PTH110


def _notation_in(path: Path) -> str:

    if not names_a_file(str(path)):
        message = _('{name} is neither a file nor a network. Write one as ["Input", "Dense", "Output"].')
        raise UserError(message.format(name=path))
    with reading(path), path.open("rb") as file:
        # Enough to be refused as too long, in any encoding.
        data = file.read(4 * MAX_LENGTH + 8)
    return data.decode(chardet.detect(data, include_encodings=ENCODINGS)["encoding"] or "ascii", "replace")
