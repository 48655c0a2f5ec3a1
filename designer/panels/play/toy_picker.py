"""Chooses generated data: its shape, its noise and its size."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QSlider, QToolButton, QWidget

from designer.look.theme import CENTRE, SMALL, TINY, colours, series_colour
from designer.widgets.labels import label, named
from designer.widgets.layouts import column
from designer.widgets.teaching.drawing import LINE_HEIGHT, draw_box, write
from designer.widgets.teaching.map_parts import MapFrame
from engine.language import _
from engine.teaching.toys import CLASS_COLUMNS, FEWEST_POINTS, MOST_POINTS, TOYS, Points, Toy, columns_of

SIZES = (FEWEST_POINTS, 8, 12, 20, 40, 60, 100, 150, 200, 300, 400, 600, 800, MOST_POINTS)
IN_A_LINE, THUMBNAIL_POINTS, WIDTH, TALLEST_BUTTON = 3, 120, 240, 96


class ToyButton(QToolButton):
    def __init__(self, toy: Toy) -> None:
        super().__init__()
        named(self, _(toy.title), checkable=True)
        self.toy, self._points = toy, toy.points(min(toy.size, THUMBNAIL_POINTS), toy.noise / 2)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumHeight(46)

    def sizeHint(self) -> QSize:
        return QSize(WIDTH // IN_A_LINE, self.minimumHeight())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        points, side = self._points, min(self.width(), self.height() - LINE_HEIGHT) - TINY
        chart = MapFrame(QRectF((self.width() - side) / 2, TINY, side, side), self.toy.window, self.toy.window)
        styles = points[:, 2] if columns_of(points) == CLASS_COLUMNS else np.zeros(len(points))
        radius = side / 9 if len(points) == FEWEST_POINTS else max(side / 36, 1.1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for x, y, style in zip(chart.across(points[:, 0]), chart.down(points[:, 1]), styles, strict=True):
                dot = QRectF(QPointF(x - radius, y - radius), QPointF(x + radius, y + radius))
                draw_box(painter, dot, series_colour(int(style)), radius=radius)
            caption = QRectF(0, self.height() - LINE_HEIGHT - 1, self.width(), LINE_HEIGHT)
            write(painter, caption, _(self.toy.title), CENTRE, colours().text)


class ToyPicker(QWidget):
    picked = Signal(object)
    """Gives the gesture of which this choice is a part, so that one drag is one step to undo."""

    def __init__(self) -> None:
        super().__init__()
        self.toy: Toy | None = None
        self._seed, self._gesture = 0, object()
        self.buttons = [ToyButton(toy) for toy in TOYS.values()]
        self.noise = named(QSlider(Qt.Orientation.Horizontal), _("Noise"), maximum=20, pageStep=2)
        self.count = named(QSlider(Qt.Orientation.Horizontal), _("Count"), maximum=len(SIZES) - 1, pageStep=1)
        self._values = label(role="muted"), label(role="muted")
        tiles, sliders = QGridLayout(), QGridLayout()
        tiles.setSpacing(2)
        sliders.setVerticalSpacing(TINY)
        sliders.setColumnMinimumWidth(2, self.fontMetrics().horizontalAdvance("100%"))
        for index, button in enumerate(self.buttons):
            tiles.addWidget(button, *divmod(index, IN_A_LINE))
            button.clicked.connect(lambda checked, toy=button.toy: self._choose(toy))
        for line, (slider, value) in enumerate(zip((self.noise, self.count), self._values, strict=True)):
            for place, part in enumerate((label(slider.accessibleName()), slider, value)):
                sliders.addWidget(part, line, place)
            slider.valueChanged.connect(self._adjust)
            slider.sliderPressed.connect(self._begin_gesture)
        self.setLayout(column(tiles, sliders, gap=TINY, grow=tiles))
        self.setMaximumHeight(2 * TALLEST_BUTTON + sliders.sizeHint().height() + SMALL)
        self.setFixedWidth(WIDTH)
        self.show_toy(None)

    def points(self) -> Points | None:
        noise = self.noise.value() / self.noise.maximum()
        return self.toy.points(SIZES[self.count.value()], noise, self._seed) if self.toy else None

    def show_toy(self, toy: Toy | None) -> None:
        """None when the points on show are not a toy's."""
        self.toy = toy
        for button in self.buttons:
            button.setChecked(button.toy is toy)
        texts = f"{self.noise.value() / self.noise.maximum():.0%}", str(SIZES[self.count.value()])
        for slider, value, text in zip((self.noise, self.count), self._values, texts, strict=True):
            slider.setEnabled(toy is not None)
            value.setText(text if toy else "")

    def _choose(self, toy: Toy) -> None:
        """Choosing the same toy again deals new points."""
        self._seed = self._seed + 1 if toy is self.toy else 0
        if toy is not self.toy:
            with QSignalBlocker(self.noise), QSignalBlocker(self.count):
                self.noise.setValue(round(toy.noise * self.noise.maximum()))
                self.count.setValue(SIZES.index(toy.size))
        self.show_toy(toy)
        self._begin_gesture()
        self.picked.emit(None)

    def _adjust(self) -> None:
        self.show_toy(self.toy)
        self.picked.emit(self._gesture)

    def _begin_gesture(self) -> None:
        self._gesture = object()
