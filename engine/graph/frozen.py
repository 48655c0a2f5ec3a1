"""Splits a network after its frozen start, which then runs once for each row. What follows it is the head."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from engine.arrays import Rows
from engine.blocks.base import Context
from engine.blocks.embedding import Embedding
from engine.blocks.input import Input
from engine.data.choices import Task
from engine.data.table import Table
from engine.encoders.base import Encoder, NamedFeature
from engine.encoders.features import Feature, Rule
from engine.encoders.media import PictureEncoder
from engine.encoders.schema import InputSchema, Schema
from engine.encoders.transform import Encoded, encode_inputs
from engine.graph.edits import keep_only
from engine.graph.feature_cache import FeatureExtractor
from engine.graph.graph import Graph, Link
from engine.graph.shapes import Network, check_network
from engine.graph.weights import NetworkWeights
from engine.jit.kernel import Floats
from engine.progress import ProgressCallback, ignore, part
from engine.readers.cells.cell_format import Kind

LEAST_WORK = 100_000
"""In multiplications for a row. Less is quicker to repeat than to look up."""
_ALWAYS_KEPT = 8192
"""More outputs than this are kept only if they take less room than the input does."""


def frozen_starts(network: Network, settled: Collection[str] | None = None) -> dict[str, list[str]]:
    """For each Input that has one, the nodes of its frozen start in order. Only the last feeds other blocks.

    `settled` are the nodes whose weights are known already, by default all.
    """
    if network.problem() or not any(node.frozen for node in network.graph.nodes.values()):
        return {}
    starts = {key: _frozen_start(network, key, network.nodes if settled is None else settled) for key in network.inputs}
    return {key: nodes for key, nodes in starts.items() if nodes}


def frozen_nodes(network: Network) -> list[str]:
    """Those of all its frozen starts."""
    return [key for start in frozen_starts(network).values() for key in start]


def _frozen_start(network: Network, entry: str, settled: Collection[str]) -> list[str]:
    graph, nodes = network.graph, network.nodes
    reached, start = [entry], list[str]()
    wires_out, work, is_padded = len(graph.targets(entry)), 0, False
    most = max(_ALWAYS_KEPT, math.prod(nodes[entry].inputs[0]))
    for key, node in nodes.items():
        is_fixed = not node.parameters or (graph.nodes[key].frozen and key in settled)
        if node.block.role != "hidden" or node.block.is_random or not is_fixed or set(node.sources) - set(reached):
            continue
        reached.append(key)
        own_wires, shape = len(graph.targets(key)), node.shape or ()
        wires_out += own_wires - len(node.sources)
        work += node.block.work(node.inputs) if node.parameters else 0
        # The head could not tell a padded step from a real one.
        is_padded |= isinstance(node.block, Embedding) and node.block.padding
        if wires_out == own_wires and work >= LEAST_WORK and math.prod(shape) <= most and not (is_padded and shape[1:]):
            start = reached[1:]
    return start


class _Features(Encoder, frozen=True):
    """Stands for the outputs of a frozen start in the schema of a head, which is never saved."""

    kind = Kind.NUMBER

    count: int

    @property
    def value_count(self) -> int:
        return self.count

    def features(self, first: int) -> Iterator[NamedFeature]:
        return ((f"{self.name}: {place + 1}", Feature(first + place, Rule.VALUE)) for place in range(self.count))


@dataclass(frozen=True, eq=False)
class SplitNetwork:
    """The head is a network of its own, whose Inputs give what the frozen starts put out.

    `extractors` has an entry for each Input, which is None for one without a frozen start.
    """

    whole: Schema
    extractors: list[FeatureExtractor | None]
    head: Network
    head_context: Context
    head_schema: Schema

    @classmethod
    def of(cls, network: Network, context: Context, schema: Schema, weights: NetworkWeights) -> "SplitNetwork | None":
        """None without a frozen start that has its `weights`. An autoencoder needs its inputs as its targets."""
        starts = {} if schema.task is Task.AUTOENCODER else frozen_starts(network, weights)
        return cls.after(starts, network, context, schema, weights) if starts else None

    @classmethod
    def after(
        cls, starts: dict[str, list[str]], network: Network, context: Context, schema: Schema, weights: NetworkWeights
    ) -> "SplitNetwork":
        """Split after these nodes, given for each Input as by `frozen_starts`, whether they are frozen or not."""
        extractors: list[FeatureExtractor | None] = []
        blocks = []
        for key, block in zip(network.inputs, schema.input_blocks, strict=True):
            extractor = FeatureExtractor(network, [key, *starts[key]], block, weights) if key in starts else None
            extractors.append(extractor)
            features = extractor and _Features(block.encoders[0].name, math.prod(extractor.shape))
            blocks.append(InputSchema((features,), extractor.shape) if extractor and features else block)
        head_schema = replace(schema, input_blocks=tuple(blocks))
        head_context = replace(context, input_shapes=head_schema.input_shapes)
        return cls(
            schema,
            extractors,
            check_network(_head_graph(network.graph, starts), head_context),
            head_context,
            head_schema,
        )

    @cached_property
    def streams(self) -> bool:
        """Whether pictures go from their files straight through a frozen start, and so are never all in memory."""
        blocks = zip(self.whole.input_blocks, self.extractors, strict=True)
        return any(extractor and isinstance(block.encoders[0], PictureEncoder) for block, extractor in blocks)

    def head_values(self, values: Floats, report: ProgressCallback = ignore) -> Floats:
        """The head's encoded rows for those of the whole network."""
        if values.shape[1:] != (self.whole.slot_count,):
            raise ValueError(f"A row must have {self.whole.slot_count} slots, not {values.shape[1:]}.")
        return _joined(self._extracted(self.whole, self.extractors, values, report))

    def encode(self, table: Table, rows: Rows | None = None, report: ProgressCallback = ignore) -> Encoded:
        """As `encode_inputs`, for the head."""
        if not self.streams:
            encoded = encode_inputs(self.whole, table, rows, part(report, 0, 0.05))
            return Encoded(self.head_values(encoded.values, part(report, 0.05, 1)), encoded.flags, encoded.notices)
        blocks, extractors = list(self.whole.input_blocks), list(self.extractors)
        place = next(place for place, block in enumerate(blocks) if block.encoders[0] is self.whole.media)
        pictures, _block = extractors.pop(place), blocks.pop(place)
        assert pictures
        if not blocks:
            return Encoded(pictures.of_files(table, rows, report))
        others = replace(self.whole, input_blocks=tuple(blocks))
        encoded = encode_inputs(others, table, rows)
        pieces = self._extracted(others, extractors, encoded.values, part(report, 0, 0.1))
        pieces.insert(place, pictures.of_files(table, rows, part(report, 0.1, 1)))
        return Encoded(_joined(pieces), encoded.flags, encoded.notices)

    @staticmethod
    def _extracted(
        schema: Schema, extractors: list[FeatureExtractor | None], values: Floats, report: ProgressCallback
    ) -> list[Floats]:
        pieces, done, count = [], 0, len(list(filter(None, extractors)))
        for extractor, span in zip(extractors, schema.slot_spans, strict=True):
            if extractor:
                pieces.append(extractor.of_slots(values[:, span], part(report, done / count, (done + 1) / count)))
                done += 1
            else:
                pieces.append(values[:, span])
        return pieces


def _joined(pieces: list[Floats]) -> Floats:
    return pieces[0] if len(pieces) == 1 else np.hstack(pieces)


def _head_graph(graph: Graph, starts: dict[str, list[str]]) -> Graph:
    """Each Input takes over the wires from the end of its frozen start."""
    inputs, nodes = {start[-1]: key for key, start in starts.items()}, dict(graph.nodes)
    for key in starts:
        block = nodes[key].block
        assert isinstance(block, Input)
        nodes[key] = replace(nodes[key], block=Input(columns=block.columns))
    links = tuple(Link(inputs.get(link.source, link.source), link.target) for link in graph.links)
    return keep_only(Graph(nodes, links, graph.groups), nodes.keys() - {key for own in starts.values() for key in own})
