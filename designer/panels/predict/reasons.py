"""The chart of one row's reasons: a bar for each column, from the usual answer to this one."""

from typing import NamedTuple

import numpy as np
import pyqtgraph
from PySide6.QtGui import QResizeEvent

from designer.charts.bars import bars_item, name_rows
from designer.charts.plot import Figure
from designer.document.document import Document
from designer.look.theme import LARGE, SMALL, TINY, colours, theme
from designer.widgets.labels import label, tooltip
from designer.widgets.layouts import column, holding
from engine.arrays import Array
from engine.language import _, ngettext
from engine.prediction.action_list import own_names, row_title
from engine.prediction.predictions import Predictions
from engine.prediction.reasons import Reasons, fact_text, find_reasons

_MOST_BARS, _FEWEST_BARS, _BAR_HEIGHT = 10, 3, 21


class Explained(NamedTuple):
    """`reasons` are for one row, and `facts` has each of their columns with its cell."""

    title: str
    reasons: Reasons
    facts: list[str]


def explain(predictions: Predictions, row: int) -> Explained:
    own = predictions.only(np.array([row]))
    reasons, cells = find_reasons(own.model, own.values), own.table.cells[int(own.rows[0])]
    return Explained(row_title(predictions, row), reasons, [fact_text(n, cells[0, n]) for n in own_names(own, reasons)])


class ReasonsChart(Figure):
    """Put `pane` in the layout."""

    def __init__(self, document: Document) -> None:
        super().__init__(document, _("Reasons"))
        self.explained: Explained | None = None
        self.bars: list[tuple[str, float]] = []
        self.total = label(wrap=True)
        self.total.setMinimumWidth(1)
        self.hideAxis("bottom")
        self.pane = holding(column(self.frame, self.total, gap=TINY, grow=self.frame))
        theme.changed.connect(self._redraw)

    def show_reasons(self, explained: Explained | None, otherwise: str = "") -> None:
        self.explained = explained
        self.caption.setText(explained.title if explained else otherwise)
        self._redraw()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if vars(self).get("explained"):  # pyqtgraph calls this while it is still being built.
            self._redraw()

    def _redraw(self) -> None:
        self.plotItem.clear()
        self.bars = _bars(self.explained, self._room()) if self.explained else []
        name_rows(self, [name for name, _change in self.bars], self.width() // 2)
        self.plotItem.showGrid(x=False, y=False)
        self.total.setText(_total(self.explained.reasons) if self.explained else "")
        sentences = ""
        if self.explained:
            _title, reasons, facts = self.explained
            sentences = "\n".join(reasons.sentence(0, own, facts[own]) for own in reasons.strongest(_MOST_BARS)[0])
            self._draw_bars(reasons, np.array([change for _name, change in self.bars]))
        self.setAccessibleDescription(sentences)
        self.setToolTip(tooltip(sentences))

    def _room(self) -> int:
        return int(np.clip(self.height() // _BAR_HEIGHT, _FEWEST_BARS, _MOST_BARS))

    def _draw_bars(self, reasons: Reasons, changes: Array) -> None:
        """Each has its amount beside it, so that the direction is not told by colour alone."""
        changes, palette = np.nan_to_num(changes, posinf=0, neginf=0), colours()
        self.addItem(bars_item(np.zeros(len(changes)), changes, [palette.series[int(one > 0)] for one in changes]))
        output = int(reasons.outputs[0])
        texts = [("−" if change < 0 else "+") + reasons.score.change_text(output, abs(change)) for change in changes]
        for place, (change, text) in enumerate(zip(changes, texts, strict=True)):
            amount = pyqtgraph.TextItem(text, palette.text, anchor=(0, 0.5))
            amount.setPos(max(change, 0), place)
            self.addItem(amount, ignoreBounds=True)
        low, high = min(changes.min(), 0), max(changes.max(), 0)
        for_text = max(map(self.fontMetrics().horizontalAdvance, texts)) + LARGE
        for_bars = max(self.width() - self.getAxis("left").maximumWidth() - for_text - SMALL, LARGE)
        self.setXRange(low, high + (high - low or 1) * for_text / for_bars, padding=0.02)
        self.guide(90)


def _bars(explained: Explained, most: int) -> list[tuple[str, float]]:
    """The weakest columns share the last bar, so that the bars add up."""
    changes, order = explained.reasons.contributions[0], explained.reasons.strongest(len(explained.facts))[0]
    bars = [(explained.facts[own], float(changes[own])) for own in order]
    if len(bars) <= most:
        return bars
    rest = order[most - 1 :]
    name = ngettext("{count} other column", "{count} other columns", len(rest)).format(count=len(rest))
    return [*bars[: most - 1], (name, float(changes[rest].sum()))]


def _total(reasons: Reasons) -> str:
    score, output = reasons.score, int(reasons.outputs[0])
    usual, answer = (score.text(output, float(each[0])) for each in (reasons.usual, reasons.answers))
    words = _("Together they take {name} from the usual {usual} to {answer}.")
    return words.format(name=score.name(output), usual=usual, answer=answer)
