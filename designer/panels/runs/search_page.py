"""One button and a time budget; the leaderboard fills in, and the winner lands on the canvas."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QSpinBox, QStackedLayout

from designer.document.document import Document
from designer.look.theme import MEDIUM
from designer.panels.runs import runs_page
from designer.panels.runs.leaderboard import LeaderboardTable, SizePlot
from designer.panels.runs.page import Page
from designer.widgets.buttons import button
from designer.widgets.labels import ElidedLabel, captioned, named, tooltip
from designer.widgets.layouts import column, holding, row
from designer.widgets.notices import EmptyState
from engine.errors import UserError
from engine.exporters.formats import MOST_WORKBOOK_WEIGHTS
from engine.graph.layout import tidy
from engine.graph.rules import validate_graph
from engine.language import _, ngettext
from engine.progress import ProgressCallback
from engine.settings import settings_of, with_values
from engine.training.plan import PlanRequest
from engine.tuning.leaderboard import DEFAULT_SECONDS, Leaderboard, SearchSettings

if TYPE_CHECKING:
    from engine.tuning.search import Found, Search

KEY = "leaderboard"
FRAME_MILLISECONDS = 250
TRIED_SETTINGS = ("epochs", "batch_size", "learning_rate", "weight_decay", "bins")


class SearchPage(Page):
    def __init__(self, document: Document, scheduler: Callable[[], str]) -> None:
        super().__init__(document)
        self._scheduler = scheduler
        self._search: Search | None = None
        self._request: PlanRequest | None = None
        self._stopping = False
        self.standings = Leaderboard()
        self._stored: object = None
        self.empty = EmptyState("mdi6.creation-outline", _("Let the search find a better network"))
        self.seconds = named(
            QSpinBox(minimum=1, maximum=86_400, value=DEFAULT_SECONDS, singleStep=10), _("Time budget")
        )
        self.seconds.setSuffix(" " + _("s"))
        self.seconds.setToolTip(tooltip(_("How long the whole search may take.")))
        self.small = named(QCheckBox(_("Fit a workbook")), _("Fit a workbook"))
        self.small.setToolTip(tooltip(_("Keep the winner small enough to be exported as a workbook.")))
        self.start = button(_("Start search"), self.begin, "mdi6.play", primary=True)
        self.stop = button(_("Stop and keep the best"), self._stop, "mdi6.stop")
        self.use = button(_("Use this trial"), self._use_trial, "mdi6.restore")
        self.use.setToolTip(tooltip(_("Put this trial's network and settings on the canvas, to train it yourself.")))
        self.state = ElidedLabel(role="muted")
        self.controls.setLayout(row(self.start, self.stop, self.seconds, self.small, None, self.use))
        self.leaderboard, self.plot = LeaderboardTable(), SizePlot()
        content = column(gap=MEDIUM)
        content.addLayout(captioned(self.state, self.leaderboard), 5)
        content.addWidget(self.plot, 4)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.empty)
        self._stack.addWidget(holding(content))
        self._frames = QTimer(self, interval=FRAME_MILLISECONDS)
        self._frames.timeout.connect(self._look)
        self.leaderboard.selectionModel().selectionChanged.connect(self.outdate)
        document.replaced.connect(self._forget)
        self.watch(document.settings_changed, document.runs_changed)

    @property
    def running(self) -> bool:
        return self.document.jobs.running(self)

    def begin(self) -> None:
        if self.running or not (request := self.request()):
            return
        weights, began = MOST_WORKBOOK_WEIGHTS if self.small.isChecked() else None, time.perf_counter()
        settings = SearchSettings(self.seconds.value(), scheduler=self._scheduler(), weights=weights)

        def work(report: ProgressCallback) -> Found:
            from engine.tuning.search import Search

            plan = request.plan()
            self._search = search = Search(plan, settings, spent=time.perf_counter() - began)
            if self._stopping:
                search.stop()
            return search.run(report)

        self._search, self._request, self._stopping, self.standings = None, request, False, Leaderboard()
        self.document.jobs.start(_("Searching…"), work, self._land, key=self).wrap_up = self._stop
        self._frames.start()
        self.outdate()

    def refresh(self) -> None:
        if not self.running and (stored := self.document.extras.get(KEY)) is not self._stored:
            self._stored, self.standings = stored, _read_leaderboard(stored)
        running, standings = self.running, self.standings
        self._stack.setCurrentIndex(running or bool(standings.entries))
        self.start.setVisible(not running)
        self.stop.setVisible(running)
        self.stop.setEnabled(not self._stopping)
        self.seconds.setEnabled(not running)
        self.small.setEnabled(not running)
        self.state.setText(self._state_text())
        self.empty.text.setText(self._invitation())
        self.leaderboard.show_standings(standings, self.document.context)
        self.use.setVisible(bool(self.leaderboard.selected))
        self.plot.show_standings(standings)

    def _invitation(self) -> str:
        settings = self.document.settings
        text = _("It tries other depths, widths and settings around yours, and averages the best networks.")
        own = [each for each in settings_of(type(settings)) if each.name in TRIED_SETTINGS]
        if titles := [_(each.title) for each in own if getattr(settings, each.name) is not None]:
            return text + "\n" + _("It leaves alone what you have set: {settings}.").format(settings=", ".join(titles))
        return text + "\n" + _("To keep a block's setting as it is, lock it in the inspector.")

    def _state_text(self) -> str:
        standings, count = self.standings, len(self.standings.entries)
        if self.running and standings.stage != "trials":
            return _("Training and averaging the best networks…")
        if count < 2 or (best := standings.ranked()[0].error) is None or standings.entries[0].error is None:
            return _("Trying your own network first…") if self.running else ""
        words = ngettext(
            "{count} trial. The best has an error of {best:.3f}, and yours {own:.3f}.",
            "{count} trials. The best has an error of {best:.3f}, and yours {own:.3f}.",
            count,
        )
        return words.format(count=count, best=best, own=standings.entries[0].error)

    def _look(self) -> None:
        if self._search:
            self.standings = self._search.standings
        if not self.running:
            self._frames.stop()
            self._search = None
        self.outdate()

    def _stop(self) -> None:
        self._stopping = True
        if self._search:
            self._search.stop()
        self.outdate()

    def _land(self, found: Found) -> None:
        """The winner does not push aside what the user has changed in the meantime."""
        document, request = self.document, self._request
        self._look()
        self._stored = document.extras[KEY] = msgspec.json.decode(msgspec.json.encode(self.standings))
        document.add_run(found.run)
        if request and request.trains_like(document.planner.request()):
            runs_page.restore(document, found.run, _("Use the winner of the search"), is_tailored=True)
            document.tell(_("The winner is on the canvas. {verdict}").format(verdict=found.run.verdict.text))
        else:
            document.tell(_("The search has ended. Its winner is under Runs, where Restore puts it on the canvas."))

    def _use_trial(self) -> None:
        document = self.document
        for entry in (entry for entry in self.standings.entries if entry.number in self.leaderboard.selected):
            settings = with_values(document.settings, {name: getattr(entry.recipe, name) for name in TRIED_SETTINGS})
            draft = document.draft.tailored_to(tidy(entry.graph), settings)
            document.edit(draft, _("Use trial {number}").format(number=entry.number))

    def _forget(self) -> None:
        self.document.jobs.cancel(self)
        self._search, self._stored, self.standings = None, None, Leaderboard()
        self.outdate()


def _read_leaderboard(stored: object) -> Leaderboard:
    """An empty one, if the project holds none that is valid."""
    try:
        standings = msgspec.convert(stored, Leaderboard)
        for entry in standings.entries:
            validate_graph(entry.graph)
    except (msgspec.ValidationError, UserError):
        return Leaderboard()
    return standings
