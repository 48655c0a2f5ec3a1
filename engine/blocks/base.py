"""What every block is: settings, a shape rule, parameters, kernels, and a description for export."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal

import msgspec

from engine.arrays import Shape
from engine.language import N_, grouped

if TYPE_CHECKING:
    import numpy as np

    from engine.blocks.operations import Operations, Value, Weights
    from engine.kernels.layer import Layer

Role = Literal["input", "hidden", "output"]

DEFAULT_UNITS = 128
PLAIN_WORK = 8
"""What a value of a block without a matrix costs, in a product's multiplications."""


class Context(msgspec.Struct, frozen=True):
    """What Inputs, Output and automatic settings take from the data and the recipe."""

    input_shapes: tuple[Shape, ...]
    """One for each Input block, in the order of `Graph.inputs`."""
    output_shape: Shape
    classifies: bool = False
    units: int = DEFAULT_UNITS
    dropout: float = 0.0
    vocabulary: int = 0
    """How many token indices a text column has, counting the 0 that pads it."""
    amounts: bool = False
    """Whether the targets are amounts, which are never negative."""


@dataclass(frozen=True)
class Parameter:
    """An array that a block keeps. Matrices start random and decay; the others start at `fill`.

    A table holds a vector in each row. `draw` gives other first values for a shape.
    """

    shape: tuple[int, ...]
    kind: Literal["matrix", "table", "vector", "statistic"] = "vector"
    fill: float = 0.0
    draw: Callable[[np.random.Generator, Shape], np.ndarray] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Fix:
    """A one-click cure for a fault: a block to insert before the faulty one, or one to put in its place."""

    label: str
    block: Block
    action: Literal["insert", "replace"] = "insert"


class ShapeFault(Exception):
    """A block cannot take what arrives. The message says what arrived and what is needed."""

    def __init__(self, message: str, fix: Fix | None = None) -> None:
        super().__init__(message)
        self.fix = fix


class Block(msgspec.Struct, frozen=True, tag=True, tag_field="kind", forbid_unknown_fields=True):
    """A block's fields are its settings, in the order in which the notation takes them."""

    icon: ClassVar[str]
    help: ClassVar[str]
    family: ClassVar[str] = N_("Layers")
    role: ClassVar[Role] = "hidden"
    merges: ClassVar[bool] = False
    has_neurons: ClassVar[bool] = False

    @property
    def name(self) -> str:
        """The word for this block in the notation and in files."""
        return type(self).__name__

    @property
    def is_random(self) -> bool:
        """Whether training draws random numbers in it, so that a row's output differs from epoch to epoch."""
        return False

    def summary(self) -> str:
        """The main settings in a few words, for the face of the block."""
        return ""

    def fitted(self, context: Context | None) -> Block:
        """This block with its automatic settings filled in. The methods below are called on the result."""
        return self

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        """Raises `ShapeFault` for any input that the kernels could not take: they check no bounds."""
        return inputs[0]

    def shape_alone(self) -> Shape | None:
        """The output shape, if the settings fix it whatever arrives."""
        return None

    def parameters(self, inputs: Sequence[Shape]) -> Mapping[str, Parameter]:
        return {}

    def work(self, inputs: Sequence[Shape]) -> int:
        """About how many multiplications the forward pass takes for one row."""
        matrices = [each.shape for each in self.parameters(inputs).values() if each.kind == "matrix"]
        return math.prod(self.output_shape(inputs)) * (math.prod(matrices[0][:-1]) if matrices else PLAIN_WORK)

    def forward(self, layer: Layer) -> None:
        """Add the kernels that fill `layer.y`."""
        raise NotImplementedError

    def backward(self, layer: Layer) -> None:
        """Add the kernels that fill `layer.dx` and `layer.gradients`. They may overwrite `layer.dy`."""
        raise NotImplementedError

    def describe(self, ops: Operations, inputs: Sequence[Value], weights: Weights) -> Value:
        """The block's prediction-time arithmetic in primitive operations, which each export translates."""
        raise NotImplementedError


def shape_text(shape: Shape) -> str:
    return " × ".join(grouped(size) for size in shape)
