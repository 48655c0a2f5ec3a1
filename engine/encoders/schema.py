"""A model's encoders and targets. It is saved in models, and holds no rows.

An encoded row has the slots of each encoder in turn. Each Input block expands its own into features.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self, TypeVar

import msgspec
import numpy as np

from engine.arrays import Array, Shape, spans_of
from engine.data.choices import Task
from engine.data.targets import sane_bounds
from engine.encoders.base import Encoder, NamedFeature, Scaling, TrainingColumn, is_scaling, scale_numbers
from engine.encoders.features import Feature, as_table
from engine.encoders.media import MediaEncoder
from engine.encoders.number import NumberEncoder, ScaledColumn, filled_numbers, mean_and_deviation
from engine.encoders.text import WordSequenceEncoder
from engine.forecast.encoder import HistoryEncoder
from engine.formatting import answer_text
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.runtime import duration_text

if TYPE_CHECKING:
    AnyEncoder = Encoder
else:
    from engine.encoders.registry import AnyEncoder

MOST_MASK_GROUPS = 12
"""A row goes through the network once for each group, so a wide table hides several columns together."""
White = Literal[1, 255]
Item = TypeVar("Item")


class Target(msgspec.Struct, frozen=True):
    """A column to predict. For numbers, the answer is output * scale + centre.

    Only in training, a number outside `sane` counts as the nearer end of `usual`.
    An amount is never negative. Its centre is 0, so that a softplus in Output keeps every answer above zero.
    """

    name: str
    cell_format: CellFormat
    centre: float = 0.0
    scale: float = 1.0
    sane: tuple[float, float] | None = None
    usual: tuple[float, float] | None = None
    is_amount: bool = False

    @classmethod
    def fit(cls, training: TrainingColumn, is_amount: bool = False) -> Self:
        values = filled_numbers(training.dataset, training.column, training.rows)
        target = cls(training.column.name, training.column.cell_format)
        if training.encoding.scaling == "robust" and (sane := sane_bounds(values)):
            usual = values[(values >= sane[0]) & (values <= sane[1])]
            target = msgspec.structs.replace(target, sane=sane, usual=(float(usual.min()), float(usual.max())))
        centre, scale = mean_and_deviation(target._clipped(values))
        if is_amount:
            # Below the scale softplus is like exp, so effects multiply. Above, it is straight, so nothing blows up.
            return msgspec.structs.replace(target, scale=centre + 2 * scale, is_amount=True)
        return msgspec.structs.replace(target, centre=centre, scale=scale)

    def is_valid(self) -> bool:
        return is_scaling(self.centre, self.scale) and self.cell_format.decimal in (".", ",")

    def transform(self, numbers: Array) -> Array:
        """The outputs that the network should give for these answers."""
        return scale_numbers(self._clipped(numbers), self.centre, self.scale)

    def invert(self, outputs: Array) -> Array:
        return outputs.astype(np.float64) * self.scale + self.centre

    def text(self, number: float) -> str:
        return duration_text(number, self.cell_format.duration) if self.cell_format.duration else answer_text(number)

    def _clipped(self, numbers: Array) -> Array:
        if self.sane is None or self.usual is None:
            return numbers
        return np.where((numbers < self.sane[0]) | (numbers > self.sane[1]), numbers.clip(*self.usual), numbers)


class InputSchema(msgspec.Struct, frozen=True, dict=True):
    """What one Input block takes: an encoder for each of its columns.

    `shape` is set when the slots go to the network as they are, with 0 for a gap: pictures, sound, imported models.
    """

    encoders: tuple[AnyEncoder, ...]
    shape: Shape | None = None

    @cached_property
    def slot_count(self) -> int:
        return sum(encoder.width for encoder in self.encoders)

    @property
    def token_count(self) -> int:
        """How many different indices it gives an Embedding, counting the 0 that pads. 0 if it gives no words."""
        return max((own.token_count for own in self.encoders if isinstance(own, WordSequenceEncoder)), default=0)

    @property
    def output_shape(self) -> Shape:
        return self.shape or (len(self.named_features),)

    @cached_property
    def named_features(self) -> list[NamedFeature]:
        """Their slots count from this Input's first."""
        spans = zip(self.encoders, spans_of(encoder.width for encoder in self.encoders), strict=True)
        return [named for encoder, span in spans for named in encoder.features(span.start)]

    def features(self) -> tuple[Feature, ...] | None:
        """None when the slots are the features already."""
        return None if self.shape else tuple(feature for _name, feature in self.named_features)

    @cached_property
    def feature_table(self) -> Array:
        """Kept, since a text has tens of thousands of features, and every program that is built asks for them."""
        return as_table(self.features() or ())

    def feature_names(self) -> tuple[str, ...]:
        return tuple(name for name, _feature in self.named_features)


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
    mask_groups: int = 0
    """If above 0, the autoencoder gives each column from the others: see `engine.discovery.masking`."""

    @cached_property
    def inputs(self) -> tuple[Encoder, ...]:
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
    def text_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(encoder.name for encoder in self.inputs if encoder.kind is Kind.TEXT))

    @property
    def target_names(self) -> tuple[str, ...]:
        return tuple(target.name for target in self.targets)

    @property
    def has_amounts(self) -> bool:
        """The targets share Output's activation, so all are amounts or none is."""
        return any(target.is_amount for target in self.targets)

    @cached_property
    def trends(self) -> dict[int, ScaledColumn]:
        """The slots that the targets follow in a straight line, by their places in an encoded row."""
        spans = zip(self.inputs, spans_of(encoder.width for encoder in self.inputs), strict=True)
        numbers = {span.start: each.slots[0] for each, span in spans if isinstance(each, NumberEncoder)}
        return {place: slot for place, slot in numbers.items() if slot.slopes}

    @cached_property
    def column_inputs(self) -> tuple[Encoder, ...]:
        """The encoders that read cells, not files."""
        return tuple(column for column in self.inputs if column is not self.media)

    @cached_property
    def media(self) -> MediaEncoder | None:
        """The input that takes picture or sound files. It has an Input block to itself."""
        return next((encoder for encoder in self.inputs if isinstance(encoder, MediaEncoder)), None)

    @cached_property
    def history(self) -> HistoryEncoder | None:
        """The only input of a forecast."""
        return next((encoder for encoder in self.inputs[:1] if isinstance(encoder, HistoryEncoder)), None)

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

    @cached_property
    def slot_count(self) -> int:
        return sum(block.slot_count for block in self.input_blocks)

    @property
    def input_shapes(self) -> tuple[Shape, ...]:
        """What each Input block puts out for one row."""
        return tuple(block.output_shape for block in self.input_blocks)

    @cached_property
    def slot_spans(self) -> list[slice]:
        """Each Input's part of an encoded row."""
        return spans_of(block.slot_count for block in self.input_blocks)

    @cached_property
    def value_spans(self) -> list[slice]:
        """Each encoder's part of a row of values."""
        return spans_of(encoder.value_count for encoder in self.inputs)

    @property
    def feature_spans(self) -> list[slice]:
        """Each Input's part of `features`."""
        return spans_of(map(math.prod, self.input_shapes))

    @property
    def output_shape(self) -> Shape:
        """Two classes take one neuron, which gives the probability of `classes[1]`."""
        if self.task is Task.AUTOENCODER:
            return self.input_shapes[0]
        if self.history:
            return (self.history.window.horizon,)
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
            for _name, feature in block.named_features
        )

    def feature_names(self) -> tuple[str, ...]:
        return tuple(name for block in self.input_blocks for name in block.feature_names())

    def by_slot(self, items: Sequence[Item]) -> list[Item]:
        """For an imported model: what is given in column order, in the order of its inputs."""
        return [items[int(name) - 1] for name in self.input_names]


def joint_scaling(encoders: Sequence[Encoder]) -> Scaling:
    """The scalings of several encoders as one, for their values side by side."""
    spans = zip(encoders, spans_of(encoder.value_count for encoder in encoders), strict=True)
    each = [encoder.scaling._replace(sources=encoder.scaling.sources + span.start) for encoder, span in spans]
    return Scaling(*map(np.concatenate, zip(*each, strict=True)))


def positional_schema(shapes: Sequence[Shape], outputs: int) -> Schema:
    """For a model made elsewhere: unscaled numeric columns by position, and outputs named 1, 2, …"""
    columns = [NumberEncoder(str(place + 1), CellFormat()) for place in range(sum(map(math.prod, shapes)))]
    spans = zip(spans_of(map(math.prod, shapes)), shapes, strict=True)
    blocks = tuple(InputSchema(tuple(columns[span]), shape) for span, shape in spans)
    targets = tuple(Target(str(number + 1), CellFormat()) for number in range(outputs))
    return Schema(Task.REGRESSION, blocks, targets, by_position=True)
