"""The colours and marks of the teaching views: warm is positive, cool is negative, and each class has a shape."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QWidget

from designer.look.theme import LEFT, RIGHT, SMALL, colours, series_colour, theme
from designer.widgets.pictures import image_of
from engine.formatting import number_text, round_step, tick_text

Array = NDArray[Any]
Align = Qt.AlignmentFlag
LINE_HEIGHT = 18
SMALL_TEXT = 0.88
CORNERS = (((-1, -1), (1, -1), (1, 1), (-1, 1)), ((0, -1.35), (1.25, 0.95), (-1.25, 0.95)))

LEAST_PITCH, WIDEST_PITCH = 14, 44
PERCENT_WIDTH = 36


class Drawing(QWidget):
    """A view that paints itself in `draw`, and follows the theme."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        theme.changed.connect(self._restyle)

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter, np.errstate(all="ignore"):
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            self.draw(painter)

    def _restyle(self) -> None:
        self.update()


def sign_colour(value: float) -> str:
    return colours().series[int(value >= 0)]


def class_styles(classes: Sequence[str]) -> list[int]:
    """Classes named by digits keep their colour and shape whichever others there are."""
    digits = all(len(name) == 1 and name.isdecimal() for name in classes)
    return [int(name) if digits else index for index, name in enumerate(classes)]


def rgb(colour: str) -> Array:
    parsed = QColor(colour)
    return np.array([parsed.red(), parsed.green(), parsed.blue()], np.float32)


def tinted(tints: Array, shares: Array, background: str = "") -> Array:
    """uint8 colours: each of `tints` mixed into the background by its share."""
    ground = rgb(background or colours().surface)
    return (ground + (tints - ground) * np.nan_to_num(shares).clip(0, 1)[..., None]).astype(np.uint8)


def signed_colours(values: Array, strength: float = 1.0, background: str = "") -> Array:
    """For values from -1 to 1."""
    tints = np.where(values[..., None] >= 0, rgb(sign_colour(1)), rgb(sign_colour(-1)))
    return tinted(tints, np.abs(values).clip(0, 1) * strength, background)


def map_colours(maps: Array) -> Array:
    """For feature maps, [maps, lines, columns]. Most of their values are small, so weak ones are brought out."""
    shares = to_unit_range(maps, "", axis=(1, 2))
    return signed_colours(
        np.sign(shares) * np.abs(shares) ** 0.7, background=colours().border if colours().dark else ""
    )


def to_unit_range(values: Array, activation: str, axis: int | tuple[int, ...] | None = None) -> Array:
    """Outputs as -1 to 1. A probability is centred on one half, and an unbounded output is scaled by its largest."""
    values = np.nan_to_num(values)
    if activation in ("sigmoid", "softmax"):
        return values * 2 - 1
    if activation in ("tanh", "sign"):
        return values
    # One that is tiny beside the others stays pale.
    return values / np.maximum(np.abs(values).max(axis=axis, keepdims=True), np.abs(values).max() / 4 + 1e-9)


def draw_pixels(painter: QPainter, area: QRectF, pixels: Array) -> None:
    """With sharp edges, since each pixel is a number."""
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
    painter.drawImage(area, image_of(pixels))
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)


def pen(colour: str, width: float = 1.0, dashed: bool = False, opacity: float = 1.0) -> QPen:
    ink = QColor(colour)
    ink.setAlphaF(opacity)
    made = QPen(ink, width, c=Qt.PenCapStyle.FlatCap)
    if dashed:
        made.setDashPattern([7 / width, 3 / width])
    return made


