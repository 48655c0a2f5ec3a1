"""Arranges and paints the neurons and links of a diagram."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product, starmap

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from designer.look.theme import CENTRE, LEFT, RIGHT, SMALL, TINY, colours
from designer.widgets.pictures import image_of
from designer.widgets.teaching import drawing
from designer.widgets.teaching.drawing import LINE_HEIGHT, draw_box, line_at, number, pen, write
from engine.language import _, grouped
from engine.teaching.layers import UnitLayer, link_weights
from engine.teaching.neuron import Neuron
from engine.teaching.scene import Scene, sample_preview

MOST_SHOWN = 16
LEAST_PITCH, WIDEST_PITCH = 21, 92
TIGHTEST_PITCH = 17
"""Allowed if the whole layer then fits."""
LARGEST_NEURON = 56

MOST_LINKS = 240
"""In the whole diagram. Beyond so many, the weakest are left out."""
CLEAR_LINKS = 24
"""More than so many between two layers are drawn fainter."""
STRENGTHS = 8
MOST_LABELLED = 4
ROOM_FOR_A_NUMBER = 34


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


def draw_links(painter: QPainter, scene: Scene, columns: Mapping[str, Column], chosen: Neuron | None) -> None:
    """Width is strength within the layer. Negative links are cool and dashed."""
    pairs = [(columns[source], column) for column in columns.values() for source in column.layer.sources]
    for source, column in pairs:
        units = list(source.boxes), list(column.boxes)
        weights = None if column.layer.is_group else link_weights(scene.model, column.layer.key, *units)
        starts, ends = _ports(source, right=True), _ports(column, right=False)
        if weights is None:
            every = column.layer.mixes and not column.layer.is_group
            painter.setPen(pen(colours().disabled, 1, opacity=0.3 if every else 0.7))
            painter.drawLines(
                list(starmap(QLineF, product(starts, ends))) if every else _plain_links(source, column, columns)
            )
            continue
        weights = np.nan_to_num(weights)
        strengths = np.abs(weights) / (np.abs(weights).max() or 1)
        levels = np.ceil(strengths * STRENGTHS).clip(1).astype(int) * np.where(weights < 0, -1, 1)
        shown = strengths >= np.sort(strengths, axis=None)[-max(MOST_LINKS // len(pairs), 16) :][0]
        own = np.array([Neuron(column.layer.key, unit) == chosen for unit in column.boxes])
        _draw_lines(
            painter,
            starts,
            ends,
            levels * (shown & ~own),
            (0.4 if chosen else 0.85) * min((CLEAR_LINKS / shown.sum()) ** 0.5, 1),
        )
        _draw_lines(painter, starts, ends, levels * own, 1.0)
        has_room = len(starts) <= MOST_LABELLED and ends[0].x() - starts[0].x() > 2 * ROOM_FOR_A_NUMBER
        if own.any() and has_room and source.layer.is_flat:
            for start, weight in zip(starts, weights[:, own.argmax()].tolist(), strict=True):
                draw_tag(painter, QLineF(start, ends[own.argmax()]).pointAt(0.4), number(weight, 2))


def draw_outlines(
    painter: QPainter, scene: Scene, column: Column, chosen: Neuron | None, width: float, round_only: bool = False
) -> None:
    """All of a column that does not depend on the weights."""
    layer = column.layer
    title = f"{layer.title} · {layer.activation}" if layer.activation else layer.title
    _write_over_links(painter, column.heading, _fitting(painter, column.heading, title, layer.title))
    for unit, box in column.boxes.items():
        radius = TINY if _has_tiles(scene, column) and not round_only else box.width() / 2
        draw_box(painter, box, edge=pen(getattr(colours(), layer.role), 2.5 if box.width() > 24 else 2), radius=radius)
        if Neuron(layer.key, unit) == chosen:
            draw_box(painter, box.adjusted(-3, -3, 3, 3), edge=pen(colours().text, 1.5), radius=radius + 3)
        name, middle = layer.names[unit] if layer.names else "", box.center().y()
        if name and layer.role == "input":
            write(painter, line_at(0, middle, box.left() - SMALL), name, RIGHT, colours().text)
        elif name:
            write(
                painter, line_at(box.right() + SMALL, middle, width - box.right() - SMALL), name, LEFT, colours().text
            )
    if column.rest:
        count = layer.units - len(column.boxes)
        text = _fitting(painter, column.rest, _("+{count:,} more").format(count=count), f"+{grouped(count)}")
        _write_over_links(painter, column.rest, text, colours().accent)


def draw_faces(painter: QPainter, scene: Scene, column: Column) -> None:
    """A neuron shows its output across the map, or else for the row. A channel shows its picture."""
    layer, units, boxes = column.layer, list(column.boxes), list(column.boxes.values())
    outputs = scene.outputs[layer.key]
    preview = None if layer.is_flat else sample_preview(scene, layer)
    if preview is not None and preview.shape[-1] == layer.units:
        for box, unit in zip(boxes, units, strict=True):
            drawing.draw_pixels(painter, box, preview[..., [unit]])
    elif not layer.is_flat:
        channels = outputs[..., units].reshape(-1, outputs.shape[-2], len(units))
        for box, pixels in zip(boxes, drawing.map_colours(np.moveaxis(channels, -1, 0)), strict=True):
            drawing.draw_pixels(painter, box, pixels)
    elif scene.map:
        tiles = np.moveaxis(scene.map.tiles[layer.key][..., units], -1, 0)
        tiles = drawing.to_unit_range(tiles, layer.activation, axis=(1, 2))
        for box, tile, pixels in zip(boxes, tiles, drawing.signed_colours(tiles, 0.85), strict=True):
            if len(tile) > 1:
                painter.drawImage(box, image_of(pixels))
                continue
            draw_box(painter, box, colours().surface)
            x, y = np.linspace(box.left(), box.right(), tile.shape[1]), box.center().y() - tile[0] * box.height() * 0.35
            drawing.draw_curve(painter, x, y, pen(colours().text, 1.2))
    else:
        shares = outputs if layer.activation == "softmax" else drawing.to_unit_range(outputs, layer.activation)
        for box, unit, fill in zip(boxes, units, drawing.signed_colours(shares[units], 0.7).tolist(), strict=True):
            draw_box(painter, box, QColor(*fill).name(), radius=box.width() / 2)
            if box.width() >= ROOM_FOR_A_NUMBER:
                write(painter, box, number(float(outputs[unit]), 2), CENTRE, colours().text)


def _write_over_links(painter: QPainter, area: QRectF, text: str, colour: str = "") -> None:
    """The links of a branch pass through the labels of the others, so the text gets a patch of background."""
    spare = max(area.width() - painter.fontMetrics().horizontalAdvance(text) * drawing.SMALL_TEXT - SMALL, 0) / 2
    draw_box(painter, area.adjusted(spare, 1, -spare, -1), colours().surface)
    write(painter, area, text, CENTRE, colour)


def _fitting(painter: QPainter, area: QRectF, long: str, short: str) -> str:
    return long if painter.fontMetrics().horizontalAdvance(long) * drawing.SMALL_TEXT + TINY < area.width() else short


def _has_tiles(scene: Scene, column: Column) -> bool:
    return not column.layer.is_flat or scene.map is not None


def _plain_links(source: Column, column: Column, columns: Mapping[str, Column]) -> list[QLineF]:
    """Into a block without weights: from each unit to the one that it becomes, or else fanned out evenly."""
    starts, ends = _ports(source, right=True), _ports(column, right=False)
    widths = [columns[key].layer.units for key in column.layer.sources]
    joined = sum(widths) == column.layer.units
    if not joined and source.layer.units != column.layer.units:
        count = max(len(starts), len(ends))
        return [QLineF(starts[n * len(starts) // count], ends[n * len(ends) // count]) for n in range(count)]
    first = sum(widths[: column.layer.sources.index(source.layer.key)]) * joined
    places, elsewhere = dict(zip(column.boxes, ends, strict=True)), ends[-1] + QPointF(0, SMALL)
    return [
        QLineF(start, places.get(first + unit, elsewhere)) for unit, start in zip(source.boxes, starts, strict=True)
    ]


def _ports(column: Column, right: bool) -> list[QPointF]:
    return [QPointF(box.right() if right else box.left(), box.center().y()) for box in column.boxes.values()]


def _draw_lines(
    painter: QPainter, starts: list[QPointF], ends: list[QPointF], levels: drawing.Array, opacity: float
) -> None:
    for level in sorted(np.unique(levels[levels != 0]).tolist(), key=abs):
        strength = abs(level) / STRENGTHS
        painter.setPen(
            pen(drawing.sign_colour(level), 0.6 + 2.4 * strength**1.5, level < 0, opacity * (0.3 + 0.7 * strength))
        )
        painter.drawLines([QLineF(starts[start], ends[end]) for start, end in np.argwhere(levels == level).tolist()])


def draw_tag(painter: QPainter, at: QPointF, text: str) -> None:
    width = painter.fontMetrics().horizontalAdvance(text) + TINY
    box = QRectF(at.x() - width / 2, at.y() - SMALL, width, 2 * SMALL)
    draw_box(painter, box, colours().surface, pen(colours().border))
    write(painter, box, text, CENTRE, colours().text)
