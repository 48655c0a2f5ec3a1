"""A table made ready for training: its targets, its inputs and its split. `prepare.py` makes it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from engine.arrays import Shape
from engine.data.choices import FINDING_TASKS, DataSettings, SoundForm, SplitSettings, Task
from engine.data.held_out import HeldOut
from engine.data.split_order import Split
from engine.data.table import Table
from engine.readers.cells.cell_format import Kind

if TYPE_CHECKING:
    from engine.data.profile import Column
    from engine.forecast.dataset import Periods


@dataclass(frozen=True, eq=False)
class Dataset:
    """`table` is the opened table with its labels corrected and a control file's rows appended.

    `left_out` gives the reason for each column that is neither an input nor a target. `notices` include the table's.
    """

    table: Table
    columns: tuple[Column, ...]
    settings: DataSettings
    task: Task
    inputs: tuple[str, ...]
    targets: tuple[str, ...]
    left_out: dict[str, str]
    constants: tuple[str, ...]
    """The columns that are left out only for being constant. A shaped Input keeps them."""
    split: Split
    proposed_shape: Shape | None
    notices: tuple[str, ...]
    resolved_split: SplitSettings
    """`settings.split` with what an automatic split found. It gives the same split without looking again."""
    held_out: HeldOut | None
    periods: Periods | None = None
    """Of a forecast, whose `split` is of windows and not of rows."""

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def named_task(self) -> Task:
        """The task as users know it, which tells Find odd rows and Find segments from a plain autoencoder."""
        return self.settings.task if self.settings.task in FINDING_TASKS else self.task

    @cached_property
    def row_split(self) -> Split:
        """The side of each of the table's rows."""
        return self.periods.row_split() if self.periods else self.split

    def column(self, name: str) -> Column:
        return self._by_name[name]

    @property
    def media(self) -> Kind | None:
        """PICTURE or SOUND if files are among the inputs, of which they are then the first."""
        files = self.table.files
        return files.kind if files and self.inputs[0] == files.column else None

    @property
    def text_inputs(self) -> tuple[str, ...]:
        return tuple(name for name in self.inputs if self.column(name).kind is Kind.TEXT)

    @property
    def sound_form(self) -> SoundForm:
        return sound_form(self.settings, self.task)


def sound_form(settings: DataSettings, task: Task) -> SoundForm:
    """An autoencoder takes waveforms, since only those can be played back."""
    return settings.sound_form or ("waveform" if task is Task.AUTOENCODER else "spectrogram")
