"""One update, step by step: the row goes forward, the gradient flows back, and a chosen weight changes."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPolygonF
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy

from designer.document.document import Document
from designer.look.theme import CENTRE, LEFT, MEDIUM, SMALL, TINY, colours
from designer.panels.inside.update_steps import Phase, Step, steps_of
from designer.panels.inside.worked_view import RateSlider, Work, WorkedView, weight_names
from designer.widgets.buttons import button
from designer.widgets.formulas import Formula
from designer.widgets.labels import label
from designer.widgets.layouts import column, holding, row
from designer.widgets.options import Options
from designer.widgets.teaching import drawing, neurons
from designer.widgets.teaching.drawing import Drawing, draw_box, line_at, number, pen, write
from engine.language import _
from engine.teaching.descent import Update, Weight, one_update
from engine.teaching.neuron import Neuron
from engine.teaching.scene import Scene

CARD_WIDTH, NAME_WIDTH, DELTA_WIDTH = 470, 170, 76
CLICK_REACH, MOST_ARROWS = 8, 40


class UpdateDiagram(Drawing):
    """Neurons show their outputs once the row has reached them, and their δ once the gradient has."""

    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__(_("One update"))
        self._shown: tuple[Update, Weight, list[Step]] | None = None
        self.setMinimumSize(360, 120)

    def show_steps(self, update: Update, chosen: Weight, taken: list[Step]) -> None:
        self._shown = update, chosen, taken
        self.update()

    def columns(self) -> dict[str, neurons.Column]:
        """A large layer is scrolled to the chosen link."""
        assert self._shown
        update, (neuron, term), _taken = self._shown
        layers, area = update.scene.layers, QRectF(self.rect())
        margins = min(NAME_WIDTH, self.width() / 5), min(NAME_WIDTH, self.width() / 7)
        columns = neurons.arrange(layers, area, margins, {})
        ends = [neuron, Neuron(layers[neuron.block].sources[0], term - 1)][: 2 if term else 1]
        firsts = {key: layers[key].order.index(unit) for key, unit in ends if unit not in columns[key].boxes}
        return neurons.arrange(layers, area, margins, firsts)

    def links(self) -> dict[Weight, QLineF]:
        columns = self.columns()
        return {
            Weight(Neuron(key, unit), start + 1): QLineF(
                first.right(), first.center().y(), box.left(), box.center().y()
            )
            for key, own in columns.items()
            for source in own.layer.sources
            for unit, box in own.boxes.items()
            for start, first in columns[source].boxes.items()
        }

    def draw(self, painter: QPainter) -> None:
        if self._shown is None:
            return
        (update, chosen, taken), columns, links = self._shown, self.columns(), self.links()
        self._draw_links(painter, update, links, taken[-1])
        if line := links.get(chosen):
            painter.setPen(pen(colours().text, 2.5))
            painter.drawLine(line)
        for key, own in columns.items():
            phases = {step.phase for step in taken if step.block == key}
            _draw_neurons(painter, update, own, phases)
            marked = None if chosen.term else chosen.neuron
            neurons.draw_outlines(painter, update.scene, own, marked, self.width(), round_only=True)
        if line:
            text = f"w = {number(chosen.within(update.scene.model.weights), 3)}"
            if taken[-1].phase is Phase.CHANGE:
                text += f" → {number(chosen.within(update.after.weights), 3)}"
            at = line.pointAt(0.35) - QPointF(0, MEDIUM + TINY)
            half = painter.fontMetrics().horizontalAdvance(text) / 2 + TINY
            clear_of_deltas, clear_of_neurons = line.x2() - DELTA_WIDTH - half, line.x1() + half
            neurons.draw_tag(painter, QPointF(max(min(at.x(), clear_of_deltas), clear_of_neurons), at.y()), text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A click on a link chooses its weight, and one on a neuron its bias."""
        if self._shown is None:
            return
        point = event.position()
        for key, own in self.columns().items():
            for unit, box in own.boxes.items():
                if box.contains(point) and own.layer.sources:
                    self.picked.emit(Weight(Neuron(key, unit), 0))
                    return
        gaps = {
            weight: abs(line.pointAt((point.x() - line.x1()) / line.dx()).y() - point.y())
            for weight, line in self.links().items()
            if line.x1() < point.x() < line.x2()
        }
        if gaps and min(gaps.values()) < CLICK_REACH:
            self.picked.emit(min(gaps, key=gaps.__getitem__))

    def _draw_links(self, painter: QPainter, update: Update, links: dict[Weight, QLineF], step: Step) -> None:
        """The links at work are as wide as their weights on the way forward, and as their gradients on the way back."""
        forward = step.phase is Phase.FORWARD
        arrays = update.scene.model.weights if forward else update.gradients
        busy = step.block if step.phase in (Phase.FORWARD, Phase.BACKWARD) else None
        sizes = {weight: weight.within(arrays) for weight in links if weight.neuron.block == busy}
        painter.setPen(pen(colours().disabled, 1, opacity=0.45))
        painter.drawLines([line for weight, line in links.items() if weight not in sizes])
        largest = max(map(abs, sizes.values()), default=0) or 1
        for weight, size in sizes.items():
            line, share, colour = links[weight], float(np.nan_to_num(abs(size) / largest)), drawing.sign_colour(size)
            painter.setPen(pen(colour, 0.8 + 2.4 * share, size < 0, 0.3 + 0.6 * share))
            painter.drawLine(line)
            if len(sizes) <= MOST_ARROWS:
                _draw_arrowhead(painter, line, forward, colour)


