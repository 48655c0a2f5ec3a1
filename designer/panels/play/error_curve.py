"""The error of the latest run, epoch by epoch, small enough to stand beside the decision map."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from designer.look.theme import CENTRE, LEFT, MEDIUM, RIGHT, SMALL, colours, series_colour
from designer.widgets.teaching.drawing import LINE_HEIGHT, Drawing, draw_curve, line_at, pen, write
from designer.widgets.teaching.map_parts import LEFT_MARGIN, MOST_TICKS, MapFrame
from engine.arrays import evenly
from engine.formatting import number_text
from engine.language import N_, _
from engine.training.history import History

POINTS = 200
NAMES = N_("Training {value}"), N_("Validation {value}")


class ErrorCurve(Drawing):
    def __init__(self) -> None:
        super().__init__(_("Error curve"))
        self.curves: list[list[float]] = []
        self._epoch = 0
        self.setFixedHeight(9 * LINE_HEIGHT)

    def show_history(self, history: History | None, epoch: int | None) -> None:
        """The labels give the errors at `epoch`, or else at the last one."""
        self.curves = [curve for curve in (history.training_loss, history.validation_loss) if curve] if history else []
        self._epoch = min([*map(len, self.curves), *([epoch] if epoch else [])], default=0)
        self.update()

    def draw(self, painter: QPainter) -> None:
        area = QRectF(self.rect()).adjusted(LEFT_MARGIN, LINE_HEIGHT + SMALL, -MEDIUM, -2 * LINE_HEIGHT - SMALL)
        highest = max(map(max, self.curves), default=1.0) or 1.0
        chart = MapFrame(area, (0, max([*map(len, self.curves), MOST_TICKS])), (0, highest * 1.05))
        chart.draw_axes(painter)
        write(painter, line_at(area.left(), LINE_HEIGHT / 2, area.width()), _("Error"), LEFT, heading=True)
        write(painter, line_at(area.left(), self.height() - LINE_HEIGHT / 2, area.width()), _("Epoch"), CENTRE)
        if not self.curves:
            write(painter, area, _("No curves yet"), CENTRE)
            return
        right = area.right()
        for number, curve in reversed(list(enumerate(self.curves))):
            epochs, colour = evenly(np.arange(len(curve)), POINTS), series_colour(number)
            ink = pen(colour, 1.5, dashed=number == 0)
            draw_curve(painter, chart.across(epochs + 1.0), chart.down(np.array(curve)[epochs]), ink)
            text = _(NAMES[number]).format(value=number_text(curve[self._epoch - 1]))
            write(painter, line_at(area.left(), LINE_HEIGHT / 2, right - area.left()), text, RIGHT, colour)
            right -= self.fontMetrics().horizontalAdvance(text) + SMALL
        x = chart.across(np.full(2, float(self._epoch)))
        draw_curve(painter, x, np.array([area.top(), area.bottom()]), pen(colours().muted, dashed=True))
