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
from engine.forecast.future import Forecast, forecast_table, future_rows
from engine.language import _
from engine.model import Model
from engine.prediction.drift import find_drift
from engine.prediction.reasons import Reasons
from engine.prediction.recordings import answer_whole
from engine.progress import ProgressCallback, ignore, part
from engine.ranges import FEWEST_TO_CALIBRATE, checked_share
from engine.readers.cells.inference import file_marks
from engine.readers.cells.runtime import match_names
from engine.readers.folders import names_for_copies, no_file_notice, with_blank_rows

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
    model: Model
    values: NDArray[np.float32]
    """The encoded row for each of `answers`. Pictures and sounds are too large to keep, and leave it no slots."""
    share: float | None = None
    """Of true values that the ranges hold, if there are any."""
    drifted: tuple[str, ...] = ()
    """The columns in which the table as a whole differs from the training data."""
    target_reasons: tuple[Reasons, ...] = ()
    """For each target, the contributions to each of `answers`, if reasons were asked for."""

    @property
    def reasons(self) -> Reasons | None:
        """Those of the first or only target."""
        return self.target_reasons[0] if self.target_reasons else None

    def only(self, places: Rows) -> "Predictions":
        """These rows of `frame`, in this order."""
        rows = self.rows[places]
        answered = (np.cumsum(self.rows >= 0) - 1)[places[rows >= 0]]
        return replace(
            self,
            frame=self.frame[places],
            flagged=np.flatnonzero(np.isin(places, self.flagged)),
            answers=self.answers[answered],
            values=self.values[answered],
            rows=rows,
            lines=self.lines[places],
            target_reasons=(),
        )

    def answer_of(self, row: int) -> NDArray[np.float32] | None:
        """The entry of `answers` for a row of `frame`."""
        return None if self.rows[row] < 0 else self.answers[np.count_nonzero(self.rows[:row] >= 0)]

    @property
    def are_files(self) -> bool:
        """Whether the answers are pictures or sounds that can be saved in a folder."""
        return self.schema.task is Task.AUTOENCODER and is_pictured(self.schema)


def predict_table(
    model: Model, table: Table, report: ProgressCallback = ignore, rows: Rows | None = None, share: float | None = None
) -> Predictions:
    """Predict these rows, or all. A doubtful row still gets an answer, with a notice beside it.

    Numbers get ranges that hold this `share` of true values, if one is given.
    """
    schema = model.schema
    require_ranges(model, share)
    if schema.history:
        return forecast_predictions(model, table, forecast_table(model, table, share))
    shown = np.arange(table.rows) if rows is None else rows
    lost = rows_without_input(schema, table)[shown]
    asked = shown[~lost] if lost.any() else rows
    answering, encoded = model.encode(table, asked, part(report, 0, 0.4))
    answers = answer_whole(answering, table, asked, encoded.values, part(report, 0.4, 0.95))
    added = [pl.Series(*column) for column in _answer_columns(model, encoded.values, answers, share).items()]
    if schema.task is Task.CLASSIFICATION:
        labels = pl.Series(predicted_name(schema.target_names[0]), schema.classes)
        added.insert(0, labels.gather(model.labels(answers)))
    drift = find_drift(model, table, encoded)
    if drift.flags or lost.any() or (rows is None and table.overlong):
        added.append(row_notices(drift.flags, len(answers)).alias(NOTICE))
    notices = [*table.notices, *drift.notices(encoded, table, asked)]
    if lost.any():
        added = with_blank_rows(pl.DataFrame(added), lost).get_columns()
        added[-1].scatter(np.flatnonzero(lost), _("This row's file is missing or damaged, so it has no answer."))
        notices.append(no_file_notice(table, shown[lost]))
    names = [column.name for column in added]
    own, renaming = make_room(table.cells if rows is None else table.cells[rows], names)
    frame, rows = table.with_overlong(own.hstack(added)) if rows is None else (own.hstack(added), rows)
    lines = table.lines[rows]
    if table.overlong and (rows < 0).any():
        lines[rows < 0] = table.overlong.lines
        unanswered = _("This row has more cells than there are columns, so it has no answer.")
        frame = frame.with_columns(frame[NOTICE].clone().scatter(np.flatnonzero(rows < 0), unanswered))
    flagged = np.flatnonzero(frame[NOTICE].is_not_null().to_numpy() if NOTICE in names else [])
    rows = np.where(np.isin(rows, shown[lost]), -1, rows)
    values = encoded.values[:, :0].copy() if schema.media or (table.files and schema.picture_shape) else encoded.values
    facts = answers, schema, table, rows, lines, model, values, share, drift.columns
    return Predictions(frame, tuple(names), (*notices, *renaming), flagged, *facts)


