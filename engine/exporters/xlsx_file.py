"""The .xlsx export: a dense network as plain formulas. Type raw values in a row, and the answer appears."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xlsxwriter.utility import xl_col_to_name

from engine.data.choices import Task
from engine.data.table import list_some
from engine.data.writing import SHEET_COLUMNS, new_workbook
from engine.encoders.category import CategoryEncoder
from engine.encoders.schema import Schema
from engine.errors import UserError
from engine.exporters.columns import ColumnEncoder, exported_columns, in_table_order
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
from engine.language import _
from engine.model import Model
from engine.predictions import ERROR, NOTICE, predicted_name
from engine.readers.cells.cell_format import Kind

MAX_WEIGHTS = 250_000
_MOST_FORMULAS = 40_000
_FEWEST_ROWS, _MOST_ROWS = 10, 200
_PREDICT_SHEET, _CALCULATION_SHEET = "Predict", "Calculation"
_DATE, _MOMENT = "yyyy-mm-dd", "yyyy-mm-dd hh:mm"


@dataclass(frozen=True)
class _Answer:
    """A column of the first sheet. `cell` is its cell in the calculation."""

    title: str
    cell: str
    number_format: str = "General"


def write(model: Model, path: Path) -> None:
    _refuse_misfits(model)
    writer, lists = FormulaWriter(), Lists()
    answers = _describe(writer, lists, model)
    if max(len(writer.columns), len(lists.columns)) > SHEET_COLUMNS - FIRST_WEIGHT:
        message = _("This network needs more than a sheet's {limit:,} columns. Export it as .onnx or .py instead.")
        raise UserError(message.format(limit=SHEET_COLUMNS))
    rows = range(1, 1 + min(max(_MOST_FORMULAS // len(writer.columns), _FEWEST_ROWS), _MOST_ROWS))
    with new_workbook(path, {"in_memory": True}) as book:
        _write_predict(book, lists, model.schema, answers, rows)
        _write_about(book, len(rows))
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
    if model.network.parameter_count > MAX_WEIGHTS:
        message = _(
            "A workbook holds at most {limit:,} weights, and this network has {count:,}. "
            "Train a smaller one, or export it as .onnx or .py."
        )
        raise UserError(message.format(limit=MAX_WEIGHTS, count=model.network.parameter_count))


def _describe(writer: FormulaWriter, lists: Lists, model: Model) -> list[_Answer]:
    schema, columns = model.schema, exported_columns(model.schema.inputs)
    letters = {column.name: xl_col_to_name(place) for place, column in enumerate(in_table_order(schema))}
    writer.cell(_("Row in use"), f"COUNTA({_PREDICT_SHEET}!A{ROW}:{xl_col_to_name(len(letters) - 1)}{ROW})>0")
    readings, notice = [], '""'
    for column in columns:
        readings.append(read_cell(writer, lists, column, f"{_PREDICT_SHEET}!{letters[column.name]}{ROW}"))
        notice = writer.cell(NOTICE, f"LEFT({notice}&{readings[-1].notice},2000)")
    values = Tensor(writer, (len(columns),), [reading.value for reading in readings], "float64")
    gaps = Tensor(writer, values.shape, [reading.gap for reading in readings], "bool")
    features = trace_encoding(writer, schema, (values, gaps), None)
    answers = trace_answers(writer, model, features, trace_network(writer, model, features))
    formulas = dict(zip(answers.names, answers.numbers.form if answers.numbers else (), strict=True))
    for name, (index, labels) in answers.labels.items():
        formulas[name] = f'INDEX({lists.add(labels)},{index.form[0]}+1)&""'
    if answers.error:
        formulas[ERROR] = answers.error.form[0]
    forms = dict.fromkeys(answers.names, "0.0%") if schema.task is Task.CLASSIFICATION else {}
    for column in (column for column in columns if column.kind is Kind.DATE) if answers.error else ():
        formulas[predicted_name(column.name)] += f"+{DAY_OF_EPOCH}"
        forms[predicted_name(column.name)] = _input_format(column)
    return [
        *(_Answer(n, writer.cell(n, formulas[n]), forms.get(n, "General")) for n in answers.columns(schema)),
        _Answer(NOTICE, writer.cell(NOTICE, f"TRIM({notice})")),
    ]


def _input_format(column: ColumnEncoder) -> str:
    """As text, 1-2 stays a label and not a date, and 58% stays the 58 that the model learned and not 0.58."""
    if isinstance(column, CategoryEncoder) or column.spelling.unit == "%":
        return "@"
    return "General" if column.kind is not Kind.DATE else _MOMENT if column.spelling.clock else _DATE


def _write_predict(book: Any, lists: Lists, schema: Schema, answers: list[_Answer], rows: range) -> None:
    sheet = book.add_worksheet(_PREDICT_SHEET)
    lines = {"border": 1, "border_color": "#d9dde5"}
    yellow, red = (book.add_format({"bold": True, "bg_color": colour, **lines}) for colour in ("#f5c533", "#f6a9aa"))
    for place, column in enumerate(in_table_order(schema)):
        sheet.write_string(0, place, column.name, yellow)
        sheet.set_column(place, place, _width(column.name))
        look = book.add_format({"num_format": _input_format(column), "bg_color": "#fffbea", **lines})
        for row in rows:
            sheet.write_blank(row, place, None, look)
        if isinstance(column, CategoryEncoder) and column.categories:
            choices = {"validate": "list", "source": f"={lists.add(column.categories)}", "show_error": False}
            sheet.data_validation(rows[0], place, rows[-1], place, choices)
    for place, answer in enumerate(answers, len(in_table_order(schema))):
        sheet.write_string(0, place, answer.title, red)
        sheet.set_column(place, place, 60 if answer is answers[-1] else _width(answer.title))
        look = book.add_format({"num_format": answer.number_format, "bold": answer is answers[0], **lines})
        _fill_down(sheet, place, rows, f"{_CALCULATION_SHEET}!{answer.cell}", look)
    sheet.freeze_panes(1, 0)


def _write_about(book: Any, rows: int) -> None:
    sheet = book.add_worksheet("About")
    sheet.set_column(0, 0, 110, book.add_format({"text_wrap": True}))
    sentences = [
        _("This workbook is a neural network that was trained in Neuroblocks. It has plain formulas and no macros."),
        _("Type or paste values under the yellow headings of the Predict sheet, and the answers appear beside them."),
        _("Leave a cell empty if its value is not known. The last column says if anything makes an answer less sure."),
        _("Rows 2 to {last} are ready. For more, fill the last row down on both Predict and Calculation."),
        _("Calculation has a column for each step and neuron, and Weights has a row for each neuron."),
    ]
    for row, sentence in enumerate(sentences):
        sheet.write_string(row, 0, sentence.format(last=rows + 1))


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


def _fill_down(sheet: Any, place: int, rows: range, formula: str, look: Any = None) -> None:
    """Every row starts empty, and so does the result that is stored with each formula."""
    for row in rows:
        sheet.write_formula(row, place, "=" + formula.replace(ROW, str(row + 1)), look, "")


def _width(title: str) -> int:
    return min(max(len(title) + 3, 14), 40)
