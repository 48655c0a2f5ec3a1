"""Shows the network on the canvas as Keras code, to read and to copy."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QWidget

from designer.document.document import Document
from designer.look.theme import LARGE, MEDIUM
from designer.widgets.buttons import button
from designer.widgets.labels import label, named
from designer.widgets.layouts import column, row
from engine.language import _


def show_keras_code(window: QWidget, document: Document) -> None:
    """Automatic sizes depend on the data, so the code waits for the plan."""

    def write(_report: object) -> str:
        from engine.exporters.keras_code import keras_code
        from engine.teaching.checks import starting_model
        from engine.training.plan import plan_training

        assert dataset
        plan = plan_training(dataset, draft.graph, draft.settings, start)
        plan.network.require_whole()
        return keras_code(starting_model(plan), plan.recipe)

    dataset, draft, start = document.dataset, document.draft, document.start
    if dataset is None:
        document.complain(_("Open data first: it decides how many inputs and outputs the network has."))
        return
    document.jobs.start(_("Writing the code"), write, lambda code: KerasDialog(window, code).show())


class KerasDialog(QDialog):
    def __init__(self, parent: QWidget, code: str) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(_("Keras code"))
        self.code = named(QPlainTextEdit(code, readOnly=True), _("Keras code"))
        self.code.setStyleSheet(
            f'font-family: "{QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()}";'
        )
        about = _(
            "The same layers, with random weights. Preparing the data and the extras of automatic training are left "
            "out, so the code is closest with Textbook on."
        )
        self.copy = button(_("Copy"), lambda: QApplication.clipboard().setText(code), "mdi6.content-copy")
        buttons = row(self.copy, None, button(_("Close"), self.close, primary=True))
        self.setLayout(
            column(label(about, "muted", wrap=True), self.code, buttons, gap=MEDIUM, margin=LARGE, grow=self.code)
        )
        self.resize(960, 460)
