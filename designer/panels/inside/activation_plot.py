"""A neuron's activation and its derivative, with the switching point and the chosen row's place on it."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from designer.look.theme import HUGE, RIGHT, SMALL, TINY, colours
from designer.widgets.labels import tooltip
from designer.widgets.teaching.chart import Chart
from designer.widgets.teaching.drawing import LINE_HEIGHT, Drawing, draw_curve, line_at, number, pen, write
from engine.language import _
from engine.teaching.decision_surface import padded
from engine.teaching.neuron import SLOPE_FORMULAS, Working

LEFT_MARGIN = 30


class ActivationPlot(Drawing):
    def __init__(self) -> None:
        super().__init__(_("Activation function"))
        self._working: Working | None = None
        self.setMinimumSize(190, 120)

    def show_working(self, working: Working) -> None:
        self._working = working
        self.setAccessibleDescription(_switch_text(working))
        self.setToolTip(tooltip(_note(working.activation)))
        self.update()

    def draw(self, painter: QPainter) -> None:
        working, current = self._working, colours()
        if working is None:
            return
        curve = working.curve()
        value_ink, slope_ink = pen(current.accent, 2.2), pen(current.muted, 1.3, dashed=True)
        formulas = (
            (f"a(z) = {working.formula}", value_ink),
            (f"a′(z) = {SLOPE_FORMULAS[working.activation]}", slope_ink),
        )
        for line, (text, ink) in enumerate(formulas):
            middle = (line + 0.5) * LINE_HEIGHT
            painter.setPen(ink)
            painter.drawLine(QLineF(TINY, middle, HUGE - 2, middle))
            write(painter, line_at(LEFT_MARGIN, middle, self.width() - LEFT_MARGIN), text, colour=current.text)
        area = QRectF(self.rect()).adjusted(LEFT_MARGIN, 2 * LINE_HEIGHT + TINY, -SMALL, -2 * LINE_HEIGHT)
        chart = Chart(area, (curve.sums[0], curve.sums[-1]), padded(np.concatenate([curve.values, curve.slopes])))
        chart.draw_axes(painter)
        switch, row = chart.across(np.array([working.switch, working.weighted_sum])).tolist()
        zero, output = chart.down(np.array([0, working.output])).tolist()
        painter.setPen(pen(current.border))
        painter.drawLine(QLineF(area.left(), zero, area.right(), zero))
        painter.setPen(pen(current.warning, 1.2))
        painter.drawLine(QLineF(switch, area.top(), switch, area.bottom()))
        draw_curve(painter, chart.across(curve.sums), chart.down(curve.slopes), slope_ink)
        draw_curve(painter, chart.across(curve.sums), chart.down(curve.values), value_ink)
        painter.setPen(pen(current.text, 1, opacity=0.4))
        painter.drawLines([QLineF(row, area.bottom(), row, output), QLineF(area.left(), output, row, output)])
        painter.setPen(pen(current.surface, 1.5))
        painter.setBrush(QColor(current.text))
        painter.drawEllipse(QPointF(row, output), 5, 5)
        caption = line_at(TINY, self.height() - LINE_HEIGHT / 2, area.right() - TINY)
        write(painter, caption, _switch_text(working), colour=current.warning)
        write(painter, caption, "Σ wi·xi", RIGHT)


def _switch_text(working: Working) -> str:
    words = _("Crosses zero at {sum}") if working.activation == "linear" else _("Switches at {sum}")
    return words.format(sum=number(working.switch, 3))


def _note(activation: str) -> str:
    if activation == "sign":
        return _("Sign has no slope, so training passes the error straight through, as if the slope were 1.")
    if activation == "softmax":
        return _("Softmax depends on the whole layer. The curve holds the other neurons' sums still.")
    return _("The dot is the chosen row. The bias slides the curve sideways.")
