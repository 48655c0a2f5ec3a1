"""Sets the threshold by hand, by costs or by capacity, on rows that may choose: never on control rows."""

from typing import Any

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QGridLayout, QSlider

from designer.charts.plot import Figure, series_pen
from designer.document.decisions import apply_decision
from designer.document.document import Document
from designer.look.theme import LARGE, MEDIUM, SMALL, series_colour
from designer.panels.results.decision_form import DecisionForm
from designer.panels.results.page import Page, Work
from designer.widgets.buttons import tool_button
from designer.widgets.labels import ElidedLabel, caption, label, named
from designer.widgets.layouts import clear, column, row, scrolling
from designer.widgets.options import Options
from engine.arrays import evenly
from engine.decision import AUTOMATIC, DecisionRule, DecisionSettings
from engine.evaluation.evaluate import EvaluationData
from engine.evaluation.threshold import flag_threshold, tilted
from engine.evaluation.tradeoff import Point, Tradeoff, measure_tradeoff, point_cells, tradeoff_caption
from engine.evaluation.verdict import threshold_text
from engine.language import N_, _

THRESHOLDS = np.r_[np.arange(1, 10) / 1000, np.arange(1, 100) / 100]
"""The slider's stops. A very rare class needs those under 1%."""
_SETTLE_MILLISECONDS = 250
_SIDE_WIDTH, _LOWEST_PLOT = 416, 70
_MOST_POINTS = 500
_LEAST_SHARE_FOR_LIFT = 0.01
"""Of fewer rows than this, the lift is mostly luck."""
_ABOUT = N_(
    "A row is flagged when its probability is above the threshold. A lower one catches more, with more false alarms. "
    "Type what mistakes cost, or how many rows you can handle, and the best threshold is found for you."
)


class ThresholdPage(Page):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.flagged = Options(_("Class to flag"), self._flag)
        self.threshold = label(role="heading")
        self.slider = named(QSlider(Qt.Orientation.Horizontal), _("Threshold"))
        self.slider.setMaximum(len(THRESHOLDS) - 1)
        self.slider.setPageStep(5)
        self.slider.valueChanged.connect(self._moved)
        self._settled = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._settled.timeout.connect(self._apply_slider)
        self.form = DecisionForm()
        self.form.edited.connect(self._apply)
        self.form.rows_changed.connect(self._redraw)
        self.form.refused.connect(document.complain)
        self.reset = tool_button("mdi6.restore", _("Make the threshold automatic"), lambda: self._apply(AUTOMATIC))
        self.gain = Figure(document, _("Gain: the share caught"), _("Rows flagged"))
        self.worth = Figure(document, _("Lift or cost"), _("Rows flagged"))
        self.gain.use_percent_axes(True, True)
        self.worth.use_percent_axes(True, False)
        self._markers: list[Any] = []
        self._basis = caption()
        self._readouts = QGridLayout()
        self._readouts.setVerticalSpacing(MEDIUM)
        self.figures: dict[str, str] = {}
        rule = row(label(_("Flag")), self.flagged, label(_("above")), self.threshold, self.reset, grow=self.flagged)
        about = label(_(_ABOUT), "muted", wrap=True)
        about.setContentsMargins(0, LARGE, 0, 0)
        side = scrolling(column(rule, self.slider, self.form, self._basis, self._readouts, about, None, gap=SMALL))
        side.setFixedWidth(_SIDE_WIDTH)
        for figure in (self.gain, self.worth):
            figure.setMinimumHeight(_LOWEST_PLOT)
        plots = column(self.gain.frame, self.worth.frame)
        self.setLayout(row(side, plots, gap=LARGE, grow=plots))

    def work(self, eval_data: EvaluationData) -> Work:
        return lambda report: measure_tradeoff(eval_data, report)

    def draw(self, eval_data: EvaluationData, tradeoff: Tradeoff) -> None:
        classes, rule = eval_data.model.schema.classes, tradeoff.rule
        names = tuple(classes[index] for index in rule.flagged)
        self.flagged.offer({(name,): name for name in classes} | {names: ", ".join(names)}, names)
        self.form.show_settings(rule.settings, classes, names, eval_data.dataset.table.rows)
        self.reset.setEnabled(rule.settings != AUTOMATIC)
        self._basis.setText(tradeoff_caption(eval_data, self.form.rows))
        self._draw_curves(tradeoff)
        if self.slider.isSliderDown() or self._settled.isActive():
            self._preview()
            return
        threshold = flag_threshold(rule, len(classes))
        if not self.document.jobs.running(apply_decision):
            self.slider.blockSignals(True)
            self.slider.setValue(int(np.abs(THRESHOLDS - threshold).argmin()))
            self.slider.blockSignals(False)
        self._read_out(threshold, tradeoff.at_rule(rule))

    def hideEvent(self, event: QHideEvent) -> None:
        if self._settled.isActive():
            self._settled.stop()
            self._apply_slider()
        super().hideEvent(event)

    def _draw_curves(self, tradeoff: Tradeoff) -> None:
        points = [tradeoff.at_share(share) for share in evenly(tradeoff.flagged, _MOST_POINTS)]
        self.worth.caption.setText(_("Lift over chance") if tradeoff.cost is None else _("Cost of the mistakes"))
        steady = [point for point in points if tradeoff.cost is not None or point.flagged >= _LEAST_SHARE_FOR_LIFT]
        self._markers = []
        for place, (figure, shown) in enumerate(((self.gain, points), (self.worth, steady))):
            figure.clear()
            figure.plot([one.flagged for one in shown], [self._heights(one)[place] for one in shown], pen=series_pen(0))
            self._markers.append(figure.plot([], [], symbol="o", symbolBrush=series_colour(1), symbolPen=None))
        self.gain.guide(45)
        if tradeoff.cost is None:
            self.worth.guide(0, (0, 1))

    def _heights(self, point: Point) -> tuple[float, float]:
        return point.recall, point.lift if point.cost is None else point.cost * self.form.rows

    def _read_out(self, threshold: float, point: Point) -> None:
        self.threshold.setText(threshold_text(threshold))
        for marker, height in zip(self._markers, self._heights(point), strict=True):
            marker.setData([point.flagged], [height])
        self.figures = point_cells(point, self.form.rows)
        clear(self._readouts)
        for place, (title, figure) in enumerate(self.figures.items()):
            readout = column(ElidedLabel(title, "muted"), label(figure, "figure"), gap=0)
            self._readouts.addLayout(readout, *divmod(place, 2))

    def _moved(self) -> None:
        self._preview()
        self._settled.start()

    def _preview(self) -> None:
        if self.eval_data and (tradeoff := self.numbers):
            threshold = float(THRESHOLDS[self.slider.value()])
            rule = tilted(
                DecisionRule(flagged=tradeoff.rule.flagged), threshold, len(self.eval_data.model.schema.classes)
            )
            self._read_out(threshold, tradeoff.at_rule(rule))

    def _flag(self, names: tuple[str, ...]) -> None:
        self._apply(replace(self.form.settings, flagged=names, threshold=None))

    def _apply_slider(self) -> None:
        threshold = float(THRESHOLDS[self.slider.value()])
        self._apply(replace(self.form.settings, flagged=self.form.flagged, capacity=None, threshold=threshold))

    def _apply(self, decision: DecisionSettings) -> None:
        run, eval_data = self.document.run, self.eval_data
        if run and eval_data and run.model.weights is eval_data.model.weights:
            self.form.settings = decision
            apply_decision(self.document, decision)
