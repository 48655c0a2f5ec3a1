"""The choices of theme, text size and language, remembered between launches."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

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
TEXT_SIZES = {100: N_("Normal"), 125: N_("Large"), 150: N_("Very large"), 200: N_("Double")}
"""By percentage."""
QT_SCALE = "QT_SCALE_FACTOR"

Choice = TypeVar("Choice")

OFFER, RESTART = N_("The language changes when Neuroblocks starts again."), N_("Restart now")


def restore_theme() -> None:
    saved = preferences().value("theme")
    theme.mode = next((mode for mode in MODES if mode == saved), "system")


def theme_actions(parent: QObject) -> list[QAction]:
    def choose(mode: Mode) -> None:
        preferences().setValue("theme", mode)
        theme.choose(mode)

    return _choices(parent, {mode: _(title) for mode, title in MODES.items()}, theme.mode, choose)


def text_size() -> int:
    saved = str(preferences().value("text_size"))
    return next((size for size in TEXT_SIZES if str(size) == saved), 100)


@contextmanager
def scaled_text() -> Iterator[None]:
    """Make the application inside this. Qt then scales everything with the text, so that nothing is clipped."""
    scales = text_size() != 100 and QT_SCALE not in os.environ
    if scales:
        os.environ[QT_SCALE] = str(text_size() / 100)
    yield
    if scales:
        del os.environ[QT_SCALE]  # Or a restart would inherit it.


def text_size_actions(notices: Notices) -> list[QAction]:
    shown = text_size()

    def choose(size: int) -> None:
        preferences().setValue("text_size", size)
        notices.offer_restart(
            "" if size == shown else _("The text size changes when Neuroblocks starts again."), _(RESTART)
        )

    return _choices(notices, {size: f"{_(title)} ({size}%)" for size, title in TEXT_SIZES.items()}, shown, choose)


def translate_qt(application: QCoreApplication) -> None:
    """Qt's own words: standard buttons, file dialogs and the menus of text fields."""
    translator = QTranslator(application)
    folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    if translator.load(f"qtbase_{language.current_language()}", folder):
        application.installTranslator(translator)


def language_actions(document: Document, notices: Notices) -> list[QAction]:
    titles = {None: _("As the system")} | language.LANGUAGES
    return _choices(notices, titles, language.remembered_language(), partial(_choose_language, document, notices))


def _choices(
    parent: QObject, titles: Mapping[Choice, str], chosen: Choice, choose: Callable[[Choice], None]
) -> list[QAction]:
    group = QActionGroup(parent)
    for choice, title in titles.items():
        made = group.addAction(action(parent, title, partial(choose, choice)))
        made.setCheckable(True)
        made.setChecked(choice == chosen)
    return group.actions()


def _choose_language(document: Document, notices: Notices, code: str | None) -> None:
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
