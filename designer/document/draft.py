"""All that undo covers, as one value, and the command that swaps one such value for another."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from PySide6.QtGui import QUndoCommand

from engine.data.choices import DataSettings
from engine.graph.graph import Graph
from engine.training.recipe import TrainingSettings

if TYPE_CHECKING:
    from engine.data.dataset import Dataset
    from engine.data.table import Table
    from engine.model import Model

Value = TypeVar("Value")


@dataclass(frozen=True)
class Source:
    """Where the data comes from: a file or folder, or else pasted text."""

    path: Path | None = None
    pasted: str = ""
    is_exercise: bool = field(default=False, compare=False)
    """The text came from a lesson or from Play, and not from the clipboard."""


@dataclass(frozen=True)
class LessonOverride:
    """Marks an exercise. Its settings would harm a real table, so they give way when one is opened.

    `graph` is the network that the exercise brought, which then gives way to a starter unless it was changed.
    """

    own_settings: TrainingSettings
    graph: Graph | None = None
    own_source: Source | None = None
    """The data that `own_settings` were made for."""


@dataclass(frozen=True)
class Tailoring:
    """Marks a graph that the program changed to suit one table. `own` is the user's, or None for a starter."""

    graph: Graph
    own: Graph | None


@dataclass(frozen=True)
class Draft:
    graph: Graph
    settings: TrainingSettings
    data_settings: DataSettings
    source: Source | None = None
    start: Model | None = None
    untouched: bool = False
    """The graph is a starter that nobody has changed, so it may give way to one that suits the data."""
    lesson_override: LessonOverride | None = None
    tailoring: Tailoring | None = None

    def tailored_to(self, graph: Graph, settings: TrainingSettings) -> Draft:
        """With a design that a suggested step or a search made for the open table."""
        if graph is self.graph:
            return replace(self, settings=settings)
        own = self.untailored()
        tailoring = Tailoring(graph, None if own.untouched else own.graph)
        return replace(self, graph=graph, settings=settings, untouched=False, tailoring=tailoring)

    def untailored(self) -> Draft:
        """With the graph from before any tailoring, unless the user has made it their own by changing it."""
        if self.tailoring is None or self.tailoring.graph.design() != self.graph.design():
            return self
        own = self.tailoring.own
        return replace(self, graph=own or self.graph, untouched=own is None, tailoring=None)


@dataclass(frozen=True, eq=False)
class Loaded:
    """What came of a source and settings. `problem` says why there is no table or no dataset."""

    source: Source | None = None
    settings: DataSettings = field(default_factory=DataSettings)
    table: Table | None = None
    dataset: Dataset | None = None
    problem: str = ""
    targets: tuple[str, ...] = ()
    """Known even if they cannot be learned yet, so that their labels can be typed."""

    def suits(self, draft: Draft) -> bool:
        return (self.source, self.settings) == (draft.source, draft.data_settings)


class Edit(QUndoCommand, Generic[Value]):
    """Edits in a row with the same `gesture` are undone as one."""

    def __init__(self, text: str, before: Value, after: Value, show: Callable[[Value], None], gesture: object) -> None:
        super().__init__(text)
        self.before, self.after, self.gesture = before, after, gesture
        self._show = show

    def redo(self) -> None:
        self._go_to(self.after)

    def undo(self) -> None:
        self._go_to(self.before)

    def id(self) -> int:
        return -1 if self.gesture is None else 0

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, Edit) or other.gesture != self.gesture:
            return False
        self.after = other.after
        return True

    def _go_to(self, value: Value) -> None:
        try:
            self._show(value)
        except Exception:
            # An error that is left pending inside Qt's undo stack crashes the process.
            sys.excepthook(*sys.exc_info())
