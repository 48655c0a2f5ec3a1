"""The question that comes before unsaved work is lost."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from designer.widgets.buttons import Slot
from designer.widgets.labels import set_role
from engine.language import _

Answer = QMessageBox.StandardButton


def ask_to_save(parent: QWidget, name: str, training: bool, save: Slot, drop: Slot) -> None:
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setWindowTitle(_("Unsaved work"))
    box.setText(_("Save your work in {name}?").format(name=name))
    if training:
        box.setInformativeText(_("Training is under way. Saving stops it and keeps the best weights so far."))
    else:
        box.setInformativeText(_("If you do not, the changes to the network and its runs are lost."))
    for answer, text in ((Answer.Save, _("Save")), (Answer.Discard, _("Don't save")), (Answer.Cancel, _("Cancel"))):
        box.addButton(answer).setText(text)
    box.setDefaultButton(Answer.Save)
    set_role(box.button(Answer.Save), "primary")
    answers = {Answer.Save.value: save, Answer.Discard.value: drop}
    box.finished.connect(lambda answer: answer in answers and answers[answer]())
    box.open()
