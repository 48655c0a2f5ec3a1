"""The error as a surface over two weights, seen from above, with the path that gradient descent takes on it."""

from functools import partial

import numpy as np
import pyqtgraph
from PIL import Image
from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from designer.charts.plot import Plot
from designer.document.document import Document
from designer.look.theme import CENTRE, HUGE, MEDIUM, RIGHT, SMALL, TINY, colours
from designer.panels.inside.worked_view import RateSlider, Work, WorkedView, weight_names
from designer.widgets.labels import label
from designer.widgets.layouts import column, row
from designer.widgets.notices import Banner, Tone
from designer.widgets.options import Options, form_of
from designer.widgets.pictures import image_of
from designer.widgets.teaching import drawing
from designer.widgets.teaching.drawing import LINE_HEIGHT, Array, Drawing, draw_box, line_at, number, pen, write
from engine.language import _
from engine.teaching.descent import STEPS, Descent, ErrorSurface, Weight, require_small_chain
from engine.teaching.scene import Scene

BANDS, PIXELS, AXIS_WIDTH = 14, 640, 44
NEAR_THE_BOTTOM = 0.02
"""The share of the possible fall that may be left for a descent to count as finished."""


class SurfaceMap(Drawing):
    start_picked = Signal(float, float)
    """From the centre, in reaches."""

    def __init__(self) -> None:
        super().__init__(_("Error surface"))
        self._shown: tuple[ErrorSurface, Descent, Array] | None = None
        self._overlay = drawing.Overlay(self)
        self.setMinimumSize(200, 140)

    @property
    def square(self) -> QRectF:
        side = min(self.width() - AXIS_WIDTH - MEDIUM, self.height() - LINE_HEIGHT - SMALL)
        return QRectF((self.width() - side + AXIS_WIDTH - MEDIUM) / 2, SMALL, side, side)

    def show_descent(self, surface: ErrorSurface, descent: Descent, bands: Array) -> None:
        self._shown = surface, descent, bands
        self.update()

    def draw(self, painter: QPainter) -> None:
        if self._shown is None:
            return
        (surface, descent, bands), square = self._shown, self.square
        self._overlay.draw(painter, surface, lambda own: self._draw_ground(own, surface, bands))
        painter.setClipRect(square)
        points = [self._point(surface, place) for place in descent.places]
        painter.setPen(pen(drawing.sign_colour(1), 2))
        painter.drawPolyline(points)
        for point in points[1:]:
            drawing.draw_mark(painter, point, 0, 3, fill=drawing.sign_colour(1))
        drawing.draw_mark(painter, points[0], 0, 6, fill=colours().text)
        painter.setPen(pen(colours().text, 1.5))
        for arm in (QPointF(TINY + 1, 0), QPointF(0, TINY + 1)):
            painter.drawLine(square.center() - arm, square.center() + arm)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.square.contains(event.position()):
            offset = (event.position() - self.square.center()) / (self.square.width() / 2)
            self.start_picked.emit(offset.x(), -offset.y())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def _draw_ground(self, painter: QPainter, surface: ErrorSurface, bands: Array) -> None:
        square = self.square
        shades = drawing.tinted(drawing.rgb(colours().series[0]), np.linspace(0.75, 0.04, BANDS))
        painter.drawImage(square, image_of(shades[bands]))
        draw_box(painter, square, edge=pen(colours().border), radius=0)
        for value, text in drawing.ticks(surface.axes[0][0], surface.axes[0][-1], 5).items():
            x = self._point(surface, np.array([value, 0])).x()
            write(painter, QRectF(x - HUGE, square.bottom(), 2 * HUGE, LINE_HEIGHT), text, CENTRE)
        for value, text in drawing.ticks(surface.axes[1][0], surface.axes[1][-1], 5).items():
            y = self._point(surface, np.array([0, value])).y()
            write(painter, line_at(square.left() - AXIS_WIDTH, y, AXIS_WIDTH - TINY), text, RIGHT)

    def _point(self, surface: ErrorSurface, place: Array) -> QPointF:
        offset = (place - surface.centre) / surface.reach
        # Qt cannot draw to a point that is very far away. A nearer one in the same direction looks the same.
        x, y = (offset / max(np.abs(offset).max() / 50, 1)).tolist()
        return self.square.center() + QPointF(x, -y) * self.square.width() / 2


