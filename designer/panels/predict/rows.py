"""Predicts a file or the open table's unlabelled rows, and saves the list as it is shown."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QMimeData, QTimer, Signal
from PySide6.QtWidgets import QApplication, QCheckBox, QScrollArea, QStackedLayout

from designer.document.decisions import apply_decision
from designer.document.document import Document
from designer.document.model_files import save_file
from designer.look.theme import TINY
from designer.panels.predict.costs import CostBar
from designer.panels.predict.gallery import GalleryView, suits_gallery
from designer.panels.predict.listing import Listed, Listing
from designer.panels.predict.pasted import has_photos, photos_in
from designer.panels.predict.share import ShareBox
from designer.widgets import file_dialogs
from designer.widgets.buttons import Switch, button, tool_button
from designer.widgets.labels import ElidedLabel, named, tooltip
from designer.widgets.layouts import column, holding, row
from designer.widgets.notices import EmptyState
from designer.widgets.options import Choice, Options
from designer.widgets.panel import Panel
from designer.widgets.reading_form import ReadingForm
from engine.arrays import Rows
from engine.data.table import ReadOptions, Table, list_some
from engine.encoders.media import PictureEncoder
from engine.encoders.schema import White
from engine.encoders.transform import row_values
from engine.evaluation.words import texts_of_row
from engine.language import N_, _, ngettext
from engine.model import Model
from engine.prediction.action_list import row_title, with_reasons
from engine.prediction.predictions import Predictions, predict_table, save_predictions
from engine.prediction.reasons import are_quick, score_of
from engine.progress import ProgressCallback, part
from engine.readers.media_tables import open_data
from engine.readers.suffixes import PICTURE_SUFFIXES, SOUND_SUFFIXES, media_kind

Source = Callable[[ProgressCallback], tuple[Table, Rows | None]]
"""Gives the table to predict, and which of its rows if not all."""

RESULTS = {N_("CSV table"): (".csv",), N_("Excel workbook"): (".xlsx",)}
SAVED_REASONS = 3
_READING_WIDTH, _WAIT_MILLISECONDS = 300, 20


class RowsPage(Panel):
    row_chosen = Signal(object)
    """The values, the texts and the title of a row that the user wants to explore."""

    def __init__(self, document: Document, share: ShareBox) -> None:
        super().__init__(document)
        self._share = share
        self.predictions: Predictions | None = None
        self._model: Model | None = None
        self._used_share: float | None = None
        self._source: Source | None = None
        self._path: Path | None = None
        self._rows: tuple[Table, Rows | None] | None = None
        self._options = ReadOptions()
        self._build_bar()
        self.empty = EmptyState("mdi6.file-table-outline", "")
        self.listing = Listing(document)
        self.listing.activated.connect(self._choose_row)
        self.gallery = GalleryView(document)
        self.reading = ReadingForm(self._read_again)
        self._side = QScrollArea(widgetResizable=True)
        self._side.hide()
        self._side.setFrameShape(QScrollArea.Shape.NoFrame)
        self._side.setWidget(self.reading)
        self._side.setFixedWidth(_READING_WIDTH)
        self._stack = QStackedLayout()
        pages = holding(self._stack)
        self.costs = CostBar(document)
        self.costs.hide()
        body = row(pages, self._side, grow=pages)
        self.setLayout(column(self.costs, body, gap=TINY, grow=body))
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self.listing)
        self._stack.addWidget(self.gallery)
        document.replaced.connect(self._forget)
        self.watch(document.run_changed, document.data_changed, document.stale_changed, share.valueChanged)

    def _build_bar(self) -> None:
        self.open_file = button(_("Predict a file…"), self.ask_file, "mdi6.file-outline", primary=True)
        self.open_folder = button(_("Predict a folder…"), self._ask_folder, "mdi6.folder-outline")
        self.paste = button(_("Paste a photo"), self.paste_photo, "mdi6.content-paste")
        self.unlabelled = button(_("Predict unlabelled rows"), self._predict_unlabelled, "mdi6.tag-off-outline")
        self.sheets = Choice(_("Sheet"))
        self.sheets.textActivated.connect(self._choose_sheet)
        self.show_reading = tool_button("mdi6.file-cog-outline", _("Reading"), self._place_reading, show_name=True)
        self.show_reading.setCheckable(True)
        self.levels = Options(_("Levels of a picture"), self._choose_white)
        self.levels.setSizeAdjustPolicy(Options.SizeAdjustPolicy.AdjustToContents)
        self.summary = ElidedLabel(role="muted")
        self.with_reasons = named(QCheckBox(_("With reasons")), _("With reasons"))
        self.with_reasons.setToolTip(tooltip(_("Save each row's three strongest reasons as columns.")))
        self.views = Switch([("mdi6.view-grid-outline", _("Pictures")), ("mdi6.table", _("Table"))])
        self.views.changed.connect(self._choose_view)
        self.save_files = button(_("Save as files…"), self._ask_save_files, "mdi6.folder-download-outline")
        self.save = button(_("Save…"), self._ask_save, "mdi6.content-save-outline")
        sources = (
            self.open_file,
            self.open_folder,
            self.paste,
            self.unlabelled,
            self.sheets,
            self.levels,
            self.show_reading,
        )
        results = (self.views, self.with_reasons, self.save_files, self.save)
        self.bar = holding(row(*sources, self.summary, *results, grow=self.summary))
        # Shown all at once, before there is a model to choose among them, they would be wider than the window.
        for control in (*sources[1:], *results):
            control.hide()

    def refresh(self) -> None:
        model, dataset = self.document.model, self.document.dataset
        self.open_folder.setVisible(bool(model and (model.schema.media or model.schema.picture_shape)))
        self.paste.setVisible(self.takes_photos)
        self.costs.setVisible(self.costs.has_use)
        self.levels.setVisible(bool(model and model.schema.picture_shape))
        if model:
            self.levels.offer(
                {white: _("Levels 0 to {white}").format(white=white) for white in (1, 255)}, model.schema.white
            )
        self.unlabelled.setVisible(bool(dataset and len(dataset.split.unlabelled)))
        share = self._share.share_for(model)
        if model is not self._model or share != self._used_share:
            before, self._model, self._used_share = self._model, model, share
            is_same_network = model and before and model.weights is before.weights and model.schema is before.schema
            if is_same_network and self._rows:
                self._answer(self._rows)  # The list stays in view, since the user may be typing in it.
            else:
                self._predict(self._source)

    def predict_file(self, path: Path, options: ReadOptions | None = None) -> None:
        self._path, self._options = path, options or ReadOptions()
        self._predict(lambda report: (open_data(path, options, report), None))

    @property
    def takes_photos(self) -> bool:
        schema = self.document.model.schema if self.document.model else None
        takes_them = schema and isinstance(schema.media, PictureEncoder) and not schema.column_inputs
        return bool(takes_them or (schema and schema.picture_shape))

    def predict_photos(self, content: QMimeData) -> None:
        self._path = None
        self._predict(photos_in(content))

    def paste_photo(self) -> None:
        content = QApplication.clipboard().mimeData()
        if content and has_photos(content):
            self.predict_photos(content)
        else:
            self.document.complain(_("The clipboard holds no picture. Copy one first."))

    def _predict_unlabelled(self) -> None:
        if dataset := self.document.dataset:
            self._path = None
            self._predict(lambda report: (dataset.table, dataset.split.unlabelled))

    def _predict(self, source: Source | None) -> None:
        """The earlier answers go at once, so that they can never be taken for the new ones."""
        self._source, self._rows, model = source, None, self._model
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
        (table, rows), model, share = chosen, self._model, self._used_share
        self._rows = chosen
        assert model
        # The sheets are offered even if this one cannot be predicted: another may hold the rows.
        self.sheets.clear()
        self.sheets.addItems(table.sheets)
        self.sheets.setCurrentText(table.options.sheet or "")
        self.sheets.setVisible(len(table.sheets) > 1 and self._path is not None)
        self.reading.show_options(self._options, table)

        def predict(report: ProgressCallback) -> Listed:
            return Listed.of(predict_table(model, table, report, rows, share))

        self.document.jobs.start(_("Predicting"), predict, self._show, self._fail, key=self)

    def _show(self, listed: Listed | None) -> None:
        is_new, predictions = self.predictions is None, listed.predictions if listed else None
        self.predictions = predictions
        self.save.setVisible(predictions is not None)
        self.save_files.setVisible(bool(predictions and predictions.are_files))
        self.with_reasons.setVisible(bool(predictions and score_of(predictions.model)))
        if predictions and is_new:
            self.with_reasons.setChecked(are_quick(predictions.model, len(predictions.rows)))
        self.summary.setText(_summary(listed) if listed else "")
        self.gallery.show_predictions(predictions if predictions and suits_gallery(predictions) else None)
        self.views.setVisible(self.gallery.predictions is not None)
        self._choose_view()
        self.listing.show_predictions(listed)
        if self._model:
            self.empty.set_text(_("Drop new data here to predict it"), _needs(self._model))

    def _choose_view(self) -> None:
        shows_pictures = self.gallery.predictions and self.views.index == 0
        self._stack.setCurrentWidget(
            self.gallery if shows_pictures else self.listing if self.predictions else self.empty
        )

    def _fail(self, message: str) -> None:
        self._show(None)
        self.empty.set_text(_("This data cannot be predicted"), message)

    def _forget(self) -> None:
        self._predict(None)
        self.listing.forget_query()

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

    def _choose_row(self, row: int) -> None:
        def read(report: ProgressCallback) -> tuple[list[float], dict[str, str], str]:
            place = own.schema, own.table, int(own.rows[row])
            return row_values(*place), texts_of_row(*place), row_title(own, row)

        if self.predictions and _allows_what_if(own := self.predictions) and own.rows[row] >= 0:
            self.document.jobs.start("", read, self.row_chosen.emit)

    def ask_file(self) -> None:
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

    @property
    def _is_catching_up(self) -> bool:
        """Whether the list is yet to follow a cost that was just typed."""
        jobs = self.document.jobs
        return (
            jobs.running(apply_decision)
            or jobs.running(self)
            or (self.isVisible() and self.document.model is not self._model)
        )

    def _save(self, path: Path | None) -> None:
        view = self.gallery if self._stack.currentWidget() is self.gallery else self.listing
        predictions, rows = self.predictions, view.shown_rows()
        reasons = SAVED_REASONS if self.with_reasons.isChecked() and not self.with_reasons.isHidden() else 0
        if path and (self.listing.filter.busy or self._is_catching_up):
            QTimer.singleShot(_WAIT_MILLISECONDS, self, lambda: self._save(path))
            return
        if path is None or predictions is None:
            return

        def write(report: ProgressCallback) -> None:
            shown = predictions if rows is None else predictions.only(rows)
            explaining = 0.9 if reasons else 0
            shown = with_reasons(shown, reasons, part(report, 0, explaining)) if reasons else shown
            save_predictions(shown, path, part(report, explaining, 1))

        count = len(predictions.rows if rows is None else rows)
        saved = ngettext("Saved {rows:,} row in {output}.", "Saved {rows:,} rows in {output}.", count)
        saved = saved.format(rows=count, output=path.name)
        save_file(self.document, path, write, title=_("Saving the predictions"), saved=saved, cancellable=True)


def _allows_what_if(predictions: Predictions) -> bool:
    schema = predictions.schema
    takes_files = schema.media or (schema.picture_shape and predictions.table.files)
    return bool(schema.targets) and not takes_files and not schema.history


def _summary(listed: Listed) -> str:
    predictions = listed.predictions
    count = predictions.frame.height
    words = ngettext("{count:,} row of {name}.", "{count:,} rows of {name}.", count)
    if predictions.table.folder:
        words = ngettext("{count:,} file in {name}.", "{count:,} files in {name}.", count)
    summary = f"{words.format(count=count, name=predictions.table.name)} {listed.summary.count_sentence}".strip()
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
    needed = list(dict.fromkeys(schema.input_names))
    return _("The model needs these columns, in any order: {names}.").format(names=list_some(needed))
