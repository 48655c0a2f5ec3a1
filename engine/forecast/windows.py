"""Turns the past of a series into what Input gives, and Output's numbers into a forecast.

A window is scaled by its own past alone: its size, the effects of known columns, its seasons and its level are taken
out, and what is left is divided by its spread. An Output of zero therefore means "as before".

Exported scripts carry this file whole, so it needs only NumPy. The ONNX export runs it on symbolic arrays, so it uses
only the operations that `exporters/onnx_arrays.py` knows, and branches only on the settings.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

Array = Any
"""[windows, steps], or [windows, 1] for one number of each window."""

TINY = 1e-9
LOG_FLOOR = 0.02
"""Added to values that average 1, so that a rare zero has a logarithm."""
SOFT_LIMIT = 6.0
YEAR_DAYS = 365.25


@dataclass(frozen=True)
class Window:
    """`context` steps of the past are read, and the last `length` of them are shown to the network.

    `memory` is the weight of a season's cycle beside the next one's, and `smoothing` that of the latest step in the
    level. The horizon keeps the share `persistence` of that level's distance from a longer one. Each step adds the
    share `drift` of the past's slope. Each known column is divided by its entry of `sizes`, and has one of `effects`.
    A season loses `shrinkage` times the share of it that noise could explain.
    """

    horizon: int
    length: int
    context: int
    seasons: tuple[int, ...] = ()
    logarithm: bool = False
    nonnegative: bool = False
    memory: float = 0.75
    shrinkage: float = 2.0
    smoothing: float = 0.4
    persistence: float = 1.0
    drift: float = 0.5
    effects: tuple[float, ...] = ()
    sizes: tuple[float, ...] = ()
    yearly: bool = False
    """Whether the network is told the time of year."""

    @property
    def channels(self) -> int:
        return 1 + 2 * bool(self.seasons) + len(self.effects) + 2 * self.yearly


class Scale(NamedTuple):
    """Output's y stands for (base + y * spread), or its exponential, times `unit`."""

    base: Array
    spread: Array
    unit: Array


class Margins(NamedTuple):
    """How far a range reaches below and above Output's numbers, for each step ahead.

    Each of `ramps` has a start, an end and a weight. Their weighted sum over the logarithm of a window's spread is the
    logarithm of how much further its range reaches.
    """

    low: list[float]
    high: list[float]
    ramps: list[tuple[float, float, float]]


class Parts(NamedTuple):
    """`adjusted` is the past without what `pattern` holds: the seasons and the known effects, of past and future."""

    adjusted: Array
    pattern: Array
    seen: Array
    unit: Array
    known: list[Array]


