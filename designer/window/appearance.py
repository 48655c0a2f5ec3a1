"""The choice of light or dark, remembered between launches."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup

from designer.look.theme import Mode, theme
from designer.state.preferences import preferences
from designer.widgets.buttons import action
from engine.language import N_, _

MODES: dict[Mode, str] = {"system": N_("As the system"), "light": N_("Light"), "dark": N_("Dark")}


def restore_theme() -> None:
    saved = preferences().value("theme")
    theme.mode = next((mode for mode in MODES if mode == saved), "system")


def theme_actions(parent: QObject) -> list[QAction]:
    group = QActionGroup(parent)
    return [group.addAction(_theme_action(parent, mode)) for mode in MODES]


def _theme_action(parent: QObject, mode: Mode) -> QAction:
    def choose() -> None:
        preferences().setValue("theme", mode)
        theme.choose(mode)

    made = action(parent, _(MODES[mode]), choose)
    made.setCheckable(True)
    made.setChecked(mode == theme.mode)
    return made
