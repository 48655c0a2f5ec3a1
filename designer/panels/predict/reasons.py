"""The chart of one row's reasons: a bar for each column, from the usual answer to this one."""

from typing import NamedTuple

import numpy as np

from designer.charts.bars import ROW_HEIGHT, Bar, BarChart
from designer.document.document import Document
from designer.look.theme import TINY
from designer.widgets.labels import label, tooltip
from designer.widgets.layouts import column, holding
from engine.language import _, ngettext
from engine.prediction.action_list import own_names, row_title
from engine.prediction.predictions import Predictions
from engine.prediction.reasons import Reasons, fact_text, find_reasons

_MOST_BARS, _FEWEST_BARS = 10, 3


class Explained(NamedTuple):
    """`reasons` are for one row, and `facts` has each of their columns with its cell."""

    title: str
    reasons: Reasons
    facts: list[str]


def explain(predictions: Predictions, row: int) -> Explained:
    own = predictions.only(np.array([row]))
    reasons, cells = find_reasons(own.model, own.values), own.table.cells[int(own.rows[0])]
    return Explained(row_title(predictions, row), reasons, [fact_text(n, cells[0, n]) for n in own_names(own, reasons)])


class ReasonsChart(BarChart):
    """Put `pane` in the layout."""

    def __init__(self, document: Document) -> None:
        super().__init__(document, _("Reasons"))
        self.explained: Explained | None = None
        self.total = label(wrap=True)
        self.total.setMinimumWidth(1)
        self.pane = holding(column(self.frame, self.total, gap=TINY, grow=self.frame))

    def show_reasons(self, explained: Explained | None, otherwise: str = "") -> None:
        self.explained = explained
        self.caption.setText(explained.title if explained else otherwise)
        self.total.setText(_total(explained.reasons) if explained else "")
        sentences = ""
        if explained:
            _title, reasons, facts = explained
            sentences = "\n".join(reasons.sentence(0, own, facts[own]) for own in reasons.strongest(_MOST_BARS)[0])
        self.setAccessibleDescription(sentences)
        self.setToolTip(tooltip(sentences))
        self._redraw()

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
