"""Corrections of the data's labels. They are kept in the project, and the file stays as it is."""

from collections.abc import Mapping

from msgspec.structs import replace

from designer.document.document import Document
from engine.language import _


def label_column(document: Document) -> str | None:
    """The column whose cells can be corrected: the first target, unless several 0/1 columns spell it."""
    target = next(iter(document.loaded.targets), None)
    return target if document.table and target in document.table.names else None


def set_labels(document: Document, labels: Mapping[int, str]) -> None:
    """A label that equals the file's is no correction. The target is pinned, so that the labels stay in it."""
    table, target, settings = document.table, label_column(document), document.data_settings
    if table is None or target is None or settings.read != document.loaded.settings.read:
        return
    merged = table.by_row(settings.labels) | {row: text.strip() for row, text in labels.items() if row < table.rows}
    written = table.cells[target].gather(list(merged)).fill_null("")
    changed = (row for row, before in zip(merged, written, strict=True) if merged[row] != before)
    kept = {int(table.positions[row]): merged[row] for row in changed}
    if kept != settings.labels:
        document.set_data_settings(
            replace(settings, labels=kept, targets=chosen_targets(document)), _("Correct labels")
        )


def chosen_targets(document: Document) -> tuple[str, ...]:
    return document.loaded.targets or document.data_settings.targets or ()
