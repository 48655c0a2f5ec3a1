"""The list of a project's runs, and what can be done to them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit, QSplitter, QStackedLayout

from designer.document.document import Document
from designer.document.draft import Edit
from designer.look.theme import MEDIUM
from designer.panels.runs.comparison import Comparison
from designer.panels.runs.page import Page, RowTable
from designer.widgets.buttons import action, tool_button
from designer.widgets.labels import ElidedLabel, named, tooltip
from designer.widgets.layouts import row
from designer.widgets.notices import EmptyState
from engine.evaluation.run import Run
from engine.evaluation.scores import Scores
from engine.evaluation.verdict import headline_text, score_text
from engine.graph.rules import MAX_NAME
from engine.language import N_, _, grouped, ngettext
from engine.model import Model
from engine.tuning.ensemble import network_text
from engine.tuning.run_history import incomparable, size_of

NUMBER, NAME, NETWORK, NOTE = range(4)
TITLES = (
    "#",
    N_("Name"),
    N_("Network"),
    N_("Note"),
    N_("Validation"),
    N_("Control"),
    N_("AUC"),
    N_("Cost"),
    N_("Weights"),
)
AUC, COST = 6, 7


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


def restore(document: Document, run: Run, text: str = "", is_tailored: bool = False) -> None:
    """Put a run's design on the canvas, and make the run current. A tailored design ends with its table."""

    def show(result: tuple[Run | None, Model | None]) -> None:
        _set(document, document.runs, *result)

    draft = replace(document.draft, graph=run.model.graph, settings=run.settings, start=None, untouched=False)
    if is_tailored:
        draft = replace(document.draft.tailored_to(run.model.graph, run.settings), start=None)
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


class NameEditor(QLineEdit):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.clear()
            self.hide()
        else:
            super().keyPressEvent(event)
        event.accept()  # Or Enter would go on to the table, and restore the run.


