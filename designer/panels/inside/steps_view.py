"""The chosen row step by step: a recurrent block's state after each step, or where each step's attention goes."""

import math

import numpy as np
from PySide6.QtCore import QRectF, QSignalBlocker
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QComboBox, QWidget

from designer.look.theme import CENTRE, RIGHT, SMALL, TINY, colours
from designer.widgets.labels import caption, named
from designer.widgets.layouts import column, row
from designer.widgets.teaching import drawing
from designer.widgets.teaching.drawing import LEAST_PITCH, LINE_HEIGHT, Array, Drawing, draw_box, pen, write
from designer.widgets.teaching.observer import Observer
from engine.blocks.attention import Attention
from engine.language import _
from engine.teaching.scene import Scene
from engine.teaching.steps import Steps, steppers

WIDEST_NAME, WIDEST_CELL = 110, 120


class StepsView(QWidget):
    def __init__(self, observer: Observer) -> None:
        super().__init__()
        self._observer = observer
        self.block, self.head = named(QComboBox(), _("Block")), named(QComboBox(), _("Head"))
        for choice in (self.block, self.head):
            choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.caption, self.map = caption(), StepMap()
        self.setLayout(
            column(row(self.block, self.head, self.caption, grow=self.caption), self.map, gap=TINY, grow=self.map)
        )
        self.block.currentIndexChanged.connect(lambda index: observer.refocus(stepper=index))
        self.head.currentIndexChanged.connect(self._show_map)

    def show_scene(self, scene: Scene) -> None:
        _offer(self.block, [scene.layers[each.key].title for each in steppers(scene.model)])
        if scene.steps is None:
            return
        attends = isinstance(scene.steps.stepper.block, Attention)
        heads = [_("Head {number}").format(number=number + 1) for number in range(len(scene.steps.values))]
        _offer(self.head, [_("All heads"), *heads])
        self.head.setVisible(len(heads) > 1)
        self.caption.setText(
            _("Each line shows how much one step takes from each of the others.")
            if attends
            else _("Each column is the state after one step, with a line for each neuron.")
        )
        self._show_map()

    def _show_map(self) -> None:
        if (scene := self._observer.scene) and (steps := scene.steps):
            head = min(self.head.currentIndex(), len(steps.values))
            self.map.show_steps(steps, steps.values[head - 1] if head > 0 else steps.values.mean(axis=0))


def _offer(choice: QComboBox, texts: list[str]) -> None:
    if texts != [choice.itemText(index) for index in range(choice.count())]:
        with QSignalBlocker(choice):
            index = choice.currentIndex()
            choice.clear()
            choice.addItems(texts)
            choice.setCurrentIndex(min(max(index, 0), len(texts) - 1))


class StepMap(Drawing):
    """A heat map with a column for each step. The cell under the mouse is spelled out below it."""

    def __init__(self) -> None:
        super().__init__(_("Steps"))
        self.values: Array = np.zeros((1, 1), np.float32)
        self.attends, self.columns, self.lines = False, [""], [""]
        self._pointed: tuple[int, int] | None = None
        self._grid = QRectF(0, 0, 1, 1)
        self.setMouseTracking(True)
        self.setMinimumHeight(100)

    def show_steps(self, steps: Steps, values: Array) -> None:
        self.values, self.attends = values, isinstance(steps.stepper.block, Attention)
        self.columns = list(steps.words) or _numbers(values.shape[1])
        self.lines = self.columns if self.attends else _numbers(len(values))
        self.update()

    @property
    def reading(self) -> str:
        if self._pointed is None or not all(
            0 <= at < size for at, size in zip(self._pointed, self.values.shape, strict=True)
        ):
            return ""
        (line, step), value = self._pointed, float(self.values[self._pointed])
        if self.attends:
            return _("“{step}” takes {share:.0%} from “{other}”").format(
                step=self.lines[line], share=value, other=self.columns[step]
            )
        words = _("Neuron {number} after “{step}”: {value}")
        return words.format(number=line + 1, step=self.columns[step], value=drawing.number(value, 3))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at, (lines, steps) = event.position() - self._grid.topLeft(), self.values.shape
        self._pointed = (
            math.floor(at.y() / self._grid.height() * lines),
            math.floor(at.x() / self._grid.width() * steps),
        )
        self.update()

    def draw(self, painter: QPainter) -> None:
        (lines, steps), measure = self.values.shape, painter.fontMetrics().horizontalAdvance
        left = min(max(map(measure, self.lines)), WIDEST_NAME) + SMALL
        width = min(self.width() - left - TINY, steps * WIDEST_CELL)
        self._grid = grid = QRectF(left, LINE_HEIGHT, width, self.height() - 2 * LINE_HEIGHT - TINY)
        across, down = grid.width() / steps, grid.height() / lines
        shares = drawing.to_unit_range(self.values, "" if self.attends else "tanh")
        drawing.draw_pixels(painter, grid, drawing.signed_colours(shares))
        draw_box(painter, grid, edge=pen(colours().border, 1), radius=0)
        # Where the names do not all fit, every second or third is written.
        every = math.ceil(min(float(np.median([measure(name) for name in self.columns])) + TINY, WIDEST_NAME) / across)
        for step in range(0, steps, every):
            area = QRectF(left + (step + 0.5 - every / 2) * across, 0, every * across, LINE_HEIGHT)
            write(painter, area, self.columns[step], CENTRE)
        for line in range(0, lines, math.ceil(LEAST_PITCH * 0.8 / down)):
            area = QRectF(0, grid.top() + (line + 0.5) * down - LINE_HEIGHT / 2, left - TINY, LINE_HEIGHT)
            write(painter, area, self.lines[line], RIGHT)
        if self._pointed and (reading := self.reading):
            line, step = self._pointed
            cell = QRectF(left + step * across, grid.top() + line * down, across, down)
            draw_box(painter, cell, edge=pen(colours().text, 1.5), radius=0)
            write(
                painter,
                QRectF(left, grid.bottom() + TINY, self.width() - left, LINE_HEIGHT),
                reading,
                colour=colours().text,
            )


def _numbers(count: int) -> list[str]:
    return [str(number + 1) for number in range(count)]
