"""Changes to the list of runs, each of which can be undone. Runs that end in the meantime are left as they are."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from designer.state.document import Document
from designer.state.draft import Edit
from engine.analysis.run import Run
from engine.language import _, ngettext
from engine.model import Model


def change(document: Document, runs: Sequence[Run], text: str, **fields: Any) -> None:
    """Set fields such as `name` and `pinned`."""

    def show(values: dict[str, dict[str, Any]]) -> None:
        changed = [replace(run, **values[run.id]) if run.id in values else run for run in document.runs]
        _set(document, changed, document.run, document.model)

    before = {run.id: {name: getattr(run, name) for name in fields} for run in runs}
    document.undo_stack.push(Edit(text, before, dict.fromkeys(before, fields), show, None))


def delete(document: Document, runs: Sequence[Run]) -> None:
    ids, current = {run.id for run in runs}, document.run

    def show(present: Sequence[Run]) -> None:
        kept = sorted([*(run for run in document.runs if run.id not in ids), *present], key=lambda run: run.created)
        wanted = document.run or (None if document.model else current)
        _set(document, kept, wanted, None if wanted else document.model)

    text = ngettext("Delete {count} run", "Delete {count} runs", len(runs)).format(count=len(runs))
    document.undo_stack.push(Edit[Sequence[Run]](text, runs, (), show, None))


def restore(document: Document, run: Run, text: str = "") -> None:
    """Put a run's network and settings on the canvas, and make it the current one."""

    def show(result: tuple[Run | None, Model | None]) -> None:
        _set(document, document.runs, *result)

    draft = replace(document.draft, graph=run.model.graph, settings=run.settings, start=None, untouched=False)
    if document.dataset and run.model.origin and run.model.origin.digest == document.dataset.table.digest:
        draft = replace(draft, data_settings=run.data_settings)
    text = text or _("Restore {name}").format(name=run.name)
    before = document.run, None if document.run else document.model
    document.undo_stack.beginMacro(text)
    document.edit(draft, text)
    document.undo_stack.push(Edit[tuple[Run | None, Model | None]](text, before, (run, None), show, None))
    document.undo_stack.endMacro()


def _set(document: Document, runs: Iterable[Run], current: Run | None, model: Model | None) -> None:
    """`model` is the one to use if `current` is not among the runs, such as an imported one."""
    runs = list(runs)
    current = next((run for run in runs if current and run.id == current.id), None)
    document.set_runs(runs, current)
    if model and not current:
        document.set_model(model)
