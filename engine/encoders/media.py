"""Fits and encodes the input that takes picture or sound files."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from engine.arrays import Rows, Shape, evenly
from engine.data.table import Table
from engine.encoders.schema import MediaInput, PictureInput, Schema, SoundInput
from engine.errors import UserError
from engine.language import _
from engine.progress import ProgressCallback, ignore
from engine.readers.cells.cell_format import Kind
from engine.readers.folders import file_paths, for_each_file, kind_of_folder, lacks_file, no_file_notice

_FILES_FOR_SCALE = 200
MAX_VALUES = 2**30
"""The most values in all the encoded files together: 4 GB."""

# Training, scoring and the panels all ask for the same files. Each table keeps them in one shape at a time.
_decoded: WeakKeyDictionary[Table, tuple[MediaInput, dict[Path, NDArray[Any]]]] = WeakKeyDictionary()


def fit_media(table: Table, rows: Rows, shape: Shape) -> MediaInput:
    """One centre and one scale for all values, from some of the training files."""
    _refuse_too_many(table.rows, int(np.prod(shape)))
    some = evenly(rows, _FILES_FOR_SCALE)
    assert table.files
    fit = _picture_input if table.files.kind is Kind.PICTURE else _sound_input
    media = fit(table.files.column, file_paths(table, some), shape)
    values = encode_media(media, table, some)
    return replace(media, centre=float(values.mean(dtype=np.float64)), scale=float(values.std()) or 1.0)


def encode_media(
    media: MediaInput, table: Table, rows: Rows | None, report: ProgressCallback = ignore
) -> NDArray[np.float32]:
    if isinstance(media, PictureInput) and kind_of_folder(table) is not Kind.PICTURE:
        raise UserError(_("This model takes pictures. Give it a picture, a folder of them or a table that names them."))
    if isinstance(media, SoundInput) and kind_of_folder(table) is not Kind.SOUND:
        raise UserError(
            _("This model takes sounds. Give it a sound file, a folder of them or a table that names them.")
        )
    paths = file_paths(table, rows)
    _refuse_too_many(len(paths), media.width)
    unscaled = replace(media, centre=0.0, scale=1.0)
    form, known = _decoded.get(table, (unscaled, {}))
    known = known if form == unscaled else {}
    _decoded[table] = unscaled, known
    wanted = [path for path in paths if path not in known]
    known.update(zip(wanted, for_each_file(_loader(media), wanted, report), strict=True))
    values = np.empty((len(paths), media.width), np.float32)
    for row, path in zip(values, paths, strict=True):
        row[:] = known[path].ravel()
    values -= media.centre
    values /= media.scale
    return values


def rows_without_input(schema: Schema, table: Table) -> NDArray[np.bool_]:
    """For each row, whether the model takes a file that the row lacks. Raises if all do."""
    if not (table.files and (schema.media or schema.picture_shape)):
        return np.zeros(table.rows, bool)
    lacking = lacks_file(table)
    if lacking.all():
        raise UserError(no_file_notice(table, np.arange(table.rows)))
    return lacking


def _picture_input(name: str, paths: Sequence[Path], shape: Shape) -> MediaInput:
    from engine.readers.pictures import fit_level_ranges

    if len(shape) != 3 or shape[2] not in (1, 3):
        raise UserError(_("Pictures need a height, a width and 1 or 3 channels. Set those on the Input block."))
    return PictureInput(name, shape, ranges=tuple((kind, *ends) for kind, ends in fit_level_ranges(paths).items()))


def _sound_input(name: str, paths: Sequence[Path], shape: Shape) -> MediaInput:
    from engine.readers.sounds import RATES, usual_seconds

    if any(size != 1 for size in shape[2:]):
        raise UserError(_("Sound has one channel. Set the Input block's channels to 1."))
    if len(shape) == 3 and shape[1] > 1:
        seconds = usual_seconds(paths, "spectrogram")
        return SoundInput(name, shape, "spectrogram", RATES["spectrogram"], seconds)
    return SoundInput(name, shape, "waveform", RATES["waveform"], int(np.prod(shape)) / RATES["waveform"])


def _loader(media: MediaInput) -> Callable[[Path], NDArray[Any]]:
    decode: Callable[[Path], NDArray[Any]]
    faults: tuple[type[Exception], ...]
    if isinstance(media, PictureInput):
        from engine.readers import pictures

        ranges = {kind: (black, white) for kind, black, white in media.ranges}
        decode, faults = partial(pictures.load_picture, shape=media.shape, ranges=ranges), pictures.FAULTS
    else:
        from engine.readers import sounds

        decode, faults = (
            partial(sounds.load_sound, form=media.form, shape=media.shape, new_rate=media.rate, seconds=media.seconds),
            sounds.FAULTS,
        )

    def load(path: Path) -> NDArray[Any]:
        try:
            return decode(path)
        except faults as error:
            raise UserError(_("{name} can no longer be read. Open its folder again.").format(name=path)) from error

    return load


def _refuse_too_many(files: int, width: int) -> None:
    if files * width > MAX_VALUES:
        message = _("{files:,} files of {width:,} values each need more than 4 GB. Use fewer files or a smaller Input.")
        raise UserError(message.format(files=files, width=width))