def prepare(window: Window, past: Array, known: Sequence[Array], days: Array) -> tuple[Array, Scale]:
    """Input's [windows, length, channels], and the scale. NaN marks a gap, and pads a short past at its start.

    `past` has `context` steps, and each of `known` has `horizon` more. `days` dates the first step ahead.
    """
    parts = decompose(window, past, known)
    base, level = extrapolate(window, parts)
    scale = Scale(base, _spread(window, parts), parts.unit)
    context, length, horizon = window.context, window.length, window.horizon
    rest = (parts.adjusted - level) * parts.seen / scale.spread
    shown = np.arange(context - length, context)
    # All channels but the first run `horizon` steps later, so that they end with the steps to forecast.
    channels = [rest[:, shown]]
    if window.seasons:
        season = window.seasons[-1]
        earlier = shown + horizon - season * np.maximum((shown + horizon - context) // season + 1, 1)
        channels += [parts.pattern[:, shown + horizon] / scale.spread / 4, rest[:, np.maximum(earlier, 0)] / 2]
    channels += [column[:, shown + horizon] for column in parts.known]
    if window.yearly:
        angles = days * (2 * np.pi / YEAR_DAYS) + np.zeros(length)
        channels += [np.sin(angles) / np.sqrt(length / 4), np.sin(angles + np.pi / 2) / np.sqrt(length / 4)]
    features = np.stack(channels, axis=2)
    return features / np.sqrt(1 + features * features / SOFT_LIMIT**2), scale


def restore(window: Window, scale: Scale, outputs: Array) -> Array:
    """Output's [windows, horizon] in the target's own units."""
    values = scale.base + outputs * scale.spread
    values = (np.exp(np.minimum(values, 30)) - LOG_FLOOR if window.logarithm else values) * scale.unit
    return np.maximum(values, 0) if window.nonnegative else values


def range_ends(window: Window, scale: Scale, outputs: Array, margins: Margins) -> tuple[Array, Array]:
    """The low and the high ends, in the target's own units."""
    level, logs = np.log(scale.spread), 0 * scale.spread
    for start, end, weight in margins.ramps:
        logs = logs + weight * np.minimum(np.maximum((level - start) / (end - start), 0), 1)
    low, high = (outputs + np.exp(logs) * np.array(margin) for margin in (margins.low, margins.high))
    return restore(window, scale, low), restore(window, scale, high)


def outputs_for(window: Window, scale: Scale, future: Array) -> Array:
    """What Output should give for these true values."""
    return (_transformed(window, future / scale.unit) - scale.base) / scale.spread


def decompose(window: Window, past: Array, known: Sequence[Array]) -> Parts:
    context = window.context
    seen, past = _without_gaps(past)
    unit = _mean(np.abs(past), seen)
    unit = np.where(unit > 0, unit, TINY)
    adjusted = _transformed(window, past / unit)
    pattern, centred = 0 * unit + np.zeros(context + window.horizon), []
    for effect, size, column in zip(window.effects, window.sizes, known, strict=True):
        # A value that nobody supplied counts as the usual one.
        given, column = _without_gaps(column)
        centred.append((column - _mean(column[:, :context], given[:, :context])) * given / size)
        pattern = pattern + effect * centred[-1]
    adjusted = adjusted - pattern[:, :context]
    for season in window.seasons:
        phases = (np.arange(context + window.horizon) - context) % season
        profile = _profile(adjusted, seen, season, window)[:, phases]
        adjusted, pattern = adjusted - profile[:, :context], pattern + profile
    return Parts(adjusted, pattern, seen, unit, centred)


def extrapolate(window: Window, parts: Parts) -> tuple[Array, Array]:
    """The level, the slope and the pattern carried on over the horizon; and the level alone."""
    adjusted, seen, context = parts.adjusted, parts.seen, window.context
    ages, ahead = np.arange(context)[::-1], np.arange(1, window.horizon + 1)
    slope = window.drift * _slope(adjusted, seen * np.exp(-ages / (4 * window.length)), ages)
    levelled = adjusted + slope * ages
    level = _mean(levelled, seen * ((1 - window.smoothing) ** ages + TINY))
    longer = _mean(levelled, seen * (np.exp(-ages / (window.length / 2)) + TINY))
    base = (
        longer
        + (level - longer) * window.persistence ** (ahead / window.horizon)
        + slope * ahead
        + parts.pattern[:, context:]
    )
    return base, level


def _spread(window: Window, parts: Parts) -> Array:
    """The usual change over one step and over half a horizon."""
    adjusted, seen, context = parts.adjusted, parts.seen, window.context
    fading = seen * np.exp(-np.arange(context)[::-1] / (2 * window.length))
    changes = [
        _mean(np.abs(adjusted[:, lag:] - adjusted[:, :-lag]), fading[:, lag:] * seen[:, :-lag])
        for lag in (1, min(window.horizon // 2 + 1, context - 1))
    ]
    # A few steps say little about the spread, and a flat past must not make it zero.
    return (changes[0] + changes[1]) / 2 + 0.1 / (1 + _sum(seen)) ** 2


def _profile(values: Array, seen: Array, season: int, window: Window) -> Array:
    """[windows, season], beginning with the first step ahead. Recent cycles count most, and noise shrinks it."""
    context = window.context
    cycles = min(-(-context // season), 16)
    places = context - season * np.arange(1, cycles + 1)[:, None] + np.arange(season)
    fading = window.memory ** np.arange(cycles)[:, None] * (places >= 0)
    places, ages = np.maximum(places, 0), np.arange(context)[::-1]
    slope = _mean(values[:, season:] - values[:, :-season], seen[:, season:] * seen[:, :-season]) / season
    values = values + slope * ages
    trend, covered = _moving_average(values, seen, season)
    weights = (seen * (covered * covered + 0.01))[:, places] * fading
    departures = (values - trend)[:, places]
    totals = np.sum(weights, axis=1) + TINY
    profile = np.sum(weights * departures, axis=1) / totals
    # The variance of a weighted mean, from the scatter between cycles.
    shares = np.sum(weights * weights, axis=1) / (totals * totals)
    scatter = np.sum(weights * departures * departures, axis=1) - totals * profile * profile
    freedom = _sum(totals * (1 - shares))
    profile = profile - _sum(profile) / season
    power = _sum(profile * profile) / season
    noise = (_sum(scatter) + 0.05 * power) / (freedom + 0.1) * _sum(shares) * (window.shrinkage / season)
    if season < 10:
        return _shrunk(profile, noise)
    # Neighbouring phases are alike, so the smooth part of a profile is surer than the rest.
    reach = max(season // 40, 1)
    offsets = np.arange(-reach, reach + 1)[:, None]
    kernel = (reach + 1 - np.abs(offsets)) / (reach + 1) ** 2
    smooth = np.sum(profile[:, (np.arange(season) + offsets) % season] * kernel, axis=1)
    kept = float(np.sum(kernel * kernel))
    return _shrunk(smooth, noise * kept) + _shrunk(profile - smooth, noise * (1 + kept - 2 / (reach + 1)))


def _shrunk(profile: Array, noise: Array) -> Array:
    """Less the share that noise could explain. A phase that stands out, such as Christmas, keeps more."""
    squares = profile * profile
    power = (_sum(squares) / profile.shape[1] + squares) / 2
    return profile * np.maximum(1 - noise / (power + TINY**2), 0)


def _moving_average(values: Array, seen: Array, span: int) -> tuple[Array, Array]:
    """Centred, but kept inside the context, and the share of each span that has values."""
    context = values.shape[1]
    lows = np.clip(np.arange(context) - span // 2, 0, context - span)
    sums, counts = (
        np.concatenate([0 * each[:, :1], np.cumsum(each, axis=1)], axis=1) for each in (values * seen, seen)
    )
    count = counts[:, lows + span] - counts[:, lows]
    return (sums[:, lows + span] - sums[:, lows]) / (count + TINY), count / span


def _slope(values: Array, weights: Array, ages: Array) -> Array:
    """Of the weighted line through the values. That of a few points is held back."""
    before = _mean(0 * weights + ages, weights) - ages
    return _sum(weights * before * values) / (_sum(weights * before * before) + 10)


def _transformed(window: Window, values: Array) -> Array:
    return np.log(np.maximum(values, 0) + LOG_FLOOR) if window.logarithm else values


def _without_gaps(values: Array) -> tuple[Array, Array]:
    gaps = np.isnan(values)
    return np.where(gaps, 0.0, 1.0), np.where(gaps, 0.0, values)


def _sum(values: Array) -> Array:
    return np.sum(values, axis=1, keepdims=True)


def _mean(values: Array, weights: Array) -> Array:
    return _sum(values * weights) / (_sum(weights) + TINY**2)
