"""Where each layer's neurons go in a diagram. A layer that does not fit shows a few and counts the rest."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from PySide6.QtCore import QRectF

from designer.look.theme import SMALL, TINY
from designer.widgets.teaching.drawing import LINE_HEIGHT
from engine.teaching.layers import UnitLayer

MOST_SHOWN = 16
LEAST_PITCH, WIDEST_PITCH = 21, 92
TIGHTEST_PITCH = 17
"""Allowed if the whole layer then fits."""
LARGEST_NEURON = 56


@dataclass(frozen=True)
class Column:
    """`boxes` are the places of the units on show. `rest` is that of the count of the others, if there are any."""

    layer: UnitLayer
    heading: QRectF
    boxes: dict[int, QRectF]
    rest: QRectF | None
    area: QRectF


def arrange(
    layers: Mapping[str, UnitLayer], area: QRectF, margins: tuple[float, float], firsts: Mapping[str, int]
) -> dict[str, Column]:
    """`margins` is room for the names at either side. `firsts` says how far each layer is scrolled."""
    by_depth: dict[int, list[UnitLayer | None]] = defaultdict(list)
    for layer in layers.values():
        by_depth[layer.depth].append(layer)
        # Links that pass a column by get an empty place in it.
        farthest = max((later.depth for later in layers.values() if layer.key in later.sources), default=0)
        for passed in range(layer.depth + 1, farthest):
            by_depth[passed].append(None)
    width = area.width() - sum(margins)
    largest = max(min(LARGEST_NEURON, width / len(by_depth) * 0.55, area.height() / 5.5), SMALL)
    stride = (width - largest) / (len(by_depth) - 1)
    columns = {}
    for depth, stacked in by_depth.items():
        middle, height = area.left() + margins[0] + largest / 2 + depth * stride, area.height() / len(stacked)
        reach = min(stride / 2, middle - area.left(), area.right() - middle)
        for index, placed in enumerate(stacked):
            own = QRectF(middle - reach, area.top() + index * height, 2 * reach, height)
            if placed:
                columns[placed.key] = _column(placed, own, largest, firsts.get(placed.key, 0))
    return columns


def _column(layer: UnitLayer, area: QRectF, largest: float, first: int) -> Column:
    heading = QRectF(area.left(), area.top(), area.width(), LINE_HEIGHT)
    room = area.adjusted(0, LINE_HEIGHT + TINY, 0, 0)
    count = min(layer.units, MOST_SHOWN, max(int(room.height() // LEAST_PITCH), 1))
    if layer.units <= min(room.height() // TIGHTEST_PITCH, MOST_SHOWN):
        count = layer.units
    rest = None
    if count < layer.units:
        room.setBottom(room.bottom() - LINE_HEIGHT)
        count = min(count, max(int(room.height() // LEAST_PITCH), 1))
    pitch = min(room.height() / count, WIDEST_PITCH, largest * 1.7)
    size = max(min(pitch - TINY - 1, pitch * 0.84, largest), TINY)
    top = room.center().y() - pitch * count / 2
    units = [layer.order[(first + place) % layer.units if count < layer.units else place] for place in range(count)]
    boxes = {
        unit: QRectF(room.center().x() - size / 2, top + place * pitch + (pitch - size) / 2, size, size)
        for place, unit in enumerate(units)
    }
    if count < layer.units:
        rest = QRectF(area.left(), top + pitch * count, area.width(), LINE_HEIGHT)
    return Column(layer, heading, boxes, rest, area)
