"""Quick changes to the network and its learning rate, for when the enlarged panel hides the canvas."""

from typing import get_args

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QFormLayout, QSpinBox, QWidget

from designer.look.theme import TINY
from designer.state.document import Document
from designer.widgets.labels import label, named
from engine.compute.activations import ActivationName
from engine.language import _
from engine.settings import with_values
from engine.teaching.exercises import Stack, stack_of

RATES = (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)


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
        self.rate = named(QComboBox(placeholderText=_("other")), _("Learning rate"))
        self.rate.addItems([f"{rate:g}" for rate in RATES])
        form = QFormLayout(self)
        form.setContentsMargins(0, TINY, 0, 0)
        form.setVerticalSpacing(TINY)
        for field in (self.layers, self.units, self.activation, self.rate):
            form.addRow(label(field.accessibleName()), field)
        for changed in (self.layers.valueChanged, self.units.valueChanged, self.activation.activated):
            changed.connect(self._rebuild)
        self.rate.activated.connect(self._set_rate)

    def refresh(self) -> None:
        stack, rate = stack_of(self._document.graph), self._document.settings.learning_rate
        self.layers.setEnabled(stack is not None)
        for field in (self.units, self.activation):
            field.setEnabled(bool(stack and stack.depth))
        with QSignalBlocker(self.layers), QSignalBlocker(self.units):
            self.layers.setValue(stack.depth if stack else self.layers.value())
            if stack and stack.depth:
                self.units.setValue(stack.units)
                self.activation.setCurrentText(stack.activation)
        self.rate.setCurrentIndex(RATES.index(rate) if rate in RATES else -1)

    def _rebuild(self) -> None:
        stack = Stack(self.layers.value(), self.units.value(), self.activation.currentText())
        self._document.set_graph(stack.graph(), _("Change the network"))

    def _set_rate(self, index: int) -> None:
        settings = with_values(self._document.settings, {"learning_rate": RATES[index]})
        self._document.set_settings(settings, _("Change the learning rate"))
