"""The Data panel: the table or its thumbnails, with the target and task above and the details beside it."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace
from PySide6.QtWidgets import QHBoxLayout, QMenu, QStackedWidget, QToolButton

from designer.document.document import Document
from designer.look.theme import SMALL, TINY, theme
from designer.panels.data import edits
from designer.panels.data.cells import CellsModel
from designer.panels.data.forecast import ForecastOffer
from designer.panels.data.gallery import Gallery, has_pictures
from designer.panels.data.grid import Grid
from designer.panels.data.summary import Details
from designer.widgets import file_dialogs
from designer.widgets.buttons import action, tool_button
from designer.widgets.labels import ElidedLabel, label, tooltip
from designer.widgets.layouts import column, holding, row
from designer.widgets.notices import Banner
from designer.widgets.options import Options
from designer.widgets.panel import Panel
from designer.widgets.row_filter import RowFilter
from engine.arrays import Rows
from engine.data.choices import WITHOUT_TARGET, SoundForm, Task
from engine.data.row_query import RowFinder
from engine.language import N_, _, ngettext
from engine.readers.cells.cell_format import Kind

if TYPE_CHECKING:
    from designer.panels.data.target_chart import TargetChart

TASKS = {
    Task.CLASSIFICATION: N_("Classes"),
    Task.REGRESSION: N_("Numbers"),
    Task.FORECAST: N_("Forecast"),
    Task.AUTOENCODER: N_("Autoencoder"),
    Task.ANOMALIES: N_("Find odd rows"),
    Task.SEGMENTS: N_("Find segments"),
}
CSV, WORKBOOK = {N_("CSV table"): (".csv",)}, {N_("Excel workbook"): (".xlsx",)}


class DataPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.cells = CellsModel(document)
        self.grid, self.gallery = Grid(document, self.cells), Gallery(document, self.cells)
        self._views = QStackedWidget()
        self._views.addWidget(self.grid)
        self._views.addWidget(self.gallery)
        self._problem, self.offer = Banner(), ForecastOffer(document)
        self._sheets: dict[str, str] = {}
        """Kept while a sheet cannot be read, so that the user can choose another."""
        self._details = Details(document)
        self.filter = RowFilter(document, self)
        self.filter.found.connect(self._show_rows)
        self.filter.chips.hide()
        self.chart: TargetChart | None = None
        self.grid.column_menu_built.connect(self._add_view_actions)
        self.grid.column_picked.connect(self._follow_column)
        main = column(
            self._build_bar(), self._problem, self.offer, self.filter.chips, self._views, gap=TINY, grow=self._views
        )
        main.setContentsMargins(SMALL, TINY, 0, SMALL)
        self._parts = row(main, self._details, grow=main)
        self.setLayout(self._parts)
        self.watch(document.data_changed, document.data_settings_changed, theme.changed)

    def _build_bar(self) -> QHBoxLayout:
        document = self.document
        self._source = ElidedLabel(role="muted")
        self._sheet = Options(_("Sheet"), self._choose_sheet)
        self._sheet_row = holding(row(label(_("Sheet"), "muted"), self._sheet))
        self._target = Options(_("Target"), lambda names: edits.set_targets(document, names))
        self._task = Options(_("Task"), lambda task: edits.set_task(document, task))
        self._sound = Options(_("Form of the sound"), self._choose_sound_form)
        for choice, letters in ((self._target, 6), (self._task, 6), (self._sheet, 8), (self._sound, 10)):
            choice.setMinimumContentsLength(letters)
            choice.setToolTip(tooltip(choice.accessibleName()))
        self._columns = tool_button("mdi6.table-column", _("Columns"), show_name=True)
        self._columns.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._column_menu = QMenu(self)
        self._column_menu.aboutToShow.connect(self._fill_column_menu)
        self._columns.setMenu(self._column_menu)
        self._next = tool_button("mdi6.tag-search-outline", _("Go to the next row without a label"), self._find_blank)
        self._save = tool_button("mdi6.content-save-edit-outline", _("Save labels…"), self._save_labels, show_name=True)
        self._pictures = tool_button("mdi6.view-grid-outline", _("Show thumbnails"), self.outdate)
        self._pictures.setCheckable(True)
        self._charting = tool_button("mdi6.chart-scatter-plot", _("Chart the target"), self._place_chart)
        self._charting.setCheckable(True)
        choices = label(_("Target"), "muted"), self._target, label(_("Task"), "muted"), self._task, self._sound
        tools = row(self._save, self._next, self.filter.controls, self._charting, self._columns, self._pictures, gap=0)
        return row(*choices, self._sheet_row, self._source, tools, grow=self._source)

    def refresh(self) -> None:
        document, dataset = self.document, self.document.dataset
        had_pictures = has_pictures(self.cells.dataset)
        other_rows = self.cells.refresh()
        if other_rows or had_pictures != has_pictures(dataset):
            # Thumbnails would hide the columns that are inputs beside the files.
            has_columns = dataset is not None and dataset.media is not None and len(dataset.inputs) > 1
            self._pictures.setChecked(has_pictures(dataset) and not has_columns)
        self._follow_table(other_rows)
        self.grid.refresh(other_rows)
        self.gallery.refresh()
        self._views.setCurrentWidget(self.gallery if self._pictures.isChecked() else self.grid)
        self._pictures.setVisible(has_pictures(dataset))
        self._columns.setVisible(not self._pictures.isChecked())
        self._next.setVisible(dataset is not None and len(dataset.split.unlabelled) > 0)
        self._save.setVisible(self.cells.label_column >= 0 and bool(document.data_settings.labels))
        self._problem.say(document.data.problem, "problem")
        self._source.setText(self._describe_source())
        self._offer_choices()
        self.offer.refresh()
        self._details.refresh()
        self._place_chart()

    def _follow_table(self, other_rows: bool) -> None:
        """The thumbnails have an order of their own."""
        table, dataset = self.cells.table, self.cells.dataset
        finder = RowFinder(table.cells, table, dataset.columns if dataset else ()) if table else None
        self.filter.controls.setVisible(finder is not None and not self._pictures.isChecked())
        if finder is None or other_rows or self._pictures.isChecked():
            self.filter.start(finder)
        else:
            self.filter.update(finder)

    def _show_rows(self, rows: Rows | None) -> None:
        across = self.grid.horizontalScrollBar().value()
        self.cells.show_rows(rows)
        self.grid.horizontalScrollBar().setValue(across)
        self.filter.chips.setVisible(rows is not None)
        self._place_chart()

    def _add_view_actions(self, menu: QMenu, name: str) -> None:
        self.filter.add_actions(menu, name)
        if self._charting.isVisible():
            title = _("Chart the target against it")
            menu.addAction(action(menu, title, lambda: self._chart_column(name), "mdi6.chart-scatter-plot"))
        menu.addSeparator()

    def _chart_column(self, name: str) -> None:
        self._charting.setChecked(True)
        self._place_chart()
        self._follow_column(name)

    def _follow_column(self, name: str) -> None:
        if self.chart and self._charting.isChecked():
            self.chart.show_column(name)

    def _place_chart(self) -> None:
        """It takes the place of the details. Its library is slow to import, so it is built when first asked for."""
        dataset = self.cells.dataset
        has_chart = dataset is not None and bool(dataset.targets) and not dataset.table.folder
        self._charting.setVisible(has_chart)
        wanted = has_chart and self._charting.isChecked()
        if wanted and dataset:
            from designer.panels.data.target_chart import TargetChart

            if self.chart is None:
                self.chart = TargetChart(self.document)
                self._parts.addWidget(self.chart.pane)
            self.chart.show_rows(dataset, self.cells.shown)
        self._details.setVisible(not wanted)
        if self.chart:
            self.chart.pane.setVisible(wanted)

    def _describe_source(self) -> str:
        table = self.document.table
        if table is None:
            return ""
        if table.folder:
            return f"{table.name} · " + ngettext("{count:,} file", "{count:,} files", table.rows).format(
                count=table.rows
            )
        rows = ngettext("{count:,} row", "{count:,} rows", table.rows).format(count=table.rows)
        columns = ngettext("{count:,} column", "{count:,} columns", len(table.names)).format(count=len(table.names))
        return f"{table.name} · {rows} · {columns}"

    def _offer_choices(self) -> None:
        table, dataset, settings = self.document.table, self.document.dataset, self.document.data_settings
        task = settings.task or (dataset.task if dataset else None)
        targets = () if task in WITHOUT_TARGET else settings.targets or self.document.loaded.targets
        names: dict[tuple[str, ...], str] = {(name,): name for name in self.cells.names}
        self._target.offer(names | {targets: ", ".join(targets) or _("none")}, targets)
        tasks: dict[Task | None, str] = {kind: _(title) for kind, title in TASKS.items()}
        self._task.offer(tasks if task else tasks | {None: _("auto")}, task)
        for choice in (self._target, self._task):
            choice.fit_to_text()
        self._sound.setVisible(dataset is not None and dataset.media is Kind.SOUND)
        if dataset:
            self._sound.offer({"spectrogram": _("Spectrogram"), "waveform": _("Waveform")}, dataset.sound_form)
        if table:
            self._sheets = {name: name for name in table.sheets}
        self._sheet_row.setVisible(len(self._sheets) > 1)
        self._sheet.offer(self._sheets, table.options.sheet if table else settings.read.sheet)

    def _fill_column_menu(self) -> None:
        self._column_menu.clear()
        edits.add_column_actions(self._column_menu, self.document, self.grid.selected_names())

    def _choose_sheet(self, name: str) -> None:
        table, read = self.document.table, self.document.data_settings.read
        if table is None or name != table.options.sheet:
            edits.set_reading(self.document, replace(read, sheet=name, header=None))

    def _choose_sound_form(self, form: SoundForm) -> None:
        settings = replace(self.document.data_settings, sound_form=form)
        self.document.set_data_settings(settings, _("Change the form of the sound"))

    def _find_blank(self) -> None:
        if (dataset := self.cells.dataset) and len(rows := dataset.split.unlabelled):
            self.filter.clear()
            following = np.searchsorted(rows, self.grid.currentIndex().row(), side="right") % len(rows)
            self._pictures.setChecked(False)
            self.refresh()
            self.grid.go_to(int(rows[following]), self.cells.label_column)

    def _save_labels(self) -> None:
        if table := self.document.table:
            kinds = WORKBOOK | CSV if table.sheets else CSV | WORKBOOK
            name = _("{name} corrected").format(name=Path(table.name).stem) + (".xlsx" if table.sheets else ".csv")
            if path := file_dialogs.ask_save(self, _("Save the table with corrected labels"), name, kinds):
                edits.save_labels(self.document, path)
