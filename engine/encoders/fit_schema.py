"""Gives each Input block its columns, and fits an encoder to each column and target on the training rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace as with_changes
from functools import partial
from itertools import islice
from typing import Protocol

import numpy as np
from msgspec.structs import replace

from engine.arrays import Array, Rows, Shape, spans_of
from engine.data.choices import FINDING_TASKS, Encoding, Task
from engine.data.dataset import Dataset
from engine.data.matching import find_columns
from engine.data.profile import Column
from engine.data.table import list_some
from engine.data.targets import label_format
from engine.encoders.base import Encoder, TrainingColumn
from engine.encoders.category import CategoryEncoder
from engine.encoders.media import MediaEncoder, PictureEncoder
from engine.encoders.number import NumberEncoder, filled_numbers, fit_pixels, mean_and_deviation
from engine.encoders.registry import encoder_for
from engine.encoders.schema import MOST_MASK_GROUPS, InputSchema, Schema, Target
from engine.encoders.transform import input_names
from engine.encoders.trends import with_trends
from engine.errors import UserError
from engine.forecast.fit_encoder import forecast_schema
from engine.language import _
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.runtime import key_in
from engine.readers.cells.values import read_labels
from engine.readers.suffixes import FILE_COLUMN

_FEWEST_FEATURES = 32
_WILD_SHARE, _MOST_DEVIATIONS = 0.005, 20.0
_LEAST_SKEW, _LEAST_VARIATION = 1.2, 0.6
"""Of an amount. With a smaller deviation for its mean, zero is too far away to matter."""
_MOST_LOOKED_UP = 50_000
"""The features of one column of labels or words. The first layer looks them up, so they cost memory but no time."""

SequenceFitter = Callable[[Sequence[TrainingColumn]], tuple[Encoder, ...]]
"""Gives the encoders that turn the text columns of one Input into token indices, or that prepare its files."""


class InputChoice(Protocol):
    """The settings of an Input block."""

    @property
    def columns(self) -> tuple[str, ...]: ...

    @property
    def shape(self) -> Shape | None: ...


def fit_schema(
    dataset: Dataset,
    encoding: Encoding | None = None,
    blocks: Sequence[InputChoice] = (),
    rows: Rows | None = None,
    reuse: Schema | None = None,
    sequences: Sequence[SequenceFitter | None] = (),
) -> Schema:
    """Fit on `rows`, by default the training rows, for these Input blocks, by default one that takes every input.

    An Input that has an entry in `sequences` takes only its text columns, if it has any, and in that form.

    With `reuse`, inputs are encoded exactly as in that schema, so that the weights trained on it still apply.
    So are its targets, if they are the same ones.
    """
    if dataset.periods:
        return forecast_schema(dataset, len(blocks), reuse)
    if reuse and reuse.history:
        raise UserError(_("The reused weights are those of a forecast. Train afresh."))
    rows = dataset.split.training if rows is None else rows
    encoding = encoding or Encoding()
    if len(blocks) > 1 and dataset.task is Task.AUTOENCODER:
        raise UserError(_("An autoencoder takes one Input. Remove the others, or choose a target."))
    if reuse:
        fitted = _reused_blocks(dataset, reuse, blocks)
    else:
        shapes = [block.shape for block in blocks] or [None]
        chosen = zip(_columns_of_blocks(dataset, blocks), shapes, sequences or [None] * len(shapes), strict=True)
        fitted = [
            _fit_block(with_changes(dataset, inputs=names), rows, shape, encoding, sequence)
            for names, shape, sequence in chosen
        ]
    schema = Schema(dataset.task, tuple(fitted), file_columns=tuple(dataset.table.names))
    schema = _with_targets(schema, dataset, rows, reuse, encoding)
    if dataset.named_task in FINDING_TASKS:
        return _for_finding(schema, dataset, rows if encoding.scaling == "standard" and not reuse else rows[:0])
    finds_trends = dataset.task is Task.REGRESSION and not (reuse or schema.media)
    return with_trends(schema, dataset.table, rows) if finds_trends else schema


def _for_finding(schema: Schema, dataset: Dataset, rows: Rows) -> Schema:
    """Segments have their numbers standardised anew on `rows`, if there are any."""
    if schema.media:
        raise UserError(_("Odd rows and segments are found in tables. For pictures or sounds, train an autoencoder."))
    if schema.shape:
        raise UserError(_("Odd rows and segments are found column by column. Clear the Input block's size."))
    if dataset.named_task is Task.ANOMALIES:
        return replace(schema, mask_groups=min(len(schema.inputs), MOST_MASK_GROUPS))
    encoders = (_for_segments(own, dataset, rows) if isinstance(own, NumberEncoder) else own for own in schema.inputs)
    return replace(schema, input_blocks=(InputSchema(tuple(encoders)),))


def _for_segments(encoder: NumberEncoder, dataset: Dataset, rows: Rows) -> NumberEncoder:
    """One wild value would squeeze its column to nothing, and a date's cycles would cut rows by their weekday."""
    slot, values = encoder.slots[0], filled_numbers(dataset, dataset.column(encoder.name), rows, encoder.kind)
    if len(values) > 2 and not slot.edges:
        wild = math.ceil(_WILD_SHARE * len(values))
        low, high = np.sort(values)[[wild, -1 - wild]]
        centre, scale = mean_and_deviation(values.clip(low, high) if low < high else values)
        slot = replace(slot, centre=centre, scale=scale, limit=_MOST_DEVIATIONS)
    return replace(encoder, slots=(slot,))


