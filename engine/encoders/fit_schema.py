"""Learns a schema from the training rows: scales, bins and category lists."""

import math
from collections.abc import Sequence
from dataclasses import replace as with_changes
from itertools import pairwise
from typing import Protocol

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from engine.arrays import Rows, Shape, evenly, spans_of
from engine.data.choices import Encoding, Task
from engine.data.dataset import Dataset
from engine.data.matching import find_columns
from engine.data.profile import Column
from engine.data.split_order import FEWEST_TO_SPLIT
from engine.data.table import list_some
from engine.data.targets import label_spelling, sane_bounds
from engine.encoders.media import fit_media
from engine.encoders.schema import (
    CYCLE_DAYS,
    OTHER,
    CategoryInput,
    ColumnInput,
    Cycle,
    Input,
    InputSchema,
    NumberInput,
    PictureInput,
    ScaledColumn,
    Schema,
    Target,
    cycle_position,
)
from engine.encoders.transform import match_columns
from engine.errors import UserError
from engine.language import _
from engine.readers.cells.cell_format import Kind, label_key
from engine.readers.cells.values import read_labels, read_numbers
from engine.readers.media_kinds import FILE_COLUMN

Values = NDArray[np.float64]

_FEWEST_CATEGORIES_KEPT = 32
_VALUES_FOR_BINS = 20_000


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
) -> Schema:
    """Fit on `rows`, by default the training rows, for these Input blocks, by default one that takes every input.

    With `reuse`, inputs are encoded exactly as in that schema, so that the weights trained on it still apply.
    So are its targets, if they are the same ones.
    """
    rows = dataset.split.training if rows is None else rows
    encoding = encoding or Encoding()
    if len(blocks) > 1 and dataset.task is Task.AUTOENCODER:
        raise UserError(_("An autoencoder takes one Input. Remove the others, or choose a target."))
    if reuse:
        fitted = _reused_blocks(dataset, reuse, blocks)
    else:
        shapes = [block.shape for block in blocks] or [None]
        chosen = zip(_columns_of_blocks(dataset, blocks), shapes, strict=True)
        fitted = [_fit_block(with_changes(dataset, inputs=names), rows, shape, encoding) for names, shape in chosen]
    schema = Schema(dataset.task, tuple(fitted), file_columns=tuple(dataset.table.names))
    return _with_targets(schema, dataset, rows, reuse, encoding)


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


def _fit_block(dataset: Dataset, rows: Rows, shape: Shape | None, encoding: Encoding) -> InputSchema:
    if dataset.media:
        shape = shape or dataset.proposed_shape
        assert shape
        return InputSchema((fit_media(dataset.table, rows, shape),), shape)
    if shape or (dataset.proposed_shape and not dataset.table.files):
        shape = shape or (len(dataset.inputs),)
        return InputSchema(_fit_pixels(dataset, rows, shape), shape)
    return InputSchema(_fit_columns(dataset, rows, encoding))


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


def _reused_inputs(dataset: Dataset, reuse: Schema) -> tuple[Input, ...]:
    """The saved inputs under this table's names. An imported model takes the chosen inputs in order."""
    if reuse.media and dataset.table.files:
        own = iter(match_columns(reuse, dataset.table, [column.name for column in reuse.column_inputs]))
        file = dataset.table.files.column
        return tuple(replace(one, name=file if one is reuse.media else next(own)) for one in reuse.inputs)
    if reuse.media:
        return reuse.inputs
    if dataset.media and reuse.shape and reuse.shape == reuse.picture_shape:
        return (PictureInput(FILE_COLUMN, reuse.shape, scale=255 / reuse.white),)
    if reuse.by_position:
        names = reuse.by_slot([column.name for column in _numeric_inputs(dataset, len(reuse.inputs))])
        return tuple(
            replace(column, name=name, spelling=dataset.column(name).spelling)
            for column, name in zip(reuse.column_inputs, names, strict=True)
        )
    names = match_columns(reuse, dataset.table, reuse.input_names)
    if leaked := [name for name in names if name in dataset.targets]:
        message = _("The reused model takes {names} as an input, so that cannot be the target. Choose another target.")
        raise UserError(message.format(names=list_some(leaked)))
    return tuple(replace(column, name=name) for column, name in zip(reuse.inputs, names, strict=True))


