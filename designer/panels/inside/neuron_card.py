"""One neuron worked out for the chosen row, with its weights ready to be changed."""

import math
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QHeaderView, QSlider, QTableView

from designer.document.document import Document
from designer.look.theme import LEFT, MEDIUM, RIGHT, SMALL, TINY, colours
from designer.panels.inside.activation_plot import ActivationPlot
from designer.panels.inside.pictures_view import ChannelView
from designer.widgets.buttons import tool_button
from designer.widgets.formulas import Formula
from designer.widgets.labels import ElidedLabel, label, named, tooltip
from designer.widgets.layouts import column, holding, row
from designer.widgets.tables import ROOT, Index, Role
from designer.widgets.teaching.diagram import neuron_name
from designer.widgets.teaching.drawing import number
from designer.widgets.teaching.observer import Observer
from engine.language import _
from engine.teaching.neuron import DIGITS, Neuron, Working, with_weight, work_out
from engine.teaching.scene import Scene

NAME, INPUT, WEIGHT, PRODUCT = range(4)
LARGEST_WEIGHT = 1e6
# A live table asks for every role of every cell in each frame, and looking up one of Qt's enums is slow.
ANSWERED_ROLES = frozenset(
    (Role.DisplayRole, Role.EditRole, Role.TextAlignmentRole, Role.ToolTipRole, Role.ForegroundRole)
)

ROW_HEIGHT, NUMBER_WIDTH = 21, 58
STEPS_IN_ONE, LEAST_REACH, WIDEST_REACH = 100, 4, 1024


class Terms(QAbstractTableModel):
    """The first row is the bias."""

    typed = Signal(int, float)
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.working: Working | None = None
        self.editable = True
        self._names: Sequence[str] = ()

    def show_working(self, working: Working, names: Sequence[str]) -> None:
        """`names` are those of the inputs, if they have any."""
        resized = len(working.weights) != self.rowCount()
        if resized:
            self.beginResetModel()
        self.working, self._names = working, names
        if resized:
            self.endResetModel()
        self.dataChanged.emit(self.index(0, NAME), self.index(self.rowCount() - 1, PRODUCT))

    def name(self, term: int) -> str:
        if term == 0:
            return _("bias w₀")
        return self._names[term - 1] if self._names else _("neuron {number}").format(number=term)

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.working.weights) if self.working and not parent.isValid() else 0

    def columnCount(self, parent: Index = ROOT) -> int:
        return PRODUCT + 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role == Role.TextAlignmentRole:
            return RIGHT if section else LEFT
        is_title = role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return (_("Input"), "xᵢ", "wᵢ ✎", "wᵢ·xᵢ")[section] if is_title else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        editable = self.editable and index.column() == WEIGHT
        return super().flags(index) | (Qt.ItemFlag.ItemIsEditable if editable else Qt.ItemFlag.NoItemFlags)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in ANSWERED_ROLES:
            return None
        working, term, column = self.working, index.row(), index.column()
        if working and role == Role.DisplayRole:
            if column == NAME:
                return self.name(term)
            values = (working.inputs, working.weights, working.products)[column - INPUT]
            return number(values[term], working.digits)
        if working and role == Role.EditRole:
            return f"{working.weights[term]:.{working.digits}f}"
        if role == Role.TextAlignmentRole:
            return RIGHT if column else LEFT
        if role == Role.ToolTipRole and column == NAME:
            return tooltip(self.name(term))
        return QColor(colours().accent) if role == Role.ForegroundRole and column == WEIGHT else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if value == self.data(index, Role.EditRole):  # The editor was only opened and left.
            return False
        try:
            weight = float(str(value).replace(",", ".").replace("−", "-"))
        except ValueError:
            weight = math.nan
        if not abs(weight) <= LARGEST_WEIGHT:
            self.refused.emit(_("Type a weight between −1,000,000 and 1,000,000."))
            return False
        self.typed.emit(index.row(), weight)
        return True


