"""Trades precision for recall between two classes, on rows that may choose: never on control rows."""

from typing import Any

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QPen
from PySide6.QtWidgets import QSlider

from designer.charts.plot import Figure, series_pen
from designer.document.document import Document
from designer.look.theme import HUGE, LARGE, colours
from designer.panels.results.page import ROWS_OF, Page, Work
from designer.widgets.buttons import button
from designer.widgets.labels import ElidedLabel, label
from designer.widgets.layouts import column, holding, row
from engine.evaluation.curves import rarest_class
from engine.evaluation.evaluate import EvaluationData
from engine.evaluation.run import with_threshold
from engine.evaluation.threshold import DEFAULT_THRESHOLD, THRESHOLDS, tradeoff
from engine.evaluation.verdict import share_text
from engine.language import N_, _

_LINES = {"precision": N_("Precision"), "recall": N_("Recall"), "accuracy": N_("Accuracy")}
_STYLES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine)
_SETTLE_MILLISECONDS = 250
_SIDE_WIDTH = 380


class ThresholdPage(Page):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.figure = Figure(document, _("Scores by threshold"), _("Threshold"))
        self.figure.setRange(xRange=(-0.03, 1.03), yRange=(-0.4, 1.12), padding=0)  # The legend lies below zero.
        self.figure.getAxis("left").setTicks([[(0, "0"), (0.5, "0.5"), (1, "1")]])
        self.figure.add_legend((HUGE, -1)).setColumnCount(len(_LINES))
        self._marker = pyqtgraph.InfiniteLine(angle=90)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(len(THRESHOLDS) - 1)
        self.slider.setPageStep(5)
        self.slider.setAccessibleName(_("Threshold"))
        self.slider.valueChanged.connect(self._moved)
        self._settled = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._settled.timeout.connect(self._apply)
        self.rule = ElidedLabel(role="heading")
        self.figures = {name: label(role="figure") for name in _LINES}
        self._titles = {name: ElidedLabel(_(title), "muted") for name, title in _LINES.items()}
        readouts = (column(self._titles[name], shown, gap=0) for name, shown in self.figures.items())
        reset = button(_("Reset"), lambda: self.slider.setValue(_place_of(DEFAULT_THRESHOLD)))
        note = label(_("The threshold is saved with the model. Control rows play no part here."), "muted", wrap=True)
        side = holding(column(self.rule, row(self.slider, reset, grow=self.slider), row(*readouts), note, None))
        side.setFixedWidth(_SIDE_WIDTH)
        self.setLayout(row(side, self.figure.frame, gap=LARGE, grow=self.figure.frame))

    def work(self, study: EvaluationData) -> Work:
        truth, probabilities = study.tuning.truth, study.tuning.answers[:, 1]
        return lambda report: (rare := rarest_class(truth), tradeoff(truth, probabilities, rare))

    def draw(self, study: EvaluationData, numbers: Any) -> None:
        rare, scores = numbers
        title = _("Precision and recall of “{name}” ({rows})")
        classes = study.model.schema.classes
        self.figure.caption.setText(title.format(name=classes[rare], rows=_(ROWS_OF[study.tuning_part])))
        for name in ("precision", "recall"):
            self._titles[name].setText(f"{_(_LINES[name])} ({classes[rare]})")
        self.figure.clear()
        for index, (name, style) in enumerate(zip(_LINES, _STYLES, strict=True)):
            pen = QPen(series_pen(index))
            pen.setStyle(style)
            self.figure.plot(THRESHOLDS, getattr(scores, name), pen=pen, name=_(_LINES[name]), connect="finite")
        self._marker.setPen(colours().text)
        self.figure.addItem(self._marker)
        if not (self.slider.isSliderDown() or self._settled.isActive() or self.document.jobs.running(self._settled)):
            self.slider.blockSignals(True)
            self.slider.setValue(_place_of(study.model.threshold))
            self.slider.blockSignals(False)
        self._read_out()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._settled.isActive():
            self._settled.stop()
            self._apply()
        super().hideEvent(event)

    def _moved(self) -> None:
        self._read_out()
        self._settled.start()

    def _read_out(self) -> None:
        if not self.study or self.numbers is None:
            return
        place = self.slider.value()
        self._marker.setValue(THRESHOLDS[place])
        rule = _("Answer “{name}” above {threshold:.0%}")
        self.rule.setText(rule.format(name=self.study.model.schema.classes[1], threshold=THRESHOLDS[place]))
        for name, shown in self.figures.items():
            value = getattr(self.numbers[1], name)[place]
            shown.setText(share_text(None if np.isnan(value) else value))

    def _apply(self) -> None:
        run, study, threshold = self.document.run, self.study, float(THRESHOLDS[self.slider.value()])
        if run and study and run.model.weights is study.model.weights:
            self.document.jobs.start(
                "",
                lambda report: with_threshold(run, study.dataset, threshold, report),
                lambda scored: self.document.rescore_run(run, scored, _("Move the threshold")),
                key=self._settled,
            )


def _place_of(threshold: float) -> int:
    return int(np.abs(THRESHOLDS - threshold).argmin())
