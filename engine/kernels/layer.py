"""One block's part of one lane: the arrays that its kernels work on, and the list that they are added to."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from engine.jit.arena import LINE, Arena, whole_lines
from engine.jit.kernel import Call, Floats, Integers
from engine.jit.runner import Phase
from engine.kernels.lookup import Bag
from engine.kernels.matmul import NARROW, PANEL_SIZE, matmul
from engine.kernels.padding import fill_padding, list_real_steps
from engine.kernels.random import Stream
from engine.kernels.views import View, as_rows, copy_matrix, is_transposed, offsets, view_of


@dataclass
class Lookup:
    """A layer that looks its weights up. They are one matrix, or panels of its columns: [panels, features, columns]."""

    bag: Bag
    place: tuple[int, int] = (0, 0)
    """The phase, and the place among its calls, where the weights are first read."""
    dy: list[Floats] = field(default_factory=list)
    """For each panel, the gradient of the whole batch's sums, which is complete after a barrier."""


@dataclass
class Lane:
    """A share of a batch: `rows` rows from `first_row` on. It collects one list of calls for each phase."""

    arena: Arena
    clock: Integers
    rows: int
    training: bool = False
    number: int = 0
    count: int = 1
    first_row: int = 0
    batch_rows: int = 0
    is_remainder: bool = False
    """Whether the batch is the short one that ends an epoch."""
    phases: list[list[Call]] = field(default_factory=lambda: [[]])
    owned: dict[int, range] = field(default_factory=dict)
    """By a block's position, the part of its matrix whose gradient this lane makes. It leaves the rest unwritten."""
    lookups: dict[int, Lookup] = field(default_factory=dict)
    """By a block's position."""
    first_parts: dict[Hashable, int] = field(default_factory=dict)
    """By a composite block and its input's shape, the position of the first part of the first such block."""

    def add(self, *calls: Call) -> None:
        self.phases[-1] += calls

    def barrier(self) -> None:
        """Later calls wait until every lane has made its earlier ones."""
        self.phases.append([])

    def take(self, name: Hashable, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
        return self.arena.take((self.number, name), shape, dtype)

    @property
    def own_rows(self) -> slice:
        return slice(self.first_row, self.first_row + self.rows)

    def own_panels(self, panels: int) -> range:
        return range(self.number, panels, self.count)

    def share_of(self, start: int, end: int) -> slice:
        """This lane's part of a run of values. Parts begin on whole cache lines, so that no two write to the same."""
        lines = whole_lines(end - start) // LINE
        return slice(*(min(start + lines * edge // self.count * LINE, end) for edge in (self.number, self.number + 1)))

    def multiply(self, a: View | Floats, b: Floats, c: View | Floats, **options: Any) -> None:
        a, c = (each if isinstance(each, View) else view_of(each) for each in (a, c))
        scratch = self.take("panel", (PANEL_SIZE,)), self.take("marks", a.rows.shape, np.uint64)
        self.add(matmul(a, b, c, *scratch, **options))

    def multiply_columns(self, left: Floats, right: Floats, result: Floats) -> None:
        """result = leftᵀ·right. If the result lies in memory as a transpose, the factors change places."""
        if is_transposed(result):
            left, right, result = right, left, result.T
        if result.shape[1] <= NARROW:
            self.multiply(view_of(left).transposed(), right, result)
            return
        # The product skips zeros only among adjacent values, which is worth a copy.
        turned = self.take("turned", left.shape[::-1])
        self.add(copy_matrix(left, turned.T))
        self.multiply(turned, right, result)


@dataclass
class Layer:
    """Arrays are [rows, *shape]. An input's gradient is None, and `gradients` is empty, if nothing learns from it."""

    lane: Lane
    position: int
    inputs: list[Floats]
    y: Floats
    weights: Mapping[str, Floats]
    gradients: Mapping[str, Floats]
    follows_learning: bool
    """Whether a block before it learns, and so needs a gradient from it."""
    is_part: bool = False
    parts: dict[str, "Layer"] = field(default_factory=dict)
    """The layers inside a composite block."""
    input_gradients: list[Floats | None] = field(default_factory=list)
    lengths: Integers | None = None
    """How many steps of each row's sequence are real, if the rest is padding. Embedding sets it."""
    dy: Floats = field(init=False)

    @property
    def x(self) -> Floats:
        return self.inputs[0]

    @property
    def dx(self) -> Floats | None:
        return self.input_gradients[0]

    @property
    def needs_dy(self) -> bool:
        return bool(self.gradients) or self.follows_learning

    @property
    def training(self) -> bool:
        return self.lane.training

    @property
    def stream(self) -> Stream:
        return Stream(self.lane.clock, self.position, self.lane.first_row)

    @property
    def output_lengths(self) -> Integers | None:
        """Lengths travel through every block that gives a sequence of as many steps as it takes."""
        keeps_steps = self.y.ndim == 3 and any(x.shape[1] == self.y.shape[1] for x in self.inputs)
        return self.lengths if keeps_steps else None

    @property
    def step_counts(self) -> Integers:
        """`lengths`, for kernels that treat sequences without padding the same way."""
        steps = math.prod(self.x.shape[1:-1])
        return np.full(self.lane.rows, steps, np.int64) if self.lengths is None else self.lengths

    def add(self, *calls: Call) -> None:
        self.lane.add(*calls)

    def clear_padding(self, values: Floats) -> None:
        """Of the output, or of anything else with its steps."""
        if self.output_lengths is not None:
            self.add(fill_padding(values, self.output_lengths, values.shape[1], 0))

    def multiply_steps(self, a: Floats, b: Floats, c: Floats, **options: Any) -> None:
        """c = a·b along the last axis. The padded steps of c keep whatever they hold."""
        if self.lengths is None:
            self.lane.multiply(as_rows(a), b, as_rows(c), **options)
            return
        steps, count, views = a.shape[1], self.lane.take("real step count", (1,), np.int64), []
        for side, values in enumerate((a, c)):
            starts = self.scratch(f"real steps {side} {values.shape[-1]}", (len(a) * steps,), np.uint32)
            starts[:] = offsets((len(starts), values.shape[-1]))
            self.add(list_real_steps(self.lengths, steps, values.shape[-1], starts, count))
            views.append(View(values, starts, offsets((values.shape[-1], 1))))
        self.lane.multiply(views[0], b, views[1], row_count=count, **options)

    def scratch(self, name: str, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
        """This layer's own array. The same name gives the backward pass what the forward pass left."""
        return self.lane.take((self.position, name), shape, dtype)

    def shared(self, name: str, size: int) -> Floats:
        """A row for each lane, which the others may read after a barrier."""
        return self.lane.arena.take((self.position, name), (self.lane.count, size))

    def whole_batch(self, name: str, width: int) -> Floats:
        """A row for each one of the batch, which all lanes share. Each begins on a cache line."""
        shape = (self.lane.batch_rows, whole_lines(width))
        return self.lane.arena.take((self.position, "whole batch", name), shape)[:, :width]

    def pass_forward(self) -> None:
        """Let the output be the input itself, in the output's shape."""
        self.y = self.x.reshape(self.y.shape)

    def pass_backward(self) -> None:
        """Let the input's gradient be `dy` itself."""
        self.input_gradients[0] = self.dy.reshape(self.x.shape)


def phases_of(lanes: list[Lane]) -> list[Phase]:
    return [list(phase) for phase in zip(*(lane.phases for lane in lanes), strict=True)]
