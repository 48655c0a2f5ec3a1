"""Turns a table's rows into float32 slots by a schema, and a network's outputs back into the table's terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.arrays import Rows, Shape, spans_of
from engine.data.choices import Task
from engine.data.matching import align_columns, missing_message
from engine.data.table import Table, list_some
from engine.encoders.features import SOFT_LIMIT
from engine.encoders.flags import Flag, Problem, far_outside, flag_notices
from engine.encoders.media import encode_media
from engine.encoders.schema import OTHER, CategoryInput, ColumnInput, NumberInput, PictureInput, Schema, scale_numbers
from engine.errors import UserError
from engine.language import _
from engine.progress import ProgressCallback, ignore
from engine.readers.cells.cell_format import NUMBER_GAP_WORDS, CellFormat, Kind
from engine.readers.cells.inference import guess_values
from engine.readers.cells.saved import NewValues, Saved, adapt_formats, label_column, read_column
from engine.readers.cells.values import doubt_notice, gaps
from engine.readers.media_kinds import FILE_COLUMN

Problems = dict[Problem, NDArray[np.bool_]]


@dataclass(frozen=True, eq=False)
class Encoded:
    """`values` is float32[rows, slots], C-contiguous. NaN is a gap among numbers, except in a shaped schema."""

    values: NDArray[np.float32]
    flags: tuple[Flag, ...] = ()
    notices: tuple[str, ...] = ()


def encode_inputs(schema: Schema, table: Table, rows: Rows | None = None, report: ProgressCallback = ignore) -> Encoded:
    """Encode these rows, or all. Cells are read by the kinds in the schema, whatever they look like."""
    if schema.media and not schema.column_inputs:
        return Encoded(encode_media(schema.media, table, rows, report))
    if table.files and schema.picture_shape:
        return _encode_for_imported(schema, schema.picture_shape, table, rows, report)
    if table.folder and not schema.media:
        raise UserError(_("This model takes a table, not pictures or sounds. Give it a file with its columns."))
    names = _input_columns(schema, table)
    values = np.empty((table.rows if rows is None else len(rows), schema.slot_count), np.float32)
    if schema.media:
        values[:, schema.media_span] = encode_media(schema.media, table, rows, report)
    flags: list[Flag] = []
    notices: list[str | None] = []
    if schema.by_position and len(names) < len(table.names):
        notices.append(_("The model takes these columns, in order: {names}.").format(names=list_some(names)))
    placed = zip(schema.inputs, spans_of(encoder.width for encoder in schema.inputs), strict=True)
    columns = [(column, span) for column, span in placed if isinstance(column, ColumnInput)]
    formats = adapt_formats(table, names, [saved_cells(column) for column in schema.column_inputs])
    for done, ((column, span), name, spelling) in enumerate(zip(columns, names, formats, strict=True), 1):
        slots = values[:, span]
        cells = _cells(table, name, rows)
        if isinstance(column, NumberInput):
            numbers = read_column(cells, column.kind, spelling)
            problems = _encode_numbers(column, numbers, slots, fill=schema.shape is not None)
            notices.append(doubt_notice(name, column.kind, spelling))
        else:
            problems = _encode_category(column, cells, spelling, slots)
        flags += [Flag(problem, name, np.flatnonzero(found)) for problem, found in problems.items() if found.any()]
        report(done / len(names))
    return Encoded(values, tuple(flags), (*filter(None, notices), *flag_notices(flags, table, rows)))


def _input_columns(schema: Schema, table: Table) -> list[str]:
    """The table's column for each input but a picture or sound, whose column may have any name."""
    names = [column.name for column in schema.column_inputs]
    return match_columns(schema, table, names) if names else []


def saved_cells(column: ColumnInput) -> Saved:
    if isinstance(column, CategoryInput):
        return Saved(Kind.CATEGORY, column.spelling)
    return Saved(column.kind, column.spelling, max(map(abs, column.trained_range)))


def row_values(schema: Schema, table: Table, row: int) -> list[float]:
    """One row before scaling: each input's number, day count or category index."""
    values = []
    names = match_columns(schema, table, schema.input_names)
    formats = adapt_formats(table, names, [saved_cells(column) for column in schema.column_inputs])
    for column, name, spelling in zip(schema.column_inputs, names, formats, strict=True):
        cells = _cells(table, name, np.array([row]))
        if isinstance(column, NumberInput):
            values.append(float(read_column(cells, column.kind, spelling).values[0]))
        else:
            values.append(float(label_column(cells, column.categories, spelling, gap=len(column.categories))[0]))
    return values


