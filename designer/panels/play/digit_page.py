"""A pad to draw on, the picture that the network is given, and what it reads there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QStackedLayout, QWidget

from designer.document.document import Document
from designer.document.exercises import set_exercise, train_anew
from designer.look.theme import CENTRE, HUGE, SMALL, colours
from designer.widgets.buttons import button
from designer.widgets.labels import label
from designer.widgets.layouts import column, holding, row
from designer.widgets.notices import EmptyState
from designer.widgets.teaching.drawing import Array, Drawing, draw_box, draw_pixels, draw_probabilities, pen, write
from designer.widgets.teaching.observer import Observer
from engine.encoders.previews import slots_preview
from engine.language import _
from engine.teaching.exercises import digits_exercise
from engine.teaching.handwriting import Stroke, measure_hand, reads_pictures
from engine.teaching.scene import Scene

PEN = 0.08
LARGEST_SQUARE = 560


class Reading(NamedTuple):
    pixels: Array | None
    classes: tuple[str, ...]
    shares: Array


class Square(Drawing):
    @property
    def square(self) -> QRectF:
        side = min(self.width(), self.height(), LARGEST_SQUARE) - 2
        return QRectF((self.width() - side) / 2, 1, side, side)


class Pad(Square):
    """`strokes` are in shares of the pad's side."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__(_("Drawing pad"))
        self.strokes: list[list[tuple[float, float]]] = []
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumSize(110, 110)

    def wipe(self) -> None:
        self.strokes = []
        self.update()
        self.changed.emit()

    def draw(self, painter: QPainter) -> None:
        square = self.square
        draw_box(painter, square, colours().canvas, pen(colours().disabled), SMALL)
        if not self.strokes:
            write(painter, square, _("Draw a digit here"), CENTRE)
        painter.setClipRect(square)
        ink = QPen(QColor(colours().text), PEN * square.width(), c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
        painter.setPen(ink)
        for stroke in self.strokes:
            points = [square.topLeft() + QPointF(*place) * square.width() for place in stroke]
            painter.drawPoint(points[0])
            painter.drawPolyline(points)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            self.wipe()
        elif event.button() == Qt.MouseButton.LeftButton:
            self.strokes.append([])
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.strokes and event.buttons() & Qt.MouseButton.LeftButton:
            place = (event.position() - self.square.topLeft()) / self.square.width()
            self.strokes[-1].append((min(max(place.x(), 0), 1), min(max(place.y(), 0), 1)))
            self.update()
            self.changed.emit()


class Seen(Square):
    reading: Reading | None = None

    def draw(self, painter: QPainter) -> None:
        if self.reading and self.reading.pixels is not None:
            draw_pixels(painter, self.square, self.reading.pixels)
        draw_box(painter, self.square, edge=pen(colours().input, 2.5), radius=2)


class Bars(Drawing):
    reading: Reading | None = None

    def draw(self, painter: QPainter) -> None:
        if self.reading:
            area = QRectF(0, 0, min(self.width(), 2 * LARGEST_SQUARE), min(self.height(), LARGEST_SQUARE))
            draw_probabilities(painter, area, self.reading.classes, self.reading.shares)


class DigitPage(QWidget):
    def __init__(self, document: Document, observer: Observer) -> None:
        super().__init__()
        self._document, self._observer = document, observer
        self._again = False
        self.pad, self.seen, self.bars = Pad(), Seen(_("What the network sees")), Bars(_("Probabilities"))
        self.verdict = label(role="heading")
        self.empty = EmptyState(
            "mdi6.draw", _("Draw a digit for a network to read"), _("First it has to learn from pictures of digits.")
        )
        self.empty.add_button(_("Train on the digits sample"), self._train_on_sample, "mdi6.play", primary=True)
        self.wipe = button(_("Clear"), self.pad.wipe, "mdi6.eraser")
        parts = row(gap=HUGE)
        headings = row(label(_("Your drawing"), "muted"), self.wipe), row(label(self.seen.accessibleName(), "muted"))
        for heading, view in zip((*headings, row(self.verdict)), (self.pad, self.seen, self.bars), strict=True):
            heading.addStrut(self.wipe.sizeHint().height())
            heading.setAlignment(Qt.AlignmentFlag.AlignHCenter)
            parts.addLayout(column(heading, view, gap=2, grow=view), 1)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.empty)
        self._pages.addWidget(holding(parts))
        self.pad.changed.connect(self.show_scene)

    def show_scene(self) -> None:
        scene, jobs = self._observer.scene, self._document.jobs
        usable = scene is not None and scene.probe_rows is not None and reads_pictures(scene.model.schema)
        self._pages.setCurrentIndex(int(usable))
        self._again = jobs.running(self)
        if scene and usable and not self._again:
            strokes = [tuple(stroke) for stroke in self.pad.strokes]
            jobs.start("", lambda report: _read(scene, strokes), self._show_reading, key=self)

    def _show_reading(self, reading: Reading) -> None:
        for view in (self.seen, self.bars):
            view.reading = reading
            view.update()
        words = _("It reads {answer}") if reading.pixels is not None else ""
        if self._observer.is_untrained:
            words = _("Press Train: it has learned nothing yet")
        self.verdict.setText(words.format(answer=reading.classes[reading.shares.argmax()]))
        if self._again:
            self.show_scene()

    def _train_on_sample(self) -> None:
        if self._document.draft.source:
            self._document.tell(_("The digits took the place of your data. Undo brings it back."))
        set_exercise(self._document, digits_exercise(), _("Open the digits sample"))
        train_anew(self._document)


def _read(scene: Scene, strokes: Sequence[Stroke]) -> Reading:
    model, classes = scene.model, scene.model.schema.classes
    if not strokes or scene.probe_rows is None:
        return Reading(None, classes, np.zeros(len(classes)))
    values = measure_hand(model.schema, scene.probe_rows.values).write(strokes)
    return Reading(slots_preview(model.schema, values[0]), classes, model.answers(values)[0])
