"""A numeric target: predicted against actual, and the residuals."""

from typing import Any

import numpy as np

from designer.look.theme import LARGE
from designer.panels.results.page import Page, Work, caption, rows_of
from designer.panels.results.plots import Figure, some_places
from designer.state.document import Document
from designer.widgets.layouts import column, holding, row
from designer.widgets.options import Choice
from engine.analysis.study import Study
from engine.language import _

_SIDE_WIDTH = 130


class NumbersPage(Page):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.fit = Figure(document, _("Predicted against actual"), _("Actual"), _("Predicted"))
        self.residuals = Figure(document, _("Residuals"), _("Predicted"), _("Actual − predicted"))
        self.target = Choice(_("Target"))
        self.target.activated.connect(self.outdate)
        self._side = holding(column(caption(_("Target")), self.target, None))
        self._side.setFixedWidth(_SIDE_WIDTH)
        self.setLayout(row(self._side, self.fit.frame, self.residuals.frame, gap=LARGE))

    def work(self, study: Study) -> Work:
        names, outcome = study.model.schema.target_names, study.outcome
        if names != tuple(map(self.target.itemText, range(self.target.count()))):
            self.target.clear()
            self.target.addItems(names)
        self._side.setVisible(len(names) > 1)
        shown = some_places(len(outcome.rows)), self.target.currentIndex()
        return lambda report: (outcome.truth[shown], outcome.answers[shown])

    def draw(self, study: Study, numbers: Any) -> None:
        truth, answers = (values[np.isfinite(numbers).all(axis=0)] for values in numbers)
        fields = {"name": self.target.currentText(), "rows": rows_of(study)}
        self.fit.caption.setText(_("{name}: predicted against actual ({rows})").format(**fields))
        self.residuals.caption.setText(_("{name}: residuals ({rows})").format(**fields))
        self.fit.clear()
        self.fit.guide(45)
        self.fit.points(truth, answers)
        if len(truth):
            both = min(truth.min(), answers.min()), max(truth.max(), answers.max())
            self.fit.setRange(xRange=both, yRange=both)
        self.residuals.clear()
        self.residuals.guide(0)
        self.residuals.points(answers, truth - answers)
