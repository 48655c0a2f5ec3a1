"""Follows values through the ONNX operations that only move them, even across the batch axis.

Recurrent layers and attention put the steps first, fold the heads into the batch, and cut tensors apart. To see what
comes of that, each value of a small batch gets a code for where it came from, and NumPy moves the codes.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from engine.arrays import Shape
from engine.blocks.merges import Concat
from engine.blocks.recurrent import Recurrent
from engine.importers import layers
from engine.importers.onnx_nodes import ANY_ROWS, OnnxNode, Reading, Tensor, in_order
from engine.importers.refusals import Unsupported, require, require_few_values, unknown_setting
from engine.importers.steps import MAX_PASSED_VALUES, ImportedLayer
from engine.language import _

Codes = NDArray[np.int64]
# A code is the number of a layer in `Reading.layers`, a row, and a place in that layer's output.
ROW, LAYER = 2**24, 2**48


@dataclass(frozen=True, eq=False)
class Moved:
    """A whole batch, with its axes as ONNX has them."""

    reading: Reading
    codes: Codes

    @property
    def rows(self) -> Codes:
        return self.codes % LAYER // ROW

    @property
    def places(self) -> Codes:
        return self.codes % ROW

    @property
    def layers(self) -> list[ImportedLayer]:
        return [self.reading.layers[number] for number in np.unique(self.codes // LAYER)]

    @property
    def sizes(self) -> Shape:
        """Its shape in the file's own terms, with the batch as large as `Reading.batch`."""
        rows, growth = self.rows, self.reading.batch // self.reading.rows
        return tuple(
            size // self.reading.rows * self.reading.batch if growth > 1 and np.diff(rows, axis=axis).any() else size
            for axis, size in enumerate(self.codes.shape)
        )


def moved(reading: Reading, x: object) -> Moved:
    if isinstance(x, Moved):
        return x
    if not isinstance(x, Tensor):
        raise Unsupported(_("It takes something other than the outputs of layers."))
    require_few_values(reading.rows * x.places.size * 8)
    if x.step not in reading.layers:
        reading.layers.append(x.step)
    first = reading.layers.index(x.step) * LAYER
    return Moved(reading, np.add.outer(first + np.arange(reading.rows, dtype=np.int64) * ROW, x.places))


