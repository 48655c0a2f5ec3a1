"""The chart of one row's reasons: a bar for each column, from the usual answer to this one."""

from typing import NamedTuple

import numpy as np

from designer.charts.bars import ROW_HEIGHT, Bar, BarChart
from designer.document.document import Document
from designer.look.theme import TINY
from designer.widgets.labels import label, tooltip
from designer.widgets.layouts import column, holding
from designer.widgets.tinted_text import TintedText, tint_legend
from engine.evaluation.words import WordEffect, texts_of_row, word_effects
from engine.language import _, ngettext
from engine.prediction.action_list import own_names, row_title, telling_cells
from engine.prediction.predictions import Predictions
from engine.prediction.reasons import Reasons, fact_text, find_reasons

_MOST_BARS, _FEWEST_BARS = 10, 3


class Explained(NamedTuple):
    """`reasons` are for one row, and `facts` has each of their columns with its cell.

    `text` is the row's free text that matters most, if it has any, and `words` are its words' effects.
    """

    title: str
    reasons: Reasons
    facts: list[str]
    text: str
    words: list[WordEffect]


def explain(predictions: Predictions, row: int, target: int = 0) -> Explained:
    own = predictions.only(np.array([row]))
    reasons = find_reasons(own.model, own.values, target=target)
    facts = zip(own_names(own, reasons), telling_cells(own, reasons, _MOST_BARS), strict=True)
    texts, text, words = texts_of_row(own.schema, own.table, int(own.rows[0])), "", []
    if texts:
        name = max(texts, key=lambda name: abs(reasons.contributions[0, reasons.columns.index(name)]))
        text, words = texts[name], word_effects(own.model, own.values[0], name, texts[name], int(reasons.outputs[0]))
    return Explained(row_title(predictions, row), reasons, [fact_text(n, cell) for n, [cell] in facts], text, words)


class ReasonsChart(BarChart):
    """Put `pane` in the layout."""

    def __init__(self, document: Document) -> None:
        super().__init__(document, _("Reasons"))
        self.explained: Explained | None = None
        self.total = label(wrap=True)
        self.total.setMinimumWidth(1)
        self.text, self._legend = TintedText(_("The row's text")), label(role="muted", wrap=True)
        self.text.setReadOnly(True)
        self._legend.setMinimumWidth(1)
        self._words = holding(column(self.text, self._legend, gap=TINY, grow=self.text))
        self._words.hide()
        parts = column(self.frame, self._words, self.total, gap=TINY)
        parts.setStretch(0, 3)
        parts.setStretch(1, 1)
        self.pane = holding(parts)

    def show_reasons(self, explained: Explained | None, otherwise: str = "") -> None:
        self.explained = explained
        self.caption.setText(explained.title if explained else otherwise)
        self.total.setText(_total(explained.reasons) if explained else "")
        sentences = ""
        if explained:
            reasons, facts = explained.reasons, explained.facts
            sentences = "\n".join(reasons.sentence(0, own, facts[own]) for own in reasons.strongest(_MOST_BARS)[0])
        self._show_words(explained)
        self.setAccessibleDescription(sentences)
        self.setToolTip(tooltip(sentences))
        self._redraw()

    def _show_words(self, explained: Explained | None) -> None:
        """Where a text is the only column, its one bar would say nothing."""
        self._words.setVisible(bool(explained and explained.words))
        self.frame.setVisible(not (explained and explained.words and len(explained.facts) == 1))
        if explained and explained.words:
            schema, output = explained.reasons.score.model.schema, int(explained.reasons.outputs[0])
            self.text.setPlainText(explained.text)
            self.text.tint(explained.words)
            self._legend.setText(tint_legend((schema.classes or schema.target_names)[output], bool(schema.classes)))

    def _redraw(self) -> None:
        most = int(np.clip(self.height() // ROW_HEIGHT, _FEWEST_BARS, _MOST_BARS))
        self.bars = _bars(self.explained, most) if self.explained else []
        super()._redraw()
        if self.bars:
            self.guide(90)


def _bars(explained: Explained, most: int) -> list[Bar]:
    """The weakest columns share the last bar, so that the bars add up. A sign tells the direction as well as colour."""
    reasons = explained.reasons

    def bar(name: str, change: float) -> Bar:
        size = reasons.score.change_text(int(reasons.outputs[0]), abs(change))
        return Bar(name, change, ("−" if change < 0 else "+") + size, int(change > 0))

    changes = np.nan_to_num(reasons.contributions[0], posinf=0, neginf=0)
    order = reasons.strongest(len(explained.facts))[0]
    bars = [bar(explained.facts[own], float(changes[own])) for own in order[:most]]
    if len(order) > most:
        rest = order[most - 1 :]
        name = ngettext("{count} other column", "{count} other columns", len(rest)).format(count=len(rest))
        bars[-1] = bar(name, float(changes[rest].sum()))
    return bars


def _total(reasons: Reasons) -> str:
    score, output = reasons.score, int(reasons.outputs[0])
    usual, answer = (score.text(output, float(each[0])) for each in (reasons.usual, reasons.answers))
    words = _("Together they take {name} from the usual {usual} to {answer}.")
    return words.format(name=score.name(output), usual=usual, answer=answer)