def _bands(errors: Array) -> Array:
    """Each pixel's contour band, top line first. Bands are narrow near the bottom, where the detail matters."""
    finite = errors[np.isfinite(errors)]
    heights = np.nan_to_num((errors - finite.min()) / (np.ptp(finite) or 1), nan=1, posinf=1)
    smooth = Image.fromarray(heights[::-1].astype(np.float32)).resize((PIXELS, PIXELS), Image.Resampling.BICUBIC)
    return (np.sqrt(np.asarray(smooth).clip(0, 1)) * BANDS).astype(int).clip(0, BANDS - 1)


class ErrorCurve(Plot):
    def __init__(self) -> None:
        super().__init__(_("The error after each step"))
        self.curve = self.plot(symbol="o", symbolSize=5)
        self.setMinimumHeight(90)
        self.set_labels(_("Step"), _("Error"))
        self.restyle()

    def restyle(self) -> None:
        super().restyle()
        self.curve.setPen(drawing.sign_colour(1), width=2)
        self.curve.setSymbolBrush(drawing.sign_colour(1))
        self.curve.setSymbolPen(pyqtgraph.mkPen(None))


class SurfaceView(WorkedView):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "mdi6.terrain")
        self.surface: ErrorSurface | None = None
        self.descent: Descent | None = None
        self._bands: Array = np.empty(0)
        self._pair: list[Weight] = []
        self._start: tuple[float, float] | None = None
        self.axes = [
            Options(name, partial(self._choose, axis)) for axis, name in enumerate((_("Weight across"), _("Weight up")))
        ]
        self.rate, self.map, self.plot, self.verdict = RateSlider(0.2), SurfaceMap(), ErrorCurve(), Banner()
        self.legend = label(role="muted", wrap=True)
        choices, content = form_of(*self.axes), row(gap=MEDIUM)
        content.addWidget(self.map, 4)
        content.addLayout(column(choices, self.verdict, self.plot, self.legend, gap=TINY, grow=self.plot), 5)
        self.lay_out(row(None, self.rate), content)
        self.rate.changed.connect(self.rework)
        self.map.start_picked.connect(self._start_from)

    def work(self, scene: Scene) -> Work:
        names = weight_names(scene)
        if not (self._pair and all(weight in names for weight in self._pair)):
            # The error bends most plainly over Output's own weights.
            last = next(reversed(scene.layers))
            self._pair = [weight for weight in names if weight.neuron.block == last][:2]
        for options, weight in zip(self.axes, self._pair, strict=False):
            options.offer(names, weight)
        pair, rate, start, known, known_bands = (
            self._pair.copy(),
            self.rate.rate,
            self._start,
            self.surface,
            self._bands,
        )

        def descend(report: object) -> tuple[ErrorSurface, Descent, Array]:
            require_small_chain(scene)
            if known and known.model is scene.model and list(known.pair) == pair:
                return known, known.descend(rate, start), known_bands
            surface = ErrorSurface(scene, (pair[0], pair[1]))
            return surface, surface.descend(rate, start), _bands(surface.errors)

        return descend

    def show_result(self, result: tuple[ErrorSurface, Descent, Array]) -> None:
        self.surface, self.descent, self._bands = surface, descent, _levels = result
        self.map.show_descent(*result)
        self.plot.curve.setData(descent.errors)
        self.plot.setRange(xRange=(0, STEPS), yRange=(0, descent.errors.max() or 1))
        self.verdict.say(*_verdict(surface, descent))
        words = _(
            "The stronger the blue, the lower the error on {rows:,} training rows. The other weights are held still, "
            "and + marks the network's own. Click the surface to start somewhere else."
        )
        self.legend.setText(words.format(rows=surface.rows))

    def _choose(self, axis: int, weight: Weight) -> None:
        self._pair[axis] = weight
        self.rework()

    def _start_from(self, across: float, up: float) -> None:
        self._start = across, up
        self.rework()


def _verdict(surface: ErrorSurface, descent: Descent) -> tuple[str, Tone]:
    first, last, lowest = descent.errors[0], descent.errors[-1], np.nanmin(surface.errors)
    change = _("The error goes from {first} to {last}.").format(first=number(first), last=number(last))
    if descent.rises:
        return change + " " + _("The rate is too large: steps jump over the valley, and the error rises."), "problem"
    if last - lowest > NEAR_THE_BOTTOM * (first - lowest):
        return change + " " + _("The steps are too short to reach the bottom. Try a larger rate."), "note"
    return change + " " + _("The steps lead down to the bottom of the valley."), "good"