def _with_targets(schema: Schema, dataset: Dataset, rows: Rows, reuse: Schema | None, encoding: Encoding) -> Schema:
    columns = [dataset.column(name) for name in dataset.targets]
    same = reuse if reuse and reuse.task is dataset.task and len(reuse.targets) == len(columns) else None
    if dataset.task is Task.CLASSIFICATION:
        target = Target(columns[0].name, label_spelling(columns[0]))
        # Validation rows are scored while training, so each of their classes needs an output too.
        known = dataset.table.cells[target.name].gather(np.concatenate([rows, dataset.split.validation]))
        classes = read_labels(known, target.spelling).names
        kept = same.classes if same and set(map(label_key, classes)) <= set(map(label_key, same.classes)) else None
        return replace(schema, targets=(target,), classes=kept or classes)
    targets = []
    for index, column in enumerate(columns):
        target = _fit_target(column, _numbers(dataset, column, rows, Kind.NUMBER), encoding)
        if same and (same.by_position or same.target_names == dataset.targets):
            target = replace(target, centre=same.targets[index].centre, scale=same.targets[index].scale)
        targets.append(target)
    return replace(schema, targets=tuple(targets))


def _fit_target(column: Column, values: Values, encoding: Encoding) -> Target:
    target = Target(column.name, column.spelling)
    if encoding.scaling == "robust" and (sane := sane_bounds(values)):
        usual = values[(values >= sane[0]) & (values <= sane[1])]
        target = replace(target, sane=sane, usual=(float(usual.min()), float(usual.max())))
    centre, scale = _mean_and_deviation(target.tamed(values))
    return replace(target, centre=centre, scale=scale)


