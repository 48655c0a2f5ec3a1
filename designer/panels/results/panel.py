"""The verdict above a list of pages, which depends on the task. The scores need no data; the other pages do."""

from dataclasses import dataclass

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedLayout, QStackedWidget, QWidget

from designer.document.document import Document
from designer.look.theme import HUGE, ICON_SIZE, LARGE, MEDIUM, SMALL, icon
from designer.panels.results.autoencoder import MapPage, ReconstructionsPage
from designer.panels.results.classes import ClassesPage
from designer.panels.results.forecast import ForecastPage
from designer.panels.results.importance import ImportancePage
from designer.panels.results.labels import WrongLabelsPage
from designer.panels.results.odd_rows import OddRowsPage
from designer.panels.results.page import Page
from designer.panels.results.plots import CurvesPage, NumbersPage
from designer.panels.results.rows import RowsPage
from designer.panels.results.scores import ScoresPage
from designer.panels.results.segments import SegmentsPage
from designer.panels.results.threshold import ThresholdPage
from designer.panels.results.verdict import VerdictBanner
from designer.panels.results.words import WordsPage
from designer.widgets.layouts import column, holding, row
from designer.widgets.notices import EmptyState
from designer.widgets.panel import Panel
from engine.data.choices import Task
from engine.evaluation.autoencoder import bottleneck
from engine.evaluation.evaluate import EvaluationData, rebuild_evaluation_data
from engine.evaluation.importance import has_importance
from engine.language import N_, _
from engine.model import Model
from engine.tuning.wrong_labels import has_label_check

_TITLES: dict[type[Page] | None, tuple[str, str]] = {
    ForecastPage: (N_("Forecast"), "mdi6.chart-timeline-variant"),
    OddRowsPage: (N_("Odd rows"), "mdi6.table-alert"),
    SegmentsPage: (N_("Segments"), "mdi6.chart-bubble"),
    ClassesPage: (N_("Classes"), "mdi6.grid"),
    NumbersPage: (N_("Fit"), "mdi6.chart-scatter-plot"),
    ReconstructionsPage: (N_("Reconstructions"), "mdi6.image-multiple-outline"),
    None: (N_("Scores"), "mdi6.counter"),
    CurvesPage: (N_("Curves"), "mdi6.chart-bell-curve-cumulative"),
    ThresholdPage: (N_("Threshold"), "mdi6.tune-variant"),
    MapPage: (N_("Map"), "mdi6.map-outline"),
    ImportancePage: (N_("Columns"), "mdi6.sort-variant"),
    WordsPage: (N_("Words"), "mdi6.format-quote-close"),
    RowsPage: (N_("Worst rows"), "mdi6.alert-circle-outline"),
    WrongLabelsPage: (N_("Wrong labels"), "mdi6.tag-search-outline"),
}
"""None stands for the scores."""


@dataclass(frozen=True, eq=False)
class _Subject:
    """What a study was asked for. A new threshold keeps the weights, and so the study."""

    weights: object
    table: object


class ResultsPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.empty = EmptyState("mdi6.chart-box-outline", "")
        self.empty.add_button(_("Train"), lambda: document.requested.emit("train"), "mdi6.play", primary=True)
        self.verdict = VerdictBanner(document)
        self.verdict.threshold_wanted.connect(self._show_threshold)
        self.scores = ScoresPage(document)
        self._waiting = EmptyState("mdi6.timer-sand", _("Scoring the rows…"))
        self.pages: dict[type[Page], Page] = {}
        self._stack = QStackedWidget()
        self._stack.addWidget(self.scores)
        self._stack.addWidget(self._waiting)
        self.menu = QListWidget()
        self.menu.setAccessibleName(_("Pages of the results"))
        self.menu.setProperty("role", "pages")
        self.menu.setIconSize(QSize(ICON_SIZE, ICON_SIZE))
        self.menu.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.menu.currentRowChanged.connect(self._choose)
        self._kinds: list[type[Page] | None] = []
        self._chosen: str | None = None
        self._eval_data: EvaluationData | None = None
        self._subject = _Subject(None, None)
        body = row(self.menu, self._stack, gap=MEDIUM, grow=self._stack)
        self._content = holding(column(self.verdict, body, margin=SMALL, grow=body))
        self._faces = QStackedLayout(self)
        self._faces.addWidget(self.empty)
        self._faces.addWidget(self._content)
        self.watch(document.run_changed, document.data_changed, document.stale_changed, document.training.phase_changed)

    def refresh(self) -> None:
        run, model = self.document.run, self.document.model
        assessment = run.assessment if run else model.scorecard.assessment if model and model.scorecard else None
        if model is None or assessment is None:
            self._show_empty(model)
            return
        self._faces.setCurrentWidget(self._content)
        self.verdict.show_assessment(assessment)
        self._follow(model)
        self.scores.show_assessment(assessment, bool(run and run.is_textbook), self._has_data())
        self._list_pages(model)

    def _show_empty(self, model: Model | None) -> None:
        self._subject = _Subject(None, None)
        self.document.jobs.cancel(self)
        self._set_eval_data(None)
        if model:
            self.empty.set_text(_("This model has no scores"), _("Train it on your data to see how good it is."))
        else:
            self.empty.set_text(
                _("No results yet"), _("Train a network to see how good it is, and where it goes wrong.")
            )
        self._faces.setCurrentWidget(self.empty)

    def _follow(self, model: Model) -> None:
        document, table = self.document, self.document.table
        if self._subject.weights is model.weights and self._subject.table is table:
            if self._eval_data and self._eval_data.model is not model:
                self._set_eval_data(self._eval_data.of(model))
            return
        self._subject = _Subject(model.weights, table)
        self._set_eval_data(None)
        document.jobs.cancel(self)
        if table is not None:
            settings, known = document.run.data_settings if document.run else None, document.dataset
            document.jobs.start(
                "",
                lambda report: rebuild_evaluation_data(model, settings, table, known, report),
                self._studied,
                lambda _problem: self._studied(None),
                key=self,
            )

    def _studied(self, eval_data: EvaluationData | None) -> None:
        self._set_eval_data(eval_data)
        self.outdate()

    def _set_eval_data(self, eval_data: EvaluationData | None) -> None:
        self._eval_data = eval_data
        for kind, page in self.pages.items():
            page.present(eval_data if eval_data and kind in self._kinds_for(eval_data.model) else None)

    def _has_data(self) -> bool:
        return self._eval_data is not None or self.document.jobs.running(self)

    def _kinds_for(self, model: Model) -> list[type[Page] | None]:
        schema = model.schema
        if schema.history:
            return [ForecastPage, None]
        if model.finder:
            return [SegmentsPage if model.named_task is Task.SEGMENTS else OddRowsPage, None]
        offered = {
            ForecastPage: False,
            OddRowsPage: False,
            SegmentsPage: False,
            ClassesPage: schema.task is Task.CLASSIFICATION,
            CurvesPage: schema.task is Task.CLASSIFICATION,
            ThresholdPage: bool(schema.classes) and self.document.run is not None,
            NumbersPage: schema.task is Task.REGRESSION,
            ReconstructionsPage: schema.task is Task.AUTOENCODER,
            MapPage: schema.task is Task.AUTOENCODER and bottleneck(model) is not None,
            WordsPage: bool(schema.text_names and schema.targets),
            WrongLabelsPage: has_label_check(schema),
            ImportancePage: has_importance(schema) and len(schema.input_names) > 1,
        }
        return [kind for kind in _TITLES if kind is None or offered.get(kind, True)]

    def _list_pages(self, model: Model) -> None:
        kinds: list[type[Page] | None] = self._kinds_for(model) if self._has_data() else [None]
        if kinds != self._kinds:
            self._kinds = kinds
            self.menu.blockSignals(True)
            self.menu.clear()
            for kind in kinds:
                title, icon_name = _TITLES[kind]
                item = QListWidgetItem(icon(icon_name, "muted"), _(title), self.menu)
                item.setSizeHint(QSize(0, self.fontMetrics().height() + MEDIUM))
            titles = [_TITLES[kind][0] for kind in kinds]
            self.menu.setCurrentRow(titles.index(self._chosen) if self._chosen in titles else 0)
            self.menu.blockSignals(False)
            widest = max(self.fontMetrics().horizontalAdvance(_(title)) for title in titles)
            self.menu.setFixedWidth(widest + ICON_SIZE + HUGE + LARGE)
        self._show_page()

    def _show_threshold(self) -> None:
        if ThresholdPage in self._kinds:
            self.menu.setCurrentRow(self._kinds.index(ThresholdPage))

    def _choose(self, place: int) -> None:
        self._chosen = _TITLES[self._kinds[place]][0]
        self._show_page()

    def _show_page(self) -> None:
        kind = self._kinds[self.menu.currentRow()]
        shown: QWidget = self.scores if kind is None else self._page(kind) if self._eval_data else self._waiting
        self._stack.setCurrentWidget(shown)

    def _page(self, kind: type[Page]) -> Page:
        if kind not in self.pages:
            page = self.pages[kind] = kind(self.document)
            self._stack.addWidget(page)
            if isinstance(page, ClassesPage):
                page.cell_chosen.connect(self._show_cell)
        self.pages[kind].present(self._eval_data)
        return self.pages[kind]

    def _show_cell(self, true_class: int, answer: int) -> None:
        rows = self._page(RowsPage)
        assert isinstance(rows, RowsPage)
        rows.show_cell((true_class, answer))
        self.menu.setCurrentRow(self._kinds.index(RowsPage))
