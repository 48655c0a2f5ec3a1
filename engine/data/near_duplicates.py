"""Finds variants of one picture or sound: copies that were brightened, mirrored, turned, resized or made noisier."""

from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Array, Rows, evenly
from engine.data.split_order import connected_units
from engine.data.table import Table
from engine.readers.cells.cell_format import Kind
from engine.readers.folders import file_paths, for_each_file, kind_of_files, lacks_file

_SIDE, _SHARPENING = 16, 0.8
_SOUND_SHAPE = (32, 8, 1)
_FILES_FOR_LENGTH = 20
# Distances are one less the correlation of two thumbnails.
_ROUNDING, _CLOSE = 1e-5, 0.15
_UNRELATED_NEIGHBOUR, _RATIO = 24, 0.2
"""A variant is so much nearer than that neighbour in its class. Among look-alikes, such as digits, none is."""
_BLOCK = 1024

_thumbnails: WeakKeyDictionary[Table, dict[int, Array]] = WeakKeyDictionary()


def near_duplicates(table: Table, rows: Rows, classes: Rows) -> Rows:
    """For each row, the place of the first of its variants. Files of different classes are never variants."""
    thumbnails, are_pictures = _read_thumbnails(table, rows), kind_of_files(table) is Kind.PICTURE
    links = []
    for label in np.unique(classes):
        members = np.flatnonzero(classes == label)
        links.append(members[_close_pairs(thumbnails[members], are_pictures)])
    units = connected_units(len(rows), *np.hstack(links))
    # Look-alikes, such as tones of nearby pitches, can chain up to much of their class.
    _labels, which, class_sizes = np.unique(classes, return_inverse=True, return_counts=True)
    is_chain = np.bincount(units)[units] > np.maximum(class_sizes[which] / 3, 2)
    return np.where(is_chain, np.arange(len(rows)), units)


def _read_thumbnails(table: Table, rows: Rows) -> Array:
    """Centred and of length 1, so that brightness, contrast and loudness drop out. Each file is decoded once."""
    known = _thumbnails.setdefault(table, {})
    new = np.array([row for row in rows.tolist() if row not in known], np.int64)
    if kind_of_files(table) is Kind.PICTURE:
        from engine.readers.pictures import load_picture

        def read(path: Path) -> Array:
            return _sharpened(load_picture(path, (_SIDE, _SIDE, 1))[..., 0].astype(np.float32))
    else:
        from engine.readers.sounds import RATES, load_sound, usual_seconds

        seconds = usual_seconds(
            file_paths(table, evenly(np.flatnonzero(~lacks_file(table)), _FILES_FOR_LENGTH)), "waveform"
        )

        def read(path: Path) -> Array:
            # A root of the power, unlike its logarithm, hardly moves when faint noise is added.
            return 10 ** (load_sound(path, "spectrogram", _SOUND_SHAPE, RATES["spectrogram"], seconds) / 3)

    known.update(zip(new.tolist(), for_each_file(read, file_paths(table, new)), strict=True))
    flat = np.array([known[row].ravel() for row in rows.tolist()], np.float32)
    flat -= flat.mean(axis=1, keepdims=True)
    return np.asarray(flat / np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1e-6))


def _sharpened(levels: Array) -> Array:
    """Two shirts on a floor have the same outline, so it is the detail that must agree."""
    padded = np.pad(levels, 1, "edge")
    around = padded[2:, 1:-1] + padded[:-2, 1:-1] + padded[1:-1, 2:] + padded[1:-1, :-2]
    return np.asarray(levels - _SHARPENING * around / 4)


def _close_pairs(thumbnails: Array, are_pictures: bool) -> Rows:
    """Two rows of places. A large class is sorted by a trait that variants share, and compared block by block."""
    order = np.argsort(np.abs(thumbnails).sum(axis=1), kind="stable")
    pairs = []
    for start in range(0, len(order), _BLOCK):
        own, others = order[start : start + _BLOCK], order[max(0, start - _BLOCK) : start + 2 * _BLOCK]
        views = _turned_and_mirrored(thumbnails[own]) if are_pictures else [thumbnails[own]]
        against, alike = thumbnails[others].T, np.zeros((len(own), len(others)), np.float32)
        for view in views:
            np.maximum(alike, view @ against, out=alike)
        apart = 1 - alike
        rank = min(_UNRELATED_NEIGHBOUR, len(others) // 2)
        limit = np.minimum(_RATIO * np.partition(apart, rank, axis=1)[:, rank] - _ROUNDING, _CLOSE)
        first, second = np.nonzero(apart < limit[:, None])
        pairs.append(np.stack([own[first], others[second]]))
    return np.hstack(pairs)


def _turned_and_mirrored(thumbnails: Array) -> list[Array]:
    squares = thumbnails.reshape(-1, _SIDE, _SIDE)
    views = (np.rot90(side, turns, (1, 2)) for side in (squares, squares[:, :, ::-1]) for turns in range(4))
    return [view.reshape(len(squares), -1) for view in views]
