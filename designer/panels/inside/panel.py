"""The Inside tab: the network as neurons, its layers' health and its pictures, live as it trains."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QScrollArea, QSpinBox, QStackedLayout, QWidget

from designer.look.theme import MEDIUM, SMALL, TINY
from designer.panels.inside.layers_view import LayersView
from designer.panels.inside.neuron_card import NeuronCard
from designer.panels.inside.pictures_view import PicturesView, has_pictures
from designer.state.document import Document
from designer.widgets.empty_state import EmptyState
from designer.widgets.labels import ElidedLabel, label
from designer.widgets.layouts import column, holding, row
from designer.widgets.panel import Panel
from designer.widgets.teaching.decision_map import MapView
from designer.widgets.teaching.diagram import Diagram
from designer.widgets.teaching.observer import Observer
from designer.widgets.teaching.switch import Switch
from designer.widgets.teaching.transport import Transport
from engine.language import _
from engine.teaching.scene import Scene

NETWORK, LAYERS, PICTURES = range(3)
TALL = 480
"""From this height on, the neuron's card goes under the map rather than beside it."""
CARD_WIDTH, CARD_HEIGHT, WIDEST_MAP = 550, 250, 0.42


class NetworkPage(QWidget):
    def __init__(self, document: Document, observer: Observer) -> None:
        super().__init__()
        self.diagram, self.map, self.card = Diagram(), MapView(), NeuronCard(document, observer)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(SMALL)
        self._grid.setColumnStretch(0, 1)
        self._grid.setRowStretch(0, 1)
        self._arranged: object = None
        self._arrange()
        self.diagram.chose.connect(self._show_card)
        self.card.closed.connect(lambda: self.diagram.choose(None))
        self.map.axes_picked.connect(lambda names: observer.refocus(axes=tuple(names)))

    def show_scene(self, scene: Scene) -> None:
        self.map.show_scene(scene)
        self.diagram.show_scene(scene)
        self._show_card()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _show_card(self) -> None:
        if self.diagram.scene and self.diagram.chosen:
            self.card.show_neuron(self.diagram.scene, self.diagram.chosen)
        self._arrange()

    def _arrange(self) -> None:
        has_card, has_map, tall = self.diagram.chosen is not None, self.map.scene is not None, self.height() >= TALL
        if self._arranged == (has_card, has_map, self.size()):
            return
        self._arranged = has_card, has_map, self.size()
        stacked = tall and has_card and has_map
        self._grid.addWidget(self.diagram, 0, 0, 2 if stacked else 1, 1)
        self._grid.addWidget(self.card, int(stacked), 1)
        self._grid.addWidget(self.map, 0, 1 if stacked else 2)
        self.card.setVisible(has_card)
        self.map.setVisible(has_map)
        self.card.setFixedWidth(min(CARD_WIDTH + 60 * tall, max(self.width() // 2, CARD_WIDTH - 40)))
        self.card.setMaximumHeight(CARD_HEIGHT if stacked else self.maximumHeight())
        self.card.setMinimumHeight(CARD_HEIGHT if stacked else 0)
        height = self.height() - CARD_HEIGHT * stacked
        width = max(min(MapView.width_for(height) + 20, int(self.width() * WIDEST_MAP)), 240)
        self.map.setFixedWidth(self.card.minimumWidth() if stacked else width)


class InsidePanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.observer = Observer(self)
        self.transport = Transport(document, self.observer)
        self.views = Switch(
            [
                ("mdi6.graph-outline", _("Network")),
                ("mdi6.chart-histogram", _("Layers")),
                ("mdi6.image-filter-center-focus", _("Pictures")),
            ]
        )
        self.row = QSpinBox(minimum=1, accessibleName=_("Row"), keyboardTracking=False, wrapping=True)
        self.answer = ElidedLabel(role="muted")
        self.answer.setFixedWidth(130)
        self.row.setFixedWidth(72)
        self.network, self.layers, self.pictures = NetworkPage(document, self.observer), LayersView(), PicturesView()
        self.empty = EmptyState("mdi6.graph-outline", _("No network to look into yet"))
        self.empty.add_button(_("Play with points"), lambda: document.requested.emit("play"), "mdi6.shape-outline")
        self.empty.add_button(_("Take a lesson"), lambda: document.requested.emit("lessons"), "mdi6.school-outline")
        self._lay_out()
        self.views.changed.connect(self._choose_view)
        self.row.valueChanged.connect(lambda number: self.observer.refocus(row=number - 1))
        self.network.map.row_picked.connect(lambda index: self.row.setValue(index + 1))
        self.observer.seen.connect(self._show)

    def refresh(self) -> None:
        self.observer.look()

    def _lay_out(self) -> None:
        self._views = QStackedLayout()
        self._views.addWidget(self.network)
        for view in (self.layers, self.pictures):
            scroller = QScrollArea(widgetResizable=True)
            scroller.setWidget(view)
            view.setAutoFillBackground(False)
            self._views.addWidget(scroller)
        self._row_choice = holding(row(label(_("Row")), self.row, self.answer))
        bar = row(self.transport, self._row_choice, self.views, grow=self.transport)
        content = column(bar, self._views, gap=TINY, grow=self._views)
        content.setContentsMargins(MEDIUM, TINY, MEDIUM, TINY)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.empty)
        self._pages.addWidget(holding(content))

    def _choose_view(self, view: int) -> None:
        self._views.setCurrentIndex(view)
        self.observer.refocus(health=view == LAYERS)
        self._show()

    def _show(self) -> None:
        scene, table = self.observer.scene, self.document.table
        self._pages.setCurrentIndex(int(scene is not None))
        self.empty.text.setText(self.observer.problem)
        if scene is None:
            return
        offered = {LAYERS: scene.specimens is not None, PICTURES: has_pictures(scene)}
        for view, usable in offered.items():
            self.views.buttons[view].setVisible(usable)
        if not offered.get(self.views.index, True):
            self.views.buttons[NETWORK].setChecked(True)
        self._row_choice.setVisible(scene.specimens is not None)
        with QSignalBlocker(self.row):
            if table and table.rows != self.row.maximum():
                self.row.setMaximum(table.rows)
        words = _("Y = {truth}, answer {answer}") if scene.truth else _("answer {answer}") if scene.answer else ""
        self.answer.setText(words.format(truth=scene.truth, answer=scene.answer))
        (self.network, self.layers, self.pictures)[self.views.index].show_scene(scene)
