"""A card for each layer: its weights, its outputs, the size of its gradient, and the neurons that are stuck."""

import math

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from designer.look.theme import MEDIUM, RIGHT, SMALL, TINY, colours
from designer.widgets.labels import tooltip
from designer.widgets.teaching.drawing import LINE_HEIGHT, Drawing, draw_box, number, pen, sign_colour, write
from engine.blocks.base import shape_text
from engine.language import _
from engine.teaching.health import Health, Histogram
from engine.teaching.layers import UnitLayer
from engine.teaching.scene import Scene

NARROWEST_CARD, WIDEST_CARD, TALLEST_CARD = 200, 640, 900
GRADIENT_POWERS = (-7, 1)
"""The gradient's bar is logarithmic, between these powers of ten."""


class LayersView(Drawing):
    def __init__(self) -> None:
        super().__init__(_("Layers"))
        self.scene: Scene | None = None
        self.setToolTip(
            tooltip(
                _(
                    "Measured on training rows. The gradient's size is its root mean square over the layer's weights. "
                    "A dead neuron is never positive, and a saturated one is nearly always at an end of its range."
                )
            )
        )

    def show_scene(self, scene: Scene) -> None:
        self.scene = scene
        self.setMinimumSize(len(scene.health) * (NARROWEST_CARD + SMALL), 170)
        faults = (f"{scene.layers[key].title}: {_stuck(own)[0]}" for key, own in scene.health.items())
        self.setAccessibleDescription("\n".join(faults))
        self.update()

    def draw(self, painter: QPainter) -> None:
        if not (self.scene and self.scene.health):
            return
        pitch = min((self.width() + SMALL) / len(self.scene.health), WIDEST_CARD)
        for index, (key, health) in enumerate(self.scene.health.items()):
            card = QRectF(index * pitch + 0.5, 0.5, pitch - SMALL - 1, min(self.height() - 1, TALLEST_CARD))
            draw_box(painter, card, edge=pen(colours().border), radius=SMALL)
            _draw_card(painter, card.adjusted(MEDIUM, TINY + 2, -MEDIUM, -TINY), self.scene.layers[key], health)


def _draw_card(painter: QPainter, area: QRectF, layer: UnitLayer, health: Health) -> None:
    def line(top: float) -> QRectF:
        return QRectF(area.left(), top, area.width(), LINE_HEIGHT)

    draw_box(painter, QRectF(area.left(), area.top() + TINY, 10, 10), getattr(colours(), layer.role), radius=5)
    write(painter, line(area.top()).adjusted(MEDIUM + TINY, 0, 0, 0), layer.title, heading=True)
    write(painter, line(area.top()), f"{shape_text(layer.shape)} · {layer.activation}", RIGHT)
    top, foot = area.top() + LINE_HEIGHT + 2, area.bottom() - 2 * LINE_HEIGHT - SMALL
    height = (foot - top) / 2
    for index, (title, histogram) in enumerate(((_("Weights"), health.weights), (_("Activations"), health.outputs))):
        _draw_histogram(
            painter, QRectF(area.left(), top + index * height, area.width(), height - TINY), title, histogram
        )
    write(painter, line(foot), _("Gradient size"), colour=colours().text)
    write(painter, line(foot), _("not learning") if health.gradient is None else number(health.gradient), RIGHT)
    bar = QRectF(area.left(), foot + LINE_HEIGHT, area.width(), TINY)
    draw_box(painter, bar, colours().grid, radius=2)
    if health.gradient and math.isfinite(health.gradient):
        low, high = GRADIENT_POWERS
        bar.setWidth(bar.width() * min(max((math.log10(health.gradient) - low) / (high - low), 0.01), 1))
        draw_box(painter, bar, colours().accent, radius=2)
    text, is_fault = _stuck(health)
    write(painter, line(area.bottom() - LINE_HEIGHT), text, colour=colours().warning if is_fault else "")


def _draw_histogram(painter: QPainter, area: QRectF, title: str, histogram: Histogram) -> None:
    heading = QRectF(area.left(), area.top(), area.width(), LINE_HEIGHT)
    write(painter, heading, title, colour=colours().text)
    write(painter, heading, f"{number(histogram.low)} … {number(histogram.high)}", RIGHT)
    counts, room = histogram.counts, area.height() - LINE_HEIGHT
    width = area.width() / len(counts)
    for index, share in enumerate((counts / max(counts.max(), 1)).tolist()):
        value = histogram.low + (index + 0.5) / len(counts) * (histogram.high - histogram.low)
        height = max(share * room, 1.5 if share else 0)
        bar = QRectF(area.left() + index * width, area.bottom() - height, width - 1, height)
        painter.fillRect(bar, QColor(sign_colour(round(value, 9))))
    painter.fillRect(QRectF(area.left(), area.bottom(), area.width(), 1), QColor(colours().border))


def _stuck(health: Health) -> tuple[str, bool]:
    for count, words in (
        (health.dead, _("Dead neurons: {count} of {total}")),
        (health.saturated, _("Saturated neurons: {count} of {total}")),
    ):
        if count is not None:
            return words.format(count=count, total=health.neurons), count > 0
    return "", False
