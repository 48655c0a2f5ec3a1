"""An ONNX node with its inputs, and the tensors that flow between nodes."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Shape
from engine.importers import layers
from engine.importers.refusals import Unsupported, require, unknown_setting
from engine.importers.steps import ImportedLayer, Numbers
from engine.language import _

Places = NDArray[np.int32]
Constant = NDArray[Any]

# A prime that no layer's size is likely to be, for a batch of any number of rows.
ANY_ROWS = 1_000_003


def in_order(shape: Shape) -> Places:
    return np.arange(np.prod(shape), dtype=np.int32).reshape(shape)


@dataclass(frozen=True, eq=False)
class Tensor:
    """One sample as ONNX sees it. `places` has that shape, and says where each value lies in the step's output.

    Blocks keep channels last and cannot transpose. So Transpose and Reshape only move the places about, and the next
    operation either finds them in an order that suits its block or reorders its own weights.
    """

    step: ImportedLayer
    places: Places

    @classmethod
    def of(cls, step: ImportedLayer, channels_at: int = -1) -> "Tensor":
        return cls(step, np.moveaxis(in_order(step.shape), -1, channels_at))

    @property
    def shape(self) -> Shape:
        return self.places.shape

    def reordered(self, numbers: Numbers) -> Numbers:
        """Numbers whose first axis runs over the tensor's values, in the order of the step's."""
        return numbers[np.argsort(self.places, axis=None)]

    def spread(self, numbers: Constant) -> Constant:
        """A constant that ONNX would broadcast over the tensor, in the step's own shape."""
        return self.reordered(np.broadcast_to(numbers, (1, *self.shape)).ravel()).reshape(self.step.shape)


class Rearranged(Exception):
    """The first layer wants these inputs as these places. Reading starts again with Inputs of that shape."""

    def __init__(self, inputs: list[int], places: Places) -> None:
        self.inputs, self.places = inputs, places


@dataclass
class Reading:
    """What the nodes of one file share. `batch` stands for the number of rows when shapes are worked out."""

    opset: int
    batch: int
    unsettled: dict[int, int]
    """The number of values in each input whose arrangement is still open."""
    layers: list[ImportedLayer] = field(default_factory=list)
    """Those whose values have been moved across the batch axis."""

    @property
    def rows(self) -> int:
        """The size of a batch that shows where values go."""
        return 2 if self.batch == ANY_ROWS else self.batch

    def settle(self, step: ImportedLayer) -> None:
        """The inputs that it depends on stay as they are arranged."""
        self.unsettled = {number: size for number, size in self.unsettled.items() if number not in step.inputs}


class OnnxNode:
    """Its attributes are ticked off as they are read, so that none can be skipped unnoticed."""

    def __init__(self, reading: Reading, inputs: list[Any], attributes: dict[str, Any], outputs: int) -> None:
        self.reading, self.inputs, self._unread, self.outputs = reading, inputs, attributes, outputs

    @property
    def x(self) -> Tensor:
        if not isinstance(self.inputs[0], Tensor):
            raise Unsupported(_("Its first input must come from the data."))
        return self.inputs[0]

    def constant(self, place: int) -> Constant | None:
        value = self.inputs[place] if place < len(self.inputs) else None
        if value is not None and not isinstance(value, np.ndarray):
            raise Unsupported(_("Its weights and sizes must be constants."))
        return value

    def given(self, place: int) -> Constant:
        value = self.constant(place)
        if value is None:
            raise ValueError(f"input {place + 1} is missing")
        return value

    def setting(self, name: str, default: Any = None) -> Any:
        return self._unread.pop(name, default)

    def peek(self, name: str, default: Any) -> Any:
        """An attribute, which stays unread."""
        return self._unread.get(name, default)

    def reshaped_sizes(self) -> list[int]:
        """Those that a Reshape gives, with the batch's."""
        before, sizes = (self.reading.batch, *self.x.shape), self.given(1).tolist()
        if not self.peek("allowzero", 0):
            sizes = [size or before[axis] for axis, size in enumerate(sizes)]
        rest = math.prod(before) // abs(math.prod(sizes))
        return [rest if size == -1 else size for size in sizes]

    def listed(self, name: str, place: int) -> list[Any] | None:
        """Later opsets turned some attributes into inputs."""
        value = self.constant(place)
        return self.setting(name) if value is None else value.tolist()

    def only(self, name: str, *allowed: object) -> None:
        """The first value allowed is the default."""
        require(name, self.setting(name, allowed[0]), allowed)

    def sample_axis(self, axis: int, added: int = 0) -> int:
        """An axis counted without the batch, along which nothing may work."""
        rank = len(self.x.shape) + 1 + added
        if not -rank < axis < rank or axis == 0:
            raise unknown_setting("axis", axis)
        return axis % rank - 1

    def arranged(self, places: Places, x: Tensor) -> ImportedLayer:
        """The step of x in the shape of `places`, whose channels are last."""
        inputs = [number for number in x.step.inputs if self.reading.unsettled.get(number) == places.size]
        if inputs and places.ndim <= 3:
            raise Rearranged(inputs, places)
        if not np.array_equal(places, in_order(places.shape)):
            raise Unsupported(_("It needs its values transposed, which no block does."))
        return layers.reshape(x.step, places.shape)

    def channels_last(self, x: Tensor, axis: int) -> ImportedLayer:
        return self.arranged(np.moveaxis(x.places, axis, -1), x)

    def require_all_read(self) -> None:
        for name, value in self._unread.items():
            raise unknown_setting(name, value)
