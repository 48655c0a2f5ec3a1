"""What the network answers across two columns, or along one, under the rows that it learns from."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QMenu, QToolButton

from designer.look.theme import CENTRE, LEFT, SMALL, colours
from designer.widgets.labels import named, tooltip
from designer.widgets.teaching import map_parts
from designer.widgets.teaching.drawing import LINE_HEIGHT, Drawing, Overlay, line_at, write
from designer.widgets.teaching.map_parts import LEFT_MARGIN, LEGEND_WIDTH, MapFrame
from engine.language import _
from engine.teaching.decision_surface import DecisionMap, axis_names, padded
from engine.teaching.probe_rows import ProbeRows
from engine.teaching.scene import Scene

TOP_MARGIN, BOTTOM_MARGIN = 22, 36
WIDEST, TALLEST = 1.4, 1.1
REACH_OF_A_CLICK = 12


class MapView(Drawing):
    row_picked = Signal(int)
    axes_picked = Signal(tuple)

    def __init__(self) -> None:
        super().__init__(_("Decision map"))
        self.scene: Scene | None = None
        self.marks_row = True
        self._still = Overlay(self)
        self.pickers = [self._picker(0, _("Column across")), self._picker(1, _("Column upwards"))]
        self.setMinimumSize(200, 130)

    @staticmethod
    def width_for(height: int) -> int:
        return max(height - TOP_MARGIN - BOTTOM_MARGIN, 200) + LEFT_MARGIN + LEGEND_WIDTH

    def show_scene(self, scene: Scene | None) -> None:
        self.scene = scene if scene and scene.map else None
        self._place_pickers()
        self.update()

    def plot_area(self) -> QRectF:
        room = QRectF(self.rect()).adjusted(LEFT_MARGIN, TOP_MARGIN, -LEGEND_WIDTH, -BOTTOM_MARGIN)
        area = QRectF(0, 0, min(room.width(), room.height() * WIDEST), min(room.height(), room.width() * TALLEST))
        area.moveCenter(room.center())
        return area

    def chart(self) -> MapFrame | None:
        scene = self.scene
        if not (scene and scene.map and scene.probe_rows):
            return None
        windows = [(axis.low, axis.high) for axis in scene.map.plane.axes]
        if len(windows) == 1:
            windows.append(padded(map_parts.heights(scene, scene.map, scene.probe_rows)))
        return MapFrame(self.plot_area(), *windows)

    def draw(self, painter: QPainter) -> None:
        scene, chart = self.scene, self.chart()
        if not (scene and scene.map and scene.probe_rows and chart):
            return
        axes = scene.map.plane.axes
        if len(axes) == 2:
            map_parts.draw_field(painter, scene, scene.map, chart.area)
        still = partial(self._draw_still, scene, scene.map, scene.probe_rows, chart)
        self._still.draw(painter, (scene.probe_rows, chart, axes), still)
        painter.setClipRect(chart.area)
        if len(axes) == 1:
            map_parts.draw_fit(painter, scene, scene.map, chart)
        if self.marks_row:
            map_parts.mark_row(painter, scene, scene.map, chart)

    def draw_titles(self, painter: QPainter, across: str, upwards: str) -> None:
        area, colour = self.plot_area(), colours().text
        write(painter, line_at(area.left(), area.bottom() + LINE_HEIGHT + SMALL, area.width()), across, CENTRE, colour)
        write(painter, line_at(area.left(), area.top() - TOP_MARGIN / 2, area.width()), upwards, LEFT, colour)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        scene, chart = self.scene, self.chart()
        if scene and scene.map and scene.probe_rows and chart:
            x, y = map_parts.places(scene, scene.map, scene.probe_rows, chart)
            distances = np.nan_to_num(np.hypot(x - event.position().x(), y - event.position().y()), nan=np.inf)
            if distances.min() <= REACH_OF_A_CLICK:
                self.row_picked.emit(int(scene.probe_rows.rows[distances.argmin()]))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_pickers()

    def _draw_still(
        self, scene: Scene, found: DecisionMap, rows: ProbeRows, chart: MapFrame, painter: QPainter
    ) -> None:
        axes = found.plane.axes
        chart.draw_axes(painter)
        if self.pickers[0].isHidden():
            upwards = axes[1].name if len(axes) == 2 else "".join(scene.model.schema.target_names[:1])
            self.draw_titles(painter, axes[0].name, upwards)
        map_parts.draw_legend(painter, scene, found, rows, chart.area)
        painter.setClipRect(chart.area)
        map_parts.draw_rows(painter, scene, found, rows, chart)

    def _picker(self, axis: int, name: str) -> QToolButton:
        picker = named(QToolButton(self, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup), name)
        picker.setToolTip(tooltip(_("Choose a column. Those not on the map are held at their typical values.")))
        picker.setStyleSheet("padding: 0 2px;")
        picker.setMenu(QMenu(picker))
        picker.menu().aboutToShow.connect(partial(self._offer_columns, axis))
        picker.hide()
        return picker

    def _offer_columns(self, axis: int) -> None:
        menu = self.pickers[axis].menu()
        menu.clear()
        if self.scene and self.scene.map:
            shown = [each.name for each in self.scene.map.plane.axes]
            for name in axis_names(self.scene.model.schema):
                names = shown[::-1] if name == shown[1 - axis] else [*shown[:axis], name, *shown[axis + 1 :]]
                menu.addAction(name.replace("&", "&&"), partial(self.axes_picked.emit, tuple(names)))

    def _place_pickers(self) -> None:
        plane = self.scene.map.plane if self.scene and self.scene.map else None
        axes, area = plane.axes if plane and plane.is_slice and len(plane.axes) == 2 else (), self.plot_area()
        for picker, axis in zip(self.pickers, axes, strict=False):
            name = self.fontMetrics().elidedText(axis.name, Qt.TextElideMode.ElideRight, int(area.width()))
            picker.setText(f"{name.replace('&', '&&')} ▾")
            picker.resize(picker.sizeHint().width(), LINE_HEIGHT + 2)
        across, upwards = self.pickers
        across.move(int(area.center().x() - across.width() / 2), int(area.bottom()) + LINE_HEIGHT - 2)
        upwards.move(int(area.left()) - SMALL, int(area.top()) - TOP_MARGIN)
        for picker in self.pickers:
            picker.setVisible(bool(axes))
