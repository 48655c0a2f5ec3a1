"""The page of Find segments: a line on each, their map, and how many there are."""

from typing import Any

import numpy as np
import pyqtgraph
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from designer.charts.plot import Figure, some_places
from designer.document.document import Document
from designer.look.theme import LARGE, MEDIUM, SMALL, colours, series_colour
from designer.panels.results.autoencoder import save_table, write_predictions
from designer.panels.results.page import Page, Work
from designer.widgets.buttons import tool_button
from designer.widgets.labels import caption, captioned, label
from designer.widgets.layouts import column, holding, row
from designer.widgets.options import Options
from engine.arrays import Array
from engine.discovery.segments import Segmenter
from engine.evaluation.autoencoder import segment_map
from engine.evaluation.discovery_words import segment_line
from engine.evaluation.evaluate import EvaluationData
from engine.language import _

_OFFERED = range(2, 21)
_TRAIT = "\n• "


class SegmentsPage(Page):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.lines = QListWidget()
        self.lines.setAccessibleName(_("Segments"))
        self.lines.setWordWrap(True)
        self.lines.setSpacing(SMALL)
        self.lines.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.lines.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.lines.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.lines.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.count = Options(_("Number of segments"), self._choose_count)
        self.save = tool_button("mdi6.tray-arrow-down", _("Save rows with segments…"), self._save, show_name=True)
        self.figure = Figure(document, _("Map of the segments"))
        for side in ("left", "bottom"):
            self.figure.plotItem.hideAxis(side)
        title = caption(_("What sets each apart from the other rows"))
        controls = row(label(_("Number of segments"), "muted"), self.count, None, self.save)
        parts = row(holding(captioned(title, self.lines)), self.figure.frame, gap=LARGE)
        parts.setStretch(0, 2)
        parts.setStretch(1, 3)
        self.setLayout(column(controls, parts, grow=parts))

    def work(self, eval_data: EvaluationData) -> Work:
        table = eval_data.dataset.table
        return lambda report: segment_map(eval_data.model, table, some_places(table.rows), report)

    def draw(self, eval_data: EvaluationData, numbers: Any) -> None:
        points, labels = numbers
        segmenter = eval_data.model.finder
        assert isinstance(segmenter, Segmenter)
        self.count.offer(
            {None: _("auto")} | {count: str(count) for count in _OFFERED}, eval_data.dataset.settings.segments
        )
        self.lines.clear()
        self.figure.clear()
        for index, segment in enumerate(segmenter.segments):
            title = _("Segment {number}: {share:.0%} of the rows").format(number=index + 1, share=segment.share)
            swatch = QPixmap(MEDIUM, MEDIUM)
            swatch.fill(QColor(series_colour(index)))
            QListWidgetItem(QIcon(swatch), title + _TRAIT + segment_line(segment, _TRAIT), self.lines)
            if len(own := points[labels == index]):
                self.figure.points(own[:, 0], own[:, 1], index)
                self._name(index, np.median(own, axis=0))

    def _name(self, index: int, place: Array) -> None:
        current = colours()
        name = pyqtgraph.TextItem(str(index + 1), current.text, anchor=(0.5, 0.5), fill=current.surface)
        name.setPos(*place.tolist())
        name.setZValue(1)
        self.figure.addItem(name)

    def _choose_count(self, count: int | None) -> None:
        document = self.document
        if self.eval_data and count != self.eval_data.dataset.settings.segments:
            settings = replace(document.data_settings, task=self.eval_data.model.named_task, segments=count)
            document.set_data_settings(settings, _("Change the number of segments"))
            document.training.train()

    def _save(self) -> None:
        save_table(self, _("Save the rows with their segments"), "segments", write_predictions)
