"""Translation of everything that users read, without Qt."""

import gettext

_catalogue = gettext.NullTranslations()


def _(text: str) -> str:
    return _catalogue.gettext(text)


def ngettext(one: str, many: str, count: int) -> str:
    return _catalogue.ngettext(one, many, count)


def N_(text: str) -> str:  # noqa: N802 - the name that gettext's tools look for
    """Mark text that is defined early and passed to `_` when it is shown."""
    return text
