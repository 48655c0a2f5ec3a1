"""The diagram, the chosen neuron's card and the map, arranged for a low strip or for a tall panel."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from designer.look.theme import SMALL
from designer.panels.inside.neuron_card import NeuronCard
from designer.state.document import Document
from designer.widgets.teaching.decision_map import MapView
from designer.widgets.teaching.diagram import Diagram
from designer.widgets.teaching.observer import Observer
from engine.teaching.scene import Scene

LOWEST = 170
TALL = 430
"""From this height on, the card goes under the map rather than beside it."""
CARD_WIDTH, TALLEST_CARD = 600, 380
CARD_SHARE, MAP_SHARE = 0.44, 0.42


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
        card = max(min(CARD_WIDTH, width // 2), self.card.minimumSizeHint().width()) * has_card
        if has_card and has_map and height >= TALL:
            side = max(card, int(width * MAP_SHARE))
            under = min(int(height * CARD_SHARE), TALLEST_CARD)
            self.map.setGeometry(width - side, 0, side, height - under)
            self.card.setGeometry(width - side, height - under, side, under)
        else:
            room = width - card - self.diagram.minimumWidth() - 2 * SMALL
            has_map = has_map and room >= self.map.minimumWidth()
            beside = min(MapView.width_for(height), int(width * MAP_SHARE), room) * has_map
            side = card + beside + SMALL * (has_card and has_map)
            self.map.setGeometry(width - beside, 0, beside, height)
            self.card.setGeometry(width - side, max(height - TALLEST_CARD, 0) // 2, card, min(height, TALLEST_CARD))
        self.diagram.setGeometry(0, 0, width - side - SMALL, height)
        self.card.setVisible(has_card)
        self.map.setVisible(has_map)
