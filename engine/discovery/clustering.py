"""k-means, and the choice of k. Clusters count as real only where the rows thin out between them.

k-means cuts any cloud into pieces, and scores such as the silhouette like skewed or correlated noise too. A valley in
the density is what a single cloud lacks, whatever its shape.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.progress import ProgressCallback

MOST_PROPOSED, _MOST_ARBITRARY = 10, 5
FEWEST_ROWS = 5
"""In a cluster, so that no centre is somebody's row."""
_STARTS, _MOST_ROUNDS = 6, 40
_DEEPEST_RIDGE = 0.7
"""A valley has at most this share of the rows that the lower of its two peaks has."""
_STANDARD_ERRORS = 3.0


@dataclass(frozen=True, eq=False)
class Clustering:
    """`apart` says for each of the `centres` whether a valley lies between it and every other."""

    centres: Array
    apart: Array
    silhouette: float


def nearest(points: Array, centres: Array) -> Array:
    return closeness(points, centres).argmax(axis=1)


def closeness(points: Array, centres: Array) -> Array:
    """Minus half the squared distances [rows, centres], but for a term that a row shares with all centres."""
    return points @ centres.T - 0.5 * np.square(centres).sum(axis=1)


def cluster(points: Array, blurred: Array, count: int | None, report: ProgressCallback) -> Clustering:
    """Without a `count`, the split in which most clusters stand apart, or else that with the best silhouette.

    Valleys are looked for among `blurred`: the same rows as the data has them, with whole steps smoothed over.
    """
    counts = [count] if count else range(2, max(min(MOST_PROPOSED, len(points) // (2 * FEWEST_ROWS)), 2) + 1)
    tried = []
    for done, each in enumerate(counts):
        report(done / len(counts))
        centres = k_means(points, each)
        labels = nearest(points, centres)
        tried.append(Clustering(centres, _stand_apart(blurred, labels, len(centres)), _silhouette(points, centres)))
    if clear := [one for one in tried if one.apart.sum() >= 2]:
        return max(clear, key=lambda one: (one.apart.sum(), -len(one.centres)))
    handy = [one for one in tried if one.apart.any() or len(one.centres) <= _MOST_ARBITRARY] or tried
    return max(handy, key=lambda one: one.silhouette)


def k_means(points: Array, count: int) -> Array:
    """The best of a few starts. Clusters of too few rows are dropped, so fewer may be left."""
    random = np.random.default_rng(0)
    ends = [_settle(points, _spread_out(points, count, random)) for _start in range(_STARTS)]
    return max(ends, key=lambda end: (len(end), closeness(points, end).max(axis=1).sum(dtype=np.float64)))


def _spread_out(points: Array, count: int, random: np.random.Generator) -> Array:
    """Greedy k-means++: each next centre is the best of a few rows, drawn by their distance from the earlier ones."""
    norms, chosen = np.square(points).sum(axis=1), [int(random.integers(len(points)))]
    gaps = np.square(points - points[chosen]).sum(axis=1)
    while len(chosen) < count and (total := np.cumsum(gaps, dtype=np.float64))[-1] > 1e-6 * len(points):
        drawn = np.searchsorted(total, random.random(4) * total[-1])
        left = np.minimum(gaps, (norms - 2 * closeness(points, points[drawn]).T).clip(0))
        best = left.sum(axis=1).argmin()
        chosen, gaps = [*chosen, int(drawn[best])], left[best]
    return points[chosen]


def _settle(points: Array, centres: Array) -> Array:
    for _round in range(_MOST_ROUNDS):
        means, sizes = _means(points, nearest(points, centres), len(centres))
        before, centres = centres, means[sizes >= min(FEWEST_ROWS, sizes.max())]
        if before.shape == centres.shape and np.square(centres - before).sum() < 1e-4:
            break
    return centres


def _means(points: Array, labels: Array, count: int) -> tuple[Array, Array]:
    members = (labels == np.arange(count)[:, None]).astype(points.dtype)
    sizes = members.sum(axis=1)
    return members @ points / np.maximum(sizes, 1)[:, None], sizes


def _silhouette(points: Array, centres: Array) -> float:
    """The simplified one, which measures distances to centres."""
    if len(centres) < 2:
        return -1.0
    squares = np.square(points).sum(axis=1)[:, None] - 2 * closeness(points, centres)
    own, next_best = np.sqrt(np.sort(squares, axis=1)[:, :2].clip(1e-12)).T
    return float(np.mean(1 - own / next_best))


def _stand_apart(points: Array, labels: Array, count: int) -> Array:
    centres, sizes = _means(points, labels, count)
    close, apart = closeness(points, centres), np.full(count, count > 1)
    for first, second in itertools.combinations(range(count), 2):
        axis, middle = centres[second] - centres[first], (centres[first] + centres[second]) / 2
        length = max(float(axis @ axis), 1e-12)
        places = (close[:, second] - close[:, first]) / length
        # Rows are chosen by where they would be at the border, or the clusters' own outlines would make a waist.
        at_border = (close - np.outer(places, centres @ axis)).argmax(axis=1)
        facing, is_own = np.isin(at_border, (first, second)), np.isin(labels, (first, second))
        if np.count_nonzero(facing & is_own) < 0.2 * np.count_nonzero(is_own):
            continue  # Other clusters lie between them.
        # Each row has pulled its own centre its way, which among many columns looks like a valley.
        for own, side in ((first, -1), (second, 1)):
            rows = points[labels == own]
            pull = ((rows - centres[own]) * (rows - middle)).sum(axis=1) / max(sizes[own] - 1, 1)
            places[labels == own] -= side * pull / length
        if not _has_valley(places[facing]):
            apart[[first, second]] = False
    return apart


def _has_valley(places: Array) -> bool:
    """Along a line with the two centres at -0.5 and 0.5."""
    ordered, stops = np.sort(places), np.linspace(-0.6, 0.6, 25)
    for reach in (0.1, 0.2):
        counts = np.searchsorted(ordered, stops + reach) - np.searchsorted(ordered, stops - reach)
        peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
        for peak, valley in zip(peaks[6:-6], counts[6:-6], strict=True):
            if valley <= _DEEPEST_RIDGE * peak and peak - valley > _STANDARD_ERRORS * math.sqrt(peak + valley):
                return True
    return False