def small_batch(reading: Reading, sizes: list[int]) -> list[int]:
    """Sizes from the file, for the batch that the codes have."""
    is_open = reading.batch == ANY_ROWS
    return [size // ANY_ROWS * reading.rows if is_open and size % ANY_ROWS == 0 else size for size in sizes]


def settled(x: Moved) -> Tensor | Moved:
    """An ordinary tensor again, if the batch comes first and it holds all of one layer's values."""
    if not _has_rows_first(x) or len(x.layers) > 1:
        return x
    [layer], places = x.layers, x.places[0]
    is_whole = np.array_equal(np.sort(places, axis=None), np.arange(math.prod(layer.shape)))
    return Tensor(layer, places.astype(np.int32)) if is_whole else x


def as_tensor(x: Moved) -> Tensor:
    """Also for a choice among the values, which may take a layer of its own."""
    if not _has_rows_first(x):
        raise Unsupported(_("It mixes the values of different rows, or leaves a row no axis."))
    numbers, owners = np.unique(x.codes[0] // LAYER, return_inverse=True)
    places, parts = x.places[0], list[ImportedLayer]()
    for owner, number in enumerate(numbers):
        own = owners.reshape(places.shape) == owner
        chosen, order = np.unique(places[own], return_inverse=True)
        if len(chosen) < len(order):
            raise Unsupported(_("Its branches must have the same shape and order."))
        places[own] = order + sum(math.prod(part.shape) for part in parts)
        parts.append(_chosen(x.reading.layers[number], chosen))
    layer = layers.merge(Concat(), [layers.flatten(part) for part in parts]) if len(parts) > 1 else parts[0]
    return Tensor(layer, places.astype(np.int32))


def _has_rows_first(x: Moved) -> bool:
    if x.codes.ndim < 2 or len(x.codes) != x.reading.rows or not x.codes.size or x.rows[0].any():
        return False
    return bool((np.diff(x.codes, axis=0) == ROW).all())


def _chosen(layer: ImportedLayer, places: Codes) -> ImportedLayer:
    """The values at these places, which rise."""
    block, every = layer.action, in_order(layer.shape)
    if len(places) == every.size:
        return layer
    if isinstance(block, Recurrent) and not block.bidirectional and np.array_equal(places, every[-1]):
        return layers.attach(structs.replace(block, sequence=False), *layer.sources, **layer.weights)
    if every.size * len(places) > MAX_PASSED_VALUES**2:
        raise unknown_setting("indices", places)
    picks = np.equal.outer(every.ravel(), places).astype(np.float32)
    return replace(layers.dense(layers.flatten(layer), picks), frozen=True)


def along_last_axis(node: OnnxNode, operation: Callable[[OnnxNode], Tensor]) -> Moved:
    """Apply an operation that works on each run of the last axis, wherever the batch axis lies."""
    reading = node.reading
    batches = {place: moved(reading, x) for place, x in enumerate(node.inputs) if isinstance(x, Tensor | Moved)}
    shape = next(iter(batches.values())).codes.shape
    order = np.argsort(next(iter(batches.values())).codes[..., 0] % LAYER, axis=None)
    for place, x in batches.items():
        require("shape", x.codes.shape, [shape])
        runs = x.codes.reshape(-1, shape[-1])[order].reshape(reading.rows, -1, shape[-1])
        node.inputs[place] = as_tensor(Moved(reading, runs[:, 0] if runs.shape[1] == 1 else runs))
    result = moved(reading, operation(node)).codes.reshape(len(order), -1)
    return Moved(reading, result[np.argsort(order)].reshape(*shape[:-1], -1))


def _within_rows(x: Moved, axis: int) -> int:
    if x.sizes[axis] != x.codes.shape[axis]:
        raise unknown_setting("axis", axis)
    return axis


def _reshape(node: OnnxNode, x: Moved) -> Codes:
    sizes = small_batch(node.reading, node.given(1).tolist())
    keeps_zero = node.setting("allowzero")
    return x.codes.reshape([size if size or keeps_zero else x.codes.shape[axis] for axis, size in enumerate(sizes)])


def _gather(node: OnnxNode, x: Moved) -> Codes:
    require_few_values(x.codes.size * node.given(1).size)
    return x.codes.take(node.given(1), _within_rows(x, node.setting("axis", 0)))


def _slice(node: OnnxNode, x: Moved) -> Codes:
    starts, ends, ranges = node.listed("starts", 1) or [], node.listed("ends", 2) or [], [slice(None)] * x.codes.ndim
    axes, steps = node.listed("axes", 3) or range(len(starts)), node.listed("steps", 4) or [1] * len(starts)
    for axis, *own in zip(axes, starts, ends, steps, strict=True):
        ranges[_within_rows(x, axis)] = slice(*own)
    return x.codes[tuple(ranges)]


def _split(node: OnnxNode, x: Moved) -> list[Codes]:
    node.setting("num_outputs")
    axis, sizes = _within_rows(x, node.setting("axis", 0)), node.listed("split", 1)
    return np.split(x.codes, np.cumsum(sizes[:-1]) if sizes else node.outputs, axis)


def _concat(node: OnnxNode, x: Moved) -> Codes:
    require_few_values(x.codes.size * len(node.inputs))
    parts = [moved(node.reading, each).codes for each in node.inputs]
    return np.concatenate(parts, _within_rows(x, node.setting("axis")))


MOVES: dict[str, Callable[[OnnxNode, Moved], Codes | list[Codes]]] = {
    "Reshape": _reshape,
    "Transpose": lambda node, x: x.codes.transpose(node.setting("perm")),
    "Squeeze": lambda node, x: x.codes.squeeze(tuple(node.listed("axes", 1) or ()) or None),
    "Unsqueeze": lambda node, x: np.expand_dims(x.codes, tuple(node.listed("axes", 1) or ())),
    "Identity": lambda node, x: x.codes,
    "Gather": _gather,
    "Slice": _slice,
    "Split": _split,
    "Concat": _concat,
}
