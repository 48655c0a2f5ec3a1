"""A bar for the probability of each class."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from designer.look.theme import RIGHT, SMALL, colours
from designer.widgets.teaching.drawing import Array, draw_box, line_at, write

LEAST_PITCH, WIDEST_PITCH = 14, 34
PERCENT_WIDTH = 36


def draw_probabilities(painter: QPainter, area: QRectF, classes: Sequence[str], shares: Array) -> None:
    """In the order of the classes. If they do not all fit, the likeliest are shown."""
    shares = np.nan_to_num(shares)
    shown = np.sort(np.argsort(-shares)[: max(int(area.height() // LEAST_PITCH), 1)]).tolist()
    pitch = min(area.height() / len(shown), WIDEST_PITCH)
    names = min(max(painter.fontMetrics().horizontalAdvance(classes[index]) for index in shown), area.width() / 3)
    for place, index in enumerate(shown):
        middle, wins = area.top() + (place + 0.5) * pitch, shares[index] == shares.max() > 0
        ink = colours().text if wins else ""
        write(painter, line_at(area.left(), middle, names), classes[index], RIGHT, ink)
        write(painter, line_at(area.right() - PERCENT_WIDTH, middle, PERCENT_WIDTH), f"{shares[index]:.0%}", RIGHT, ink)
        bar = QRectF(area.left() + names + SMALL, middle - pitch / 4, 0, pitch / 2)
        bar.setRight(area.right() - PERCENT_WIDTH)
        draw_box(painter, bar, colours().grid, radius=3)
        bar.setWidth(bar.width() * float(shares[index]))
        draw_box(painter, bar, colours().output if wins else colours().disabled, radius=3)
