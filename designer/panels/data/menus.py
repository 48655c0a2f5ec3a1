"""The menus for the selected columns and the selected rows."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from designer.panels.data import edits
from designer.state.document import Document
from designer.widgets.buttons import Slot, action
from engine.data.cells.spelling import KIND_TITLES, Kind
from engine.data.choices import Task
from engine.language import _, ngettext

CHOSEN_KINDS = (Kind.NUMBER, Kind.CATEGORY, Kind.DATE, Kind.TEXT, Kind.IDENTIFIER)
_MOST_LABELS = 30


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
    _add_choice(menu, _("Input"), partial(edits.use_as_inputs, document, names), chosen.issubset(inputs))
    _add_choice(menu, _("Target"), partial(edits.set_targets, document, names), chosen.issubset(targets))
    _add_choice(menu, _("Left out"), partial(edits.leave_out, document, names), chosen.issubset(left_out))
    if document.table and document.table.folder:
        return
    menu.addSeparator()
    _add_title(menu, _("Read as"))
    kinds = {dataset.column(name).kind for name in names} if dataset else set()
    for kind in CHOSEN_KINDS:
        _add_choice(menu, _(KIND_TITLES[kind]), partial(edits.set_kind, document, names, kind), kinds == {kind})
    if chosen.intersection(document.data_settings.kinds):
        menu.addAction(action(menu, _("Guess again"), partial(edits.set_kind, document, names, None)))


def add_label_actions(menu: QMenu, document: Document, rows: Callable[[], Sequence[int]]) -> None:
    dataset, target = document.dataset, edits.label_column(document)
    if dataset is None or target is None:
        return

    def relabel(label: str) -> None:
        edits.set_labels(document, dict.fromkeys(rows(), label))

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
