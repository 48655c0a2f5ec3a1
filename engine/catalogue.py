"""One language's translations, read straight from its .po file, so that no compiled copy can go stale.

Babel's reader is too slow for every launch. A test holds this one to the same result.
"""

import gettext
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

_QUOTED = re.compile(r'^msg\S+ (".*")$', re.MULTILINE)
_FUZZY = re.compile(r"^#,.*\bfuzzy\b", re.MULTILINE)


@dataclass(frozen=True)
class Catalogue:
    """Without arguments it is English, the language of the source."""

    language: str = "en"
    forms: dict[str, list[str]] = field(default_factory=dict)
    """For each English text, its translation or its plural forms."""
    plural_form: Callable[[int], int] = lambda count: int(count != 1)


def read_catalogue(path: Path) -> Catalogue:
    forms = {}
    for entry in path.read_text(encoding="utf-8").replace('"\n"', "").split("\n\n"):
        if quoted := _QUOTED.findall(entry):
            english, *translated = json.loads(f"[{','.join(quoted)}]", strict=False)
            if "\nmsgid_plural " in entry:
                del translated[0]
            if not english or (all(translated) and not _FUZZY.search(entry)):
                forms[english] = translated
    [header] = forms.pop("")
    [rule] = re.findall(r"\bplural=([^;\n]+)", header)
    return Catalogue(path.stem, forms, gettext.c2py(rule))
