"""Arrays that record ONNX nodes where NumPy would compute, so that the export runs `windows.py` itself."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, DTypeLike

_OPERATORS = {
    "add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "maximum": "Max", "minimum": "Min",
    "power": "Pow", "absolute": "Abs", "sqrt": "Sqrt", "exp": "Exp", "log": "Log", "sin": "Sin",
    "isnan": "IsNaN", "greater": "Greater",
}  # fmt: skip


class NodeWriter(Protocol):
    def node(self, kind: str, *inputs: str, **attributes: Any) -> str: ...

    def tensor(self, name: str, values: ArrayLike, dtype: DTypeLike = np.int64) -> str: ...


class OnnxArray(NDArrayOperatorsMixin):
    """A tensor of doubles by its `name`. In `shape`, 1 stands for the size of the batch."""

    def __init__(self, writer: NodeWriter, name: str, shape: tuple[int, ...]) -> None:
        self.writer, self.name, self.shape = writer, name, shape

    def __getitem__(self, key: tuple[slice, Any]) -> "OnnxArray":
        """Only as x[:, places]."""
        places = np.arange(self.shape[1])[key[1]]
        return self._node("Gather", (1, *places.shape), self.name, self._integers(places), axis=1)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> "OnnxArray":
        return self._elementwise(_OPERATORS[ufunc.__name__], *operands)

    def __array_function__(self, function: Callable[..., Any], _types: Any, given: Any, options: Any) -> "OnnxArray":
        return getattr(self, f"_{function.__name__}")(*given, **options)

    def _where(self, *operands: Any) -> "OnnxArray":
        return self._elementwise("Where", *operands)

    def _sum(self, x: "OnnxArray", axis: int, keepdims: bool = False) -> "OnnxArray":
        shape = np.empty(x.shape, bool).any(axis=axis, keepdims=keepdims).shape
        return self._node("ReduceSum", shape, x.name, self._integers([axis]), keepdims=int(keepdims))

    def _cumsum(self, x: "OnnxArray", axis: int) -> "OnnxArray":
        return self._node("CumSum", x.shape, x.name, self._integers(axis))

    def _concatenate(self, parts: Sequence["OnnxArray"], axis: int) -> "OnnxArray":
        shape = np.concatenate([np.empty(part.shape, bool) for part in parts], axis).shape
        return self._node("Concat", shape, *(part.name for part in parts), axis=axis)

    def _stack(self, parts: Sequence["OnnxArray"], axis: int) -> "OnnxArray":
        shape = (*parts[0].shape[:axis], 1, *parts[0].shape[axis:])
        return self._concatenate(
            [self._node("Unsqueeze", shape, one.name, self._integers([axis])) for one in parts], axis
        )

    def _elementwise(self, kind: str, *operands: Any) -> "OnnxArray":
        shapes = [one.shape if isinstance(one, OnnxArray) else np.shape(one) for one in operands]
        names = [
            one.name if isinstance(one, OnnxArray) else self.writer.tensor("number", one, np.float64)
            for one in operands
        ]
        return self._node(kind, np.broadcast_shapes(*shapes), *names)

    def _integers(self, values: ArrayLike) -> str:
        return self.writer.tensor("places", values)

    def _node(self, kind: str, shape: tuple[int, ...], *inputs: str, **attributes: Any) -> "OnnxArray":
        return OnnxArray(self.writer, self.writer.node(kind, *inputs, **attributes), shape)
