"""The .nbmodel file, for handing a model over. It holds no data rows and no local paths."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from engine.blocks.base import Context
from engine.blocks.dense import Dense
from engine.data.choices import Task
from engine.data.schema import Schema
from engine.errors import UserError
from engine.formats.container import Arrays, Damaged, read_container, reading, write_container
from engine.formats.schema_check import check_schema
from engine.language import _
from engine.model import Model, Origin
from engine.network.graph import Graph
from engine.network.rules import validate_graph
from engine.network.shapes import check_network
from engine.settings import with_values


class StoredModel(msgspec.Struct, frozen=True):
    """A model without its weights, which are arrays named `<node id>/<parameter>`."""

    graph: Graph
    context: Context
    schema: Schema
    threshold: float = 0.5
    origin: Origin | None = None
    scores: dict[str, Any] = {}


def save_model(model: Model, path: Path) -> None:
    write_container(path, "nbmodel", *store_model(model))


def load_model(path: Path) -> Model:
    with reading(path):
        return restore_model(*read_container(path, "nbmodel", StoredModel))


def store_model(model: Model, prefix: str = "") -> tuple[StoredModel, Arrays]:
    arrays = {f"{prefix}{key}/{name}": array for key, own in model.weights.items() for name, array in own.items()}
    return StoredModel(model.graph, model.context, model.schema, model.threshold, model.origin, model.scores), arrays


def restore_model(stored: StoredModel, arrays: Arrays, prefix: str = "") -> Model:
    """Kernels check no bounds, so every size is checked here. Raises `Damaged`."""
    check_graph(stored.graph)
    check_schema(stored.schema)
    _check_context(stored.context, stored.schema)
    if not 0 <= stored.threshold <= 1:
        raise Damaged(_("Its threshold is not a probability."))
    network = check_network(stored.graph, stored.context)
    if problem := network.problem():
        raise Damaged(problem)
    weights: dict[str, dict[str, Any]] = {}
    for key, node in network.nodes.items():
        for name, parameter in node.parameters.items():
            array = arrays.get(f"{prefix}{key}/{name}")
            if array is None or array.shape != parameter.shape or not np.isfinite(array).all():
                raise Damaged(_("The weights of {block} do not fit the network.").format(block=node.block.name))
            weights.setdefault(key, {})[name] = array
    return Model(stored.graph, stored.context, stored.schema, weights, stored.threshold, stored.origin, stored.scores)


def check_graph(graph: Graph) -> None:
    try:
        validate_graph(graph)
    except UserError as error:
        raise Damaged(str(error)) from error


def _check_context(context: Context, schema: Schema) -> None:
    expected = (schema.input_shape, schema.output_shape, schema.task is Task.CLASSIFICATION)
    if (context.input_shape, context.output_shape, context.classifies) != expected:
        raise Damaged(_("Its network does not match its columns."))
    try:
        with_values(Dense(), {"units": context.units, "dropout": context.dropout})
    except UserError as error:
        raise Damaged(str(error)) from error
