"""The box for the share of true values that ranges hold."""

from PySide6.QtWidgets import QDoubleSpinBox

from designer.widgets.labels import tooltip
from engine.language import _
from engine.model import Model
from engine.ranges import DEFAULT_SHARE


class ShareBox(QDoubleSpinBox):
    def __init__(self) -> None:
        super().__init__(prefix=_("Range") + " ", suffix="%", decimals=1, minimum=1, maximum=99.9, singleStep=5.0)
        self.setValue(100 * DEFAULT_SHARE)
        self.setKeyboardTracking(False)
        self.setAccessibleName(_("Range"))
        self.setToolTip(tooltip(_("The share of true values that each answer's range should hold.")))

    def textFromValue(self, value: float) -> str:
        return self.locale().toString(value, "g", 3)

    def share_for(self, model: Model | None) -> float | None:
        """None if the model has no ranges."""
        return self.value() / 100 if model and model.ranges else None
