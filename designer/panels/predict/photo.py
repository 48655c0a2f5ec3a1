"""One photo, large, with the heat map of where the network looked and a bar for each class."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter

from designer.look.theme import CENTRE, RIGHT, colours
from designer.widgets.pictures import image_of
from designer.widgets.teaching.drawing import LINE_HEIGHT, Drawing, draw_box, draw_probabilities, line_at, pen, write
from engine.arrays import Array
from engine.readers.pictures import LARGEST_KEPT_SIDE

_HEAT_SIDE = 192
_STOPS = (0, 0.25, 0.6, 1)
_SHADES = ((8, 8, 40, 130), (70, 10, 110, 95), (235, 70, 40, 105), (255, 235, 90, 135))
"""Red, green, blue and opacity at each stop. Cold places are dimmed, so it reads in grey too."""
_MOST_BARS = 12


class Answer(NamedTuple):
    """`values` has one number for each of `names`. They are probabilities unless `texts` spells them."""

    names: tuple[str, ...]
    values: Array
    texts: tuple[str, ...] = ()


class Photo(Drawing):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setMinimumSize(160, 120)
        self.picture: QImage | None = None
        self.heat: Array | None = None
        self._shades, self._seen, self._note = QImage(), (1.0, 1.0), ""

    def show_picture(self, pixels: Array | None, seen: tuple[float, float] = (1, 1), note: str = "") -> None:
        """`seen` is the share of its height and width that the network gets. `note` stands in for a missing picture."""
        self.picture, self._seen, self._note = None if pixels is None else image_of(pixels), seen, note
        self.show_heat(None)

    def show_heat(self, heat: Array | None) -> None:
        self.heat, self._shades = heat, QImage() if heat is None else _shaded(heat)
        self.update()

    def draw(self, painter: QPainter) -> None:
        if self.picture is None:
            write(painter, QRectF(self.rect()), self._note, CENTRE)
            return
        area = QRectF(0, 0, *self.picture.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio).toTuple())
        area.moveCenter(QRectF(self.rect()).center())
        # A small drawing keeps its square pixels.
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.picture.width() > LARGEST_KEPT_SIDE)
        painter.drawImage(area, self.picture)
        if self.heat is not None:
            seen = QRectF(0, 0, area.width() * self._seen[1], area.height() * self._seen[0])
            seen.moveCenter(area.center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(seen, self._shades)
            if seen != area:
                draw_box(painter, seen, edge=pen("#ffffff", dashed=True, opacity=0.8), radius=0)


class AnswerBars(Drawing):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.answer: Answer | None = None

    def sizeHint(self) -> QSize:
        return QSize(240, 120)

    def show_answer(self, answer: Answer | None) -> None:
        self.answer = answer
        texts = answer.texts or [f"{share:.0%}" for share in answer.values] if answer else []
        places = np.argsort(-answer.values)[:_MOST_BARS] if answer else ()
        self.setAccessibleDescription(", ".join(f"{answer.names[at]} {texts[at]}" for at in places if answer))
        self.update()

    def draw(self, painter: QPainter) -> None:
        if (answer := self.answer) is None:
            return
        order = np.argsort(-answer.values, kind="stable")[:_MOST_BARS]
        if not answer.texts:
            draw_probabilities(painter, QRectF(self.rect()), [answer.names[at] for at in order], answer.values[order])
            return
        for line, place in enumerate(np.sort(order[: max(self.height() // LINE_HEIGHT, 1)])):
            half = line_at(0, (line + 0.5) * LINE_HEIGHT, self.width() / 2)
            write(painter, half, answer.names[place])
            write(painter, half.translated(half.width(), 0), answer.texts[place], RIGHT, colours().text)


def _shaded(heat: Array) -> QImage:
    """The heat is enlarged before it is coloured, or the colours between two patches would be off the scale."""
    down, across = (_enlarging(size) for size in heat.shape)
    large = down @ heat @ across.T
    large /= large.max() or 1
    pixels = np.stack([np.interp(large, _STOPS, channel) for channel in np.transpose(_SHADES)], axis=-1)
    content = pixels.astype(np.uint8).tobytes()
    return QImage(content, _HEAT_SIDE, _HEAT_SIDE, QImage.Format.Format_RGBA8888).copy()


def _enlarging(size: int) -> Array:
    """[_HEAT_SIDE, size]: Gaussian shares of the nearest patches."""
    centres = (np.arange(_HEAT_SIDE) + 0.5) * size / _HEAT_SIDE - 0.5
    shares = np.exp(-1.5 * (centres[:, None] - np.arange(size)) ** 2)
    return shares / shares.sum(axis=1, keepdims=True)
