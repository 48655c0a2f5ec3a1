"""The language in which a whole prediction is described: the blocks' primitives, and arithmetic value by value."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.arrays import Shape
from engine.blocks.operations import Cell, Margins, Operations, Pair, Weights
from engine.jit.kernel import Floats

Dtype = Literal["float32", "float64", "bool"]
Function = Literal[
    "add", "subtract", "multiply", "divide", "mod", "sqrt", "exp", "maximum", "minimum",
    "equal", "greater", "less", "logical_or", "where",
]  # fmt: skip
"""Each means what NumPy's function of that name does."""
Summary = Literal["sum", "argmax"]

_TESTS = ("equal", "greater", "less", "logical_or")
_NEUTRAL = {"add": 0, "subtract": 0, "multiply": 1, "divide": 1}


@dataclass(frozen=True, eq=False)
class Tensor:
    """A batch of samples of one `shape`. Only its writer knows what `form` is."""

    writer: Writer
    shape: Shape
    form: Any
    dtype: Dtype = "float32"

    def __add__(self, other: Operand) -> Tensor:
        return self.writer.apply("add", self, other)

    def __sub__(self, other: Operand) -> Tensor:
        return self.writer.apply("subtract", self, other)

    def __mul__(self, other: Operand) -> Tensor:
        return self.writer.apply("multiply", self, other)

    def __truediv__(self, other: Operand) -> Tensor:
        return self.writer.apply("divide", self, other)

    def clip(self, low: Operand, high: Operand) -> Tensor:
        return self.writer.apply("minimum", self.writer.apply("maximum", self, low), high)


@dataclass(frozen=True, eq=False, kw_only=True)
class SparseFeatures(Tensor):
    """Features that only `linear` takes. Those at `places` are `dense`; the rest are zero but at `indices`."""

    dense: Tensor
    places: Sequence[int]
    indices: Tensor
    weights: Tensor


@dataclass(frozen=True, eq=False)
class Constant:
    """One number for each place on the last axis, or on the last few."""

    name: str
    values: NDArray[np.float64]


Operand = Tensor | Constant | float


class Padding(NamedTuple):
    """Of padded sequences: each row's number of real steps, and for each step whether it is real."""

    lengths: Tensor
    real: Tensor


def constant(name: str, values: ArrayLike) -> Constant | float:
    array = np.asarray(values, np.float64)
    return float(array.flat[0]) if (array == array.flat[0]).all() else Constant(name, array)


