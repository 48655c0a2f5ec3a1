"""The .nbmodel file, for handing a model over. It holds no data rows and no local paths."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from engine.arrays import Shape
from engine.blocks.base import Context
from engine.blocks.dense import Dense
from engine.data.choices import FINDING_TASKS, Task
from engine.decision import DecisionRule
from engine.discovery.oddness import OddRowFinder
from engine.discovery.segments import Segmenter
from engine.encoders.media import MediaEncoder
from engine.encoders.schema import MOST_MASK_GROUPS, InputSchema, Schema
from engine.errors import UserError
from engine.evaluation.assessment import Scorecard
from engine.files.container import Arrays, Damaged, read_container, reading, write_container
from engine.forecast.encoder import HistoryEncoder
from engine.forecast.future import RANGE_INPUTS
from engine.graph.graph import Graph
from engine.graph.rules import validate_graph
from engine.graph.shapes import MAX_VALUES, check_network
from engine.jit.kernel import Floats
from engine.language import _
from engine.model import Model, Origin
from engine.prediction.background import ROWS
from engine.ranges import Ranges
from engine.readers.cells.cell_format import Kind
from engine.settings import with_values


def check_schema(schema: Schema) -> None:
    names = [tuple(encoder.name for encoder in block.encoders) for block in schema.input_blocks]
    if not (names and all(names) and all(map(_are_distinct, names)) and all(one.is_valid() for one in schema.inputs)):
        raise Damaged(_("Its input columns are not valid."))
    if schema.by_position and set(schema.input_names) != {str(place + 1) for place in range(len(schema.inputs))}:
        raise Damaged(_("Its input columns are not valid."))
    if not all(map(_shape_is_sound, schema.input_blocks)) or len(schema.inputs) > len(schema.column_inputs) + 1:
        raise Damaged(_("Its input shape does not match its columns."))
    if not _targets_are_sound(schema):
        raise Damaged(_("Its targets do not match its task."))


def _shape_is_sound(block: InputSchema) -> bool:
    has_media = any(isinstance(column, MediaEncoder) for column in block.encoders)
    if block.shape is None:
        return not has_media and _is_shape(block.output_shape)
    fits = _is_shape(block.shape) and math.prod(block.shape) == block.slot_count
    return fits and (not has_media or len(block.encoders) == 1)


def _targets_are_sound(schema: Schema) -> bool:
    if schema.task in FINDING_TASKS or not 0 <= schema.mask_groups <= MOST_MASK_GROUPS * _suits_a_finder(schema):
        return False
    if not all(target.is_valid() for target in schema.targets):
        return False
    if schema.task is Task.CLASSIFICATION:
        return len(schema.targets) == 1 and len(schema.classes) >= 2 and _are_distinct(schema.classes)
    if schema.task is Task.AUTOENCODER and len(schema.input_blocks) > 1:
        return False
    if schema.task is Task.FORECAST or any(isinstance(encoder, HistoryEncoder) for encoder in schema.inputs):
        is_alone = schema.task is Task.FORECAST and len(schema.inputs) == len(schema.targets) == 1
        return is_alone and schema.history is not None and schema.shape == schema.history.shape and not schema.classes
    wants_targets = schema.task is Task.REGRESSION
    return bool(schema.targets) == wants_targets and not schema.classes and _are_distinct(schema.target_names)


def _suits_a_finder(schema: Schema) -> bool:
    are_plain = all(encoder.kind in (Kind.NUMBER, Kind.DATE, Kind.CATEGORY, Kind.CHOICES) for encoder in schema.inputs)
    return schema.task is Task.AUTOENCODER and not schema.shape and are_plain


def _is_shape(shape: Shape) -> bool:
    return 1 <= len(shape) <= 3 and min(shape) >= 1 and math.prod(shape) <= MAX_VALUES


def _are_distinct(names: tuple[str, ...]) -> bool:
    return len(set(names)) == len(names)


class StoredModel(msgspec.Struct, frozen=True):
    """A model without its weights, which are arrays named `<node id>/<parameter>`."""

    graph: Graph
    context: Context
    schema: Schema
    rule: DecisionRule = DecisionRule()
    origin: Origin | None = None
    scorecard: Scorecard | None = None
    ranges: tuple[Ranges, ...] = ()
    background: bytes = b""
    """Little-endian float32, in which NaN is a gap."""
    finder: OddRowFinder | Segmenter | None = None


def save_model(model: Model, path: Path) -> None:
    write_container(path, "nbmodel", *store_model(model))


def load_model(path: Path) -> Model:
    with reading(path):
        return restore_model(*read_container(path, "nbmodel", StoredModel))


def store_model(model: Model, prefix: str = "") -> tuple[StoredModel, Arrays]:
    arrays = {f"{prefix}{key}/{name}": array for key, own in model.weights.items() for name, array in own.items()}
    stored = StoredModel(
        model.graph,
        model.context,
        model.schema,
        model.rule,
        model.origin,
        model.scorecard,
        model.ranges,
        finder=model.finder,
    )
    background = b"" if model.background is None else model.background.astype("<f4").tobytes()
    return msgspec.structs.replace(stored, background=background), arrays


def restore_model(stored: StoredModel, arrays: Arrays, prefix: str = "") -> Model:
    """Kernels check no bounds, so every size is checked here. Raises `Damaged`."""
    check_graph(stored.graph)
    check_schema(stored.schema)
    _check_context(stored.context, stored.schema)
    if not stored.rule.fits(len(stored.schema.classes)):
        raise Damaged(_("Its threshold does not fit its classes."))
    if stored.finder and not (_suits_a_finder(stored.schema) and stored.finder.fits(stored.schema)):
        raise Damaged(_("Its network does not match its columns."))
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
    model = Model(stored.graph, stored.context, stored.schema, weights, stored.rule, stored.origin, stored.scorecard)
    return replace(model, ranges=_checked_ranges(stored), background=_checked_background(stored), finder=stored.finder)


def _checked_ranges(stored: StoredModel) -> tuple[Ranges, ...]:
    schema, ranges = stored.schema, stored.ranges
    count = len(schema.targets) if schema.task in (Task.REGRESSION, Task.FORECAST) else 0
    inputs = RANGE_INPUTS if schema.history else schema.slot_count
    if len(ranges) not in (0, count) or not all(each.fits(inputs) for each in ranges):
        raise Damaged(_("Its ranges do not match its columns."))
    return ranges


def _checked_background(stored: StoredModel) -> Floats | None:
    if not stored.background:
        return None
    if len(stored.background) != 4 * ROWS * stored.schema.slot_count:
        raise Damaged(_("Its usual values do not match its columns."))
    return np.frombuffer(stored.background, "<f4").reshape(ROWS, -1).astype(np.float32)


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
