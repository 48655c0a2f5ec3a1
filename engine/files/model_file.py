"""The .nbmodel file, for handing a model over. It holds no data rows and no local paths."""

import math
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from engine.arrays import Shape
from engine.blocks.base import Context
from engine.blocks.dense import Dense
from engine.data.choices import Task
from engine.decision import DecisionRule
from engine.encoders.schema import (
    SLOT_LIMIT,
    CategoryInput,
    Input,
    InputSchema,
    MediaInput,
    PictureInput,
    ScaledColumn,
    Schema,
    SoundInput,
)
from engine.errors import UserError
from engine.files.container import Arrays, Damaged, read_container, reading, write_container
from engine.graph.graph import Graph
from engine.graph.rules import validate_graph
from engine.graph.shapes import MAX_VALUES, check_network
from engine.language import _
from engine.model import Model, Origin
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.settings import with_values

_HIGHEST_RATE = 384_000


def check_schema(schema: Schema) -> None:
    names = [tuple(encoder.name for encoder in block.encoders) for block in schema.input_blocks]
    if not (names and all(names) and all(map(_are_distinct, names)) and all(map(_input_is_sound, schema.inputs))):
        raise Damaged(_("Its input columns are not valid."))
    if schema.by_position and set(schema.input_names) != {str(place + 1) for place in range(len(schema.inputs))}:
        raise Damaged(_("Its input columns are not valid."))
    if not all(map(_shape_is_sound, schema.input_blocks)):
        raise Damaged(_("Its input shape does not match its columns."))
    if not _targets_are_sound(schema):
        raise Damaged(_("Its targets do not match its task."))


def _input_is_sound(column: Input) -> bool:
    if isinstance(column, MediaInput):
        return _is_shape(column.shape) and _is_scaling(column.centre, column.scale) and _media_is_sound(column)
    if isinstance(column, CategoryInput):
        return _is_spelling(column.spelling) and bool(column.categories or column.pooled or column.gap_flag)
    ends = [end for end in (column.low, column.high) if end is not None]
    return (
        column.kind in (Kind.NUMBER, Kind.DATE)
        and _is_spelling(column.spelling)
        and bool(column.slots)
        and all(map(_slot_is_sound, column.slots))
        and len(ends) != 1
        and all(map(math.isfinite, ends))
    )


def _media_is_sound(media: PictureInput | SoundInput) -> bool:
    if isinstance(media, PictureInput):
        return len(media.shape) == 3 and media.shape[2] in (1, 3)
    fits_form = media.form == "waveform" or media.shape[2:] == (1,)
    return fits_form and 1 <= media.rate <= _HIGHEST_RATE and 0 < media.seconds * media.rate <= MAX_VALUES


def _slot_is_sound(slot: ScaledColumn) -> bool:
    return (
        _is_scaling(slot.centre, slot.scale)
        and len(slot.bin_centres) == max(0, len(slot.edges) - 1)
        and all(abs(value) <= SLOT_LIMIT for value in (*slot.edges, *slot.bin_centres))
        and all(start < end for start, end in pairwise(slot.edges))
    )


def _shape_is_sound(block: InputSchema) -> bool:
    has_media = any(isinstance(column, MediaInput) for column in block.encoders)
    if block.shape is None:
        return not has_media and _is_shape(block.output_shape)
    fits = _is_shape(block.shape) and math.prod(block.shape) == block.slot_count
    return fits and (not has_media or len(block.encoders) == 1)


def _targets_are_sound(schema: Schema) -> bool:
    if not all(_is_scaling(target.centre, target.scale) and _is_spelling(target.spelling) for target in schema.targets):
        return False
    if schema.task is Task.CLASSIFICATION:
        return len(schema.targets) == 1 and len(schema.classes) >= 2 and _are_distinct(schema.classes)
    if schema.task is Task.AUTOENCODER and len(schema.input_blocks) > 1:
        return False
    wants_targets = schema.task is Task.REGRESSION
    return bool(schema.targets) == wants_targets and not schema.classes and _are_distinct(schema.target_names)


def _is_shape(shape: Shape) -> bool:
    return 1 <= len(shape) <= 3 and min(shape) >= 1 and math.prod(shape) <= MAX_VALUES


def _is_scaling(centre: float, scale: float) -> bool:
    return math.isfinite(centre) and math.isfinite(scale) and scale > 0


def _is_spelling(spelling: CellFormat) -> bool:
    return spelling.decimal in (".", ",")


def _are_distinct(names: tuple[str, ...]) -> bool:
    return len(set(names)) == len(names)


class StoredModel(msgspec.Struct, frozen=True):
    """A model without its weights, which are arrays named `<node id>/<parameter>`."""

    graph: Graph
    context: Context
    schema: Schema
    rule: DecisionRule = DecisionRule()
    origin: Origin | None = None
    scores: dict[str, Any] = {}


def save_model(model: Model, path: Path) -> None:
    write_container(path, "nbmodel", *store_model(model))


def load_model(path: Path) -> Model:
    with reading(path):
        return restore_model(*read_container(path, "nbmodel", StoredModel))


def store_model(model: Model, prefix: str = "") -> tuple[StoredModel, Arrays]:
    arrays = {f"{prefix}{key}/{name}": array for key, own in model.weights.items() for name, array in own.items()}
    return StoredModel(model.graph, model.context, model.schema, model.rule, model.origin, model.scores), arrays


def restore_model(stored: StoredModel, arrays: Arrays, prefix: str = "") -> Model:
    """Kernels check no bounds, so every size is checked here. Raises `Damaged`."""
    check_graph(stored.graph)
    check_schema(stored.schema)
    _check_context(stored.context, stored.schema)
    if not stored.rule.fits(len(stored.schema.classes)):
        raise Damaged(_("Its threshold does not fit its classes."))
    network = check_network(stored.graph, stored.context)
    if problem := network.problem():
        raise Damaged(problem)
    if len(network.inputs) != len(stored.schema.input_blocks):
        raise Damaged(_("Its network does not match its columns."))
    weights: dict[str, dict[str, Any]] = {}
    for key, node in network.nodes.items():
        for name, parameter in node.parameters.items():
            array = arrays.get(f"{prefix}{key}/{name}")
            if array is None or array.shape != parameter.shape or not np.isfinite(array).all():
                raise Damaged(_("The weights of {block} do not fit the network.").format(block=node.block.name))
            weights.setdefault(key, {})[name] = array
    return Model(stored.graph, stored.context, stored.schema, weights, stored.rule, stored.origin, stored.scores)


def check_graph(graph: Graph) -> None:
    try:
        validate_graph(graph)
    except UserError as error:
        raise Damaged(str(error)) from error


def _check_context(context: Context, schema: Schema) -> None:
    expected = (schema.input_shapes, schema.output_shape, schema.task is Task.CLASSIFICATION)
    if (context.input_shapes, context.output_shape, context.classifies) != expected:
        raise Damaged(_("Its network does not match its columns."))
    try:
        with_values(Dense(), {"units": context.units, "dropout": context.dropout})
    except UserError as error:
        raise Damaged(str(error)) from error
