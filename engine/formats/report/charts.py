"""The geometry of a chart, in the coordinates of its SVG. The template draws it."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.analysis.scores import Array
from engine.numerals import round_step

WIDTH, HEIGHT = 440, 290
LEFT, TOP, RIGHT, BOTTOM = 68, 12, 420, 244


class Axis:
    """Covers `values` with about five round steps, and maps them onto the pixels from `start` to `end`."""

    def __init__(self, title: str, values: ArrayLike, start: float, end: float, whole: bool = False) -> None:
        finite = np.asarray(values, float)[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
        rough = (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1.0) / 5
        step = max(round_step(0.9 * rough), float(whole))
        first = math.floor(low / step)
        marks = np.arange(first, max(math.ceil(high / step), first + 1) + 1) * step
        self.title, self.low, self.high, self._pixels = title, marks[0], marks[-1], (start, end)
        self.ticks = list(zip(self.at(marks).tolist(), (_tick_text(mark, step) for mark in marks), strict=True))

    def at(self, values: ArrayLike) -> Array:
        return np.interp(np.asarray(values, float), (self.low, self.high), self._pixels).round(1)


class Line(NamedTuple):
    """`look` is a class of the report's style sheet."""

    name: str
    look: str
    points: str


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    opacity: float


@dataclass
class Chart:
    title: str
    caption: str
    x: Axis
    y: Axis
    lines: list[Line] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)

    def line(self, xs: ArrayLike, ys: ArrayLike, look: str, name: str = "") -> None:
        points = [f"{x:g},{y:g}" for x, y in zip(self.x.at(xs), self.y.at(ys), strict=True) if math.isfinite(x + y)]
        # A single point is drawn as a line of no length, whose round ends make a dot.
        self.lines.append(Line(name, look, " ".join(points * 2 if len(points) == 1 else points)))

    def box(self, xs: ArrayLike, ys: ArrayLike, opacity: float = 1.0) -> None:
        (left, right), (bottom, top) = self.x.at(xs).tolist(), self.y.at(ys).tolist()
        self.boxes.append(Box(left, top, round(right - left, 1), round(bottom - top, 1), round(opacity, 2)))


def across(title: str, values: ArrayLike, whole: bool = False) -> Axis:
    return Axis(title, values, LEFT, RIGHT, whole)


def up(title: str, values: ArrayLike, whole: bool = False) -> Axis:
    return Axis(title, values, BOTTOM, TOP, whole)


def _tick_text(mark: float, step: float) -> str:
    if abs(mark) >= 1e7 or step < 1e-5:
        return f"{mark:z.4g}"
    return f"{mark:z,.{max(0, -math.floor(math.log10(step)))}f}"
