"""One row set by hand: the answer follows at once, and each input shows what moving it would do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QLineEdit, QProgressBar, QScrollArea, QStackedLayout

from designer.document.document import Document
from designer.look.theme import MEDIUM, SMALL, TINY
from designer.panels.predict.cards import (
    CARD_WIDTH,
    Card,
    cards_for,
    range_warning,
    typical_values,
)
from designer.panels.predict.text_card import TextCard
from designer.widgets.buttons import button
from designer.widgets.labels import ElidedLabel, label
from designer.widgets.layouts import clear, column, holding, row
from designer.widgets.notices import Banner, EmptyState
from designer.widgets.options import Choice
from designer.widgets.panel import Panel
from designer.widgets.tinted_text import tint_legend
from engine.evaluation.verdict import threshold_text
from engine.language import _
from engine.model import Model
from engine.progress import ProgressCallback

if TYPE_CHECKING:
    from designer.panels.predict.responses import Numbers, Responses
    from engine.evaluation.words import WordEffect

WIDTH = 250
_LINES = 3

MOST_CARDS = 40


class Line(NamedTuple):
    name: ElidedLabel
    bar: QProgressBar
    value: QLabel


class AnswerCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setFixedWidth(WIDTH)
        self.target, self.figure = ElidedLabel(role="muted"), ElidedLabel(role="figure")
        self.figure.setAccessibleName(_("Answer"))
        self.warning = Banner()
        self.lines = [Line(ElidedLabel(), QProgressBar(textVisible=False), label()) for _line in range(_LINES)]
        grid = QGridLayout()
        grid.setHorizontalSpacing(SMALL)
        for number, line in enumerate(self.lines):
            line.bar.setAccessibleName(_("Probability"))
            line.bar.setMaximumWidth(WIDTH // 3)
            for place, widget in enumerate(line):
                grid.addWidget(widget, number, place)
        grid.setColumnStretch(0, 1)
        grid.setColumnMinimumWidth(2, self.fontMetrics().horizontalAdvance("100.0%"))
        self.setLayout(column(self.target, self.figure, grid, None, self.warning, gap=TINY, margin=MEDIUM))

    def show_answer(self, model: Model, answers: NDArray[np.float64], followed: int) -> None:
        """`followed` is the class or target that the curves show."""
        schema = model.schema
        if schema.classes:
            # Without the threshold, a label that wins with under half the probability would look like a fault.
            self.target.setText(" ".join([schema.target_names[0], *_rule_note(model)]))
            self.figure.setText(schema.classes[model.labels(answers[None].astype(np.float32))[0]])
            likeliest = sorted(np.argsort(-answers)[:_LINES])
            lines = [(schema.classes[index], f"{answers[index]:.1%}", answers[index]) for index in likeliest]
        else:
            names = output_names(model)
            self.target.setText(names[followed])
            self.figure.setText(schema.targets[followed].text(answers[followed]))
            others = [index for index in range(len(names)) if index != followed]
            lines = [(names[index], schema.targets[index].text(answers[index]), 0) for index in others]
        for number, (name, bar, value) in enumerate(self.lines):
            used = number < len(lines)
            name.setVisible(used)
            value.setVisible(used)
            bar.setVisible(used and bool(schema.classes))
            if used:
                name.setText(lines[number][0])
                value.setText(lines[number][1])
                bar.setValue(round(100 * np.nan_to_num(lines[number][2])))


def output_names(model: Model) -> list[str]:
    schema = model.schema
    if schema.classes:
        return [_("Probability of {label}").format(label=name) for name in schema.classes]
    return [f"predicted_{name}" if schema.by_position else name for name in schema.target_names]


class WhatIfPage(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.cards: list[Card] = []
        self.text_cards: list[TextCard] = []
        self.values = np.zeros(0)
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
        self.watch(document.run_changed)

    def _build_bar(self) -> None:
        self.followed = Choice(_("What the curves show"))
        self.followed.setMinimumContentsLength(20)
        self.followed.activated.connect(self._update)
        self.scale = ElidedLabel(role="muted")
        self.search = QLineEdit(placeholderText=_("Find a column"), clearButtonEnabled=True)
        self.search.setAccessibleName(_("Find a column"))
        self.search.setMaximumWidth(CARD_WIDTH)
        self.search.textChanged.connect(self._deal_cards)
        reset = button(_("Typical row"), self._reset, "mdi6.restore")
        self._curves_choice = holding(row(label(_("Curves show"), "muted"), self.followed))
        self.bar = holding(row(self._curves_choice, self.scale, self.search, reset, grow=self.scale))

    def refresh(self) -> None:
        model, before = self.document.model, self._model
        if model is before:
            return
        self._model, self._responses = model, None
        self.document.jobs.cancel(self)
        self.bar.setEnabled(False)
        self._stack.setCurrentWidget(self.empty)
        if model is None or model.schema.media or not model.schema.targets:
            self.empty.set_text(_("Nothing to set by hand"), _("“What if” is for models that predict from columns."))
            return
        if before is None or before.schema.inputs != model.schema.inputs or not len(self.values):
            self.values = _typical_row(model)
            self._take_texts(model, self.texts)
        self.empty.set_text(_("Getting the model ready…"))
        values = self.values.copy()

        def prepare(report: ProgressCallback) -> tuple[Responses, list[int]]:
            """The first answer loads the compiled kernels, which is too slow for the window's thread."""
            from designer.panels.predict.responses import Responses

            responses = Responses(model)
            responses.answers(values[None])
            return responses, responses.by_influence(values)

        self.document.jobs.start("", prepare, self._begin, self._fail, key=self)

    def start_from(self, values: Sequence[float], texts: Mapping[str, str] | None = None) -> None:
        if self._model and len(values) == len(self.values):
            self.values = np.array(values, np.float64)
            self._take_texts(self._model, texts or {})
            self._deal_cards()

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
        self.followed.setCurrentIndex(likeliest if len(classes) > 2 else int(len(classes) == 2))
        self.bar.setEnabled(True)
        schema = responses.model.schema
        has_curves = set(schema.input_names) != set(schema.text_names)
        self._curves_choice.setVisible(has_curves or len(schema.targets) > 1)
        self.scale.setText("")
        self.search.clear()
        self._stack.setCurrentWidget(self._content)
        self._deal_cards()

    def _fail(self, message: str) -> None:
        self._stack.setCurrentWidget(self.empty)
        self.empty.set_text(_("This model cannot answer"), message)

    def _reset(self) -> None:
        if self._model:
            self.start_from(_typical_row(self._model).tolist())

    def _deal_cards(self) -> None:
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
        self._deal_text_cards(wanted)
        hint = _("Find among {count:,} columns") if len(inputs) > MOST_CARDS else _("Find a column")
        self.search.setPlaceholderText(hint.format(count=len(inputs)))
        self._across = 0
        self._arrange()
        self._update()

    def _deal_text_cards(self, wanted: str) -> None:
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
        across = max(1, (self.width() - WIDTH - SMALL) // (CARD_WIDTH + SMALL))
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
            texts, output = {card.name: card.text for card in self.text_cards}, self._tinted

            def work(_report: ProgressCallback) -> tuple[list[Numbers], list[list[WordEffect]]]:
                return responses.curves(values, sweeps), responses.word_effects(values, texts, output)

            def show(found: tuple[list[Numbers], list[list[WordEffect]]]) -> None:
                schema = responses.model.schema
                legend = tint_legend((schema.classes or schema.target_names)[output], bool(schema.classes))
                for card, text, effects in zip(self.text_cards, texts.values(), found[1], strict=False):
                    card.show_effects(text, effects, legend)
                self._draw(cards, found[0])

            self.document.jobs.start("", work, show, key=self)

    def _draw(self, cards: list[Card], curves: list[Numbers]) -> None:
        """All curves share one scale, so that the columns that matter stand out."""
        if cards and cards is self.cards and self._model:
            heights = [curve[:, self.followed.currentIndex()] for curve in curves]
            low, high = float(np.concatenate(heights).min()), float(np.concatenate(heights).max())
            if self._model.schema.classes:
                low, high = 0, max(1, np.ceil(4 * high)) / 4
                ends = f"{low:.0%}", f"{high:.0%}"
            else:
                target = self._model.schema.targets[self.followed.currentIndex()]
                ends = target.text(low), target.text(high)
            self.scale.setText(_("from {low} to {high}").format(low=ends[0], high=ends[1]))
            for card, height in zip(cards, heights, strict=True):
                card.curve.set_heights((height - low) / ((high - low) or 1))
        self._ask_for_curves()


def _typical_row(model: Model) -> Numbers:
    return np.array([value for source in model.schema.inputs for value in typical_values(source)], np.float64)


def _rule_note(model: Model) -> list[str]:
    rule, classes = model.rule, model.schema.classes
    if not rule.weights:
        return []
    if len(classes) > 2:
        return [_("(rare or costly classes weigh more)")]
    [index] = rule.flagged or (1,)
    return [
        _("(“{name}” above {threshold})").format(name=classes[index], threshold=threshold_text(rule.weights[1 - index]))
    ]
