"""What the network answers across two columns, or along one, under the rows that it learns from."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPixmap, QResizeEvent
from PySide6.QtWidgets import QMenu, QToolButton

from designer.look.theme import SMALL, TINY, colours
from designer.widgets.labels import tooltip
from designer.widgets.teaching import drawing
from designer.widgets.teaching.drawing import CENTRE, LEFT, LINE_HEIGHT, RIGHT, Array, Drawing, line_at, pen, write
from engine.data.encoding import decode_numbers
from engine.language import _
from engine.teaching.planes import DecisionMap, Window, axis_names, padded
from engine.teaching.scene import Scene
from engine.teaching.specimens import TRAINING, Specimens

LEFT_MARGIN, TOP_MARGIN, BOTTOM_MARGIN, LEGEND_WIDTH = 38, 22, 36, 84
FIELD_STRENGTH, FIELD_IN_THE_DARK = 0.36, 0.28
WIDEST, TALLEST = 1.4, 1.1
REACH_OF_A_CLICK = 12
TARGET_SPAN = 2.0
"""The deviations of a numeric target from its mean at which the colour is full."""


@dataclass(frozen=True)
class Chart:
    """Maps between the data's units and a place on the screen."""

    area: QRectF
    x: Window
    y: Window

    def across(self, x: Array) -> Array:
        return self.area.left() + (x - self.x[0]) / (self.x[1] - self.x[0]) * self.area.width()

    def down(self, y: Array) -> Array:
        return self.area.bottom() - (y - self.y[0]) / (self.y[1] - self.y[0]) * self.area.height()

    def numbers_at(self, point: QPointF) -> tuple[float, float]:
        x = np.interp(point.x(), (self.area.left(), self.area.right()), self.x)
        return float(x), float(np.interp(point.y(), (self.area.top(), self.area.bottom()), self.y[::-1]))

    def draw_axes(self, painter: QPainter) -> None:
        area = self.area
        drawing.draw_box(painter, area, edge=pen(colours().border), radius=2)
        for value in drawing.ticks(*self.x, int(area.width() // 44)):
            place = line_at(float(self.across(np.array(value))) - 25, area.bottom() + SMALL + 1, 50)
            write(painter, place, drawing.tick_text(value), CENTRE)
        for value in drawing.ticks(*self.y, int(area.height() // 32)):
            place = line_at(area.left() - LEFT_MARGIN, float(self.down(np.array(value))), LEFT_MARGIN - TINY)
            write(painter, place, drawing.tick_text(value), RIGHT)


class MapView(Drawing):
    row_picked = Signal(int)
    axes_picked = Signal(tuple)

    def __init__(self) -> None:
        super().__init__(_("Decision map"))
        self.scene: Scene | None = None
        self.marks_row = True
        self._dots: tuple[object, QPixmap] | None = None
        self.pickers = [self._picker(0, _("Column across")), self._picker(1, _("Column upwards"))]
        self.setMinimumSize(200, 130)

    @staticmethod
    def width_for(height: int) -> int:
        return max(height - TOP_MARGIN - BOTTOM_MARGIN, 200) + LEFT_MARGIN + LEGEND_WIDTH

    def show_scene(self, scene: Scene | None) -> None:
        self.scene = scene if scene and scene.map else None
        self._place_pickers()
        self.update()

    def plot_area(self) -> QRectF:
        room = QRectF(self.rect()).adjusted(LEFT_MARGIN, TOP_MARGIN, -LEGEND_WIDTH, -BOTTOM_MARGIN)
        area = QRectF(0, 0, min(room.width(), room.height() * WIDEST), min(room.height(), room.width() * TALLEST))
        area.moveCenter(room.center())
        return area

    def chart(self) -> Chart | None:
        scene = self.scene
        if not (scene and scene.map and scene.specimens):
            return None
        windows = [(axis.low, axis.high) for axis in scene.map.plane.axes]
        if len(windows) == 1:
            windows.append(padded(_heights(scene, scene.map, scene.specimens)))
        return Chart(self.plot_area(), *windows)

    def draw(self, painter: QPainter) -> None:
        scene, chart = self.scene, self.chart()
        if not (scene and scene.map and scene.specimens and chart):
            return
        axes = scene.map.plane.axes
        if len(axes) == 2:
            _draw_field(painter, scene, scene.map, chart.area)
        chart.draw_axes(painter)
        painter.drawPixmap(0, 0, self._dotted(scene, scene.map, scene.specimens, chart))
        painter.setClipRect(chart.area)
        if len(axes) == 1:
            _draw_fit(painter, scene, scene.map, chart)
        if self.marks_row:
            _mark_row(painter, scene, scene.map, chart)
        painter.setClipping(False)
        if self.pickers[0].isHidden():
            upwards = axes[1].name if len(axes) == 2 else "".join(scene.model.schema.target_names[:1])
            self.draw_titles(painter, axes[0].name, upwards)
        _draw_legend(painter, scene, scene.map, scene.specimens, chart.area)

    def draw_titles(self, painter: QPainter, across: str, upwards: str) -> None:
        area, colour = self.plot_area(), colours().text
        write(painter, line_at(area.left(), area.bottom() + LINE_HEIGHT + SMALL, area.width()), across, CENTRE, colour)
        write(painter, line_at(area.left(), area.top() - TOP_MARGIN / 2, area.width()), upwards, LEFT, colour)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        scene, chart = self.scene, self.chart()
        if scene and scene.map and scene.specimens and chart:
            x, y = _places(scene, scene.map, scene.specimens, chart)
            distances = np.nan_to_num(np.hypot(x - event.position().x(), y - event.position().y()), nan=np.inf)
            if distances.min() <= REACH_OF_A_CLICK:
                self.row_picked.emit(int(scene.specimens.rows[distances.argmin()]))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_pickers()

    def _dotted(self, scene: Scene, found: DecisionMap, specimens: Specimens, chart: Chart) -> QPixmap:
        """The rows stay still while the field moves, so they are painted once."""
        key = (specimens, chart, colours(), found.plane.axes, self.devicePixelRatioF())
        if self._dots is None or self._dots[0] != key:
            self._dots = key, QPixmap(self.size() * self.devicePixelRatioF())
            self._dots[1].setDevicePixelRatio(self.devicePixelRatioF())
            self._dots[1].fill(Qt.GlobalColor.transparent)
            with QPainter(self._dots[1]) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setClipRect(chart.area)
                _draw_rows(painter, scene, found, specimens, chart)
        return self._dots[1]

    def _picker(self, axis: int, name: str) -> QToolButton:
        picker = QToolButton(self, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup, accessibleName=name)
        picker.setToolTip(tooltip(_("Choose a column. Those not on the map are held at their typical values.")))
        picker.setStyleSheet("padding: 0 2px;")
        picker.setMenu(QMenu(picker))
        picker.menu().aboutToShow.connect(partial(self._offer_columns, axis))
        picker.hide()
        return picker

    def _offer_columns(self, axis: int) -> None:
        menu = self.pickers[axis].menu()
        menu.clear()
        if self.scene and self.scene.map:
            shown = [each.name for each in self.scene.map.plane.axes]
            for name in axis_names(self.scene.model.schema):
                names = shown[::-1] if name == shown[1 - axis] else [*shown[:axis], name, *shown[axis + 1 :]]
                menu.addAction(name.replace("&", "&&"), partial(self.axes_picked.emit, tuple(names)))

    def _place_pickers(self) -> None:
        plane = self.scene.map.plane if self.scene and self.scene.map else None
        axes, area = plane.axes if plane and plane.is_slice and len(plane.axes) == 2 else (), self.plot_area()
        for picker, axis in zip(self.pickers, axes, strict=False):
            name = self.fontMetrics().elidedText(axis.name, Qt.TextElideMode.ElideRight, int(area.width()))
            picker.setText(f"{name.replace('&', '&&')} ▾")
            picker.resize(picker.sizeHint().width(), LINE_HEIGHT + 2)
        across, upwards = self.pickers
        across.move(int(area.center().x() - across.width() / 2), int(area.bottom()) + LINE_HEIGHT - 2)
        upwards.move(int(area.left()) - SMALL, int(area.top()) - TOP_MARGIN)
        for picker in self.pickers:
            picker.setVisible(bool(axes))


def dot_radius(count: int, area: QRectF) -> float:
    return float(np.clip(min(area.width(), area.height()) / 4 / np.sqrt(count + 1), 2.6, 7))


def _heights(scene: Scene, found: DecisionMap, specimens: Specimens) -> Array:
    """Each row's place upwards: its second column, its numeric target, or for classes 1 if it is of the last."""
    schema, targets = scene.model.schema, specimens.targets
    if len(found.plane.axes) == 2:
        return found.plane.axes[1].numbers(specimens.values)
    if targets is None:
        return found.answers[0, :, 0]
    return targets[:, 0] / (len(schema.classes) - 1) if schema.classes else decode_numbers(schema, targets)[:, 0]


def _places(scene: Scene, found: DecisionMap, specimens: Specimens, chart: Chart) -> tuple[Array, Array]:
    x = chart.across(found.plane.axes[0].numbers(specimens.values))
    if specimens.targets is None and len(found.plane.axes) == 1:
        return x, np.full(len(x), np.nan)
    return x, chart.down(_heights(scene, found, specimens))


def _draw_field(painter: QPainter, scene: Scene, found: DecisionMap, area: QRectF) -> None:
    answers, classes = np.nan_to_num(found.answers), scene.model.schema.classes
    if classes:
        tints = np.array([drawing.rgb(drawing.class_colour(style)) for style in drawing.class_styles(classes)])
        sureness = (answers.max(axis=2) - 1 / len(classes)) / (1 - 1 / len(classes))
        pixels = drawing.tinted(
            tints[answers.argmax(axis=2)], sureness * (FIELD_IN_THE_DARK if colours().dark else FIELD_STRENGTH)
        )
    else:
        pixels = drawing.signed_colours(answers[..., 0] / TARGET_SPAN, 0.8)
    painter.drawImage(area, drawing.image_of(pixels))
    lines = np.nan_to_num(found.border) * ([area.width(), area.height()] * 2) + [area.left(), area.top()] * 2
    painter.setPen(pen(colours().text, 1.5, opacity=0.7))
    painter.drawLines([QLineF(*line) for line in lines.tolist()])


def _draw_fit(painter: QPainter, scene: Scene, found: DecisionMap, chart: Chart) -> None:
    """The predicted number, or the probability of each class but the first of two."""
    schema, answers = scene.model.schema, found.answers[0]
    x = chart.area.left() + (np.arange(len(answers)) + 0.5) / len(answers) * chart.area.width()
    if not schema.classes:
        drawing.draw_curve(painter, x, chart.down(decode_numbers(schema, answers)[:, 0]), pen(colours().output, 2.5))
    for index, style in list(enumerate(drawing.class_styles(schema.classes)))[len(schema.classes) == 2 :]:
        drawing.draw_curve(painter, x, chart.down(answers[:, index]), pen(drawing.class_colour(style), 2.5))


def _draw_rows(painter: QPainter, scene: Scene, found: DecisionMap, specimens: Specimens, chart: Chart) -> None:
    x, y = _places(scene, found, specimens, chart)
    styles, radius = drawing.class_styles(scene.model.schema.classes), dot_radius(len(x), chart.area)
    targets = np.zeros(len(x)) if specimens.targets is None else specimens.targets[:, 0]
    fills = drawing.signed_colours(targets / TARGET_SPAN).tolist()
    for index in np.flatnonzero(np.isfinite(x + y) & ((targets >= 0) | (not styles))):
        at, held_back = QPointF(x[index], y[index]), specimens.parts[index] != TRAINING
        if styles or len(found.plane.axes) == 1:
            drawing.draw_mark(painter, at, styles[int(targets[index])] if styles else 0, radius, held_back)
        else:
            drawing.draw_mark(painter, at, 0, radius, fill=QColor(*fills[index]).name())


def _mark_row(painter: QPainter, scene: Scene, found: DecisionMap, chart: Chart) -> None:
    x, *y = (axis.numbers(scene.values[None]) for axis in found.plane.axes)
    across = float(chart.across(x)[0])
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(pen(colours().text, 1.5) if y else pen(colours().muted, 1, dashed=True))
    if y and np.isfinite(x + y[0]).all():
        painter.drawEllipse(QPointF(across, chart.down(y[0])[0]), 10, 10)
    elif not y and np.isfinite(across):
        painter.drawLine(QLineF(across, chart.area.top(), across, chart.area.bottom()))


def _draw_legend(painter: QPainter, scene: Scene, found: DecisionMap, specimens: Specimens, area: QRectF) -> None:
    schema, by_value = scene.model.schema, not scene.model.schema.classes and len(found.plane.axes) == 2
    entries = [
        (name, style, "") for name, style in zip(schema.classes, drawing.class_styles(schema.classes), strict=True)
    ]
    if by_value:
        entries = [(_("high"), 0, drawing.sign_colour(1)), (_("low"), 0, drawing.sign_colour(-1))]
    entries = entries[: max(int(area.height() // LINE_HEIGHT) - 2, 0)]
    held_back = not by_value and (specimens.parts != TRAINING).any()
    left, width = area.right() + SMALL, LEGEND_WIDTH - SMALL
    write(painter, line_at(left, area.top() + SMALL, width), schema.target_names[0] if entries else "")
    for line, (name, style, fill) in enumerate([*entries, *[(_("held back"), 0, colours().muted)] * int(held_back)], 1):
        middle = area.top() + SMALL + line * LINE_HEIGHT
        drawing.draw_mark(painter, QPointF(left + TINY, middle), style, 4.5, line > len(entries), fill)
        write(
            painter, line_at(left + 13, middle, width - 13), name, colour=colours().text if line <= len(entries) else ""
        )
