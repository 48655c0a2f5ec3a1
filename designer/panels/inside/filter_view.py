"""A filter sliding over a picture, with its numbers and their sum at the chosen place."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QHideEvent, QKeyEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QSpinBox

from designer.document.document import Document
from designer.look.theme import CENTRE, HUGE, SMALL, TINY, colours
from designer.panels.inside.worked_view import Work, WorkedView
from designer.widgets.buttons import tool_button
from designer.widgets.formulas import Formula
from designer.widgets.labels import label, named
from designer.widgets.layouts import column, row
from designer.widgets.options import Options
from designer.widgets.teaching import drawing
from designer.widgets.teaching.diagram import ARROWS
from designer.widgets.teaching.drawing import LINE_HEIGHT, Array, Drawing, draw_box, number, pen, write
from engine.errors import UserError
from engine.language import _
from engine.teaching.neuron import Neuron
from engine.teaching.scene import Scene
from engine.teaching.sliding_filter import DIGITS, FilterStop, convolutions, filter_stop

PICTURE, PATCH, WEIGHTS, PRODUCTS, FEATURE_MAP = range(5)
SIGNS = ("→", "×", "=", "→")
SLIDE_MILLISECONDS, ROOMY_CELL = 350, 60


class FilterDiagram(Drawing):
    moved = Signal(int, int)
    """The line and column in the feature map."""

    def __init__(self) -> None:
        super().__init__(_("Sliding filter"))
        self.stop: FilterStop | None = None
        self.setMinimumSize(500, 110)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """No taller than its squares, so that the sum stays right under them."""
        self.setMaximumHeight(max(self.width() // (FEATURE_MAP + 1) + LINE_HEIGHT, self.minimumHeight()))

    def area(self, part: int, values: Array) -> QRectF:
        """Each of the five parts has a fifth of the width, and keeps its cells square."""
        pitch = (self.width() + HUGE) / (FEATURE_MAP + 1)
        cell = min((pitch - HUGE - TINY) / values.shape[1], (self.height() - LINE_HEIGHT - SMALL) / len(values))
        width, height = cell * values.shape[1], cell * len(values)
        return QRectF(
            part * pitch + (pitch - HUGE - width) / 2, (self.height() + LINE_HEIGHT - height) / 2, width, height
        )

    def draw(self, painter: QPainter) -> None:
        if (stop := self.stop) is None:
            return
        titles = _("Picture"), _("Under the filter"), _("Filter"), _("Products"), _("Feature map")
        parts = stop.picture, stop.patch, stop.weights, stop.products, stop.feature_map
        pitch = (self.width() + HUGE) / len(parts)
        for part, (title, values) in enumerate(zip(titles, parts, strict=True)):
            area = self.area(part, values)
            heading = QRectF(part * pitch, area.top() - LINE_HEIGHT - TINY, pitch - HUGE, LINE_HEIGHT)
            write(painter, heading, title, CENTRE, heading=True)
            if part in (PICTURE, FEATURE_MAP):
                drawing.draw_pixels(painter, area, drawing.map_colours(values[None])[0])
                corner, side = (stop.corner, len(stop.patch)) if part == PICTURE else (stop.place, 1)
                draw_box(painter, _cells(area, values, *corner, side), edge=pen(colours().text, 2.5), radius=0)
            else:
                _draw_numbers(painter, area, values, np.abs(stop.picture if part == PATCH else values).max())
            draw_box(painter, area, edge=pen(colours().border), radius=0)
            if part < FEATURE_MAP:
                gap = QRectF(heading.right(), area.top(), HUGE, area.height())
                write(painter, gap, SIGNS[part], CENTRE, heading=True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (stop := self.stop) is None:
            return
        for part, values, side in ((PICTURE, stop.picture, len(stop.patch)), (FEATURE_MAP, stop.feature_map, 1)):
            if (area := self.area(part, values)).contains(event.position()):
                # The window is centred on the pointer.
                offset = (event.position() - area.topLeft()) * len(values) / area.height()
                corner = np.array([offset.y(), offset.x()]) - side / 2
                self.moved.emit(*np.round(corner / (stop.stride if part == PICTURE else 1)).astype(int).tolist())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.stop and (move := ARROWS.get(Qt.Key(event.key()))):
            self.moved.emit(self.stop.place[0] + move[1], self.stop.place[1] + move[0])
        else:
            super().keyPressEvent(event)


def _cells(area: QRectF, values: Array, line: int, place: int, side: int = 1) -> QRectF:
    cell = area.height() / len(values)
    return QRectF(area.left() + place * cell, area.top() + line * cell, side * cell, side * cell)


def _draw_numbers(painter: QPainter, area: QRectF, values: Array, largest: float) -> None:
    fills = drawing.signed_colours(np.nan_to_num(values / (largest or 1)), 0.5)
    for (line, place), value in np.ndenumerate(values):
        cell = _cells(area, values, line, place)
        draw_box(painter, cell, QColor(*fills[line, place].tolist()).name(), pen(colours().border), 0)
        write(painter, cell, number(value, DIGITS), CENTRE, colours().text, heading=cell.width() > ROOMY_CELL)


class FilterView(WorkedView):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "mdi6.grid")
        self._block, self._place = "", (0, 0)
        self.block, self.diagram = Options(_("Layer"), self._choose), FilterDiagram()
        self.block.setMinimumContentsLength(10)
        self.filter, self.channel = (named(QSpinBox(minimum=1), name) for name in (_("Filter"), _("Channel")))
        self.slide = tool_button("mdi6.play-pause", _("Slide the filter"), show_name=True)
        self.slide.setCheckable(True)
        self._timer = QTimer(self, interval=SLIDE_MILLISECONDS)
        self.sum, hint = Formula(), label(_("Drag on the picture, or use the arrow keys, to move the filter."), "muted")
        self.sum.setProperty("role", "title")
        for line in (self.sum, hint):
            line.setAlignment(CENTRE)
        numbers = (part for box in (self.filter, self.channel) for part in (label(box.accessibleName()), box))
        content = column(None, self.diagram, self.sum, hint, None, gap=SMALL)
        content.setStretchFactor(self.diagram, 100)
        self.lay_out(row(None, self.block, *numbers, self.slide), content)
        for box in (self.filter, self.channel):
            box.valueChanged.connect(self.rework)
        self.diagram.moved.connect(self._move)
        self.slide.toggled.connect(lambda on: self._timer.start() if on else self._timer.stop())
        self._timer.timeout.connect(self._slide_on)

    def work(self, scene: Scene) -> Work:
        titles = {key: scene.layers[key].title for key in convolutions(scene)}
        self.controls.setEnabled(bool(titles))
        if not titles:
            return _refuse
        if self._block not in titles:  # A corner is often blank, so the filter starts in the middle.
            self._block = next(iter(titles))
            height, width, _filters = scene.layers[self._block].shape
            self._place = height // 2, width // 2
        self.block.offer(titles, self._block)
        *_window, channels, filters = scene.model.weights[self._block]["weights"].shape
        self.filter.setMaximum(filters)
        self.channel.setMaximum(channels)
        choice = Neuron(self._block, self.filter.value() - 1), self.channel.value() - 1, self._place
        return lambda report: filter_stop(scene, *choice)

    def show_result(self, result: FilterStop) -> None:
        self.diagram.stop = result
        self.diagram.update()
        terms = {_("products"): float(result.products.sum()), _("other channels"): result.others, "w0": result.bias}
        if self.channel.maximum() == 1:
            del terms[_("other channels")]
        figures = " + ".join(number(term, DIGITS) for term in terms.values()).replace("+ −", "− ")
        output = f"y = {result.activation}(z) ≈ {number(result.output, DIGITS)}"
        self.sum.show_formula(f"z = Σ {' + '.join(terms)} = {figures} = {number(result.total, DIGITS)}  →  {output}")

    def hideEvent(self, event: QHideEvent) -> None:
        self.slide.setChecked(False)

    def _choose(self, block: str) -> None:
        self._block = block
        self.rework()

    def _move(self, line: int, place: int) -> None:
        self._place = line, place
        self.rework()

    def _slide_on(self) -> None:
        if stop := self.diagram.stop:
            width = stop.feature_map.shape[1]
            self._move(*divmod((stop.place[0] * width + stop.place[1] + 1) % stop.feature_map.size, width))


def _refuse(report: object) -> None:
    raise UserError(_("This network has no Conv2D. Open pictures, such as the digits sample, and add one."))