class Writer(Operations):
    """Translates a description into one format. `stage` names the part being described, and is a plain identifier."""

    stage = "input"
    learns = False
    padding: Padding | None = None
    """That of the sequence which the stage works on."""

    def __init__(self) -> None:
        self._names: Counter[str] = Counter()

    def begin(self, stage: str, summary: str = "", learns: bool = False) -> None:
        self.stage, self.learns = stage, learns

    def fresh(self, name: str) -> str:
        """The name, with a number after it if it was given out before."""
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}_v{self._names[name]}"

    def let(self, x: Tensor, name: str, titles: Sequence[str] = ()) -> Tensor:
        """Work x out once, under a name. `titles` tell people what each of its values is."""
        return x

    def cast(self, x: Tensor, dtype: Dtype) -> Tensor:
        return x

    def apply(self, function: Function, *operands: Operand) -> Tensor:
        """The first term gives the shape. Constants take the precision of the terms."""
        terms = [operand for operand in operands if isinstance(operand, Tensor)]
        if function in _NEUTRAL and operands[1] == _NEUTRAL[function]:
            return terms[0]
        dtype: Dtype = "float64" if any(term.dtype == "float64" for term in terms) else "float32"
        form = self._apply(function, operands, dtype)
        return Tensor(self, terms[0].shape, form, "bool" if function in _TESTS else dtype)

    def pick(self, x: Tensor, places: Sequence[int]) -> Tensor:
        """These values of a vector."""
        if list(places) == list(range(x.shape[0])):
            return x
        return Tensor(self, (len(places),), self._pick(x, list(places)), x.dtype)

    def summarise(self, x: Tensor, summary: Summary) -> Tensor:
        """One value for a vector."""
        return Tensor(self, (1,), self._summarise(x, summary))

    def shape(self, x: Tensor) -> Shape:
        return x.shape

    def reshape(self, x: Tensor, shape: Shape) -> Tensor:
        return x if shape == x.shape else Tensor(self, shape, self._reshape(x, shape), x.dtype)

    def linear(self, x: Tensor, matrix: Floats, bias: Floats) -> Tensor:
        return Tensor(self, (*x.shape[:-1], len(bias)), self._linear(x, matrix, bias))

    def rescale(self, x: Tensor, gain: ArrayLike, shift: ArrayLike) -> Tensor:
        return x * constant("gain", gain) + constant("shift", shift)

    def add(self, x: Tensor, other: Tensor) -> Tensor:
        return x + other

    def multiply(self, x: Tensor, other: Tensor) -> Tensor:
        return x * other

    def scale_positions(self, x: Tensor, gains: Floats) -> Tensor:
        return x * Constant("gains", gains.astype(np.float64))

    def concatenate(self, parts: Sequence[Tensor]) -> Tensor:
        if len(parts) == 1:
            return parts[0]
        shape = (*parts[0].shape[:-1], sum(part.shape[-1] for part in parts))
        return Tensor(self, shape, self._concatenate(parts), parts[0].dtype)

    def keep(self, x: Tensor, test: Literal["above", "below"], threshold: float) -> Tensor:
        return self.apply("where", self.apply("greater" if test == "above" else "less", x, threshold), x, 0.0)

    def pad(self, x: Tensor, margins: Margins, fill: Literal["zeros", "edge"]) -> Tensor:
        height, width, channels = x.shape
        return Tensor(self, (height + sum(margins[0]), width + sum(margins[1]), channels), self._pad(x, margins, fill))

    def crop(self, x: Tensor, margins: Margins) -> Tensor:
        height, width, channels = x.shape
        return Tensor(self, (height - sum(margins[0]), width - sum(margins[1]), channels), self._crop(x, margins))

    def convolve(self, x: Tensor, filters: Floats, bias: Floats, stride: Pair) -> Tensor:
        return Tensor(self, (*stops(x, filters.shape, stride), len(bias)), self._convolve(x, filters, bias, stride))

    def pool(self, x: Tensor, summary: Literal["max", "mean", "median"], size: Pair, stride: Pair) -> Tensor:
        return Tensor(self, (*stops(x, size, stride), x.shape[2]), self._pool(x, summary, size, stride))

    def repeat(self, x: Tensor, times: Pair) -> Tensor:
        height, width, channels = x.shape
        return Tensor(self, (height * times[0], width * times[1], channels), self._repeat(x, times))

    def embed(self, x: Tensor, table: Floats, padding: bool) -> Tensor:
        if padding:
            places = Constant("places", np.arange(x.shape[0], dtype=np.float64))
            is_token = self.let(self.apply("where", self.apply("less", x, 1.0), 0.0, 1.0), "is_token")
            lengths = self.let(self.apply("maximum", self.summarise(is_token, "sum"), 1.0), "lengths")
            x = Tensor(self, x.shape, self._sort_by(x, self.rescale(is_token, -len(places.values), 0) + places))
            self.padding = Padding(
                lengths, self.let(replace(self.apply("less", places, lengths), shape=x.shape), "real")
            )
        return Tensor(self, (*x.shape, table.shape[1]), self._embed(x.clip(0.0, len(table) - 1.0), table))

    def scatter(self, indices: Tensor, weights: Tensor, count: int) -> Tensor:
        """A vector of `count` values, each the sum of the weights that have its index."""
        return Tensor(self, (count,), self._scatter(indices, weights, count))

    def fill_padding(self, x: Tensor, value: float) -> Tensor:
        if self.padding is None:
            return x
        return replace(self.apply("where", self.reshape(self.padding.real, (x.shape[0], 1)), x, value), shape=x.shape)

    def average(self, x: Tensor) -> Tensor:
        mean = Tensor(self, x.shape[-1:], self._mean(x))
        return mean * float(x.shape[0]) / self.padding.lengths if self.padding else mean

    def add_positions(self, x: Tensor, table: Floats) -> Tensor:
        return x + Constant("positions", table.astype(np.float64))

    def layer_norm(self, x: Tensor, scale: Floats, shift: Floats, epsilon: float) -> Tensor:
        return Tensor(self, x.shape, self._layer_norm(x, scale, shift, epsilon))

    def attend(self, x: Tensor, weights: Weights, heads: int) -> Tensor:
        return Tensor(self, x.shape, self._attend(x, weights, heads))

    def recur(self, x: Tensor, cell: Cell, weights: Weights, every_step: bool) -> Tensor:
        directions, units, _sums = weights["recurrent"].shape
        shape = (x.shape[0], directions * units) if every_step else (directions * units,)
        return Tensor(self, shape, self._recur(x, cell, weights, every_step))

    # A format implements `activate` and the methods below, each of which returns the form of its result.

    def _apply(self, function: Function, operands: Sequence[Operand], dtype: Dtype) -> Any:
        raise NotImplementedError

    def _pick(self, x: Tensor, places: list[int]) -> Any:
        raise NotImplementedError

    def _summarise(self, x: Tensor, summary: Summary) -> Any:
        raise NotImplementedError

    def _reshape(self, x: Tensor, shape: Shape) -> Any:
        raise NotImplementedError

    def _linear(self, x: Tensor, matrix: Floats, bias: Floats) -> Any:
        raise NotImplementedError

    def _concatenate(self, parts: Sequence[Tensor]) -> Any:
        raise NotImplementedError

    def _pad(self, x: Tensor, margins: Margins, fill: str) -> Any:
        raise NotImplementedError

    def _crop(self, x: Tensor, margins: Margins) -> Any:
        raise NotImplementedError

    def _convolve(self, x: Tensor, filters: Floats, bias: Floats, stride: Pair) -> Any:
        raise NotImplementedError

    def _pool(self, x: Tensor, summary: str, size: Pair, stride: Pair) -> Any:
        raise NotImplementedError

    def _repeat(self, x: Tensor, times: Pair) -> Any:
        raise NotImplementedError

    def _sort_by(self, x: Tensor, keys: Tensor) -> Any:
        """A vector's values in the rising order of their keys, which all differ."""
        raise NotImplementedError

    def _embed(self, x: Tensor, table: Floats) -> Any:
        raise NotImplementedError

    def _scatter(self, indices: Tensor, weights: Tensor, count: int) -> Any:
        raise NotImplementedError

    def _mean(self, x: Tensor) -> Any:
        """Over every axis but the channels."""
        raise NotImplementedError

    def _layer_norm(self, x: Tensor, scale: Floats, shift: Floats, epsilon: float) -> Any:
        raise NotImplementedError

    def _attend(self, x: Tensor, weights: Weights, heads: int) -> Any:
        raise NotImplementedError

    def _recur(self, x: Tensor, cell: Cell, weights: Weights, every_step: bool) -> Any:
        raise NotImplementedError


def both_biases(weights: Weights) -> Floats:
    """A recurrent layer's biases as [direction, of the input or of the state, sum], as other libraries keep a GRU's."""
    both = np.stack([weights["bias"], np.zeros_like(weights["bias"])], axis=1)
    if "recurrent_bias" in weights:
        both[:, 1, -weights["recurrent_bias"].shape[1] :] = weights["recurrent_bias"]
    return both


def stops(x: Tensor, size: Sequence[int], stride: Pair) -> Pair:
    down, across = ((x.shape[axis] - size[axis]) // stride[axis] + 1 for axis in (0, 1))
    return down, across


def window_places(x: Tensor, axis: int, size: Pair, stride: Pair) -> NDArray[np.int64]:
    """[stops, size]: the places that each window covers along one axis of a picture."""
    return np.add.outer(np.arange(stops(x, size, stride)[axis]) * stride[axis], np.arange(size[axis]))