def draw_box(painter: QPainter, area: QRectF, fill: str = "", edge: QPen | None = None, radius: float = 4) -> None:
    painter.setPen(edge or Qt.PenStyle.NoPen)
    painter.setBrush(QColor(fill) if fill else Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(area, radius, radius)


def draw_curve(painter: QPainter, x: Array, y: Array, ink: QPen) -> None:
    painter.setPen(ink)
    places = zip(x.tolist(), np.nan_to_num(y).clip(-1e4, 1e4).tolist(), strict=True)
    painter.drawPolyline([QPointF(*place) for place in places])


def draw_mark(painter: QPainter, at: QPointF, style: int, radius: float, hollow: bool = False, fill: str = "") -> None:
    colour, ground = fill or series_colour(style), colours().surface
    painter.setPen(pen(colour, 1.5) if hollow else pen(colours().muted if fill else ground, 1))
    painter.setBrush(QColor(ground if hollow else colour))
    radius *= 0.85 if hollow else 1
    if style % 3 == 0:
        painter.drawEllipse(at, radius, radius)
    else:
        painter.drawPolygon(QPolygonF([at + QPointF(x, y) * radius * 0.88 for x, y in CORNERS[style % 3 - 1]]))


def write(
    painter: QPainter, area: QRectF, text: str, align: Align = LEFT, colour: str = "", heading: bool = False
) -> None:
    """One line, cut short if need be. It is small and muted unless it is a heading or has a colour."""
    usual = painter.font()
    font = QFont(usual)
    if heading:
        font.setWeight(QFont.Weight.DemiBold)
    else:
        font.setPointSizeF(usual.pointSizeF() * SMALL_TEXT)
    painter.setFont(font)
    painter.setPen(QColor(colour or (colours().text if heading else colours().muted)))
    fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(area.width()) + 1)
    painter.drawText(area, align | Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip, fitted)
    painter.setFont(usual)


def line_at(x: float, y: float, width: float) -> QRectF:
    """The place for a line of text that starts at x and is centred on y."""
    return QRectF(x, y - LINE_HEIGHT / 2, width, LINE_HEIGHT)


def number(value: float, digits: int | None = None) -> str:
    """With so many decimals, or else three significant digits."""
    text = number_text(value, 3) if digits is None or abs(value) >= 1e7 else f"{value:z.{digits}f}"
    return text.replace("-", "−")


def ticks(low: float, high: float, most: int) -> dict[float, str]:
    """Round values within the range, with their labels."""
    rough = (high - low) / max(most, 4)
    if not 0 < rough < np.inf:
        return {}
    step = round_step(rough)
    values = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step
    return {value: tick_text(value, step) for value in values.tolist()}


class Overlay:
    def __init__(self, view: QWidget) -> None:
        self._view = view
        self._key: object = None
        self._picture = QPixmap()

    def draw(self, painter: QPainter, key: object, paint: Callable[[QPainter], object]) -> None:
        """`paint` is called again only when `key`, the size or the theme has changed."""
        size, ratio = self._view.size(), self._view.devicePixelRatioF()
        if self._key != (key, size, ratio, colours()):
            self._key, self._picture = (key, size, ratio, colours()), QPixmap(size * ratio)
            self._picture.setDevicePixelRatio(ratio)
            self._picture.fill(Qt.GlobalColor.transparent)
            with QPainter(self._picture) as own:
                own.setRenderHints(painter.renderHints())
                own.setFont(painter.font())
                paint(own)
        painter.drawPixmap(0, 0, self._picture)


def draw_probabilities(painter: QPainter, area: QRectF, classes: Sequence[str], shares: Array) -> None:
    """In the order of the classes. If they do not all fit, the likeliest are shown."""
    shares = np.nan_to_num(shares)
    shown = np.sort(np.argsort(-shares)[: max(int(area.height() // LEAST_PITCH), 1)]).tolist()
    pitch = min(area.height() / len(shown), WIDEST_PITCH)
    names = min(max(painter.fontMetrics().horizontalAdvance(classes[index]) for index in shown), area.width() / 3)
    for place, index in enumerate(shown):
        middle, wins = area.top() + (place + 0.5) * pitch, shares[index] == shares.max() > 0
        ink = colours().text if wins else ""
        write(painter, line_at(area.left(), middle, names), classes[index], RIGHT, ink)
        write(painter, line_at(area.right() - PERCENT_WIDTH, middle, PERCENT_WIDTH), f"{shares[index]:.0%}", RIGHT, ink)
        bar = QRectF(area.left() + names + SMALL, middle - pitch / 4, 0, pitch / 2)
        bar.setRight(area.right() - PERCENT_WIDTH)
        draw_box(painter, bar, colours().grid, radius=3)
        bar.setWidth(bar.width() * float(shares[index]))
        draw_box(painter, bar, colours().output if wins else colours().disabled, radius=3)
