"""The answers for pictures, as a gallery that can be sorted by doubt, with the chosen picture large beside it."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QCheckBox

from designer.document.document import Document
from designer.look.theme import LARGE, SMALL, TINY
from designer.panels.predict.photo import Answer, AnswerBars, Photo
from designer.widgets.labels import ElidedLabel, caption, label, named
from designer.widgets.layouts import column, holding, row
from designer.widgets.options import Options
from designer.widgets.panel import Panel
from designer.widgets.thumbnails import FileThumbnails, ThumbnailView
from engine.arrays import Array, Rows
from engine.encoders.previews import file_preview
from engine.encoders.transform import decode_numbers
from engine.evaluation.heat_map import HeatMapper, HeatMaps, answers_pictures, has_heat_maps, seen_share
from engine.language import N_, _
from engine.model import Model
from engine.prediction.predictions import Predictions
from engine.progress import ProgressCallback
from engine.readers.folders import name_rows

_ORDERS = {
    "doubt": N_("Most doubtful first"),
    "sure": N_("Surest first"),
    "answer": N_("By answer"),
    "file": N_("By file"),
}
_TILE, _LARGE_SIDE, _SIDE_WIDTH, _MOST_CHOICES = QSize(104, 78), 1200, 260, 12


def suits_gallery(predictions: Predictions) -> bool:
    return answers_pictures(predictions.schema) and predictions.table.files is not None


def _probabilities(predictions: Predictions) -> Array | None:
    """An imported model has no classes, but its softmax gives probabilities all the same."""
    model = predictions.model
    return predictions.answers if model.schema.classes or model.output.activation == "softmax" else None


class GalleryView(Panel):
    """Places count the pictures that have an answer, as `Predictions.answers` does."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.predictions: Predictions | None = None
        self._order, self._places, self._labels = "doubt", np.arange(0), np.arange(0)
        self._mapper: tuple[Model, HeatMapper] | None = None
        self._maps: HeatMaps | None = None
        self._explained = 0
        self.order = Options(_("Order of the pictures"), self._sort)
        self.order.setSizeAdjustPolicy(Options.SizeAdjustPolicy.AdjustToContents)
        self.note = caption()
        self.files = FileThumbnails(document, _TILE)
        self.tiles = ThumbnailView(_("Pictures and their answers"), self.files)
        self.tiles.setSelectionMode(ThumbnailView.SelectionMode.SingleSelection)
        self.tiles.selectionModel().currentChanged.connect(self.outdate)
        self._list = holding(column(row(self.order, self.note, grow=self.note), self.tiles, gap=TINY))
        self.photo, self.bars = Photo(_("The picture")), AnswerBars(_("The answer"))
        self.answer, self.name = ElidedLabel(role="heading"), caption()
        self.show_heat = named(QCheckBox(_("Heat map for")), _("Heat map"))
        self.show_heat.setChecked(True)
        self.show_heat.toggled.connect(self._draw_heat)
        self.explained = Options(_("The answer that the heat map is for"), self._explain)
        self._legend = label(role="muted", wrap=True)
        self._heat = holding(column(row(self.show_heat, self.explained, grow=self.explained), self._legend, gap=TINY))
        side = holding(column(self.answer, self.name, self._heat, self.bars, gap=SMALL, grow=self.bars))
        side.setFixedWidth(_SIDE_WIDTH)
        layout = row(self._list, self.photo, side, gap=LARGE)
        layout.setStretch(0, 5)
        layout.setStretch(1, 4)
        self.setLayout(layout)

    def show_predictions(self, predictions: Predictions | None) -> None:
        self.predictions = predictions
        self._clear_photo()
        if predictions is None:
            self.files.show_rows(np.arange(0), _TILE, lambda row: None)
            self._mapper = self._mapper if self._mapper and self._mapper[0] is self.document.model else None
            return
        answers, model = predictions.answers, predictions.model
        self._labels = model.labels(answers) if model.schema.classes else answers.argmax(axis=1)
        self._list.setVisible(len(answers) > 1)
        self._heat.setVisible(has_heat_maps(model.schema))
        self.note.setText(" ".join(predictions.notices))
        self._sort(self._order)

    def shown_rows(self) -> Rows:
        """The rows of the predictions' frame in the gallery's order, and then those without an answer."""
        assert self.predictions
        has_answer = self.predictions.rows >= 0
        return np.concatenate([np.flatnonzero(has_answer)[self._places], np.flatnonzero(~has_answer)])

    def refresh(self) -> None:
        self._clear_photo()
        index = self.tiles.currentIndex()
        if (predictions := self.predictions) is None or not index.isValid():
            return
        place, table, chosen = int(self._places[index.row()]), predictions.table, int(self.files.rows[index.row()])
        answer = _answer(predictions, place)
        self.bars.show_answer(answer)
        self.answer.setText(self._caption(index.row()))
        self.name.setText(name_rows(table, [chosen]))
        self._explained = int(self._labels[place])
        likeliest = np.argsort(-answer.values, kind="stable")[:_MOST_CHOICES].tolist()
        self.explained.offer({at: answer.names[at] for at in [self._explained, *likeliest]}, self._explained)
        show = partial(self._show_photo, predictions, chosen)
        self.document.jobs.start("", lambda report: file_preview(table, chosen, side=_LARGE_SIDE), show, key=self.photo)

    def _clear_photo(self) -> None:
        self.document.jobs.cancel(self.photo)
        self._maps = None
        self.photo.show_picture(None)
        self.bars.show_answer(None)
        for text in (self.answer, self.name, self._legend):
            text.setText("")

    def _sort(self, order: str) -> None:
        predictions = self.predictions
        assert predictions
        keys: dict[str, Array] = {"answer": predictions.answers[:, 0], "file": np.arange(len(self._labels))}
        if (shares := _probabilities(predictions)) is not None:
            second, best = np.partition(shares, -2, axis=1)[:, -2:].T
            keys |= {"doubt": best - second, "sure": second - best, "answer": self._labels - best / 2}
        self._order = order if order in keys else "file"
        self._places = np.argsort(keys[self._order], kind="stable")
        self.order.offer({key: _(title) for key, title in _ORDERS.items() if key in keys}, self._order)
        self.files.show_files(predictions.table, predictions.rows[predictions.rows >= 0][self._places], self._caption)
        self.tiles.setCurrentIndex(self.files.index(0))

    def _caption(self, position: int) -> str:
        assert self.predictions
        place = int(self._places[position])
        answer, best = _answer(self.predictions, place), self._labels[place]
        if not answer.texts:
            return f"{answer.names[best]} ({answer.values[best]:.0%})"
        return f"{answer.names[best]}: {answer.texts[best]}" if self.predictions.schema.by_position else answer.texts[0]

    def _show_photo(self, predictions: Predictions, chosen: int, pixels: Array | None) -> None:
        model, known = predictions.model, self._mapper
        if pixels is None:
            self.photo.show_picture(None, note=_("The file can no longer be read."))
            return
        self.photo.show_picture(pixels, seen_share(model.schema, *pixels.shape[:2]))

        def work(report: ProgressCallback) -> tuple[tuple[Model, HeatMapper], HeatMaps]:
            mapper = known if known and known[0] is model else (model, HeatMapper(model))
            return mapper, mapper[1].maps(predictions.table, chosen, report)

        if has_heat_maps(model.schema):
            self._legend.setText(_("Finding where the network looked…"))
            self.document.jobs.start("", work, self._take_maps, self._legend.setText, key=self.photo)

    def _take_maps(self, found: tuple[tuple[Model, HeatMapper], HeatMaps]) -> None:
        self._mapper, self._maps = found
        self._legend.setText(_("The brighter a place, the more it speaks for this answer."))
        self._draw_heat()

    def _explain(self, answer: int) -> None:
        self._explained = answer
        self._draw_heat()

    def _draw_heat(self) -> None:
        self.photo.show_heat(self._maps.heat(self._explained) if self._maps and self.show_heat.isChecked() else None)


def _answer(predictions: Predictions, place: int) -> Answer:
    schema = predictions.schema
    names = schema.classes or schema.target_names
    if (shares := _probabilities(predictions)) is not None:
        return Answer(names, shares[place])
    [numbers] = decode_numbers(schema, predictions.answers[place : place + 1])
    return Answer(
        names, numbers, tuple(target.text(each) for target, each in zip(schema.targets, numbers, strict=True))
    )
