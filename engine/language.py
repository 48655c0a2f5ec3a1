"""Translation of everything that users read, without Qt. A process keeps the language that it began in."""

import gettext
import locale
import os
import re
import string
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from engine.home import RESOURCES, home

LANGUAGES = {"en": "English", "ru": "Русский"}
"""Each but English has a .po file in FOLDER, and the .mo file compiled from it."""
FOLDER = RESOURCES / "translations"
OVERRIDE = "NEUROBLOCKS_LANGUAGE"


def _(text: str) -> str:
    return _grouping(catalogue().gettext(text)) if text else text  # gettext keeps its header under the empty text.


def ngettext(one: str, many: str, count: int) -> str:
    return _grouping(catalogue().ngettext(one, many, int(count)))


def N_(text: str) -> str:  # noqa: N802 - the name that gettext's tools look for
    """Mark text that is defined early and passed to `_` when it is shown."""
    return text


def grouped(number: float, precision: str = "") -> str:
    """With the language's mark between thousands: a Russian would read 1,234 as a fraction."""
    # Translators: write a thousand with your mark between groups of digits.
    return format(number, f",{precision}").replace(",", _("1,000").strip("01"))


def quoted(text: str) -> str:
    """In the language's quotation marks."""
    return _("“{name}”").format(name=text)


def folded(text: str) -> str:
    """For searching and sorting. Russian is typed with е for ё more often than not."""
    return text.casefold().replace("ё", "е")


def current_language() -> str:
    """A code such as "ru". Lessons keep their words in a file of that name."""
    return catalogue().info().get("language", "en")


def wanted_language() -> str:
    """The language of a launch at this moment."""
    wishes = (os.environ.get(OVERRIDE), remembered_language(), *_system_languages())
    return next((code for code in wishes if code and code in LANGUAGES), "en")


def remembered_language() -> str | None:
    """What was chosen in the window's menu. None follows the system."""
    with suppress(OSError, UnicodeDecodeError):
        if (code := choice_file().read_text(encoding="utf-8").strip()) in LANGUAGES:
            return code
    return None


def choice_file() -> Path:
    return home() / "language.txt"


@cache
def catalogue() -> gettext.NullTranslations:
    return catalogue_of(wanted_language())


def catalogue_of(language: str) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    with (FOLDER / f"{language}.mo").open("rb") as file:
        return gettext.GNUTranslations(file)


def _system_languages() -> list[str]:
    """The most wanted first: the list in LANGUAGE, then the locale of messages."""
    names = os.environ.get("LANGUAGE", "").split(":")
    names.append(os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG", ""))
    if sys.platform == "win32":
        from ctypes import windll

        names.append(locale.windows_locale.get(windll.kernel32.GetUserDefaultUILanguage(), ""))
    return [re.split(r"[-_.@]", name)[0].lower() for name in names]


def _grouping(text: str) -> str:
    return _WithNumbers(text) if ":," in text else text


class _WithNumbers(str):
    """A translation with fields such as {rows:,}, which `format` groups in the language's way."""

    def format(self, *values: object, **fields: object) -> str:
        return _Grouping().vformat(self, values, fields)


class _Grouping(string.Formatter):
    def format_field(self, value: float, spec: str) -> str:
        return grouped(value, spec[1:]) if spec.startswith(",") else format(value, spec)
