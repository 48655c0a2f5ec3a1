"""The .xlsx export: a dense network as plain formulas. Type raw values in a row, and the answer appears."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count, repeat
from pathlib import Path
from typing import Any

from xlsxwriter.utility import xl_col_to_name

from engine.data.choices import Task
from engine.data.profile import names_rows
from engine.data.table import list_some
from engine.data.writing import SHEET_COLUMNS, new_workbook
from engine.discovery.segments import SEGMENT
from engine.encoders.category import CategoryEncoder
from engine.encoders.schema import Schema, Target
from engine.errors import UserError
from engine.exporters.columns import ColumnEncoder, exported_columns, in_table_order
from engine.exporters.formats import MOST_WORKBOOK_WEIGHTS
from engine.exporters.formulas import (
    DAY_OF_EPOCH,
    FIRST_WEIGHT,
    LISTS_SHEET,
    ROW,
    WEIGHTS_SHEET,
    FormulaWriter,
    Lists,
    read_cell,
)
from engine.exporters.operations import Tensor
from engine.exporters.trace import trace_answers, trace_encoding, trace_network
from engine.exporters.trace_ranges import with_ranges
from engine.language import _
from engine.model import Model
from engine.prediction.predictions import ERROR, NOTICE, RowPredictor, predicted_name, probability_name, range_names
from engine.ranges import DEFAULT_SHARE, held_sentence
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.runtime import date_text

_MOST_FORMULAS = 40_000
_FEWEST_ROWS, _MOST_ROWS = 10, 200
_PREDICT_SHEET, _CALCULATION_SHEET = "Predict", "Calculation"
_DATE, _MOMENT = "yyyy-mm-dd", "yyyy-mm-dd hh:mm"
_MOST_CLASSES_IN_FRONT = 3
_LINES = {"border": 1, "border_color": "#d9dde5"}

Cells = Mapping[str, str | float | None]


@dataclass(frozen=True)
class _Answer:
    """A column of the first sheet. `cell` is its cell in the calculation."""

    title: str
    cell: str
    number_format: str = "General"


@dataclass(frozen=True)
class _Layout:
    """The first sheet: the answers that stay in view, an identifier, the `inputs`, and then any other answers."""

    front: tuple[str, ...]
    inputs: list[ColumnEncoder]

    @classmethod
    def of(cls, model: Model, share: float | None) -> "_Layout":
        """A long list of probabilities or of rebuilt columns would leave no room for the inputs."""
        schema, inputs = model.schema, in_table_order(model.schema)
        if not schema.targets:
            return cls((SEGMENT if model.finder else ERROR,), inputs)
        name = schema.target_names[0]
        if 0 < len(schema.classes) <= _MOST_CLASSES_IN_FRONT:
            return cls((predicted_name(name), *map(probability_name, schema.classes)), inputs)
        return cls((predicted_name(name), *(range_names(name) if share else ())), inputs)

    @property
    def first_input(self) -> int:
        return len(self.front) + 1


def write(model: Model, path: Path, share: float | None = None) -> None:
    """Numbers always come with a range, if the model has any."""
    _refuse_misfits(model)
    share = share or (DEFAULT_SHARE if model.ranges else None)
    writer, lists, layout = FormulaWriter(), Lists(), _Layout.of(model, share)
    answers = _describe(writer, lists, model, layout, share)
    if max(len(writer.columns), len(lists.columns)) > SHEET_COLUMNS - FIRST_WEIGHT:
        message = _("This network needs more than a sheet's {limit:,} columns. Export it as .onnx or .py instead.")
        raise UserError(message.format(limit=SHEET_COLUMNS))
    rows = range(1, 1 + min(max(_MOST_FORMULAS // len(writer.columns), _FEWEST_ROWS), _MOST_ROWS))
    with new_workbook(path, {"in_memory": True}) as book:
        sheet, example = book.add_worksheet(_PREDICT_SHEET), {own.name: _example(own) for own in layout.inputs}
        _write_inputs(book, sheet, lists, model.schema, layout, example, rows)
        _write_answers(book, sheet, layout, answers, RowPredictor(model, share)(example), rows)
        _write_about(book, model, share, len(rows))
        _write_calculation(book, writer, rows)
        _write_weights(book, writer)
        sheet = book.add_worksheet(LISTS_SHEET)
        for place, items in enumerate(lists.columns):
            for row, item in enumerate(items):
                (sheet.write_string if isinstance(item, str) else sheet.write_number)(row, place, item)


def _refuse_misfits(model: Model) -> None:
    if model.schema.media:
        raise UserError(_("A workbook cannot take pictures or sounds. Export this model as .onnx or .py instead."))
    if texts := model.schema.text_names:
        message = _("A workbook cannot read the text in {names}. Export this model as .py or .onnx instead.")
        raise UserError(message.format(names=list_some(texts)))
    if model.network.parameter_count > MOST_WORKBOOK_WEIGHTS:
        message = _(
            "A workbook holds at most {limit:,} weights, and this network has {count:,}. "
            "Train a smaller one, or export it as .onnx or .py."
        )
        raise UserError(message.format(limit=MOST_WORKBOOK_WEIGHTS, count=model.network.parameter_count))


def _describe(writer: FormulaWriter, lists: Lists, model: Model, layout: _Layout, share: float | None) -> list[_Answer]:
    schema, columns = model.schema, exported_columns(model.schema.inputs)
    letters = {column.name: xl_col_to_name(place) for place, column in enumerate(layout.inputs, layout.first_input)}
    first, last = (letters[layout.inputs[end].name] for end in (0, -1))
    writer.cell(_("Row in use"), f"COUNTA({_PREDICT_SHEET}!{first}{ROW}:{last}{ROW})>0")
    readings, notice = [], '""'
    for column in columns:
        readings.append(read_cell(writer, lists, column, f"{_PREDICT_SHEET}!{letters[column.name]}{ROW}"))
        notice = writer.cell(NOTICE, f"LEFT({notice}&{readings[-1].notice},2000)")
    values = Tensor(writer, (len(columns),), [reading.value for reading in readings], "float64")
    gaps = Tensor(writer, values.shape, [reading.gap for reading in readings], "bool")
    features = trace_encoding(writer, schema, (values, gaps), None)
    answers = trace_answers(writer, model, features, trace_network(writer, model, features))
    answers = with_ranges(writer, model, (values, gaps), answers, share)
    formulas = dict(zip(answers.names, answers.numbers.form if answers.numbers else (), strict=True))
    for name, (index, labels) in answers.labels.items():
        formulas[name] = f'INDEX({lists.add(labels)},{index.form[0]}+1)&""'
    if answers.error:
        formulas[ERROR] = answers.error.form[0]
    forms = dict.fromkeys(answers.names, "0.0%") if schema.task is Task.CLASSIFICATION else {}
    for target in schema.targets if schema.task is Task.REGRESSION and not schema.by_position else ():
        forms |= dict.fromkeys((predicted_name(target.name), *range_names(target.name)), _amount_format(target))
    for column in (column for column in columns if column.kind is Kind.DATE) if answers.error else ():
        formulas[predicted_name(column.name)] += f"+{DAY_OF_EPOCH}"
        forms[predicted_name(column.name)] = _input_format(column)
    return [
        *(_Answer(n, writer.cell(n, formulas[n]), forms.get(n, "General")) for n in answers.columns(schema)),
        _Answer(NOTICE, writer.cell(NOTICE, f"TRIM({notice})")),
    ]


def _input_format(column: ColumnEncoder) -> str:
    """As text, 1-2 stays a label and not a date, and 58% stays the 58 that the model learned and not 0.58."""
    if isinstance(column, CategoryEncoder) or column.cell_format.unit == "%":
        return "@"
    return "General" if column.kind is not Kind.DATE else _MOMENT if column.cell_format.clock else _DATE


def _amount_format(target: Target) -> str:
    """About four digits of the target's spread. Its unit is users' text, which a format must not hold."""
    decimals = min(max(3 - math.floor(math.log10(target.scale)), 0), 12)
    return f"#,##0.{'0' * decimals}".rstrip(".")


def _example(column: ColumnEncoder) -> str | float | None:
    """A typical cell, so that the example is nobody's row."""
    [value] = column.typical()
    if isinstance(column, CategoryEncoder):
        return column.categories[int(value)] if column.categories else None
    if column.kind is Kind.DATE:
        return date_text(value if column.cell_format.clock else round(value))
    return float(round(value)) if column.whole else float(f"{value:.6g}")


