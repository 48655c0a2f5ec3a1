"""Q worked out as a table of Y, y and the miss for each row, with the totals that Results shows."""

import numpy as np

from designer.document.document import Document
from designer.look.theme import LARGE, MEDIUM
from designer.panels.inside.worked_view import Work, WorkedView
from designer.widgets.formulas import Formula
from designer.widgets.labels import label
from designer.widgets.layouts import column, row
from designer.widgets.options import Options
from designer.widgets.tables import TextTable
from designer.widgets.teaching.drawing import number
from engine.evaluation.assessment import Part
from engine.formatting import number_text
from engine.language import _
from engine.teaching.misses import Misses, find_misses
from engine.teaching.scene import Scene

MOST_LINES = 1000


class MissesView(WorkedView):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "mdi6.sigma")
        self._part: Part = "training"
        self.part = Options(_("Rows"), self._choose)
        self.part.setMinimumContentsLength(18)
        self.part.offer({"training": _("Training rows"), "validation": _("Validation rows")}, self._part)
        self.table = TextTable(_("Q row by row"), text_columns=(0, 1), stretch=None)
        self.totals, self.note = [Formula() for _line in range(3)], label(role="muted", wrap=True)
        heading = label(_("The totals, as in Results"), "heading")
        totals = column(heading, *self.totals, self.note, None, gap=MEDIUM)
        self.lay_out(row(None, self.part), row(self.table, totals, gap=LARGE, grow=totals))

    def work(self, scene: Scene) -> Work:
        part = self._part
        return lambda report: find_misses(scene, part, report)

    def show_result(self, result: Misses) -> None:
        place = self.table.verticalScrollBar().value()
        self.table.show_table(_lines(result))
        self.table.verticalScrollBar().setValue(place)
        for line, formula in zip(self.totals, _totals(result), strict=True):
            line.show_formula(formula)
        rows, outputs = result.truth.shape
        notes = [_("m = {count:,} is the number of rows.").format(count=rows)]
        if outputs > 1:
            notes.append(_("k = {count:,} is the number of outputs.").format(count=outputs))
        if result.scores.accuracy is not None:
            notes.append(_("Y is 1 if the row is of that class and 0 if not, and y is the network's probability."))
        if result.truth.size > MOST_LINES:
            notes.append(
                _("The table shows the first {count:,} lines, and the sums are of all.").format(count=MOST_LINES)
            )
        self.note.setText(" ".join(notes))

    def _choose(self, part: Part) -> None:
        self._part = part
        self.rework()


def _lines(result: Misses) -> list[list[str]]:
    """Numbers get the decimals that suit the size of Y, and e is the difference of the two as they are shown."""
    digits = int(np.clip(4 - np.log10(np.abs(result.truth).max() or 1), 0, 8))
    lines = [[_("Row"), _("Output neuron"), "Y", "y", "e = y − Y", "e²"]]
    for index in range(min(result.truth.size, MOST_LINES)):
        place = divmod(index, len(result.names))
        truth, answer = round(result.truth[place], digits), round(result.answers[place], digits)
        figures = (number(value, digits) for value in (truth, answer, answer - truth))
        square = number((answer - truth) ** 2, digits if digits <= 4 else 2 * digits - 4)
        lines.append([str(result.rows[place[0]] + 1), result.names[place[1]], *figures, square])
    return lines


def _totals(result: Misses) -> list[str]:
    (rows, outputs), scores = result.truth.shape, result.scores
    absolute, squared = (number_text(float(np.sum(np.abs(result.misses) ** power)), 6) for power in (1, 2))
    by, count = ("m", f"{rows}") if outputs == 1 else ("(m·k)", f"({rows}·{outputs})")
    root = f"√Σe² / m = √{squared}" if outputs == 1 else f"√(Σe²/k) / m = √({squared}/{outputs})"
    return [
        f"MAE = Σ|e| / {by} = {absolute} / {count} = {number_text(scores.mae)}",
        f"MSE = Σe² / {by} = {squared} / {count} = {number_text(scores.mse)}",
        f"Q = {root} / {rows} = {number_text(scores.root_sum)}",
    ]
