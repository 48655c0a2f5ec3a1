"""Saves a run's curves as numbers or as a picture."""

import csv
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QPainter

from designer.look.theme import MEDIUM, colours
from designer.widgets.pictures import PICTURES, save_picture
from designer.widgets.plot import Plot
from engine.files import replacing
from engine.language import N_
from engine.training.history import History

CURVE_FILES = {**PICTURES, N_("Table of numbers"): (".csv",)}


def save_numbers(history: History, path: Path) -> None:
    measures = [f"{rows}_{measure}" for measure in (history.loss, history.score) for rows in ("training", "validation")]
    curves = history.training_loss, history.validation_loss, history.training_score, history.validation_score
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["epoch", *measures], *zip_longest(range(1, history.epochs + 1), *curves)])


def save_plots(plots: Sequence[Plot], path: Path) -> None:
    """Side by side, as they are on the screen."""
    size = QSize(sum(plot.width() for plot in plots) + 2 * MEDIUM, plots[0].height() + 2 * MEDIUM)

    def draw(painter: QPainter) -> None:
        painter.fillRect(0, 0, size.width(), size.height(), QColor(colours().surface))
        left = MEDIUM
        for plot in plots:
            plot.draw(painter, QRectF(left, MEDIUM, plot.width(), plot.height()))
            left += plot.width()

    save_picture(path, size, draw)
