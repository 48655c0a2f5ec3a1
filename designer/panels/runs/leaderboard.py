"""A search's trials as a ranked table, and as a plot of error against size."""

import math

from designer.charts.plot import Plot
from designer.look.theme import colours
from designer.panels.runs.page import RowTable
from engine.blocks.base import Context
from engine.evaluation.verdict import score_text
from engine.language import N_, _, grouped
from engine.tuning.ensemble import network_text
from engine.tuning.leaderboard import Leaderboard, TrialSummary

MOST_LISTED = 100
_LEGEND_SHARE = 0.2
STATES = {"running": N_("running"), "pruned": N_("pruned"), "failed": N_("failed"), "stopped": N_("stopped")}


class LeaderboardTable(RowTable):
    def __init__(self) -> None:
        super().__init__(_("Leaderboard"), (0, 1, 2), 1)

    def show_standings(self, standings: Leaderboard, context: Context | None) -> None:
        score = "accuracy" if context and context.classifies else "r2"
        header = [_("Trial"), _("Network"), _("Note"), _("Error"), _("Accuracy") if score == "accuracy" else _("R²")]
        header += [_("Weights"), _("Epochs"), _("Rate")]
        ranked = standings.ranked()
        rows: dict[object, list[str]] = {
            entry.number: [
                str(entry.number),
                network_text(entry.graph, context),
                _note(entry, standings),
                score_text("r2", entry.error),
                score_text(score, entry.score),
                grouped(entry.parameters),
                grouped(entry.recipe.epochs),
                f"{entry.recipe.learning_rate:.2g}",
            ]
            for place, entry in enumerate(ranked)
            if place < MOST_LISTED or entry.number == 1
        }
        self.show_rows(header, rows)


def _note(entry: TrialSummary, standings: Leaderboard) -> str:
    words = [_("yours")] * (entry.number == 1) + [_("in the winner")] * (entry.number in standings.members)
    return entry.problem or ", ".join(words) or (_(STATES[entry.state]) if entry.state in STATES else "")


class SizePlot(Plot):
    """Each kind of trial has a shape of its own."""

    def __init__(self) -> None:
        super().__init__(_("Error against size"), _("Weights"), _("Error"))
        self.use_log_axes(True, False)
        kinds = (_("Pruned"), "x", 7), (_("Finished"), "o", 7), (_("In the winner"), "star", 14), (_("Yours"), "s", 10)
        self.add_legend().setColumnCount(2)
        self._marks = [self.plot(pen=None, symbol=shape, symbolSize=size, name=name) for name, shape, size in kinds]
        self.restyle()

    def show_standings(self, standings: Leaderboard) -> None:
        points: list[list[tuple[float, float]]] = [[] for _mark in self._marks]
        for entry in standings.entries:
            if entry.error is not None:
                kind = 3 if entry.number == 1 else 2 if entry.number in standings.members else entry.state == "finished"
                points[kind].append((math.log10(max(entry.parameters, 1)), entry.error))
        for mark, own in zip(self._marks, points, strict=True):
            mark.setData([x for x, _y in own], [y for _x, y in own])
        if errors := sorted(y for own in points for _x, y in own):
            # The worst few would squeeze the rest together, and the legend needs room on the right.
            high = max(errors[len(errors) * 9 // 10], *(y for _x, y in points[3]), 1.02 * errors[0], 1e-6)
            self.setYRange(errors[0], high, padding=0.08)
            sizes = [x for own in points for x, _y in own]
            self.setXRange(min(sizes) - 0.2, max(sizes) + 0.2 + _LEGEND_SHARE * (max(sizes) - min(sizes)), padding=0)

    def restyle(self) -> None:
        super().restyle()
        current = colours()
        for mark, colour in zip(
            self._marks, (current.disabled, current.series[0], current.good, current.series[1]), strict=True
        ):
            mark.setSymbolBrush(colour)
            mark.setSymbolPen(None)
