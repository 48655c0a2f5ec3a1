"""A pyqtgraph plot in the colours of the theme. Importing this is slow, so only lazily built panels do."""

import html
from pathlib import Path
from typing import Any

import pyqtgraph
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from designer.look.theme import SMALL, colours, series_colour, theme
from designer.widgets.pictures import save_picture

pyqtgraph.setConfigOptions(antialias=True, imageAxisOrder="row-major")


def series_pen(index: int, width: float = 2, dashed: bool = False) -> QPen:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    return pyqtgraph.mkPen(series_colour(index), width=width, style=style)


class Plot(pyqtgraph.PlotWidget):
    """Axes, grid and legend follow the theme. Override `restyle`, or redraw on `theme.changed`, for the items."""

    def __init__(self, name: str, x_label: str = "", y_label: str = "", **options: Any) -> None:
        super().__init__(enableMenu=False, **options)
        self.setAccessibleName(name)
        self.setMinimumSize(160, 100)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plotItem.hideButtons()
        self.plotItem.setMouseEnabled(False, False)
        self.plotItem.setContentsMargins(0, SMALL, SMALL, 0)
        self.plotItem.showGrid(x=False, y=True, alpha=0.5)
        for side in ("left", "bottom"):
            self.plotItem.getAxis(side).enableAutoSIPrefix(False)
            self.plotItem.getAxis(side).setStyle(maxTickLevel=1, maxTextLevel=1)
        self.set_labels(x_label, y_label)
        Plot.restyle(self)
        theme.changed.connect(self.restyle)

    def set_labels(self, x_label: str, y_label: str) -> None:
        for side, text in (("bottom", x_label), ("left", y_label)):
            axis = self.plotItem.getAxis(side)
            axis.setLabel(html.escape(text), color=colours().muted)
            axis.resizeEvent()  # Only this centres a label whose text has changed.

    def add_legend(self, corner: tuple[int, int] = (-SMALL, 1)) -> Any:
        """Negative offsets count from the right and the bottom. Escape users' text in the names of items."""
        legend = self.plotItem.addLegend(offset=corner, verSpacing=-SMALL)
        Plot.restyle(self)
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
            veil.setAlphaF(0.8)
            legend.setBrush(veil)
            legend.setLabelTextColor(current.text)
            for _sample, name in legend.items:
                name.setText(name.text, color=current.text)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, QColor(colours().surface))
        self.scene().render(painter, area, self.mapToScene(self.viewport().rect()).boundingRect())

    def save(self, path: Path) -> None:
        """As SVG or PNG, by the suffix. Raises `UserError`."""
        save_picture(path, self.size(), lambda painter: self.draw(painter, QRectF(self.rect())))
