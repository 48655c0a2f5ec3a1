"""Pages that list rows: as a table, or as thumbnails if they are pictures or sounds."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedWidget, QWidget

from designer.document.document import Document
from designer.look.theme import LARGE, SMALL, TINY
from designer.panels.results.classes import cell_title
from designer.panels.results.page import Page, Work, rows_of
from designer.panels.results.words import RowWords
from designer.widgets.buttons import tool_button
from designer.widgets.labels import caption, captioned, tooltip
from designer.widgets.layouts import column
from designer.widgets.pictures import image_of
from designer.widgets.tables import TextTable, holds_figures
from engine.arrays import Array
from engine.data.choices import Task
from engine.encoders.previews import is_pictured, slots_preview
from engine.encoders.schema import Schema
from engine.encoders.transform import encode_inputs
from engine.evaluation.autoencoder import reconstruct
from engine.evaluation.evaluate import EvaluationData
from engine.evaluation.listing import answer_table, reconstruction_table, row_table
from engine.evaluation.split_predictions import SplitPredictions
from engine.language import _
from engine.progress import ProgressCallback
from engine.readers.folders import name_rows

_SIDE = 64
_WIDEST_CAPTION = 180

MOST_ROWS = 200
RECONSTRUCTIONS = 60


def strips(schema: Schema, *versions: Array) -> list[QImage]:
    """For each row, its versions side by side. Each version is [rows, ...]. Safe off the GUI thread."""
    made = []
    for row in zip(*versions, strict=True):
        previews = (slots_preview(schema, version.ravel()) for version in row)
        pictures = [image_of(levels) for levels in previews if levels is not None]
        size = pictures[0].size().scaled(2 * _SIDE, _SIDE, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(QSize(1, 1))
        # Twice the size, to be sharp on any screen.
        width, height, step = 2 * size.width(), 2 * size.height(), 2 * size.width() + TINY
        strip = QImage(step * len(pictures) - TINY, height, QImage.Format.Format_ARGB32_Premultiplied)
        strip.fill(0)
        with QPainter(strip) as painter:
            for place, picture in enumerate(pictures):
                painter.drawImage(QRect(place * step, 0, width, height), picture)
        made.append(strip)
    return made


class Gallery(QListWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setMovement(QListWidget.Movement.Static)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)

    def show_pictures(self, pictures: Sequence[QImage], captions: Sequence[str], tips: Sequence[str]) -> None:
        self.clear()
        if pictures:
            size = pictures[0].size() / 2
            self.setIconSize(size)
            longest = max(map(self.fontMetrics().horizontalAdvance, captions))
            width = max(size.width(), min(longest, _WIDEST_CAPTION)) + LARGE
            self.setGridSize(QSize(width, size.height() + self.fontMetrics().height() + SMALL + TINY))
        for picture, text, tip in zip(pictures, captions, tips, strict=True):
            item = QListWidgetItem(QIcon(QPixmap.fromImage(picture)), text, self)
            item.setToolTip(tooltip(tip))


class ListingPage(Page):
    def __init__(self, document: Document, name: str, *controls: QWidget) -> None:
        super().__init__(document)
        self.title = caption()
        self.table = TextTable(name, text_columns=(), stretch=None)
        self.gallery = Gallery(name)
        self._views = QStackedWidget()
        self._views.addWidget(self.table)
        self._views.addWidget(self.gallery)
        self.words, self._places = RowWords(document), list[int]()
        self.table.setSelectionBehavior(TextTable.SelectionBehavior.SelectRows)
        self.table.selectionModel().currentRowChanged.connect(self._show_words)
        self.setLayout(captioned(self.title, column(self._views, self.words, gap=TINY, grow=self._views), *controls))

    def listing(self, eval_data: EvaluationData, choose: Callable[[], tuple[Array, str]]) -> Work:
        """`choose` gives the places of the rows to list, and their title."""

        def work(report: ProgressCallback) -> tuple[str, Any, list[int]]:
            places, title = choose()
            note, listed = _list(eval_data, places)
            return f"{title} {note}", listed, places.tolist()

        return work

    def draw(self, eval_data: EvaluationData, numbers: Any) -> None:
        title, listed, self._places = numbers
        self.words.hide()
        self.title.setText(title)
        if is_pictured(eval_data.model.schema):
            self.gallery.show_pictures(*listed)
            self._views.setCurrentWidget(self.gallery)
        else:
            texts = {place for place, name in enumerate(listed[0]) if name in eval_data.model.schema.text_names}
            columns = enumerate(zip(*listed[1:], strict=True))
            self.table.cells.text_columns = texts | {at for at, cells in columns if not holds_figures(cells)}
            self.table.show_table(listed)
            self.table.horizontalHeader().setStretchLastSection(len(listed[0]) - 1 in texts)
            self._views.setCurrentWidget(self.table)
            if eval_data.model.schema.text_names:
                self.table.setCurrentIndex(self.table.cells.index(0, 0))

    def _show_words(self, index: QModelIndex) -> None:
        if self.eval_data and self.eval_data.model.schema.text_names and index.isValid():
            self.words.show_row(self.eval_data, self._places[index.row()])


class RowsPage(ListingPage):
    """The worst rows, or those of one cell of the confusion matrix."""

    def __init__(self, document: Document) -> None:
        self._back = tool_button("mdi6.filter-remove-outline", _("Show the worst rows"), show_name=True)
        super().__init__(document, _("Rows"), self._back)
        self._back.clicked.connect(lambda: self.show_cell(None))
        self._cell: tuple[int, int] | None = None

    def present(self, eval_data: EvaluationData | None) -> None:
        if eval_data is not self.eval_data:
            self._cell = None
        super().present(eval_data)

    def show_cell(self, cell: tuple[int, int] | None) -> None:
        self._cell = cell
        self.outdate()

    def work(self, eval_data: EvaluationData) -> Work:
        predicted, classes, cell = eval_data.predicted, eval_data.model.schema.classes, self._cell
        self._back.setVisible(cell is not None)

        def choose() -> tuple[Array, str]:
            if cell is None:
                count = RECONSTRUCTIONS if predicted.task is Task.AUTOENCODER else MOST_ROWS
                return predicted.worst(count), _("The largest errors first ({rows}).").format(rows=rows_of(eval_data))
            places = predicted.confused(*cell)
            title = cell_title(classes[cell[0]], classes[cell[1]], len(places))
            if len(places) > MOST_ROWS:
                title += " " + _("These are the {count} surest.").format(count=MOST_ROWS)
            return places[:MOST_ROWS], title

        return self.listing(eval_data, choose)


def _inputs(eval_data: EvaluationData, predicted: SplitPredictions) -> Array:
    """Pictures that streamed through a frozen start were not kept, so they are read again."""
    model = eval_data.model
    if model.split and model.split.streams:
        return encode_inputs(model.schema, eval_data.dataset.table, predicted.rows).values
    return predicted.values


def _list(eval_data: EvaluationData, places: Array) -> tuple[str, Any]:
    """A note on how to read the rows, and a table of text or the arguments of `Gallery.show_pictures`."""
    predicted, table, schema = eval_data.predicted.only(places), eval_data.dataset.table, eval_data.model.schema
    made = reconstruct(predicted.model, predicted.values) if predicted.task is Task.AUTOENCODER else None
    if not is_pictured(schema):
        return "", reconstruction_table(predicted, made, table) if made else row_table(predicted, table)
    header, *answers = answer_table(predicted)
    tips = [
        "\n".join([source, *(f"{name}: {cell}" for name, cell in zip(header, cells, strict=True))])
        for source, cells in zip((name_rows(table, [row]) for row in predicted.rows), answers, strict=True)
    ]
    captions = [" → ".join(cells[:2]) for cells in answers]
    if made is None:
        return _("Under each: the truth → the answer."), (strips(schema, _inputs(eval_data, predicted)), captions, tips)
    if made.noisy is None:
        note, versions = _("Each input, then its reconstruction, above the error."), [made.inputs, made.rebuilt]
    else:
        note, versions = (
            _("Each input, then with noise, then rebuilt from that, above the error."),
            [made.inputs, made.noisy, made.rebuilt],
        )
    return note, (strips(schema, *versions), captions, tips)
