"""All that undo covers, as one value, and the command that swaps one such value for another."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QUndoCommand

from engine.data.choices import DataSettings
from engine.network.graph import Graph
from engine.training.recipe import TrainingSettings

if TYPE_CHECKING:
    from engine.model import Model


@dataclass(frozen=True)
class Source:
    """Where the data comes from: a file or folder, or else pasted text."""

    path: Path | None = None
    pasted: str = ""


@dataclass(frozen=True)
class Draft:
    graph: Graph
    settings: TrainingSettings
    data_settings: DataSettings
    source: Source | None = None
    start: Model | None = None
    untouched: bool = False
    """The graph is a starter that nobody has changed, so it may give way to one that suits the data."""


class Edit(QUndoCommand):
    """Edits in a row with the same `gesture` are undone as one."""

    def __init__(self, text: str, before: Draft, after: Draft, show: Callable[[Draft], None], gesture: object) -> None:
        super().__init__(text)
        self.before, self.after, self.gesture = before, after, gesture
        self._show = show

    def redo(self) -> None:
        self._show(self.after)

    def undo(self) -> None:
        self._show(self.before)

    def id(self) -> int:
        return -1 if self.gesture is None else 0

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, Edit) or other.gesture != self.gesture:
            return False
        self.after = other.after
        return True
