"""One block's part of one lane: the arrays that its kernels work on, and the list that they are added to."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from engine.compute.arena import Arena
from engine.compute.arrays import Floats, Integers
from engine.compute.kernels import Call
from engine.compute.products import PANEL_SIZE, View, product
from engine.compute.randomness import Stream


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

    def add(self, *calls: Call) -> None:
        self.phases[-1] += calls

    def barrier(self) -> None:
        """Later calls wait until every lane has made its earlier ones."""
        self.phases.append([])

    def take(self, name: Hashable, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
        return self.arena.take((self.number, name), shape, dtype)


@dataclass
class Layer:
    """Arrays are [rows, *shape]. An input's gradient is None, and `gradients` is empty, if nothing learns from it."""

    lane: Lane
    position: int
    inputs: list[Floats]
    y: Floats
    weights: Mapping[str, Floats]
    gradients: Mapping[str, Floats]
    input_gradients: list[Floats | None] = field(default_factory=list)
    dy: Floats = field(init=False)

    @property
    def x(self) -> Floats:
        return self.inputs[0]

    @property
    def dx(self) -> Floats | None:
        return self.input_gradients[0]

    @property
    def training(self) -> bool:
        return self.lane.training

    @property
    def stream(self) -> Stream:
        return Stream(self.lane.clock, self.position, self.lane.first_row)

    def add(self, *calls: Call) -> None:
        self.lane.add(*calls)

    def multiply(self, a: View, b: Floats, c: View, **options: Any) -> None:
        self.add(product(a, b, c, self.lane.take("panel", (PANEL_SIZE,)), **options))

    def scratch(self, name: str, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
        """This layer's own array. The same name gives the backward pass what the forward pass left."""
        return self.lane.take((self.position, name), shape, dtype)

    def shared(self, name: str, size: int) -> Floats:
        """A row for each lane, which the others may read after a barrier."""
        return self.lane.arena.take((self.position, name), (self.lane.count, size))

    def pass_forward(self) -> None:
        """Let the output be the input itself, in the output's shape."""
        self.y = self.x.reshape(self.y.shape)

    def pass_backward(self) -> None:
        """Let the input's gradient be `dy` itself."""
        self.input_gradients[0] = self.dy.reshape(self.x.shape)