class NeuronCard(QFrame):
    closed = Signal()

    def __init__(self, document: Document, observer: Observer) -> None:
        super().__init__()
        self._document, self._observer = document, observer
        self._neuron: Neuron | None = None
        self._gesture = object()
        self.setProperty("role", "card")
        self.title, self.note = ElidedLabel(role="heading"), label(role="muted", wrap=True)
        self.terms = Terms()
        self.table = self._make_table()
        self.slider = named(QSlider(Qt.Orientation.Horizontal), _("Weight"), singleStep=5, pageStep=50)
        self.slider_name = ElidedLabel(role="muted")
        self.slider_name.setFixedWidth(100)
        self.total, self.output = Formula(), Formula()
        self.plot, self.channel = ActivationPlot(), ChannelView()
        self._lay_out()
        self.terms.typed.connect(lambda term, weight: self._set_weight(term, weight, None))
        self.terms.refused.connect(document.complain)
        self.table.clicked.connect(self._edit)
        self.table.selectionModel().currentRowChanged.connect(self._show_slider)
        self.slider.sliderPressed.connect(self._begin_gesture)
        self.slider.valueChanged.connect(self._slide)

    def show_neuron(self, scene: Scene, neuron: Neuron) -> None:
        layer = scene.layers[neuron.block]
        if neuron != self._neuron:
            self._begin_gesture()
        self._neuron = neuron
        self.title.setText(neuron_name(layer, neuron.unit))
        working = work_out(scene.model, scene.outputs, neuron)
        self.note.setVisible(working is None)
        self._sums.setVisible(working is not None)
        self.plot.setVisible(working is not None)
        self.channel.setVisible(not layer.is_flat)
        if not layer.is_flat:
            self.channel.chosen = neuron
            self.channel.show_scene(scene)
        if working is None:
            self.note.setText(_explanation(scene, neuron))
            return
        self.terms.editable = not self._document.training.active
        self.terms.show_working(working, scene.layers[layer.sources[0]].names)
        self.table.horizontalHeader().setDefaultSectionSize(NUMBER_WIDTH + SMALL * (working.digits - DIGITS))
        self.total.show_formula(f"z = w0 + Σ wi·xi = {number(working.total, working.digits)}")
        is_exact = working.output in (-1, 0, 1) or round(working.output, DIGITS) == working.total
        self.output.show_formula(
            f"y = {working.activation}(z) {'=' if is_exact else '≈'} {number(working.output, DIGITS)}"
        )
        self.plot.show_working(working)
        self._show_slider()

    def _make_table(self) -> QTableView:
        table = named(QTableView(showGrid=False, wordWrap=False), _("Weights"), tabKeyNavigation=False)
        table.setModel(self.terms)
        table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.setStyleSheet("QTableView { border: none; } QHeaderView::section, QLineEdit { padding: 1px 3px; }")
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        table.setMinimumSize(4 * NUMBER_WIDTH + MEDIUM, 3 * ROW_HEIGHT)
        table.verticalHeader().hide()
        table.verticalHeader().setMinimumSectionSize(ROW_HEIGHT)
        table.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        header = table.horizontalHeader()
        header.setDefaultSectionSize(NUMBER_WIDTH)
        header.setHighlightSections(False)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        return table

    def _lay_out(self) -> None:
        for line in (self.total, self.output):
            line.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.total.setContentsMargins(0, TINY, 0, 0)
        self.output.setProperty("role", "heading")
        adjusting = row(self.slider_name, self.slider, grow=self.slider)
        self._sums = holding(column(self.table, self.total, self.output, adjusting, gap=2, grow=self.table))
        close = tool_button("mdi6.close", _("Close"), self.closed.emit)
        close.setStyleSheet("padding: 0;")
        self.note.setAlignment(Qt.AlignmentFlag.AlignTop)
        left = column(self.title, gap=2)
        for part in (self.note, self._sums):
            left.addWidget(part, 1)
        layout = row(gap=SMALL)
        layout.setContentsMargins(SMALL, TINY, TINY, TINY)
        layout.addLayout(left, 7)
        layout.addWidget(self.plot, 6)
        layout.addWidget(self.channel, 12)
        layout.addWidget(close, 0, Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)

    @property
    def _term(self) -> int:
        return max(self.table.currentIndex().row(), 0)

    def _edit(self, index: QModelIndex) -> None:
        if index.column() == WEIGHT and self.terms.editable:
            self.table.edit(index)

    def _show_slider(self) -> None:
        if self.terms.working is None or self.slider.isSliderDown():
            return
        weight = min(max(self.terms.working.weights[self._term], -WIDEST_REACH), WIDEST_REACH)
        reach = max(2 ** math.ceil(math.log2(abs(weight) * 1.2 + 1e-9)), LEAST_REACH) * STEPS_IN_ONE
        with QSignalBlocker(self.slider):
            self.slider.setRange(-reach, reach)
            self.slider.setValue(round(weight * STEPS_IN_ONE))
        self.slider.setEnabled(self.terms.editable)
        self.slider.setToolTip(tooltip("" if self.terms.editable else _("Stop training to change a weight.")))
        self.slider_name.setText(self.terms.name(self._term))

    def _begin_gesture(self) -> None:
        self._gesture = object()

    def _slide(self, steps: int) -> None:
        self._set_weight(self._term, steps / STEPS_IN_ONE, (self._gesture, self._term))

    def _set_weight(self, term: int, weight: float, gesture: object) -> None:
        model, scene, neuron = self._observer.model, self._observer.scene, self._neuron
        if model and scene and neuron and model.graph is scene.model.graph and not self._document.training.active:
            text = _("Change a weight") if term else _("Change the bias")
            self._document.edit_model(with_weight(model, neuron, term, weight), text, gesture)


def _explanation(scene: Scene, neuron: Neuron) -> str:
    layer, block = scene.layers[neuron.block], scene.model.network.nodes[neuron.block].block
    if not layer.is_flat:
        return _(block.help)
    value = number(float(scene.outputs[layer.key][neuron.unit]), DIGITS)
    return _(block.help) + "\n\n" + _("For this row it puts out {value}.").format(value=value)
