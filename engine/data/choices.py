"""What users can decide about their data. None stands for "take the proposal"."""

from enum import StrEnum
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from engine.data.table import ReadOptions
from engine.language import N_
from engine.readers.cells.cell_format import Kind

SoundForm = Literal["spectrogram", "waveform"]
StepName = Literal["minute", "hour", "day", "week", "month", "quarter", "year"]
Combine = Literal["sum", "mean"]
Gaps = Literal["skip", "zero"]
MOST_HORIZON = 1000


class Task(StrEnum):
    CLASSIFICATION = "classification"
    REGRESSION = "regression"
    AUTOENCODER = "autoencoder"
    FORECAST = "forecast"
    ANOMALIES = "anomalies"
    SEGMENTS = "segments"


FINDING_TASKS = (Task.ANOMALIES, Task.SEGMENTS)
"""An autoencoder learns these, so that is the task of their dataset and schema."""
WITHOUT_TARGET = (Task.AUTOENCODER, *FINDING_TASKS)
MOST_SEGMENTS = 50


class SplitSettings(msgspec.Struct, frozen=True):
    """With no method chosen, the split is automatic: it follows the groups, copies and time that the data shows.

    `shuffle` splits the rows at random, whatever relates them. Only exact copies then stay together.
    `in_order` sorts by `order` and its finer `order_parts`, such as a year, a month and a day. Without them it sorts
    by the time column, if there is one and `file_order` is off.
    Rows that share `group` stay on one side, and it is no input. Rows that agree in all of `alike` stay together too,
    as do variants of a picture or sound if it names their column.
    `given_sides` keeps the validation and control rows that a set of files came with, unless their share is set.
    """

    control: (
        Annotated[
            float,
            Meta(
                title=N_("Control share"),
                description=N_("The share of rows kept out of training for an honest score. 0 turns it off."),
                ge=0,
                le=0.9,
            ),
        ]
        | None
    ) = None
    validation: (
        Annotated[
            float,
            Meta(
                title=N_("Validation share"),
                description=N_("The share of rows that choose the best epoch and the threshold. 0 turns it off."),
                ge=0,
                le=0.9,
            ),
        ]
        | None
    ) = None
    seed: Annotated[
        int,
        Meta(title=N_("Split seed"), description=N_("Another seed splits the rows differently."), ge=0, le=2**31 - 1),
    ] = 0
    in_order: Annotated[
        bool,
        Meta(title=N_("In order"), description=N_("For time series: train on early rows and score on the latest.")),
    ] = False
    order: str | None = None
    group: str | None = None
    control_file: str | None = None
    shuffle: bool = False
    file_order: bool = False
    order_parts: tuple[str, ...] = ()
    alike: tuple[str, ...] = ()
    given_sides: bool = False
    keep_copies: bool | None = None
    """Whether a shuffle keeps equal rows on one side. None does so unless they are equal by chance."""

    @property
    def ordered(self) -> bool:
        return bool(self.in_order or self.order or self.file_order)

    @property
    def automatic(self) -> bool:
        return not (self.shuffle or self.ordered or self.group or self.alike)

    def without_method(self) -> "SplitSettings":
        """The same shares, seed and control file, for an automatic split."""
        return SplitSettings(self.control, self.validation, self.seed, control_file=self.control_file)

    def taken_literally(self) -> "SplitSettings":
        """With nothing left to find: no method means shuffled, and no column to sort by means the file's order."""
        file_order = self.ordered and not self.order
        shuffle, keep_copies = self.shuffle or self.automatic, self.keep_copies is not False
        return msgspec.structs.replace(self, shuffle=shuffle, file_order=file_order, keep_copies=keep_copies)


class ForecastSettings(msgspec.Struct, frozen=True, omit_defaults=True):
    """`time` is a column, or a year and its finer parts. An empty `series` adds all rows up to one series.

    `known` names the columns that are known ahead. By default they are those that future rows supply.
    """

    time: tuple[str, ...] | None = None
    series: tuple[str, ...] | None = None
    known: tuple[str, ...] | None = None
    horizon: (
        Annotated[
            int, Meta(title=N_("Horizon"), description=N_("How many steps ahead to forecast."), ge=1, le=MOST_HORIZON)
        ]
        | None
    ) = None
    step: (
        Annotated[
            StepName,
            Meta(title=N_("Step"), description=N_("A longer step than the data's own combines the rows within it.")),
        ]
        | None
    ) = None
    combine: (
        Annotated[
            Combine, Meta(title=N_("Rows of one date"), description=N_("How several rows of one date are combined."))
        ]
        | None
    ) = None
    gaps: (
        Annotated[
            Gaps,
            Meta(title=N_("Missing dates"), description=N_("Whether a date without a row is unknown, or counts as 0.")),
        ]
        | None
    ) = None


class DataSettings(msgspec.Struct, frozen=True):
    """Columns are named by header or 1-based position. `labels` holds corrected target cells by `Table.positions`."""

    read: ReadOptions = msgspec.field(default_factory=ReadOptions)
    targets: tuple[str, ...] | None = None
    task: Task | None = None
    ignored: tuple[str, ...] = ()
    included: tuple[str, ...] = ()
    kinds: dict[str, Kind] = {}
    split: SplitSettings = SplitSettings()
    labels: dict[int, str] = {}
    sound_form: SoundForm | None = None
    forecast: ForecastSettings = ForecastSettings()
    segments: (
        Annotated[int, Meta(title=N_("Segments"), description=N_("How many segments to make."), ge=2, le=MOST_SEGMENTS)]
        | None
    ) = None


class Encoding(msgspec.Struct, frozen=True):
    """How cells become features. The defaults are the textbook's: standardised numbers and one-hot categories.

    `bins` is the most bins that one number gets; it gets fewer when the row would be wider than `max_features`.
    """

    scaling: Literal["standard", "robust", "none"] = "standard"
    bins: int = 0
    gap_flags: bool = False
    max_features: int = 1024
    amounts: bool | None = False
    """Whether targets that are never negative are scaled as amounts. None does so if one of them has a long tail."""
