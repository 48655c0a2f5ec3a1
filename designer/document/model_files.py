"""Exports the document's model, and puts an imported one on the canvas."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from designer.document.document import Document
from designer.document.preferences import remember_file
from engine.blocks.unknown import Unknown
from engine.data.table import list_some
from engine.exporters import formats
from engine.filesystem import refuse_overwriting
from engine.graph.graph import Graph
from engine.language import _
from engine.progress import ProgressCallback

if TYPE_CHECKING:
    from engine.model import Model


def export_model(document: Document, path: Path, rows: int = 0, share: float | None = None) -> None:
    """A report lists so many `rows` of the data. With a `share`, numbers come with ranges."""
    model, run, table, data = document.model, document.run, document.table, document.data.files
    assert model is not None

    def write(report: ProgressCallback) -> tuple[str, ...]:
        refuse_overwriting(path, *data)
        return formats.export_model(model, path, run, table, report, rows, share)

    def done(notices: tuple[str, ...]) -> None:
        if path.suffix.lower() == ".nbmodel":
            remember_file(path)
        document.tell(" ".join([_("Exported the model to {name}.").format(name=path.name), *notices]))

    document.jobs.start(_("Exporting {name}…").format(name=path.name), write, done, must_finish=True)


def import_model(document: Document, path: Path) -> None:
    def read(report: ProgressCallback) -> tuple[Graph, Model | None]:
        from engine.importers import load

        try:
            model = load.import_model(path)
        except load.OnlyDrawn as refusal:
            return refusal.graph, None
        return model.graph, model

    def done(imported: tuple[Graph, Model | None]) -> None:
        graph, model = imported
        draft = replace(document.draft, graph=graph, start=None, untouched=False)
        document.edit(draft, _("Import {name}").format(name=path.name))
        document.set_model(model)
        document.replaced.emit()
        if model is None:
            kinds = (node.block.layer for node in graph.nodes.values() if isinstance(node.block, Unknown))
            message = _("{name} is drawn without its weights, and cannot predict. No block can run: {layers}.")
            document.complain(message.format(name=path.name, layers=list_some(list(dict.fromkeys(kinds)))))
            return
        document.requested.emit("predict")
        remember_file(path)
        document.tell(_("Imported {name}. It is ready to predict.").format(name=path.name))

    document.jobs.start(_("Importing {name}…").format(name=path.name), read, done, key=import_model)


def save_file(
    document: Document,
    path: Path,
    write: Callable[[ProgressCallback], object],
    *,
    title: str = "",
    saved: str = "",
    cancellable: bool = False,
) -> None:
    """The status line shows `title`, then `saved`. Unless it is `cancellable`, closing the window waits for it."""
    data = document.data.files
    title = title or _("Saving {name}…").format(name=path.name)
    saved = saved or _("Saved {name}.").format(name=path.name)

    def work(report: ProgressCallback) -> None:
        refuse_overwriting(path, *data)
        write(report)

    document.jobs.start(title, work, lambda _nothing: document.tell(saved), must_finish=not cancellable)
