"""The chosen picture or sound on its way through the network: each block's output, and each convolution's filters."""

import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from designer.look.theme import CENTRE, LARGE, TINY, colours
from designer.widgets.teaching import drawing
from designer.widgets.teaching.drawing import LINE_HEIGHT, Array, Drawing, draw_box, draw_probabilities, pen, write
from engine.blocks.base import shape_text
from engine.encoders.previews import is_pictured
from engine.language import _
from engine.teaching.layers import UnitLayer
from engine.teaching.neuron import Neuron
from engine.teaching.scene import Scene, sample_preview

MOST_TILES, VECTOR_HEIGHT = 36, 64
NARROWEST_GROUP, LARGEST_TILE = 110, 220


class Group(NamedTuple):
    """`tiles` are uint8 [tiles, lines, columns, channels]. Without them, the group is the classes' probabilities."""

    title: str
    detail: str
    colour: str
    tiles: Array | None


def has_pictures(scene: Scene) -> bool:
    schema, is_flat = scene.model.schema, all(layer.is_flat for layer in scene.layers.values())
    return is_pictured(schema) or not (is_flat or schema.text_names)


class PicturesView(Drawing):
    chosen: Neuron | None = None

    def __init__(self) -> None:
        super().__init__(_("Pictures"))
        self.scene: Scene | None = None
        self._made: tuple[object, list[Group]] = None, []

    def show_scene(self, scene: Scene) -> None:
        self.scene = scene
        self.setMinimumSize(len(self._kept_groups()) * NARROWEST_GROUP, 130)
        self.update()

    def groups(self) -> list[Group]:
        scene = self.scene
        return [group for layer in scene.shown.values() for group in _groups_of(scene, layer)] if scene else []

    def _kept_groups(self) -> list[Group]:
        """Scrolling and resizing paint them again, but only a new scene or theme changes them."""
        if self._made[0] != (wanted := (self.scene, self.chosen, colours())):
            self._made = wanted, self.groups()
        return self._made[1]

    def draw(self, painter: QPainter) -> None:
        groups = self._kept_groups()
        for index, group in enumerate(groups):
            width = (self.width() + LARGE) / len(groups)
            line = QRectF(index * width, 0, width - LARGE, LINE_HEIGHT)
            write(painter, line, group.title, CENTRE, heading=True)
            write(painter, line.translated(0, LINE_HEIGHT - 2), group.detail, CENTRE)
            area = QRectF(line.left(), 2 * LINE_HEIGHT + 2, line.width(), self.height() - 2 * LINE_HEIGHT - TINY)
            if group.tiles is not None:
                _draw_tiles(painter, area, group.tiles, group.colour)
            elif self.scene:
                draw_probabilities(painter, area, self.scene.model.schema.classes, self.scene.answers)


class ChannelView(PicturesView):
    """One channel of one block, beside its filter."""

    def groups(self) -> list[Group]:
        if not (self.scene and self.chosen):
            return []
        (block, unit), layer = self.chosen, self.scene.layers[self.chosen.block]
        output = _tiles(self.scene.outputs[block][..., [unit]])
        groups = [Group(_("Result"), shape_text(layer.shape[:-1]), getattr(colours(), layer.role), output)]
        if (filters := _filters_of(self.scene, layer)) is not None:
            bias = _("bias {value}").format(value=drawing.number(self.scene.model.weights[block]["bias"][unit], 3))
            groups.insert(0, Group(_("Filter"), bias, colours().border, _tiles(filters[..., unit])))
        return groups


def _filters_of(scene: Scene, layer: UnitLayer) -> Array | None:
    """[*window, arriving channels, filters]"""
    weights = scene.model.weights.get(layer.key, {}).get("weights")
    has_neurons = scene.model.network.nodes[layer.key].block.has_neurons
    return weights if has_neurons and not layer.is_group and weights is not None and weights.ndim > 2 else None


def _groups_of(scene: Scene, layer: UnitLayer) -> list[Group]:
    model, outputs = scene.model, scene.outputs[layer.key]
    colour, size = getattr(colours(), layer.role), shape_text(layer.shape)
    if layer.role == "output" and model.schema.classes:
        return [Group(layer.title, layer.activation, colour, None)]
    if (preview := sample_preview(scene, layer)) is not None:
        return [Group(layer.title, size, colour, preview[None])]
    if changed := scene.changed.get(layer.key):
        is_random = model.network.nodes[layer.key].block.is_random
        return [Group(layer.title, _("while training") if is_random else size, colour, np.array(changed))]
    groups = [Group(layer.title, _counted(size, layer), colour, _tiles(outputs))]
    if (filters := _filters_of(scene, layer)) is not None:
        # A filter has a slice for each arriving channel, and shows their mean.
        detail = _counted(shape_text(filters.shape[:-1]), layer)
        groups.insert(0, Group(_("Filters"), detail, colours().border, _tiles(filters.mean(axis=-2))))
    return groups


def _counted(size: str, layer: UnitLayer) -> str:
    cut = len(layer.shape) == 3 and layer.units > MOST_TILES
    return _("{size}, first {count}").format(size=size, count=MOST_TILES) if cut else size


def _tiles(values: Array) -> Array:
    """A picture has a tile for each channel, a sound a line for each, and a vector stands in columns."""
    if values.ndim == 3:
        # Many tiles are small, so they need few pixels.
        step = math.ceil(max(values.shape[:2]) * math.isqrt(min(values.shape[2], MOST_TILES)) / (1.5 * LARGEST_TILE))
        tiles = np.moveaxis(values[::step, ::step, :MOST_TILES], -1, 0)
    elif values.ndim == 2:
        tiles = values[:: math.ceil(len(values) / LARGEST_TILE)].T[None]
    else:
        columns = math.ceil(len(values) / max(VECTOR_HEIGHT, math.sqrt(len(values))))
        tiles = np.pad(values, (0, -len(values) % columns)).reshape(columns, -1).T[None]
    return drawing.map_colours(tiles)


def _draw_tiles(painter: QPainter, area: QRectF, tiles: Array, colour: str) -> None:
    def pitch_in(columns: int) -> float:
        return min(area.width() / columns, area.height() / math.ceil(len(tiles) / columns), LARGEST_TILE)

    columns = max(range(1, len(tiles) + 1), key=pitch_in)
    pitch, aspect = pitch_in(columns), tiles.shape[2] / tiles.shape[1]
    box = QRectF(0, 0, (pitch - TINY) * min(max(aspect, 0.2), 1), (pitch - TINY) / min(max(aspect, 1), 2))
    left = area.center().x() - pitch * columns / 2
    top = area.top() + min((area.height() - pitch * math.ceil(len(tiles) / columns)) / 2, LARGE)
    for index, pixels in enumerate(tiles):
        line, place = divmod(index, columns)
        box.moveCenter(QPointF(left + (place + 0.5) * pitch, top + (line + 0.5) * pitch))
        drawing.draw_pixels(painter, box, pixels)
        draw_box(painter, box, edge=pen(colour, 1.5 if len(tiles) > 1 else 2.5), radius=2)
