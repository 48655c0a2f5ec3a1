"""Every command of the window, by name, and when it can be used."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QMainWindow

from designer.document.document import Document
from designer.look.theme import icon
from designer.widgets.buttons import Shortcut, Slot, action
from designer.widgets.labels import tooltip
from designer.window.about import AboutDialog
from designer.window.files import FileCommands
from designer.window.keras_dialog import show_keras_code
from designer.window.tabs import TABS
from designer.window.workspace import Workspace
from engine.language import _

Key = QKeySequence.StandardKey


class Commands(QObject):
    def __init__(self, window: QMainWindow, document: Document, files: FileCommands, workspace: Workspace) -> None:
        super().__init__(window)
        self.window, self.document, self.files, self.workspace = window, document, files, workspace
        self._actions: dict[str, QAction] = {}
        add, session, undo = self._add, document.training, document.undo_stack
        add("new", _("&New project"), files.new, "mdi6.file-outline", Key.New)
        add("open_data", _("&Open…"), files.open, "mdi6.folder-open-outline", Key.Open)
        add("open_folder", _("Open a &folder of pictures or sounds…"), files.open_folder, "mdi6.folder-image")
        add("paste_data", _("&Paste a table"), files.paste_data, "mdi6.table-arrow-left", "Ctrl+Shift+V")
        add("save", _("&Save"), files.save, "mdi6.content-save-outline", Key.Save)
        add("save_as", _("Save &as…"), files.save_as, shortcut="Ctrl+Shift+S")
        add("open_model", _("&Import model…"), files.open_model, "mdi6.tray-arrow-down", "Ctrl+I")
        add("export_model", _("&Export model…"), files.export_model, "mdi6.export-variant", "Ctrl+E")
        add("predict_file", _("Predict…"), partial(self._trigger, "predict/file"), "mdi6.lightning-bolt-outline")
        add("report", _("Save a report…"), files.export_report, "mdi6.file-chart-outline")
        add("set_homework", _("Set homework…"), files.set_homework, "mdi6.file-send-outline")
        add("mark_homework", _("Mark homework…"), files.mark_homework, "mdi6.clipboard-check-outline")
        add("quit", _("&Quit"), window.close, shortcut="Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)
        add("undo", _("Undo"), undo.undo, "mdi6.undo", Key.Undo)
        add("redo", _("Redo"), undo.redo, "mdi6.redo", Key.Redo)
        add("train", _("Train"), session.train, "mdi6.play", "F5; Ctrl+R")
        add("pause", _("Pause"), session.pause, "mdi6.pause", "F6")
        add("step", _("Step one epoch"), session.step, "mdi6.skip-next", "F7")
        add("stop", _("Stop and keep the best"), session.stop, "mdi6.stop", "F8")
        add("further", _("Train further"), session.further, "mdi6.fast-forward", "Shift+F5")
        add("textbook", _("Textbook"), self._switch_textbook).setCheckable(True)
        add("keras_code", _("&Keras code…"), partial(show_keras_code, window, document), "mdi6.code-braces")
        add("collapse", "", lambda: workspace.collapse(not workspace.collapsed), shortcut="Ctrl+J")
        add("canvas", _("Canvas"), workspace.go_to_canvas, "mdi6.vector-polyline", "Ctrl+Shift+J")
        for number, tab in enumerate(TABS, 1):
            add(tab.name, _(tab.title), partial(self._go_to_tab, tab.name), tab.icon, f"Ctrl+{number}")
        add("manual", _("&Manual"), self._show_manual, "mdi6.book-open-variant", "F1")
        about = add("about", _("&About Neuroblocks"), lambda: AboutDialog(window).show(), "mdi6.information-outline")
        about.setMenuRole(QAction.MenuRole.AboutRole)
        for signal in (session.phase_changed, document.run_changed, undo.indexChanged, workspace.collapsed_changed):
            signal.connect(self._update)
        document.settings_changed.connect(self._update)
        document.requested.connect(self._trigger)
        self._update()

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def _add(self, name: str, text: str, triggered: Slot, icon_name: str = "", shortcut: Shortcut = "") -> QAction:
        def run() -> None:
            if name not in ("undo", "redo"):
                finish_typing()
            triggered()

        made = self._actions[name] = action(self, text, run, icon_name, shortcut)
        _explain(made)
        return made

    def _trigger(self, request: str) -> None:
        """A command's name, or a tab's with one of its views: "inside/surface"."""
        name, _slash, view = request.partition("/")
        self[name].trigger()
        if view:
            page = self.workspace.tabs.pages[name]
            page.fill()
            page.panel.show_view(view)  # type: ignore[union-attr]

    def _update(self) -> None:
        """Train stays enabled without data, so that pressing it can say what is missing."""
        document, undo = self.document, self.document.undo_stack
        phase = document.training.phase
        moving, resting = phase in ("preparing", "running"), phase in ("idle", "paused")
        enabled = {
            "train": resting,
            "pause": moving,
            "step": resting,
            "stop": moving or phase == "paused",
            "further": phase == "idle" and document.model is not None,
            "export_model": document.model is not None,
            "undo": undo.canUndo(),
            "redo": undo.canRedo(),
        }
        collapsed = self.workspace.collapsed
        self["collapse"].setIcon(icon("mdi6.chevron-double-down" if collapsed else "mdi6.chevron-double-up"))
        texts = {
            "collapse": _("Show the canvas") if collapsed else _("Hide the canvas"),
            "train": _("Resume") if phase == "paused" else _("Train"),
            "undo": _("Undo: {edit}").format(edit=undo.undoText()) if undo.undoText() else _("Undo"),
            "redo": _("Redo: {edit}").format(edit=undo.redoText()) if undo.redoText() else _("Redo"),
        }
        for name, usable in enabled.items():
            self[name].setEnabled(usable)
        for name, text in texts.items():
            self[name].setText(text.replace("&", "&&"))
            _explain(self[name])
        self._show_textbook()

    def _switch_textbook(self) -> None:
        settings = self.document.settings
        text = _("Turn Textbook off") if settings.is_textbook else _("Turn Textbook on")
        self.document.set_settings(settings.with_textbook(not settings.is_textbook), text)

    def _show_textbook(self) -> None:
        switch, on = self["textbook"], self.document.settings.is_textbook
        switch.setChecked(on)
        switch.setIcon(icon("mdi6.toggle-switch", "accent") if on else icon("mdi6.toggle-switch-off-outline"))
        about = _("Train just what is drawn: one input for each numeric column, and no bins, dropout or last fit.")
        switch.setToolTip(tooltip(about))

    def _show_manual(self) -> None:
        from designer.window.manual import ManualWindow

        manual = self.window.findChild(ManualWindow) or ManualWindow(self.window)
        manual.show()
        manual.raise_()
        manual.activateWindow()

    def _go_to_tab(self, name: str) -> None:
        tabs = self.workspace.tabs
        tabs.show_tab(name)
        tabs.tabBar().setFocus()


def finish_typing() -> None:
    """A field hands over its text when it loses the focus, which neither a shortcut nor the toolbar takes from it."""
    if isinstance(field := QApplication.focusWidget(), QLineEdit | QAbstractSpinBox):
        field.editingFinished.emit()


def _explain(command: QAction) -> None:
    keys = command.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    command.setToolTip(tooltip(f"{command.iconText()} ({keys})" if keys else command.iconText()))
