"""A model's answers for a table's rows, or for one row, in the terms of the training file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.arrays import Rows
from engine.data.choices import Task
from engine.data.table import Table, unique_names
from engine.data.writing import write_table
from engine.encoders.flags import row_notices
from engine.encoders.media import SoundEncoder
from engine.encoders.number import as_written
from engine.encoders.previews import is_pictured, slots_preview
from engine.encoders.schema import Schema
from engine.encoders.transform import RowEncoder, decode_inputs, decode_numbers, rows_without_input
from engine.errors import UserError
from engine.filesystem import atomic_write
from engine.language import _
from engine.model import Model
from engine.progress import ProgressCallback, ignore, part
from engine.readers.cells.inference import file_marks
from engine.readers.cells.runtime import match_names
from engine.readers.folders import names_for_copies, no_file_notice, with_blank_rows
from engine.recordings import answer_whole

NOTICE = "notice"
ERROR = "reconstruction_error"
_ROWS_AT_ONCE = 1024

Answers = dict[str, NDArray[np.floating] | list[str | None]]


@dataclass(frozen=True, eq=False)
class Predictions:
    """`frame` has the table's own columns, then the `added` ones. `answers` is what `Model.answers` gave.

    An overlong row, or one whose file is missing, has a place in `frame` and a notice, but no answer.
    """

    frame: pl.DataFrame
    added: tuple[str, ...]
    notices: tuple[str, ...]
    flagged: Rows
    """The rows of `frame` that have a notice."""
    answers: NDArray[np.float32]
    schema: Schema
    table: Table
    rows: Rows
    """The table's row for each row of `frame`, or -1 for one without an answer."""
    lines: NDArray[np.int32]
    """The line of the source for each row of `frame`."""

    def answer_of(self, row: int) -> NDArray[np.float32] | None:
        """The entry of `answers` for a row of `frame`."""
        return None if self.rows[row] < 0 else self.answers[np.count_nonzero(self.rows[:row] >= 0)]

    @property
    def are_files(self) -> bool:
        """Whether the answers are pictures or sounds that can be saved in a folder."""
        return self.schema.task is Task.AUTOENCODER and is_pictured(self.schema)


def predict_table(
    model: Model, table: Table, report: ProgressCallback = ignore, rows: Rows | None = None
) -> Predictions:
    """Predict these rows, or all. A doubtful row still gets an answer, with a notice beside it."""
    schema = model.schema
    shown = np.arange(table.rows) if rows is None else rows
    lost = rows_without_input(schema, table)[shown]
    asked = shown[~lost] if lost.any() else rows
    answering, encoded = model.encode(table, asked, part(report, 0, 0.4))
    answers = answer_whole(answering, table, asked, encoded.values, part(report, 0.4, 0.95))
    added = [pl.Series(name, values) for name, values in _answer_columns(model, encoded.values, answers).items()]
    if schema.task is Task.CLASSIFICATION:
        labels = pl.Series(predicted_name(schema.target_names[0]), schema.classes)
        added.insert(0, labels.gather(model.labels(answers)))
    if encoded.flags or lost.any() or (rows is None and table.overlong):
        added.append(row_notices(encoded.flags, len(answers)).alias(NOTICE))
    notices = [*table.notices, *encoded.notices]
    if lost.any():
        added = with_blank_rows(pl.DataFrame(added), lost).get_columns()
        added[-1].scatter(np.flatnonzero(lost), _("This row's file is missing or damaged, so it has no answer."))
        notices.append(no_file_notice(table, shown[lost]))
    names = [column.name for column in added]
    own, renaming = _make_room(table.cells if rows is None else table.cells[rows], names)
    frame, rows = table.with_overlong(own.hstack(added)) if rows is None else (own.hstack(added), rows)
    lines = table.lines[rows]
    if table.overlong and (rows < 0).any():
        lines[rows < 0] = table.overlong.lines
        unanswered = _("This row has more cells than there are columns, so it has no answer.")
        frame = frame.with_columns(frame[NOTICE].clone().scatter(np.flatnonzero(rows < 0), unanswered))
    flagged = np.flatnonzero(frame[NOTICE].is_not_null().to_numpy() if NOTICE in names else [])
    rows = np.where(np.isin(rows, shown[lost]), -1, rows)
    return Predictions(frame, tuple(names), (*notices, *renaming), flagged, answers, schema, table, rows, lines)


class RowPredictor:
    """Call it with one row as a dict of cells, to get the cells that `predict_table` would add."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._encoder = RowEncoder(model.schema)

    def __call__(self, row: Mapping[str, object]) -> dict[str, str | float | None]:
        model, schema = self._model, self._model.schema
        values, notices = self._encoder.read(row)
        slots = self._encoder.encode([values])
        answers = model.answers(slots)
        cells: dict[str, str | float | None] = {}
        if schema.task is Task.CLASSIFICATION:
            cells[predicted_name(schema.target_names[0])] = schema.classes[model.labels(answers)[0]]
        for name, column in _answer_columns(model, slots, answers).items():
            cells[name] = column[0] if isinstance(column, list) else float(column[0])
        return cells | {NOTICE: " ".join(notices)} if notices else cells


def save_predictions(predictions: Predictions, path: Path, report: ProgressCallback = ignore) -> None:
    """Write a table like the one that was read, or reconstructed pictures or sounds if `path` is a folder's name."""
    if predictions.are_files and (path.is_dir() or not path.suffix):
        _save_files(predictions, path, report)
    else:
        write_table(predictions.frame, path, _with_used_marks(predictions.table, predictions.schema), report)


