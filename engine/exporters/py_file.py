"""The .py export: a readable script that needs only NumPy."""

import base64
import inspect
import pprint
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.arrays import Shape
from engine.blocks.operations import Cell, Margins, Pair, Weights
from engine.data.choices import Task
from engine.data.profile import ROW_NAME
from engine.encoders import text_runtime
from engine.encoders.base import Encoder
from engine.encoders.category import CategoryEncoder
from engine.encoders.choices import ChoicesEncoder
from engine.encoders.schema import Schema
from engine.encoders.text import TextEncoder
from engine.errors import UserError
from engine.exporters.columns import exported_columns, problem_sentences, text_inputs
from engine.exporters.operations import Constant, Dtype, Function, Operand, Summary, Tensor, Writer
from engine.exporters.templating import fill_template
from engine.exporters.trace import trace_answers, trace_encoding, trace_network
from engine.exporters.trace_ranges import with_ranges
from engine.forecast import grid, windows
from engine.forecast.future import margins_of
from engine.forecast.history import HistoryFormat
from engine.jit.kernel import Floats
from engine.kernels.activations import LEAK, TAIL_POLYNOMIAL, TAIL_STRETCH, ActivationName
from engine.language import _
from engine.model import Model
from engine.prediction.predictions import predicted_name, range_names
from engine.readers.cells import runtime
from engine.readers.cells.cell_format import Kind
from engine.readers.pictures import middle_of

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

    def let(self, x: Tensor, name: str, titles: Sequence[str] = ()) -> Tensor:
        if x.form.isidentifier():
            return x
        name = self.fresh(name)
        self._lines.append(f"{name} = {x.form}")
        return Tensor(self, x.shape, name, x.dtype)

    def cast(self, x: Tensor, dtype: Dtype) -> Tensor:
        return x if x.dtype == dtype else Tensor(self, x.shape, f"{_tight(x.form)}.astype(np.{dtype})", dtype)

    def activate(self, x: Tensor, name: ActivationName) -> Tensor:
        if name == "linear":
            return x
        return Tensor(self, x.shape, f"np.{name}({x.form})" if name in ("tanh", "sign") else self._call(name, x.form))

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
        if isinstance(operand, Tensor):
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

    def _pick(self, x: Tensor, places: list[int]) -> str:
        if len(places) > 8 and len(set(np.diff(places))) == 1 and places[1] > places[0]:
            return f"{_tight(x.form)}[:, {places[0]}:{places[-1] + 1}:{places[1] - places[0]}]"
        return f"{_tight(x.form)}[:, {places if len(places) <= 8 else self._constant('places', np.array(places))}]"

    def _summarise(self, x: Tensor, summary: Summary) -> str:
        return f"{_tight(x.form)}.{summary}(axis=1, keepdims=True)"

    def _reshape(self, x: Tensor, shape: Shape) -> str:
        return f"{_tight(x.form)}.reshape{(-1, *shape)}"

    def _linear(self, x: Tensor, matrix: Floats, bias: Floats) -> str:
        return _Loose(f"{_tight(x.form)} @ {self._constant('weights', matrix)} + {self._constant('bias', bias)}")

    def _concatenate(self, parts: Sequence[Tensor]) -> str:
        return f"np.concatenate([{', '.join(part.form for part in parts)}], axis=-1)"

    def _pad(self, x: Tensor, margins: Margins, fill: str) -> str:
        return f'np.pad({x.form}, {((0, 0), *margins, (0, 0))}, "{"edge" if fill == "edge" else "constant"}")'

    def _crop(self, x: Tensor, margins: Margins) -> str:
        spans = (f"{before}:{length - after}" for length, (before, after) in zip(x.shape, margins, strict=False))
        return f"{_tight(x.form)}[:, {', '.join(spans)}]"

    def _convolve(self, x: Tensor, filters: Floats, bias: Floats, stride: Pair) -> str:
        function = "convolve" if filters.shape[2] == x.shape[2] else "convolve_in_groups"
        return self._call(function, x.form, self._constant("filters", filters), self._constant("bias", bias), stride)

    def _pool(self, x: Tensor, summary: str, size: Pair, stride: Pair) -> str:
        return f"np.{summary}({self._call('windows', x.form, size, stride)}, axis=(4, 5))"

    def _repeat(self, x: Tensor, times: Pair) -> str:
        return f"{_tight(x.form)}.repeat({times[0]}, axis=1).repeat({times[1]}, axis=2)"

    def _sort_by(self, x: Tensor, keys: Tensor) -> str:
        return f"np.take_along_axis({x.form}, {_tight(keys.form)}.argsort(axis=1), axis=1)"

    def _embed(self, x: Tensor, table: Floats) -> str:
        return f"{self._constant('table', table)}[{_tight(x.form)}.astype(int)]"

    def _scatter(self, indices: Tensor, weights: Tensor, count: int) -> str:
        return self._call("scatter", indices.form, weights.form, count)

    def _mean(self, x: Tensor) -> str:
        return f"{_tight(x.form)}.mean(axis={tuple(range(1, len(x.shape)))})"

    def _layer_norm(self, x: Tensor, scale: Floats, shift: Floats, epsilon: float) -> str:
        return self._call("layer_norm", x.form, self._constant("scale", scale), self._constant("shift", shift), epsilon)

    def _attend(self, x: Tensor, weights: Weights, heads: int) -> str:
        return self._call("attend", x.form, heads, *self._named(weights))

    def _recur(self, x: Tensor, cell: Cell, weights: Weights, every_step: bool) -> str:
        self.functions |= {cell, "sigmoid"}
        return self._call("recur", x.form, cell, f"every_step={every_step}", *self._named(weights))

    def _named(self, weights: Weights) -> list[str]:
        """The arguments that give a layer its weights, and tell it the real steps."""
        real = [f"real={self.padding.real.form}"] if self.padding else []
        return [*(f"{name}={self._constant(name, array)}" for name, array in weights.items()), *real]