def _fit_columns(dataset: Dataset, rows: Rows, encoding: Encoding) -> tuple[ColumnInput, ...]:
    columns = [dataset.column(name) for name in dataset.inputs]
    labelled = [column for column in columns if column.reads_as is Kind.CATEGORY]
    most = max(_FEWEST_CATEGORIES_KEPT, encoding.max_features // (2 * max(len(labelled), 1)))
    fitted: dict[str, ColumnInput] = {column.name: _fit_category(dataset, column, rows, most) for column in labelled}
    room = encoding.max_features - sum(len(list(column.features(0))) for column in fitted.values())
    numbers = [column for column in columns if column.name not in fitted]
    slots = sum(1 + len(CYCLE_DAYS) * (column.reads_as is Kind.DATE) for column in numbers)
    bins = min(encoding.bins, room // max(slots, 1) - 1)
    fitted |= {column.name: _fit_number(dataset, column, rows, replace(encoding, bins=bins)) for column in numbers}
    return tuple(fitted[name] for name in dataset.inputs)


def _fit_category(dataset: Dataset, column: Column, rows: Rows, most: int) -> CategoryInput:
    """A label that few rows have could name a person, and teaches nothing: such labels share one feature."""
    spelling = label_spelling(column)
    labels = read_labels(dataset.table.cells[column.name].gather(rows), spelling)
    counts = np.array(labels.counts, np.int64)
    tiny = len(rows) < FEWEST_TO_SPLIT and (column.kind is Kind.CATEGORY or len(dataset.inputs) == 1)
    fewest = 1 if tiny else 2 if len(rows) < 1000 else 3
    commonest = np.argsort(-counts, kind="stable")[:most]
    kept = np.sort(commonest[counts[commonest] >= fewest])
    categories = tuple(labels.names[index] for index in kept)
    usual = int(counts[kept].argmax()) if len(kept) else OTHER
    has_gaps = bool(counts.sum() < len(rows))
    return CategoryInput(column.name, spelling, categories, len(categories) < len(counts), has_gaps, usual)


def _fit_number(dataset: Dataset, column: Column, rows: Rows, encoding: Encoding) -> NumberInput:
    values = np.sort(_numbers(dataset, column, rows, column.reads_as))
    fitted = NumberInput(column.name, column.reads_as, column.spelling, complete=len(values) == len(rows))
    if not len(values):
        return fitted
    whole = bool((values == np.rint(values)).all())
    slots = [_fit_slot(values, None, encoding)]
    if column.reads_as is Kind.DATE:
        slots += [_fit_slot(values, cycle, encoding) for cycle in _cycles(values)]
    return replace(
        fitted,
        spelling=replace(column.spelling, clock=column.reads_as is Kind.DATE and not whole),
        slots=tuple(slots),
        gap_flag=encoding.gap_flags and not fitted.complete,
        low=float(values[0]),
        high=float(values[-1]),
        whole=whole,
    )


def _cycles(days: Values) -> list[Cycle]:
    """The cycles that the dates go through more than once and move within."""
    span = days[-1] - days[0]
    useful: dict[Cycle, object] = {
        "year": span > CYCLE_DAYS["year"] and np.ptp(days % CYCLE_DAYS["year"]) > 7,
        "week": span > CYCLE_DAYS["week"] and np.ptp(np.floor(days) % 7) > 0 and np.diff(np.unique(days)).min() < 28,
        "day": span > CYCLE_DAYS["day"] and np.ptp(days % 1) > 1e-6,
    }
    return [cycle for cycle, wanted in useful.items() if wanted]


def _fit_slot(ordered: Values, cycle: Cycle | None, encoding: Encoding) -> ScaledColumn:
    if cycle:
        ordered = np.sort(cycle_position(ordered, cycle))
    if encoding.scaling == "robust":
        low, centre, high = (float(ordered[round(share * (len(ordered) - 1))]) for share in (0.25, 0.5, 0.75))
        scale = high - low or float(ordered[-1] / 2 - ordered[0] / 2) or 1.0
    else:
        centre, scale = _mean_and_deviation(ordered) if encoding.scaling == "standard" else (0.0, 1.0)
    slot = ScaledColumn(centre, min(scale, float(np.finfo(float).max)), soft_clip=encoding.scaling == "robust")
    if encoding.bins > 1:
        some = evenly(ordered, _VALUES_FOR_BINS)
        # Rounded to what float32 tells apart, so that every bin has a width to divide by.
        slot = _with_bins(slot, slot.of(some).round(9).astype(np.float32), encoding.bins)
    return replace(slot, cycle=cycle)


def _with_bins(slot: ScaledColumn, values: NDArray[np.float32], bins: int) -> ScaledColumn:
    """Quantile bins. A value that fills many bins alone, such as 0, counts for one, and the others get more."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= 2:
        return slot
    reached = np.cumsum(np.minimum(counts, len(values) / bins))
    bins = min(bins, math.ceil(3 * bins * reached[-1] / len(values)))
    edges = distinct
    if len(distinct) > bins + 1:
        inner = np.searchsorted(reached, np.arange(1, bins) / bins * reached[-1])
        edges = np.unique([distinct[0], *distinct[inner], distinct[-1]])
    centres = [np.average(np.interp(distinct, ends, (0, 1)), weights=counts) for ends in pairwise(edges)]
    return replace(slot, edges=tuple(map(float, edges)), bin_centres=tuple(round(float(mean), 4) for mean in centres))


def _fit_pixels(dataset: Dataset, rows: Rows, shape: Shape) -> tuple[NumberInput, ...]:
    """Columns that make up a picture or a signal share one scale, or its edges would be as loud as its middle."""
    columns = _numeric_inputs(dataset, math.prod(shape))
    summaries = []
    for column in columns:
        values = _numbers(dataset, column, rows, Kind.NUMBER)
        values = values if len(values) else np.zeros(1)
        summaries.append((values.mean(), values.var(), values.min(), values.max(), len(values)))
    means, variances, lows, highs, counts = np.array(summaries).T
    slots = (ScaledColumn(float(means.mean()), math.sqrt(variances.mean() + means.var()) or 1.0),)
    low, high = float(lows.min()), float(highs.max())
    return tuple(
        NumberInput(
            column.name, Kind.NUMBER, column.spelling, slots, False, low, high, complete=bool(count == len(rows))
        )
        for column, count in zip(columns, counts, strict=True)
    )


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


def _numbers(dataset: Dataset, column: Column, rows: Rows, kind: Kind) -> Values:
    """The column's values in these rows, without the gaps."""
    values = read_numbers(dataset.table.cells[column.name], kind, column.spelling).values[rows]
    return values[~np.isnan(values)]


def _mean_and_deviation(values: Values) -> tuple[float, float]:
    if values.min() == values.max():
        return float(values[0]), 1.0
    # Dividing by a power of two first is exact, and keeps the squares of huge numbers finite.
    unit = 2.0 ** (math.frexp(np.abs(values).max())[1] - 1)
    return float((values / unit).mean() * unit), float((values / unit).std() * unit)
