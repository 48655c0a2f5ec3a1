"""Cross-validation of the network on the canvas, and the results that the project has kept."""

from collections.abc import Callable

import msgspec
from PySide6.QtWidgets import QSpinBox, QStackedLayout

from designer.charts.bars import Bar, BarChart
from designer.document.document import Document
from designer.look.theme import MEDIUM
from designer.panels.runs.page import Page, RowTable
from designer.widgets.buttons import button
from designer.widgets.labels import ElidedLabel, label, named
from designer.widgets.layouts import column, holding, row
from designer.widgets.notices import EmptyState
from engine.evaluation.verdict import SCORE_WORDS, score_text
from engine.language import _
from engine.progress import ProgressCallback
from engine.settings import settings_of
from engine.tuning.ensemble import network_text
from engine.tuning.leaderboard import DEFAULT_FOLDS, MOST_FOLDS, CrossValidation

KEY = "cross_validations"
MOST_KEPT = 100


class Record(msgspec.Struct, frozen=True):
    data: str
    network: str
    settings: str
    result: CrossValidation


class FoldsPage(Page):
    def __init__(self, document: Document, scheduler: Callable[[], str]) -> None:
        super().__init__(document)
        self._scheduler = scheduler
        self.empty = EmptyState(
            "mdi6.table-split-cell",
            _("How much does the score owe to the split?"),
            _("The network on the canvas is trained once without each fold of the rows, and scored on that fold."),
        )
        self.start = button(_("Cross-validate"), self.begin, "mdi6.play", primary=True)
        self.count = named(QSpinBox(minimum=2, maximum=MOST_FOLDS, value=DEFAULT_FOLDS), _("Folds"))
        about = ElidedLabel(_("Control rows stay out of every fold."), "muted")
        self.controls.setLayout(row(self.start, label(_("Folds"), "muted"), self.count, about, grow=about))
        self.table = RowTable(_("Cross-validations"), (0, 1, 2), 1)
        self.chart = BarChart(document, _("Each fold"))
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.empty)
        parts = column(gap=MEDIUM)
        parts.addWidget(self.table, 2)
        parts.addWidget(self.chart.frame, 3)
        self._stack.addWidget(holding(parts))
        self.table.selectionModel().selectionChanged.connect(self._draw)
        document.replaced.connect(self._cancel)
        document.jobs.changed.connect(self._enable)
        self.watch(document.replaced)

    @property
    def records(self) -> list[Record]:
        try:
            return msgspec.convert(self.document.extras.get(KEY, []), list[Record])
        except msgspec.ValidationError:
            return []

    def begin(self) -> None:
        if not (request := self.request()):
            return
        count, scheduler = self.count.value(), self._scheduler()

        def work(report: ProgressCallback) -> Record:
            from engine.tuning.cross_validation import cross_validate

            plan = request.plan()
            values = [(each, getattr(plan.settings, each.name)) for each in settings_of(type(plan.settings))]
            chosen = ", ".join(f"{_(each.title)} {value}" for each, value in values if value != each.default)
            data = " → ".join(filter(None, (plan.dataset.table.name, ", ".join(plan.dataset.targets))))
            network = network_text(plan.graph, plan.context)
            return Record(data, network, chosen, cross_validate(plan, count, scheduler, report))

        self.document.jobs.start(_("Cross-validating…"), work, self._keep, key=self)

    def refresh(self) -> None:
        records = self.records
        self._stack.setCurrentIndex(bool(records))
        header = [_("Data"), _("Network"), _("Settings"), _("Mean score"), _("Deviation"), _("Each fold")]
        self.table.show_rows(header, {place: _cells(record) for place, record in reversed(list(enumerate(records)))})
        self._draw()

    def _draw(self) -> None:
        """The selected record, or else the latest."""
        if records := self.records:
            result = records[len(records) - 1 - max(self.table.currentIndex().row(), 0)].result
            values = {_("Fold {number}").format(number=at): value for at, value in enumerate(result.values, 1)}
            bars = [Bar(name, value, score_text(result.score, value), None) for name, value in values.items()]
            self.chart.show_bars([Bar(_("Mean score"), result.mean, score_text(result.score, result.mean)), *bars], 1)
            title = _("{score} on each fold. The more alike they are, the more the score can be trusted.")
            self.chart.caption.setText(title.format(score=_(SCORE_WORDS[result.score][0])))

    def _keep(self, record: Record) -> None:
        self.document.extras[KEY] = msgspec.json.decode(msgspec.json.encode([*self.records, record][-MOST_KEPT:]))
        mean, deviation = _cells(record)[3:5]
        self.document.tell(_("Across the folds: {mean} {deviation}.").format(mean=mean, deviation=deviation))
        self.outdate()

    def _enable(self) -> None:
        self.start.setEnabled(not self.document.jobs.running(self))

    def _cancel(self) -> None:
        self.document.jobs.cancel(self)


def _cells(record: Record) -> list[str]:
    result = record.result
    score = result.score
    mean = f"{_(SCORE_WORDS[score][0])} {score_text(score, result.mean)}"
    each = "  ".join(score_text(score, value) for value in result.values)
    return [
        record.data,
        record.network,
        record.settings or _("auto"),
        mean,
        f"± {score_text(score, result.deviation)}",
        each,
    ]
