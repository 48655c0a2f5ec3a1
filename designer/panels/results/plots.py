"""The plot that the pages draw on."""

import html
from typing import Any

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from designer.look.theme import colours, series_colour
from designer.panels.results.page import caption, captioned
from designer.state.document import Document
from designer.widgets import file_dialogs
from designer.widgets.buttons import tool_button
from designer.widgets.layouts import holding
from designer.widgets.pictures import PICTURES
from designer.widgets.plot import Plot
from engine.analysis.scores import Array
from engine.data.splitting import evenly
from engine.language import _

MOST_POINTS = 3000
_SYMBOLS = ("o", "s", "t1", "d", "+", "t", "star", "x", "p")


class Figure(Plot):
    """A plot with a caption and a button that saves it. Put `frame` in the layout."""

    def __init__(self, document: Document, name: str, x_label: str = "", y_label: str = "") -> None:
        super().__init__(name, x_label, y_label)
        self._document = document
        self.caption = caption(name)
        save = tool_button("mdi6.tray-arrow-down", _("Save the plot: {name}").format(name=name), self._save)
        self.frame = holding(captioned(self.caption, self, save))

    def points(self, x: Array, y: Array, series: int = 0, name: str | None = None) -> None:
        """Each series has its own shape as well as its own colour."""
        colour = QColor(series_colour(series))
        colour.setAlphaF(0.8 if len(x) < 400 else 0.4)
        style: dict[str, Any] = {"symbol": _SYMBOLS[series % len(_SYMBOLS)], "size": 7 if len(x) < 400 else 5}
        self.addItem(pyqtgraph.ScatterPlotItem(x, y, pen=None, brush=colour, name=name and html.escape(name), **style))

    def guide(self, angle: float, position: tuple[float, float] = (0, 0)) -> None:
        """A dashed line of reference, which does not widen the view."""
        pen = pyqtgraph.mkPen(colours().muted, style=Qt.PenStyle.DashLine)
        self.addItem(pyqtgraph.InfiniteLine(position, angle, pen), ignoreBounds=True)

    def _save(self) -> None:
        if path := file_dialogs.ask_save(self, _("Save the plot"), f"{self.accessibleName()}.png", PICTURES):
            with self._document.explaining():
                self.save(path)
                self._document.tell(_("Saved {name}.").format(name=path.name))


def some_places(count: int) -> Array:
    """As many rows as a scatter plot can show, taken evenly."""
    return evenly(np.arange(count), MOST_POINTS)