def _with_used_marks(table: Table, schema: Schema) -> Table:
    """A comma-separated file gets answers with a decimal comma only if a column that the model knows has one."""
    if (table.options.separator, table.options.decimal, table.given.decimal) != (",", ",", None) or table.files:
        return table
    known = match_names(schema.file_columns, table.names).values() if table.has_header else ()
    marks = file_marks(table.cells.select(known)) if known else table.marks
    return replace(table, options=msgspec.structs.replace(table.options, decimal=marks[:1] or "."))


def predicted_name(target: str) -> str:
    return f"predicted_{target}"


def _answer_columns(model: Model, slots: NDArray[np.float32], answers: NDArray[np.float32]) -> Answers:
    """Every added column but the class label and the notice."""
    schema = model.schema
    if schema.task is Task.CLASSIFICATION:
        return {f"probability_{label}": answers[:, index] for index, label in enumerate(schema.classes)}
    if schema.task is Task.AUTOENCODER:
        return _reconstructed_columns(schema, answers) | {ERROR: _reconstruction_errors(model, slots, answers)}
    numbers = answers if schema.by_position else decode_numbers(schema, answers)
    return {
        predicted_name(target.name): column if schema.by_position else as_written(column, target.scale, target.spelling)
        for target, column in zip(schema.targets, numbers.T, strict=True)
    }


def _reconstructed_columns(schema: Schema, answers: NDArray[np.float32]) -> Answers:
    rebuilt = zip(schema.column_inputs, decode_inputs(schema, answers.reshape(len(answers), -1)), strict=True)
    return {predicted_name(encoder.name): cells for encoder, cells in rebuilt}


def _reconstruction_errors(
    model: Model, slots: NDArray[np.float32], answers: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Each row's root mean square miss, in the scaled units that the network works in."""
    errors = np.empty(len(slots), np.float32)
    for start in range(0, len(slots), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        misses = answers[rows] - model.features(slots[rows])
        errors[rows] = np.sqrt(np.square(misses).reshape(len(misses), -1).mean(axis=1))
    return errors


def _make_room(own: pl.DataFrame, added: list[str]) -> tuple[pl.DataFrame, list[str]]:
    """The answers keep their names, so a column that has one already, as in earlier results, gives way."""
    if set(added).isdisjoint(own.columns):
        return own, []
    free = unique_names([*added, *own.columns])[len(added) :]
    renamed = {old: new for old, new in zip(own.columns, free, strict=True) if old in added}
    message = _("The file's own column {old} is now named {new}, to make room for the answer.")
    return own.rename(renamed), [message.format(old=old, new=new) for old, new in renamed.items()]


def _save_files(predictions: Predictions, folder: Path, report: ProgressCallback) -> None:
    schema, table, media = predictions.schema, predictions.table, predictions.schema.media
    is_wave = isinstance(media, SoundEncoder) and media.form == "waveform"
    paths = [folder / name for name in _file_names(predictions, ".wav" if is_wave else ".png")]
    if _holds_originals(folder, paths, table):
        raise UserError(_("{name} holds the originals. Save the result in another folder.").format(name=folder))
    for done, (path, slots) in enumerate(zip(paths, predictions.answers, strict=True)):
        report(done / len(paths))
        with atomic_write(path) as scratch:
            path.parent.mkdir(parents=True, exist_ok=True)
            if is_wave and isinstance(media, SoundEncoder):
                from engine.readers.sounds import save_sound

                save_sound(media.invert(slots), media.rate, scratch)
            elif (picture := slots_preview(schema, slots)) is not None:
                from engine.readers.pictures import save_picture

                save_picture(picture, scratch)


def _holds_originals(folder: Path, results: list[Path], table: Table) -> bool:
    """A subfolder of the data does too, if a result would take the name of a file in it."""
    originals = filter(None, table.files.paths if table.files else ())
    taken = {path.resolve() for path in results if path.exists()}
    in_the_way = bool(taken) and any(path.resolve() in taken for path in originals)
    return in_the_way or (table.folder is not None and table.folder.resolve() == folder.resolve())


def _file_names(predictions: Predictions, suffix: str) -> list[PurePath]:
    """Named after the originals, or the rows. Originals that differ only by their suffix keep it in the name."""
    table, rows = predictions.table, predictions.rows[predictions.rows >= 0]
    if not (table.files and predictions.schema.media):
        return [PurePath(f"{row + 1:0{len(str(table.rows))}}{suffix}") for row in rows]
    originals = names_for_copies(table, rows)
    names = [name.with_suffix(suffix) for name in originals]
    if len({str(name).casefold() for name in names}) == len(names):
        return names
    return [name.with_name(name.name + suffix) for name in originals]
