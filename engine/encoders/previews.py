"""Rows of pictures and sounds as small images: uint8 arrays of (height, width, 1 or 3 channels)."""

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Shape
from engine.data.choices import SoundForm
from engine.data.dataset import Dataset
from engine.data.table import Table
from engine.encoders.media import PictureEncoder, SoundEncoder
from engine.encoders.number import NumberEncoder
from engine.encoders.schema import Schema
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.values import read_numbers
from engine.readers.suffixes import FILE_COLUMN

Image = NDArray[np.uint8]

THUMBNAIL_SIDE = 96
_WAVE_HEIGHT, _WAVE_WIDTH = 48, 96


def row_preview(dataset: Dataset, row: int, side: int = THUMBNAIL_SIDE) -> Image | None:
    """A row as its file or its pixels show it. None for an ordinary table, and for a file that is gone."""
    if dataset.media:
        return file_preview(dataset.table, row, dataset.sound_form, side)
    if dataset.proposed_shape is None:
        return None
    columns = [dataset.column(name) for name in dataset.inputs]
    cells = dataset.table.cells.slice(row, 1).select(dataset.inputs).transpose().to_series()
    levels = np.nan_to_num(read_numbers(cells, Kind.NUMBER, columns[0].cell_format).values)
    return _stretch(levels.reshape(dataset.proposed_shape), 0, max(column.high or 0 for column in columns))


def is_pictured(schema: Schema) -> bool:
    """Whether `slots_preview` can draw this schema's rows."""
    return schema.media is not None or _picture_shape(schema) is not None


def slots_preview(schema: Schema, slots: NDArray[np.float32]) -> Image | None:
    """One encoded row, or its reconstruction, as the network sees it. None unless `is_pictured`."""
    first, shape = schema.media or schema.inputs[0], _picture_shape(schema)
    if schema.media and schema.column_inputs and len(slots) == schema.slot_count:
        slots = slots[schema.media_span]
    if schema.media and slots.size != schema.media.width:
        return None
    if isinstance(first, SoundEncoder):
        return _sound_preview(first, first.invert(slots))
    if isinstance(first, PictureEncoder):
        return _stretch(first.invert(slots).reshape(first.shape), 0, 255)
    if shape is None or not isinstance(first, NumberEncoder):
        return None
    levels = (slots * first.slots[0].scale + first.slots[0].centre).reshape(shape)
    if first.low is None or first.high is None:
        return _stretch(levels, levels.min(), levels.max())
    return _stretch(levels, first.low, first.high)


def _picture_shape(schema: Schema) -> Shape | None:
    """Pixel columns are a picture even when the network takes them as one long vector."""
    shape = schema.shape or ()
    if len(shape) == 3:
        return shape if shape[2] in (1, 3) else None
    side = round(shape[0] ** 0.5) if len(shape) == 1 and not schema.by_position else 0
    return (side, side, 1) if side >= 8 and side * side == shape[0] else None


def file_preview(table: Table, row: int, form: SoundForm = "spectrogram", side: int = THUMBNAIL_SIDE) -> Image | None:
    """A row's picture or sound. None if it has no file."""
    if table.files is None or (path := table.files.paths[row]) is None:
        return None
    if table.files.kind is Kind.PICTURE:
        from engine.readers import pictures

        try:
            return pictures.load_thumbnail(path, side)
        except pictures.FAULTS:
            return None
    from engine.readers import sounds

    try:
        seconds, rate = sounds.usual_seconds([path], form), sounds.RATES[form]
        shape = (round(seconds * rate), 1) if form == "waveform" else (_WAVE_HEIGHT, _WAVE_WIDTH, 1)
        sound = SoundEncoder(FILE_COLUMN, shape, form=form, rate=rate, seconds=seconds)
        return _sound_preview(sound, sounds.load_sound(path, form, shape, rate, seconds))
    except sounds.FAULTS:
        return None


def _sound_preview(sound: SoundEncoder, values: NDArray[np.float32]) -> Image:
    if sound.form == "spectrogram":
        return _stretch(values.reshape(sound.shape), values.min(), values.max())
    wave = values.ravel()
    starts = np.arange(_WAVE_WIDTH) * len(wave) // _WAVE_WIDTH
    heights, half_step = np.linspace(1, -1, _WAVE_HEIGHT)[:, None], 1 / (_WAVE_HEIGHT - 1)
    lows, highs = np.minimum.reduceat(wave, starts) - half_step, np.maximum.reduceat(wave, starts) + half_step
    return _stretch(((heights >= lows) & (heights <= highs))[..., None].astype(np.float32), 0, 1)


def _stretch(levels: NDArray[np.floating], low: float, high: float) -> Image:
    return np.rint(np.nan_to_num((levels - low) / ((high - low) or 1)).clip(0, 1) * 255).astype(np.uint8)
