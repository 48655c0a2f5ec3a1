"""Translates a description into spreadsheet formulas. A term's form is a list with an expression for each value.

Every row of the sheet has the same formulas, so an expression holds ROW where the row's number goes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from xlsxwriter.utility import xl_col_to_name

from engine.compute.activations import LEAK, ActivationName
from engine.compute.arrays import Floats
from engine.data.features import Shape
from engine.errors import UserError
from engine.formats.writers.terms import Constant, Dtype, Function, Operand, Summary, Term, Writer
from engine.language import _

ROW = "\0"
WEIGHTS_SHEET = "Weights"
FIRST_WEIGHT = 2
"""A neuron's row on the sheet of weights holds its name, its bias, and then its weights."""

_FUNCTIONS = {
    "add": "({}+{})",
    "subtract": "({}-{})",
    "multiply": "({}*{})",
    "divide": "({}/{})",
    "mod": "MOD({},{})",
    "sqrt": "SQRT({})",
    "maximum": "MAX({},{})",
    "minimum": "MIN({},{})",
    "equal": "({}={})",
    "greater": "({}>{})",
    "less": "({}<{})",
    "logical_or": "OR({},{})",
    "where": "IF({},{},{})",
}
_ACTIVATIONS = {
    "linear": "{z}",
    "relu": "MAX(0,{z})",
    "leaky_relu": f"MAX({{z}},{LEAK}*{{z}})",
    "tanh": "TANH({z})",
    "sign": "SIGN({z})",
    # Without the bound, EXP would overflow to an error.
    "sigmoid": "(1/(1+EXP(MIN(60,-{z}))))",
    "silu": "({z}/(1+EXP(MIN(60,-{z}))))",
}


class Cell(str):
    """A reference to a cell of the same row."""

    column: int

    @classmethod
    def at(cls, column: int) -> "Cell":
        cell = cls(f"{xl_col_to_name(column)}{ROW}")
        cell.column = column
        return cell


@dataclass(frozen=True)
class Neuron:
    title: str
    bias: float
    weights: Floats


def literal(number: float) -> str:
    text = repr(float(number)).removesuffix(".0").upper()
    return f"({text})" if number < 0 else text


class FormulaWriter(Writer):
    """`columns` has the title and the formula of each column of the calculation."""

    def __init__(self) -> None:
        super().__init__()
        self.columns: list[tuple[str, str]] = []
        self.neurons: list[Neuron] = []
        self._block = ""

    def cell(self, title: str, formula: str) -> Cell:
        self.columns.append((title, formula))
        return Cell.at(len(self.columns) - 1)

    def begin(self, stage: str, summary: str = "", learns: bool = False) -> None:
        super().begin(stage, summary, learns)
        self._block = summary.partition(" ")[0]

    def let(self, x: Term, name: str, titles: Sequence[str] = ()) -> Term:
        if not titles and all(isinstance(each, Cell) for each in x.form):
            return x
        return self._in_cells(x, name, titles)

    def activate(self, x: Term, name: ActivationName) -> Term:
        if name == "softmax":
            x = self.let(x, f"{self.stage} sum")
            top = self.cell(f"{self.stage} top", f"MAX({self._span(x)})")
            powers = self.let(Term(self, x.shape, [f"EXP({z}-{top})" for z in x.form]), f"{self.stage} power")
            return powers / self.summarise(powers, "sum")
        if _ACTIVATIONS[name].count("{z}") > 1:
            x = self.let(x, f"{self.stage} sum")
        return Term(self, x.shape, [_ACTIVATIONS[name].format(z=z) for z in x.form])

    def _in_cells(self, x: Term, name: str, titles: Sequence[str] = ()) -> Term:
        titles = titles or [f"{name} {place + 1}" for place in range(len(x.form))]
        return Term(self, x.shape, [self.cell(*column) for column in zip(titles, x.form, strict=True)], x.dtype)

    def _span(self, x: Term) -> str:
        """A range of adjacent cells that hold x."""
        columns = [each.column if isinstance(each, Cell) else -1 for each in x.form]
        if columns[0] < 0 or columns != list(range(columns[0], columns[0] + len(columns))):
            x = self._in_cells(x, f"{self.stage} input")
        return f"{x.form[0]}:{x.form[-1]}"

    def _apply(self, function: Function, operands: Sequence[Operand], dtype: Dtype) -> list[str]:
        count = math.prod(next(operand.shape for operand in operands if isinstance(operand, Term)))

        def spread(operand: Operand) -> list[str]:
            if isinstance(operand, Term):
                own = operand.form
            else:
                own = list(map(literal, operand.values if isinstance(operand, Constant) else [operand]))
            return own * (count // len(own))

        return [_FUNCTIONS[function].format(*texts) for texts in zip(*map(spread, operands), strict=True)]

    def _pick(self, x: Term, places: list[int]) -> list[str]:
        return [x.form[place] for place in places]

    def _summarise(self, x: Term, summary: Summary) -> list[str]:
        span = self._span(x)
        formula = f"SUM({span})" if summary == "sum" else f"MATCH(MAX({span}),{span},0)-1"
        return [self.cell(f"{self.stage} {summary}", formula)]

    def _reshape(self, x: Term, shape: Shape) -> list[str]:
        return x.form

    def _linear(self, x: Term, matrix: Floats, bias: Floats) -> list[str]:
        if len(x.shape) > 1:
            self._refuse()
        span, sums = self._span(x), []
        first, last = (xl_col_to_name(FIRST_WEIGHT + place) for place in (0, len(matrix) - 1))
        for place, (weights, shift) in enumerate(zip(matrix.T, bias, strict=True), 1):
            self.neurons.append(Neuron(f"{self.stage} {place}", float(shift), weights))
            row = len(self.neurons) + 1
            sums.append(f"(SUMPRODUCT({span},{WEIGHTS_SHEET}!${first}${row}:${last}${row})+{WEIGHTS_SHEET}!$B${row})")
        return sums

    def _concatenate(self, parts: Sequence[Term]) -> list[str]:
        if len(parts[0].shape) > 1:
            self._refuse()
        return [each for part in parts for each in part.form]

    def _refuse(self, *arguments: Any, **named: Any) -> NoReturn:
        message = _(
            "A workbook can hold only dense networks, and this one has {block}, which works on a picture or a "
            "sequence. Export it as .onnx or .py instead."
        )
        raise UserError(message.format(block=self._block))

    _pad = _convolve = _pool = _repeat = _refuse