def _columns_of_blocks(dataset: Dataset, blocks: Sequence[InputChoice]) -> list[tuple[str, ...]]:
    named = [find_columns(dataset.table, block.columns) for block in blocks] or [()]
    taken = {name for names in named for name in names}
    if unusable := sorted(taken.difference(dataset.inputs, dataset.constants)):
        message = _("An Input takes {names}, which is a target or is left out. Choose other columns for that Input.")
        raise UserError(message.format(names=list_some(unusable)))
    rest = tuple(name for name in dataset.inputs if name not in taken)
    if not rest and not all(named):
        raise UserError(_("The other Inputs take every column. Choose columns for the remaining Input, or delete it."))
    chosen = [names or rest for names in named]
    if not (dataset.media and dataset.table.files):
        return chosen
    file = dataset.table.files.column
    if sum(file in names for names in chosen) > 1 or any(file in names and len(names) > 1 for names in named):
        raise UserError(_("The files in {name} need one Input to themselves. Change its columns.").format(name=file))
    return [(file,) if file in names else names for names in chosen]


def _fit_block(
    dataset: Dataset, rows: Rows, shape: Shape | None, encoding: Encoding, sequence: SequenceFitter | None
) -> InputSchema:
    """`dataset` has this Input's columns as its inputs."""
    if sequence and dataset.text_inputs:
        encoding = replace(encoding, max_features=_MOST_LOOKED_UP)
        texts = [TrainingColumn(dataset, dataset.column(name), rows, encoding, shape) for name in dataset.text_inputs]
        encoders = sequence(texts)
        return InputSchema(encoders, (sum(encoder.width for encoder in encoders),))
    if dataset.media:
        column = dataset.column(dataset.inputs[0])
        training = TrainingColumn(dataset, column, rows, encoding, shape)
        if sequence and isinstance(prepared := sequence([training])[0], MediaEncoder):
            return InputSchema((prepared,), prepared.shape)
        encoder = encoder_for(column).fit(training)
        return InputSchema((encoder,), shape or dataset.proposed_shape)
    if shape or (dataset.proposed_shape and not dataset.table.files):
        shape = shape or (len(dataset.inputs),)
        return InputSchema(fit_pixels(dataset, _numeric_inputs(dataset, math.prod(shape)), rows), shape)
    return InputSchema(_fit_columns(dataset, rows, encoding))


