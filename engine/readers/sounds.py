"""Sound files as waveforms and spectrograms, and back."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from engine.arrays import Shape
from engine.data.choices import SoundForm

Samples = NDArray[np.float32]

FAULTS = (OSError, ValueError, soundfile.SoundFileError)
"""What a file that cannot be read raises."""

RATES: dict[SoundForm, int] = {"spectrogram": 16_000, "waveform": 8_000}
LONGEST_SECONDS: dict[SoundForm, float] = {"spectrogram": 10.0, "waveform": 2.048}
SPECTROGRAM_SHAPE = (32, 32, 1)
WINDOW, HOP = 512, 160
SILENCE = 0.02
FLOOR = 1e-5
"""The faintest power that a spectrogram tells from silence, against its loudest: 50 dB."""
OPENING_SECONDS = 30.0
"""How much of a long recording is decoded to take one clip from it."""
LONG = 1.5
"""A recording that lasts more than so many of a model's clips is heard as several."""
_STEPS_IN_A_SECOND = 100
_VALUES_AT_ONCE = 2**20


def check_sound(path: Path) -> None:
    """Raise one of FAULTS unless the part that a clip is taken from decodes."""
    _read_opening(path, LONGEST_SECONDS["spectrogram"])


def load_sound(path: Path, form: SoundForm, shape: Shape, new_rate: int, seconds: float) -> Samples:
    """The file's first `seconds` of sound, padded if need be, in that form and shape, before scaling."""
    return _as_clip(*_read_opening(path, seconds), form, shape, new_rate, seconds)


def load_clips(
    path: Path, form: SoundForm, shape: Shape, new_rate: int, seconds: float
) -> Iterator[tuple[Samples, float]]:
    """A long recording as one clip after another, each with the seconds that it adds. Pauses are skipped.

    Gives nothing for a file of the usual length, which `load_sound` takes as one clip.
    A file whose end is damaged is heard as far as it goes.
    """
    with suppress(*FAULTS), _open(path) as file:
        rate = file.samplerate
        if file.frames <= LONG * seconds * rate:
            return
        step, length = rate // _STEPS_IN_A_SECOND, math.ceil(seconds * rate) + 1
        heard = _heard_steps(file, step) * step
        if not len(heard):
            return
        first, end = int(heard[0]), int(heard[-1]) + step
        if end - first <= LONG * length and file.frames <= OPENING_SECONDS * rate:
            return
        done = 0
        while (index := np.searchsorted(heard, done)) < len(heard):
            # The last clip reaches back, so that it is as full as the others.
            start = max(first, min(int(heard[index]), end - length))
            done = start + length
            file.seek(start)
            clip = _as_clip(rate, _levelled(_read_mono(file, length)), form, shape, new_rate, seconds)
            yield clip, float(np.searchsorted(heard, done) - index) / _STEPS_IN_A_SECOND


def usual_seconds(paths: Sequence[Path], form: SoundForm) -> float:
    """A length that holds nearly all of these sounds whole."""
    lengths = []
    for path in paths:
        with suppress(*FAULTS):
            rate, samples = _read_opening(path, LONGEST_SECONDS[form])
            lengths.append(len(samples) / rate)
    return float(np.clip(np.quantile(lengths or [0], 0.95), 0.1, LONGEST_SECONDS[form]))


def propose_sound_shape(paths: Sequence[Path], form: SoundForm) -> Shape:
    if form == "spectrogram":
        return SPECTROGRAM_SHAPE
    # A multiple of 256 survives pooling and upsampling unchanged.
    return (math.ceil(usual_seconds(paths, form) * RATES[form] / 256) * 256, 1)


def save_sound(wave: Samples, rate: int, path: Path) -> None:
    with path.open("wb") as file:
        soundfile.write(file, np.clip(wave.ravel(), -1, 1), rate, "PCM_16", format="WAV")


def _open(path: Path) -> soundfile.SoundFile:
    file = soundfile.SoundFile(path)
    if not 1_000 <= file.samplerate <= 768_000:
        file.close()
        raise ValueError("no sound has this rate")
    return file


