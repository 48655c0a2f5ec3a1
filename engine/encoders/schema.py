"""How cells become slots, slots become features, and outputs become answers. Saved in models; it holds no rows.

An encoded row has the slots of each input in turn. The Input block expands them by `Schema.features()`.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal, TypeVar

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.arrays import Shape, spans_of
from engine.data.choices import SoundForm, Task
from engine.encoders.features import Feature, Rule
from engine.language import N_, _
from engine.readers.cells.cell_format import CellFormat, Kind

OTHER = -1
"""The slot of a category that is not in the list, because it was rare or unseen."""

SLOT_LIMIT = 1e18
"""Only absurd cells reach this. It keeps a slot's square finite in float32."""

Cycle = Literal["year", "week", "day"]
CYCLE_DAYS: dict[Cycle, float] = {"year": 365.2425, "week": 7.0, "day": 1.0}
CYCLE_START = 4.0
"""Cycles are counted from 5 January 1970, a Monday."""
_CYCLE_NAMES = {"year": N_("{name}: day of year"), "week": N_("{name}: day of week"), "day": N_("{name}: time of day")}

White = Literal[1, 255]
Item = TypeVar("Item")
NamedFeature = tuple[str, Feature]


class ScaledColumn(msgspec.Struct, frozen=True, omit_defaults=True):
    """One value made of a cell's number x, in float64: (x - centre) / scale. A gap stays NaN.

    With a `cycle` of p days, x is first replaced by t - floor(t / p) * p, where t = x - CYCLE_START.
    `edges` bound the bins, in the slot's own units, and each bin has one of the `bin_centres`.
    """

    centre: float = 0.0
    scale: float = 1.0
    cycle: Cycle | None = None
    soft_clip: bool = False
    edges: tuple[float, ...] = ()
    bin_centres: tuple[float, ...] = ()

    def of(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        return scale_numbers(cycle_position(numbers, self.cycle) if self.cycle else numbers, self.centre, self.scale)


def cycle_position(days: NDArray[np.float64], cycle: Cycle) -> NDArray[np.float64]:
    return (days - CYCLE_START) % CYCLE_DAYS[cycle]


def scale_numbers(numbers: NDArray[np.float64], centre: ArrayLike, scale: ArrayLike) -> NDArray[np.float64]:
    with np.errstate(over="ignore"):
        scaled = np.subtract(numbers, centre)
        scaled /= scale
    return scaled.clip(-SLOT_LIMIT, SLOT_LIMIT, out=scaled)


class NumberInput(msgspec.Struct, frozen=True, tag="number", omit_defaults=True):
    """A column of numbers, or of dates as days since 1970. `low` to `complete` describe its training rows."""

    name: str
    kind: Kind
    spelling: CellFormat
    slots: tuple[ScaledColumn, ...] = (ScaledColumn(),)
    gap_flag: bool = False
    low: float | None = None
    high: float | None = None
    whole: bool = False
    complete: bool = True

    @property
    def width(self) -> int:
        return len(self.slots)

    @property
    def trained_range(self) -> tuple[float, float]:
        """Boundless if it is not known."""
        return (-math.inf, math.inf) if self.low is None or self.high is None else (self.low, self.high)

    def features(self, first: int) -> Iterator[NamedFeature]:
        for index, slot in enumerate(self.slots, first):
            name = _(_CYCLE_NAMES[slot.cycle]).format(name=self.name) if slot.cycle else self.name
            yield name, Feature(index, Rule.SOFT_CLIP if slot.soft_clip else Rule.VALUE)
            for number, ((start, end), centre) in enumerate(zip(pairwise(slot.edges), slot.bin_centres, strict=True)):
                label = _("{name}: bin {number}").format(name=name, number=number + 1)
                yield label, Feature(index, Rule.BIN, start, end, centre)
        if self.gap_flag:
            yield _("{name}: gap").format(name=self.name), Feature(first, Rule.GAP)


class CategoryInput(msgspec.Struct, frozen=True, tag="category", omit_defaults=True):
    """One slot, never NaN: the label's index in `categories`, `len(categories)` for a gap, or else OTHER.

    `pooled` says that rare training labels share a feature, and `gap_flag` that gaps have one.
    `commonest` is the slot of the commonest label.
    """

    name: str
    spelling: CellFormat
    categories: tuple[str, ...]
    pooled: bool = False
    gap_flag: bool = False
    commonest: int = 0

    @property
    def width(self) -> int:
        return 1

    def features(self, first: int) -> Iterator[NamedFeature]:
        for index, category in enumerate(self.categories):
            yield f"{self.name} = {category}", Feature(first, Rule.MATCH, index)
        if self.gap_flag:
            yield _("{name}: gap").format(name=self.name), Feature(first, Rule.MATCH, len(self.categories))
        if self.pooled:
            yield _("{name}: other").format(name=self.name), Feature(first, Rule.MATCH, OTHER)


WHOLE_RANGES = (("uint16", 0, 65535), ("int32", 0, 65535), ("uint16 colour", 0, 65280))
"""How a model that was not fitted to deep pictures reads them: as if they used all of 16 bits."""


class PictureInput(msgspec.Struct, frozen=True, tag="picture"):
    """A picture file, resized to `shape` (height, width, channels). Each slot is (level 0-255 - centre) / scale.

    `ranges` has the values of black and white for each type of number, in pictures of more than 8 bits.
    """

    name: str
    shape: Shape
    centre: float = 0.0
    scale: float = 1.0
    ranges: tuple[tuple[str, float, float], ...] = WHOLE_RANGES

    @property
    def width(self) -> int:
        return math.prod(self.shape)


class SoundInput(msgspec.Struct, frozen=True, tag="sound"):
    """A sound file, as `seconds` of mono sound at `rate`. Each slot is (value - centre) / scale.

    `shape` is (bands, frames, 1) for a spectrogram and (samples, 1) for a waveform.
    """

    name: str
    shape: Shape
    form: SoundForm
    rate: int
    seconds: float
    centre: float = 0.0
    scale: float = 1.0

    @property
    def width(self) -> int:
        return math.prod(self.shape)


ColumnInput = NumberInput | CategoryInput
MediaInput = PictureInput | SoundInput
Input = ColumnInput | MediaInput


class Target(msgspec.Struct, frozen=True):
    """A column to predict. For numbers, the answer is output * scale + centre.

    Only in training, a number outside `sane` counts as the nearer end of `usual`.
    """

    name: str
    spelling: CellFormat
    centre: float = 0.0
    scale: float = 1.0
    sane: tuple[float, float] | None = None
    usual: tuple[float, float] | None = None

    def tamed(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.sane is None or self.usual is None:
            return numbers
        return np.where((numbers < self.sane[0]) | (numbers > self.sane[1]), numbers.clip(*self.usual), numbers)


class InputSchema(msgspec.Struct, frozen=True, dict=True):
    """What one Input block takes: an encoder for each of its columns.

    `shape` is set when the slots go to the network as they are, with 0 for a gap: pictures, sound, imported models.
    """

    encoders: tuple[Input, ...]
    shape: Shape | None = None

    @cached_property
    def slot_count(self) -> int:
        return sum(encoder.width for encoder in self.encoders)

    @property
    def output_shape(self) -> Shape:
        return self.shape or (len(self._named_features),)

    def features(self) -> tuple[Feature, ...] | None:
        """Their slots count from this Input's first. None when the slots are the features already."""
        return None if self.shape else tuple(feature for _name, feature in self._named_features)

    def feature_names(self) -> tuple[str, ...]:
        if isinstance(self.encoders[0], MediaInput):
            return tuple(str(number + 1) for number in range(self.slot_count))
        return tuple(name for name, _feature in self._named_features)

    @cached_property
    def _named_features(self) -> list[NamedFeature]:
        spans = spans_of(encoder.width for encoder in self.encoders)
        return [
            named
            for encoder, span in zip(self.encoders, spans, strict=True)
            if isinstance(encoder, ColumnInput)
            for named in encoder.features(span.start)
        ]


class Schema(msgspec.Struct, frozen=True, dict=True):
    """`input_blocks` are in the order of `Graph.inputs`.

    `file_columns` names all columns of the training file, so that a file without a header can be matched.
    `by_position` marks an imported model, which takes a table's numeric columns in order, whatever their names.
    Each of its inputs is named by the 1-based position that it takes; a channels-first picture lists them permuted.
    `white` is the value that such a model takes for the brightest level of a picture file.
    """

    task: Task
    input_blocks: tuple[InputSchema, ...]
    targets: tuple[Target, ...] = ()
    classes: tuple[str, ...] = ()
    file_columns: tuple[str, ...] = ()
    by_position: bool = False
    white: White = 1

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        """The encoders of all Input blocks, in the order of their slots. Two Inputs may take the same column."""
        return tuple(encoder for block in self.input_blocks for encoder in block.encoders)

    @property
    def shape(self) -> Shape | None:
        """That of the only Input, if its slots go to the network as they are."""
        return self.input_blocks[0].shape if len(self.input_blocks) == 1 else None

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.inputs)

    @property
    def target_names(self) -> tuple[str, ...]:
        return tuple(target.name for target in self.targets)

    @cached_property
    def column_inputs(self) -> tuple[ColumnInput, ...]:
        return tuple(column for column in self.inputs if isinstance(column, ColumnInput))

    @cached_property
    def media(self) -> MediaInput | None:
        """The input that takes picture or sound files. It has an Input block to itself."""
        return next((encoder for encoder in self.inputs if isinstance(encoder, MediaInput)), None)

    @property
    def media_span(self) -> slice:
        """Its part of an encoded row."""
        spans = zip(self.input_blocks, self.slot_spans, strict=True)
        return next(span for block, span in spans if block.encoders[0] is self.media)

    @property
    def picture_shape(self) -> Shape | None:
        """The height, width and channels of the picture files that an imported model can take."""
        match self.shape if self.by_position else None:
            case (height, width, 1 | 3 as channels) | (1 | 3 as channels, height, width) if min(height, width) > 3:
                return height, width, channels
            case (height, width) if height == width > 3:
                return height, width, 1
        return None

    @property
    def slot_count(self) -> int:
        return sum(block.slot_count for block in self.input_blocks)

    @property
    def input_shapes(self) -> tuple[Shape, ...]:
        """What each Input block puts out for one row."""
        return tuple(block.output_shape for block in self.input_blocks)

    @property
    def slot_spans(self) -> list[slice]:
        """Each Input's part of an encoded row."""
        return spans_of(block.slot_count for block in self.input_blocks)

    @property
    def feature_spans(self) -> list[slice]:
        """Each Input's part of `features`."""
        return spans_of(map(math.prod, self.input_shapes))

    @property
    def output_shape(self) -> Shape:
        """Two classes take one neuron, which gives the probability of `classes[1]`."""
        if self.task is Task.AUTOENCODER:
            return self.input_shapes[0]
        if self.task is Task.REGRESSION:
            return (len(self.targets),)
        return (1 if len(self.classes) == 2 else len(self.classes),)

    def features(self) -> tuple[Feature, ...] | None:
        """Those of all Inputs in turn. None when the slots are the features already."""
        return None if all(block.shape for block in self.input_blocks) else self._features

    @cached_property
    def _features(self) -> tuple[Feature, ...]:
        return tuple(
            feature._replace(slot=span.start + feature.slot) if span.start else feature
            for block, span in zip(self.input_blocks, self.slot_spans, strict=True)
            for feature in block.features() or (Feature(slot, Rule.VALUE) for slot in range(block.slot_count))
        )

    def feature_names(self) -> tuple[str, ...]:
        return tuple(name for block in self.input_blocks for name in block.feature_names())

    def by_slot(self, items: Sequence[Item]) -> list[Item]:
        """For an imported model: what is given in column order, in the order of its inputs."""
        return [items[int(name) - 1] for name in self.input_names]


def positional_schema(shapes: Sequence[Shape], outputs: int) -> Schema:
    """For a model made elsewhere: unscaled numeric columns by position, and outputs named 1, 2, …"""
    blocks = tuple(
        InputSchema(
            tuple(NumberInput(str(place + 1), Kind.NUMBER, CellFormat()) for place in range(span.start, span.stop)),
            shape,
        )
        for shape, span in zip(shapes, spans_of(map(math.prod, shapes)), strict=True)
    )
    targets = tuple(Target(str(number + 1), CellFormat()) for number in range(outputs))
    return Schema(Task.REGRESSION, blocks, targets, by_position=True)
