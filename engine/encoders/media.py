"""The encoders of a column of picture or sound files."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar, Self
from weakref import WeakKeyDictionary

import numpy as np
from msgspec.structs import replace

from engine.arrays import Array, Rows, Shape, evenly
from engine.data.choices import SoundForm
from engine.data.table import Table
from engine.encoders.base import Encoder, NamedFeature, Problems, Scaling, TrainingColumn, is_scaling
from engine.encoders.features import Feature, Rule
from engine.errors import UserError
from engine.language import N_, _, grouped
from engine.progress import ProgressCallback, ignore
from engine.readers.cells.cell_format import CellFormat, Kind
from engine.readers.folders import file_paths, for_each_file

MAX_VALUES = 2**30
"""The most values in all the encoded files together: 4 GB."""
WHOLE_RANGES = (("uint16", 0, 65535), ("int32", 0, 65535), ("uint16 colour", 0, 65280))
"""How a model that was not fitted to deep pictures reads them: as if they used all of 16 bits."""
_FILES_FOR_SCALE = 200
_HIGHEST_RATE, _MOST_SAMPLES = 384_000, 2**24

Decoder = tuple[Callable[[Path], Array], tuple[type[Exception], ...]]
"""A function from a file to its values, and what that raises for a file that it cannot read."""

# Training, scoring and the panels all ask for the same files. Each table keeps them in one shape at a time.
_decoded: WeakKeyDictionary[Table, tuple["MediaEncoder", dict[Path, Array]]] = WeakKeyDictionary()


class MediaEncoder(Encoder, frozen=True):
    """A file's values have this `shape`, and each slot is (value - centre) / scale. It takes an Input to itself.

    `centre` and `scale` are one number for all values, or one for each channel.
    """

    wrong_data: ClassVar[str]

    shape: Shape
    centre: float | tuple[float, ...] = 0.0
    scale: float | tuple[float, ...] = 1.0

    @classmethod
    def fit(cls, training: TrainingColumn) -> Self:
        """One centre and one scale for all values, from some of the training files."""
        table, shape = training.dataset.table, training.shape or training.dataset.proposed_shape
        assert shape
        refuse_too_many(table.rows, math.prod(shape))
        unscaled = cls.unscaled(training, shape)
        values = unscaled.load(table, evenly(training.rows, _FILES_FOR_SCALE))
        return replace(unscaled, centre=float(values.mean(dtype=np.float64)), scale=float(values.std()) or 1.0)

    @classmethod
    def unscaled(cls, training: TrainingColumn, shape: Shape) -> Self:
        paths = file_paths(training.dataset.table, evenly(training.rows, _FILES_FOR_SCALE))
        return cls._for_files(training.column.name, paths, shape)

    @classmethod
    def _for_files(cls, name: str, paths: Sequence[Path], shape: Shape) -> Self:
        raise NotImplementedError

    def _decoder(self) -> Decoder:
        raise NotImplementedError

    def is_valid(self) -> bool:
        if min(self.shape, default=0) < 1 or {np.size(self.centre), np.size(self.scale)} - {1, self.shape[-1]}:
            return False
        return all(map(is_scaling, *np.broadcast_arrays(np.ravel(self.centre), np.ravel(self.scale))))

    def summary(self) -> str:
        return " × ".join(map(grouped, self.shape))

    @property
    def value_count(self) -> int:
        return math.prod(self.shape)

    def column_in(self, table: Table) -> str:
        """The column of files may have any name."""
        if table.files is None or table.files.kind is not self.kind:
            raise UserError(_(self.wrong_data))
        return table.files.column

    def read_column(
        self, table: Table, name: str, rows: Rows | None, cell_format: CellFormat, report: ProgressCallback
    ) -> tuple[Array, Problems]:
        return self.load(table, rows, report), {}

    def load(self, table: Table, rows: Rows | None, report: ProgressCallback = ignore) -> Array:
        self.column_in(table)
        paths = file_paths(table, rows)
        refuse_too_many(len(paths), self.width)
        unscaled = replace(self, centre=0.0, scale=1.0)
        form, known = _decoded.get(table, (unscaled, {}))
        known = known if form == unscaled else {}
        _decoded[table] = unscaled, known
        wanted = [path for path in paths if path not in known]
        known.update(zip(wanted, for_each_file(partial(_decode, *self._decoder()), wanted, report), strict=True))
        values = np.empty((len(paths), self.width), np.float32)
        for row, path in zip(values, paths, strict=True):
            row[:] = known[path].ravel()
        return values

    def slots_of(self, paths: Sequence[Path]) -> Array:
        """The slots of a few files, which are read on the calling thread and not kept."""
        decoded = [_decode(*self._decoder(), path).ravel() for path in paths]
        return self.transform(np.array(decoded, np.float32))

    @cached_property
    def scaling(self) -> Scaling:
        centres, scales = (np.broadcast_to(each, self.shape).ravel() for each in (self.centre, self.scale))
        return Scaling.uniform(self.width)._replace(centres=centres, scales=scales)

    @cached_property
    def _centres_and_scales(self) -> Array:
        return np.array([self.scaling.centres, self.scaling.scales], np.float32)

    def transform(self, values: Array) -> Array:
        """In place, since the files may fill much of the memory."""
        centres, scales = self._centres_and_scales
        values -= centres
        values /= scales
        return values

    def features(self, first: int) -> Iterator[NamedFeature]:
        return ((str(place + 1), Feature(first + place, Rule.VALUE)) for place in range(self.width))

    def invert(self, features: Array) -> Array:
        centres, scales = self._centres_and_scales
        return (features.reshape(-1, self.width) * scales + centres).reshape(features.shape)


class PictureEncoder(MediaEncoder, frozen=True, tag="picture"):
    """Levels from 0 to 255 of a picture that is resized to `shape`: height, width and channels.

    `ranges` has the values of black and white for each type of number, in pictures of more than 8 bits.
    With `crop`, a picture keeps its proportions, and that share of its middle is taken. Otherwise it is stretched.
    """

    kind = Kind.PICTURE
    wrong_data = N_("This model takes pictures. Give it a picture, a folder of them or a table that names them.")

    ranges: tuple[tuple[str, float, float], ...] = WHOLE_RANGES
    crop: float | None = None

    @classmethod
    def _for_files(cls, name: str, paths: Sequence[Path], shape: Shape) -> Self:
        from engine.readers.pictures import fit_level_ranges

        if not cls(name, shape).is_valid():
            raise UserError(_("Pictures need a height, a width and 1 or 3 channels. Set those on the Input block."))
        return cls(name, shape, ranges=tuple((kind, *ends) for kind, ends in fit_level_ranges(paths).items()))

    def _decoder(self) -> Decoder:
        from engine.readers import pictures

        ranges = {kind: (black, white) for kind, black, white in self.ranges}
        return partial(pictures.load_picture, shape=self.shape, ranges=ranges, crop=self.crop), pictures.FAULTS

    def is_valid(self) -> bool:
        has_ranges = all(is_scaling(black, white - black) for _kind, black, white in self.ranges)
        has_crop = self.crop is None or 0.1 <= self.crop <= 1
        return super().is_valid() and self.shape[2:] in ((1,), (3,)) and has_ranges and has_crop


class SoundEncoder(MediaEncoder, frozen=True, kw_only=True, tag="sound"):
    """`seconds` of mono sound at `rate`. `shape` is (bands, frames, 1) for a spectrogram, or else (samples, 1)."""

    kind = Kind.SOUND
    wrong_data = N_("This model takes sounds. Give it a sound file, a folder of them or a table that names them.")

    form: SoundForm
    rate: int
    seconds: float

    @classmethod
    def _for_files(cls, name: str, paths: Sequence[Path], shape: Shape) -> Self:
        from engine.readers.sounds import RATES, usual_seconds

        if any(size != 1 for size in shape[2:]):
            raise UserError(_("Sound has one channel. Set the Input block's channels to 1."))
        form: SoundForm = "spectrogram" if len(shape) == 3 and shape[1] > 1 else "waveform"
        seconds = usual_seconds(paths, form) if form == "spectrogram" else math.prod(shape) / RATES[form]
        return cls(name, shape, form=form, rate=RATES[form], seconds=seconds)

    def _decoder(self) -> Decoder:
        from engine.readers import sounds

        load = partial(sounds.load_sound, form=self.form, shape=self.shape, new_rate=self.rate, seconds=self.seconds)
        return load, sounds.FAULTS

    def is_valid(self) -> bool:
        fits_form = self.form == "waveform" or self.shape[2:] == (1,)
        is_audible = 1 <= self.rate <= _HIGHEST_RATE and 0 < self.seconds * self.rate <= _MOST_SAMPLES
        return super().is_valid() and fits_form and is_audible


def _decode(decode: Callable[[Path], Array], faults: tuple[type[Exception], ...], path: Path) -> Array:
    try:
        return decode(path)
    except faults as error:
        raise UserError(_("{name} can no longer be read. Open its folder again.").format(name=path)) from error


def refuse_too_many(files: int, width: int) -> None:
    if files * width > MAX_VALUES:
        message = _("{files:,} files of {width:,} values each need more than 4 GB. Use fewer files or a smaller Input.")
        raise UserError(message.format(files=files, width=width))
