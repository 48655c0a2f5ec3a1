"""A pyqtgraph plot in the colours of the theme. Importing this is slow, so only lazily built panels do."""

import html
import math
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from designer.document.document import Document
from designer.look.theme import MEDIUM, SMALL, colours, series_colour, theme
from designer.widgets import file_dialogs
from designer.widgets.buttons import tool_button
from designer.widgets.labels import caption, captioned
from designer.widgets.layouts import holding
from designer.widgets.pictures import PICTURES, save_picture
from engine.arrays import Array, evenly
from engine.formatting import round_step, tick_text
from engine.language import _

pyqtgraph.setConfigOptions(antialias=True, imageAxisOrder="row-major")

MOST_POINTS = 3000
_TICK_WIDTH, _TICK_HEIGHT = 64, 26
_SYMBOLS = ("o", "s", "t1", "d", "+", "t", "star", "x", "p", "t2", "h")


def series_pen(index: int, width: float = 2, dashed: bool = False) -> QPen:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    return pyqtgraph.mkPen(series_colour(index), width=width, style=style)


class NumberAxis(pyqtgraph.AxisItem):
    """Writes its ticks as the reports do. In log mode they lie at 1, 2 and 5 times a power of ten, if there is room."""

    in_percent = False

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        """pyqtgraph would let long numbers run into each other."""
        levels = super().tickSpacing(low, high, size)
        if not levels or self.orientation != "bottom" or self.logMode:
            return levels
        step = levels[0][0]
        ends = self.tickStrings([step * math.ceil(low / step), step * math.floor(high / step)], 1, step)
        widest = max(map(QFontMetricsF(self.font()).horizontalAdvance, ends)) + MEDIUM
        least = (high - low) * widest / max(size, widest)
        return levels if step >= least else [(round_step(least), 0)]

    def logTickValues(self, low: float, high: float, size: float, usual: object) -> list[tuple[float, list[float]]]:
        per_decade = size / max(high - low, 1e-9) / (_TICK_WIDTH if self.orientation == "bottom" else _TICK_HEIGHT)
        factors, stride = (1, 2, 5) if per_decade >= 3 else (1,), math.ceil(1 / max(per_decade, 1e-3))
        powers = range(math.floor(low), math.ceil(high) + 1, stride)
        ticks = [power + math.log10(factor) for power in powers for factor in factors]
        return [(1, [tick for tick in ticks if low <= tick <= high])]

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        if self.logMode:
            return [tick_text(10**value, 10**value) for value in np.clip(values, -300, 300).tolist()]
        # Ticks 0.25 apart need the decimals of 0.01.
        last_digit = 10.0 ** int(Decimal(f"{spacing:.2g}").normalize().as_tuple().exponent)
        if self.in_percent:
            return [tick_text(100 * value, 100 * last_digit) + "%" for value in values]
        return [tick_text(value, last_digit) for value in values]


class Plot(pyqtgraph.PlotWidget):
    """Axes, grid and legend follow the theme. Override `restyle`, or redraw on `theme.changed`, for the items."""

    def __init__(self, name: str, x_label: str = "", y_label: str = "", **options: Any) -> None:
        axes = {side: NumberAxis(side) for side in ("left", "bottom")} | options.pop("axisItems", {})
        super().__init__(enableMenu=False, axisItems=axes, **options)
        self.setAccessibleName(name)
        self.setMinimumSize(160, 100)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plotItem.hideButtons()
        self.plotItem.setMouseEnabled(False, False)
        self.plotItem.setContentsMargins(0, SMALL, SMALL, 0)
        self.plotItem.showGrid(x=False, y=True, alpha=0.5)
        for side in ("left", "bottom"):
            axis = self.plotItem.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=1, maxTextLevel=1)
            axis.setZValue(self.plotItem.vb.zValue() - 1)  # The axes draw the grid, which belongs behind the data.
        self.set_labels(x_label, y_label)
        Plot.restyle(self)
        theme.changed.connect(self.restyle)

    def set_labels(self, x_label: str, y_label: str) -> None:
        for side, text in (("bottom", x_label), ("left", y_label)):
            axis = self.plotItem.getAxis(side)
            axis.setLabel(html.escape(text), color=colours().muted)
            axis.resizeEvent()  # Only this centres a label whose text has changed.

    def use_log_axes(self, x: bool, y: bool) -> None:
        """Only the ticks change: give the items the logarithms of their values."""
        for side, is_log in (("bottom", x), ("left", y)):
            self.plotItem.getAxis(side).setLogMode(is_log)

    def use_percent_axes(self, x: bool, y: bool) -> None:
        """Only the ticks change: give the items shares, from 0 to 1."""
        for side, in_percent in (("bottom", x), ("left", y)):
            self.plotItem.getAxis(side).in_percent = in_percent
            self.plotItem.getAxis(side).setStyle(hideOverlappingLabels=False)  # Or 100%, at the very end, is dropped.

    def add_legend(self, corner: tuple[int, int] = (-SMALL, 1)) -> Any:
        """Negative offsets count from the right and the bottom. Escape users' text in the names of items."""
        legend = self.plotItem.addLegend(offset=corner, verSpacing=-SMALL, horSpacing=0)
        Plot.restyle(self)
        return legend

    def add_legend_below(self, across: int) -> Any:
        """For a plot that its items fill to the corners."""
        legend = self.plotItem.legend = pyqtgraph.LegendItem(colCount=across, horSpacing=0)
        self.plotItem.layout.addItem(legend, self.plotItem.layout.rowCount(), 0, 1, 3, Qt.AlignmentFlag.AlignHCenter)
        return legend

    def restyle(self) -> None:
        current = colours()
        self.setBackground(current.surface)
        for side in ("left", "bottom"):
            axis = self.plotItem.getAxis(side)
            axis.setPen(current.border)
            axis.setTickPen(current.border)
            axis.setTextPen(current.muted)
        if (legend := self.plotItem.legend) is not None:
            veil = QColor(current.surface)
            veil.setAlphaF(0.9)
            legend.setBrush(veil)
            legend.setLabelTextColor(current.text)
            for _sample, name in legend.items:
                name.setText(name.text, color=current.text, justify="left")

    def draw(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, QColor(colours().surface))
        self.scene().render(painter, area, self.mapToScene(self.viewport().rect()).boundingRect())

    def save(self, path: Path) -> None:
        """As SVG or PNG, by the suffix. Raises `UserError`."""
        save_picture(path, self.size(), lambda painter: self.draw(painter, QRectF(self.rect())))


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
