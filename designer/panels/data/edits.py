"""The undoable changes that the panel makes to the data settings, and the menus that offer them."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from designer.document.document import Document
from designer.document.labels import chosen_targets, label_column, set_labels
from designer.document.model_files import save_file
from designer.widgets.buttons import Slot, action
from engine.data.choices import WITHOUT_TARGET, DataSettings, SplitSettings, Task
from engine.data.overrides import correct_labels, profile_once
from engine.data.table import ReadOptions
from engine.data.writing import write_table
from engine.language import _, ngettext
from engine.progress import ProgressCallback
from engine.readers.cells.cell_format import KIND_TITLES, Kind

CHOSEN_KINDS = (Kind.NUMBER, Kind.CATEGORY, Kind.CHOICES, Kind.DATE, Kind.TEXT, Kind.IDENTIFIER)
_MOST_LABELS = 30


def set_targets(document: Document, names: Sequence[str]) -> None:
    """No names means the proposed target. The task is proposed anew, unless it is a forecast."""
    settings = document.data_settings
    if names and settings.task not in WITHOUT_TARGET and tuple(names) == chosen_targets(document):
        return
    task = settings.task if settings.task is Task.FORECAST else None
    changed = replace(settings, targets=tuple(names) or None, task=task, ignored=_without(settings.ignored, names))
    _change_targets(document, changed, _("Choose the target"))


def set_task(document: Document, task: Task | None) -> None:
    """A forecast has a split of its own."""
    split = SplitSettings() if task is Task.FORECAST else document.data_settings.split
    document.set_data_settings(replace(document.data_settings, task=task, split=split), _("Choose the task"))


def use_as_inputs(document: Document, names: Sequence[str]) -> None:
    settings = document.data_settings
    included = (*_without(settings.included, names), *names)
    changed = replace(settings, ignored=_without(settings.ignored, names), included=included)
    _change_targets(document, _not_as_targets(document, changed, names), _("Use columns as inputs"))


def leave_out(document: Document, names: Sequence[str]) -> None:
    settings = document.data_settings
    ignored = (*_without(settings.ignored, names), *names)
    changed = replace(settings, ignored=ignored, included=_without(settings.included, names))
    _change_targets(document, _not_as_targets(document, changed, names), _("Leave columns out"))


def set_kind(document: Document, names: Sequence[str], kind: Kind | None) -> None:
    settings = document.data_settings
    kinds = {name: settings.kinds[name] for name in _without(tuple(settings.kinds), names)}
    kinds |= dict.fromkeys(names, kind) if kind else {}
    document.set_data_settings(replace(settings, kinds=kinds), _("Change the kind of columns"))


def set_split(document: Document, split: SplitSettings) -> None:
    document.set_data_settings(replace(document.data_settings, split=split), _("Change the split"))


def set_reading(document: Document, options: ReadOptions) -> None:
    """Another sheet, header, separator or encoding gives other columns and rows, so choices about those go."""
    settings = document.data_settings
    same_cells = (
        replace(settings.read, missing=options.missing, decimal=options.decimal, dates=options.dates) == options
    )
    if not same_cells:
        settings = DataSettings(split=settings.split.without_method())
    _change_targets(document, replace(settings, read=options), _("Change how the data is read"))


def save_labels(document: Document, path: Path) -> None:
    """Write the table with its corrected labels as a new file."""
    table, target, settings = document.table, label_column(document), document.data_settings
    if table is None or target is None:
        return

    def write(report: ProgressCallback) -> None:
        corrected, _columns = correct_labels(table, profile_once(table, settings.kinds), target, settings)
        write_table(corrected.with_overlong(corrected.cells)[0], path, table, report)

    done = _("Saved the table with its corrected labels as {name}.").format(name=path.name)
    save_file(document, path, write, saved=done)


def _without(names: Sequence[str], dropped: Sequence[str]) -> tuple[str, ...]:
    unwanted = set(dropped)
    return tuple(name for name in names if name not in unwanted)


def _not_as_targets(document: Document, settings: DataSettings, names: Sequence[str]) -> DataSettings:
    """If no target is left, the last other input takes its place."""
    targets = _without(chosen_targets(document), names)
    if targets == chosen_targets(document):
        return settings
    others = _without(document.dataset.inputs, names) if document.dataset else ()
    return replace(settings, targets=targets or others[-1:] or None, task=None)


def _change_targets(document: Document, settings: DataSettings, text: str) -> None:
    """Corrected labels belong to one column of one table, and must never land in another."""
    before = document.data_settings
    if before.labels and (settings.targets or ())[:1] != (before.targets or ())[:1]:
        settings = replace(settings, labels={})
        message = ngettext(
            "{count} corrected label was put aside. Undo brings it back.",
            "{count} corrected labels were put aside. Undo brings them back.",
            len(before.labels),
        )
        document.tell(message.format(count=len(before.labels)))
    document.set_data_settings(settings, text)


def new_menu(parent: QWidget) -> QMenu:
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def add_column_actions(menu: QMenu, document: Document, names: Sequence[str]) -> None:
    if not names:
        _add_title(menu, _("Select columns first: click a name, then Ctrl-click or Shift-click more"))
        return
    dataset, chosen = document.dataset, set(names)
    inputs, targets, left_out = (dataset.inputs, dataset.targets, dataset.left_out) if dataset else ((), (), {})
    _add_title(menu, ngettext("Use {count} column as", "Use {count} columns as", len(names)).format(count=len(names)))
    if document.data_settings.task is not Task.FORECAST:  # Its page says what each column is for.
        _add_choice(menu, _("Input"), partial(use_as_inputs, document, names), chosen.issubset(inputs))
    _add_choice(menu, _("Target"), partial(set_targets, document, names), chosen.issubset(targets))
    _add_choice(menu, _("Left out"), partial(leave_out, document, names), chosen.issubset(left_out))
    if document.table and document.table.folder:
        return
    menu.addSeparator()
    _add_title(menu, _("Read as"))
    kinds = {dataset.column(name).kind for name in names} if dataset else set()
    for kind in CHOSEN_KINDS:
        _add_choice(menu, _(KIND_TITLES[kind]), partial(set_kind, document, names, kind), kinds == {kind})
    if chosen.intersection(document.data_settings.kinds):
        menu.addAction(action(menu, _("Guess again"), partial(set_kind, document, names, None)))


def add_label_actions(menu: QMenu, document: Document, rows: Callable[[], Sequence[int]]) -> None:
    dataset, target = document.dataset, label_column(document)
    if dataset is None or target is None:
        return

    def relabel(label: str) -> None:
        set_labels(document, dict.fromkeys(rows(), label))

    profile = dataset.column(target)
    labels = sorted(profile.labels)
    if dataset.task is Task.CLASSIFICATION and profile.whole and profile.low is not None and profile.high is not None:
        labels = [str(number) for number in range(int(profile.low), int(profile.high) + 1)[:_MOST_LABELS]]
    if labels:
        choices = menu.addMenu(_("Set the label to"))
        for label in labels:
            choices.addAction(action(choices, label[:60].replace("&", "&&"), partial(relabel, label)))
    menu.addAction(action(menu, _("Clear the label"), partial(relabel, "")))


def _add_title(menu: QMenu, text: str) -> None:
    menu.addAction(text).setEnabled(False)


def _add_choice(menu: QMenu, text: str, chosen: Slot, checked: bool) -> None:
    choice = action(menu, text, chosen)
    choice.setCheckable(True)
    choice.setChecked(checked)
    menu.addAction(choice)
