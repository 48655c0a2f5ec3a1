"""Asks what a table is for, if it is opened while a model that could predict it is there."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from designer.document.document import Document
from designer.widgets.labels import set_role
from designer.window.tabs import Tabs
from engine.language import _
from engine.progress import ProgressCallback

if TYPE_CHECKING:
    from designer.panels.predict.panel import PredictPanel

Answer = QMessageBox.StandardButton


def open_or_offer(document: Document, tabs: Tabs, path: Path) -> None:
    """It asks if the table has the model's inputs and no answers, and on Predict even if it has the answers."""
    model, on_predict = document.model, tabs.currentWidget() is tabs.pages["predict"]
    if model is None or path.is_dir() or not (on_predict or model.schema.targets or model.finder):
        document.data.open(path)
        return
    is_own_data = path.absolute() == document.data.path

    def fits(report: ProgressCallback) -> bool:
        from engine.evaluation.prediction_summary import answers_in, has_inputs
        from engine.readers.media_tables import open_data

        table = open_data(path, None, report)
        return has_inputs(model, table) and (on_predict or (not is_own_data and answers_in(model, table) is None))

    def go_on(offers: object) -> None:
        if offers is True:
            _ask(document, tabs, path)
        else:
            document.data.open(path)

    document.jobs.start(_("Reading {name}…").format(name=path.name), fits, go_on, go_on, key=document.data)


def _ask(document: Document, tabs: Tabs, path: Path) -> None:
    def act(answer: int) -> None:
        if answer == Answer.Yes.value:
            tabs.show_tab("predict")
            tabs.pages["predict"].fill()
            cast("PredictPanel", tabs.pages["predict"].panel).predict_file(path)
        elif answer == Answer.No.value:
            document.data.open(path)

    box = QMessageBox(tabs.window())
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setWindowTitle(_("New rows"))
    box.setText(_("Predict the rows of {name}?").format(name=path.name))
    box.setInformativeText(_("It has the columns that your model takes."))
    for answer, text in (
        (Answer.Yes, _("Predict the rows")),
        (Answer.No, _("Open for training")),
        (Answer.Cancel, _("Cancel")),
    ):
        box.addButton(answer).setText(text)
    box.setDefaultButton(Answer.Yes)
    set_role(box.button(Answer.Yes), "primary")
    box.finished.connect(act)
    box.open()
