"""Translates a description into ONNX nodes. A term's form is the name of a tensor."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from onnx import NodeProto, TensorProto, helper, numpy_helper

from engine.blocks.primitives import Margins, Pair
from engine.compute.activations import LEAK, ActivationName
from engine.compute.arrays import Floats
from engine.data.features import Shape
from engine.formats.writers.terms import Constant, Dtype, Function, Operand, Summary, Term, Writer, stops, window_places

TYPES = {"float32": TensorProto.FLOAT, "float64": TensorProto.DOUBLE, "bool": TensorProto.BOOL}
_FUNCTIONS = {
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "maximum": "Max",
    "minimum": "Min",
    "logical_or": "Or",
}


class OnnxWriter(Writer):
    """Every name that it makes begins with `prefix`, so that none can be a column's."""

    def __init__(self, prefix: str) -> None:
        super().__init__()
        self._prefix = prefix
        self.nodes: list[NodeProto] = []
        self.tensors: list[TensorProto] = []

    def node(self, kind: str, *inputs: str, spare_outputs: int = 0, **attributes: Any) -> str:
        outputs = [self._name(kind) for _output in range(1 + spare_outputs)]
        self.nodes.append(helper.make_node(kind, inputs, outputs, outputs[0], **attributes))
        return outputs[0]

    def tensor(self, name: str, values: ArrayLike, dtype: DTypeLike = np.int64) -> str:
        self.tensors.append(numpy_helper.from_array(np.asarray(values, dtype), self._name(name)))
        return self.tensors[-1].name

    def cast(self, x: Term, dtype: Dtype) -> Term:
        return x if x.dtype == dtype else Term(self, x.shape, self.node("Cast", x.form, to=TYPES[dtype]), dtype)

    def activate(self, x: Term, name: ActivationName) -> Term:
        match name:
            case "linear":
                return x
            case "silu":
                return x * self.activate(x, "sigmoid")
            case "leaky_relu":
                return Term(self, x.shape, self.node("LeakyRelu", x.form, alpha=LEAK))
        return Term(self, x.shape, self.node(name.title(), x.form))

    def _name(self, name: str) -> str:
        return self.fresh(f"{self._prefix}{self.stage}/{name}")

    def _operand(self, operand: Operand, dtype: Dtype) -> str:
        if isinstance(operand, Term):
            return operand.form
        if isinstance(operand, Constant):
            return self.tensor(operand.name, operand.values, dtype)
        return self.tensor("number", operand, dtype)

    def _apply(self, function: Function, operands: Sequence[Operand], dtype: Dtype) -> str:
        inputs = [self._operand(operand, dtype) for operand in operands]
        if function != "mod":
            return self.node(_FUNCTIONS.get(function, function.title()), *inputs)
        # ONNX gives a remainder the sign of the dividend, which would put dates before 1970 in the wrong cycle.
        rest = self.node("Mod", *inputs, fmod=1)
        is_negative = self.node("Less", rest, self._operand(0.0, dtype))
        return self.node("Where", is_negative, self.node("Add", rest, inputs[1]), rest)

    def _gather(self, form: str, places: ArrayLike, axis: int) -> str:
        return self.node("Gather", form, self.tensor("places", places), axis=axis)

    def _pick(self, x: Term, places: list[int]) -> str:
        return self._gather(x.form, places, 1)

    def _summarise(self, x: Term, summary: Summary) -> str:
        if summary == "sum":
            return self.node("ReduceSum", x.form, self.tensor("axes", [1]))
        return self.node("Cast", self.node("ArgMax", x.form, axis=1), to=TensorProto.FLOAT)

    def _reshape(self, x: Term, shape: Shape) -> str:
        return self.node("Reshape", x.form, self.tensor("shape", [0, *shape]))

    def _linear(self, x: Term, matrix: Floats, bias: Floats) -> str:
        product = self.node("MatMul", x.form, self.tensor("weights", matrix, np.float32))
        return self.node("Add", product, self.tensor("bias", bias, np.float32))

    def _concatenate(self, parts: Sequence[Term]) -> str:
        return self.node("Concat", *(part.form for part in parts), axis=-1)

    def _pad(self, x: Term, margins: Margins, fill: str) -> str:
        (above, below), (left, right) = margins
        pads = self.tensor("pads", [0, above, left, 0, 0, below, right, 0])
        return self.node("Pad", x.form, pads, mode="edge" if fill == "edge" else "constant")

    def _channels_first(self, kind: str, x: Term, *others: str, **attributes: Any) -> str:
        y = self.node(kind, self.node("Transpose", x.form, perm=[0, 3, 1, 2]), *others, **attributes)
        return self.node("Transpose", y, perm=[0, 2, 3, 1])

    def _convolve(self, x: Term, filters: Floats, bias: Floats, stride: Pair) -> str:
        # The filters are stored in our order, so that the design in the file can point to them.
        turned = self.node("Transpose", self.tensor("weights", filters, np.float32), perm=[3, 2, 0, 1])
        shift = self.tensor("bias", bias, np.float32)
        return self._channels_first("Conv", x, turned, shift, kernel_shape=filters.shape[:2], strides=stride)

    def _pool(self, x: Term, summary: str, size: Pair, stride: Pair) -> str:
        if summary != "median":
            kind = "MaxPool" if summary == "max" else "AveragePool"
            return self._channels_first(kind, x, kernel_shape=size, strides=stride)
        down, across = (window_places(x, axis, size, stride) for axis in (0, 1))
        windows = self._gather(self._gather(x.form, across, 2), down, 1)
        shape = self.tensor("shape", [0, *stops(x, size, stride), x.shape[2], math.prod(size)])
        windows = self.node("Reshape", self.node("Transpose", windows, perm=[0, 1, 3, 5, 2, 4]), shape)
        middle = math.prod(size) // 2
        return self._gather(self.node("TopK", windows, self.tensor("k", [middle + 1]), spare_outputs=1), middle, 4)

    def _repeat(self, x: Term, times: Pair) -> str:
        down, across = (np.arange(x.shape[axis]).repeat(times[axis]) for axis in (0, 1))
        return self._gather(self._gather(x.form, down, 1), across, 2)
