"""Translates a description into spreadsheet formulas. A term's form is a list with an expression for each value.

Every row of the sheet has the same formulas, so an expression holds ROW where the row's number goes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from engine.arrays import Shape
from engine.encoders.category import CategoryEncoder
from engine.encoders.number import NumberEncoder
from engine.errors import UserError
from engine.exporters.columns import ColumnEncoder, category_spellings, gap_codes, problem_sentences
from engine.exporters.operations import Constant, Dtype, Function, Operand, Summary, Tensor, Writer
from engine.jit.kernel import Floats
from engine.kernels.activations import LEAK, ActivationName
from engine.language import _
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.runtime import NUMBER_GAP_WORDS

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
    "exp": "EXP({})",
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
    "relu6": "MIN(6,MAX(0,{z}))",
    "hard_swish": "({z}*MIN(6,MAX(0,{z}+3))/6)",
    "hard_sigmoid": "(MIN(6,MAX(0,{z}+3))/6)",
    "tanh": "TANH({z})",
    "sign": "SIGN({z})",
    # Without the bound, EXP would overflow to an error.
    "sigmoid": "(1/(1+EXP(MIN(60,-{z}))))",
    "silu": "({z}/(1+EXP(MIN(60,-{z}))))",
    "softplus": "(MAX(0,{z})+LN(1+EXP(-MIN(60,ABS({z})))))",
    "gelu": "({z}*NORMSDIST({z}))",
}

LISTS_SHEET = "Lists"
DAY_OF_EPOCH = 25569
_GAP_WORDS = sorted(NUMBER_GAP_WORDS - {""})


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

    def let(self, x: Tensor, name: str, titles: Sequence[str] = ()) -> Tensor:
        if not titles and all(isinstance(each, Cell) for each in x.form):
            return x
        return self._in_cells(x, name, titles)

    def activate(self, x: Tensor, name: ActivationName) -> Tensor:
        if name == "softmax":
            x = self.let(x, f"{self.stage} sum")
            top = self.cell(f"{self.stage} top", f"MAX({self._span(x)})")
            powers = self.let(Tensor(self, x.shape, [f"EXP({z}-{top})" for z in x.form]), f"{self.stage} power")
            return powers / self.summarise(powers, "sum")
        if _ACTIVATIONS[name].count("{z}") > 1:
            x = self.let(x, f"{self.stage} sum")
        return Tensor(self, x.shape, [_ACTIVATIONS[name].format(z=z) for z in x.form])

    def _in_cells(self, x: Tensor, name: str, titles: Sequence[str] = ()) -> Tensor:
        titles = titles or [f"{name} {place + 1}" for place in range(len(x.form))]
        return Tensor(self, x.shape, [self.cell(*column) for column in zip(titles, x.form, strict=True)], x.dtype)

    def _span(self, x: Tensor) -> str:
        """A range of adjacent cells that hold x."""
        columns = [each.column if isinstance(each, Cell) else -1 for each in x.form]
        if columns[0] < 0 or columns != list(range(columns[0], columns[0] + len(columns))):
            x = self._in_cells(x, f"{self.stage} input")
        return f"{x.form[0]}:{x.form[-1]}"

    def _apply(self, function: Function, operands: Sequence[Operand], dtype: Dtype) -> list[str]:
        count = math.prod(next(operand.shape for operand in operands if isinstance(operand, Tensor)))

        def spread(operand: Operand) -> list[str]:
            if isinstance(operand, Tensor):
                own = operand.form
            else:
                own = list(map(literal, operand.values if isinstance(operand, Constant) else [operand]))
            return own * (count // len(own))

        return [_FUNCTIONS[function].format(*texts) for texts in zip(*map(spread, operands), strict=True)]

    def _pick(self, x: Tensor, places: list[int]) -> list[str]:
        return [x.form[place] for place in places]

    def _summarise(self, x: Tensor, summary: Summary) -> list[str]:
        span = self._span(x)
        formula = f"SUM({span})" if summary == "sum" else f"MATCH(MAX({span}),{span},0)-1"
        return [self.cell(f"{self.stage} {summary}", formula)]

    def _reshape(self, x: Tensor, shape: Shape) -> list[str]:
        return x.form

    def _linear(self, x: Tensor, matrix: Floats, bias: Floats) -> list[str]:
        if len(x.shape) > 1:
            self._refuse()
        span, sums = self._span(x), []
        first, last = (xl_col_to_name(FIRST_WEIGHT + place) for place in (0, len(matrix) - 1))
        for place, (weights, shift) in enumerate(zip(matrix.T, bias, strict=True), 1):
            self.neurons.append(Neuron(f"{self.stage} {place}", float(shift), weights))
            row = len(self.neurons) + 1
            sums.append(f"(SUMPRODUCT({span},{WEIGHTS_SHEET}!${first}${row}:${last}${row})+{WEIGHTS_SHEET}!$B${row})")
        return sums

    def _concatenate(self, parts: Sequence[Tensor]) -> list[str]:
        if len(parts[0].shape) > 1:
            self._refuse()
        return [each for part in parts for each in part.form]

    def _layer_norm(self, x: Tensor, scale: Floats, shift: Floats, epsilon: float) -> list[str]:
        if len(x.shape) > 1:
            self._refuse()
        x = self.let(x, f"{self.stage} input")
        span = self._span(x)
        mean = self.cell(f"{self.stage} mean", f"AVERAGE({span})")
        spread = self.cell(f"{self.stage} spread", f"SQRT(VARP({span})+{literal(epsilon)})")
        return self.rescale(
            Tensor(self, x.shape, [f"(({each}-{mean})/{spread})" for each in x.form]), scale, shift
        ).form

    def _refuse(self, *arguments: Any, **named: Any) -> NoReturn:
        message = _(
            "A workbook can hold only dense networks, and this one has {block}, which works on a picture or a "
            "sequence. Export it as .onnx or .py instead."
        )
        raise UserError(message.format(block=self._block))

    _pad = _convolve = _pool = _repeat = _mean = _attend = _recur = embed = add_positions = _refuse


class Lists:
    """All text that formulas need lies in cells, so that nothing a user wrote is ever part of a formula."""

    def __init__(self) -> None:
        self.columns: list[Sequence[str | int]] = []
        self._sentences: list[str] = []
        self.columns.append(self._sentences)
        self.gap_words = self.add(_GAP_WORDS)

    def add(self, items: Sequence[str | int]) -> str:
        """The range that holds them."""
        name = xl_col_to_name(len(self.columns))
        self.columns.append(items)
        return f"{LISTS_SHEET}!${name}$1:${name}${len(items)}"

    def text(self, text: str) -> str:
        self._sentences.append(text)
        return f"{LISTS_SHEET}!$A${len(self._sentences)}"


class Reading(NamedTuple):
    """Expressions for a typed cell. `value` is a number even for a gap, and `notice` is a sentence or empty."""

    value: str
    gap: str
    notice: str


def read_cell(writer: FormulaWriter, lists: Lists, column: ColumnEncoder, typed: str) -> Reading:
    if column.cell_format.duration:
        message = _("A workbook's formulas cannot read the durations in {name}. Export the model as .py instead.")
        raise UserError(message.format(name=column.name))
    key = writer.cell(column.name, f'TRIM({typed}&"")' if column.cell_format.cased else f'LOWER(TRIM({typed}&""))')
    if isinstance(column, CategoryEncoder):
        value, gap, tests = _read_category(writer, lists, column, key)
    else:
        value, gap, tests = _read_number(writer, lists, column, typed, key)
    notice, sentences = '""', problem_sentences(column)
    for problem, test in reversed(tests.items()):
        said = f'{lists.text(sentences[problem])}&" "' if problem in sentences else '""'
        notice = f"IF({test},{said},{notice})"
    return Reading(value, gap, notice)


def _read_category(
    writer: FormulaWriter, lists: Lists, column: CategoryEncoder, key: str
) -> tuple[str, str, dict[str, str]]:
    fold = str if column.cell_format.cased else str.lower
    spellings = {" ".join(fold(text).split()): index for text, index in category_spellings(column).items() if text}
    texts, numbers = lists.add(list(spellings)), lists.add([index + 1 for index in spellings.values()])
    gap = len(column.categories)
    texts = texts if column.cell_format.cased else f"LOWER({texts})"
    # MATCH would take * and ? for wildcards.
    index = writer.cell(column.name, f'IF({key}="",{gap},SUMPRODUCT(MAX(EXACT({texts},{key})*{numbers}))-1)')
    return index, "FALSE()", {"unknown": f"{index}<0", "gap": f"{index}={gap}"}


def _read_number(
    writer: FormulaWriter, lists: Lists, column: NumberEncoder, typed: str, key: str
) -> tuple[str, str, dict[str, str]]:
    unit = column.cell_format.unit
    bare = f'TRIM(SUBSTITUTE({key},{lists.text(unit)},""))' if unit else key
    number = writer.cell(column.name, f'IF(ISNUMBER({typed}),{typed},IF({bare}="","",IFERROR(VALUE({bare}),"")))')
    gap = f"NOT(ISNUMBER({number}))"
    # A time without a date is less than a day, and falls on day 0.
    read = f"IF({number}<1,{number},{number}-{DAY_OF_EPOCH})" if column.kind is Kind.DATE else number
    value = writer.cell(column.name, f"IF({gap},0,{read})")
    words = lists.add([*_GAP_WORDS, *column.cell_format.missing]) if column.cell_format.missing else lists.gap_words
    low, high = map(literal, np.clip(column.usual_range, -1e300, 1e300))
    coded = "".join(f",{value}={literal(code)}" for code in gap_codes(column))
    tests = {
        "unknown": f'AND({gap},{key}<>"",SUMPRODUCT(--EXACT({words},{key}))=0)',
        "gap": f"OR({gap}{coded})",
        "far": f"OR({value}<{low},{value}>{high})",
    }
    return value, gap, tests
