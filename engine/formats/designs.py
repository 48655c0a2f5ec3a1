"""Takes a network or a model from whichever kind of file holds one."""

import os
from pathlib import Path

from engine.analysis.run import Run
from engine.errors import UserError
from engine.formats.container import reading
from engine.formats.imports import FOREIGN_SUFFIXES, import_model
from engine.formats.model_file import load_model
from engine.formats.project_file import load_project
from engine.language import _
from engine.model import Model
from engine.network.graph import Graph
from engine.network.notation import MAX_LENGTH, parse_notation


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
            lender: Model | None = (model := load_model(path))
            graph = model.graph
        case ".nbproj":
            project = load_project(path)
            graph, lender = project.graph, project.start or project.current_model
        case _:
            return parse_notation(_notation_in(path)), None
    return graph, lender if any(node.frozen for node in graph.nodes.values()) else None


def names_a_file(text: str) -> bool:
    # Unlike Path.exists, this is simply false for a notation that is too long to be a name.
    return os.path.exists(text)  # noqa: PTH110


def _notation_in(path: Path) -> str:
    import chardet

    from engine.data.reading.source import ENCODINGS

    if not names_a_file(str(path)):
        message = _('{name} is neither a file nor a network. Write one as ["Input", "Dense", "Output"].')
        raise UserError(message.format(name=path))
    with reading(path), path.open("rb") as file:
        # Enough to be refused as too long, in any encoding.
        data = file.read(4 * MAX_LENGTH + 8)
    return data.decode(chardet.detect(data, include_encodings=ENCODINGS)["encoding"] or "ascii", "replace")
