"""The File menu's work: choosing files, telling their kinds apart, and asking before anything is lost."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from designer.document.document import Document
from designer.document.model_files import export_model, import_model
from designer.document.preferences import remember_file
from designer.document.storage import Storage
from designer.widgets import file_dialogs
from designer.widgets.buttons import Slot
from designer.widgets.file_dialogs import LESSONS, TABLES, Kinds, as_file_name, with_suffix
from designer.widgets.labels import set_role
from designer.window.prediction_offer import open_or_offer
from designer.window.tabs import Tabs
from engine.exporters import formats
from engine.language import N_, _
from engine.teaching.hand_ins import holds_hand_ins

Answer = QMessageBox.StandardButton

PROJECTS: Kinds = {N_("Neuroblocks project"): (".nbproj",)}
IMPORTS: Kinds = {N_("Neuroblocks, Keras or ONNX model"): (".nbmodel", ".keras", ".h5", ".hdf5", ".onnx")}
EXPORTS: Kinds = {title: (suffix,) for suffix, title in formats.EXPORTS.items()}

Then = Callable[[], object]
WAIT_MILLISECONDS = 20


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


def suffixes(*groups: Kinds) -> list[str]:
    return [suffix for kinds in groups for endings in kinds.values() for suffix in endings]


class FileCommands(QObject):
    def __init__(self, window: QWidget, document: Document, storage: Storage, tabs: Tabs) -> None:
        super().__init__(window)
        self._tabs = tabs
        self._window, self._document, self._storage = window, document, storage
        document.data.opened.connect(self._remember_data)

    def new(self) -> None:
        self.before_losing_work(self._storage.new)

    def open(self) -> None:
        everything = {N_("Data, projects and models"): suffixes(TABLES, PROJECTS, IMPORTS, LESSONS)}
        if path := file_dialogs.ask_open(
            self._window, _("Open"), {**everything, **TABLES, **PROJECTS, **IMPORTS, **LESSONS}
        ):
            self.open_path(path)

    def open_folder(self) -> None:
        if path := file_dialogs.ask_folder(self._window, _("Open a folder with one subfolder for each class")):
            self.open_path(path)

    def open_model(self) -> None:
        if path := file_dialogs.ask_open(self._window, _("Import a model"), IMPORTS):
            self._import(path)

    def open_path(self, path: Path) -> None:
        if path.suffix.lower() in suffixes(PROJECTS):
            self.before_losing_work(lambda: self._storage.open(path))
        elif path.suffix.lower() in suffixes(IMPORTS):
            self._import(path)
        elif path.suffix.lower() in suffixes(LESSONS):
            self.before_losing_work(lambda: self._storage.open_homework(path))
        elif holds_hand_ins(path):
            self.mark_homework(path)
        else:
            open_or_offer(self._document, self._tabs, path)

    def open_paths(self, paths: Sequence[Path]) -> None:
        if paths:
            self.open_path(paths[0])
        if len(paths) > 1:
            self._document.tell(_("One file opens at a time, so only {name} was taken.").format(name=paths[0].name))

    def paste_data(self) -> None:
        if text := QApplication.clipboard().text():
            self._document.data.paste(text)
        else:
            self._document.complain(_("The clipboard holds no table. Copy some cells in a spreadsheet first."))

    def save(self, then: Then | None = None) -> None:
        if self._storage.path and not self._storage.displaced:
            self._storage.save(self._storage.path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Then | None = None) -> None:
        if path := file_dialogs.ask_save(self._window, _("Save the project"), self._stem, PROJECTS):
            self._storage.save(with_suffix(path, ".nbproj"), then)

    def export_model(self, kinds: Kinds = EXPORTS, rows: int = 0) -> None:
        if self._document.model is None:
            self._document.complain(_("There is no model to export yet. Press Train first."))
        elif path := file_dialogs.ask_save(self._window, _("Export the model"), self._stem, kinds):
            known = path.suffix.lower() in suffixes(EXPORTS)
            export_model(self._document, path if known else with_suffix(path, suffixes(kinds)[0]), rows)

    def export_report(self, rows: int = 0) -> None:
        self.export_model({formats.EXPORTS[".html"]: (".html",)}, rows)

    def set_homework(self) -> None:
        from designer.panels.lessons.homework_dialog import set_homework

        set_homework(self._window, self._document)

    def mark_homework(self, folder: Path | None = None) -> None:
        from designer.panels.lessons.gradebook_dialog import mark_homework

        mark_homework(self._window, self._document, folder)

    def before_losing_work(self, then: Then) -> None:
        """Go on with `then` if there is nothing to lose, or once the user has saved or given it up."""
        if self._storage.has_unsaved_work:
            training = self._document.training.active or bool(self._document.jobs.wrap_ups)
            ask_to_save(self._window, self._storage.name, training, lambda: self._stop_and_save(then), then)
        else:
            then()

    @property
    def _stem(self) -> str:
        return _("Untitled") if self._storage.displaced else as_file_name(self._storage.name)

    def _import(self, path: Path) -> None:
        """The runs stay, and the design can be undone. Only a model that is no run's would be lost."""
        document = self._document
        if document.model and not document.run:
            self.before_losing_work(lambda: import_model(document, path))
        else:
            import_model(document, path)

    def _stop_and_save(self, then: Then) -> None:
        session, wrap_ups = self._document.training, self._document.jobs.wrap_ups
        session.stop()
        for wrap_up in wrap_ups:
            wrap_up()
        if session.active or wrap_ups:
            QTimer.singleShot(WAIT_MILLISECONDS, self._window, lambda: self._stop_and_save(then))
        else:
            self.save(then)

    def _remember_data(self) -> None:
        if path := self._document.data.path:
            remember_file(path)
