"""The pages of plots: ROC, precision-recall and calibration for classes, and residuals for numbers."""

from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout

from designer.charts.plot import Figure, series_pen, some_places
from designer.document.document import Document
from designer.look.theme import LARGE, colours
from designer.panels.results.page import Page, Work, rows_of
from designer.widgets.labels import caption, label
from designer.widgets.layouts import column, holding, row
from designer.widgets.options import Choice
from engine.evaluation.curves import calibration_curve, precision_recall_curve, rarest_class, roc_curve
from engine.evaluation.evaluate import EvaluationData
from engine.language import N_, _

_SUMMARIES = (
    N_("ROC: area {value:.3f}"),
    N_("Precision-recall: average {value:.3f}"),
    N_("Calibration: off by {value:.1%}"),
)
_HINTS = (
    N_("The nearer the top left corner, the better the model tells this class from the rest."),
    N_("How often the answer stays right as more of the class is found. Higher is better."),
    N_("On the dashed line, a probability of 70% comes true 70 times in 100."),
)
_CLASS_LETTERS = 20
_SKEW = 12

_RESIDUALS_WIDTH = 130


class CurvesPage(Page):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.figures = (
            Figure(document, _("ROC curve"), _("False alarms among the other rows"), _("Recall")),
            Figure(document, _("Precision-recall curve"), _("Recall"), _("Precision")),
            Figure(document, _("Calibration"), _("Probability given"), _("True share")),
        )
        for figure in self.figures:
            figure.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.08)
            figure.use_percent_axes(True, True)
        self.chosen = Choice(_("Class"))
        self.chosen.activated.connect(self.outdate)
        self._listed: EvaluationData | None = None
        self.chosen.setMinimumContentsLength(_CLASS_LETTERS)
        plots = QGridLayout()
        plots.setHorizontalSpacing(LARGE)
        plots.setRowStretch(0, 1)
        for place, (figure, hint) in enumerate(zip(self.figures, _HINTS, strict=True)):
            plots.addWidget(figure.frame, 0, place)
            plots.addWidget(label(_(hint), "muted", wrap=True), 1, place, Qt.AlignmentFlag.AlignTop)
            plots.setColumnStretch(place, 1)
        self.setLayout(column(row(label(_("Class"), "muted"), self.chosen, None), plots, grow=plots))

    def work(self, eval_data: EvaluationData) -> Work:
        predicted = eval_data.predicted
        if self._listed is not eval_data:
            self._listed = eval_data
            self.chosen.clear()
            self.chosen.addItems(eval_data.model.schema.classes)
            self.chosen.setCurrentIndex(rarest_class(predicted.truth))
        chosen = self.chosen.currentIndex()
        positive, probabilities = predicted.truth == chosen, predicted.answers[:, chosen]
        makers = (roc_curve, precision_recall_curve, calibration_curve)
        return lambda report: ([make(positive, probabilities) for make in makers], float(positive.mean()))

    def draw(self, eval_data: EvaluationData, numbers: Any) -> None:
        curves, share = numbers
        roc, precision, calibration = self.figures
        for figure, curve, summary in zip(self.figures, curves, _SUMMARIES, strict=True):
            figure.clear()
            if curve is None:
                figure.caption.setText(_("It needs rows of this class and of another."))
                continue
            figure.caption.setText(_(summary).format(value=curve.summary))
            dots = {"symbol": "o", "symbolSize": 7, "symbolPen": None, "symbolBrush": colours().series[0]}
            figure.plot(curve.x, curve.y, pen=series_pen(0), **(dots if figure is calibration else {}))
        roc.guide(45)
        precision.guide(0, (0, share))
        calibration.guide(45)


class NumbersPage(Page):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.fit = Figure(document, _("Predicted against actual"), _("Actual"), _("Predicted"))
        self.residuals = Figure(document, _("Residuals"), _("Predicted"), _("Actual − predicted"))
        self.target = Choice(_("Target"))
        self.target.activated.connect(self.outdate)
        self._side = holding(column(caption(_("Target")), self.target, None))
        self._side.setFixedWidth(_RESIDUALS_WIDTH)
        self.setLayout(row(self._side, self.fit.frame, self.residuals.frame, gap=LARGE))

    def work(self, eval_data: EvaluationData) -> Work:
        names, predicted = eval_data.model.schema.target_names, eval_data.predicted
        if names != tuple(map(self.target.itemText, range(self.target.count()))):
            self.target.clear()
            self.target.addItems(names)
        self._side.setVisible(len(names) > 1)
        shown = some_places(len(predicted.rows)), self.target.currentIndex()
        return lambda report: (predicted.truth[shown], predicted.answers[shown])

    def draw(self, eval_data: EvaluationData, numbers: Any) -> None:
        truth, answers = (values[np.isfinite(numbers).all(axis=0)] for values in numbers)
        fields = {"name": self.target.currentText(), "rows": rows_of(eval_data)}
        self.fit.caption.setText(_("{name}: predicted against actual ({rows})").format(**fields))
        self.residuals.caption.setText(_("{name}: the miss on each row ({rows})").format(**fields))
        # On even axes, a few huge amounts would press all others into one corner.
        amounts = truth[truth > 0]
        skewed = len(amounts) > 0 and truth.min() >= 0 and amounts.max() > _SKEW * np.median(amounts)
        if skewed:
            truth, answers = (np.log10(np.maximum(values, amounts.min())) for values in (truth, answers))
        for figure in (self.fit, self.residuals):
            figure.use_log_axes(skewed, skewed)
        self.residuals.set_labels(_("Predicted"), _("Actual ÷ predicted") if skewed else _("Actual − predicted"))
        self.fit.clear()
        self.fit.guide(45)
        self.fit.points(truth, answers)
        if len(truth):
            both = min(truth.min(), answers.min()), max(truth.max(), answers.max())
            self.fit.setRange(xRange=both, yRange=both)
        self.residuals.clear()
        self.residuals.guide(0)
        self.residuals.points(answers, truth - answers)
