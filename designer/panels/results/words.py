"""The words that push toward each answer, and one row's own words."""

import math
from typing import Any

from PySide6.QtWidgets import QGridLayout, QStackedWidget, QWidget

from designer.charts.bars import Bar, BarChart
from designer.document.document import Document
from designer.look.theme import LARGE, TINY
from designer.panels.results.page import Page, Work
from designer.widgets.labels import caption, captioned, set_role
from designer.widgets.layouts import clear, column, holding, row
from designer.widgets.tables import TextTable
from designer.widgets.tinted_text import TintedText, tint_legend
from engine.encoders.transform import encode_inputs
from engine.evaluation.evaluate import EvaluationData
from engine.evaluation.words import TellingWords, WordEffect, telling_words, texts_of_row, word_effects, words_table
from engine.language import N_, _
from engine.progress import ProgressCallback

_LINES = 3
_CHARTS_ACROSS, _MOST_CHARTS = 4, 8


class WordsPage(Page):
    """A few answers get a chart each, and many a line each."""

    job_title = N_("Leaving out each word…")

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.table = TextTable(_("Words for each answer"), text_columns=(0, 1, 2), stretch=-1)
        self._title = caption()
        self.charts: list[BarChart] = []
        self._grid, self._views = QGridLayout(), QStackedWidget()
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(LARGE)
        self._views.addWidget(self.table)
        self._views.addWidget(holding(self._grid))
        self.setLayout(captioned(self._title, self._views))

    def work(self, eval_data: EvaluationData) -> Work:
        self._title.setText(_(self.job_title))
        self.table.show_table([[]])
        self._views.setCurrentWidget(self.table)
        dataset = eval_data.dataset
        return lambda report: telling_words(eval_data.model, dataset.table, dataset.split.training, report=report)

    def draw(self, eval_data: EvaluationData, numbers: Any) -> None:
        self._title.setText(_("The words that push toward each answer. Worst rows shows them in a row's own text."))
        if len(numbers) > _MOST_CHARTS:
            self.table.show_table(words_table(numbers))
        else:
            self._draw_charts(numbers)

    def _draw_charts(self, found: list[TellingWords]) -> None:
        clear(self._grid)
        across = len(found) if len(found) <= _CHARTS_ACROSS else math.ceil(len(found) / 2)
        several_columns = len({one.column for one in found}) > 1
        self.charts = []
        for place, one in enumerate(found):
            chart = BarChart(self.document, f"{one.column}: {one.answer}" if several_columns else one.answer)
            set_role(chart.caption, "heading")
            chart.show_bars([Bar(word, abs(effect), series=place) for word, effect in one.words.items()])
            self._grid.addWidget(chart.frame, *divmod(place, across))
            self.charts.append(chart)
        self._views.setCurrentIndex(1)


class RowWords(QWidget):
    """The texts of one judged row, tinted for its answer."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._jobs = document.jobs
        self.texts: dict[str, TintedText] = {}
        self.legend, self._beside = caption(), row()
        self.setLayout(column(self.legend, self._beside, gap=TINY))
        self.hide()

    def show_row(self, eval_data: EvaluationData, place: int) -> None:
        """`place` is among the study's judged rows."""
        self._jobs.cancel(self)
        self.show()
        predicted, schema, table = eval_data.predicted, eval_data.model.schema, eval_data.dataset.table
        output = int(predicted.labels[place]) if schema.classes else 0
        self.legend.setText(tint_legend((schema.classes or schema.target_names)[output], bool(schema.classes)))
        self._show_texts(texts_of_row(schema, table, int(predicted.rows[place])))
        # Line ends may have changed on the way in, and the tints go by position.
        shown = {name: text.toPlainText() for name, text in self.texts.items()}

        def work(_report: ProgressCallback) -> list[list[WordEffect]]:
            [slots] = encode_inputs(schema, table, predicted.rows[[place]]).values
            return [word_effects(eval_data.model, slots, name, text, output) for name, text in shown.items()]

        self._jobs.start("", work, self._tint, key=self)

    def _show_texts(self, texts: dict[str, str]) -> None:
        if list(texts) != list(self.texts):
            clear(self._beside)
            self.texts = {name: TintedText(name) for name in texts}
            for view in self.texts.values():
                view.setReadOnly(True)
                view.setFixedHeight((_LINES + 1) * self.fontMetrics().lineSpacing())
                self._beside.addWidget(view)
        for name, view in self.texts.items():
            view.tint(())
            view.setPlainText(texts[name])

    def _tint(self, effects: list[list[WordEffect]]) -> None:
        for view, own in zip(self.texts.values(), effects, strict=True):
            view.tint(own)