def forecast_predictions(model: Model, table: Table, forecast: Forecast) -> Predictions:
    """The future rows. They are new, so `rows` and `lines` only count them."""
    frame, added = future_rows(forecast)
    rows, answers = np.arange(frame.height), forecast.values.reshape(-1, 1).astype(np.float32)
    facts = answers, model.schema, table, rows, rows.astype(np.int32) + 1, model, answers[:, :0], forecast.share
    return Predictions(frame, tuple(added), (*table.notices, *forecast.notices), rows[:0], *facts)


class RowPredictor:
    """Call it with one row as a dict of cells, to get the cells that `predict_table` would add."""

    def __init__(self, model: Model, share: float | None = None) -> None:
        require_ranges(model, share)
        self._model, self._share = model, share
        self._encoder = RowEncoder(model.schema)

    def __call__(self, row: Mapping[str, object]) -> dict[str, str | float | None]:
        model, schema = self._model, self._model.schema
        values, notices = self._encoder.read(row)
        slots = self._encoder.encode([values])
        answers = model.answers(slots)
        cells: dict[str, str | float | None] = {}
        if schema.task is Task.CLASSIFICATION:
            cells[predicted_name(schema.target_names[0])] = schema.classes[model.labels(answers)[0]]
        for name, column in _answer_columns(model, slots, answers, self._share).items():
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


def probability_name(label: str) -> str:
    return f"probability_{label}"


def range_names(target: str) -> tuple[str, str]:
    return f"low_{target}", f"high_{target}"


def require_ranges(model: Model, share: float | None) -> None:
    if share is None:
        return
    checked_share(share)
    if model.schema.task not in (Task.REGRESSION, Task.FORECAST):
        raise UserError(_("Ranges are for models that predict numbers."))
    if not model.ranges:
        message = _("This model has no ranges. Train it here, with at least {count} validation rows.")
        raise UserError(message.format(count=FEWEST_TO_CALIBRATE))


def _answer_columns(
    model: Model, slots: NDArray[np.float32], answers: NDArray[np.float32], share: float | None
) -> Answers:
    """Every added column but the class label and the notice."""
    schema = model.schema
    if schema.task is Task.CLASSIFICATION:
        return {probability_name(label): answers[:, index] for index, label in enumerate(schema.classes)}
    if model.finder:
        return dict([model.finder.answer(schema, slots, answers)])
    if schema.task is Task.AUTOENCODER:
        return _reconstructed_columns(schema, answers) | {ERROR: _reconstruction_errors(model, slots, answers)}
    numbers = answers if schema.by_position else decode_numbers(schema, answers)
    columns: Answers = {}
    for place, (target, column) in enumerate(zip(schema.targets, numbers.T, strict=True)):
        own = {predicted_name(target.name): column}
        if share is not None:
            own |= zip(range_names(target.name), model.ranges[place].bounds(slots, column, share), strict=True)
        for name, each in own.items():
            columns[name] = each if schema.by_position else as_written(each, target.scale, target.cell_format)
    return columns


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


def make_room(own: pl.DataFrame, added: list[str]) -> tuple[pl.DataFrame, list[str]]:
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
