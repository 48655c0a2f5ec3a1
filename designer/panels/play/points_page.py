"""Generated and painted points, beside the network that learns them."""

from functools import partial
from typing import get_args

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QFormLayout,
    QSpinBox,
    QStackedWidget,
    QToolButton,
    QWidget,
)

from designer.document.document import Document
from designer.document.exercises import set_exercise
from designer.look.theme import LARGE, MEDIUM, TINY
from designer.panels.play.error_curve import ErrorCurve
from designer.panels.play.paint_map import ERASER, PaintMap
from designer.panels.play.toy_picker import ToyPicker
from designer.widgets.buttons import tool_button
from designer.widgets.labels import label, named, tooltip
from designer.widgets.layouts import column, holding, row
from designer.widgets.notices import EmptyState
from designer.widgets.teaching.diagram import Diagram
from designer.widgets.teaching.drawing import draw_mark
from designer.widgets.teaching.observer import Observer
from engine.formatting import number_text
from engine.kernels.activations import ActivationName
from engine.language import _
from engine.settings import with_values
from engine.teaching import toys
from engine.teaching.exercises import Stack, points_exercise, stack_of
from engine.teaching.toys import CLASSES, Points

RATES = (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
DECAYS = (0.0, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)

WIDEST_MAP, TALL = 0.42, 400


class NetworkForm(QWidget):
    """It describes only a chain of equal Dense blocks, and leaves any other network to the canvas."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.layers = named(QSpinBox(maximum=8), _("Hidden layers"), keyboardTracking=False)
        self.units = named(QSpinBox(minimum=1, maximum=512, value=8), _("Neurons"), keyboardTracking=False)
        self.activation = named(QComboBox(), _("Activation"))
        self.activation.addItems(get_args(ActivationName))
        self.activation.setCurrentText("tanh")
        self.rate = named(QComboBox(), _("Learning rate"))
        self.rate.addItems([number_text(rate) for rate in RATES])
        self.decay = named(QComboBox(), _("Weight decay"))
        self.decay.setToolTip(tooltip(_("How strongly weights are pulled towards zero.")))
        self.decay.addItems([number_text(decay) for decay in DECAYS])
        form = QFormLayout(self)
        form.setContentsMargins(0, TINY, 0, 0)
        form.setVerticalSpacing(TINY)
        for field in (self.layers, self.units, self.activation, self.rate, self.decay):
            form.addRow(label(field.accessibleName()), field)
        for changed in (self.layers.valueChanged, self.units.valueChanged, self.activation.activated):
            changed.connect(self._rebuild)
        self.rate.activated.connect(partial(self._set, "learning_rate", RATES, _("Change the learning rate")))
        self.decay.activated.connect(partial(self._set, "weight_decay", DECAYS, _("Change the weight decay")))

    def refresh(self) -> None:
        stack, settings = stack_of(self._document.graph), self._document.settings
        rate, decay = settings.learning_rate, settings.weight_decay
        if decay is None and settings.recipe == "plain":
            decay = 0.0
        self.layers.setEnabled(stack is not None)
        for field in (self.units, self.activation):
            field.setEnabled(bool(stack and stack.depth))
        with QSignalBlocker(self.layers), QSignalBlocker(self.units):
            self.layers.setValue(stack.depth if stack else self.layers.value())
            if stack and stack.depth:
                self.units.setValue(stack.units)
                self.activation.setCurrentText(stack.activation)
        for choice, offered, value in ((self.rate, RATES, rate), (self.decay, DECAYS, decay)):
            choice.setPlaceholderText(_("auto") if value is None else number_text(value))
            choice.setCurrentIndex(offered.index(value) if value in offered else -1)

    def _rebuild(self) -> None:
        stack = Stack(self.layers.value(), self.units.value(), self.activation.currentText())
        self._document.set_graph(stack.graph(), _("Change the network"))

    def _set(self, name: str, values: tuple[float, ...], text: str, index: int) -> None:
        self._document.set_settings(with_values(self._document.settings, {name: values[index]}), text)


class FeaturePicker(QWidget):
    """A box for each extra feature that the points can have."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.buttons: dict[str, QCheckBox] = {}
        for name in (name for formulas in toys.EXTRA_FEATURES.values() for name in formulas):
            text = name.replace("x1", "x₁").replace("x2", "x₂")
            hint = _("Give the network {feature} as one more input.").format(feature=text)
            self.buttons[name] = named(QCheckBox(text), name, toolTip=tooltip(hint))
            self.buttons[name].clicked.connect(self.changed)
        self.setLayout(row(None, label(_("Extra inputs"), "muted"), *self.buttons.values(), None, gap=MEDIUM))

    @property
    def chosen(self) -> list[str]:
        return [name for name, button in self.buttons.items() if button.isChecked()]

    def show_features(self, points: Points | None, chosen: list[str]) -> None:
        offered = toys.formulas_of(points, self.buttons) if points is not None and len(points) else {}
        self.setVisible(bool(offered))
        for name, button in self.buttons.items():
            button.setVisible(name in offered)
            button.setChecked(name in chosen)


class BrushButton(QToolButton):
    def __init__(self, style: int) -> None:
        name = _("Paint class {number}").format(number=style)
        super().__init__()
        named(self, name, toolTip=tooltip(name))
        self._style = style

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_mark(painter, QPointF(QRectF(self.rect()).center()), self._style, 7)


class PointsPage(QWidget):
    def __init__(self, document: Document, observer: Observer) -> None:
        super().__init__()
        self._document, self._observer = document, observer
        self._text: str | None = None
        self.picker, self.diagram, self.map = ToyPicker(), Diagram(), PaintMap()
        self.features, self.curve = FeaturePicker(), ErrorCurve()
        self.form = NetworkForm(document)
        self.form.setFixedWidth(self.picker.width())
        self.form.hide()
        self.empty = EmptyState("mdi6.shape-outline", _("Choose some points, or paint your own"))
        eraser = tool_button("mdi6.eraser", _("Rub points out"))
        self.blank = tool_button("mdi6.file-outline", _("Start a blank sheet"), self._start_blank)
        self.brushes = QButtonGroup(self)
        for style, brush in (*((style, BrushButton(style)) for style in range(CLASSES)), (CLASSES, eraser)):
            brush.setCheckable(True)
            brush.setChecked(style == 0)
            brush.setFixedSize(eraser.sizeHint())
            self.brushes.addButton(brush, style)
        self._middle = QStackedWidget()
        self._middle.addWidget(self.empty)
        self._middle.addWidget(self.diagram)
        middle = holding(column(self.features, self._middle, self.curve, gap=TINY, grow=self._middle))
        tools = column(None, *self.brushes.buttons(), self.blank, None, gap=2)
        self._sheet = holding(row(tools, self.map, gap=TINY))
        choices = column(self.picker, self.form, None)
        choices.setStretch(0, 100)
        self.setLayout(row(choices, middle, self._sheet, gap=LARGE, grow=middle))
        self.picker.picked.connect(self._use_toy)
        self.features.changed.connect(self._use_features)
        self.brushes.idClicked.connect(self._choose_brush)
        self.map.painted.connect(self._use_painting)
        self.map.axes_picked.connect(lambda names: observer.refocus(axes=tuple(names)))
        self.map.filled_up.connect(self._say_full)

    def follow_data(self) -> None:
        """The points are read back from the document, so that undo and opened projects need nothing more."""
        source = self._document.draft.source
        points = toys.from_text(source.pasted) if source else np.empty((0, len(toys.CLASS_COLUMNS)))
        if (text := source.pasted if source else "") != self._text:
            self.picker.show_toy(None)
            window = toys.window_of(points) if points is not None else toys.WIDE
            self._text, self.map.window_shown = text, window
        self.map.show_points(points, self.map.window_shown)
        self._observer.refocus(window=None if points is None else self.map.window_shown)
        self.form.refresh()
        self.features.show_features(points, toys.features_in(text))
        for brush in self.brushes.buttons():
            brush.setEnabled(points is not None)

    def show_scene(self) -> None:
        scene = self._observer.scene
        self._middle.setCurrentIndex(int(scene is not None))
        self.empty.text.setText(self._observer.problem if self._document.draft.source else "")
        self.diagram.show_scene(scene)
        self.map.show_scene(scene)
        # A network for pictures has no decision map, and needs the room.
        self._sheet.setVisible(self.map.points is not None or scene is None or scene.map is not None)
        frame, is_trained = self._observer.frame, scene is not None and not self._observer.is_untrained
        self.curve.show_history(self._document.training.history if is_trained else None, frame.epoch if frame else None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        for extra in (self.form, self.curve):
            extra.setVisible(self.height() >= TALL)
        self.map.setFixedWidth(min(self.map.width_for(self.height()), int(self.width() * WIDEST_MAP)))

    def _choose_brush(self, style: int) -> None:
        self.map.brush = ERASER if style == CLASSES else style

    def _use_toy(self, gesture: object) -> None:
        if self.picker.toy and (points := self.picker.points()) is not None:
            self.map.window_shown = self.picker.toy.window
            self._use(points, _("Generate points"), gesture)

    def _use_features(self) -> None:
        if self.map.points is not None:
            self._use(self.map.points, _("Change the inputs"))

    def _use_painting(self, points: Points) -> None:
        self.picker.show_toy(None)
        self._use(points, _("Paint points"))

    def _start_blank(self) -> None:
        self.map.window_shown = toys.WIDE
        self._use_painting(np.empty((0, len(toys.CLASS_COLUMNS))))

    def _use(self, points: Points, text: str, gesture: object = None) -> None:
        """The user's network is kept if it can take the points, and so are the settings of earlier points."""
        draft = self._document.draft
        had_points = draft.lesson_override is not None and self.map.points is not None
        if draft.source and self.map.points is None:
            self._document.tell(_("The points took the place of your data. Undo brings it back."))
        graph = None if draft.untouched or (draft.lesson_override and not had_points) else draft.graph
        exercise = points_exercise(points, graph, draft.settings if had_points else None, self.features.chosen)
        self._text = str(exercise.data or "")
        set_exercise(self._document, exercise, text, gesture)
        self.follow_data()

    def _say_full(self) -> None:
        self._document.tell(_("The sheet is full at {count:,} points.").format(count=toys.MOST_POINTS))
