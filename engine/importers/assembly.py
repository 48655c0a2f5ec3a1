"""Makes a model of the layers that an importer has read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from engine.blocks.activation import Activation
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
from engine.importers.grouping import grouped
from engine.importers.layers import flatten
from engine.importers.refusals import MAX_INPUTS, Unsupported, require_few_values
from engine.importers.steps import ImportedLayer, Scaling, as_block, joined, leading_to, on_vectors, passing
from engine.language import _
from engine.model import Model


class NotRunnable(Unsupported):
    """Some layers have no block. `graph` is the network with those marked, and without weights."""

    def __init__(self, cause: str, graph: Graph) -> None:
        super().__init__(cause)
        self.graph = graph


def assemble(last: ImportedLayer, orders: Sequence[Sequence[int] | None] = (None,)) -> Model:
    """`orders` has an entry for each input: the place in it of each value that its Input takes, unless they agree."""
    if math.prod(last.shape) > MAX_INPUTS:
        raise Unsupported(_("It has more than {limit:,} outputs.").format(limit=MAX_INPUTS))
    if len(last.inputs) < len(orders):
        raise Unsupported(_("One of its inputs does not lead to its output."))
    steps = _settled(flatten(last))
    blocks = _ending_in_output(_as_blocks(steps))
    entrances = sorted((step for step in blocks if not step.sources), key=lambda step: min(step.inputs))
    schema = positional_schema([step.shape for step in entrances], blocks[-1].shape[0])
    inputs = {
        step: InputSchema(tuple(own.encoders[place] for place in order), own.shape) if order else own
        for step, own, order in zip(entrances, schema.input_blocks, orders, strict=True)
    }
    # The largest Input takes the columns that the others do not name.
    named = sorted(inputs, key=lambda step: step.size)[:-1]
    graph, ids = _graph(blocks, {step: tuple(each.name for each in inputs[step].encoders) for step in named})
    by_id = {ids[step]: own for step, own in inputs.items()}
    schema = structs.replace(schema, input_blocks=tuple(by_id[key] for key in graph.inputs()))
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
    return restore_model(StoredModel(graph, context, schema), arrays)


def sketch(last: ImportedLayer) -> Graph:
    """The blocks of a model that cannot be run."""
    end = _as_blocks(_settled(last))
    if not isinstance(end.action, Dense) or len(end.shape) > 1:
        end = ImportedLayer(Dense(activation="linear"), (flatten(end),), end.shape)
    graph, _ids = _graph(_ending_in_output(end), {})
    # They have no weights to keep.
    return structs.replace(graph, nodes={key: structs.replace(node, frozen=False) for key, node in graph.nodes.items()})


def _settled(last: ImportedLayer) -> list[ImportedLayer]:
    steps = leading_to(joined(on_vectors(last)))
    try:
        require_block_count(len(steps))
    except UserError as error:
        raise Unsupported(str(error)) from error
    return steps


def _graph(
    blocks: list[ImportedLayer], columns: Mapping[ImportedLayer, tuple[str, ...]]
) -> tuple[Graph, dict[ImportedLayer, str]]:
    ids, (groups, homes) = {step: new_id() for step in blocks}, grouped(blocks)
    nodes = {
        ids[step]: Node(
            _block_of(step, columns.get(step, ())), group=homes.get(step), frozen=step.frozen and bool(step.weights)
        )
        for step in blocks
    }
    links = tuple(Link(ids[source], ids[step]) for step in blocks for source in step.sources)
    return tidy(Graph(nodes, links, groups)), ids


def _scales_levels_down(steps: list[ImportedLayer]) -> bool:
    """A model that begins by dividing by 255, or by some such spread, takes a picture's levels as they are."""
    actions = (step.action for step in steps[1:] if not isinstance(step.action, Flatten | Reshape))
    return isinstance(first := next(actions, None), Scaling) and bool(np.abs(first.gain).max() < 0.1)


def _as_blocks(steps: list[ImportedLayer]) -> ImportedLayer:
    """The last step, with every step as a block."""
    new: dict[ImportedLayer, ImportedLayer] = {}
    handled = 0
    for step in steps:
        new[step] = as_block(replace(step, sources=tuple(new[source] for source in step.sources)))
        handled += new[step].size
        require_few_values(handled)
    return new[steps[-1]]


def _ending_in_output(last: ImportedLayer) -> list[ImportedLayer]:
    if isinstance(last.action, Activation):
        passed = passing(last.sources[0])
        last = replace(passed, action=Dense(last.shape[0], last.action.activation))
    last = last if isinstance(last.action, Dense) else passing(last)
    assert isinstance(last.action, Dense)
    # Automatic is linear for numbers, and if the model later trains on classes, it reads these sums as their scores.
    activation = None if last.action.activation == "linear" else last.action.activation
    return leading_to(replace(last, action=Output(activation)))


def _block_of(step: ImportedLayer, columns: tuple[str, ...]) -> Block:
    assert isinstance(step.action, Block)
    if not isinstance(step.action, Input):
        return step.action
    return structs.replace(Input.of_shape(step.shape) if len(step.shape) > 1 else Input(), columns=columns)
