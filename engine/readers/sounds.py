"""WAV files as waveforms and spectrograms, and back."""

import math
from collections.abc import Sequence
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


def read_sound(path: Path) -> tuple[int, Samples]:
    """The rate and the mono samples, at a peak of 1 and without the silence at either end."""
    stored, rate = soundfile.read(path, dtype="float32", always_2d=True)
    if not stored.size or not 1_000 <= rate <= 768_000:
        raise ValueError("no sound")
    samples = np.nan_to_num(stored, posinf=0, neginf=0).mean(axis=1)
    samples /= np.abs(samples).max() or 1
    heard = np.flatnonzero(np.abs(samples) > SILENCE)
    return rate, samples[heard[0] : heard[-1] + 1] if len(heard) else samples


def load_sound(path: Path, form: SoundForm, shape: Shape, new_rate: int, seconds: float) -> Samples:
    """The file in that form and shape, cut or padded to `seconds`, before scaling."""
    rate, samples = read_sound(path)
    samples = samples[: math.ceil(seconds * rate) + 1]
    resampled = _resampled(samples, new_rate / rate)
    wave = np.zeros(round(seconds * new_rate), np.float32)
    wave[: len(resampled)] = resampled[: len(wave)]
    if form == "waveform":
        return wave.reshape(shape)
    return _spectrogram(wave, new_rate, *shape[:2]).reshape(shape)


def usual_seconds(paths: Sequence[Path], form: SoundForm) -> float:
    """A length that holds nearly all of these sounds whole."""
    lengths = [len(samples) / rate for rate, samples in map(read_sound, paths)]
    return float(np.clip(np.quantile(lengths, 0.95), 0.1, LONGEST_SECONDS[form]))


def propose_sound_shape(paths: Sequence[Path], form: SoundForm) -> Shape:
    if form == "spectrogram":
        return SPECTROGRAM_SHAPE
    # A multiple of 256 survives pooling and upsampling unchanged.
    return (math.ceil(usual_seconds(paths, form) * RATES[form] / 256) * 256, 1)


def save_sound(wave: Samples, rate: int, path: Path) -> None:
    with path.open("wb") as file:
        soundfile.write(file, np.clip(wave.ravel(), -1, 1), rate, "PCM_16", format="WAV")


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
