"""Blocks that give each step a learned vector: by its token, or by its place."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from engine.arrays import Shape
from engine.blocks import lookups
from engine.blocks.base import Block, Context, Parameter, ShapeFault
from engine.blocks.operations import Operations, Value, Weights
from engine.blocks.reshape import require_vector
from engine.blocks.sequences import FAMILY, require_sequence, small_values
from engine.jit.kernel import Flat, Floats, Integers, Matrix, Offsets, helper, kernel
from engine.jit.simd import WIDTH, load, store
from engine.kernels.elementwise import fill, sum_rows
from engine.kernels.layer import Layer, Lookup
from engine.kernels.lookup import Bag
from engine.kernels.padding import drop_padding
from engine.kernels.views import as_rows
from engine.language import N_, _

VectorSize = Annotated[int, Meta(title=N_("Size"), description=N_("How many values stand for a word."), ge=1, le=4096)]
# Indices travel as float32, which is exact up to this.
Vocabulary = Annotated[
    int,
    Meta(title=N_("Vocabulary"), description=N_("How many different indices there are, counting 0."), ge=1, le=2**24),
]
Masking = Annotated[
    bool,
    Meta(title=N_("Skip padding"), description=N_("Zeros only fill a row up to its full length, and are ignored.")),
]


class Embedding(Block, frozen=True):
    """An index outside the vocabulary counts as the nearest one inside."""

    icon = "mdi6.alphabetical-variant"
    help = N_("Turns each word of a text into a vector that it learns, and so the text into a sequence.")
    family = FAMILY

    size: VectorSize = 32
    vocabulary: Vocabulary | None = None
    padding: Masking = True

    def summary(self) -> str:
        return f"{self.vocabulary:,} × {self.size}" if self.vocabulary else str(self.size)

    def fitted(self, context: Context | None) -> Block:
        found = context.vocabulary if context else 0
        return msgspec.structs.replace(self, vocabulary=self.vocabulary or found or None)

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        require_vector(inputs[0])
        if self.vocabulary is None:
            raise ShapeFault(_("It needs the words of a text column, and its Input has none."))
        return (*inputs[0], self.size)

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        return {"table": Parameter((self.vocabulary or 1, self.size), "table", draw=small_values)}

    def forward(self, layer: Layer) -> None:
        if self.padding:
            layer.lengths = layer.scratch("lengths", (layer.lane.rows,), np.int64)
            layer.add(drop_padding(layer.x, *self._tokens(layer)))
        table = layer.weights["table"]
        if table.ndim == 2:
            layer.add(embed(*self._tokens(layer), table, self.size, layer.y))
            return
        # A large table trains in panels. To them each step is a bag of one word, or of none if it is padding.
        lane, y = layer.lane, as_rows(layer.y)
        counts, indices = lane.arena.take((layer.position, "bag"), (2, lane.batch_rows * layer.x.shape[1]), np.uint32)
        own = lookups.own_share(layer, len(y))
        layer.add(list_tokens(*self._tokens(layer), table.shape[1], counts[own], indices[own]))
        lane.barrier()
        lane.lookups[layer.position] = Lookup(Bag.of_pairs(counts, indices, np.ones(len(counts), np.float32)))
        lookups.forward(layer, table, np.zeros(self.size, np.float32), -np.inf, y)

    def backward(self, layer: Layer) -> None:
        if layer.position in layer.lane.lookups:
            lookups.backward(layer, layer.weights["table"], as_rows(layer.dy))
        elif layer.gradients:
            gradient = layer.gradients["table"]
            layer.add(fill(gradient, 0), add_embedding_gradient(*self._tokens(layer), layer.dy, self.size, gradient))
        if layer.dx is not None:
            layer.add(fill(layer.dx, 0))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.embed(inputs[0], weights["table"], self.padding)

    def _tokens(self, layer: Layer) -> tuple[Floats, Integers]:
        """Each row's indices, and how many of them count."""
        if layer.lengths is None:
            return layer.x, np.full(layer.lane.rows, layer.x.shape[1], np.int64)
        return layer.scratch("tokens", layer.x.shape), layer.lengths


class Position(Block, frozen=True):
    icon = "mdi6.format-list-numbered"
    help = N_("Adds a learned vector to each step that tells its place, since attention alone sees no order.")
    family = FAMILY

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        require_sequence(inputs[0])
        return inputs[0]

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        return {"table": Parameter(inputs[0], "table", draw=small_values)}

    def forward(self, layer: Layer) -> None:
        layer.add(add_positions(layer.x, layer.step_counts, layer.weights["table"], layer.x.shape[2], layer.y))

    def backward(self, layer: Layer) -> None:
        if layer.gradients:
            layer.add(sum_rows(layer.dy, layer.gradients["table"]))
        layer.pass_backward()

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.add_positions(inputs[0], weights["table"])


@helper
def _row_of(index: np.float32, count: int) -> int:
    return int(min(index, np.float32(count - 1))) if index > 0 else 0


@kernel
def embed(indices: Matrix, lengths: Integers, table: Flat, size: int, y: Flat) -> None:
    for row in range(len(indices)):
        for step in range(lengths[row]):
            source, at = _row_of(indices[row, step], len(table) // size) * size, (row * indices.shape[1] + step) * size
            for j in range(0, size, WIDTH):
                store(y, at + j, size - j, load(table, source + j, size - j))


@kernel
def list_tokens(indices: Matrix, lengths: Integers, vocabulary: int, counts: Offsets, rows: Offsets) -> None:
    steps = indices.shape[1]
    for row in range(len(indices)):
        for step in range(steps):
            is_real = step < lengths[row]
            counts[row * steps + step] = is_real
            rows[row * steps + step] = _row_of(indices[row, step], vocabulary) if is_real else 0


@kernel
def add_embedding_gradient(indices: Matrix, lengths: Integers, dy: Flat, size: int, table: Flat) -> None:
    for row in range(len(indices)):
        for step in range(lengths[row]):
            target, at = _row_of(indices[row, step], len(table) // size) * size, (row * indices.shape[1] + step) * size
            for j in range(0, size, WIDTH):
                store(table, target + j, size - j, load(table, target + j, size - j) + load(dy, at + j, size - j))


@kernel
def add_positions(x: Flat, lengths: Integers, table: Flat, size: int, y: Flat) -> None:
    for row in range(len(lengths)):
        own, result = x[row * len(table) :], y[row * len(table) :]
        for i in range(lengths[row] * size):
            result[i] = own[i] + table[i]