def true_answers(schema: Schema, table: Table, rows: Rows | None = None) -> NDArray[np.float64]:
    """[rows, targets] in the targets' units, or one column of class indices with -1 for a class that the model lacks.

    NaN marks a row without a readable target. An autoencoder has no columns here.
    """
    names = match_columns(schema, table, schema.target_names, are_targets=True) if schema.targets else []
    answers = np.empty((table.rows if rows is None else len(rows), len(names)))
    kind = Kind.CATEGORY if schema.task is Task.CLASSIFICATION else Kind.NUMBER
    saved = [Saved(kind, target.spelling, abs(target.centre) + 2 * target.scale) for target in schema.targets]
    # The inputs help to show the file's spelling. They come last, so that their formats can be left over.
    inputs = _input_columns(schema, table) if names and kind is Kind.NUMBER and not table.files else []
    saved += [saved_cells(column) for column in schema.column_inputs if inputs]
    for answer, name, spelling in zip(answers.T, names, adapt_formats(table, names + inputs, saved), strict=False):
        cells = _cells(table, name, rows)
        if kind is Kind.CATEGORY:
            answer[:] = label_column(cells, schema.classes, spelling, gap=np.nan)
        else:
            answer[:] = read_column(cells, kind, spelling).values
    return answers


def encode_targets(schema: Schema, table: Table, rows: Rows | None = None) -> NDArray[np.float32]:
    """`true_answers` as the network learns them: class indices as they are, and numbers standardised."""
    answers = true_answers(schema, table, rows)
    for numbers, target in zip(answers.T, schema.targets, strict=True):
        numbers[:] = target.tamed(numbers)
    return scale_numbers(answers, *_target_scales(schema)).astype(np.float32)


def decode_numbers(schema: Schema, outputs: NDArray[np.float32]) -> NDArray[np.float64]:
    """A regression's outputs [rows, targets] in the targets' own units."""
    centres, scales = _target_scales(schema)
    return outputs * scales + centres


def decode_inputs(schema: Schema, features: NDArray[np.float32]) -> list[NDArray[np.float64] | list[str | None]]:
    """An autoencoder's reconstruction as one array of numbers, or one list of labels, for each input column."""
    decoded: list[NDArray[np.float64] | list[str | None]] = []
    first = 0
    for column in schema.column_inputs:
        own = features[:, first : first + len(list(column.features(0)))].astype(np.float64)
        first += own.shape[1]
        if isinstance(column, CategoryInput):
            labels = [*column.categories, None, None]
            decoded.append([labels[index] for index in own.argmax(axis=1)])
            continue
        slot, value = column.slots[0], own[:, 0]
        if slot.soft_clip:
            share = np.clip(value / SOFT_LIMIT, -0.9999, 0.9999)
            # Undoing the clip magnifies small errors near its limit, so stay within what training saw.
            numbers = SOFT_LIMIT * share / np.sqrt(1 - share**2) * slot.scale + slot.centre
            decoded.append(np.clip(numbers, *column.trained_range))
        else:
            decoded.append(value * slot.scale + slot.centre)
    return decoded


def _encode_for_imported(
    schema: Schema, shape: Shape, table: Table, rows: Rows | None, report: ProgressCallback
) -> Encoded:
    """Pictures for a model made elsewhere, whose file does not say how they were scaled."""
    values = encode_media(PictureInput(FILE_COLUMN, shape, scale=255 / schema.white), table, rows, report)
    if schema.shape != shape:
        planes = values.reshape(-1, *shape).transpose(0, 3, 1, 2).reshape(len(values), -1)
        values = planes.take(schema.by_slot(range(schema.slot_count)), axis=1)
    message = _(
        "The pictures were stretched to {height}×{width}, with levels from 0 to {white}. "
        "Check that the model was trained on the same levels."
    )
    return Encoded(values, notices=(message.format(height=shape[0], width=shape[1], white=schema.white),))


def _cells(table: Table, name: str, rows: Rows | None) -> pl.Series:
    # Indexing, unlike gather, runs no query, which is most of the cost on a table of many columns.
    return table.cells[name] if rows is None else table.cells[name][rows]


def _encode_numbers(column: NumberInput, read: NewValues, slots: NDArray[np.float32], fill: bool) -> Problems:
    numbers, unreadable, misfit = read
    gaps = np.isnan(numbers)
    for index, slot in enumerate(column.slots):
        slots[:, index] = slot.of(numbers)
    if fill:
        slots[gaps] = 0
    problems = {Problem.UNREADABLE: unreadable, Problem.MISFIT: misfit, Problem.FAR: far_outside(column, numbers)}
    return problems | {Problem.GAP: gaps & ~unreadable} if column.complete else problems


def _encode_category(
    column: CategoryInput, cells: pl.Series, spelling: CellFormat, slots: NDArray[np.float32]
) -> Problems:
    slots[:, 0] = indices = label_column(cells, column.categories, spelling, gap=len(column.categories))
    problems = {Problem.RARE if column.pooled else Problem.UNSEEN: indices == OTHER}
    return problems if column.gap_flag else problems | {Problem.GAP: indices == len(column.categories)}


def _target_scales(schema: Schema) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    return np.array([target.centre for target in schema.targets]), np.array([target.scale for target in schema.targets])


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
    """An imported model's inputs are the first numeric columns, and its targets the ones after them."""
    names = table.names
    if len(names) != len(schema.inputs):
        names = [name for name in names if _holds_numbers(table, name)]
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