def _write_inputs(
    book: Any, sheet: Any, lists: Lists, schema: Schema, layout: _Layout, example: Cells, rows: range
) -> None:
    """The identifier is the user's own, and no formula reads it."""
    used = {*schema.input_names, *schema.target_names}
    identifier = next((name for name in schema.file_columns if names_rows(name) and name not in used), _("Name or ID"))
    yellow = book.add_format({"bold": True, "bg_color": "#f5c533", **_LINES})
    forms, looks = [(identifier, "@"), *((column.name, _input_format(column)) for column in layout.inputs)], []
    for place, (name, form) in enumerate(forms, len(layout.front)):
        sheet.write_string(0, place, name, yellow)
        sheet.set_column(place, place, _width(name))
        looks.append(book.add_format({"num_format": form, "bg_color": "#fffbea", **_LINES}))
        for row in rows:
            sheet.write_blank(row, place, None, looks[-1])
    sheet.write_string(rows[0], len(layout.front), _("Example"), looks[0])
    for place, (column, look) in enumerate(zip(layout.inputs, looks[1:], strict=True), layout.first_input):
        cell = example[column.name]
        if column.kind is Kind.DATE:
            days = column.read_cell(cell, column.cell_format)[0][0]
            sheet.write_number(rows[0], place, days + DAY_OF_EPOCH, look)
        elif cell is not None:
            (sheet.write_string if isinstance(cell, str) else sheet.write_number)(rows[0], place, cell, look)
        if isinstance(column, CategoryEncoder) and column.categories:
            choices = {"validate": "list", "source": f"={lists.add(column.categories)}", "show_error": False}
            sheet.data_validation(rows[0], place, rows[-1], place, choices)
    sheet.freeze_panes(1, layout.first_input)
    sheet.set_selection(rows[0], layout.first_input, rows[0], layout.first_input)


