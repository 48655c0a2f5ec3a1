"""Where each command sits in the menus and on the toolbar. None is a separator."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy, QToolBar, QToolButton, QWidget

from designer.document.preferences import recent_files
from designer.look.theme import ICON_SIZE, SMALL, icon
from designer.widgets.buttons import action
from designer.window.commands import Commands
from designer.window.files import EXPORTS
from designer.window.notices import Notices
from designer.window.preferences import language_actions, text_size_actions, theme_actions
from designer.window.tabs import TABS
from engine.language import _
from engine.samples import SAMPLES

Entry = str | QAction | QMenu | None

_REPORTED_ROWS = 25


def add_menus(commands: Commands, notices: Notices) -> None:
    canvas = commands.workspace.canvas
    samples = [
        action(commands.window, _(sample.title), partial(commands.files.open_path, sample.local_path))
        for sample in SAMPLES
    ]
    opening: list[Entry] = [
        "open_data",
        _recent_menu(commands),
        _menu(commands, _("Open a sa&mple"), samples),
        "open_folder",
    ]
    keeping: list[Entry] = [
        "save",
        "save_as",
        None,
        "predict_file",
        "open_model",
        "export_model",
        _export_menu(commands),
    ]
    places = ["canvas", *(tab.name for tab in TABS), "collapse"]
    looks = [
        _menu(commands, _("&Theme"), theme_actions(commands.window)),
        _menu(commands, _("Text &size"), text_size_actions(notices)),
        _menu(commands, _("&Language"), language_actions(commands.document, notices)),
    ]
    menus: dict[str, list[Entry]] = {
        _("&File"): [
            "new",
            *opening,
            "paste_data",
            None,
            *keeping,
            None,
            "set_homework",
            "mark_homework",
            None,
            "quit",
        ],
        _("&Edit"): ["undo", "redo", None, *canvas.edit_actions()],
        _("&Train"): ["train", "pause", "step", "stop", None, "further", None, "textbook"],
        _("&View"): [*places, None, *canvas.view_actions(), None, "keras_code", None, *looks],
        _("&Help"): ["manual", None, "about"],
    }
    for title, entries in menus.items():
        commands.window.menuBar().addMenu(_menu(commands, title, entries))


def add_toolbar(commands: Commands) -> QToolBar:
    commands.window.addToolBar(bar := ToolBar(_("Toolbar")))
    bar.setMovable(False)
    bar.setIconSize(QSize(ICON_SIZE, ICON_SIZE))
    bar.toggleViewAction().setVisible(False)
    gap = QWidget()
    gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    for control in (
        *(_tool(commands[name], named=True) for name in ("open_data", "save")),
        None,
        *(_tool(commands[name]) for name in ("undo", "redo")),
        None,
        TrainButton(commands["train"]),
        *(_tool(commands[name]) for name in ("pause", "step", "stop")),
        None,
        _tool(commands["textbook"], named=True),
        gap,
        *(_tool(commands[name], named=True) for name in ("predict_file", "open_model", "export_model")),
    ):
        if control:
            bar.addWidget(control)
        else:
            bar.addSeparator()
    commands.workspace.tabs.setCornerWidget(_tool(commands["collapse"], named=True))
    return bar


class ToolBar(QToolBar):
    """Where the window is too narrow for every title, the buttons show their icons alone, from the right."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        titled = [each for each in self.findChildren(QToolButton) if each.property("titled")]
        for each in titled:
            each.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        while titled and self.sizeHint().width() > self.width():
            titled.pop().setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        super().resizeEvent(event)


def _tool(command: QAction, named: bool = False) -> QToolButton:
    made = QToolButton()
    made.setIconSize(QSize(ICON_SIZE, ICON_SIZE))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setDefaultAction(command)
    made.setAccessibleName(command.iconText())
    command.changed.connect(lambda: made.setAccessibleName(command.iconText()))
    made.setProperty("titled", named)
    if named:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


class TrainButton(QPushButton):
    """As wide for Train as for Resume, so that the buttons beside it stay under the mouse."""

    def __init__(self, command: QAction) -> None:
        super().__init__(icon("mdi6.play", "on_primary"), _("Resume"))
        self._command = command
        self.setProperty("role", "primary")
        self.setIconSize(QSize(ICON_SIZE, ICON_SIZE))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumWidth(self.sizeHint().width() + SMALL)
        self.clicked.connect(command.trigger)
        command.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self.setText(self._command.text())
        self.setAccessibleName(self._command.text())
        self.setToolTip(self._command.toolTip())
        self.setEnabled(self._command.isEnabled())


class Menu(QMenu):
    def event(self, event: QEvent) -> bool:
        """In an open menu a letter picks an entry, even if it is also one of the canvas's shortcuts."""
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)


def _menu(commands: Commands, title: str, entries: Iterable[Entry]) -> QMenu:
    menu = Menu(title, commands.window)
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        elif isinstance(entry, QMenu):
            menu.addMenu(entry)
        else:
            menu.addAction(commands[entry] if isinstance(entry, str) else entry)
    return menu


def _export_menu(commands: Commands) -> QMenu:
    formats = [
        action(commands.window, f"{_(title)} ({endings[0]})…", partial(commands.files.export_model, {title: endings}))
        for title, endings in EXPORTS.items()
    ]
    title = _("Report with {count} rows of the data…").format(count=_REPORTED_ROWS)
    formats.append(action(commands.window, title, partial(commands.files.export_report, _REPORTED_ROWS)))
    curves = action(commands.window, _("Save the curves…"), partial(_save_curves, commands), "mdi6.chart-line")
    return _menu(commands, _("E&xport as"), [*formats, None, commands.workspace.canvas.commands.diagram, curves])


def _save_curves(commands: Commands) -> None:
    """They are saved as they look, so their tab comes forward first."""
    from designer.panels.training.panel import TrainingPanel

    if commands.document.training.history is None:
        commands.document.complain(_("There are no curves to save yet. Press Train first."))
        return
    commands.workspace.tabs.show_tab("training")
    if isinstance(panel := commands.workspace.tabs.pages["training"].panel, TrainingPanel):
        panel.save_curves()


def _recent_menu(commands: Commands) -> QMenu:
    menu = Menu(_("Open &recent"), commands.window)

    def fill() -> None:
        menu.clear()
        for path in recent_files():
            text = f"{path.name}  —  {path.parent}".replace("&", "&&")
            menu.addAction(action(menu, text, partial(commands.files.open_path, path)))
        if menu.isEmpty():
            menu.addAction(_("No files yet")).setEnabled(False)

    menu.aboutToShow.connect(fill)
    return menu
