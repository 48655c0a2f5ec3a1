"""Where each command sits in the menus and on the toolbar. None is a separator."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from designer.look.theme import ICON_SIZE, icon
from designer.state.preferences import recent_files
from designer.widgets.buttons import action
from designer.window.appearance import theme_actions
from designer.window.tabs import TABS
from engine.language import _
from engine.samples import SAMPLES

if TYPE_CHECKING:
    from designer.window.main_window import MainWindow

Entry = str | QAction | QMenu | None


def add_menus(window: MainWindow) -> None:
    canvas = window.workspace.canvas
    samples = [action(window, _(sample.title), partial(window.files.open_path, sample.path)) for sample in SAMPLES]
    opening = ["open_data", _recent_menu(window), _menu(window, _("Open a sa&mple"), samples), "open_folder"]
    keeping = ["save", "save_as", None, "open_model", "export_model"]
    places = ["canvas", *(tab.name for tab in TABS), "enlarge"]
    menus: dict[str, list[Entry]] = {
        _("&File"): ["new", *opening, "paste_data", None, *keeping, None, "quit"],
        _("&Edit"): ["undo", "redo", None, *canvas.edit_actions()],
        _("&Train"): ["train", "pause", "step", "stop", None, "further"],
        _("&View"): [*places, None, *canvas.view_actions(), None, _menu(window, _("&Theme"), theme_actions(window))],
        _("&Help"): ["about"],
    }
    for title, entries in menus.items():
        window.menuBar().addMenu(_menu(window, title, entries))


def add_toolbar(window: MainWindow) -> QToolBar:
    bar = window.addToolBar(_("Toolbar"))
    bar.setMovable(False)
    bar.setIconSize(QSize(ICON_SIZE, ICON_SIZE))
    bar.toggleViewAction().setVisible(False)
    groups = (("open_data", "save"), ("undo", "redo"), ("train", "pause", "step", "stop"))
    for index, group in enumerate(groups):
        if index:
            bar.addSeparator()
        for name in group:
            bar.addWidget(_tool(window, name, named=name in ("open_data", "save", "train")))
    gap = QWidget()
    gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    bar.addWidget(gap)
    for name in ("predict", "open_model", "export_model"):
        bar.addWidget(_tool(window, name, named=True))
    window.workspace.tabs.setCornerWidget(_tool(window, "enlarge", named=False))
    return bar


class CommandButton(QToolButton):
    def __init__(self, command: QAction, primary: bool) -> None:
        super().__init__()
        self._command, self._primary = command, primary
        self.setDefaultAction(command)
        self.setIconSize(QSize(ICON_SIZE, ICON_SIZE))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setProperty("role", "primary" if primary else "")
        command.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self.setAccessibleName(self._command.iconText())
        if self._primary:
            self.setIcon(icon("mdi6.play", "on_primary"))


def _tool(window: MainWindow, name: str, named: bool) -> QToolButton:
    made = CommandButton(window.commands[name], primary=name == "train")
    if named:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


def _menu(window: MainWindow, title: str, entries: Iterable[Entry]) -> QMenu:
    menu = QMenu(title, window)
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        elif isinstance(entry, QMenu):
            menu.addMenu(entry)
        else:
            menu.addAction(window.commands[entry] if isinstance(entry, str) else entry)
    return menu


def _recent_menu(window: MainWindow) -> QMenu:
    menu = QMenu(_("Open &recent"), window)

    def fill() -> None:
        menu.clear()
        for path in recent_files():
            text = f"{path.name}  —  {path.parent}".replace("&", "&&")
            menu.addAction(action(menu, text, partial(window.files.open_path, path)))
        if menu.isEmpty():
            menu.addAction(_("No files yet")).setEnabled(False)

    menu.aboutToShow.connect(fill)
    return menu
