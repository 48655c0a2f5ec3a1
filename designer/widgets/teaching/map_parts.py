"""Paints the parts of a decision map: the field, the fitted curve, the rows and the legend."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from designer.look.theme import CENTRE, RIGHT, SMALL, TINY, colours, series_colour
from designer.widgets.pictures import image_of
from designer.widgets.teaching import drawing
from designer.widgets.teaching.drawing import LINE_HEIGHT, Array, line_at, pen, write
from engine.encoders.transform import decode_numbers
from engine.language import _
from engine.teaching.decision_surface import DecisionMap, Window
from engine.teaching.probe_rows import TRAINING, ProbeRows
from engine.teaching.scene import Scene

LEGEND_WIDTH = 84
FIELD_STRENGTH, FIELD_IN_THE_DARK = 0.36, 0.28
TARGET_SPAN = 2.0
"""The deviations of a numeric target from its mean at which the colour is full."""
LEFT_MARGIN, MOST_TICKS = 52, 10


@dataclass(frozen=True)
class MapFrame:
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
        widest = max(map(painter.fontMetrics().horizontalAdvance, drawing.ticks(*self.x, 0).values()), default=0)
        pitch = max(widest + 2 * SMALL, LEFT_MARGIN)
        for value, text in drawing.ticks(*self.x, min(int(area.width() // pitch), MOST_TICKS)).items():
            place = line_at(float(self.across(np.array(value))) - pitch, area.bottom() + SMALL + 1, 2 * pitch)
            write(painter, place, text, CENTRE)
        for value, text in drawing.ticks(*self.y, int(area.height() // 48)).items():
            place = line_at(0, float(self.down(np.array(value))), area.left() - TINY)
            write(painter, place, text, RIGHT)


def dot_radius(count: int, area: QRectF) -> float:
    return float(np.clip(min(area.width(), area.height()) / 4 / np.sqrt(count + 1), 2.6, 7))


def heights(scene: Scene, found: DecisionMap, probe_rows: ProbeRows) -> Array:
    """Each row's place upwards: its second column, its numeric target, or for classes 1 if it is of the last."""
    schema, targets = scene.model.schema, probe_rows.targets
    if len(found.plane.axes) == 2:
        return found.plane.axes[1].numbers(probe_rows.values)
    if targets is None:
        return found.answers[0, :, 0]
    return targets[:, 0] / (len(schema.classes) - 1) if schema.classes else decode_numbers(schema, targets)[:, 0]


def places(scene: Scene, found: DecisionMap, probe_rows: ProbeRows, chart: MapFrame) -> tuple[Array, Array]:
    x = chart.across(found.plane.axes[0].numbers(probe_rows.values))
    if probe_rows.targets is None and len(found.plane.axes) == 1:
        return x, np.full(len(x), np.nan)
    return x, chart.down(heights(scene, found, probe_rows))


def draw_field(painter: QPainter, scene: Scene, found: DecisionMap, area: QRectF) -> None:
    answers, classes = np.nan_to_num(found.answers), scene.model.schema.classes
    if classes:
        tints = np.array([drawing.rgb(series_colour(style)) for style in drawing.class_styles(classes)])
        sureness = (answers.max(axis=2) - 1 / len(classes)) / (1 - 1 / len(classes))
        pixels = drawing.tinted(
            tints[answers.argmax(axis=2)], sureness * (FIELD_IN_THE_DARK if colours().dark else FIELD_STRENGTH)
        )
    else:
        pixels = drawing.signed_colours(answers[..., 0] / TARGET_SPAN, 0.8)
    painter.drawImage(area, image_of(pixels))
    lines = np.nan_to_num(found.border) * ([area.width(), area.height()] * 2) + [area.left(), area.top()] * 2
    painter.setPen(pen(colours().text, 1, opacity=0.85))
    painter.drawLines([QLineF(*line) for line in lines.tolist()])


def draw_fit(painter: QPainter, scene: Scene, found: DecisionMap, chart: MapFrame) -> None:
    """The predicted number, or the probability of each class but the first of two."""
    schema, answers = scene.model.schema, found.answers[0]
    x = chart.area.left() + (np.arange(len(answers)) + 0.5) / len(answers) * chart.area.width()
    if not schema.classes:
        drawing.draw_curve(painter, x, chart.down(decode_numbers(schema, answers)[:, 0]), pen(colours().output, 2.5))
    for index, style in list(enumerate(drawing.class_styles(schema.classes)))[len(schema.classes) == 2 :]:
        drawing.draw_curve(painter, x, chart.down(answers[:, index]), pen(series_colour(style), 2.5))


def draw_rows(painter: QPainter, scene: Scene, found: DecisionMap, probe_rows: ProbeRows, chart: MapFrame) -> None:
    x, y = places(scene, found, probe_rows, chart)
    styles, radius = drawing.class_styles(scene.model.schema.classes), dot_radius(len(x), chart.area)
    targets = np.zeros(len(x)) if probe_rows.targets is None else probe_rows.targets[:, 0]
    fills = drawing.signed_colours(targets / TARGET_SPAN).tolist()
    for index in np.flatnonzero(np.isfinite(x + y) & ((targets >= 0) | (not styles))):
        at, held_back = QPointF(x[index], y[index]), probe_rows.parts[index] != TRAINING
        if styles or len(found.plane.axes) == 1:
            drawing.draw_mark(painter, at, styles[int(targets[index])] if styles else 0, radius, held_back)
        else:
            drawing.draw_mark(painter, at, 0, radius, fill=QColor(*fills[index]).name())


def mark_row(painter: QPainter, scene: Scene, found: DecisionMap, chart: MapFrame) -> None:
    x, *y = (axis.numbers(scene.values[None]) for axis in found.plane.axes)
    across = float(chart.across(x)[0])
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(pen(colours().text, 1.5) if y else pen(colours().muted, 1, dashed=True))
    if y and np.isfinite(x + y[0]).all():
        painter.drawEllipse(QPointF(across, chart.down(y[0])[0]), 10, 10)
    elif not y and np.isfinite(across):
        painter.drawLine(QLineF(across, chart.area.top(), across, chart.area.bottom()))


def draw_legend(painter: QPainter, scene: Scene, found: DecisionMap, probe_rows: ProbeRows, area: QRectF) -> None:
    schema, by_value = scene.model.schema, not scene.model.schema.classes and len(found.plane.axes) == 2
    entries = [
        (name, style, "") for name, style in zip(schema.classes, drawing.class_styles(schema.classes), strict=True)
    ]
    if by_value:
        entries = [(_("high"), 0, drawing.sign_colour(1)), (_("low"), 0, drawing.sign_colour(-1))]
    entries = entries[: max(int(area.height() // LINE_HEIGHT) - 2, 0)]
    held_back = not by_value and (probe_rows.parts != TRAINING).any()
    left, width = area.right() + SMALL, LEGEND_WIDTH - SMALL
    write(painter, line_at(left, area.top() + SMALL, width), schema.target_names[0] if entries else "")
    for line, (name, style, fill) in enumerate([*entries, *[(_("held back"), 0, colours().muted)] * int(held_back)], 1):
        middle = area.top() + SMALL + line * LINE_HEIGHT
        drawing.draw_mark(painter, QPointF(left + TINY, middle), style, 4.5, line > len(entries), fill)
        write(
            painter, line_at(left + 13, middle, width - 13), name, colour=colours().text if line <= len(entries) else ""
        )
