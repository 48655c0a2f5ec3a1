"""One row set by hand: the answer follows at once, and each input shows what moving it would do."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QLineEdit, QScrollArea, QStackedLayout

from designer.document.document import Document
from designer.look.theme import SMALL
from designer.panels.predict.answer import WIDTH, AnswerCard, output_names
from designer.panels.predict.cards import CARD_HEIGHT, CARD_WIDTH, Card, cards_for, range_warning, typical_values
from designer.panels.predict.curve import AnswerAxis, Ticks
from designer.panels.predict.responses import Numbers, Responses
from designer.panels.predict.share import ShareBox
from designer.panels.predict.text_card import TextCard
from designer.widgets.buttons import button
from designer.widgets.labels import label
from designer.widgets.layouts import clear, column, holding, row
from designer.widgets.notices import EmptyState
from designer.widgets.options import Choice
from designer.widgets.panel import Panel
from designer.widgets.tinted_text import tint_legend
from engine.evaluation.words import WordEffect
from engine.formatting import number_text, round_step
from engine.language import _
from engine.model import Model
from engine.progress import ProgressCallback

MOST_CARDS = 40
_FEWEST_ACROSS = 3


class WhatIfPage(Panel):
    def __init__(self, document: Document, share: ShareBox) -> None:
        super().__init__(document)
        self._share, self._title = share, ""
        self.cards: list[Card] = []
        self.text_cards: list[TextCard] = []
        self.values = self._first_values = np.zeros(0)
        self.texts: dict[str, str] = {}
        self._text_warnings: list[str] = []
        self._model: Model | None = None
        self._responses: Responses | None = None
        self._order: list[int] = []
        self._across = self._tinted = 0
        self._curves_wanted = False
        self._build_bar()
        self.answer = AnswerCard()
        self._grid, self._text_column = QGridLayout(), column()
        self._grid.setSpacing(SMALL)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setWidget(holding(column(self._text_column, self._grid, None)))
        self._content = holding(row(self.answer, scroller, grow=scroller))
        self.empty = EmptyState("mdi6.tune-variant", "")
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self._content)
        self.watch(document.run_changed, share.valueChanged)

    def _build_bar(self) -> None:
        self.followed = Choice(_("What the curves show"))
        self.followed.setMinimumContentsLength(20)
        self.followed.activated.connect(self._update)
        self.search = QLineEdit(placeholderText=_("Find a column"), clearButtonEnabled=True)
        self.search.setAccessibleName(_("Find a column"))
        self.search.setMaximumWidth(CARD_WIDTH)
        self.search.textChanged.connect(self._make_cards)
        reset = button(_("Typical row"), self._reset, "mdi6.restore")
        self._curves_choice = holding(row(label(_("Curves show"), "muted"), self.followed))
        self.bar = holding(row(self._curves_choice, None, self.search, reset))

    def refresh(self) -> None:
        model, before = self.document.model, self._model
        if model is before:
            self._update()
            return
        self._model, self._responses = model, None
        self.document.jobs.cancel(self)
        self.bar.setEnabled(False)
        self._stack.setCurrentWidget(self.empty)
        if model is None or model.schema.media or model.schema.history or not model.schema.targets:
            self.empty.set_text(_("Nothing to set by hand"), _("“What if” is for models that predict from columns."))
            return
        self.empty.set_text(_("Getting the model ready…"))
        if before is None or before.schema.inputs != model.schema.inputs or not len(self.values):
            self._take_row(model, _typical_row(model), self.texts, _("Typical row"))
        self._rank(model)

    def start_from(self, values: Sequence[float], texts: Mapping[str, str], title: str) -> None:
        if self._model and len(values) == len(self.values):
            self._take_row(self._model, np.array(values, np.float64), texts, title)
            self._rank(self._model)

    def _take_row(self, model: Model, values: Numbers, texts: Mapping[str, str], title: str) -> None:
        self.values, self._title = values, title
        self._take_texts(model, texts)
        self._first_values = self.values.copy()

    def _rank(self, model: Model) -> None:
        """Each row has its own strongest columns. The first answer also loads the kernels, which takes a while."""
        values = self.values.copy()

        def prepare(report: ProgressCallback) -> tuple[Responses, list[int]]:
            responses = Responses(model)
            responses.answers(values[None])
            return responses, responses.by_influence(values)

        self._responses = None
        self.document.jobs.start("", prepare, self._begin, self._fail, key=self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _begin(self, prepared: tuple[Responses, list[int]]) -> None:
        responses, self._order = prepared
        self._responses = responses
        classes = responses.model.schema.classes
        self.followed.clear()
        self.followed.addItems(output_names(responses.model))
        likeliest = int(responses.answers(self.values[None]).argmax())
        self.followed.setCurrentIndex(
            likeliest if len(classes) > 2 else (*responses.model.rule.flagged, int(bool(classes)))[0]
        )
        self.bar.setEnabled(True)
        schema = responses.model.schema
        has_curves = set(schema.input_names) != set(schema.text_names)
        self._curves_choice.setVisible(has_curves or len(schema.targets) > 1)
        self.search.clear()
        self._stack.setCurrentWidget(self._content)
        self._make_cards()

    def _fail(self, message: str) -> None:
        self._stack.setCurrentWidget(self.empty)
        self.empty.set_text(_("This model cannot answer"), message)

    def _reset(self) -> None:
        if self._model:
            self.start_from(_typical_row(self._model).tolist(), {}, _("Typical row"))

    def _make_cards(self) -> None:
        if self._responses is None:
            return
        wanted = self.search.text().strip().casefold()
        inputs, spans = self._responses.model.schema.inputs, self._responses.model.schema.value_spans
        found = [index for index in self._order if wanted in inputs[index].name.casefold()]
        clear(self._grid)
        cards = (card for index in found for card in cards_for(spans[index].start, inputs[index]))
        self.cards = list(islice(cards, MOST_CARDS))
        for card in self.cards:
            card.show_value(self.values[card.index])
            card.changed.connect(self._set_value)
        self._make_text_cards(wanted)
        hint = _("Find among {count:,} columns") if len(inputs) > MOST_CARDS else _("Find a column")
        self.search.setPlaceholderText(hint.format(count=len(inputs)))
        self._across = 0
        self._arrange()
        self._update()

    def _make_text_cards(self, wanted: str) -> None:
        clear(self._text_column)
        self.text_cards = [TextCard(name, text) for name, text in self.texts.items() if wanted in name.casefold()]
        for card in self.text_cards:
            self._text_column.addWidget(card)
            card.typed.connect(self._set_text)

    def _take_texts(self, model: Model, texts: Mapping[str, str]) -> None:
        """A text's values are always made from its words, so it outlasts a new vocabulary."""
        self.texts, self._text_warnings = {name: texts.get(name, "") for name in model.schema.text_names}, []
        for source, span in zip(model.schema.inputs, model.schema.value_spans, strict=True):
            if source.name in self.texts:
                self.values[span], problems = source.read_cell(self.texts[source.name], source.saved.format)
                self._text_warnings += [problem.sentence(source.name) for problem in problems]

    def _set_text(self, name: str, text: str) -> None:
        if self._model:
            self._take_texts(self._model, self.texts | {name: text})
            self._update()

    def _arrange(self) -> None:
        """The fewest columns, and so the largest cards, that still show every card at a good height."""
        most_across = max(1, (self.width() - WIDTH - SMALL) // (CARD_WIDTH + SMALL))
        tall_rows = max(1, self.height() // (2 * CARD_HEIGHT + SMALL) - len(self.text_cards))
        across = min(most_across, max(_FEWEST_ACROSS, math.ceil(len(self.cards) / tall_rows)))
        rows = math.ceil(len(self.cards) / across) + len(self.text_cards)
        height = min(max(self.height() // max(rows, 1) - SMALL, CARD_HEIGHT), 4 * CARD_HEIGHT)
        for each in (*self.cards, *self.text_cards):
            each.setFixedHeight(height)
        if across != self._across:
            self._across = across
            for place, card in enumerate(self.cards):
                self._grid.removeWidget(card)
                self._grid.addWidget(card, *divmod(place, across))
            for place in range(max(across, self._grid.columnCount())):
                self._grid.setColumnStretch(place, int(place < across))

    def _set_value(self, index: int, value: float) -> None:
        self.values[index] = value
        for card in self.cards:
            if card.index == index:
                card.show_value(value)
        self._update()

    def _update(self) -> None:
        if self._responses is None:
            return
        model = self._responses.model
        answers, followed = self._responses.answers(self.values[None]), self.followed.currentIndex()
        self.answer.show_answer(model, answers[0], followed)
        self._tinted = int(model.labels(answers.astype(np.float32))[0]) if model.schema.classes else followed
        if share := self._share.share_for(model):
            target = self.followed.currentIndex()
            self.answer.show_range(model, target, share, *self._responses.bounds(self.values, target, share))
        is_same = np.array_equal(self.values, self._first_values, equal_nan=True)
        self.answer.row_name.setText(self._title if is_same else _("Changed: {row}").format(row=self._title))
        firsts = (self.values[span.start] for span in model.schema.value_spans)
        warnings = filter(None, (*map(range_warning, model.schema.inputs, firsts), *self._text_warnings))
        self.answer.warning.say(next(warnings, ""), "warning")
        self._curves_wanted = True
        self._ask_for_curves()

    def _ask_for_curves(self) -> None:
        """One job at a time, and then one for the latest row, so that curves keep up during a long drag."""
        responses, cards, values = self._responses, self.cards, self.values.copy()
        if responses and self._curves_wanted and not self.document.jobs.running(self):
            self._curves_wanted = False
            sweeps = [(card.index, card.sweep()) for card in cards]
            ticks = [card.ticks() for card in cards]
            texts, output = {card.name: card.text for card in self.text_cards}, self._tinted

            def work(_report: ProgressCallback) -> tuple[list[Numbers], list[list[WordEffect]]]:
                return responses.curves(values, sweeps), responses.word_effects(values, texts, output)

            def show(found: tuple[list[Numbers], list[list[WordEffect]]]) -> None:
                schema = responses.model.schema
                legend = tint_legend((schema.classes or schema.target_names)[output], bool(schema.classes))
                for card, text, effects in zip(self.text_cards, texts.values(), found[1], strict=False):
                    card.show_effects(text, effects, legend)
                self._draw(cards, found[0], ticks)

            self.document.jobs.start("", work, show, key=self)

    def _draw(self, cards: list[Card], curves: list[Numbers], ticks: list[Ticks]) -> None:
        if cards and cards is self.cards and self._model:
            followed = self.followed.currentIndex()
            axis = _shared_axis(self._model, followed, np.concatenate(curves)[:, followed])
            for card, curve, own in zip(cards, curves, ticks, strict=True):
                card.curve.set_answers(curve[:, followed], axis, own)
        self._ask_for_curves()


def _shared_axis(model: Model, output: int, answers: Numbers) -> AnswerAxis:
    """All curves have one scale, so that the columns that matter stand out. Its ends and its middle are round."""
    finite = answers[np.isfinite(answers)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0, 1)
    step = 0.1 if model.schema.classes else 2 * round_step((high - low) / 10 or abs(high) / 10 or 1)
    last = np.ceil(high / step)
    first = min(np.floor(low / step), last - 1)
    if model.schema.classes:
        return AnswerAxis(max(first, 0) * step, max(last, 1) * step, "{:.0%}".format)
    target = model.schema.targets[output]
    return AnswerAxis(first * step, last * step, target.text if target.cell_format.duration else number_text)


def _typical_row(model: Model) -> Numbers:
    return np.array([value for source in model.schema.inputs for value in typical_values(source)], np.float64)