def _fit_columns(dataset: Dataset, rows: Rows, encoding: Encoding) -> tuple[Encoder, ...]:
    """Bins get the room that the other columns leave, and at least half of it."""
    kinds = {name: encoder_for(dataset.column(name)) for name in dataset.inputs}

    def fit(name: str, encoding: Encoding) -> Encoder:
        return kinds[name].fit(TrainingColumn(dataset, dataset.column(name), rows, encoding))

    unbinned = [name for name, kind in kinds.items() if not kind.binned_slots]
    half, share = encoding.max_features // 2, _MOST_LOOKED_UP
    if dataset.task is Task.AUTOENCODER:
        # It has an output for every feature, and cannot write.
        kinds |= dict.fromkeys(dataset.text_inputs, CategoryEncoder)
        share = max(_FEWEST_FEATURES, half // max(len(unbinned), 1))
    fitted = {name: fit(name, replace(encoding, max_features=share)) for name in unbinned}
    room = encoding.max_features - sum(1 for own in fitted.values() for _feature in islice(own.features(0), half))
    room = max(room, encoding.max_features - half)
    bins = min(encoding.bins, room // max(sum(kind.binned_slots for kind in kinds.values()), 1) - 1)
    return tuple(fitted.get(name) or fit(name, replace(encoding, bins=bins)) for name in kinds)


def _reused_blocks(dataset: Dataset, reuse: Schema, blocks: Sequence[InputChoice]) -> list[InputSchema]:
    """An Input that names columns finds its saved encoders by them, since the wiring may have changed its place."""
    inputs = _reused_inputs(dataset, reuse)
    spans = spans_of(len(block.encoders) for block in reuse.input_blocks)
    saved = [InputSchema(inputs[span], block.shape) for block, span in zip(reuse.input_blocks, spans, strict=True)]
    if len(saved) == 1 and len(blocks) <= 1:
        return saved
    matched: dict[int, InputSchema] = {}
    for place, block in sorted(enumerate(blocks), key=lambda entry: not entry[1].columns):
        wanted = set(find_columns(dataset.table, block.columns))
        fitting = (each for each in saved if not wanted or wanted == {encoder.name for encoder in each.encoders})
        if found := next(fitting, None):
            saved.remove(matched.setdefault(place, found))
    if saved or len(matched) < len(blocks):
        raise UserError(_("The reused weights were trained with other Inputs. Undo the change, or train afresh."))
    return [matched[place] for place in range(len(blocks))]


def _reused_inputs(dataset: Dataset, reuse: Schema) -> tuple[Encoder, ...]:
    """The saved inputs under this table's names. An imported model takes the chosen inputs in order."""
    if dataset.media and reuse.shape and reuse.shape == reuse.picture_shape:
        return (PictureEncoder(FILE_COLUMN, reuse.shape, scale=255 / reuse.white),)
    if reuse.by_position:
        names = reuse.by_slot([column.name for column in _numeric_inputs(dataset, len(reuse.inputs))])
        return tuple(
            replace(column, name=name, cell_format=dataset.column(name).cell_format)
            for column, name in zip(reuse.column_inputs, names, strict=True)
        )
    names = input_names(reuse, dataset.table)
    if leaked := [name for name in names if name in dataset.targets]:
        message = _("The reused model takes {names} as an input, so that cannot be the target. Choose another target.")
        raise UserError(message.format(names=list_some(leaked)))
    return tuple(replace(column, name=name) for column, name in zip(reuse.inputs, names, strict=True))


def _with_targets(schema: Schema, dataset: Dataset, rows: Rows, reuse: Schema | None, encoding: Encoding) -> Schema:
    columns = [dataset.column(name) for name in dataset.targets]
    same = reuse if reuse and reuse.task is dataset.task and len(reuse.targets) == len(columns) else None
    if dataset.task is Task.CLASSIFICATION:
        target = Target(columns[0].name, label_format(columns[0]))
        # Validation rows are scored while training, so each of their classes needs an output too.
        known = dataset.table.cells[target.name].gather(np.concatenate([rows, dataset.split.validation]))
        classes = read_labels(known, target.cell_format).names
        keys = partial(key_in, cell_format=target.cell_format)
        kept = same.classes if same and set(map(keys, classes)) <= set(map(keys, same.classes)) else None
        return replace(schema, targets=(target,), classes=kept or classes)
    same = same if same and (same.by_position or same.target_names == dataset.targets) else None
    amounts = _are_amounts(dataset, rows, encoding.amounts or (same.has_amounts if same else encoding.amounts))
    targets = [Target.fit(TrainingColumn(dataset, column, rows, encoding), amounts) for column in columns]
    if same and same.has_amounts == amounts:
        pairs = zip(targets, same.targets, strict=True)
        targets = [replace(target, centre=earlier.centre, scale=earlier.scale) for target, earlier in pairs]
    return replace(schema, targets=tuple(targets))


def _are_amounts(dataset: Dataset, rows: Rows, wanted: bool | None) -> bool:
    """The validation rows count too, since the loss is taken on them and a last fit learns from them."""
    if wanted is False:
        return False
    known = np.concatenate([rows, dataset.split.validation])
    each = [filled_numbers(dataset, dataset.column(name), known) for name in dataset.targets]
    return all(values.min() >= 0 for values in each) and (wanted or any(map(_has_long_tail, each)))


def _has_long_tail(values: Array) -> bool:
    mean, deviation = mean_and_deviation(values)
    skew = np.mean(((values - mean) / deviation) ** 3)
    return bool(skew > _LEAST_SKEW and deviation > _LEAST_VARIATION * mean)


def _numeric_inputs(dataset: Dataset, count: int) -> Sequence[Column]:
    """Exactly `count` columns of numbers, constant ones too if it takes those to make up the count."""
    kept = {*dataset.inputs, *(dataset.constants if len(dataset.inputs) != count else ())}
    columns = [column for column in dataset.columns if column.name in kept]
    if others := [column.name for column in columns if column.reads_as is not Kind.NUMBER]:
        message = _("This Input takes numbers only. Leave out {names}, or clear the Input block's size.")
        raise UserError(message.format(names=list_some(others)))
    if len(columns) != count:
        message = _("This Input takes {needed:,} columns, and the data has {found:,}. Change its size or the columns.")
        raise UserError(message.format(needed=count, found=len(columns)))
    return columns
