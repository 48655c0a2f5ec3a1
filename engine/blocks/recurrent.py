"""LSTM and GRU, with the gates and the weights of Keras. The first axis of each array is the direction."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from engine.arrays import Shape
from engine.blocks.base import Block, Parameter
from engine.blocks.operations import Cell, Operations, Value, Weights
from engine.blocks.sequences import FAMILY, require_sequence
from engine.jit.arena import LINE, whole_lines
from engine.jit.kernel import Floats
from engine.jit.simd import WIDTH
from engine.kernels.elementwise import fill
from engine.kernels.layer import Layer
from engine.kernels.recurrent import GATE_PARTS, recur, recur_gradient, sort_longest_first
from engine.kernels.views import copy_matrix
from engine.language import N_, _

StateSize = Annotated[int, Meta(title=N_("Neurons"), description=N_("How many values the state has."), ge=1, le=2048)]
EveryStep = Annotated[
    bool,
    Meta(title=N_("Every step"), description=N_("Gives the state after each step, and not only after the last one.")),
]
BothDirections = Annotated[
    bool,
    Meta(title=N_("Both directions"), description=N_("A second layer reads from the end, and the states are joined.")),
]

NOTHING = np.zeros(0, np.float32)


class Recurrent(Block, frozen=True):
    family = FAMILY
    cell: ClassVar[Cell]
    sums: ClassVar[Mapping[str, tuple[int, ...]]]
    """For each array, which of the kernel's four sums its gates go to."""

    units: StateSize = 32
    sequence: EveryStep = False
    bidirectional: BothDirections = False

    @property
    def directions(self) -> int:
        return 2 if self.bidirectional else 1

    def summary(self) -> str:
        size = f"2 × {self.units}" if self.bidirectional else str(self.units)
        return " · ".join([size, _("every step")]) if self.sequence else size

    def shape_alone(self) -> Shape | None:
        return None if self.sequence else (self.directions * self.units,)

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        require_sequence(inputs[0])
        return self.shape_alone() or (inputs[0][0], self.directions * self.units)

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        width = len(self.sums["bias"]) * self.units
        return {
            "weights": Parameter((self.directions, inputs[0][1], width), "matrix", draw=_glorot),
            "recurrent": Parameter((self.directions, self.units, width), "matrix", draw=_orthogonal),
            "bias": Parameter((self.directions, width)),
        }

    def work(self, inputs: Sequence[Shape]) -> int:
        steps, channels = inputs[0]
        return self.directions * steps * 4 * self.units * (channels + self.units)

    def forward(self, layer: Layer) -> None:
        layer.add(sort_longest_first(layer.step_counts, layer.scratch("order", (layer.lane.rows,), np.int64)))
        for direction in range(self.directions):
            matrix = self._matrix(layer, f"matrix {direction}")
            states = layer.scratch("states", (layer.lane.rows, 2, self._whole))
            layer.add(*(copy_matrix(*pair) for pair in self._gates(layer.weights, direction, matrix)), fill(states, 0))
            y = layer.y.reshape(-1)[direction * self.units :]
            layer.add(recur(*self._operands(layer, direction), matrix, states, layer.x, y))

    def backward(self, layer: Layer) -> None:
        rows, stride = layer.lane.rows, self._joined(layer)
        d_matrix = self._matrix(layer, "d_matrix") if layer.gradients else NOTHING
        dx = NOTHING if layer.dx is None else layer.dx
        layer.add(fill(dx, 0))
        for direction in range(self.directions):
            matrix = self._matrix(layer, f"matrix {direction}")[:-1, : 4 * self._whole]
            turned = layer.scratch("turned", (4 * self._whole, stride))
            carried = layer.scratch("d_joined", (rows, stride)), layer.scratch("d_memory", (rows, self._whole))
            layer.add(copy_matrix(matrix, turned[:, : len(matrix)].T), *(fill(each, 0) for each in carried))
            dy = layer.dy.reshape(-1)[direction * self.units :]
            layer.add(recur_gradient(*self._operands(layer, direction), turned, *carried, dy, dx, d_matrix))
            layer.add(*(copy_matrix(part, own) for own, part in self._gates(layer.gradients, direction, d_matrix)))

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        return ops.recur(inputs[0], self.cell, weights, self.sequence)

    @property
    def _whole(self) -> int:
        return -(-self.units // WIDTH) * WIDTH

    def _joined(self, layer: Layer) -> int:
        return whole_lines(self._whole + layer.x.shape[2] + 1)

    def _matrix(self, layer: Layer, name: str) -> Floats:
        # The spare line keeps rows from lying a power of two apart, where they would compete for the cache.
        return layer.scratch(name, (self._whole + layer.x.shape[2] + 1, 4 * self._whole + LINE))

    def _gates(self, arrays: Weights, direction: int, matrix: Floats) -> Iterator[tuple[Floats, Floats]]:
        """Each gate's part of each array, with its place in the kernel's one matrix."""
        for name, array in arrays.items():
            rows = {"recurrent": matrix[: self.units], "weights": matrix[self._whole : -1]}.get(name, matrix[-1:])
            for gate, place in enumerate(self.sums[name]):
                own = np.atleast_2d(array[direction])[:, gate * self.units :]
                yield own[:, : self.units], rows[:, place * self._whole :][:, : self.units]

    def _operands(self, layer: Layer, direction: int) -> tuple[Any, ...]:
        """Those that both kernels begin with."""
        rows, steps, channels = layer.x.shape
        kept, whole = rows * steps if layer.training else rows, self._whole
        joined = layer.scratch(f"joined {direction}", (kept, self._joined(layer)))
        gates = layer.scratch(f"gates {direction}", (kept, GATE_PARTS * whole + LINE))
        strides = (joined.shape[1], gates.shape[1], 4 * whole + LINE, layer.y.shape[-1])
        sizes = np.array([steps, channels, self.units, whole, *strides], np.int64)
        modes = np.array([self.cell == "gru", direction, self.sequence, layer.training], np.int64)
        return sizes, modes, layer.step_counts, layer.scratch("order", (rows,), np.int64), joined, gates


class LSTM(Recurrent, frozen=True):
    icon = "mdi6.repeat-variant"
    help = N_("Reads a sequence step by step. Gates choose what its memory takes in, forgets and shows.")
    cell = "lstm"
    sums = dict.fromkeys(("weights", "recurrent", "bias"), (0, 1, 2, 3))

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        return {**super().parameters(inputs), "bias": Parameter((self.directions, 4 * self.units), draw=_remembering)}


class GRU(Recurrent, frozen=True):
    """The reset gate works after the state's product, which for the candidate therefore has a bias of its own."""

    icon = "mdi6.repeat"
    help = N_("Reads a sequence step by step. It is a simpler LSTM, with two gates and no separate memory.")
    cell = "gru"
    sums: ClassVar = {"weights": (0, 1, 2), "recurrent": (0, 1, 3), "bias": (0, 1, 2), "recurrent_bias": (3,)}

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        return {**super().parameters(inputs), "recurrent_bias": Parameter((self.directions, self.units))}


def _glorot(random: np.random.Generator, shape: Shape) -> np.ndarray:
    return random.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape[1:]))


def _orthogonal(random: np.random.Generator, shape: Shape) -> np.ndarray:
    """Such a matrix neither shrinks nor swells the state from step to step."""
    directions, units, width = shape
    return np.linalg.qr(random.standard_normal((directions, width, units))).Q.swapaxes(1, 2)


def _remembering(random: np.random.Generator, shape: Shape) -> np.ndarray:
    """A forget gate that starts open lets the gradient reach early steps."""
    return np.tile(np.repeat([0, 1, 0, 0], shape[1] // 4), (shape[0], 1))
