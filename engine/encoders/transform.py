"""Turns a table's rows, or one row, into float32 slots, and a network's outputs back into the table's terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Array, Rows, Shape, spans_of
from engine.data.choices import Task
from engine.data.matching import align_columns, missing_message
from engine.data.profile import is_saved_index, names_rows
from engine.data.table import Table, list_some
from engine.encoders.base import Encoder
from engine.encoders.flags import Flag, flag_notices
from engine.encoders.media import PictureEncoder
from engine.encoders.schema import Schema, joint_scaling
from engine.errors import UserError
from engine.language import _
from engine.progress import ProgressCallback, ignore, part
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.cells.inference import guess_values
from engine.readers.cells.runtime import NUMBER_GAP_WORDS, match_names
from engine.readers.cells.saved import Saved, adapt_formats, adapt_to_row, label_column, read_column
from engine.readers.cells.values import doubt_notice, gaps
from engine.readers.folders import lacks_file, no_file_notice
from engine.readers.suffixes import FILE_COLUMN


@dataclass(frozen=True, eq=False)
class Encoded:
    """`values` is float32[rows, slots], C-contiguous. NaN is a gap among numbers, except in a shaped Input."""

    values: NDArray[np.float32]
    flags: tuple[Flag, ...] = ()
    notices: tuple[str, ...] = ()


def encode_inputs(schema: Schema, table: Table, rows: Rows | None = None, report: ProgressCallback = ignore) -> Encoded:
    """Encode these rows, or all. Cells are read by the kinds in the schema, whatever they look like."""
    _refuse_forecast(schema)
    if table.files and schema.picture_shape:
        return _encode_for_imported(schema, schema.picture_shape, table, rows, report)
    if table.folder and not schema.media:
        raise UserError(_("This model takes a table, not pictures or sounds. Give it a file with its columns."))
    columns = _input_columns(schema, table)
    slots = np.empty((table.rows if rows is None else len(rows), schema.slot_count), np.float32)
    flags: list[Flag] = []
    notices = [doubt_notice(name, encoder.kind, cell_format) for encoder, name, cell_format in columns]
    if schema.by_position and len(columns) < len(table.names):
        names = list_some([name for _encoder, name, _format in columns])
        notices.insert(0, _("The model takes these columns, in order: {names}.").format(names=names))
    spans = spans_of(encoder.width for encoder in schema.inputs)
    for (encoder, name, cell_format), span in zip(columns, spans, strict=True):
        stage = part(report, span.start / schema.slot_count, span.stop / schema.slot_count)
        values, problems = encoder.read_column(table, name, rows, cell_format, stage)
        if len(columns) == 1:  # Pictures may fill too much of the memory to be copied.
            slots = np.ascontiguousarray(encoder.transform(values), np.float32)
        else:
            slots[:, span] = encoder.transform(values)
        flags += [Flag(problem, name, np.flatnonzero(found)) for problem, found in problems.items() if found.any()]
        stage(1)
    return Encoded(_filled(schema, slots), tuple(flags), (*filter(None, notices), *flag_notices(flags, table, rows)))


def row_values(schema: Schema, table: Table, row: int) -> list[float]:
    """One row's values, as `RowEncoder` takes them."""
    return [
        float(value)
        for encoder, name, cell_format in _input_columns(schema, table)
        for value in encoder.read_column(table, name, np.array([row]), cell_format, ignore)[0][0]
    ]


