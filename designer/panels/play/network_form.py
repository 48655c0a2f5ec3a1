"""Quick changes to the network and its learning rate, for when the enlarged panel hides the canvas."""

from typing import get_args

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QFormLayout, QSpinBox, QWidget

from designer.look.theme import TINY
from designer.state.document import Document
from designer.widgets.labels import label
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
        self.depth = QSpinBox(minimum=0, maximum=8, accessibleName=_("Hidden layers"), keyboardTracking=False)
        self.units = QSpinBox(minimum=1, maximum=512, accessibleName=_("Neurons"), keyboardTracking=False, value=8)
        self.activation = QComboBox(accessibleName=_("Activation"))
        self.activation.addItems(get_args(ActivationName))
        self.activation.setCurrentText("tanh")
        self.rate = QComboBox(accessibleName=_("Learning rate"), placeholderText=_("other"))
        self.rate.addItems([f"{rate:g}" for rate in RATES])
        form = QFormLayout(self)
        form.setContentsMargins(0, TINY, 0, 0)
        form.setVerticalSpacing(TINY)
        for field in (self.depth, self.units, self.activation, self.rate):
            form.addRow(label(field.accessibleName()), field)
        for changed in (self.depth.valueChanged, self.units.valueChanged, self.activation.activated):
            changed.connect(self._rebuild)
        self.rate.activated.connect(self._set_rate)

    def refresh(self) -> None:
        stack, rate = stack_of(self._document.graph), self._document.settings.learning_rate
        self.depth.setEnabled(stack is not None)
        for field in (self.units, self.activation):
            field.setEnabled(bool(stack and stack.depth))
        with QSignalBlocker(self.depth), QSignalBlocker(self.units):
            self.depth.setValue(stack.depth if stack else self.depth.value())
            if stack and stack.depth:
                self.units.setValue(stack.units)
                self.activation.setCurrentText(stack.activation)
        self.rate.setCurrentIndex(RATES.index(rate) if rate in RATES else -1)

    def _rebuild(self) -> None:
        stack = Stack(self.depth.value(), self.units.value(), self.activation.currentText())
        self._document.set_graph(stack.graph(), _("Change the network"))

    def _set_rate(self, index: int) -> None:
        settings = with_values(self._document.settings, {"learning_rate": RATES[index]})
        self._document.set_settings(settings, _("Change the learning rate"))
