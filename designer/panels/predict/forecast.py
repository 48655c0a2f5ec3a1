"""The future rows of a forecast, from the open history or from a newer one."""

from pathlib import Path

from designer.charts.forecast import ForecastView
from designer.document.document import Document
from designer.look.theme import MEDIUM, TINY
from designer.panels.predict.share import export_button
from designer.widgets import file_dialogs
from designer.widgets.buttons import button
from designer.widgets.labels import ElidedLabel
from designer.widgets.layouts import column, holding, row
from designer.widgets.notices import Banner
from designer.widgets.panel import Panel
from designer.widgets.tables import TextTable
from engine.data.table import Table
from engine.forecast.future import forecast_table
from engine.forecast.review import Chart, Review
from engine.formatting import column_texts
from engine.language import _
from engine.model import Model
from engine.progress import ProgressCallback
from engine.readers.media_tables import open_data

_MOST_NOTICES = 3


class ForecastPage(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._file: Path | None = None
        self._model: Model | None = None
        self.open = button(_("Open a history…"), self._ask, "mdi6.folder-open-outline")
        self.notice, self._source = Banner(), ElidedLabel(role="muted")
        self.view, self.rows = ForecastView(document), TextTable(_("Future rows"), stretch=None)
        self.view.share_chosen.connect(self.outdate)
        self.view.shown.connect(self._show_rows)
        self._body = holding(row(self.view, self.rows, gap=MEDIUM, grow=self.view))
        self.export = export_button(document, lambda: self.view.share)
        bar = row(self.open, self._source, self.view.controls, self.export, grow=self._source)
        self._blank = holding(row())
        self.setLayout(column(bar, self.notice, self._body, self._blank, gap=TINY, margin=MEDIUM, grow=self._body))
        self.watch(document.run_changed, document.data_changed)
        document.data.opened.connect(lambda: self.predict_file(None))

    def predict_file(self, path: Path | None) -> None:
        """None goes back to the data that is open."""
        self._file = path
        self.outdate()

    def refresh(self) -> None:
        model, file, share, dataset = self.document.model, self._file, self.view.share, self.document.dataset
        opened = dataset.table if dataset else self.document.table
        if model is None or model.schema.history is None or not (file or opened):
            self.document.jobs.cancel(self)
            self._show_only(_("Open a history, and the model forecasts what follows it."), is_problem=False)
            return

        def work(report: ProgressCallback) -> tuple[Model, Table, Review]:
            table = open_data(file, report=report) if file else opened
            assert table
            return model, table, Review(forecast_table(model, table, share))

        self.document.jobs.start(_("Forecasting…"), work, lambda done: self._show(*done), self._show_only, key=self)

    def _ask(self) -> None:
        if path := file_dialogs.ask_open(self, _("Open a history")):
            self.predict_file(path)

    def _show(self, model: Model, table: Table, review: Review) -> None:
        self._model = model
        self._source.setText(table.name)
        self.notice.say(" ".join(review.forecast.notices[:_MOST_NOTICES]))
        self._set_filled(True)
        self.view.show_review(model, table, review)

    def _show_only(self, text: str, is_problem: bool = True) -> None:
        self._source.setText("")
        self.notice.say(text, "problem" if is_problem else "note")
        self._set_filled(False)

    def _set_filled(self, filled: bool) -> None:
        self._body.setVisible(filled)
        self._blank.setVisible(not filled)
        self.view.controls.setVisible(filled)
        self.export.setVisible(bool(filled and self._model and self._model.ranges))

    def _show_rows(self, chart: Chart) -> None:
        assert self._model and self._model.schema.history
        form, target = self._model.schema.history.format, self._model.schema.targets[0]
        columns = [chart.future.values, *(chart.bounds or ())]
        header = [form.time[0].name, _("Forecast"), _("Low"), _("High")][: 1 + len(columns)]
        texts = [
            map(target.text, own) if target.cell_format.duration else column_texts(own.tolist()) for own in columns
        ]
        self.rows.show_table([header, *map(list, zip(map(form.time_text, chart.future.moments), *texts, strict=True))])