def _spelled_out(values: NDArray[Any]) -> str:
    # NumPy's text for a number is the shortest that reads back the same, at its own precision.
    shortest = values if values.dtype.kind == "i" else values.astype(str).astype(np.float64)
    text = pprint.pformat(shortest.tolist(), width=_LINE - 4, compact=True)
    if len(text) < _LINE // 2:
        return f"np.array({text}, np.{values.dtype})"
    return f"np.array(\n{textwrap.indent(text, '    ')},\n    np.{values.dtype},\n)"


def write(model: Model, path: Path, share: float | None = None) -> None:
    writer, schema = NumpyWriter(), model.schema
    if schema.history:
        path.write_text(_forecast_script(model, schema.history.format, share), "utf-8", newline="\n")
        return
    texts = text_inputs(schema)
    columns = [entry for place, own in enumerate(schema.column_inputs) for entry in _entries(own, texts.get(place))]
    width = (sum(encoder.value_count for encoder in schema.column_inputs),)
    cells = Tensor(writer, width, "values", "float64"), Tensor(writer, width, "np.isnan(values)", "bool")
    levels = Tensor(writer, schema.media.shape, "levels") if schema.media else None
    encoded = trace_encoding(writer, schema, cells, levels)
    encoding = writer.lines("return " + ", ".join(each.form for each in encoded))
    names = ["features"] if len(encoded) == 1 else [f"features[{number}]" for number in range(len(encoded))]
    features = [Tensor(writer, *each) for each in zip(schema.input_shapes, names, strict=True)]
    network = writer.lines(f"return {trace_network(writer, model, features).form}")
    answers = trace_answers(writer, model, features, Tensor(writer, schema.output_shape, "outputs"))
    answers = with_ranges(writer, model, cells, answers, share)
    labels = {name: (writer.let(index, "choice").form, list(texts)) for name, (index, texts) in answers.labels.items()}
    found = answers.numbers and writer.let(answers.numbers, "numbers").form
    error = answers.error and writer.let(answers.error, "error").form
    has_dates = any(column.kind is Kind.DATE for column in schema.inputs)
    text = fill_template(
        "script.py.jinja",
        identifier=ROW_NAME.pattern,
        schema=schema,
        columns=columns,
        share=share,
        durations={} if model.finder else _duration_patterns(schema, answers.names),
        known_names=list(dict.fromkeys((*schema.file_columns, *schema.input_names))),
        has_dates=has_dates,
        layouts=_headerless_layouts(schema),
        encoding=encoding,
        network=network,
        decoding=writer.lines(),
        labels=labels,
        numbers=found,
        names=list(answers.names),
        error=error,
        added=answers.columns(schema),
        middle_of=inspect.getsource(middle_of).strip(),
        text_runtime=inspect.getsource(text_runtime) if texts else "",
        **_shared_values(writer),
    )
    path.write_text(text, "utf-8", newline="\n")


