"""One card for each input of the "what if" row: its control, and the answer's response to it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QLineEdit, QSlider

from designer.look.theme import SMALL, TINY
from designer.panels.predict.curve import AXIS_WIDTH, ResponseCurve, Ticks
from designer.panels.predict.responses import POINTS
from designer.widgets.labels import ElidedLabel, IconLabel
from designer.widgets.layouts import column, row
from designer.widgets.options import Choice
from engine.encoders.base import Encoder
from engine.encoders.category import CategoryEncoder
from engine.encoders.choices import ChoicesEncoder
from engine.encoders.flags import Problem
from engine.encoders.number import NumberEncoder
from engine.formatting import round_step
from engine.language import _
from engine.readers.cells.cell_format import Kind
from engine.readers.cells.runtime import UNKNOWN, date_text
from engine.readers.cells.saved import adapt_to_row

CARD_WIDTH, CARD_HEIGHT = 240, 146
_STEPS, _EDITOR_WIDTH = 200, 84
_UNKNOWN_RANGE = (-3.0, 3.0)
"""For an imported model, which does not say what it was trained on."""


def typical_values(source: Encoder) -> Sequence[float]:
    if not isinstance(source, NumberEncoder):
        return source.typical()
    low, high = _span(source, math.nan)
    return [_rounded(source, source.typical()[0], high - low)]


def range_warning(source: Encoder, value: float) -> str | None:
    if not isinstance(source, NumberEncoder) or source.low is None or source.high is None:
        return None
    if not (value < source.low or value > source.high):
        return None
    message = _("{name} is outside the training range, {low} to {high}.")
    return message.format(name=source.name, low=_text(source, source.low), high=_text(source, source.high))


class Card(QFrame):
    changed = Signal(int, float)
    """The value's place in the row, and its new value."""

    def __init__(self, index: int, name: str, bars: bool) -> None:
        super().__init__()
        self.index = index
        self.setProperty("role", "card")
        self.setFixedHeight(CARD_HEIGHT)
        self.title = ElidedLabel(name)
        self.curve = ResponseCurve(_("Response to {name}").format(name=name), bars)

    def show_value(self, value: float) -> None:
        raise NotImplementedError

    def sweep(self) -> NDArray[np.float64]:
        """The values at which the curve is drawn."""
        raise NotImplementedError

    def ticks(self) -> Ticks:
        raise NotImplementedError


class NumberCard(Card):
    def __init__(self, index: int, source: NumberEncoder) -> None:
        super().__init__(index, source.name, bars=False)
        self._source, self._value = source, math.nan
        self._low, self._high = _span(source, math.nan)
        self.warning = IconLabel("mdi6.alert-outline", "warning")
        self.editor = QLineEdit(alignment=Qt.AlignmentFlag.AlignRight, placeholderText=_("gap"))
        self.editor.setAccessibleName(source.name)
        self.editor.setFixedWidth(
            _EDITOR_WIDTH * 3 // 2 if source.kind is Kind.DATE or source.cell_format.duration else _EDITOR_WIDTH
        )
        self.editor.editingFinished.connect(self._typed)
        self.slider = _Slider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(_("Slider for {name}").format(name=source.name))
        self.slider.valueChanged.connect(lambda step: self._moved(step / self.slider.maximum()))
        self.curve.picked.connect(self._moved)
        top = row(self.title, self.warning, self.editor, gap=TINY, grow=self.title)
        under = row(self.slider)
        under.setContentsMargins(AXIS_WIDTH - SMALL, 0, 0, 0)
        self.setLayout(column(top, self.curve, under, gap=0, grow=self.curve))
        self.setContentsMargins(SMALL, TINY, TINY, TINY)

    def show_value(self, value: float) -> None:
        self._value = value
        if not self._low <= value <= self._high:
            self._low, self._high = _span(self._source, value)
        span = self._high - self._low
        share = (value - self._low) / span
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(max(1, round(min(span, _STEPS))) if self._source.whole else _STEPS)
            self.slider.setValue(0 if math.isnan(share) else round(share * self.slider.maximum()))
        self.editor.setText(_text(self._source, value))
        self.editor.setCursorPosition(0)
        self.warning.setVisible(range_warning(self._source, value) is not None)
        self.curve.set_mark(share)

    def sweep(self) -> NDArray[np.float64]:
        values = np.linspace(self._low, self._high, POINTS)
        return values.round() if self._source.whole and self._source.kind is Kind.DATE else values

    def ticks(self) -> Ticks:
        """At round values. A date's text is so long that only two fit, away from the ends."""
        source, span = self._source, self._high - self._low
        if source.kind is Kind.DATE:
            days = {place: self._low + place * span for place in (0.25, 0.75)}
            return [(place, date_text(day if span < 2 else math.floor(day))) for place, day in days.items()]
        step = max(round_step(span / (4 if self._high < 1e4 else 2.5)), source.whole)
        values = np.arange(math.ceil(self._low / step), math.floor(self._high / step) + 1.0) * step
        return [((value - self._low) / span, source.text(value)) for value in values]

    def _moved(self, share: float) -> None:
        span = self._high - self._low
        self.changed.emit(
            self.index, np.clip(_rounded(self._source, self._low + share * span, span), self._low, self._high)
        )

    def _typed(self) -> None:
        if self.editor.isModified():
            text = self.editor.text()
            # The card writes a decimal point whatever the training file did, and must read its own text back.
            own = text if "," in text else text.replace(".", self._source.cell_format.decimal)
            cell, saved = own if self._source.kind is Kind.NUMBER else text, self._source.saved
            [value], problems = self._source.read_cell(cell, *adapt_to_row([cell], [saved.kind], [saved.format]))
            self.changed.emit(self.index, self._value if Problem.UNREADABLE in problems else value)


