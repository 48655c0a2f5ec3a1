"""The history that a forecast trained on, its backtests and its future."""

from designer.charts.forecast import ForecastView
from designer.document.document import Document
from designer.look.theme import TINY
from designer.panels.results.page import Page, Work
from designer.widgets.labels import ElidedLabel
from designer.widgets.layouts import column, row
from engine.evaluation.evaluate import EvaluationData
from engine.forecast.future import encoder_of
from engine.forecast.review import Review, review_run


class ForecastPage(Page):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.view, self._about = ForecastView(document), ElidedLabel(role="muted")
        self.view.share_chosen.connect(self.outdate)
        self.setLayout(
            column(self.view, row(self._about, self.view.controls, grow=self._about), gap=TINY, grow=self.view)
        )

    def work(self, eval_data: EvaluationData) -> Work:
        periods, share = eval_data.dataset.periods, self.view.share
        assert periods
        return lambda _report: review_run(eval_data.model, periods, share)

    def draw(self, eval_data: EvaluationData, numbers: Review) -> None:
        self._about.setText(encoder_of(eval_data.model).description)
        self.view.show_review(eval_data.model, eval_data.dataset.table, numbers)
