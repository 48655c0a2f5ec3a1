"""The values of the open document, its undoable edits and its signals."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import msgspec
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoStack

from designer.document.draft import Draft, Edit, Loaded
from designer.document.jobs import Jobs
from engine.data.choices import DataSettings
from engine.errors import UserError
from engine.graph.shapes import check_network
from engine.language import _
from engine.training.recipe import TrainingSettings
from engine.training.starters import starter_network
from engine.training.transfer import frozen_from_trained_model, missing_networks

if TYPE_CHECKING:
    from engine.blocks.base import Context
    from engine.data.dataset import Dataset
    from engine.data.table import Table
    from engine.evaluation.run import Run
    from engine.graph.graph import Graph
    from engine.model import Model
    from engine.training.plan import Plan


def new_draft() -> Draft:
    return Draft(starter_network(None), TrainingSettings(), DataSettings(), untouched=True)


class DocumentState(QObject):
    """Holds values and announces their changes."""

    draft_set = Signal()
    model_set = Signal()
    """These two come before the signals for views, so that the data and the plan can catch up first."""
    graph_changed = Signal()
    selection_changed = Signal()
    network_changed = Signal()
    """The graph or its context changed, so shapes and faults may have."""
    data_changed = Signal()
    """The table, the dataset or `data.problem`."""
    data_settings_changed = Signal()
    settings_changed = Signal()
    plan_changed = Signal()
    runs_changed = Signal()
    run_changed = Signal()
    """The current run or model."""
    stale_changed = Signal()
    replaced = Signal()
    """Another project or model took the place of what was on the canvas."""
    said = Signal(str, bool)
    """A message for the status line, and whether it tells of a problem."""
    download_wanted = Signal(object, object)
    """A pretrained network that the user must be asked about, and what to call once the canvas can train."""
    open_requested = Signal(object)
    """A panel asks the window to open the data, project or model at a path."""
    requested = Signal(str)
    """A view asks the window for a tab, such as "results", or a command, such as "open_data"."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.undo_stack = QUndoStack(self)
        self.draft = new_draft()
        self.selection: tuple[str, ...] = ()
        self.network = check_network(self.graph, None)
        self.runs: tuple[Run, ...] = ()
        self.run: Run | None = None
        self.model: Model | None = None
        """The model that predicts and is exported: the current run's, or one that came from a file."""
        self.set_by_hand: WeakSet[Model] = WeakSet()
        self.loaded = Loaded()
        self.plan: Plan | None = None
        """The latest plan. It lags behind an edit until `plan_changed`."""
        self.stale = False
        self.extras: dict[str, Any] = {}
        """What views keep in the project file, as JSON values."""
        self.jobs = Jobs(self)
        self.jobs.complained.connect(self.complain)
        self.plan_changed.connect(self._check_network)
        self.data_changed.connect(self._check_stale)

    @property
    def graph(self) -> Graph:
        return self.draft.graph

    @property
    def settings(self) -> TrainingSettings:
        return self.draft.settings

    @property
    def data_settings(self) -> DataSettings:
        return self.draft.data_settings

    @property
    def table(self) -> Table | None:
        return self.loaded.table

    @property
    def dataset(self) -> Dataset | None:
        return self.loaded.dataset

    @property
    def context(self) -> Context | None:
        shaped = self.plan or self.model
        return shaped.context if shaped else None

    @property
    def start(self) -> Model | None:
        """The model whose weights Train begins from: one that has the frozen blocks', or else the one that was set."""
        frozen = frozen_from_trained_model(self.graph)
        lenders = (
            model for model in (self.draft.start, self.model) if model and frozen & model.reusable_weights.keys()
        )
        return next(lenders, self.draft.start)

    def asks_to_download(self, then: Callable[[], object] = lambda: None, start: Model | None = None) -> bool:
        """If the canvas has a pretrained network whose weights are not at hand, ask the user about it."""
        missing = missing_networks(self.graph, start or self.start)
        if missing:
            self.download_wanted.emit(missing[0], then)
        return bool(missing)

    def set_graph(self, graph: Graph, text: str, gesture: object = None) -> None:
        """`text` names the edit in the Undo menu. Edits in a row with the same `gesture` are undone as one."""
        untouched = self.draft.untouched and graph.design() == self.graph.design()
        self.edit(replace(self.draft, graph=graph, untouched=untouched), text, gesture)

    def set_settings(self, settings: TrainingSettings, text: str) -> None:
        self.edit(replace(self.draft, settings=settings), text)

    def set_start(self, model: Model | None, text: str = "") -> None:
        self.edit(replace(self.draft, start=model), text)

    def edit(self, draft: Draft, text: str, gesture: object = None) -> None:
        if draft != self.draft:
            self.undo_stack.push(Edit(text, self.draft, draft, self._show, gesture))

    def set_selection(self, nodes: Iterable[str]) -> None:
        selection = tuple(key for key in nodes if key in self.graph.nodes or key in self.graph.groups)
        if selection != self.selection:
            self.selection = selection
            self.selection_changed.emit()

    def set_runs(self, runs: Iterable[Run], current: Run | None) -> None:
        self.runs = tuple(runs)
        self._set_result(current, current.model if current else None)
        self.runs_changed.emit()

    def set_run(self, run: Run) -> None:
        """Make `run` the current one. It takes the place of the run with its id, or else is added."""
        run = self._uniquely_named(run)
        runs = {kept.id: kept for kept in self.runs} | {run.id: run}
        loose = None if self.run or self.model in self.set_by_hand else self.model
        self.set_runs(runs.values(), run)
        if loose and loose.weights is not run.model.weights:
            self.undo_stack.push(Edit(_("Replace the model"), (None, loose), (run, run.model), self._return_to, None))
            self.tell(_("The restored or imported model was replaced. Undo brings it back."))

    def add_run(self, run: Run) -> None:
        """Keep `run` without making it the current one."""
        self.runs = (*self.runs, self._uniquely_named(run))
        self.runs_changed.emit()

    def _uniquely_named(self, run: Run) -> Run:
        """A new run is named after its data, so the second becomes "iris.csv (2)"."""
        names = {kept.id: kept.name for kept in self.runs}
        if run.id in names or run.name not in names.values():
            return run
        numbered = (f"{run.name} ({number})" for number in count(2))
        return replace(run, name=next(name for name in numbered if name not in names.values()))

    def set_decision(self, before: Run, after: Run) -> None:
        """Give a run another decision rule, which later runs get too. Such edits in a row are undone as one."""
        if any(run.id == before.id for run in self.runs):
            settings = msgspec.structs.replace(self.settings, decision=after.settings.decision)
            old, new, text = (
                (before, self.draft),
                (after, replace(self.draft, settings=settings)),
                _("Move the threshold"),
            )
            self.undo_stack.push(Edit(text, old, new, self._show_decision, (text, before.id)))

    def set_model(self, model: Model | None) -> None:
        """Use a model that is no run's, such as an imported one, or none."""
        self._set_result(None, model)

    def edit_model(self, model: Model, text: str, gesture: object = None) -> None:
        """Use weights that were changed by hand. The runs stay as they were, and Undo returns to the current one."""
        self.set_by_hand.add(model)
        before = self.run, self.model
        self.undo_stack.push(Edit(text, before, (None, model), self._return_to, gesture))

    def tell(self, text: str) -> None:
        self.said.emit(text, False)

    def complain(self, text: str) -> None:
        self.said.emit(text, True)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """A `UserError` ends the block, and the status line says why."""
        try:
            yield
        except UserError as error:
            self.complain(str(error))

    def _show(self, draft: Draft) -> None:
        before, self.draft = self.draft, draft
        self.draft_set.emit()
        if draft.graph is not before.graph:
            self.network = check_network(self.graph, self.context)
            self.set_selection(self.selection)
            self.graph_changed.emit()
            self.network_changed.emit()
        if draft.settings != before.settings:
            self.settings_changed.emit()
        if draft.data_settings != before.data_settings:
            self.data_settings_changed.emit()
        self._check_stale()

    def _show_decision(self, decided: tuple[Run, Draft]) -> None:
        """The run may have been renamed, left or deleted since."""
        scored, draft = decided
        self.runs = tuple(
            replace(scored, name=run.name, pinned=run.pinned) if run.id == scored.id else run for run in self.runs
        )
        self._show(draft)
        if self.run:
            self._return_to((self.run, self.model))
        self.runs_changed.emit()

    def _return_to(self, result: tuple[Run | None, Model | None]) -> None:
        """The run may have been renamed or deleted since."""
        run, model = result
        run = next((kept for kept in self.runs if run and kept.id == run.id), None)
        self._set_result(run, run.model if run else model)

    def _set_result(self, run: Run | None, model: Model | None) -> None:
        self.run, self.model = run, model
        self.model_set.emit()
        self._check_network()
        self._check_stale()
        self.run_changed.emit()

    def _check_network(self) -> None:
        self.network = check_network(self.graph, self.context)
        self.network_changed.emit()

    def _check_stale(self) -> None:
        run, model = self.run, self.model
        table = self.dataset.table if self.dataset else self.table
        stale = model is not None and model.graph.design() != self.graph.design()
        if run:
            other_data = table is not None and run.model.origin is not None and run.model.origin.digest != table.digest
            stale = stale or other_data or (run.settings, run.data_settings) != (self.settings, self.data_settings)
        if stale != self.stale:
            self.stale = stale
            self.stale_changed.emit()
