"""What the views of learning share: controls, arithmetic off the GUI thread, and the reason if there is none."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLayout, QSlider, QStackedLayout, QWidget

from designer.document.document import Document
from designer.widgets.labels import label, named
from designer.widgets.layouts import holding, row
from designer.widgets.notices import EmptyState
from designer.widgets.teaching.diagram import neuron_name
from engine.formatting import number_text
from engine.language import _
from engine.progress import ProgressCallback
from engine.teaching.descent import Weight
from engine.teaching.neuron import Neuron, is_fully_connected
from engine.teaching.scene import Scene

RATES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 20, 50, 100)
MOST_LISTED = 16
"""Of a layer's neurons, and of each one's inputs."""

Work = Callable[[ProgressCallback], Any]


class WorkedView(QWidget):
    """A subclass gives `work`, which runs in a job and may raise a `UserError`, and `show_result`."""

    def __init__(self, document: Document, icon_name: str) -> None:
        super().__init__()
        self.document = document
        self.scene: Scene | None = None
        self.controls = QWidget()
        self.unsuited = EmptyState(icon_name, _("Getting ready…"))
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.unsuited)
        self._again = False

    def work(self, scene: Scene) -> Work:
        raise NotImplementedError

    def show_result(self, result: Any) -> None:
        raise NotImplementedError

    def lay_out(self, controls: QLayout, content: QLayout) -> None:
        self.controls.setLayout(controls)
        self._pages.addWidget(holding(content))

    def show_scene(self, scene: Scene) -> None:
        self.scene = scene
        self.rework()

    def rework(self) -> None:
        """A live run sends scenes faster than they are worked out, so only the newest waits."""
        self._again = self.document.jobs.running(self)
        if self.scene and not self._again:
            self.document.jobs.start("", self.work(self.scene), self._succeed, self._fail, key=self)

    def _succeed(self, result: Any) -> None:
        self.show_result(result)
        self._turn_to(1)

    def _fail(self, reason: str) -> None:
        self.unsuited.title.setText(_("Nothing to show here"))
        self.unsuited.text.setText(reason)
        self._turn_to(0)

    def _turn_to(self, page: int) -> None:
        self._pages.setCurrentIndex(page)
        if self._again:
            self.rework()


class RateSlider(QWidget):
    changed = Signal()

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.slider = named(QSlider(Qt.Orientation.Horizontal), _("Learning rate"), maximum=len(RATES) - 1, pageStep=1)
        self.slider.setValue(RATES.index(rate))
        self.slider.setFixedWidth(130)
        self._figure = label(number_text(rate), "heading")
        self._figure.setMinimumWidth(self.fontMetrics().horizontalAdvance("0.088"))
        self.setLayout(row(label(_("Learning rate")), self.slider, self._figure))
        self.slider.valueChanged.connect(self._announce)

    @property
    def rate(self) -> float:
        return RATES[self.slider.value()]

    def _announce(self) -> None:
        self._figure.setText(number_text(self.rate))
        self.changed.emit()


def weight_names(scene: Scene) -> dict[Weight, str]:
    """The weights to choose from, layer by layer, with each neuron's bias after its links."""
    names = {}
    for key, layer in scene.layers.items():
        if not is_fully_connected(scene.model, key):
            continue
        source = scene.layers[layer.sources[0]]
        for unit in layer.order[:MOST_LISTED]:
            neuron, title = Neuron(key, unit), neuron_name(layer, unit)
            for start in source.order[:MOST_LISTED]:
                name = source.names[start] if source.names else neuron_name(source, start)
                names[Weight(neuron, start + 1)] = f"{name} → {title}"
            names[Weight(neuron, 0)] = f"{_('bias w₀')} → {title}"
    return names
