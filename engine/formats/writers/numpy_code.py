"""Translates a description into lines of NumPy. A term's form is an expression."""

import base64
import pprint
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.blocks.primitives import Margins, Pair
from engine.compute.activations import ActivationName
from engine.compute.arrays import Floats
from engine.data.features import Shape
from engine.formats.writers.terms import Constant, Dtype, Function, Operand, Summary, Term, Writer

_SIGNS = {
    "add": "+", "subtract": "-", "multiply": "*", "divide": "/", "mod": "%",
    "equal": "==", "greater": ">", "less": "<", "logical_or": "|",
}  # fmt: skip
_MOST_SPELLED_OUT = 2048
"""Larger arrays are packed, since Python takes long to read their digits."""
_LINE = 116


class _Loose(str):
    """An expression that needs brackets to be part of another."""


def _tight(expression: str) -> str:
    return f"({expression})" if isinstance(expression, _Loose) else expression


class NumpyWriter(Writer):
    """`functions` names those of the script's template that the lines call."""

    def __init__(self) -> None:
        super().__init__()
        self.constants: dict[str, str] = {}
        self.functions: set[str] = set()
        self._lines: list[str] = []

    def lines(self, *last: str) -> str:
        """The lines written since the last call, indented for a function's body."""
        lines, self._lines = [*self._lines, *last], []
        return textwrap.indent("\n".join(lines), "    ")

    def begin(self, stage: str, summary: str = "", learns: bool = False) -> None:
        super().begin(stage, summary, learns)
        if summary:
            self._lines.append("# " + " ".join(summary.split()))

    def let(self, x: Term, name: str, titles: Sequence[str] = ()) -> Term:
        if x.form.isidentifier():
            return x
        name = self.fresh(name)
        self._lines.append(f"{name} = {x.form}")
        return Term(self, x.shape, name, x.dtype)

    def cast(self, x: Term, dtype: Dtype) -> Term:
        return x if x.dtype == dtype else Term(self, x.shape, f"{_tight(x.form)}.astype(np.{dtype})", dtype)

    def activate(self, x: Term, name: ActivationName) -> Term:
        if name == "linear":
            return x
        return Term(self, x.shape, f"np.{name}({x.form})" if name in ("tanh", "sign") else self._call(name, x.form))

    def _call(self, function: str, *arguments: object) -> str:
        self.functions.add(function)
        return f"{function}({', '.join(map(str, arguments))})"

    def _constant(self, name: str, values: NDArray[Any]) -> str:
        name = self.fresh(f"{self.stage}_{name}").upper()
        self.constants[name] = self._packed(values) if values.size > _MOST_SPELLED_OUT else _spelled_out(values)
        return name

    def _packed(self, values: NDArray[Any]) -> str:
        dtype = values.dtype.newbyteorder("<")
        text = base64.b64encode(values.astype(dtype).tobytes()).decode()
        lines = "\n".join(text[start : start + _LINE] for start in range(0, len(text), _LINE))
        return self._call("unpack", repr(dtype.str), values.shape, f'"""\n{lines}\n"""')

    def _operand(self, operand: Operand, dtype: Dtype) -> str:
        if isinstance(operand, Term):
            return operand.form
        if isinstance(operand, Constant):
            return self._constant(operand.name, operand.values.astype(dtype))
        return repr(float(operand))

    def _apply(self, function: Function, operands: Sequence[Operand], dtype: Dtype) -> str:
        texts = [self._operand(operand, dtype) for operand in operands]
        if function in _SIGNS:
            return _Loose(f" {_SIGNS[function]} ".join(map(_tight, texts)))
        if function == "where" and operands[1:] == (1, 0):
            return f"{_tight(texts[0])}.astype(np.float32)"
        return f"np.{function}({', '.join(texts)})"

    def _pick(self, x: Term, places: list[int]) -> str:
        return f"{_tight(x.form)}[:, {places if len(places) <= 8 else self._constant('places', np.array(places))}]"

    def _summarise(self, x: Term, summary: Summary) -> str:
        return f"{_tight(x.form)}.{summary}(axis=1, keepdims=True)"

    def _reshape(self, x: Term, shape: Shape) -> str:
        return f"{_tight(x.form)}.reshape{(-1, *shape)}"

    def _linear(self, x: Term, matrix: Floats, bias: Floats) -> str:
        return _Loose(f"{_tight(x.form)} @ {self._constant('weights', matrix)} + {self._constant('bias', bias)}")

    def _concatenate(self, parts: Sequence[Term]) -> str:
        return f"np.concatenate([{', '.join(part.form for part in parts)}], axis=-1)"

    def _pad(self, x: Term, margins: Margins, fill: str) -> str:
        return f'np.pad({x.form}, {((0, 0), *margins, (0, 0))}, "{"edge" if fill == "edge" else "constant"}")'

    def _convolve(self, x: Term, filters: Floats, bias: Floats, stride: Pair) -> str:
        return self._call("convolve", x.form, self._constant("filters", filters), self._constant("bias", bias), stride)

    def _pool(self, x: Term, summary: str, size: Pair, stride: Pair) -> str:
        return f"np.{summary}({self._call('windows', x.form, size, stride)}, axis=(4, 5))"

    def _repeat(self, x: Term, times: Pair) -> str:
        return f"{_tight(x.form)}.repeat({times[0]}, axis=1).repeat({times[1]}, axis=2)"


def _spelled_out(values: NDArray[Any]) -> str:
    # NumPy's text for a number is the shortest that reads back the same, at its own precision.
    shortest = values if values.dtype.kind == "i" else values.astype(str).astype(np.float64)
    text = pprint.pformat(shortest.tolist(), width=_LINE - 4, compact=True)
    if len(text) < _LINE // 2:
        return f"np.array({text}, np.{values.dtype})"
    return f"np.array(\n{textwrap.indent(text, '    ')},\n    np.{values.dtype},\n)"
