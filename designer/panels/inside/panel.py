"""The Inside tab: the network as neurons, its layers' health, its pictures, its steps and how it learns."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QSpinBox, QStackedLayout, QStackedWidget, QWidget

from designer.document.document import Document
from designer.look.theme import MEDIUM, SMALL, TINY
from designer.panels.inside.layers_view import LayersView
from designer.panels.inside.learning_page import VIEW_NAMES, LearningPage
from designer.panels.inside.neuron_card import NeuronCard
from designer.panels.inside.pictures_view import PicturesView, has_pictures
from designer.panels.inside.steps_view import StepsView
from designer.widgets.buttons import Switch
from designer.widgets.labels import Readout, label, named
from designer.widgets.layouts import column, holding, row
from designer.widgets.notices import EmptyState
from designer.widgets.panel import Panel
from designer.widgets.teaching.decision_map import MapView
from designer.widgets.teaching.diagram import Diagram
from designer.widgets.teaching.observer import Observer
from designer.widgets.teaching.transport import Transport
from engine.language import _
from engine.teaching.scene import Scene
from engine.teaching.steps import steppers

LOWEST = 170
TALL = 400
"""From this height on, the card goes under the diagram rather than beside it."""
CARD_WIDTH, TALLEST_CARD = 680, 380
CARD_SHARE, MAP_SHARE = 0.48, 0.42

NETWORK, LAYERS, PICTURES, STEPS, LEARNING = range(5)


class NetworkPage(QWidget):
    """It places its parts itself: their widths depend on its height, which a layout would feed back into its size."""

    def __init__(self, document: Document, observer: Observer) -> None:
        super().__init__()
        self.diagram, self.map, self.card = Diagram(), MapView(), NeuronCard(document, observer)
        for part in (self.diagram, self.card, self.map):
            part.setParent(self)
        self.setMinimumHeight(LOWEST)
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
        width, height = self.width(), self.height()
        has_card, has_map = self.diagram.chosen is not None, self.map.scene is not None
        card = max(min(CARD_WIDTH, width * 4 // 9), self.card.minimumSizeHint().width()) * has_card
        under = has_card and has_map and height >= TALL
        room = width - (card if under else card + self.diagram.minimumWidth()) - 2 * SMALL
        has_map = has_map and room >= self.map.minimumWidth()
        map_width = min(MapView.width_for(height), int(width * MAP_SHARE), room) * has_map
        rest = width - map_width - SMALL * has_map
        self.map.setGeometry(width - map_width, 0, map_width, height)
        if under:
            card_height = min(int(height * CARD_SHARE), TALLEST_CARD)
            self.diagram.setGeometry(0, 0, rest, height - card_height - TINY)
            self.card.setGeometry(0, height - card_height, rest, card_height)
        else:
            self.diagram.setGeometry(0, 0, rest - card - SMALL * has_card, height)
            self.card.setGeometry(rest - card, max(height - TALLEST_CARD, 0) // 2, card, min(height, TALLEST_CARD))
        self.card.setVisible(has_card)
        self.map.setVisible(has_map)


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
                ("mdi6.ray-start-vertex-end", _("Steps")),
                ("mdi6.trending-down", _("How it learns")),
            ]
        )
        self.row = named(QSpinBox(minimum=1), _("Row"), keyboardTracking=False, wrapping=True)
        self.answer = Readout(_("The row's answer"), _("Answer: {answer}").format(answer="8" * 10))
        self.row.setFixedWidth(72)
        self.network, self.layers, self.pictures = NetworkPage(document, self.observer), LayersView(), PicturesView()
        self.steps, self.learning = StepsView(self.observer), LearningPage(document)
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

    def show_view(self, name: str) -> None:
        """`name` is "network", or that of a view of how it learns."""
        if name in VIEW_NAMES:
            self.learning.switch.buttons[VIEW_NAMES.index(name)].setChecked(True)
        self.views.buttons[LEARNING if name in VIEW_NAMES else NETWORK].setChecked(True)

    def _lay_out(self) -> None:
        self._views = QStackedWidget()
        self._views.addWidget(self.network)
        for view in (self.layers, self.pictures):
            scroller = QScrollArea(widgetResizable=True)
            scroller.setWidget(view)
            view.setAutoFillBackground(False)
            self._views.addWidget(scroller)
        self._views.addWidget(self.steps)
        self._views.addWidget(self.learning)
        self._row_choice = holding(row(label(_("Row")), self.row, self.answer))
        bar = row(self.transport, self._row_choice, self.views, grow=self.transport)
        content = column(bar, self._views, gap=TINY, grow=self._views)
        content.setContentsMargins(MEDIUM, TINY, MEDIUM, TINY)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.empty)
        self._pages.addWidget(holding(content))

    def _choose_view(self, view: int) -> None:
        self._views.setCurrentIndex(view)
        # A stack is as tall as its tallest page, even a hidden one.
        policy = QSizePolicy.Policy.Preferred if view == LEARNING else QSizePolicy.Policy.Ignored
        self.learning.setSizePolicy(policy, policy)
        self._views.updateGeometry()
        self.observer.refocus(
            health=view == LAYERS, stepper=max(self.steps.block.currentIndex(), 0) if view == STEPS else None
        )
        self._show()

    def _show(self) -> None:
        scene, table = self.observer.scene, self.document.table
        self._pages.setCurrentIndex(int(scene is not None))
        self.empty.text.setText(self.observer.problem)
        if scene is None:
            return
        offered = {
            LAYERS: scene.probe_rows is not None,
            PICTURES: has_pictures(scene),
            STEPS: any(steppers(scene.model)),
        }
        for view, usable in offered.items():
            self.views.buttons[view].setVisible(usable)
        if not offered.get(self.views.index, True):
            self.views.buttons[NETWORK].setChecked(True)
        self._row_choice.setVisible(scene.probe_rows is not None)
        with QSignalBlocker(self.row):
            if table and table.rows != self.row.maximum():
                self.row.setMaximum(table.rows)
        lines = (_("True Y: {answer}"), scene.truth), (_("Answer: {answer}"), scene.answer)
        self.answer.show_lines([words.format(answer=answer) for words, answer in lines if answer])
        (self.network, self.layers, self.pictures, self.steps, self.learning)[self.views.index].show_scene(scene)