class RowEncoder:
    """Encodes one row in microseconds, exactly as a file of that row would be. Make one for a schema and keep it."""

    def __init__(self, schema: Schema) -> None:
        _refuse_forecast(schema)
        if schema.media:
            raise UserError(_("This model takes files, not rows. Give it a file or a folder."))
        self._schema, self._scaling = schema, joint_scaling(schema.inputs)
        self._kinds = [encoder.saved.kind for encoder in schema.inputs]
        self._formats = [encoder.saved.format for encoder in schema.inputs]

    def read(self, row: Mapping[str, object]) -> tuple[list[float], list[str]]:
        """The values of each encoder in turn, and a sentence for each of the row's problems."""
        values: list[float] = []
        notices, cells = [], self._cells(row)
        formats = adapt_to_row([cell for _name, cell in cells], self._kinds, self._formats)
        for encoder, (name, cell), cell_format in zip(self._schema.inputs, cells, formats, strict=True):
            own, problems = encoder.read_cell(cell, cell_format)
            values += own
            if problems:
                notices += [problem.sentence(name) for problem in problems]
        return values, notices

    def encode(self, values: Sequence[Sequence[float]] | NDArray[np.float64]) -> NDArray[np.float32]:
        """The slots of rows of values."""
        return _filled(self._schema, self._scaling.apply(np.asarray(values, np.float64)).astype(np.float32, order="C"))

    def _cells(self, row: Mapping[str, object]) -> list[tuple[str, object]]:
        schema, names = self._schema, self._schema.input_names
        if schema.by_position:
            if len(row) != len(names):
                message = _("The model takes {needed} numbers, in order, and the row has {found}.")
                raise UserError(message.format(needed=len(names), found=len(row)))
            return schema.by_slot(list(row.items()))
        try:
            return [(name, row[name]) for name in names]
        except KeyError:
            given = {str(name): cell for name, cell in row.items()}
        found = match_names(tuple(dict.fromkeys((*schema.file_columns, *names))), given)
        if missing := [name for name in names if name not in found]:
            raise UserError(missing_message(_("The row"), missing, list(given)))
        return [(found[name], given[found[name]]) for name in names]


def true_answers(schema: Schema, table: Table, rows: Rows | None = None) -> NDArray[np.float64]:
    """[rows, targets] in the targets' units, or one column of class indices with -1 for a class that the model lacks.

    NaN marks a row without a readable target. An autoencoder has no columns here.
    """
    names = match_columns(schema, table, schema.target_names, are_targets=True) if schema.targets else []
    answers = np.empty((table.rows if rows is None else len(rows), len(names)))
    kind = Kind.CATEGORY if schema.task is Task.CLASSIFICATION else Kind.NUMBER
    saved = [Saved(kind, target.cell_format, abs(target.centre) + 2 * target.scale) for target in schema.targets]
    # The inputs help to show the file's spelling. They come last, so that their formats can be left over.
    inputs = input_names(schema, table) if names and kind is Kind.NUMBER and not table.files else []
    saved += [encoder.saved for encoder in schema.inputs if inputs]
    for answer, name, cell_format in zip(answers.T, names, adapt_formats(table, names + inputs, saved), strict=False):
        if kind is Kind.CATEGORY:
            answer[:] = label_column(table.column(name, rows), schema.classes, cell_format, gap=np.nan)
        else:
            answer[:] = read_column(table.column(name, rows), kind, cell_format).values
    return answers


def encode_targets(schema: Schema, table: Table, rows: Rows | None = None) -> NDArray[np.float32]:
    """`true_answers` as the network learns them: class indices as they are, and numbers standardised."""
    answers = zip(schema.targets, true_answers(schema, table, rows).T, strict=True)
    return np.column_stack([target.transform(numbers) for target, numbers in answers]).astype(np.float32)


def decode_numbers(schema: Schema, outputs: NDArray[np.float32]) -> NDArray[np.float64]:
    """A regression's outputs [rows, targets] in the targets' own units."""
    numbers = np.empty(outputs.shape)
    for place, target in enumerate(schema.targets):
        numbers[:, place] = target.invert(outputs[:, place])
    return numbers


def decode_inputs(schema: Schema, features: NDArray[np.float32]) -> list[Array | list[str | None]]:
    """An autoencoder's reconstruction as one array of numbers, or one list of texts, for each column."""
    columns = zip(schema.column_inputs, feature_spans(schema.column_inputs), strict=True)
    return [encoder.invert(features[:, span].astype(np.float64)) for encoder, span in columns]


def feature_spans(encoders: Sequence[Encoder]) -> list[slice]:
    return spans_of(len(list(encoder.features(0))) for encoder in encoders)


def input_names(schema: Schema, table: Table) -> list[str]:
    """The table's column for each encoder."""
    files = schema.media.column_in(table) if schema.media else ""
    wanted = [encoder.name for encoder in schema.column_inputs]
    found = iter(match_columns(schema, table, wanted) if wanted else ())
    return [files if encoder is schema.media else next(found) for encoder in schema.inputs]


