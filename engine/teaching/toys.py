"""Generated points to learn from, and their form as a table."""

from collections.abc import Callable, Collection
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

Formula = Callable[..., Points]
_OF_TWO: dict[str, Formula] = {
    "x1²": lambda x1, x2: x1**2,
    "x2²": lambda x1, x2: x2**2,
    "x1·x2": np.multiply,
    "sin x1": lambda x1, x2: np.sin(x1),
    "sin x2": lambda x1, x2: np.sin(x2),
}
_OF_ONE: dict[str, Formula] = {"x²": np.square, "sin x": np.sin}
EXTRA_FEATURES: dict[tuple[str, ...], dict[str, Formula]] = {CLASS_COLUMNS[:-1]: _OF_TWO, CURVE_COLUMNS[:-1]: _OF_ONE}
"""The columns that can be worked out from a point's inputs, and given to the network beside them."""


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


def formulas_of(points: Points, features: Collection[str]) -> dict[str, Formula]:
    """Those of the extra `features` that such points can have."""
    return {name: formula for name, formula in EXTRA_FEATURES[columns_of(points)[:-1]].items() if name in features}


def as_text(points: Points, features: Collection[str] = ()) -> str:
    *inputs, target = columns_of(points)
    points, formulas = points.round(3), formulas_of(points, features)
    extras = (formula(*points[:, :-1].T).round(3) for formula in formulas.values())
    rows = np.column_stack([points[:, :-1], *extras, points[:, -1]])
    lines = (",".join(f"{value + 0.0:g}" for value in row) for row in rows)
    return "\n".join([",".join([*inputs, *formulas, target]), *lines]) + "\n"


def features_in(text: str) -> list[str]:
    """The extra features that a table's header names."""
    header = text.partition("\n")[0].split(",")
    return [name for formulas in EXTRA_FEATURES.values() for name in formulas if name in header]


def from_text(text: str) -> Points | None:
    """The points of a text that `as_text` could have written, and None for any other table."""
    header, _end, body = text.partition("\n")
    names, features = header.split(","), features_in(text)
    columns = tuple(name for name in names if name not in features)
    if columns not in (CLASS_COLUMNS, CURVE_COLUMNS) or body.count("\n") > MOST_POINTS:
        return None
    try:
        rows = np.array([line.split(",") for line in body.splitlines()], np.float64)
    except ValueError:
        return None
    if rows.shape[1:] != (len(names),) or not np.isfinite(rows).all():
        return None
    points = rows[:, [names.index(name) for name in columns]]
    # Painting writes the whole table anew, so it must lose no digit.
    return points if np.isin(points[:, 2:], range(CLASSES)).all() and as_text(points, features) == text else None


def data_settings_for(points: Points, features: Collection[str] = ()) -> DataSettings:
    """Nothing is left to guessing, as a few points could pass for categories, identifiers or copies of the target."""
    *inputs, target = columns_of(points)
    task = Task.CLASSIFICATION if columns_of(points) == CLASS_COLUMNS else Task.REGRESSION
    included = (*inputs, *formulas_of(points, features))
    kinds = dict.fromkeys((*included, target), Kind.NUMBER)
    return DataSettings(targets=(target,), task=task, included=included, kinds=kinds)


def window_of(points: Points) -> tuple[float, float]:
    """The range of both axes for points of unknown origin."""
    places = points[:, :2]
    if len(points) >= FEWEST_POINTS and AROUND_CORNERS[0] <= places.min() and places.max() <= AROUND_CORNERS[1]:
        return AROUND_CORNERS
    return min(float(places.min(initial=0)) * 1.05, WIDE[0]), max(float(places.max(initial=0)) * 1.05, WIDE[1])
