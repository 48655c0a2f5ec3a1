"""One class against the rest: its ROC, precision-recall and calibration curves."""

from typing import Any

from designer.look.theme import LARGE, colours
from designer.panels.results.page import Page, Work, caption
from designer.panels.results.plots import Figure
from designer.state.document import Document
from designer.widgets.layouts import column, holding, row
from designer.widgets.options import Choice
from designer.widgets.plot import series_pen
from engine.analysis.curves import calibration_curve, precision_recall_curve, rarest_class, roc_curve
from engine.analysis.study import Study
from engine.language import N_, _

_SUMMARIES = (
    N_("ROC: area {value:.3f}"),
    N_("Precision-recall: average {value:.3f}"),
    N_("Calibration: off by {value:.1%}"),
)
_SIDE_WIDTH = 130


class CurvesPage(Page):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.figures = (
            Figure(document, _("ROC curve"), _("False alarms"), _("Recall")),
            Figure(document, _("Precision-recall curve"), _("Recall"), _("Precision")),
            Figure(document, _("Calibration"), _("Probability given"), _("True share")),
        )
        for figure in self.figures:
            figure.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.08)
        self.chosen = Choice(_("Class"))
        self.chosen.activated.connect(self.outdate)
        self._listed: Study | None = None
        side = holding(column(caption(_("Class")), self.chosen, None))
        side.setFixedWidth(_SIDE_WIDTH)
        self.setLayout(row(side, *(figure.frame for figure in self.figures), gap=LARGE))

    def work(self, study: Study) -> Work:
        outcome = study.outcome
        if self._listed is not study:
            self._listed = study
            self.chosen.clear()
            self.chosen.addItems(study.model.schema.classes)
            self.chosen.setCurrentIndex(rarest_class(outcome.truth))
        chosen = self.chosen.currentIndex()
        positive, probabilities = outcome.truth == chosen, outcome.answers[:, chosen]
        makers = (roc_curve, precision_recall_curve, calibration_curve)
        return lambda report: ([make(positive, probabilities) for make in makers], float(positive.mean()))

    def draw(self, study: Study, numbers: Any) -> None:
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