class CategoryCard(Card):
    def __init__(self, index: int, source: CategoryEncoder) -> None:
        super().__init__(index, source.name, bars=True)
        self._source = source
        self.choice = Choice(source.name)
        for value, label in enumerate(source.categories):
            self.choice.addItem(label, value)
        if source.gap_flag:
            self._add(len(source.categories))
        if source.pooled:
            self._add(UNKNOWN)
        self.choice.activated.connect(self._chosen)
        self.curve.picked.connect(lambda share: self._chosen(int(min(share, 0.9999) * self.choice.count())))
        top = row(self.title, self.choice, gap=TINY)
        self.setLayout(column(top, self.curve, gap=TINY, grow=self.curve))
        self.setContentsMargins(SMALL, TINY, TINY, TINY)

    def show_value(self, value: float) -> None:
        if self.choice.findData(int(value)) < 0:
            self._add(int(value))
        self.choice.setCurrentIndex(self.choice.findData(int(value)))
        self.curve.set_mark((self.choice.currentIndex() + 0.5) / self.choice.count())

    def sweep(self) -> NDArray[np.float64]:
        return np.array([self.choice.itemData(item) for item in range(self.choice.count())], np.float64)

    def ticks(self) -> Ticks:
        count = self.choice.count()
        return [((item + 0.5) / count, " ".join(self.choice.itemText(item).split())) for item in range(count)]

    def _add(self, value: int) -> None:
        self.choice.addItem(_("(other)") if value == UNKNOWN else _("(gap)"), value)

    def _chosen(self, item: int) -> None:
        self.changed.emit(self.index, self.choice.itemData(item))


class TickCard(Card):
    """One choice of a column of tick boxes."""

    def __init__(self, index: int, column_name: str, choice: str) -> None:
        name = f"{choice} · {column_name}"
        super().__init__(index, name, bars=True)
        self.box = QCheckBox()
        self.box.setAccessibleName(name)
        self.box.clicked.connect(lambda ticked: self.changed.emit(self.index, ticked))
        self.curve.picked.connect(lambda share: self.changed.emit(self.index, share > 0.5))
        top = row(self.title, self.box, gap=TINY, grow=self.title)
        self.setLayout(column(top, self.curve, gap=TINY, grow=self.curve))
        self.setContentsMargins(SMALL, TINY, TINY, TINY)

    def show_value(self, value: float) -> None:
        self.box.setChecked(bool(value))
        self.curve.set_mark(0.75 if value else 0.25)

    def sweep(self) -> NDArray[np.float64]:
        return np.array([0.0, 1.0])

    def ticks(self) -> Ticks:
        return [(0.25, "☐"), (0.75, "☑")]


def cards_for(index: int, source: Encoder) -> Iterator[Card]:
    """`index` is the place of the encoder's first value in a row. A kind without a card keeps its values."""
    if isinstance(source, NumberEncoder):
        yield NumberCard(index, source)
    elif isinstance(source, CategoryEncoder):
        yield CategoryCard(index, source)
    elif isinstance(source, ChoicesEncoder):
        yield from (TickCard(place, source.name, title) for place, title in enumerate(source.titles, index))


class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling past the cards must not change them."""
        event.ignore()


def _span(source: NumberEncoder, value: float) -> tuple[float, float]:
    """The training range, widened to hold `value`."""
    low, high = _UNKNOWN_RANGE if source.low is None or source.high is None else (source.low, source.high)
    low, high = float(np.fmin(low, value)), float(np.fmax(high, value))
    return low, high if high > low else low + max(1.0, abs(low))


def _rounded(source: NumberEncoder, value: float, span: float) -> float:
    if source.whole:
        return float(round(value))
    return round(value * 1440) / 1440 if source.kind is Kind.DATE else round(value, 2 - math.floor(math.log10(span)))


def _text(source: NumberEncoder, value: float) -> str:
    if math.isnan(value):
        return ""
    if source.kind is Kind.DATE:
        return date_text(value)
    return source.text(value) if source.cell_format.duration else f"{value:.12g}"
