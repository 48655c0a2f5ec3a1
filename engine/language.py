"""Translation of everything that users read, without Qt."""

import gettext

_catalogue = gettext.NullTranslations()


def _(text: str) -> str:
    return _catalogue.gettext(text)


def ngettext(one: str, many: str, count: int) -> str:
    return _catalogue.ngettext(one, many, count)


def current_language() -> str:
    """The code in the catalogue's Language header, such as "ru". Lessons keep their words in a file of that name."""
    return _catalogue.info().get("language", "en")


def N_(text: str) -> str:  # noqa: N802 - the name that gettext's tools look for
    """Mark text that is defined early and passed to `_` when it is shown."""
    return text