def _write_answers(book: Any, sheet: Any, layout: _Layout, answers: list[_Answer], example: Cells, rows: range) -> None:
    """The example's answers are stored too, for a viewer that works nothing out, as Excel's protected view."""
    red = book.add_format({"bold": True, "bg_color": "#f6a9aa", **_LINES})
    behind, place = count(layout.first_input + len(layout.inputs)), 0
    for answer in answers:
        place = layout.front.index(answer.title) if answer.title in layout.front else next(behind)
        sheet.write_string(0, place, answer.title, red)
        sheet.set_column(place, place, 60 if answer is answers[-1] else _width(answer.title))
        look = book.add_format({"num_format": answer.number_format, "bold": place == 0, **_LINES})
        _fill_down(sheet, place, rows, f"{_CALCULATION_SHEET}!{answer.cell}", look, example.get(answer.title))
    # The notice is the last column, and often out of sight.
    doubtful = {"type": "formula", "criteria": f'=${xl_col_to_name(place)}{rows[0] + 1}<>""'}
    sheet.conditional_format(rows[0], 0, rows[-1], 0, doubtful | {"format": book.add_format({"bg_color": "#ffd9a0"})})


def _write_about(book: Any, model: Model, share: float | None, rows: int) -> None:
    sheet = book.add_worksheet("About")
    sheet.set_column(0, 0, 110, book.add_format({"text_wrap": True}))
    sentences = [
        _("This workbook is a neural network that was trained in Neuroblocks. It has plain formulas and no macros."),
        _("Type or paste values under the yellow headings of the Predict sheet, and the answers appear beside them."),
        _("Row 2 is an example made of typical values. Type over it. The first yellow column is for your own names."),
        _("Leave a cell empty if its value is not known. The last column says if anything makes an answer less sure."),
        _("The first answer of such a row turns orange."),
        _("Rows 2 to {last} are ready. For more, fill the last row down on both Predict and Calculation."),
        _("Calculation has a column for each step and neuron, and Weights has a row for each neuron."),
    ]
    sentences = [sentence.format(last=rows + 1) for sentence in sentences]
    if share:
        sentences += map(held_sentence, model.ranges, model.schema.target_names, repeat(share))
    for row, sentence in enumerate(sentences):
        sheet.write_string(row, 0, sentence)


def _write_calculation(book: Any, writer: FormulaWriter, rows: range) -> None:
    sheet, bold = book.add_worksheet(_CALCULATION_SHEET), book.add_format({"bold": True})
    sheet.set_column(0, len(writer.columns) - 1, 16)
    sheet.freeze_panes(1, 0)
    for place, (title, formula) in enumerate(writer.columns):
        sheet.write_string(0, place, title, bold)
        _fill_down(sheet, place, rows, f'IF($A{ROW},{formula},"")' if place else formula)


def _write_weights(book: Any, writer: FormulaWriter) -> None:
    sheet = book.add_worksheet(WEIGHTS_SHEET)
    sheet.write_row(0, 0, [_("Neuron"), _("Bias"), _("Weights")], book.add_format({"bold": True}))
    sheet.set_column(0, 0, 16)
    for row, neuron in enumerate(writer.neurons, 1):
        sheet.write_row(row, 0, [neuron.title, neuron.bias, *neuron.weights.tolist()])


def _fill_down(sheet: Any, place: int, rows: range, formula: str, look: Any = None, first: object = None) -> None:
    """`first` is the result that is stored with the first row's formula. The others are stored as empty."""
    for row in rows:
        result = first if row == rows[0] and first is not None else ""
        sheet.write_formula(row, place, "=" + formula.replace(ROW, str(row + 1)), look, result)


def _width(title: str) -> int:
    return min(max(len(title) + 3, 14), 40)
