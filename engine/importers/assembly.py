"""Makes a model of the layers that an importer has read."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from engine.blocks.base import Block, Context
from engine.blocks.dense import Dense
from engine.blocks.input import Input
from engine.blocks.output import Output
from engine.blocks.reshape import Flatten, Reshape
from engine.encoders.schema import InputSchema, positional_schema
from engine.errors import UserError
from engine.files.model_file import StoredModel, restore_model
from engine.graph.graph import Graph, Link, Node, new_id
from engine.graph.layout import tidy
from engine.graph.rules import require_block_count
from engine.graph.shapes import check_network
from engine.importers.layers import flatten
from engine.importers.refusals import MAX_INPUTS, Unsupported, require_few_values
from engine.importers.steps import ImportedLayer, Scaling, as_block, joined, leading_to, passing
from engine.language import _
from engine.model import Model


def assemble(last: ImportedLayer, columns: Sequence[int] | None = None) -> Model:
    """`columns` gives the place in a row of each value that Input takes, if they do not come in order."""
    if math.prod(last.shape) > MAX_INPUTS:
        raise Unsupported(_("It has more than {limit:,} outputs.").format(limit=MAX_INPUTS))
    steps = leading_to(joined(flatten(last)))
    try:
        require_block_count(len(steps))
    except UserError as error:
        raise Unsupported(str(error)) from error
    blocks = _as_blocks(steps)
    ids = {step: new_id() for step in blocks}
    graph = Graph(
        {ids[step]: Node(_block_of(step), frozen=step.frozen and bool(step.weights)) for step in blocks},
        tuple(Link(ids[source], ids[step]) for step in blocks for source in step.sources),
    )
    schema = positional_schema([blocks[0].shape], blocks[-1].shape[0])
    if columns is not None:
        reordered = InputSchema(tuple(schema.inputs[column] for column in columns), schema.shape)
        schema = structs.replace(schema, input_blocks=(reordered,))
    if schema.picture_shape and _scales_levels_down(steps):
        schema = structs.replace(schema, white=255)
    context = Context(schema.input_shapes, schema.output_shape)
    if problem := check_network(graph, context).problem():
        raise Unsupported(problem)
    arrays = {
        f"{ids[step]}/{name}": np.array(array, np.float32, order="C")
        for step in blocks
        for name, array in step.weights.items()
    }
    return restore_model(StoredModel(tidy(graph), context, schema), arrays)


def _scales_levels_down(steps: list[ImportedLayer]) -> bool:
    """A model that begins by dividing by 255, or by some such spread, takes a picture's levels as they are."""
    actions = (step.action for step in steps[1:] if not isinstance(step.action, Flatten | Reshape))
    return isinstance(first := next(actions, None), Scaling) and bool(np.abs(first.gain).max() < 0.1)


def _as_blocks(steps: list[ImportedLayer]) -> list[ImportedLayer]:
    """Every step as a block, ending in Output."""
    new: dict[ImportedLayer, ImportedLayer] = {}
    handled = 0
    for step in steps:
        new[step] = as_block(replace(step, sources=tuple(new[source] for source in step.sources)))
        handled += new[step].size
        require_few_values(handled)
    last = new[steps[-1]]
    last = last if isinstance(last.action, Dense) else passing(last)
    assert isinstance(last.action, Dense)
    # Automatic is linear for numbers, and if the model later trains on classes, it reads these sums as their scores.
    activation = None if last.action.activation == "linear" else last.action.activation
    return leading_to(replace(last, action=Output(activation)))


def _block_of(step: ImportedLayer) -> Block:
    assert isinstance(step.action, Block)
    return Input.of_shape(step.shape) if isinstance(step.action, Input) and len(step.shape) > 1 else step.action
