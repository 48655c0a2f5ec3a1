"""The box for the share of true values that ranges hold, and the export with such ranges."""

from collections.abc import Callable

from PySide6.QtWidgets import QDoubleSpinBox, QToolButton

from designer.document.document import Document
from designer.document.model_files import export_model
from designer.widgets import file_dialogs
from designer.widgets.buttons import tool_button
from designer.widgets.labels import tooltip
from engine.exporters.formats import EXPORTS, NOT_FOR_FORECASTS, WITH_RANGES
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


def export_button(document: Document, share: Callable[[], float | None]) -> QToolButton:
    def export() -> None:
        refused = NOT_FOR_FORECASTS if document.model and document.model.schema.history else ()
        kinds = {EXPORTS[suffix]: (suffix,) for suffix in WITH_RANGES if suffix not in refused}
        if path := file_dialogs.ask_save(made, _("Export the model"), _("Untitled"), kinds):
            export_model(document, path, share=share())

    made = tool_button("mdi6.export-variant", _("Export the model with this range…"), export)
    return made
