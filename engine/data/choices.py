"""What users can decide about their data. None stands for "take the proposal"."""

from enum import StrEnum
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from engine.data.table import ReadOptions
from engine.language import N_
from engine.readers.cells.cell_format import Kind

SoundForm = Literal["spectrogram", "waveform"]


class Task(StrEnum):
    CLASSIFICATION = "classification"
    REGRESSION = "regression"
    AUTOENCODER = "autoencoder"


class SplitSettings(msgspec.Struct, frozen=True):
    """`order` names the column that an in-order split sorts by; without it, the file's order is used.

    `shuffle` deals the rows out at random, whatever relates them. Only exact copies then stay together.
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
        Meta(title=N_("Split seed"), description=N_("Another seed deals the rows out anew."), ge=0, le=2**31 - 1),
    ] = 0
    in_order: Annotated[
        bool,
        Meta(title=N_("In order"), description=N_("For time series: train on early rows and score on the latest.")),
    ] = False
    order: str | None = None
    group: str | None = None
    control_file: str | None = None
    shuffle: bool = False


class DataSettings(msgspec.Struct, frozen=True):
    """Columns are named by header or 1-based position. `labels` holds corrected target cells by row index."""

    read: ReadOptions = msgspec.field(default_factory=ReadOptions)
    targets: tuple[str, ...] | None = None
    task: Task | None = None
    ignored: tuple[str, ...] = ()
    included: tuple[str, ...] = ()
    kinds: dict[str, Kind] = {}
    split: SplitSettings = SplitSettings()
    labels: dict[int, str] = {}
    sound_form: SoundForm | None = None


class Encoding(msgspec.Struct, frozen=True):
    """How cells become features. The defaults are the textbook's: standardised numbers and one-hot categories.

    `bins` is the most bins that one number gets; it gets fewer when the row would be wider than `max_features`.
    """

    scaling: Literal["standard", "robust", "none"] = "standard"
    bins: int = 0
    gap_flags: bool = False
    max_features: int = 1024
