"""Exports the document's model, and puts an imported one on the canvas."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from designer.state.preferences import remember_file
from engine.files import refuse_overwriting
from engine.language import _
from engine.progress import Report

if TYPE_CHECKING:
    from designer.state.document import Document
    from engine.model import Model


def export_model(document: Document, path: Path) -> None:
    model, data = document.model, document.data.path
    assert model is not None

    def write(report: Report) -> None:
        from engine.formats.model_file import save_model

        refuse_overwriting(path, data)
        save_model(model, path)

    def done(nothing: None) -> None:
        remember_file(path)
        document.tell(_("Exported the model to {name}.").format(name=path.name))

    document.jobs.start(_("Exporting {name}…").format(name=path.name), write, done, must_finish=True)


def import_model(document: Document, path: Path) -> None:
    def read(report: Report) -> Model:
        from engine.formats.model_file import load_model

        return load_model(path)

    def done(model: Model) -> None:
        draft = replace(document.draft, graph=model.graph, start=None, untouched=False)
        document.edit(draft, _("Import {name}").format(name=path.name))
        document.set_model(model)
        document.replaced.emit()
        document.requested.emit("predict")
        remember_file(path)
        document.tell(_("Imported {name}. It is ready to predict.").format(name=path.name))

    document.jobs.start(_("Importing {name}…").format(name=path.name), read, done, key=import_model)