def _input_columns(schema: Schema, table: Table) -> list[tuple[Encoder, str, CellFormat]]:
    """The formats are settled on whole columns, so that a row reads the same in any selection."""
    names = input_names(schema, table)
    formats = adapt_formats(table, names, [encoder.saved for encoder in schema.inputs])
    return list(zip(schema.inputs, names, formats, strict=True))


def _refuse_forecast(schema: Schema) -> None:
    if schema.history:
        raise UserError(_("This model forecasts from a whole history, and has no answer for single rows."))


def _filled(schema: Schema, slots: NDArray[np.float32]) -> NDArray[np.float32]:
    for block, span in zip(schema.input_blocks, schema.slot_spans, strict=True):
        if block.shape and block.encoders[0] is not schema.media:
            np.nan_to_num(slots[:, span], copy=False)
    return slots


def rows_without_input(schema: Schema, table: Table) -> NDArray[np.bool_]:
    """For each row, whether the model takes a file that the row lacks. Raises if all do."""
    if not (table.files and (schema.media or schema.picture_shape)):
        return np.zeros(table.rows, bool)
    lacking = lacks_file(table)
    if lacking.all():
        raise UserError(no_file_notice(table, np.arange(table.rows)))
    return lacking


def _encode_for_imported(
    schema: Schema, shape: Shape, table: Table, rows: Rows | None, report: ProgressCallback
) -> Encoded:
    """Pictures for a model made elsewhere, whose file does not say how they were scaled."""
    encoder = PictureEncoder(FILE_COLUMN, shape, scale=255 / schema.white)
    values = encoder.transform(encoder.load(table, rows, report))
    if schema.shape != shape:
        planes = values.reshape(-1, *shape).transpose(0, 3, 1, 2).reshape(len(values), -1)
        values = planes.take(schema.by_slot(range(schema.slot_count)), axis=1)
    message = _(
        "The pictures were stretched to {height}×{width}, with levels from 0 to {white}. "
        "Check that the model was trained on the same levels."
    )
    return Encoded(values, notices=(message.format(height=shape[0], width=shape[1], white=schema.white),))


def match_columns(schema: Schema, table: Table, wanted: Sequence[str], are_targets: bool = False) -> list[str]:
    """The table's column for each of the model's `wanted` columns. Raises if one is missing."""
    if schema.by_position:
        return _numeric_columns(schema, table, wanted, are_targets)
    own = (*schema.input_names, *schema.target_names) if table.has_header else ()
    known = align_columns(tuple(dict.fromkeys((*schema.file_columns, *own))), schema.target_names, table)
    if missing := [name for name in wanted if name not in known]:
        used = {known.get(name) for name in (*schema.input_names, *schema.target_names)}
        raise UserError(missing_message(table.name, missing, [name for name in table.names if name not in used]))
    return [known[name] for name in wanted]


def _numeric_columns(schema: Schema, table: Table, wanted: Sequence[str], are_targets: bool) -> list[str]:
    """An imported model's inputs are the first numeric columns after any identifier, and its targets the next."""
    names = table.names
    if len(names) != len(schema.inputs):
        names = [name for name in names if _holds_numbers(table, name)]
    # Judged by the header alone, so that one row gets the answer that it gets among others.
    while len(names) > len(schema.inputs) and (names_rows(names[0]) or is_saved_index(names[0], table)):
        names = names[1:]
    first = len(schema.inputs) if are_targets else 0
    if len(names) < first + len(wanted):
        message = _("The model needs {needed} numeric columns, in order, and {file} has {found}. Add the rest.")
        raise UserError(message.format(needed=first + len(wanted), file=table.name, found=len(names)))
    return names[first : first + len(wanted)] if first else schema.by_slot(names)


def _holds_numbers(table: Table, name: str) -> bool:
    """An empty column counts, or one row with a gap would shift every later column."""
    cells = table.cells[name]
    reading = guess_values(cells, table)
    if reading is None:
        return bool(np.all(gaps(cells, Kind.CATEGORY, CellFormat(missing=tuple(NUMBER_GAP_WORDS)))))
    return reading.kind is Kind.NUMBER