def _forecast_script(model: Model, form: HistoryFormat, share: float | None) -> str:
    time = form.time[0]
    if len(form.time) > 1 or (time.kind is not Kind.DATE and form.step.unit != "numbers"):
        raise UserError(_("The script needs the time as one column of dates. Train on such a table, or export .onnx."))
    writer = NumpyWriter()
    outputs = trace_network(writer, model, [Tensor(writer, model.schema.input_shapes[0], "features")])
    roles = {"target": (form.target,), "time": form.time, "series": form.series, "known": form.known}
    columns = [
        {"role": role, "name": one.name, "kind": one.kind.value, "labels": list(one.labels)}
        | {"format": msgspec.structs.asdict(one.saved.format)}
        for role, own in roles.items()
        for one in own
    ]
    answers = [predicted_name(form.target.name), *(range_names(form.target.name) if share else ())]
    return fill_template(
        "script_forecast.py.jinja",
        schema=model.schema,
        form=form,
        columns=columns,
        layouts=[],
        network=writer.lines(f"return {outputs.form}"),
        added=[*(column.name for column in form.series), time.name, *answers],
        share=share,
        margins=share and margins_of(model, share),
        grid=inspect.getsource(grid),
        windows=inspect.getsource(windows),
        **_shared_values(writer),
    )


def _shared_values(writer: NumpyWriter) -> dict[str, Any]:
    return {
        "runtime": inspect.getsource(runtime),
        "functions": writer.functions,
        "constants": writer.constants,
        "leak": LEAK,
        "tail_stretch": TAIL_STRETCH,
        "tail_polynomial": list(TAIL_POLYNOMIAL),
    }


def _headerless_layouts(schema: Schema) -> list[list[str]]:
    """The columns that a file may have, with and without the targets, if the training file had no header."""
    names = list(schema.file_columns)
    if names != [str(place + 1) for place in range(len(names))]:
        return []
    return [names, [name for name in names if name not in schema.target_names]]


def _duration_patterns(schema: Schema, names: Sequence[str]) -> dict[str, str]:
    """For each answer that is a duration."""
    columns = schema.targets or exported_columns(schema.inputs)
    is_spelled = schema.task is not Task.CLASSIFICATION
    return {
        name: own.cell_format.duration
        for own in columns
        for name in (predicted_name(own.name), *range_names(own.name))
        if is_spelled and own.cell_format.duration and name in names
    }


def _entries(encoder: Encoder, text_input: str | None) -> list[dict[str, Any]]:
    """The script's COLUMNS has an entry for each text and each other value, so a column of tick boxes has several."""
    saved, notices = encoder.saved, problem_sentences(encoder)
    facts: dict[str, Any] = {
        "name": encoder.name,
        "kind": saved.kind.value,
        "format": msgspec.structs.asdict(saved.format),
    }
    if isinstance(encoder, TextEncoder):
        return [
            facts | {"input": text_input, "width": encoder.width, "notices": notices} | msgspec.structs.asdict(encoder)
        ]
    if isinstance(encoder, ChoicesEncoder):
        # The last entry knows every choice, and so can tell of any other.
        *entries, last = [facts | {"categories": [choice], "choice": 0, "notices": {}} for choice in encoder.titles]
        place = runtime.UNKNOWN if encoder.pooled else len(entries)
        return [*entries, last | {"categories": list(encoder.choices), "choice": place, "notices": notices}]
    [column] = exported_columns([encoder])
    if isinstance(column, CategoryEncoder):
        return [facts | {"categories": list(column.categories), "notices": notices}]
    return [facts | {"usual": np.nan_to_num(column.usual_range).tolist(), "notices": notices}]
