"""The selected runs side by side: their curves, what differs, and whether the gap is more than noise."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QWidget

from designer.charts.plot import Plot, series_pen
from designer.document.document import Document
from designer.look.theme import theme
from designer.panels.runs.page import share_width
from designer.widgets.labels import label
from designer.widgets.layouts import row
from designer.widgets.tables import TextTable
from engine.evaluation.run import Run
from engine.evaluation.verdict import SCORE_WORDS, score_text
from engine.language import N_, _
from engine.tuning.run_history import Gap, differences, gaps_to

MOST_COMPARED = 8
MOST_POINTS = 400
DASHES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine, Qt.PenStyle.DashDotLine)
STANDINGS = {"better": N_("clearly better"), "level": N_("within noise"), "worse": N_("clearly worse")}


class Comparison(QWidget):
    """The oldest of the runs is the reference."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._shown: tuple[object, ...] = ()
        self._runs: Sequence[Run] = ()
        self._names: list[str] = []
        self.plot = Plot(_("Curves of the selected runs"), _("Epoch"))
        self.plot.add_legend()
        self.table = TextTable(_("What differs"), range(MOST_COMPARED + 1), stretch=None)
        self.table.setWordWrap(True)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.hint = label(_("To compare runs, select several with Ctrl or Shift."), "muted", wrap=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = row()
        for widget, share in ((self.plot, 3), (self.table, 5), (self.hint, 1)):
            layout.addWidget(widget, share)
        self.setLayout(layout)
        theme.changed.connect(self._draw)

    def show_runs(self, runs: Sequence[Run]) -> None:
        document, runs = self._document, runs[:MOST_COMPARED]
        names = [f"#{document.runs.index(run) + 1}" for run in runs]
        if (shown := (*runs, *names, document.dataset)) == self._shown:
            return
        self._shown, self._runs, self._names = shown, runs, names
        self.table.setVisible(len(runs) > 1)
        self.hint.setVisible(len(runs) < 2)
        self._draw()
        document.jobs.cancel(self)
        if len(runs) > 1:
            dataset = document.dataset
            self._fill([Gap(reason="…")] * (len(runs) - 1))
            document.jobs.start(
                "",
                lambda report: gaps_to(runs[0], runs[1:], dataset, report),
                self._fill,
                lambda problem: self._fill([Gap(reason=problem)] * (len(runs) - 1)),
                key=self,
            )

    def _fill(self, gaps: Sequence[Gap]) -> None:
        sizes = [_size_text(gap) if gap.standing else "–" for gap in gaps]
        verdicts = [_(STANDINGS[gap.standing]) if gap.standing else gap.reason for gap in gaps]
        tested = [[_("Validation gap"), "–", *sizes], [_("Verdict"), _("reference"), *verdicts]]
        self.table.show_table([["", *self._names], *tested, *differences(self._runs)])
        share_width(self.table)

    def _draw(self) -> None:
        """Losses of different kinds share no scale, so then the scores are drawn."""
        self.plot.clear()
        histories = [run.history for run in self._runs]
        validated, same_loss = (
            all(each.validation_loss for each in histories),
            len({each.loss for each in histories}) < 2,
        )
        name, title = {
            (True, True): ("validation_loss", _("Validation loss")),
            (True, False): ("validation_score", _("Validation score")),
            (False, True): ("training_loss", _("Training loss")),
            (False, False): ("training_score", _("Training score")),
        }[validated, same_loss]
        self.plot.set_labels(_("Epoch"), title)
        for place, history in enumerate(histories):
            every = history.epochs // MOST_POINTS + 1
            pen = series_pen(place)
            pen.setStyle(DASHES[place % len(DASHES)])
            epochs, values = np.arange(1, history.epochs + 1)[::every], getattr(history, name)[::every]
            self.plot.plot(epochs, values, pen=pen, name=self._names[place])
        self.plot.restyle()


def _size_text(gap: Gap) -> str:
    size = "+" * (gap.difference >= 0) + score_text(gap.score, gap.difference)
    return size if gap.score in ("accuracy", "r2") else f"{size} ({_(SCORE_WORDS[gap.score][0])})"
