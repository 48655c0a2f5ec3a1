"""Predicts a file or the open table's unlabelled rows, shows the flagged ones, and saves the result."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QScrollArea, QStackedLayout, QTableView

from designer.document.document import Document
from designer.document.model_files import save_file
from designer.look.theme import HUGE, TINY
from designer.panels.predict.sheet import THUMBNAIL_SIDE, PredictionSheet
from designer.widgets import file_dialogs
from designer.widgets.buttons import button, tool_button
from designer.widgets.labels import ElidedLabel
from designer.widgets.layouts import holding, row
from designer.widgets.notices import EmptyState
from designer.widgets.options import Choice, Options
from designer.widgets.panel import Panel
from designer.widgets.reading_form import ReadingForm
from engine.arrays import Rows
from engine.data.dataset import open_data
from engine.data.table import ReadOptions, Table, list_some
from engine.encoders.media import PictureEncoder
from engine.encoders.schema import White
from engine.language import N_, _, ngettext
from engine.progress import ProgressCallback
from engine.readers.media_kinds import PICTURE_SUFFIXES, SOUND_SUFFIXES, media_kind

if TYPE_CHECKING:
    from engine.model import Model
    from engine.predictions import Predictions

Source = Callable[[ProgressCallback], tuple[Table, Rows | None]]
"""Gives the table to predict, and which of its rows if not all."""

RESULTS = {N_("CSV table"): (".csv",), N_("Excel workbook"): (".xlsx",)}
_NOTICES_WIDTH, _WIDEST_COLUMN, _COLUMNS_SIZED = 300, 320, 30


class RowsPage(Panel):
    row_chosen = Signal(object)
    """The values of a row that the user wants to explore."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.predictions: Predictions | None = None
        self._model: Model | None = None
        self._source: Source | None = None
        self._path: Path | None = None
        self._options = ReadOptions()
        self._build_bar()
        self.empty = EmptyState("mdi6.file-table-outline", "")
        self.view = QTableView(wordWrap=False)
        self.view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.view.setAccessibleName(_("Predictions"))
        self.view.setTabKeyNavigation(False)
        self.view.setStyleSheet("QTableView::item { padding: 0 4px; }")
        self.view.horizontalHeader().setResizeContentsPrecision(20)
        self.view.activated.connect(self._choose_row)
        self.notices = QPlainTextEdit(readOnly=True)
        self.notices.setAccessibleName(_("Notices"))
        self.notices.setFixedWidth(_NOTICES_WIDTH)
        self._results = holding(row(self.view, self.notices, grow=self.view))
        self.reading = ReadingForm(self._read_again)
        self._side = QScrollArea(widgetResizable=True)
        self._side.hide()
        self._side.setFrameShape(QScrollArea.Shape.NoFrame)
        self._side.setWidget(self.reading)
        self._side.setFixedWidth(_NOTICES_WIDTH)
        self._stack = QStackedLayout()
        pages = holding(self._stack)
        self.setLayout(row(pages, self._side, grow=pages))
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self._results)
        document.replaced.connect(self._forget)
        self.watch(document.run_changed, document.data_changed)

    def _build_bar(self) -> None:
        self.open_file = button(_("Predict a file…"), self._ask_file, "mdi6.file-outline", primary=True)
        self.open_folder = button(_("Predict a folder…"), self._ask_folder, "mdi6.folder-outline")
        self.unlabelled = button(_("Predict unlabelled rows"), self._predict_unlabelled, "mdi6.tag-off-outline")
        self.sheets = Choice(_("Sheet"))
        self.sheets.textActivated.connect(self._choose_sheet)
        self.show_reading = tool_button("mdi6.file-cog-outline", _("Reading"), self._place_reading, show_name=True)
        self.show_reading.setCheckable(True)
        self.levels = Options(_("Levels of a picture"), self._choose_white)
        self.levels.setSizeAdjustPolicy(Options.SizeAdjustPolicy.AdjustToContents)
        self.summary = ElidedLabel(role="muted")
        self.only_flagged = QCheckBox()
        self.only_flagged.setAccessibleName(_("Only flagged rows"))
        self.only_flagged.toggled.connect(self._fill_view)
        self.save_files = button(_("Save as files…"), self._ask_save_files, "mdi6.folder-download-outline")
        self.save = button(_("Save…"), self._ask_save, "mdi6.content-save-outline")
        sources = (self.open_file, self.open_folder, self.unlabelled, self.sheets, self.levels, self.show_reading)
        self.bar = holding(
            row(*sources, self.summary, self.only_flagged, self.save_files, self.save, grow=self.summary)
        )
        # Shown all at once, before there is a model to choose among them, they would be wider than the window.
        for control in (*sources[1:], self.only_flagged, self.save_files, self.save):
            control.hide()

    def refresh(self) -> None:
        model, dataset = self.document.model, self.document.dataset
        self.open_folder.setVisible(bool(model and (model.schema.media or model.schema.picture_shape)))
        self.levels.setVisible(bool(model and model.schema.picture_shape))
        if model:
            self.levels.offer(
                {white: _("Levels 0 to {white}").format(white=white) for white in (1, 255)}, model.schema.white
            )
        self.unlabelled.setVisible(bool(dataset and len(dataset.split.unlabelled)))
        if model is not self._model:
            self._model = model
            self._predict(self._source)

    def predict_file(self, path: Path, options: ReadOptions | None = None) -> None:
        self._path, self._options = path, options or ReadOptions()
        self._predict(lambda report: (open_data(path, options, report), None))

    def _predict_unlabelled(self) -> None:
        if dataset := self.document.dataset:
            self._path = None
            self._predict(lambda report: (dataset.table, dataset.split.unlabelled))

    def _predict(self, source: Source | None) -> None:
        """The earlier answers go at once, so that they can never be taken for the new ones."""
        self._source, model = source, self._model
        self.document.jobs.cancel(self)
        self._show(None)
        self.sheets.hide()
        self.reading.show_options(self._options, None)
        is_table = model and source and self._path and self._path.is_file() and not media_kind(self._path)
        self.show_reading.setVisible(bool(is_table))
        self._place_reading()
        if model and source:
            self.document.jobs.start(_("Reading the rows to predict"), source, self._answer, self._fail, key=self)

    def _answer(self, chosen: tuple[Table, Rows | None]) -> None:
        (table, rows), model = chosen, self._model
        assert model
        # The sheets are offered even if this one cannot be predicted: another may hold the rows.
        self.sheets.clear()
        self.sheets.addItems(table.sheets)
        self.sheets.setCurrentText(table.options.sheet or "")
        self.sheets.setVisible(len(table.sheets) > 1 and self._path is not None)
        self.reading.show_options(self._options, table)

        def predict(report: ProgressCallback) -> Predictions:
            from engine.predictions import predict_table

            return predict_table(model, table, report, rows)

        self.document.jobs.start(_("Predicting"), predict, self._show, self._fail, key=self)

    def _show(self, predictions: Predictions | None) -> None:
        self.predictions = predictions
        flagged = len(predictions.flagged) if predictions else 0
        self.only_flagged.setChecked(False)
        self.only_flagged.setText(_("Only flagged rows ({count:,})").format(count=flagged))
        self.only_flagged.setVisible(flagged > 0)
        self.save.setVisible(predictions is not None)
        self.save_files.setVisible(bool(predictions and predictions.are_files))
        self.summary.setText(_summary(predictions) if predictions else "")
        self.notices.setPlainText("\n\n".join(predictions.notices) if predictions else "")
        self.notices.setVisible(bool(predictions and predictions.notices))
        self._stack.setCurrentWidget(self._results if predictions else self.empty)
        self._fill_view()
        if self._model:
            self.empty.set_text(_("Drop new data here to predict it"), _needs(self._model))

    def _fail(self, message: str) -> None:
        self.empty.set_text(_("This data cannot be predicted"), message)

    def _forget(self) -> None:
        self._predict(None)

    def _fill_view(self) -> None:
        predictions = self.predictions
        self.sheet = PredictionSheet(predictions, self.only_flagged.isChecked()) if predictions else None
        self.view.setModel(self.sheet)
        if self.sheet and predictions:
            pictured = predictions.table.files or predictions.are_files
            self.view.verticalHeader().setDefaultSectionSize(THUMBNAIL_SIDE + TINY if pictured else HUGE)
            for index in range(min(self.sheet.columnCount(), _COLUMNS_SIZED)):
                self.view.resizeColumnToContents(index)
                self.view.setColumnWidth(index, min(self.view.columnWidth(index), _WIDEST_COLUMN))

    def _choose_white(self, white: White) -> None:
        if (model := self._model) and white != model.schema.white:
            self.document.edit_model(model.with_white(white), _("Change the levels of pictures"))

    def _choose_sheet(self, name: str) -> None:
        self._read_again(replace(self._options, sheet=name, header=None))

    def _place_reading(self) -> None:
        self._side.setVisible(self.show_reading.isChecked() and not self.show_reading.isHidden())

    def _read_again(self, options: ReadOptions) -> None:
        if self._path:
            self.predict_file(self._path, options)

    def _choose_row(self, index: QModelIndex) -> None:
        from engine.encoders.transform import row_values
        from engine.evaluation.words import texts_of_row

        predictions = self.predictions
        if predictions and self.sheet and _allows_what_if(predictions):
            chosen = int(predictions.rows[self.sheet.rows[index.row()]])
            if chosen >= 0:
                place = predictions.schema, predictions.table, chosen
                self.document.jobs.start(
                    "", lambda report: (row_values(*place), texts_of_row(*place)), self.row_chosen.emit
                )

    def _ask_file(self) -> None:
        media = self._model.schema.media if self._model else None
        files = (
            {N_("Pictures"): PICTURE_SUFFIXES} if isinstance(media, PictureEncoder) else {N_("Sounds"): SOUND_SUFFIXES}
        )
        # A table can name the files, and must if the model takes other columns too.
        takes_files_alone = media and self._model and not self._model.schema.column_inputs
        kinds = {**(files if takes_files_alone else {}), **file_dialogs.TABLES}
        if self._model and self._model.schema.picture_shape:
            kinds = {N_("Pictures"): PICTURE_SUFFIXES} | kinds
        if path := file_dialogs.ask_open(self, _("Predict a file"), kinds):
            self.predict_file(path)

    def _ask_folder(self) -> None:
        if path := file_dialogs.ask_folder(self, _("Predict a folder")):
            self.predict_file(path)

    def _ask_save(self) -> None:
        if self.predictions:
            name = f"{Path(self.predictions.table.name).stem}_predictions"
            self._save(file_dialogs.ask_save(self, _("Save the predictions"), name, RESULTS))

    def _ask_save_files(self) -> None:
        folder = file_dialogs.ask_folder(self, _("Save the reconstructions in a new folder inside"))
        if folder and self.predictions:
            # A folder dialog never asks before replacing files, so they go where there are none.
            stem, number = f"{Path(self.predictions.table.name).stem}_reconstructed", 1
            while (path := folder / f"{stem.replace('.', '_')}_{number}").exists():
                number += 1
            self._save(path)

    def _save(self, path: Path | None) -> None:
        from engine.predictions import save_predictions

        if path and self.predictions:
            write = partial(save_predictions, self.predictions, path)
            saved = _("Saved the predictions as {name}.").format(name=path.name)
            save_file(self.document, path, write, title=_("Saving the predictions"), saved=saved, cancellable=True)


def _allows_what_if(predictions: Predictions) -> bool:
    schema = predictions.schema
    return bool(schema.targets) and not schema.media and not (schema.picture_shape and predictions.table.files)


def _summary(predictions: Predictions) -> str:
    count = predictions.frame.height
    words = ngettext("{count:,} row of {name}.", "{count:,} rows of {name}.", count)
    summary = words.format(count=count, name=predictions.table.name)
    if _allows_what_if(predictions):
        return " ".join([summary, _("Double-click a row to ask “what if?”.")])
    return summary


def _needs(model: Model) -> str:
    schema = model.schema
    if schema.media and schema.column_inputs:
        names = list_some([column.name for column in schema.column_inputs])
        return _("The model takes a table that names its files and has these columns: {names}.").format(names=names)
    if isinstance(schema.media, PictureEncoder) or schema.picture_shape:
        return _("The model takes a picture of any size, a folder of them or a table that names them.")
    if schema.media:
        return _("The model takes a sound file, a folder of them or a table that names them.")
    if schema.by_position:
        return _("The model takes a table's numeric columns in order. It needs {count}.").format(
            count=len(schema.inputs)
        )
    return _("The model needs these columns, in any order: {names}.").format(names=list_some(schema.input_names))
