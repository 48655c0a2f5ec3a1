"""Generated points to learn from, and their form as a table."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.data.choices import DataSettings, Task
from engine.language import N_
from engine.readers.cells.cell_format import Kind

Points = NDArray[np.float64]
"""A row for each point: x1, x2 and a class, or else x and y."""

CLASS_COLUMNS, CURVE_COLUMNS = ("x1", "x2", "class"), ("x", "y")
CLASSES = 3
FEWEST_POINTS, MOST_POINTS = 4, 1000
WIDE, AROUND_CORNERS = (-3.0, 3.0), (-0.5, 1.5)


@dataclass(frozen=True)
class Toy:
    """`shape` lays out so many clean points, which lie within `window`. Full noise has the deviation `spread`."""

    title: str
    shape: Callable[[int], Points]
    window: tuple[float, float] = WIDE
    spread: float = 1.0
    size: int = 300
    noise: float = 0.15

    def points(self, size: int | None = None, noise: float | None = None, seed: int = 0) -> Points:
        points = self.shape(size or self.size)
        deviation = self.spread * (self.noise if noise is None else noise)
        shaken = points[:, :2] if points.shape[1] == len(CLASS_COLUMNS) else points[:, 1:]
        shaken += np.random.default_rng(seed).normal(0, deviation, shaken.shape)
        return points.round(3)


def _gate(size: int, rule: np.ufunc) -> Points:
    first, second = np.arange(size) // 2 % 2, np.arange(size) % 2
    return np.column_stack([first, second, rule(first, second)]).astype(np.float64)


def _two_arms(size: int) -> tuple[Points, Points]:
    """Each point's class, and how far along that class's arm it lies, from 0 to 1."""
    return np.arange(size, dtype=np.float64) % 2, np.arange(size) // 2 / ((size - 1) // 2)


def _around(radius: Points, angle: Points, classes: Points) -> Points:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), classes])


def _circles(size: int) -> Points:
    classes, along = _two_arms(size)
    return _around(2.1 - 1.3 * classes, 2 * np.pi * along * (1 - 2 / size), classes)


def _moons(size: int) -> Points:
    classes, along = _two_arms(size)
    side = 1 - 2 * classes
    angle = np.pi * along
    return np.column_stack([side * (1.6 * np.cos(angle) - 0.8), side * (1.8 * np.sin(angle) - 0.45), classes])


def _spirals(size: int) -> Points:
    classes, along = _two_arms(size)
    turned = along**0.7
    return _around(0.25 + 2.4 * turned, 3 * np.pi * turned + np.pi * classes, classes)


def _sine(size: int) -> Points:
    x = np.linspace(-2.8, 2.8, size)
    return np.column_stack([x, 1.5 * np.sin(1.6 * x)])


TOYS = {
    "and": Toy(N_("AND"), lambda size: _gate(size, np.bitwise_and), AROUND_CORNERS, 0.5, size=4, noise=0),
    "xor": Toy(N_("XOR"), lambda size: _gate(size, np.bitwise_xor), AROUND_CORNERS, 0.5, size=4, noise=0),
    "circles": Toy(N_("Circles"), _circles),
    "moons": Toy(N_("Moons"), _moons),
    "spirals": Toy(N_("Spirals"), _spirals, spread=0.5, size=400),
    "sine": Toy(N_("Sine"), _sine, size=200),
}


def columns_of(points: Points) -> tuple[str, ...]:
    return CLASS_COLUMNS if points.shape[1] == len(CLASS_COLUMNS) else CURVE_COLUMNS


def as_text(points: Points) -> str:
    lines = (",".join(f"{value + 0.0:g}" for value in point) for point in points.round(3))
    return "\n".join([",".join(columns_of(points)), *lines]) + "\n"


def from_text(text: str) -> Points | None:
    """The points of a text that `as_text` could have written, and None for any other table."""
    header, _end, body = text.partition("\n")
    columns = tuple(header.split(","))
    if columns not in (CLASS_COLUMNS, CURVE_COLUMNS) or body.count("\n") > MOST_POINTS:
        return None
    try:
        points = np.array([line.split(",") for line in body.splitlines()], np.float64)
    except ValueError:
        return None
    if points.shape[1:] != (len(columns),) or not np.isfinite(points).all():
        return None
    # Painting writes the whole table anew, so it must lose no digit.
    return points if np.isin(points[:, 2:], range(CLASSES)).all() and as_text(points) == text else None


def data_settings_for(points: Points) -> DataSettings:
    """Nothing is left to guessing, as a few points could pass for categories, identifiers or copies of the target."""
    *inputs, target = columns = columns_of(points)
    task = Task.CLASSIFICATION if columns == CLASS_COLUMNS else Task.REGRESSION
    return DataSettings(targets=(target,), task=task, included=tuple(inputs), kinds=dict.fromkeys(columns, Kind.NUMBER))


def window_of(points: Points) -> tuple[float, float]:
    """The range of both axes for points of unknown origin."""
    places = points[:, :2]
    if len(points) >= FEWEST_POINTS and AROUND_CORNERS[0] <= places.min() and places.max() <= AROUND_CORNERS[1]:
        return AROUND_CORNERS
    return min(float(places.min(initial=0)) * 1.05, WIDE[0]), max(float(places.max(initial=0)) * 1.05, WIDE[1])