class RunsTable(RowTable):
    """The keys of its actions go to it, though the canvas uses the same ones throughout the window."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress):
            for own in self.actions():
                if QKeySequence(event.keyCombination()) in own.shortcuts():
                    if event.type() == QEvent.Type.KeyPress:
                        own.trigger()
                    event.accept()
                    return True
        return super().event(event)


class RunsPage(Page):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._current: str | None = None
        self._renamed: Run | None = None
        self.empty = EmptyState("mdi6.history", _("No runs yet"), _("Every run that you train is kept here."))
        self.empty.add_button(_("Train"), document.training.train, "mdi6.play", primary=True)
        self.table = RunsTable(_("Runs"), (NUMBER, NAME, NETWORK, NOTE), NETWORK)
        self.table.setSelectionMode(RowTable.SelectionMode.ExtendedSelection)
        self.comparison = Comparison(document)
        self.editor = named(NameEditor(self.table.viewport(), maxLength=MAX_NAME), _("Name of the run"))
        self.editor.hide()
        self.room = ElidedLabel(role="muted")
        self._add_controls()
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=MEDIUM)
        splitter.setStyleSheet("QSplitter::handle { background: transparent; }")
        splitter.addWidget(self.table)
        splitter.addWidget(self.comparison)
        splitter.setSizes([4500, 5500])
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.empty)
        self._stack.addWidget(splitter)
        header = self.table.horizontalHeader()
        header.setSortIndicator(NUMBER, Qt.SortOrder.DescendingOrder)
        header.sortIndicatorChanged.connect(self.outdate)
        self.table.selectionModel().selectionChanged.connect(self.outdate)
        self.table.activated.connect(lambda index: self.rename() if index.column() == NAME else self.restore())
        self.editor.editingFinished.connect(self._take_name)
        self.watch(document.runs_changed, document.run_changed, document.data_changed)

    def _add_controls(self) -> None:
        choices: list[tuple[str, str, Callable[[], None], str]] = [
            ("mdi6.restore", _("Restore"), self.restore, ""),
            ("mdi6.rename-outline", _("Rename"), self.rename, "F2"),
            ("mdi6.pin-outline", _("Pin"), self.pin, ""),
            ("mdi6.delete-outline", _("Delete"), self.delete, "Del; Backspace"),
        ]
        buttons = [tool_button(icon_name, title, slot, show_name=True) for icon_name, title, slot, _keys in choices]
        self.restore_button, self.rename_button, self.pin_button, self.delete_button = buttons
        self.restore_button.setToolTip(tooltip(_("Put this run's network and settings back, and use its model.")))
        self.pin_button.setToolTip(tooltip(_("A pinned run cannot be deleted.")))
        self.pin_button.setCheckable(True)
        for icon_name, title, slot, keys in choices:
            made = action(self.table, title, slot, icon_name, keys)
            made.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            self.table.addAction(made)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.room.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.controls.setLayout(row(self.room, *buttons, grow=self.room))

    @property
    def selected(self) -> list[Run]:
        """The oldest first."""
        ids = self.table.selected
        return [run for run in self.document.runs if run.id in ids]

    def refresh(self) -> None:
        runs, current = self.document.runs, self.document.run
        self._stack.setCurrentIndex(bool(runs))
        header = self.table.horizontalHeader()
        rows = {run.id: self._cells(number, run) for number, run in enumerate(runs, 1)}
        descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        order = sorted(rows, key=lambda key: rows[key][header.sortIndicatorSection()][1], reverse=descending)
        # The header's own arrow would widen every column.
        titles = [_(title) for title in TITLES]
        titles[header.sortIndicatorSection()] += " ↓" if descending else " ↑"
        for place in (AUC, COST):  # Before the columns are sized, which leaves out the hidden ones.
            self.table.setColumnHidden(place, False)
        self.table.show_rows(titles, {key: [text for text, _rank in rows[key]] for key in order})
        for place in (AUC, COST):
            self.table.setColumnHidden(place, all(cells[place][0] == "–" for cells in rows.values()))
        if current and current.id != self._current:
            self.table.select([current.id])
        self._current = current.id if current else None
        selected = self.selected
        for button in (self.restore_button, self.rename_button):
            button.setEnabled(len(selected) == 1)
        for button in (self.pin_button, self.delete_button):
            button.setEnabled(bool(selected))
        self.pin_button.setChecked(bool(selected) and all(run.pinned for run in selected))
        room = _("The runs take {used:.1f} MB of the project.")
        self.room.setText(room.format(used=max(sum(map(size_of, runs)) / 1e6, 0.1)) if runs else "")
        self.comparison.show_runs(selected)

    def _cells(self, number: int, run: Run) -> list[tuple[str, Any]]:
        """Each cell's text, and what it sorts by."""
        current = self.document.run or self.document.runs[-1]
        marks = [_("current")] * (run is self.document.run) + [_("pinned")] * run.pinned
        note = ", ".join(filter(None, [incomparable(run, current), *marks]))
        network, weights = network_text(run.model.graph, run.model.context), run.model.network.parameter_count
        return [
            (str(number), number),
            (run.name, run.name.casefold()),
            (network, network),
            (note, note),
            _score_cell(run.assessment.validation),
            _score_cell(run.assessment.control),
            *(_named_score_cell(run.assessment.scores, name) for name in ("auc", "cost")),
            (grouped(weights), weights),
        ]

    def restore(self) -> None:
        if len(self.selected) == 1:
            restore(self.document, self.selected[0])

    def rename(self) -> None:
        if len(self.selected) != 1:
            return
        [self._renamed] = self.selected
        cells = [self.table.cells.index(self.table.keys.index(self._renamed.id), place) for place in (NAME, NETWORK)]
        self.table.scrollTo(cells[0])
        self.editor.setGeometry(
            self.table.visualRect(cells[0]).united(self.table.visualRect(cells[1])).adjusted(0, -3, 0, 3)
        )
        self.editor.setText(self._renamed.name)
        self.editor.selectAll()
        self.editor.show()
        self.editor.setFocus()

    def pin(self) -> None:
        if selected := self.selected:
            pinned = not all(run.pinned for run in selected)
            change(self.document, selected, _("Pin") if pinned else _("Unpin"), pinned=pinned)

    def delete(self) -> None:
        if unpinned := [run for run in self.selected if not run.pinned]:
            delete(self.document, unpinned)
            self.document.tell(_("Deleted. Undo brings it back."))
        elif self.selected:
            self.document.tell(_("A pinned run cannot be deleted."))

    def _take_name(self) -> None:
        run, self._renamed, name = self._renamed, None, self.editor.text().strip()
        if self.editor.hasFocus():
            self.table.setFocus()
        self.editor.hide()
        if run and name and name != run.name:
            change(self.document, [run], _("Rename the run"), name=name)


def _score_cell(scores: Scores | None) -> tuple[str, float]:
    return (headline_text(scores), scores.headline) if scores else ("–", float("-inf"))


def _named_score_cell(scores: Scores, name: str) -> tuple[str, float]:
    value = getattr(scores, name)
    return score_text(name, value), float("-inf") if value is None else value