def _read_mono(file: soundfile.SoundFile, frames: int) -> Samples:
    stored = file.read(frames, dtype="float32", always_2d=True)
    stored[~np.isfinite(stored)] = 0
    # Adding whole channels is many times faster than a mean along the short axis.
    samples: Samples = sum(stored.T[1:], stored[:, 0]) / np.float32(file.channels)
    return samples


def _read_opening(path: Path, seconds: float) -> tuple[int, Samples]:
    """The rate, and enough levelled samples for a clip of `seconds` if the file has them."""
    with _open(path) as file:
        rate = file.samplerate
        frames = math.ceil(max(OPENING_SECONDS, 2 * seconds) * rate)
        samples = _read_mono(file, frames)
        if not len(samples):
            raise ValueError("no sound")
        while not samples.any() and len(more := _read_mono(file, frames)):
            samples = more
        # A sound that begins late in the opening goes on after it.
        if np.argmax(np.abs(samples) > SILENCE * np.abs(samples).max()) + seconds * rate > frames:
            samples = np.concatenate([samples, _read_mono(file, math.ceil(seconds * rate))])
    return rate, _levelled(samples)


def _heard_steps(file: soundfile.SoundFile, step: int) -> NDArray[np.intp]:
    """Which stretches of `step` frames are not silent, against the loudest in the file."""
    peaks = [np.zeros(0, np.float32)]
    with suppress(*FAULTS):
        while len(samples := _read_mono(file, step * max(1, _VALUES_AT_ONCE // (step * file.channels)))):
            peaks.append(np.maximum.reduceat(np.abs(samples), np.arange(0, len(samples), step)))
    loudness = np.concatenate(peaks)
    return np.flatnonzero(loudness > SILENCE * loudness.max(initial=0))


def _levelled(samples: Samples) -> Samples:
    """At a peak of 1, and without the silence at either end."""
    samples = samples / (np.abs(samples).max() or 1)
    heard = np.flatnonzero(np.abs(samples) > SILENCE)
    return samples[heard[0] : heard[-1] + 1] if len(heard) else samples


def _as_clip(rate: int, samples: Samples, form: SoundForm, shape: Shape, new_rate: int, seconds: float) -> Samples:
    resampled = _resampled(samples[: math.ceil(seconds * rate) + 1], new_rate / rate)
    wave = np.zeros(round(seconds * new_rate), np.float32)
    wave[: len(resampled)] = resampled[: len(wave)]
    if form == "waveform":
        return wave.reshape(shape)
    return _spectrogram(wave, new_rate, *shape[:2]).reshape(shape)


def _resampled(samples: Samples, ratio: float) -> Samples:
    """Through the spectrum, which drops what the new rate cannot hold. Silence keeps the end from wrapping round."""
    length = 1 << (len(samples) + WINDOW).bit_length()
    resampled = np.fft.irfft(np.fft.rfft(samples, length), max(round(length * ratio), 2)) * ratio
    return resampled[: math.ceil(len(samples) * ratio)].astype(np.float32)


def _spectrogram(wave: Samples, rate: int, bands: int, frames: int) -> Samples:
    """Log power by mel band and time, with high notes at the top as in a picture."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(wave, WINDOW // 2), WINDOW)[::HOP]
    power = np.abs(np.fft.rfft(windows * np.hanning(WINDOW))) ** 2 @ _mel_filters(rate, bands)
    starts = np.arange(frames) * len(power) // frames
    pooled = np.add.reduceat(power, starts) / np.maximum(np.diff(starts, append=len(power)), 1)[:, None]
    return np.log10(pooled / (pooled.max() or 1) + FLOOR).T[::-1].astype(np.float32)


@cache
def _mel_filters(rate: int, bands: int) -> NDArray[np.float64]:
    """Overlapping triangles, evenly spaced in pitch as the ear hears it."""
    pitch = np.log1p(np.fft.rfftfreq(WINDOW, 1 / rate) / 700)
    peaks, step = np.linspace(0, pitch[-1], bands + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(pitch[:, None] - peaks[1:-1]) / step)
