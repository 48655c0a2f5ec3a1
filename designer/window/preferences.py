"""The choices of theme and language, remembered between launches."""

from __future__ import annotations

import os
import sys
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QObject, QProcess, QTimer, QTranslator
from PySide6.QtGui import QAction, QActionGroup

from designer.document.preferences import preferences
from designer.look.theme import Mode, theme
from designer.widgets.buttons import action
from engine import language
from engine.errors import UserError
from engine.filesystem import atomic_write
from engine.home import RESOURCES
from engine.language import N_, _

if TYPE_CHECKING:
    from designer.window.main_window import MainWindow

MODES: dict[Mode, str] = {"system": N_("As the system"), "light": N_("Light"), "dark": N_("Dark")}

OFFER, RESTART = N_("The language changes when Neuroblocks starts again."), N_("Restart now")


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


def translate_qt(application: QCoreApplication) -> None:
    """Qt's own words: standard buttons, file dialogs and the menus of text fields."""
    translator = QTranslator(application)
    folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    if translator.load(f"qtbase_{language.current_language()}", folder):
        application.installTranslator(translator)


def language_actions(window: MainWindow) -> list[QAction]:
    group, remembered = QActionGroup(window), language.remembered_language()
    for code, title in ((None, _("As the system")), *language.LANGUAGES.items()):
        made = group.addAction(action(window, title, partial(_choose, window, code)))
        made.setCheckable(True)
        made.setChecked(code == remembered)
    window.notices.restart.clicked.connect(partial(_restart, window))
    return group.actions()


def _choose(window: MainWindow, code: str | None) -> None:
    try:
        language.choice_file().parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(language.choice_file()) as scratch:
            scratch.write_text(code or "", encoding="utf-8")
    except (OSError, UserError) as error:
        window.document.complain(_("The language could not be remembered. {problem}").format(problem=error))
        return
    os.environ.pop(language.OVERRIDE, None)  # Or the restart would inherit it.
    wanted = language.wanted_language()
    # Whoever wants another language may not read this one, so the offer is in theirs.
    offer, restart = map(language.catalogue_of(wanted).gettext, (OFFER, RESTART))
    window.notices.offer_restart("" if wanted == language.current_language() else offer, restart)


def _restart(window: MainWindow) -> None:
    def relaunch() -> None:
        path = window.storage.path or window.document.data.path
        window.close_without_asking()
        program = RESOURCES.parent / "main.py"
        QProcess.startDetached(sys.executable, [str(program), *([str(path)] if path else [])])

    window.files.before_losing_work(lambda: QTimer.singleShot(0, window, relaunch))
