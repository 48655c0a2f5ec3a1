"""The choices of theme and language, remembered between launches."""

import os
from functools import partial

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QObject, QTranslator
from PySide6.QtGui import QAction, QActionGroup

from designer.document.document import Document
from designer.document.preferences import preferences
from designer.look.theme import Mode, theme
from designer.widgets.buttons import action
from designer.window.notices import Notices
from engine import language
from engine.errors import UserError
from engine.filesystem import atomic_write
from engine.language import N_, _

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


def language_actions(document: Document, notices: Notices) -> list[QAction]:
    group, remembered = QActionGroup(notices), language.remembered_language()
    for code, title in ((None, _("As the system")), *language.LANGUAGES.items()):
        made = group.addAction(action(notices, title, partial(_choose, document, notices, code)))
        made.setCheckable(True)
        made.setChecked(code == remembered)
    return group.actions()


def _choose(document: Document, notices: Notices, code: str | None) -> None:
    try:
        language.choice_file().parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(language.choice_file()) as scratch:
            scratch.write_text(code or "", encoding="utf-8")
    except (OSError, UserError) as error:
        document.complain(_("The language could not be remembered. {problem}").format(problem=error))
        return
    os.environ.pop(language.OVERRIDE, None)  # Or the restart would inherit it.
    wanted = language.wanted_language()
    # Whoever wants another language may not read this one, so the offer is in theirs.
    offer, restart = map(language.catalogue_of(wanted).gettext, (OFFER, RESTART))
    notices.offer_restart("" if wanted == language.current_language() else offer, restart)
