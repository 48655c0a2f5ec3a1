"""Exports the document's model, and puts an imported one on the canvas."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from designer.state.preferences import remember_file
from engine.files import refuse_overwriting
from engine.formats import exports
from engine.language import _
from engine.progress import Report

if TYPE_CHECKING:
    from designer.state.document import Document
    from engine.model import Model


def export_model(document: Document, path: Path) -> None:
    model, run, table, data = document.model, document.run, document.table, document.data.files
    assert model is not None

    def write(report: Report) -> tuple[str, ...]:
        refuse_overwriting(path, *data)
        return exports.export_model(model, path, run, table, report)

    def done(notices: tuple[str, ...]) -> None:
        if path.suffix.lower() == ".nbmodel":
            remember_file(path)
        document.tell(" ".join([_("Exported the model to {name}.").format(name=path.name), *notices]))

    document.jobs.start(_("Exporting {name}…").format(name=path.name), write, done, must_finish=True)


def import_model(document: Document, path: Path) -> None:
    def read(report: Report) -> Model:
        from engine.formats import imports

        return imports.import_model(path)

    def done(model: Model) -> None:
        draft = replace(document.draft, graph=model.graph, start=None, untouched=False)
        document.edit(draft, _("Import {name}").format(name=path.name))
        document.set_model(model)
        document.replaced.emit()
        document.requested.emit("predict")
        remember_file(path)
        document.tell(_("Imported {name}. It is ready to predict.").format(name=path.name))

    document.jobs.start(_("Importing {name}…").format(name=path.name), read, done, key=import_model)