def _draw_arrowhead(painter: QPainter, line: QLineF, forward: bool, colour: str) -> None:
    tip, along = line.pointAt(0.25), QPointF(line.dx(), line.dy()) / (line.length() or 1) * (1 if forward else -1)
    across = QPointF(-along.y(), along.x()) * 4.5
    painter.setPen(pen(colour))
    painter.setBrush(QColor(colour))
    painter.drawPolygon(QPolygonF([tip, tip - along * 10 + across, tip - along * 10 - across]))


def _draw_neurons(painter: QPainter, update: Update, own: neurons.Column, phases: set[Phase]) -> None:
    key = own.layer.key
    for unit, box in own.boxes.items():
        reached, is_roomy = Phase.FORWARD in phases, box.width() >= neurons.ROOM_FOR_A_NUMBER
        draw_box(painter, box, colours().accent_soft if reached else colours().surface, radius=box.width() / 2)
        output = number(float(update.scene.outputs[key][unit]), 2)
        if reached and is_roomy:
            write(painter, box, output, CENTRE, colours().text)
        if Phase.BACKWARD in phases:
            text = f"δ = {number(update.deltas(key)[unit], 3)}"
        else:
            text = output if reached and not is_roomy else ""
        if text:
            shift = -DELTA_WIDTH / 2 - box.width() / 2 if own.layer.sources else box.width() / 2 + DELTA_WIDTH / 3
            neurons.draw_tag(painter, box.center() + QPointF(shift, 0), text)
        if Phase.ERROR in phases and is_roomy:
            place = line_at(box.right() + SMALL, box.center().y() + drawing.LINE_HEIGHT, NAME_WIDTH)
            write(painter, place, f"Y = {number(update.wanted[unit])}", LEFT, colours().problem)


class UpdateView(WorkedView):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "mdi6.debug-step-over")
        self.result: Update | None = None
        self.chosen: Weight | None = None
        self._step, self._is_last = 0, False
        self.weight, self.rate, self.diagram = Options(_("Weight"), self._choose), RateSlider(0.1), UpdateDiagram()
        self.title, self.count, self.words = label(role="heading"), label(role="muted"), label(wrap=True)
        self.formulas = [Formula() for _line in range(3)]
        self.back, self.next = button(_("Back"), lambda: self._move(-1)), button(_("Next"), self._go_on, primary=True)
        card = QFrame()
        card.setProperty("role", "card")
        card.setMinimumWidth(CARD_WIDTH)
        heading = row(self.title, None, self.count)
        self.earlier, sheet = Formula("muted"), QScrollArea(widgetResizable=True)
        sheet.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        sheet.setWidget(holding(column(self.earlier, None)))
        sheet.setStyleSheet("QScrollArea, QScrollArea > QWidget > QWidget { background: transparent; }")
        buttons = row(None, self.back, self.next)
        card.setLayout(
            column(heading, self.words, *self.formulas, sheet, buttons, gap=TINY + 2, margin=MEDIUM, grow=sheet)
        )
        controls = row(label(_("Weight")), self.weight, self.rate, grow=self.weight)
        self.lay_out(controls, row(self.diagram, card, grow=self.diagram))
        self.rate.changed.connect(self.rework)
        self.diagram.picked.connect(self._choose)

    def work(self, scene: Scene) -> Work:
        rate = self.rate.rate
        return lambda report: one_update(scene, rate)

    def show_result(self, result: Update) -> None:
        if self.result and self.result.scene.model.graph is not result.scene.model.graph:
            self._step = 0
        self.result = result
        names = weight_names(result.scene)
        if self.chosen not in names:  # Many gradients are zero, and would make a poor first example.
            self.chosen = max(names, key=lambda weight: abs(weight.within(result.gradients)) * bool(weight.term))
        assert self.chosen
        self.weight.offer(names, self.chosen)
        steps = steps_of(result, self.chosen)
        self._step = min(self._step, len(steps) - 1)
        step = steps[self._step]
        self.diagram.show_steps(result, self.chosen, steps[: self._step + 1])
        self.title.setText(step.title)
        self.count.setText(f"{self._step + 1} / {len(steps)}")
        self.words.setText(step.words)
        for index, line in enumerate(self.formulas):
            line.show_formula(step.formulas[index] if index < len(step.formulas) else "")
        worked = ("\n".join((each.title, *each.formulas)) for each in reversed(steps[1 : self._step]))
        self.earlier.show_formula("\n".join(f"\n{each}" for each in worked))
        self._is_last = step.phase is Phase.CHANGE
        self.back.setEnabled(self._step > 0)
        self.next.setText(_("Apply to all weights") if self._is_last else _("Next"))
        self.next.setAccessibleName(self.next.text())

    def _choose(self, weight: Weight) -> None:
        self.chosen = weight
        self._move(0)

    def _move(self, steps: int) -> None:
        self._step += steps
        if self.result:
            self.show_result(self.result)

    def _go_on(self) -> None:
        if not self._is_last:
            self._move(1)
        elif self.document.training.active:
            self.document.complain(_("Stop training to change a weight."))
        elif self.result:
            self._move(-self._step)
            self.document.edit_model(self.result.after, _("One update"))
