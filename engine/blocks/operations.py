"""The few operations in which blocks describe their prediction, and which each export translates."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol

import numpy as np

from engine.arrays import Shape
from engine.jit.kernel import Floats
from engine.kernels.activations import ActivationName

Value = Any
"""A writer's own handle on a batch of samples, channels last."""
Weights = Mapping[str, Floats]
Pair = tuple[int, int]
Margins = tuple[Pair, Pair]
"""(above, below), (left, right)."""
Cell = Literal["lstm", "gru"]


class Operations(Protocol):
    """Shapes leave out the batch. Operations with windows take pictures: a sequence is reshaped to height 1."""

    def shape(self, x: Value) -> Shape: ...

    def let(self, x: Value, name: str) -> Value:
        """Work x out once, under a name."""

    def reshape(self, x: Value, shape: Shape) -> Value: ...

    def linear(self, x: Value, matrix: Floats, bias: Floats) -> Value:
        """x · matrix + bias along the last axis."""

    def activate(self, x: Value, name: ActivationName) -> Value: ...

    def rescale(self, x: Value, gain: Floats | float, shift: Floats | float) -> Value:
        """x · gain + shift, with one number for all or one for each channel."""

    def add(self, x: Value, other: Value) -> Value: ...

    def multiply(self, x: Value, other: Value) -> Value:
        """`other` has as many axes as x, and is broadcast along those of size 1."""

    def scale_positions(self, x: Value, gains: Floats) -> Value:
        """A picture times `gains`, which is [height, width, 1]."""

    def concatenate(self, parts: Sequence[Value]) -> Value:
        """Along the last axis."""

    def keep(self, x: Value, test: Literal["above", "below"], threshold: float) -> Value:
        """x where it is strictly above or below the threshold, and zero elsewhere."""

    def pad(self, x: Value, margins: Margins, fill: Literal["zeros", "edge"]) -> Value: ...

    def crop(self, x: Value, margins: Margins) -> Value: ...

    def convolve(self, x: Value, filters: Floats, bias: Floats, stride: Pair) -> Value:
        """Without padding. `filters` is [height, width, channels, filters]. Fewer channels than x has make groups."""

    def pool(self, x: Value, summary: Literal["max", "mean", "median"], size: Pair, stride: Pair) -> Value:
        """Without padding. A median's window has an odd number of values."""

    def repeat(self, x: Value, times: Pair) -> Value:
        """Each row and each column of a picture, so many times."""

    def embed(self, x: Value, table: Floats, padding: bool) -> Value:
        """The table's row for each index. With `padding`, zeros go to the end, and later operations ignore them."""

    def fill_padding(self, x: Value, value: float) -> Value:
        """Set the padded steps of a sequence, if it has any."""

    def average(self, x: Value) -> Value:
        """Each channel's mean over a picture, or over the real steps of a sequence."""

    def add_positions(self, x: Value, table: Floats) -> Value:
        """x + table, which has a row for each step."""

    def layer_norm(self, x: Value, scale: Floats, shift: Floats, epsilon: float) -> Value: ...

    def attend(self, x: Value, weights: Weights, heads: int) -> Value:
        """Self-attention, with the weights of an Attention block."""

    def recur(self, x: Value, cell: Cell, weights: Weights, every_step: bool) -> Value:
        """A recurrent layer, with the weights of an LSTM or GRU block."""

    def normalise(self, x: Value, weights: Weights, momentum: float, epsilon: float) -> Value:
        """Batch normalisation. Only a format that can be trained further needs more than its remembered statistics."""
        gain = weights["scale"] / np.sqrt(weights["variance"] + np.float32(epsilon))
        return self.rescale(x, gain, weights["shift"] - weights["mean"] * gain)

    def training_only(self, x: Value, way: Literal["dropout", "noise"], amount: float) -> Value:
        """What only training does to x."""
        return x
